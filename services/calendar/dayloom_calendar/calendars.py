"""The calendars that events are in. An event holds its calendar's key, so a new name rewrites no event."""

import re
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from functools import cached_property
from itertools import chain, count
from typing import Any

from pydantic import BaseModel, TypeAdapter
from sqlalchemy import func, select

from dayloom_calendar.models import FIRST_CALENDAR, Event
from dayloom_calendar.tables import event_index
from dayloom_contract.arguments import nearest
from dayloom_contract.events import COLORS, CalendarRow
from dayloom_contract.source_keys import CALENDAR_OF
from dayloom_contract.tools import NAME_LIMIT, trimmed
from dayloom_errors import DayloomError, Wording, argument, conflict, for_model, invalid, joined, not_found, quoted
from dayloom_ical.invitations import as_address
from dayloom_records.storage.joined_collections import joined_collections
from dayloom_records.storage.preferences import read_preferences, save_preferences
from dayloom_records.storage.store import RecordStore
from dayloom_records.storage.tables import name_key
from dayloom_records.storage.terms import fold
from dayloom_time.words import Warn

MOST_CALENDARS = 200
_MOST_EARLIER_NAMES = 10
_PREFERENCE = "calendars"


class NamedCalendar(BaseModel, frozen=True, extra="forbid"):
    key: str
    name: str
    first_name: str  # So that DAYLOOM_DEFAULT_CALENDAR still finds it after it is renamed.
    color: str
    counts_as_busy: bool = True
    remind: bool = True
    read_only: bool = False
    set_up: bool = False  # By a person, so it is listed even with no events. Else a mistyped name would stay forever.
    earlier_names: tuple[str, ...] = ()  # So that its feed and its file still find it after it is renamed.
    from_file: bool = False  # It was made for an imported file that named it.
    address: str | None = None  # Its owner's, as an imported file or a server's account gave it.

    @property
    def addresses(self) -> list[str]:
        """Whose it is. Google names a person's main calendar after their address."""
        return list(dict.fromkeys(filter(None, (self.address, as_address(self.first_name), as_address(self.name)))))


_STORED = TypeAdapter(list[NamedCalendar])


def stored_calendars(preferences: Mapping[str, Any]) -> list[NamedCalendar]:
    return _STORED.validate_python(preferences.get(_PREFERENCE, []))


