"""MCP's OAuth. Start at `front.py`, which every request passes. The rest is loaded when an app first asks to connect.

OAuth's "client" is called an app here. Each grant to an app becomes one of Dayloom's clients.
"""
