"""The clients' standing permissions, and how much of each was used in the last hour."""

from uuid import uuid4

from sqlalchemy import Connection, delete, insert, select, update

from dayloom_contract.clients import RECORDS_AN_HOUR, Permission
from dayloom_contract.proposals import Allowance
from dayloom_gateway.access.tables import permissions


def of_client(db: Connection, client_id: str, now: int) -> list[Allowance]:
    found = []
    for row in db.execute(select(permissions).filter_by(client_id=client_id)):
        permission: Permission = row.permission
        used = sum(count for _, count in _recent(row.uses, now))
        found.append(Allowance(**permission, id=row.id, left=RECORDS_AN_HOUR - used))
    return sorted(found, key=lambda each: (each["action"], each["scope"] or "", each["service"] or ""))


def add(db: Connection, client_id: str, permission: Permission) -> None:
    if permission["service"] not in (each["service"] for each in _like(db, client_id, permission)):
        db.execute(insert(permissions).values(id=uuid4().hex, client_id=client_id, permission=permission, uses=[]))


def remove(db: Connection, client_id: str, permission: Permission) -> bool:
    """One that names no service removes those of every service too."""
    ids = [each["id"] for each in _like(db, client_id, permission) if permission["service"] in (None, each["service"])]
    db.execute(delete(permissions).where(permissions.c.id.in_(ids)))
    return bool(ids)


def count_use(db: Connection, permission_id: str, records: int, now: int) -> None:
    uses = _recent(db.scalar(select(permissions.c.uses).filter_by(id=permission_id)) or [], now)
    db.execute(update(permissions).filter_by(id=permission_id).values(uses=[*uses, [now, records]]))


def _like(db: Connection, client_id: str, wanted: Permission) -> list[Allowance]:
    def key(each: Permission) -> tuple[str, str]:
        return each["action"], (each["scope"] or "").casefold()

    return [each for each in of_client(db, client_id, 0) if key(each) == key(wanted)]


def _recent(uses: list[list[int]], now: int) -> list[list[int]]:
    return [each for each in uses if abs(now - each[0]) < 3600]  # The clock may have been set back.