class Calendars:
    def __init__(self, store: RecordStore[Event], default_name: str, *, dry_run: bool = False) -> None:
        self._store = store
        self._dry_run = dry_run
        self._default_name = default_name
        self.made: list[str] = []  # The names of those that `key_for` made.

    @cached_property
    def _stored(self) -> dict[str, NamedCalendar]:
        return {each.key: each for each in stored_calendars(read_preferences(self._store.connection))}

    @cached_property
    def _by_key(self) -> dict[str, NamedCalendar]:
        """Three calendars exist before anything is stored."""
        names = {FIRST_CALENDAR: self._default_name, **{name: name for name in CALENDAR_OF.values()}}
        return {key: _new(key, name, number) for number, (key, name) in enumerate(names.items())} | self._stored

    def of(self, event: Event) -> NamedCalendar:
        return self.with_key(event.calendar)

    def with_key(self, key: str) -> NamedCalendar:
        return self._by_key.get(key) or _new(key, key, 0)

    def find(self, name: str) -> NamedCalendar | None:
        calendars = chain(self._by_key.values(), self._not_stored())
        return next((each for each in calendars if name_key(each.name) == name_key(name)), None)

    def find_even_if_renamed(self, name: str) -> NamedCalendar | None:
        for_name = (
            each
            for each in self._by_key.values()
            if name_key(name) in map(name_key, (each.first_name, *each.earlier_names))
        )
        return self.find(name) or next(for_name, None)

    def _not_stored(self) -> Iterator[NamedCalendar]:
        """A restore can take a calendar's settings away, and an undo or a sync then bring its events back."""
        keys = self._store.connection.scalars(select(event_index.c.calendar).distinct()).all()
        yield from (_new(key, key, 0) for key in keys if key not in self._by_key)

    @property
    def default_name(self) -> str:
        renamed = (each for each in self._by_key.values() if name_key(each.first_name) == name_key(self._default_name))
        found = self.find(self._default_name) or next(renamed, None)
        return found.name if found else self._default_name

    def existing(self, name: str) -> NamedCalendar:
        """Raises, naming the nearest, if there is no such calendar."""
        if found := self.find(name):
            return found
        if name_key(name) == name_key(self.default_name):
            return self.unused(self.default_name)
        names = [row["name"] for row in self.rows()]
        known = joined(", ", map(quoted, names[:20]))
        raise _no_such_calendar(name, nearest(name, names), ", of " + known + ".")

    def key_for(self, name: str | None, warn: Warn) -> str:
        """Of the calendar that an event is put in: by default, the default one. A new name makes one, unless a slip."""
        name = checked_name(name, "calendar") if name else self.default_name
        found = self.find(name)
        is_expected = name_key(name) in map(name_key, (self.default_name, *CALENDAR_OF.values()))
        if not (is_expected or (found and (found.set_up or self._has_events(found)))):
            names = [row["name"] for row in self.rows()]
            if meant := [each for each in names if _is_slip_for(name, each)]:
                advice = for_model(" Use that. Only the user can make another with so like a name.")
                raise _no_such_calendar(name, nearest(name, meant), "." + advice)
            self.made.append(name)
            others = joined(", ", map(quoted, names[:20]))
            warn("There was no calendar " + quoted(name) + ", so it was made. The others are " + others + ".")
            if name_key(name) == name_key(self._default_name):
                warn(f"By DAYLOOM_DEFAULT_CALENDAR, it takes the place of {quoted(self.default_name)} as the default.")
        calendar = found or self.unused(name)
        if calendar.key not in self._stored:
            self.keep(calendar)
        return calendar.key

    def for_file(self, name: str) -> NamedCalendar:
        """The calendar for an imported file that names its own. If it is new, `keep` stores it."""
        found = self.find_even_if_renamed(name)
        if found and found.read_only:
            return self.for_file(f"{name} (imported)")
        return found or self.unused(name).model_copy(update={"from_file": True})

    def add(self, name: str) -> NamedCalendar:
        """Make one on a person's word, however like another its name is. It is safe to repeat."""
        name = checked_name(name, "calendar")
        return self.change(self.find(name) or self.unused(name))

    def learn_address(self, key: str, name: str | None, *, replace: bool = False) -> str | None:
        """If the name is a mail address and the calendar has none yet, keep it. Gives the sentence that says so."""
        calendar, address = self.with_key(key), as_address(name)
        if address in (None, calendar.address) or (calendar.address and not replace):
            return None
        self.keep(calendar.model_copy(update={"address": address}))
        return f"A meeting in {quoted(calendar.name).plain} that {address} declined does not block your time."

    def is_taken(self, name: str) -> bool:
        """Whether a calendar that is listed, or that Dayloom will make by itself, has this name."""
        names = (*(row["name"] for row in self.rows()), *CALENDAR_OF.values())
        return name_key(name) in map(name_key, names)

    def add_synced(self, name: str, color: str | None) -> NamedCalendar:
        """It starts with reminders off, since the phone has them."""
        calendar = self.change(self.unused(name), name=name, remind=False)
        is_color = color and re.fullmatch("#[0-9a-fA-F]{6}([0-9a-fA-F]{2})?", color)
        return self.change(calendar, color=color[:7]) if color and is_color else calendar

    def check_writable(self, event: Event) -> None:
        if (calendar := self.of(event)).read_only:
            text = "The calendar " + quoted(calendar.name) + " is read-only, so this was not done."
            raise DayloomError("forbidden", text, reason="read_only", field="calendar")

    def rows(self) -> list[CalendarRow]:
        """The default calendar, and then by name each that has events or was set up."""
        # With `trashed` as a filter the planner would take another index, and look up every event.
        groups = event_index.c.calendar, event_index.c.trashed
        shown = self._store.hidden.left_out(event_index.c.id)
        counts = self._store.connection.execute(select(*groups, func.count()).where(*shown).group_by(*groups))
        events: dict[str, int] = {key: count for key, trashed, count in counts if not trashed}
        default = self.find(self.default_name) or self.unused(self.default_name)
        every = {key: _new(key, key, 0) for key in events} | self._by_key | {default.key: default}
        listed = (each for each in every.values() if each is default or each.set_up or each.key in events)
        ordered = sorted(listed, key=lambda each: (each is not default, name_key(each.name)))
        synced = joined_collections(read_preferences(self._store.connection))
        inviting = {each.key for each in synced if each.can_invite}
        return [_row(each, each is default, events.get(each.key, 0), each.key in inviting) for each in ordered]

    def change(self, calendar: NamedCalendar, **changes: Any) -> NamedCalendar:
        if "name" in changes:
            changes["name"] = checked_name(changes["name"], "name")
            self._free_name(changes["name"], calendar)
            if changes["name"] != calendar.name:
                changes["earlier_names"] = (calendar.name, *calendar.earlier_names)[:_MOST_EARLIER_NAMES]
        if "color" in changes:
            changes["color"] = _checked_color(changes["color"])
        changed = calendar.model_copy(update={**changes, "set_up": True})
        self.keep(changed)
        return changed

    def _free_name(self, name: str, wanted_by: NamedCalendar) -> None:
        """A calendar that is no longer listed gives its name up."""
        if (other := self.find(name)) and other.key != wanted_by.key:
            if other.name in (row["name"] for row in self.rows()):
                raise conflict(
                    "There is a calendar " + quoted(other.name) + " already. Choose another name.", field="name"
                )
            spare = next(each for number in count(2) if not self.find(each := f"{other.name} {number}"))
            self.keep(other.model_copy(update={"name": spare}))

    def _has_events(self, calendar: NamedCalendar) -> bool:
        query = select(event_index.c.id).filter_by(calendar=calendar.key, trashed=False).limit(1)
        return self._store.connection.scalar(query) is not None

    def unused(self, name: str) -> NamedCalendar:
        keys = (name if number == 1 else f"{name} {number}" for number in count(1))
        return _new(next(key for key in keys if key not in self._by_key), name, len(self._by_key))

    def keep(self, calendar: NamedCalendar) -> None:
        if calendar.key not in self._by_key and len(self._by_key) >= MOST_CALENDARS:
            raise invalid(f"There may be at most {MOST_CALENDARS} calendars. Use one that exists.", "calendar")
        self._by_key[calendar.key] = calendar
        self._stored |= self._by_key
        if not self._dry_run:
            stored = _STORED.dump_python(list(self._stored.values()), mode="json", exclude_defaults=True)
            save_preferences(self._store.connection, {_PREFERENCE: stored})


