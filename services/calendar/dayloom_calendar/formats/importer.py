"""Importing events: joining a series with its moved occurrences, wherever in the import or the store they are."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from itertools import chain
from typing import Any

from sqlalchemy import select

from dayloom_calendar.calendars import Calendars
from dayloom_calendar.formats.destination import Destination
from dayloom_calendar.formats.file_events import FileEvent, SeriesDates, assembled
from dayloom_calendar.formats.ics_reader import read_vevent
from dayloom_calendar.formats.ics_writer import event_lines
from dayloom_calendar.formats.later_occurrences import series_parts
from dayloom_calendar.formats.own_json import read_json_event
from dayloom_calendar.models import Event, Override
from dayloom_calendar.occurrences import as_single
from dayloom_contract.results import counted
from dayloom_errors import invalid
from dayloom_files.imports import File
from dayloom_ical.extra_lines import sequence_of
from dayloom_ical.writer import TimeWriter, utc_text
from dayloom_records.service import Service
from dayloom_records.storage.record import Record
from dayloom_records.storage.store import RecordStore
from dayloom_records.storage.tables import records
from dayloom_records.transfer.ics_files import read_blocks
from dayloom_records.transfer.imports import Import, last_imported
from dayloom_records.transfer.items import ImportItem, ImportSummary, copy_uid, derived_uid, given_uid, unlike
from dayloom_records.transfer.own_json import own_records
from dayloom_time.moments import When, instant
from dayloom_time.words import Warn

_FROM = "#from-"


@dataclass
class CalendarImport(Import[Event, ImportItem[Event]]):
    _by_uid: dict[str, list[FileEvent]] = field(default_factory=dict)
    _without_uid: Counter[str] = field(default_factory=Counter)
    _skipped_series: set[str] = field(default_factory=set)  # The uids of series that could not be read.
    _orphans: dict[str, list[FileEvent]] = field(default_factory=dict)  # Moved occurrences whose series is missing.
    _joined: list[FileEvent] = field(default_factory=list)  # Moved occurrences whose series is in the import.
    _later_parts: dict[str, list[ImportItem[Event]]] = field(default_factory=dict)  # By the first part's uid.
    _file_calendars: dict[str, str | None] = field(default_factory=dict)  # By uid, for a series' parts too.
    _destination: Destination = field(init=False)

    def read(self, file: File) -> None:
        read = []  # A file that fails partway leaves none of its events.
        for vevents in self._json(file) if file.suffix == ".json" else self._ics(file):
            uid = vevents[0].uid or self._derived_uid(vevents[0])
            self.count_items(len(vevents) - 1)
            for vevent in vevents:
                vevent.uid = uid
                self.hold(vevent, vevent.held_bytes)
            read += vevents
        for vevent in read:
            self._by_uid.setdefault(vevent.uid, []).append(vevent)

    def read_all(self, files: Sequence[File]) -> None:
        super().read_all(files)
        if not self.options.calendar:
            self._separate_calendars()
        for uid, vevents in self.with_progress("Checking", self._by_uid.items()):
            latest_first = sorted(vevents, key=lambda each: -each.sequence) if len(vevents) > 1 else vevents
            current = self.distinct(latest_first, lambda each: _occurrence_name(each.original) if each.original else "")
            if main := current.pop("", None):
                self._add_series(main, list(current.values()))
            elif uid in self._skipped_series:
                self._skip_occurrences(current.values())
            else:
                self._orphans[uid] = list(current.values())

    def merge(self, service: Service[Event, Any]) -> ImportSummary:
        calendars = Calendars(service.store, service.settings.default_calendar, dry_run=self.options.dry_run)
        self._destination = Destination(service.store, calendars, self.stored, self.summary, self.options.calendar)
        super().merge(service)
        if self._destination.finish() and not self.options.dry_run:
            service.store.count_other_change()
        return self.summary

    def match_stored(self, store: RecordStore[Event]) -> None:
        """Join a series and an occurrence of it that come in separate imports, so that it is not there twice."""
        occurrences = map(_own_uid, chain(self._joined, *self._orphans.values()))
        self._destination.look_up(chain((item.uid for item in self.items), self._orphans, occurrences))
        self._take_own_uids()
        for vevent in self._joined:
            if (record := self.stored.get(self._uid_here(_own_uid(vevent), vevent))) and not record.trashed:
                reason = "It was imported alone, and is now part of its series."
                alone = ImportItem(place=vevent.place, uid=record.uid, content=vevent.content, withdrawn=reason)
                self.items.append(alone)
        stored_parts: dict[str, list[str]] = {}
        query = select(records.c.uid).where(records.c.uid.contains(_FROM), records.c.trashed.is_not(True))
        for uid in store.connection.execute(query).scalars():
            stored_parts.setdefault(uid.rpartition(_FROM)[0], []).append(uid)
        for uid, vevents in self._orphans.items():
            if series := self.stored.get(self._uid_here(uid, vevents[0])):
                self._change_stored(series, vevents, stored_parts.pop(series.uid, []))
                continue
            for vevent in vevents:
                self.items.append(replace(vevent, uid=self._uid_here(_own_uid(vevent), vevent)))
                self._file_calendars[self.items[-1].uid] = vevent.file_calendar
                if vevent.and_later:
                    alone_warning = "It is for later occurrences too, but its series is not here. Import that with it."
                    self.summary.warn(vevent.place, vevent.content.title, alone_warning)
        self._match_parts(store, stored_parts)

    def is_outdated(self, item: ImportItem[Event], current: Event) -> bool:
        """If the series' SEQUENCE is the same in both, the SEQUENCE of each changed occurrence decides."""
        given, stored = sequence_of(item.content.ical), sequence_of(current.ical)
        if given != stored or item.withdrawn:
            return given < stored
        return any(
            not (own := item.content.exceptions.get(key, Override())).cancelled
            and sequence_of(own.ical or item.content.ical) < sequence_of(override.ical)
            for key, override in current.exceptions.items()
        )

    def is_another(self, item: ImportItem[Event], current: Event) -> bool:
        return unlike(item.content.title, current.title, same_time=item.content.start == current.start)

    def content_to_store(self, service: object, item: ImportItem[Event], current: Event | None) -> Event:
        key = current.calendar if current else self._calendar_for(item)
        self._destination.count(key, self._file_calendars.get(item.uid), created=current is None)
        if current is None:
            return item.content.with_changes(calendar=key)
        content = _over(current, item.content, item)
        if current.stored() == content.stored():
            return content
        # If both give the same iCalendar lines, they differ only in what that format lacks, so keep the stored one.
        alike = event_lines(current, [], TimeWriter()) == event_lines(content, [], TimeWriter())
        return current.with_changes(links=content.links) if alike else content

    def may_replace(self, store: RecordStore[Event], item: ImportItem[Event], record: Record[Event]) -> bool:
        """An edit that the import keeps, such as a move to another calendar, does not stand in its way."""
        if super().may_replace(store, item, record):
            return True
        then = last_imported(store, record)
        return then is not None and record.has_content(_over(record.content, then, item))

    def _separate_calendars(self) -> None:
        """An event that several of the import's calendars have takes a copy's uid in each but the first."""
        for uid, vevents in [each for each in self._by_uid.items() if len(each[1]) > 1]:
            names = dict.fromkeys(each.file_calendar for each in vevents if each.file_calendar and not each.original)
            uids: dict[str | None, str] = {name: copy_uid(uid, number) for number, name in enumerate(names)}
            del self._by_uid[uid]
            for vevent in vevents:
                vevent.uid = uids.get(vevent.file_calendar, uid)
                self._by_uid.setdefault(vevent.uid, []).append(vevent)

    def _uid_here(self, uid: str, item: ImportItem[Event]) -> str:
        return self._destination.own_uid(uid, _file_calendar(item), lambda stored: not self.is_another(item, stored))

    def _take_own_uids(self) -> None:
        copies, later_parts, self._later_parts = [], self._later_parts, {}
        for item in self.items:
            given, item.uid = item.uid, self._uid_here(item.uid, item)
            if item.uid not in self.stored and (other := self.stored.get(given)):
                copies += [] if self.is_another(item, other.content) else [item]
            parts = later_parts.pop(given, [])
            for part in parts:
                part.uid = item.uid + part.uid.removeprefix(given)
                self._later_parts.setdefault(item.uid, []).append(part)
            if name := _file_calendar(item):
                for each in (item, *parts):
                    self._file_calendars.setdefault(each.uid, name)
        if copies:
            twice = f"Another calendar has {counted(len(copies), 'event')} of this import too, so each is here twice."
            self.summary.warn(copies[0].place, copies[0].content.title, twice, "in_another_calendar")

    def _calendar_for(self, item: ImportItem[Event]) -> str:
        named = _named_calendar(item)
        if not named and (first := self.stored.get(item.uid.rpartition(_FROM)[0])):
            return first.content.calendar
        warn = partial(self.summary.warn, item.place, None)
        return self._destination.calendar_for(named, self._file_calendars.get(item.uid), warn)

    def _ics(self, file: File) -> Iterator[list[FileEvent]]:
        for block, times in read_blocks(self, file, "Reading events"):
            if block.name == "VTODO":  # Tasks go to their own service.
                continue
            with self.summary.skipping(block.place, block.title) as warn:
                if block.name != "VEVENT":
                    raise invalid(f"It is a {block.name}, which is neither an event nor a task.")
                yield [read_vevent(block.parse(), block.place, times, warn)]
                continue
            if block.name == "VEVENT" and not block.peek("RECURRENCE-ID"):
                self._skipped_series.add(given_uid(block.peek("UID") or ""))

    def _json(self, file: File) -> Iterator[list[FileEvent]]:
        for place, title, entry in own_records(self, file, "calendar"):
            with self.summary.skipping(place, title) as warn:
                yield read_json_event(entry, place, warn)

    def _derived_uid(self, vevent: FileEvent) -> str:
        key = key_without_uid(vevent.content.title, vevent.start)
        self._without_uid[key] += 1
        return derived_uid(key, self._without_uid[key])

    def _add_series(self, main: FileEvent, moved: list[FileEvent]) -> None:
        if not (main.rule or main.extra or main.excluded or moved):
            self.items.append(main)
            return
        with self.summary.skipping(main.place, main.content.title) as warn:
            before = main.packed.size
            main.content = assembled(main, moved, self.now, warn)
            self.count_bytes(main.packed.size - before)
            self._add_parts(main, moved, warn)
            self._joined += moved
            return
        self._skip_occurrences(moved)

    def _add_parts(self, main: ImportItem[Event], moved: list[FileEvent], warn: Warn) -> None:
        """Add a series, in parts if a change is for all later occurrences. The first part keeps the uid."""
        if not main.withdrawn and (changes := [each for each in moved if each.and_later]):
            parts = series_parts(main.content, changes, self.now, warn)
            if parts:
                main.content = parts[0][1].linked_as(main.uid) if parts[1:] else parts[0][1]
            else:
                main.withdrawn = "It is cancelled."
            self._later_parts[main.uid] = [
                ImportItem(place=change.place, uid=_part_uid(main.uid, change), content=part.linked_as(main.uid))
                for change, part in parts[1:]
                if change
            ]
            for item in self._later_parts[main.uid]:
                self.hold(item)
        self.items.append(main)

    def _change_stored(self, series: Record[Event], vevents: list[FileEvent], part_uids: list[str]) -> None:
        """Apply changed occurrences that come without their series."""
        dates, usable = SeriesDates(series.content, self.zone), []
        for vevent in vevents:
            starts = dates.starts_meant(vevent.original, vevent)
            current = as_single(series.content, starts[0]) if starts else series.content
            if not starts and part_uids:
                self.skip(vevent, "Its series is here in several parts. Import it in one file with the whole series.")
            elif vevent.sequence < sequence_of(current.ical) and not self.options.overwrite:
                self.skip_outdated(vevent, series)
            else:
                usable.append(vevent)
        if usable:
            with self.summary.skipping(usable[0].place, usable[0].content.title) as warn:
                dates.apply(usable, warn)
                self._add_parts(ImportItem(place=usable[0].place, uid=series.uid, content=dates.event()), usable, warn)

    def _match_parts(self, store: RecordStore[Event], stored_parts: dict[str, list[str]]) -> None:
        """A series' later parts come and go only with its first, or their dates would be there twice."""
        firsts = [item for item in self.items if item.uid in self._later_parts or item.uid in stored_parts]
        self.stored.look_up(store, chain((item.uid for item in firsts), *stored_parts.values()))
        for first in firsts:
            parts, record = self._later_parts.get(first.uid, []), self.stored.get(first.uid)
            same = record and record.has_content(_over(record.content, first.content, first))
            changes = record and not (record.trashed or same or self.options.overwrite)
            if (
                record
                and changes
                and (self.is_outdated(first, record.content) or not self.may_replace(store, first, record))
            ):
                self._skip_occurrences(parts)
                continue
            self.items += parts
            if first.revision:  # Dayloom's own export has each part as a series of its own.
                continue
            for uid in set(stored_parts.get(first.uid, ())) - {each.uid for each in parts} - self._by_uid.keys():
                reason = "Its series no longer changes from that date on."
                self.items.append(
                    ImportItem(place=first.place, uid=uid, content=self.stored[uid].content, withdrawn=reason)
                )

    def _skip_occurrences(self, vevents: Iterable[ImportItem[Event]]) -> None:
        for vevent in vevents:
            self.skip(vevent, "It is an occurrence of a series that was skipped.")


