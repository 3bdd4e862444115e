"""The records that a client may not see, because a routine made them from a service that it may not use.

A routine's own record is known by its source key. A copy of one, such as the next task of a series or the later half of
a split event, has no key. It is known by the `routine_state` that it carries on, or else by the journal.
"""

from collections.abc import Sequence
from functools import cached_property

from sqlalchemy import ColumnElement, Connection, FromClause, exists, or_, select

from dayloom_errors import DayloomError
from dayloom_records.storage.record import Content
from dayloom_records.storage.tables import records, versions

_tested, _original = records.alias("tested"), records.alias("original")
_write, _next_write = versions.alias("write"), versions.alias("next_write")


class Hidden:
    def __init__(self, connection: Connection, prefixes: Sequence[str] = ()) -> None:
        """A record is hidden if its source key has one of the `prefixes`. With none, no query is made or changed."""
        self._connection = connection
        self.prefixes = tuple(prefixes)

    def __contains__(self, record_id: int) -> bool:
        return bool(self.prefixes and self._connection.scalar(select(self._is_hidden(record_id))))

    def left_out(self, record_id: ColumnElement[int]) -> list[ColumnElement[bool]]:
        """Conditions that keep them out of a query, given its column of ids."""
        return [~self._is_hidden(record_id)] if self.prefixes else []

    def check_write(self, source_key: str | None, content: Content) -> None:
        """Refuse a record that a routine would take for its own, and a side effect on a hidden one."""
        if self.prefixes and (content.routine_state or (source_key or "").startswith(self.prefixes)):
            text = (
                "This was not done: it would use a source_key of Dayloom's routines, or change or copy a subtask "
                "that one of them made, and that needs a service which this client may not use. Leave it to the user."
            )
            raise DayloomError("forbidden", text, reason="other_service")

    def _is_hidden(self, record_id: ColumnElement[int] | int) -> ColumnElement[bool]:
        has_state = _tested.c.content.contains('"routine_state":', autoescape=True)  # No user's text has bare quotes.
        is_made = or_(self._has_prefix(_tested), has_state, _tested.c.id.in_(self._copies))
        return exists().where(_tested.c.id == record_id, is_made)

    def _has_prefix(self, table: FromClause) -> ColumnElement[bool]:
        return or_(*(table.c.source_key.between(each, each + "\U0010ffff") for each in self.prefixes))

    @cached_property
    def _copies(self) -> list[int]:
        """Earlier releases did not mark a copy, so find each record that was added in one write with its original."""
        follows = (_next_write.c.change == _write.c.change + 1) & (_next_write.c.part_of == _write.c.part_of)
        added = select(_next_write.c.record_id).join_from(_write, _next_write, follows & (_next_write.c.version == 1))
        changed = select(_original.c.id).where(self._has_prefix(_original), _original.c.version > 1)
        copies = added.where(_write.c.record_id.in_(changed)).cte("copies", recursive=True)
        copies = copies.union(added.join(copies, copies.c.record_id == _write.c.record_id))
        return list(self._connection.scalars(select(copies.c.record_id)))
