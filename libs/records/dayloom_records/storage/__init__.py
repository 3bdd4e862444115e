"""Versioned records in SQLite or PostgreSQL, the same in every service.

Start with `store.py`: within one transaction it saves a `Record` (`record.py`), its version and its index rows, in the
tables of `tables.py`. `database.py` opens the database, runs `migrations.py`, and gives out the transactions.
All that differs between the two databases is behind `dialect.py`, in `sqlite.py` and `postgres.py`.
"""
