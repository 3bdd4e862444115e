"""Add to each version the client that wrote it."""

from dayloom_records.storage.migrations.client_ids import add_client_ids

revision = "calendar_0005"
down_revision = "calendar_0004"
upgrade = add_client_ids
