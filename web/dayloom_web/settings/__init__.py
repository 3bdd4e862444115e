"""Import and export, backups, sync, clients and notifications."""
