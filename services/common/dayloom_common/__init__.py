"""What every Dayloom process needs. Internal: nothing here is a public interface."""

VERSION = "0.1.0"
SERVICES = ("tasks", "calendar", "notes")
