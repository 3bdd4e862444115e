"""Sync with CalDAV servers and calendar files. Start at `steps.py`, which tells one run in order.

`syncer.py` starts the runs. Each item's next step is stored in `state.py`, so a run may be cut off anywhere.
`holds.py` decides what waits for a person, and `report.py` gives an account's state to the commands and the page.
"""
