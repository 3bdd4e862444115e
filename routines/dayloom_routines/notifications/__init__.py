"""Telling the person: reminders, the digest and alerts.

Start at `outbox.py`. It takes the reminders that `upcoming.py` finds and the messages that are posted to it, and gives
each of the `channels.py` a `delivery.py`, which paces them and remembers what was sent.
"""
