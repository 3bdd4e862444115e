"""Events as a server's items."""

import hashlib
import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import date, datetime
from itertools import count, islice

from sqlalchemy import select

from dayloom_calendar import meetings
from dayloom_calendar.formats.file_events import FileEvent, SeriesDates, assembled, listed_starts
from dayloom_calendar.formats.ics_reader import read_vevent
from dayloom_calendar.formats.ics_writer import event_components
from dayloom_calendar.formats.importer import key_without_uid
from dayloom_calendar.formats.later_occurrences import series_parts
from dayloom_calendar.models import Event, exception_key
from dayloom_calendar.occurrences import as_single, is_cancelled
from dayloom_calendar.packed_parts import PACKED, unpacked_parts, with_parts_packed
from dayloom_calendar.responses import address_of
from dayloom_calendar.scheduling import ONLY_THERE
from dayloom_calendar.service import Calendar
from dayloom_calendar.tables import event_index
from dayloom_calendar.undo_fields import event_from_undo_fields, event_undo_fields
from dayloom_contract.results import counted
from dayloom_contract.source_keys import mirrored_task
from dayloom_errors import quoted
from dayloom_ical.extra_lines import DEADLINE
from dayloom_ical.invitations import can_send_mail
from dayloom_ical.resources import Resource, by_name
from dayloom_ical.times import TimeReader
from dayloom_ical.writer import TimeWriter
from dayloom_records.service import UndoFields
from dayloom_records.storage.joined_collections import Joined
from dayloom_records.storage.queries import SqlQuery
from dayloom_records.storage.record import Record
from dayloom_records.sync import matching
from dayloom_records.sync.format import Field, Remote, SyncFormat, comparable_lines, differing
from dayloom_records.transfer.items import derived_uid
from dayloom_time.moments import When, day_of, spoken
from dayloom_time.words import Warn

_ONLY_HERE = (("calendar",), ("links",), ("routine_state",))
_NAMES = {  # What a person calls each field. The others are called as they are stored.
    "start": "time",
    "recurrence": "repetition",
    "extra_starts": "dates",
    "remind_minutes": "reminders",
    "url": "link",
    "busy": "free or busy time",
}
_SHORTENED = "The server has split or shortened it, so your change reached only its earlier dates."
_MOST_LISTED = 2_000


