"""Making a series' rows say what an item does. Only the fields that differ are sent, each row with its ETag."""

from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import count
from zoneinfo import ZoneInfo

from dayloom_contract.events import ATTENDEES_LIMIT
from dayloom_ical.google import LONGEST_DESCRIPTION, STATUS_TYPES, declines_all, event_id, first_id
from dayloom_ical.invitations import inviting_nobody, people
from dayloom_ical.resources import Resource
from dayloom_routines.sync.google.api import Declined, Row
from dayloom_routines.sync.google.bodies import MEET, Body, Series, with_plain_link
from dayloom_routines.sync.google.calendars import GoogleCalendar, is_date, is_live, series_id
from dayloom_routines.sync.google.dates import Recurrence, in_utc, read_time
from dayloom_routines.sync.google.reading import OF_A_TYPE, item_text, original_start
from dayloom_routines.sync.google.stash import read_stash, stash_patch
from dayloom_routines.sync.remote import Changed, Refused
from dayloom_time.moments import When

_NO_TIME = dict.fromkeys(("date", "dateTime", "timeZone"))  # A patch merges, so the other form must be removed.
_PRIVATE = ("reminders", "transparency", "colorId", "stash", "extendedProperties")  # No guest sees a change to these.
_ORGANIZERS = {"start", "end", "recurrence", "summary", "description", "location", "conferenceData"}
_MOST_TRIES = 3


