"""Files on the user's disk.

`private.py` writes a file for its owner alone, and durably. `sqlite.py` opens a database in the same way, and
`migrations.py` brings it up to date. `imports.py` has the zip in which an import travels.
"""
