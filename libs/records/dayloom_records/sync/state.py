"""What a service stores of one account: each item's address, ETag and agreed text, and what is on its way."""

import hashlib
import json
import random
import time
from collections.abc import Iterator
from functools import cached_property
from itertools import starmap
from typing import Any, Generic, Literal, NamedTuple
from urllib.parse import unquote
from uuid import uuid4

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, bindparam, delete, func, insert, select, update

from dayloom_contract.sync import Action, Hold, Notice, Side
from dayloom_records.service import AnyService
from dayloom_records.storage.joined_collections import Joined
from dayloom_records.storage.record import C, Record
from dayloom_records.storage.store import RecordStore
from dayloom_records.storage.tables import sync_accounts, sync_items, sync_notices
from dayloom_records.sync import matching
from dayloom_records.sync.kind import SyncKind

# What an item waits for. One that is in step with its record has none.
Step = Literal[
    "decide",  # To be compared with its record.
    "admit",  # It has a plan, which `holds.py` has yet to look at.
    "held",
    "send",
    "fetch",  # What the server has is not known, as after a write that is not answered yet.
    "listing",  # It may have moved, which only a listing of every collection shows.
    "account",  # Its record has moved to another account, which does not have it yet.
    "parent",  # It names a task that has not come yet.
    "retry",  # It was refused, and is tried again at each pull.
]
NoticeKind = Literal["conflicts", "warnings"]
WITHHELD = "withheld"
NOWHERE = ""  # The collection that was agreed for a record which is only now taken over.

_MOST_SINCE = 200
_ITEMS = select(sync_items.c.item)
_BY_ID = _ITEMS.where(sync_items.c.id == bindparam("id"))
_AT = _ITEMS.where(sync_items.c.collection == bindparam("collection"), sync_items.c.place == bindparam("place"))
_WITH = {
    name: select(sync_items.c.account, sync_items.c.item).where(sync_items.c[name] == bindparam("value"))
    for name in ("uid", "remote_uid")
}
_INSERT, _UPDATE = insert(sync_items), update(sync_items).where(sync_items.c.id == bindparam("key"))
_DELETE = delete(sync_items).where(sync_items.c.id == bindparam("id"))


class Agreed(BaseModel, frozen=True):
    """An item and its record when they last agreed. Each side's changes are its differences from this."""

    collection: str
    href: str | None = None  # Only of a file, whose path is a part of what it says.
    text: str
    record: str | None = None  # As it was stored. None if the item is cancelled, and so has no record.
    version: int


class Plan(BaseModel, frozen=True):
    """A change to make."""

    action: Action
    write: Agreed | None = None  # What the two sides agree on once it is made.
    hold: Hold | None = None  # Why it needs a person, whatever else there is to send.
    mails: list[str] = []
    is_sure: bool = False  # As in `Mail`.
    version: int | None = None  # Of the record.
    by: str | None = None  # Who wrote the record last.
    groups: list[int] = []  # Of the record's writes. Records that share one were changed as one, like a split series.
    loses_nothing: bool = False  # It deletes an item that a server has in another place too.


class Problem(NamedTuple):
    text: str
    reason: str | None = None


class HeldSince(NamedTuple):
    reason: Hold
    since: int


def _new_id() -> str:
    """Ids that rise lie side by side in the indexes, so a batch of items changes few pages."""
    return f"{time.time_ns():016x}{random.getrandbits(64):016x}"


class Item(BaseModel):
    id: str = Field(default_factory=_new_id)
    step: Step | None = None
    # On the server.
    collection: str
    href: str | None = None
    etag: str | None = None  # None unless the server has had it at this address, and "" if it is not known.
    remote_uid: str | None = None
    theirs: str | None = None  # Its new text, until that is merged.
    gone: bool = False
    # Here.
    uid: str | None = None
    left_by: str | None = None  # In place of `uid`, if it is the old copy that an unfinished move of that record left.
    title: str = ""
    doubt: Hold | None = None  # Why the record may be older than what the server has.
    lacks_parent: bool = False
    # Between the two.
    agreed: Agreed | None = None
    former: Agreed | None = None  # Of a file that was deleted, so that it comes back with the same bytes.
    plan: Plan | None = None
    sent: Plan | None = None  # From just before a write until its outcome is known.
    held: HeldSince | None = None
    released: str | None = None  # The `key` that a person has released.
    problem: Problem | None = None

    @property
    def is_on_server(self) -> bool:
        return self.etag is not None and not self.gone

    @property
    def is_withheld(self) -> bool:
        return self.problem is not None and self.problem.reason == WITHHELD

    @property
    def key(self) -> str:
        """For a person's decision. A change that is edited further has another."""
        if self.plan is None:
            return self.id
        # A move and the change that follows it are decided as one.
        return f"{self.id}.{'change' if self.plan.action == 'move' else self.plan.action}.{self.plan.version}"


