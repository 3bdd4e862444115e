"""The settings and the owner's token. Start at `settings.py`."""
