"""The `dayloom` command."""
