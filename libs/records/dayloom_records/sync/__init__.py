"""A service's part of the sync: which records are synced, and merging them with a server's items.

Start at `steps.py`, which answers each of the routine's requests. `exchange.py` merges one item with its record.
"""
