"""The task list and its editor."""
