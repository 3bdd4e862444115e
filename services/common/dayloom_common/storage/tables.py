"""The tables of a service's database. docs/architecture.md explains them; migrations create them."""

from sqlalchemy import BigInteger, Boolean, Column, Integer, MetaData, String, Table, Text

metadata = MetaData()

records = Table(
    "records",
    metadata,
    Column("id", BigInteger, primary_key=True),
    Column("version", BigInteger),
    Column("uid", String),
    Column("source_key", String),
    Column("source_digest", String),
    Column("created_at", BigInteger),
    Column("updated_at", BigInteger),
    Column("trashed", Boolean),
    Column("content", Text),
)

versions = Table(
    "versions",
    metadata,
    Column("change", BigInteger, primary_key=True),
    Column("record_id", BigInteger),
    Column("version", BigInteger),
    Column("action", String),
    Column("at", BigInteger),
    Column("trashed", Boolean),
    Column("content", Text),
)

counters = Table("counters", metadata, Column("last_id", BigInteger), Column("last_change", BigInteger))

# Derived from `records`, like the word index that each dialect keeps in `terms`.
listings = Table(
    "listings",
    metadata,
    Column("label", String),
    Column("trashed", Boolean),
    Column("shelf", Integer),
    Column("position", BigInteger),
    Column("rank", BigInteger),
    Column("record_id", BigInteger),
)
