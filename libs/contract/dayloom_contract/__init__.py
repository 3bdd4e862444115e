"""What the processes agree on: the types of tools, operations, records and results."""

VERSION = "0.2.0"
SERVICES = ("tasks", "calendar", "notes")
KIND_OF = {"tasks": "task", "calendar": "event", "notes": "note"}  # What each service calls its records.
SERVICE_OF = {kind: service for service, kind in KIND_OF.items()}
