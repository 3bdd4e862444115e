"""The writes of a client that must ask. Start at `calls.py`, which runs a call and judges it by its `effects.py`."""