def _new(key: str, name: str, number: int) -> NamedCalendar:
    colors = list(dict.fromkeys(COLORS.values()))
    return NamedCalendar(key=key, name=name, first_name=name, color=colors[number % len(colors)])


def _row(calendar: NamedCalendar, is_default: bool, events: int, can_invite: bool) -> CalendarRow:
    row = CalendarRow(
        name=calendar.name,
        color=calendar.color,
        read_only=calendar.read_only,
        counts_as_busy=calendar.counts_as_busy,
        remind=calendar.remind,
        default=is_default,
        events=events,
    )
    if calendar.earlier_names:
        row["earlier_names"] = list(calendar.earlier_names)
    if calendar.addresses:
        row["addresses"] = calendar.addresses
    if can_invite:
        row["can_invite"] = True
    return row


def _no_such_calendar(name: str, meant: str, ending: Wording) -> DayloomError:
    missing = "There is no calendar " + quoted(name) + ". The nearest is " + quoted(meant)
    return not_found(missing + ending, reason="no_such_calendar", field="calendar", nearest=meant)


def _is_slip_for(typed: str, name: str) -> bool:
    """Whether they differ only by typing errors. Numbers and short words must match, as in "Trip 2027" or "Team A"."""
    words, others = ([word for word in re.findall(r"\w+", fold(each)) if word != "calendar"] for each in (typed, name))

    def is_like(word: str, other: str) -> bool:
        if word == other or max(len(word), len(other)) < 4 or re.search(r"\d", word + other):
            return word == other
        same_start = word[0] == other[0] or sorted(word) == sorted(other)
        return SequenceMatcher(None, word, other).ratio() >= (0.75 if same_start else 0.85)

    if not words or len(words) != len(others):
        return bool(words) and "".join(words) == "".join(others)
    return all(map(is_like, words, others))


def checked_name(name: str, field: str) -> str:
    return " ".join(trimmed(field, name, NAME_LIMIT).split())


def _checked_color(text: str) -> str:
    color = COLORS.get(text.strip().lower()) or f"#{text.strip().lower().removeprefix('#')}"
    if not re.fullmatch("#([0-9a-f]{3}){1,2}", color):
        raise invalid(
            argument("color") + f" must be like #3366cc, or one of {', '.join(COLORS)}; not {quoted(text)}.", "color"
        )
    return color if len(color) == 7 else "#" + "".join(digit * 2 for digit in color[1:])