class Delete(BaseModel):
    """One that was let through."""

    key: str = Field(default_factory=lambda: uuid4().hex)
    at: int
    collection: str
    side: Side
    by: str | None = None
    uid: str | None = None  # Of its record, for as long as a discard may bring that back.


class Followed(BaseModel):
    """How far a collection has been read."""

    was_listed: bool = False  # Until it is, nothing is sent, since the server may have it already.
    mark: str | None = None
    since: dict[str, str | None] = {}  # As in `Mark`.
    window_start: int | None = None

    def note(self, href: str, etag: str | None) -> None:
        """After many, a whole listing is cheaper than remembering each."""
        if self.mark is not None:
            self.since[href] = etag
        if len(self.since) > _MOST_SINCE:
            self.mark, self.since = None, {}


class AccountProgress(BaseModel):
    collections: dict[str, Followed] = {}
    after: int = 0  # The last change of the journal that was seen.
    restore: int | None = None  # The change of a restore, after which everything is held until a person decides.
    deletes: list[Delete] = []
    has_pulled: bool = False  # Since the items that lack a parent were last read.


class State(Generic[C]):
    def __init__(self, kind: SyncKind[C], account: str) -> None:
        self.kind, self.account = kind, account
        self.service: AnyService = kind.service
        self.store: RecordStore[C] = self.service.store
        self._db = self.store.connection
        self._stored = self._db.scalar(select(sync_accounts.c.progress).filter_by(account=account))
        self.progress = AccountProgress.model_validate_json(self._stored) if self._stored else AccountProgress()
        if not self.progress.collections:
            self.progress.after = self.store.last_change()
        self.conflicts = 0  # That were noted in this transaction.
        self._ids: set[str] = set()  # Of the items that are known to have a row.

    def save_progress(self) -> None:
        if (text := self.progress.model_dump_json()) != self._stored:
            self._db.execute(delete(sync_accounts).filter_by(account=self.account))
            self._db.execute(insert(sync_accounts).values(account=self.account, progress=text))

    def erase(self) -> None:
        for table in (sync_accounts, sync_items, sync_notices):
            self._db.execute(delete(table).filter_by(account=self.account))

    @cached_property
    def accounts(self) -> list[str]:
        """All that have a state. A restored backup may name others."""
        return list(self._db.scalars(select(sync_accounts.c.account)))

    # Collections and records.

    def joined(self, collection: str) -> Joined:
        return next(each for each in self.service.joined if each.id == collection)

    def record_of(self, item: Item) -> Record[C] | None:
        return matching.with_uid(self.service, item.uid) if item.uid else None

    def home_of(self, record: Record[C] | None) -> Joined | None:
        return self.service.home_in(self.account, record)

    def content(self, stored: str) -> C:
        content: C = self.service.content_type.model_validate_json(stored)
        return content

    # Items.

    def get(self, item_id: str) -> Item | None:
        return next(starmap(self._read, self.store.rows(_BY_ID, id=item_id)), None)

    def at(self, collection: str, href: str) -> Item | None:
        found = self.store.rows(_AT, collection=collection, place=place_of(href))
        return next(starmap(self._read, found), None)

    def everywhere(self, name: Literal["uid", "remote_uid"], value: str) -> list[tuple[str, Item]]:
        """The items of all accounts with this value, each after its account."""
        return [(account, self._read(text)) for account, text in self.store.rows(_WITH[name], value=value)]

    def of_record(self, uid: str) -> Item | None:
        return next((item for account, item in self.everywhere("uid", uid) if account == self.account), None)

    def waiting(self, *steps: Step) -> Iterator[Item]:
        """Those at these steps now. Each is read when it is reached, so they may be saved or dropped meanwhile."""
        ids = self._db.scalars(select(sync_items.c.id).where(*self._at(*steps))).all()
        return (item for item in map(self.get, ids) if item and item.step in steps)

    def any_waiting(self, *steps: Step) -> bool:
        return self._db.scalar(select(sync_items.c.id).where(*self._at(*steps)).limit(1)) is not None

    def uids(self) -> list[str]:
        own = sync_items.c.account == self.account, sync_items.c.uid.is_not(None)
        return list(self._db.scalars(select(sync_items.c.uid).where(*own)))

    def etags(self, collection: str) -> dict[str, str]:
        """Of the items that the server is known to have, by href."""
        query = select(sync_items.c.href, sync_items.c.etag).filter_by(collection=collection)
        return {row.href: row.etag for row in self._db.execute(query.where(sync_items.c.etag.is_not(None)))}

    def count(self, collection: str, *, with_records: bool = False) -> int:
        """Of the items that have an address."""
        query = select(func.count(sync_items.c.place)).filter_by(collection=collection)
        return self._db.scalar(query.where(sync_items.c.uid.is_not(None)) if with_records else query) or 0

    def save(self, item: Item, account: str | None = None) -> None:
        row: dict[str, Any] = {
            **{name: getattr(item, name) for name in ("id", "collection", "remote_uid", "uid", "step")},
            "account": account or self.account,
            "href": item.href and item.href.replace("\0", "%00"),  # PostgreSQL stores no NUL.
            "place": item.href and place_of(item.href),
            "etag": item.etag if item.is_on_server else None,
            "item": item.model_dump_json(exclude_none=True),
        }
        if item.id in self._ids:
            self.store.write(_UPDATE, {"key": item.id, **row})
        else:
            self.store.write(_INSERT, row)
            self._ids.add(item.id)

    def drop(self, item: Item) -> None:
        if item.id in self._ids:
            self.store.write(_DELETE, {"id": item.id})
            self._ids.remove(item.id)

    def drop_collection(self, collection: str) -> None:
        self._db.execute(delete(sync_items).filter_by(collection=collection, account=self.account))
        del self.progress.collections[collection]
        self.progress.deletes = [each for each in self.progress.deletes if each.collection != collection]

    def _at(self, *steps: Step) -> list[ColumnElement[bool]]:
        return [sync_items.c.step.in_(steps), sync_items.c.account == self.account]

    def _read(self, text: str) -> Item:
        item = Item.model_validate_json(text)
        self._ids.add(item.id)
        return item

    # Conflicts and warnings, until they are seen.

    def notice(self, collection: str, record: Record[C] | None, title: str, reason: str = "") -> Notice:
        where = self.kind.name_of(self.joined(collection).key)
        record_id, title = (record.id, record.content.title) if record else (None, title)
        return Notice(kind=self.service.noun, id=record_id, title=title, collection=where, reason=reason)

    def add_notice(self, kind: NoticeKind, notice: Notice) -> None:
        number = (self._db.scalar(select(func.max(sync_notices.c.number))) or 0) + 1
        row = {"number": number, "account": self.account, "kind": kind, "notice": json.dumps(notice)}
        self._db.execute(insert(sync_notices), row)
        self.conflicts += kind == "conflicts"

    def notices(self, kind: NoticeKind) -> list[Notice]:
        """Oldest first."""
        query = select(sync_notices.c.notice).filter_by(account=self.account, kind=kind).order_by(sync_notices.c.number)
        return list(map(json.loads, self._db.scalars(query)))

    def forget_notices(self, kind: NoticeKind, count: int) -> None:
        """The oldest so many."""
        own = select(sync_notices.c.number).filter_by(account=self.account, kind=kind).order_by(sync_notices.c.number)
        self._db.execute(delete(sync_notices).where(sync_notices.c.number.in_(own.limit(count))))


def place_of(href: str) -> str:
    """The same for each spelling of an address, since a server may list one otherwise than it was sent."""
    return hashlib.sha256(unquote(href).encode(errors="replace")).hexdigest()[:24]
