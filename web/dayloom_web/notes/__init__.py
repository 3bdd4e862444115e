"""The notes' list, reader and editor."""
