"""Calling Dayloom's processes. Start at `gateway.py`, the typed client.

The other modules are the workflows that span services, which the page and the commands share.
"""
