"""Reverses writes from the journal, newest first, field by field.

A write is reversed only where the record still holds what it left: in a text the lines, and in a list the items.
Writes that belong together, such as a completion and its successor, are reversed together or not at all.
`Service.mergers` says which fields are merged, and `dayloom_wording.merge` how.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import groupby
from typing import Any

from dayloom_contract.results import WriteResult, counted, undo_call
from dayloom_contract.undo import ServiceUndo, UndoneRecord
from dayloom_errors import DayloomError, Wording, joined
from dayloom_records import journal, mail
from dayloom_records.journal import Write
from dayloom_records.service import AnyService, UndoFields
from dayloom_records.storage.record import Record
from dayloom_records.storage.tables import DELETED_WITH_PARENT, UNDONE, versions
from dayloom_wording.changes import author_in_sentence
from dayloom_wording.merge import Clash

_TRIED_TOGETHER = 50
_MOST_WARNED_ABOUT = 100  # Looking for overlaps in a whole import would hold up every other write.

_Pair = tuple[Record[Any], Record[Any]]  # A record before and after a write.


class Skipped(Exception):
    def __init__(self, record_id: int, reason: str) -> None:
        self.record_id, self.reason = record_id, reason


class Undo:
    def __init__(self, service: AnyService, writes: Sequence[Write]) -> None:
        """`writes` are newest first."""
        self._service, self._store, self._writes = service, service.store, writes
        self._chosen = {write.change for write in writes}
        self._created = {write.record_id for write in writes if write.version == 1}
        self.changed: dict[int, Record[Any]] = {}  # Each record that was changed, as the undo found it.
        self._left: dict[int, tuple[str, bool]] = {}  # The title that each has now, and whether it is in the trash.
        self._earlier_undos: set[str | None] = set()

    def run(self, *, dry_run: bool) -> ServiceUndo:
        with self._store.indexing_words_once(), ExitStack() as stack:
            if dry_run:  # A real undo has no outer savepoint, under which SQLite would copy every page it writes.
                stack.callback(self._store.connection.begin_nested().rollback)
            after = self._store.last_change()
            report = self._reverse_all()
            self._service.finish_undo(after, self.changed)
            if addresses := mail.to_be_seen(self._service):
                report["mails"] = addresses
        return report

    def _reverse_all(self) -> ServiceUndo:
        groups = [list(group) for _, group in groupby(self._writes, lambda write: write.part_of or write.change)]
        # One group can be in another's way: an import may list a subtask before its parent.
        while True:
            skipped = list(self._try_each(groups))
            if len(skipped) in (0, len(groups)):
                break
            groups = [group for group, _ in skipped]
        reasons: dict[int, str] = {}
        for group, skip in skipped:
            other = self._service.describe(self._service.load_even_if_trashed(skip.record_id))
            together = "It goes together with " + other + ", which was skipped."
            for write in group:
                reasons.setdefault(write.record_id, skip.reason if write.record_id == skip.record_id else together)
        staying = Counter(write.record_id for group, _ in skipped for write in group)
        for record_id in reasons.keys() & self.changed.keys():
            partly = f"All is undone but {counted(staying[record_id], 'change')}. "
            reasons[record_id] = partly + reasons[record_id]
        noun = self._service.noun
        return ServiceUndo(
            found=len(self._writes),
            undone=[UndoneRecord(kind=noun, id=record_id, title=title) for record_id, (title, _) in self._left.items()],
            skipped=[{**self._named(record_id), "reason": reason} for record_id, reason in reasons.items()],
            warnings=list(self._warnings()),
            moves={
                f"{noun} {n}": trashed for n, (_, trashed) in self._left.items() if trashed != self.changed[n].trashed
            },
            earlier_undos=sorted(each for each in self._earlier_undos if each),
        )

    def _try_each(self, groups: list[list[Write]]) -> Iterator[tuple[list[Write], Skipped]]:
        """Gives those that are skipped. A savepoint copies each page that is written, so groups share one at first."""
        for start in range(0, len(groups), _TRIED_TOGETHER):
            some = groups[start : start + _TRIED_TOGETHER]
            are_undone = len(some) > 1 and self._try(*some) is None
            if not are_undone:
                yield from ((group, skip) for group in some if (skip := self._try(group)))

    def _try(self, *groups: list[Write]) -> Skipped | None:
        """Reverse them all, or else none, and then give the reason."""
        try:
            with self._store.whole_or_not_at_all():
                pairs = [pair for group in groups for pair in self._reverse_group(group)]
        except Skipped as skip:
            return skip
        for was, now in pairs:
            self.changed.setdefault(was.id, was)
            self._left[now.id] = now.content.title, now.trashed
        return None

    def _reverse_group(self, group: list[Write]) -> list[_Pair]:
        """The rules between records are checked last, since they hold again only once the whole group is reversed."""
        self._store.start_group()
        pairs = [pair for write in group if (pair := self._reverse(write))]
        for record in {each.id: each for _, each in pairs}.values():  # A group may write one twice.
            try:
                self._service.check_undone(record)
            except DayloomError as error:
                raise Skipped(record.id, error.plain) from None
        return pairs

    def _reverse(self, write: Write) -> _Pair | None:
        """The record before and after, or None if the write is reversed already."""
        now = self._service.load_even_if_trashed(write.record_id)
        undos = journal.standing_undos(self._store, now.id) if now.version > write.version else {}
        if write.change in undos:
            self._earlier_undos.add(undos[write.change].change_id)
            return None
        before, after = self._around(now, write)
        if now.trashed and not after.trashed and (before.trashed or now.id in self._created):
            return None
        # Where an undo has gone back to before this write, a value that equals the write's is not its work.
        passed = [self._around(now, undo) for number, undo in undos.items() if number < write.change < undo.change]
        moves = before.trashed != after.trashed and all(one.trashed == other.trashed for one, other in passed)
        try:
            content = self.content_without(now, before, after, passed)
            if moves:
                self._check_trash_move(now, after, write)
            elif now.trashed and not now.has_content(content):
                raise Skipped(now.id, "It was moved to the trash" + _last_by(now.updated_by) + ". Restore it first.")
            trashed = before.trashed if moves else now.trashed
            content = self._service.in_own_zone(content)
            saved = self._store.save(now, self._service.checked(content), UNDONE, trashed=trashed, undoes=write.change)
        except DayloomError as error:
            raise Skipped(now.id, error.plain) from None
        return None if saved is now else (now, saved)

    def _around(self, record: Record[Any], write: Write) -> _Pair:
        """The record before and after a write. Before its create, it counts as being in the trash."""
        after = self._store.find_version(record, write.version)
        assert after
        return self._store.find_version(record, write.version - 1) or replace(after, trashed=True), after

    def content_without(self, now: Record[Any], before: Record[Any], after: Record[Any], passed: list[_Pair]) -> Any:
        """The present content, with what the write changed as it was before. `passed` are the undos that passed it."""
        if before.stored == after.stored:
            return now.content
        if now.has_content(after.content) and not passed:
            return before.content
        fields = self._service.undo_fields
        old, left, values = (fields(each.content) for each in (before, after, now))
        undos = [(fields(one.content), fields(other.content)) for one, other in passed]
        try:
            names = [name for name in {**old, **left} if old[name] != left[name] and values[name] != old[name]]
            wanted = {name: self._value_without(name, values, old, left, undos) for name in names}
        except Clash:
            raise Skipped(now.id, "It has been changed again since" + self._edited_by(now) + ".") from None
        if all(values[name] == value for name, value in wanted.items()):
            return now.content
        merged = self._service.from_undo_fields({**values, **wanted})
        return self._service.settle_merged(merged, now.content, before.content)

    def _value_without(
        self,
        name: tuple[Any, ...],
        values: UndoFields,
        old: UndoFields,
        left: UndoFields,
        undos: list[tuple[UndoFields, UndoFields]],
    ) -> Any:
        """One field of the present `values`, without a write's change from `old` to `left`."""
        undos = [(one, other) for one, other in undos if one[name] != other[name]]
        if not undos and values[name] == left[name]:
            return old[name]
        if not (merge := self._service.mergers.get(name[-1])):
            if undos:
                return values[name]
            raise Clash

        def value(fields: UndoFields) -> Any:
            found = fields[name] or fields[name[-1:]]  # An occurrence with no value of its own has its series'.
            if not isinstance(found, tuple):  # The series has no such occurrence.
                raise Clash
            return found[0]

        was, became = value(old), value(left)
        for one, other in reversed(undos):  # The lines and items that these took back are no longer the write's.
            with suppress(Clash):
                was, became = (merge(value(one), side, value(other)) for side in (was, became))
        merged = merge(became, value(values), was)
        return values[name] if merged == value(values) else (merged,)

    def _check_trash_move(self, now: Record[Any], after: Record[Any], write: Write) -> None:
        if not after.trashed and self._service.was_edited(after, now):
            raise Skipped(
                now.id, "It has been changed since" + self._edited_by(now) + ", so it stays out of the trash."
            )
        if now.trashed and now.updated_by != write.author and journal.write_of(self._store, now).action != UNDONE:
            raise Skipped(now.id, "It was restored, and deleted again" + _last_by(now.updated_by) + ".")

    def _edited_by(self, record: Record[Any]) -> str:
        """Whose edit is in the way. An undo, and what it reversed, are in nobody's."""
        undone = journal.standing_undos(self._store, record.id)
        writes = journal.writes(self._store, versions.c.record_id == record.id, versions.c.action != UNDONE)
        last = next((write for write in writes if write.change not in undone), None)
        return _last_by(last.author if last and last.change not in self._chosen else record.updated_by)

    def _named(self, record_id: int) -> UndoneRecord:
        title = self._service.load_even_if_trashed(record_id).content.title
        return UndoneRecord(kind=self._service.noun, id=record_id, title=title)

    def _warnings(self) -> Iterable[str]:
        for was in list(self.changed.values())[:_MOST_WARNED_ABOUT]:
            if not (record := self._service.load_even_if_trashed(was.id)).trashed:
                yield from self._service.restore_warnings(was, record)


def _last_by(author: str | None) -> str:
    return ", last by " + Wording(author, author_in_sentence(author)) if author else ""


def result_of_change(service: AnyService, change_id: str) -> WriteResult[Any]:
    """What a change wrote, as its tool might have answered. `undo` is empty if it wrote nothing."""
    writes = journal.writes_of_changes(service.store, service.noun, [change_id])
    said: list[str] = []
    calls, data = [], None
    for write in (each for each in writes if each.action != DELETED_WITH_PARENT):
        after = service.load_version(write.record_id, write.version)
        verb = (
            "Moved to the trash:" if write.trashed else "Restored" if write.action == UNDONE else write.action.title()
        )
        said.insert(0, f"{verb} " + service.describe(after) + ".")
        calls = [undo_call(service.noun, after.id, change_id)]
        data = service.view(after)
    message = joined(" ", said) or "It was not made."
    return WriteResult(success=True, data=data, message=message, undo=calls, change_id=change_id if writes else None)
