"""Add to each version the client that wrote it."""

from dayloom_records.storage.migrations.client_ids import add_client_ids

revision = "tasks_0005"
down_revision = "tasks_0004"
upgrade = add_client_ids
