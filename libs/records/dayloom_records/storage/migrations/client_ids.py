"""Lets a version name the client that wrote it. Old rows keep a null, which is no client's."""

from alembic import op
from sqlalchemy import Column, String


def add_client_ids() -> None:
    for table in ("versions", "replaced_versions"):
        op.add_column(table, Column("client_id", String))