class Writer:
    """Each method gives the series' rows as they are afterwards."""

    def __init__(self, calendar: GoogleCalendar, zone: ZoneInfo, *, tells: bool) -> None:
        """`tells` says that the person has seen who is mailed. Only what guests can see is then sent with a mail."""
        self._calendar, self._api, self._zone, self._tells = calendar, calendar.api, zone, tells

    def series(self, text: str | None) -> Series:
        return Series.of(text, self._calendar, self._zone) if text else Series(None, None, {})

    def add(self, text: str) -> list[Row]:
        """An event that was deleted comes back under its id if it can, since an invitation cannot be made anew."""
        resource = Resource.of(text)
        organizers = [each for each in people(resource.lines()) if each.role == "ORGANIZER" and each.is_mailed]
        is_invitation = any(each.address not in self._calendar.addresses for each in organizers)
        rows = (
            self._calendar.rows(iCalUID=resource.uid)[0] if organizers or resource.uid.endswith("@google.com") else []
        )
        if is_invitation and not rows:  # Another Dayloom may have made it.
            rows = self._calendar.family(event_id(resource.uid))
        main = next((each for each in rows if not is_date(each)), None)
        if restored := self._restored(main, text) if main else self._restored_dates(rows, text):
            return restored
        if is_invitation and self._tells:
            raise Refused("Google no longer has this invitation. Only its organizer can send it again.")
        for each in resource.components if is_invitation else ():
            each.lines = inviting_nobody(each.lines)
        return self._inserted(resource.text())

    def change(self, rows: Sequence[Row], text: str) -> list[Row]:
        key, have, wanted = series_id(rows[0]), self.series(item_text(rows, self._calendar)), self.series(text)
        main = next((each for each in rows if each["id"] == key), None)
        if not (main and have.main and wanted.main):
            return self._with_dates(key, rows, wanted)
        patch = _patch(have.main, wanted.main, main) | self._recurrence_patch(main, have.main, wanted, have.dates)
        if key != first_id(key) and patch.keys() & {"start", "recurrence"}:
            # Google refuses a new start for a part that it has split off, and a new rule deletes that part.
            replacement = self._inserted(text, in_place_of=main | ({"attendees": []} if "start" in patch else {}))
            self._delete_afresh(key)
            return replacement
        if not patch:
            return self._with_dates(key, rows, wanted)
        if wanted.dates:  # The stash says that it is a meeting, also while Google has reset the dates that have guests.
            patch |= _patch(wanted.main | {"stash": read_stash(main)}, wanted.main, main)
        is_shown = _shown(have.main) != _shown(wanted.main) or "recurrence" in patch
        after = self._calendar.family(key, self._patched(main, patch, tells=is_shown))
        return self._with_dates(key, after, wanted, rows, is_told=is_shown)

    def delete(self, rows: Sequence[Row]) -> None:
        live = list(filter(is_live, rows))
        if main := next((each for each in live if "recurringEventId" not in each), None):
            self._delete(main)
        for row in () if main else live:
            self._delete_afresh(row["id"])

    def move(self, rows: Sequence[Row], to: GoogleCalendar) -> list[Row]:
        """Reminders and private properties belong to one calendar's copy, so they are written again."""
        key, text = series_id(rows[0]), item_text(rows, self._calendar)
        etag = next((each["etag"] for each in rows if each["id"] == key), None)
        path = self._calendar.path(key, "move")
        self._api.call("POST", path, etag=etag, destination=to.id, sendUpdates="none")
        moved = to.family(key)  # The answer is the cancelled row that stays behind.
        return Writer(to, self._zone, tells=False).finish_move(moved, text or "")

    def finish_move(self, rows: Sequence[Row], text: str) -> list[Row]:
        """Write what a move of this item has left behind, and no more, since the event may have been edited since."""
        have, had = self.series(item_text(rows, self._calendar)), self.series(text)
        if not (have.main and had.main):
            return list(rows)
        main = next(each for each in rows if "recurringEventId" not in each)
        # What Google shows beyond its defaults has come along, or was set there since.
        is_set = {"reminders": have.main["reminders"]["overrides"]} | {
            n: n in main for n in ("transparency", "colorId")
        }
        lost = {name for name in _PRIVATE if not is_set.get(name)}
        whole = have.main | {name: value for name, value in had.main.items() if name in lost}
        dates = {}
        for place, body in have.dates.items():  # An earlier try may have reset a date's own values to the series'.
            was = had.dates.get(place, had.main)
            own = (name for name, value in was.items() if name in lost or value != had.main.get(name))
            dates[place] = body | {name: was[name] for name in own if body.get(name) == have.main.get(name)}
        after = self._calendar.family(main["id"], self._patched(main, _patch(have.main, whole, main)))
        return self._with_dates(main["id"], after, Series(whole, have.recurrence, dates), rows)

    def _inserted(self, text: str, in_place_of: Row | None = None) -> list[Row]:
        """It gets the guests' answers of the row that it replaces."""
        wanted, earlier = self.series(text), in_place_of or {}
        assert wanted.main and wanted.recurrence
        body = wanted.main | _quietly_declining(wanted.main)
        if not (body.get("eventType") in STATUS_TYPES and self._calendar.entry.get("primary")):
            body = {name: value for name, value in body.items() if name not in OF_A_TYPE}
        repeats = {"recurrence": wanted.recurrence.lines()} if wanted.recurrence.repeats else {}
        for key in (event_id(Resource.of(text).uid, attempt) for attempt in count()):
            fields = _patch({}, body, earlier | {"id": key})
            try:
                row = self._send("POST", self._calendar.path(), {"id": key, **_without_nulls(fields), **repeats})
                return self._with_dates(key, self._calendar.family(key, row), wanted, is_told=True)
            except Declined as error:
                if error.status != 409 or not (taken := self._calendar.row(key)):
                    raise
            if in_place_of and is_live(taken):  # An earlier try was cut off.
                return self.change(self._calendar.family(key, taken), text)
            if restored := self._restored(taken, text):
                return restored
        raise AssertionError

    def _restored_dates(self, rows: Sequence[Row], text: str) -> list[Row]:
        """Of an invitation to single dates, which comes back here as one event with those dates."""
        if not (dates := [each for each in rows if "originalStartTime" in each]):
            return []
        wanted = self.series(text)
        assert wanted.main and wanted.recurrence
        if any(map(is_live, dates)):
            raise Changed
        for row in filter(None, (self._calendar.row(each["id"]) for each in dates)):
            if (old := self._body_of(row)) and wanted.recurrence.has(in_utc(read_time(old["start"], self._zone))):
                with suppress(Declined):  # Its organizer has cancelled it meanwhile.
                    self._write_date(row["id"], None, old | {"attendees": wanted.main["attendees"]})
        family = self._calendar.family(series_id(dates[0]))
        return family if any(map(is_live, family)) else []

    def _restored(self, row: Row, text: str) -> list[Row] | None:
        """None if it cannot be restored, as after Google's trash was emptied."""
        if is_live(row):
            raise Changed
        wanted = self.series(text)
        if not ((old := self._body_of(row)) and wanted.main):
            return None
        patch = _patch(old | {"status": "cancelled"}, wanted.main, row)
        patch |= self._recurrence_patch(row, old, wanted, wanted.dates)
        if row["id"] != first_id(row["id"]) and patch.keys() & {"start", "recurrence"}:
            return None
        try:
            restored = self._patched(row, patch)
        except Declined as error:
            if error.status not in (403, 404, 410):
                raise
            return None
        return self._with_dates(row["id"], self._calendar.family(row["id"], restored), wanted, is_told=True)

    def _body_of(self, row: Row) -> Body | None:
        """As it would be if it were not cancelled. None if Google no longer has its details."""
        series = self.series(item_text([row | {"status": "confirmed"}], self._calendar))
        return series.main or next(iter(series.dates.values()), None)

    def _recurrence_patch(self, row: Row, old: Body, wanted: Series, with_rows: Container[When]) -> Row:
        """A date is cancelled in its own row, unless the rule is written anyway or has cancelled that date itself.

        `with_rows` are the dates that take place by a row of their own, whatever the rule says.
        """
        assert wanted.main and wanted.recurrence
        new, had = wanted.recurrence, Recurrence.of(row.get("recurrence", ()), read_time(old["start"], self._zone))
        staying = {each for each in wanted.dates if each in with_rows}
        comes_back = any(map(new.has, had.excluded - new.excluded - staying))
        comes_back |= any(each in wanted.dates for each in had.excluded & new.excluded)
        dates_move = new.excluded and old["start"] != wanted.main["start"]
        if (had.rules, had.added) == (new.rules, new.added) and not (comes_back or dates_move):
            return {}
        # A series needs a zone, which a single event may lack.
        times = {} if had.repeats else {name: _NO_TIME | wanted.main[name] for name in ("start", "end")}
        return {**times, "recurrence": new.lines() if new.repeats else None}

    def _with_dates(
        self, key: str, rows: Sequence[Row], wanted: Series, earlier: Sequence[Row] = (), *, is_told: bool = False
    ) -> list[Row]:
        """A change to a series resets its changed dates, so `rows` are from after that, and `earlier` from before.

        Unless the guests were told of that change, putting a date back as it was is nothing to mail them about.
        """
        have = self.series(item_text(rows, self._calendar))
        had = self.series(item_text(earlier, self._calendar)) if earlier else have
        now, then = (
            {original_start(row, self._calendar): row for row in each if "originalStartTime" in row}
            for each in (rows, earlier)
        )
        places = {*have.dates, *have.excluded, *wanted.dates, *wanted.excluded}
        changed = sorted((each for each in places if have.at(each) != wanted.at(each)), key=str)
        for place in changed:
            date_id = now[place]["id"] if place in now else f"{first_id(key)}_{_suffix(place)}"
            tells = is_told or _shown(had.at(place)) != _shown(wanted.at(place))
            self._write_date(date_id, have.at(place), wanted.at(place), then.get(place), tells=tells)
        return self._calendar.family(key) if changed else list(rows)

    def _write_date(
        self, key: str, old: Body | None, new: Body | None, earlier: Row | None = None, *, tells: bool = True
    ) -> None:
        """`old` is None for a date that is cancelled, and `new` for one that is to be."""

        def write(row: Row) -> None:
            if new is None:
                self._delete(row)
                return
            guests = [*(earlier or {}).get("attendees", ()), *row.get("attendees", ())]
            patch = _patch(
                old or (self._body_of(row) or {}) | {"status": "cancelled"}, new, row | {"attendees": guests}
            )
            self._patched(row, patch, tells=tells)

        self._afresh(key, write)

    def _delete_afresh(self, key: str) -> None:
        self._afresh(key, self._delete)

    def _afresh(self, key: str, write: Callable[[Row], None]) -> None:
        """All rows of a series share one ETag, so after the first each is read just before it is written."""
        for _ in range(_MOST_TRIES):
            if (row := self._calendar.row(key)) is None:
                raise Refused("Google does not have a part of it, so not all of the change was made.")
            with suppress(Changed):  # The caller would take it that nothing has been written.
                write(row)
                return
        raise Refused("It is different at Google each time that it is read.")

    def _patched(self, row: Row, patch: Row, *, tells: bool = True) -> Row:
        if patch.keys() & _ORGANIZERS and _is_guests_copy(row):
            raise Refused("This is a guest's copy, which only its organizer can change.")
        if patch.keys() & {"start", "end", "recurrence", "status"}:
            patch = patch | _quietly_declining(row)
        return self._send("PATCH", self._calendar.path(row["id"]), patch, row, tells=tells) if patch else row

    def _delete(self, row: Row) -> None:
        try:
            if is_live(row):
                self._api.call(
                    "DELETE", self._calendar.path(row["id"]), etag=row["etag"], sendUpdates=self._updates(row)
                )
        except Declined as error:
            if error.status != 410:
                raise

    def _send(self, method: str, path: str, body: Row, row: Row | None = None, *, tells: bool = True) -> Row:
        if len(body.get("description") or "") > LONGEST_DESCRIPTION:
            raise Refused(f"Google keeps only {LONGEST_DESCRIPTION:,} characters of a description. Shorten it.")
        query = {"conferenceDataVersion": "1", "supportsAttachments": "true"}
        updates = self._updates(row or {}) if tells else "none"
        return self._api.call(method, path, body, etag=row["etag"] if row else None, sendUpdates=updates, **query)

    def _updates(self, row: Row) -> str:
        """With `none`, a guest outside Google never learns of a change."""
        if self._tells and len(row.get("attendees", ())) > ATTENDEES_LIMIT and not _is_guests_copy(row):
            raise Refused("It has more guests than Dayloom can name to you, so it can be changed only at Google.")
        return "all" if self._tells else "none"