def _named_calendar(item: ImportItem[Event]) -> str | None:
    return item.calendar if isinstance(item, FileEvent) else None


def _file_calendar(item: ImportItem[Event]) -> str | None:
    return item.file_calendar if isinstance(item, FileEvent) else None


def _over(current: Event, given: Event, item: ImportItem[Event]) -> Event:
    """The file's event, but with the stored calendar and any other stored field that the file cannot express."""
    kept: dict[str, object] = {"calendar": current.calendar, "routine_state": current.routine_state}
    if not _named_calendar(item):
        kept["links"] = current.links
        for name in ("url", "remind_minutes"):
            if (own := getattr(current, name)) and not getattr(given, name) and own != current.stated_fields()[name]:
                kept[name] = own
    return given.with_changes(**kept)


def key_without_uid(title: str, start: When) -> str:
    return derived_uid("event", title, _occurrence_name(start))


def _own_uid(vevent: FileEvent) -> str:
    """The uid of an occurrence that is stored as a separate event."""
    assert vevent.original
    return given_uid(f"{vevent.uid}#{_occurrence_name(vevent.original)}")


def _part_uid(series_uid: str, change: FileEvent) -> str:
    """The uid of the series that begins at a change for all later occurrences."""
    assert change.original
    return f"{series_uid}{_FROM}{_occurrence_name(change.original)}"


def _occurrence_name(moment: When) -> str:
    return utc_text(instant(moment, UTC)) if isinstance(moment, datetime) else f"{moment:%Y%m%d}"
