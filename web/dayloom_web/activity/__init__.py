"""Who changed what, what waits for approval, and the trash."""
