"""What the three services share.

Start at `backend.py`, which runs each call in one transaction on a subclass of `service.py`'s `Service`.
`storage/` has the tables, `journal/` history and undo, `listings/` paging, `approvals/` which writes of a client need
approval, `transfer/` import and backup, and `sync/` the merge with a server's items.

The trash is a flag that `Service.trash` sets on a record. `journal/trash.py` lists it, and each record keeps all
its versions until `RecordStore.empty_trash` erases them.
"""