class EventFormat(SyncFormat[Event]):
    component = "VEVENT"
    collection_noun = "calendar"
    time_field = ("start", "end", "timezone")
    service: Calendar

    def is_taken(self, name: str) -> bool:
        return self.service.calendars.is_taken(name)

    def new_key(self, name: str, color: str | None) -> str:
        return self.service.calendars.add_synced(name, color).key

    def existing_key(self, name: str) -> str:
        return self.service.calendars.change(self.service.calendars.existing(name)).key

    def name_of(self, key: str) -> str:
        return self.service.calendars.with_key(key).name

    def set_read_only(self, key: str, read_only: bool) -> None:
        self.service.calendars.change(self.service.calendars.with_key(key), read_only=read_only)

    def set_user(self, key: str, user: str | None) -> None:
        self.service.calendars.learn_address(key, user)

    def members(self, key: str) -> SqlQuery:
        return select(event_index.c.id).filter_by(calendar=key, trashed=False)

    def ended_before(self, record: Record[Event], seconds: int) -> bool:
        end = self.service.store.connection.scalar(select(event_index.c.last_end).filter_by(id=record.id))
        return end is not None and end <= seconds

    def filed(self, content: Event, key: str) -> Event:
        return content.with_changes(calendar=key)

    def read(self, resource: Resource, times: TimeReader, joined: Joined, warn: Warn) -> Remote[Event]:
        # A followed file names its owner. An item that anyone can upload may still have the name of another's file.
        if joined.read_only and (said := self.service.calendars.learn_address(joined.key, times.calendar_name)):
            warn(said)
        vevents = [read_vevent(each.parse(), "the server", times, warn) for each in resource.components]
        vevents.sort(key=lambda each: -each.sequence if len(vevents) > 1 else 0)
        mains, moved = [each for each in vevents if not each.original], [each for each in vevents if each.original]
        if others := mains[1:]:
            first = quoted(others[0].content.title)
            warn(f"Its UID is also that of {counted(len(others), 'other event')}, left out here, such as {first}.")
        remote = self._series(mains[0], moved, warn) if mains else self._occurrences(moved)
        remote.content = remote.content.with_changes(calendar=joined.key, links=())
        if remote.unwritable and not (joined.read_only or unpacked_parts(remote.content)):
            remote.content = remote.content.with_changes(ical=(*remote.content.ical, ONLY_THERE))
        signed = None if joined.read_only else resource.components[0].peek(DEADLINE)
        if not signed or not signed.startswith(_digest(uid := resource.uid)):
            return remote
        if self._is_deadline(uid):
            return replace(remote, mirrored=signed == self._signed(remote.content, uid))
        return replace(remote, cancelled=True)  # It is another install's. Each shows the deadlines of its own tasks.

    def uids_by_import(self, content: Event) -> Iterable[str]:
        start = content.start.replace(tzinfo=content.zone) if isinstance(content.start, datetime) else content.start
        return (derived_uid(key_without_uid(content.title, start), number) for number in count(1))

    def invites(self, content: Event) -> bool:
        return True

    def is_invitation(self, content: Event) -> bool:
        own = self.service.scheduling.server_addresses(content)
        return bool(content.scheduled_by) and meetings.is_guest(content, own)

    def as_sent(self, old: Event | None, new: Event) -> Event:
        return self.service.scheduling.asked_again(old, new)

    def base_of_merge(self, base: Event, remote: Event, agreed: Event) -> Event:
        """The answers that `as_sent` took back reach the record as a change of the server's."""
        own = self.service.scheduling.organizers_addresses(agreed)
        return meetings.with_answers_of(base, agreed, own) if own else base

    def dates_to_answer_again(self, old: Event) -> set[str]:
        return {key for key, each in old.exceptions.items() if each.cancelled} if self.is_invitation(old) else set()

    def after_merging(self, merged: Event, agreed: Event, local: Event, remote: Event) -> tuple[Event, list[str]]:
        merged, conflicts = self._with_answers(merged, agreed, local, remote)
        was, now = agreed.schedule(), remote.schedule()
        if was and now and now.last() < was.last() and local.recurrence == agreed.recurrence:
            edited = (each for each in differing(self, agreed, local) if isinstance(each[0], str))
            conflicts += [_SHORTENED] if self.field_names(edited) else []
        return merged, conflicts

    def has_lost_its_split(self, agreed: Event, local: Event, merged: Event) -> bool:
        return agreed.recurrence != local.recurrence != merged.recurrence

    def _with_answers(self, merged: Event, agreed: Event, local: Event, remote: Event) -> tuple[Event, list[str]]:
        if not (local.attendees and (joined := self.service.synced_with(local)) and joined.account):
            return merged, []
        if local.scheduled_by and not (agreed.scheduled_by or remote.scheduled_by) and joined.addresses:
            return meetings.invited(merged, joined.addresses[0], joined.account), []
        own = {each for group in self.service.scheduling.own_addresses(local) for each in group}
        merged, is_moved = meetings.with_answers_since(merged, agreed, local, own)
        return merged, ["Its time has changed, so your answer was not sent. Answer it again."] * is_moved

    def signature(self, content: Event, uid: str) -> dict[str, list[str]]:
        """By this, another install tells what the mirror wrote from a person's edit or copy of it."""
        return {DEADLINE: [f"{DEADLINE}:{self._signed(content, uid)}"]} if self._is_deadline(uid) else {}

    def _is_deadline(self, uid: str) -> bool:
        record = matching.with_uid(self.service, uid)
        return record is not None and mirrored_task(record.source_key) is not None

    def _signed(self, content: Event, uid: str) -> str:
        values = [(field, value) for field, value in self.fields(content).items() if self.field_name(field)]
        return _digest(uid) + _digest(json.dumps(values, default=str))

    def _series(self, main: FileEvent, moved: list[FileEvent], warn: Warn) -> Remote[Event]:
        repeats = main.rule or main.extra or main.excluded or moved
        event = assembled(main, moved, self.service.now, warn) if repeats else main.content
        if not (changes := [each for each in moved if each.and_later]):
            return Remote(event, cancelled=bool(main.withdrawn))
        parts = [part for _, part in series_parts(event, changes, self.service.now, warn)]
        singles = [each for part in parts for each in self._singles(part, warn)]
        listed = self._listed(singles or [event])
        # To split a meeting's item would cancel or decline its later dates by mail.
        if not any(can_send_mail(each.content.ical) for each in (main, *moved)):
            listed = with_parts_packed(listed, [each.linked_as(main.uid) for each in parts])
        return Remote(listed, cancelled=bool(main.withdrawn or not singles), unwritable=True)

    def replaces_item(self, old: Event, new: Event) -> bool:
        return bool(unpacked_parts(old)) and not any(line.startswith(PACKED) for line in new.ical)

    def _occurrences(self, vevents: list[FileEvent]) -> Remote[Event]:
        """Of an invitation to only some dates of a series."""
        singles = [each.content for each in vevents if not each.withdrawn]
        event = self._listed(singles or [vevents[0].content])
        return Remote(event, cancelled=not singles, unwritable=len(vevents) > 1)

    def _singles(self, series: Event, warn: Warn) -> list[Event]:
        schedule = series.schedule()
        starts = (
            listed_starts(schedule, self.service.now, "It changes from some date on", warn)
            if schedule
            else [series.start]
        )
        return [as_single(series, each) for each in {*starts, *series.extra_starts} if not is_cancelled(series, each)]

    def _listed(self, singles: list[Event]) -> Event:
        first, *later = sorted(singles, key=lambda each: each.span(self.service.zone))
        dates = SeriesDates(first, self.service.zone)
        for single in islice(later, _MOST_LISTED):
            start = single.start.replace(tzinfo=single.zone) if isinstance(single.start, datetime) else single.start
            dates.replace(dates.add(start), single)
        return dates.event()

    def fields(self, content: Event) -> UndoFields:
        fields = event_undo_fields(content)
        for field, value in list(fields.items()):
            if field in _ONLY_HERE:
                del fields[field]
            elif field[-1] == "ical":
                fields[field] = comparable_lines(value[0])
            elif field[-1] in ("description", "location"):
                fields[field] = value[0].replace("\r\n", "\n").strip()
            elif field[-1] in ("attendees", "remind_minutes"):
                fields[field] = sorted(value[0])
                if len(field) > 1 and fields[field] == sorted(getattr(content, field[-1])):  # Only the order differs.
                    del fields[field]
            elif field[0] == "start" and (content.all_day or not content.is_series):
                fields[field] = value[:2] if content.all_day else content.span(content.zone)
        return fields

    def field_name(self, field: Field) -> str | None:
        place, name = field[:2] if isinstance(field[0], date) else (None, field[0])
        if name == "ical":
            return None
        return f"occurrence on {spoken(place)}" if place else _NAMES.get(name, name)

    def respelled(self, sent: Event, remote: Event) -> Event:
        """Google names a guest as they name themselves."""
        if not remote.scheduled_by:
            return sent
        known = [name for _, each in meetings.parts(remote) for name in each.attendees]
        theirs = {address_of(name) or name: name for name in known}

        def spelled(names: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(each if each in known else theirs.get(address_of(each) or each, each) for each in names)

        exceptions = {
            key: each.model_copy(update={"attendees": each.attendees and spelled(each.attendees)})
            for key, each in sent.exceptions.items()
        }
        return sent.with_changes(attendees=spelled(sent.attendees), exceptions=exceptions)

    def lacking_parts(self, fields: Iterable[Field], remote: Event) -> list[Field]:
        has = event_undo_fields(remote)
        cancelled = {each[0] for each in has if each[1:] == ("cancelled",)}
        return [each for each in fields if isinstance(each[0], date) and each[0] not in cancelled and each not in has]

    def taking(self, content: Event, other: Event, fields: Collection[Field]) -> Event:
        values = event_undo_fields(other)
        return (
            event_from_undo_fields({**event_undo_fields(content), **{each: values[each] for each in fields}})
            if fields
            else content
        )

    def edits_over_deletes(
        self, ours: Collection[Field], theirs: Collection[Field], local: Event, remote: Event
    ) -> tuple[list[Field], list[str]]:
        back, staying = (
            _cancelled(ours, local) & _edited(theirs, remote),
            _cancelled(theirs, remote) & _edited(ours, local),
        )
        taken = [each for each in theirs if each[0] not in staying] + [(place, "cancelled") for place in back]
        both = "was deleted on one side and edited on the other, so it stays."
        return taken, [f"Its occurrence on {spoken(day_of(place))} {both}" for place in back | staying]

    def components(self, content: Event, parts: Collection[str], zones: TimeWriter) -> dict[str, list[str]]:
        components = event_components(content, zones, parts)
        for lines in components.values():
            if "DTEND" not in by_name(lines):  # iCloud refuses an event with no end.
                lines.insert(0, "DURATION:PT0S")
            # It says nothing of a timed event, and Cyrus would add it to a guest's own, and then refuse their answer.
            if content.scheduled_by and "TRANSP:OPAQUE" in lines and ";VALUE=DATE:" not in by_name(lines)["DTSTART"][0]:
                lines.remove("TRANSP:OPAQUE")
        return components

    def parts_of(self, resource: Resource, times: TimeReader, content: Event) -> Sequence[str | None]:
        originals = [each.parse().first("RECURRENCE-ID") for each in resource.components]
        if all(originals):
            return ["" for _ in originals]
        dates = SeriesDates(content, self.service.zone)
        starts = [each and dates.starts_meant(times.moment(each, lambda _: None), None) for each in originals]
        return ["" if each is None else exception_key(each[0]) if each else None for each in starts]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _cancelled(changed: Collection[Field], event: Event) -> set[When]:
    """The occurrences that one side has cancelled."""
    fields = event_undo_fields(event)
    return {each[0] for each in changed if each[1:] == ("cancelled",) and fields[each] == (True,)}


def _edited(changed: Collection[Field], event: Event) -> set[When]:
    fields = event_undo_fields(event)
    places = {each[0] for each in changed if isinstance(each[0], date) and each in fields and each[1] != "ical"}
    return {place for place in places if (place, "cancelled") not in fields}


FORMAT = EventFormat
