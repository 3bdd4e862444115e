"""A Google account as a remote. An item is an event, or a series with its changed dates, and its href holds the id."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from zoneinfo import ZoneInfo

from dayloom_contract.sync import Job
from dayloom_ical.google import event_id, first_id
from dayloom_routines.sync.accounts import Account
from dayloom_routines.sync.google.api import Api, Declined, Row
from dayloom_routines.sync.google.calendars import GoogleCalendar, calendar_list, is_date, is_live, series_id
from dayloom_routines.sync.google.reading import item_text
from dayloom_routines.sync.google.writing import Writer
from dayloom_routines.sync.remote import Changed, Collection, Fetched, Listing, Refused, Remote, Written, fingerprint


def collection_id(calendar_id: str) -> str:
    return fingerprint("google", calendar_id)


class Google(Remote):
    def __init__(self, account: Account, zone: ZoneInfo) -> None:
        self.api, self._zone = Api(account), zone
        self._ids = list(account.calendars)
        self._read: dict[str, Fetched | None] = {}  # What a listing or a write has shown, until it is fetched.
        self._marks = Counter[str]()  # By collection, how many of its listings in this run have had news.

    def close(self) -> None:
        self.api.close()
        self._read.clear()

    def collections(self) -> list[Collection]:
        entries = calendar_list(self.api)
        return [self._collection(GoogleCalendar(self.api, entries[each])) for each in self._ids if each in entries]

    def make_collection(self, name: str, component: str) -> Collection:
        if component != "VEVENT":
            raise Refused("Google Calendar holds no tasks. Nothing is shared.")
        try:
            made = self.api.call("POST", "calendars", {"summary": name, "timeZone": self._zone.key})
        except Declined as error:
            advice = " Sign in again, and allow Dayloom to make calendars." * (error.status == 403)
            raise Refused(error.plain + advice) from None
        self._ids.append(made["id"])
        entry = calendar_list(self.api, afresh=True).setdefault(made["id"], made | {"accessRole": "owner"})
        return self._collection(GoogleCalendar(self.api, entry))

    def changes(self, collection: Collection, known: Callable[[], Mapping[str, str]]) -> Listing | None:
        calendar, (token, _, defaults) = self._calendar(collection), (collection.synced_mark or "").partition(" ")
        try:
            rows, following = calendar.rows(syncToken=token) if token else ([], "")
        except Declined as error:
            if error.status not in (400, 410):  # The token has expired.
                raise
            token = ""
        # An event does not count as changed when the reminders or the zone that it takes from its calendar do.
        if is_whole := not token or defaults != _defaults(calendar):
            rows, following = calendar.rows()
        elif not rows and following == token:
            return None
        self._marks[collection.id] += bool(rows)
        families = defaultdict(list)
        for row in rows:
            families[series_id(row)].append(row)
        etags, deleted = dict[str, str](), []
        for key, family in families.items():
            href, main = _href(calendar, key), next((each for each in family if each["id"] == key), None)
            if is_whole or (main and not (is_live(main) and main.get("recurrence"))):
                item = self._note(calendar, key, family)
                etags |= {href: item.etag} if item else {}
                deleted += [] if item else [href]
            else:  # A series' other rows need not be listed with it.
                self._read.pop(href, None)
                etags[href] = ""
        without_series = (each for each in rows if is_date(each) and "recurringEventId" not in each)
        if not is_whole and (stems := {first_id(each["id"]) for each in without_series}):
            for href in (each for each in known() if first_id(_id_in(each)) in stems and each not in deleted):
                etags.setdefault(href, "")
        return Listing(
            etags, None if is_whole else deleted, f"{following} {_defaults(calendar)}" if following else None
        )

    def fetch(self, collection: Collection, hrefs: Sequence[str]) -> dict[str, Fetched]:
        calendar = self._calendar(collection)
        for href in (each for each in hrefs if each not in self._read):
            self._note(calendar, _id_in(href), calendar.family(_id_in(href)))
        return {href: item for href in hrefs if (item := self._read.pop(href, None))}

    def is_gone(self, collection: Collection, href: str) -> bool:
        return True  # Google has said that it is cancelled, or has been asked for it by its id.

    def new_href(self, collection: Collection, job: Job) -> str:
        return _href(self._calendar(collection), _id_in(job["href"]) if job["href"] else event_id(job["uid"]))

    def put(self, collection: Collection, job: Job) -> Written:
        calendar = self._calendar(collection)
        writer = Writer(calendar, self._zone, tells=job["tells"])
        if job["href"] and job["etag"] is not None:
            rows = writer.change(self._as_last_seen(calendar, job["href"], job["etag"]), job["text"])
        else:
            self._read.pop(self.new_href(collection, job), None)
            rows = writer.add(job["text"])
        if not rows:
            raise Refused("Google accepted it, but does not have it.")
        self._note(calendar, key := series_id(rows[0]), rows)
        return Written(_href(calendar, key), None)  # Google keeps it in its own form, which the service must read.

    def move(self, collection: Collection, href: str, etag: str, to: Collection, new_href: str) -> None:
        source, destination = self._calendar(collection), self._calendar(to)
        self._read.pop(new_href, None)
        rows = Writer(source, self._zone, tells=False).move(self._as_last_seen(source, href, etag), destination)
        self._note(destination, _id_in(new_href), rows)

    def finish_move(self, collection: Collection, to: Collection, job: Job) -> None:
        source, destination, key = self._calendar(collection), self._calendar(to), _id_in(job["href"] or "")
        if not any(map(is_live, source.family(key))):  # Else it has not moved, and what is there is another copy.
            self._read.pop(_href(destination, key), None)
            Writer(destination, self._zone, tells=False).finish_move(destination.family(key), job["text"])

    def delete(self, collection: Collection, href: str, etag: str, *, tells: bool = False) -> None:
        calendar = self._calendar(collection)
        Writer(calendar, self._zone, tells=tells).delete(self._as_last_seen(calendar, href, etag))

    def _as_last_seen(self, calendar: GoogleCalendar, href: str, etag: str) -> list[Row]:
        self._read.pop(href, None)
        rows = calendar.family(_id_in(href))
        if (item := _item(calendar, rows)) is None or item.etag != etag:
            raise Changed
        return rows

    def _note(self, calendar: GoogleCalendar, key: str, rows: Sequence[Row]) -> Fetched | None:
        item = self._read[_href(calendar, key)] = _item(calendar, rows)
        return item

    def _calendar(self, collection: Collection) -> GoogleCalendar:
        for entry in calendar_list(self.api).values():
            if collection_id(entry["id"]) == collection.id:
                return GoogleCalendar(self.api, entry)
        raise Refused("Google no longer lists it.")

    def _collection(self, calendar: GoogleCalendar) -> Collection:
        """Google tells no mark without a listing, so the mark stays the same from one that finds nothing new."""
        read_only = self.api.account.read_only or not calendar.is_writable
        return Collection(
            id=(key := collection_id(calendar.id)),
            url=self.api.account.url + calendar.path(),
            name=calendar.name,
            color=calendar.entry.get("backgroundColor"),
            services=["calendar"],
            read_only=read_only,
            mark=str(self._marks[key]),
            addresses=[] if read_only else calendar.addresses,
            google_id=calendar.id,
        )


def _item(calendar: GoogleCalendar, rows: Sequence[Row]) -> Fetched | None:
    if any(map(calendar.is_echo, rows)):
        return None
    try:
        text = item_text(rows, calendar)
    except (ValueError, OverflowError, KeyError):
        return Fetched("", "", "Its dates or times at Google cannot be read.")
    return Fetched(fingerprint(text), text) if text else None


def _defaults(calendar: GoogleCalendar) -> str:
    return fingerprint(calendar.zone.key, *sorted(str(sorted(each.items())) for each in calendar.default_reminders))


def _href(calendar: GoogleCalendar, key: str) -> str:
    return f"/{collection_id(calendar.id)}/{key}"


def _id_in(href: str) -> str:
    return href.rpartition("/")[2]
