"""What the services share of import, export, backup and restore.

`operations` answers an import and an export: start there, and go on to `imports`, which has the rules for every format.
`restore` answers a backup and a restore, and `backups` writes and reads one service's part of the file.
"""
