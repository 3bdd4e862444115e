"""The tasks service.

Start at `service.py`, which has a method for each tool, and `models.py`, which has the stored task. `editing.py`
applies arguments to a task, and `listing.py` finds tasks. Completing a recurring task (`Tasks._complete`) keeps it
and adds a successor, whose date comes from `next_task.py`. Import, export and sync are in `formats/`.
"""