def _shown(body: Body | None) -> Body | None:
    """What others learn of."""
    return body and {name: value for name, value in body.items() if name not in _PRIVATE}


def _patch(old: Body, new: Body, row: Row) -> Row:
    if (link := new["conference"]) and link != old.get("conference") and not link.startswith(MEET):
        new = with_plain_link(new)
    patch: Row = {name: new.get(name) for name in {**old, **new} if old.get(name) != new.get(name)}
    patch |= {name: _NO_TIME | new[name] for name in ("start", "end") if name in patch}
    if "timeZone" in new["end"] and "end" in patch and old and old["start"].get("timeZone") == new["start"]["timeZone"]:
        patch["end"]["timeZone"] = row.get("end", {}).get("timeZone") or new["end"]["timeZone"]  # A flight has two.
    if old:
        patch.pop("eventType", None)  # It cannot be changed.
    stash, others = patch.pop("stash", None), patch.pop("extendedProperties", None) or {}
    own = stash_patch(stash, row) if stash and row.get("eventType") != "birthday" else {}
    sides = others | {"private": others.get("private", {}) | own}  # Another app's are only ever added.
    if any(sides.values()):
        patch["extendedProperties"] = {side: each for side, each in sides.items() if each}
    if (link := patch.pop("conference", None)) is not None:
        patch["conferenceData"] = _meet(link) if link else None
    if patch.pop("attendees", None) is not None:
        patch |= _attendees_patch(new["attendees"], row)
    return patch


