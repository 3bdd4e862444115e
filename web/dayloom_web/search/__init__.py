"""One search over tasks, events and notes."""
