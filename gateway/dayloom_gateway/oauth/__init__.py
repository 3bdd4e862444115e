"""MCP's OAuth, for a gateway with DAYLOOM_PUBLIC_URL.

OAuth's "client" is called an app here. Each grant to an app becomes one of Dayloom's clients.
"""