def _attendees_patch(wanted: list[Row], row: Row) -> Row:
    """The list is replaced as a whole, so each guest is sent with the answer and the comment that Google has."""
    known = {each.get("email", "").lower(): each for each in row.get("attendees", ())}
    guests = [known.get(each["email"], {}) | each for each in wanted]
    if _is_guests_copy(row):
        return {"attendees": [each for each in guests if each.get("self")], "attendeesOmitted": True}
    return {"attendees": guests}


def _is_guests_copy(row: Row) -> bool:
    return not row.get("organizer", {}).get("self", "organizer" not in row) and any(
        each.get("self") for each in row.get("attendees", ())
    )


def _meet(link: str) -> Row:
    return {
        "conferenceId": link.removeprefix(MEET).partition("?")[0],
        "conferenceSolution": {"key": {"type": "hangoutsMeet"}},
        "entryPoints": [{"entryPointType": "video", "uri": link}],
    }


def _quietly_declining(row: Row) -> Row:
    """The fields that keep an absence from declining, by mail, the meetings that are at its new time already."""
    name = f"{row.get('eventType')}Properties"
    return {name: row[name] | {"autoDeclineMode": "declineOnlyNewConflictingInvitations"}} if declines_all(row) else {}


def _without_nulls(row: Row) -> Row:
    own = {name: value for name, value in row.items() if value not in (None, "", [])}
    return {name: _without_nulls(value) if isinstance(value, dict) else value for name, value in own.items()}


def _suffix(original: When) -> str:
    return f"{original:%Y%m%dT%H%M%SZ}" if isinstance(original, datetime) else f"{original:%Y%m%d}"
