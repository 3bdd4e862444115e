"""The routines: clients of the gateway that use no model, and know their own records by `source_key`.

Start at `scheduler.py`, which runs each in a thread of the agent process. The mirror, prep and planning each list the
writes that are still needed, and `writes.py` applies them until none are left.
"""
