"""What every process needs to serve HTTP and MCP.

Start at `app.py`. A request passes `guard.py`, and is then a tool call for `calls.py` or one of the `operations.py`.
"""
