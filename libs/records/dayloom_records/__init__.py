"""What the three services share.

Start at `backend.py`, which runs each call in one transaction on a subclass of `service.py`'s `Service`. The rooms:
`storage/` has the tables, `journal/` history and undo, `listings/` pages, `approvals/` a client's previews,
`transfer/` import and backup, and `sync/` the merge with a server's items.
"""
