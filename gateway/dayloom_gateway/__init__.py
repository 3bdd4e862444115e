"""The gateway: one address for the tools of every service.

Start at `app.py`. A call passes `access/control.py`, which applies a client's limits. `catalogue.py` then finds its
service, and `upstream.py` sends it there once.
"""
