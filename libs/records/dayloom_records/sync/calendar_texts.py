"""Items in iCalendar, for events and tasks alike."""

import re
from collections.abc import Mapping
from typing import cast

from dayloom_contract.sync import RemoteCollection
from dayloom_ical.resources import Resource
from dayloom_records.storage.joined_collections import Joined
from dayloom_records.storage.record import C, Record
from dayloom_records.sync import matching, push
from dayloom_records.sync.format import SyncFormat
from dayloom_records.sync.identity import identified, last_in_common
from dayloom_records.sync.item_texts import ItemTexts, Merge
from dayloom_records.sync.items import Items
from dayloom_records.sync.pull import Pull
from dayloom_records.sync.state import Agreed, Item, State
from dayloom_records.transfer.items import NO_TITLE, derived_uid, given_uid

_MADE_UP = re.compile("[0-9a-f]{24}")  # The UID that a followed file's item gets if it has none.


class CalendarTexts(ItemTexts[C]):
    def __init__(self, state: State[C], joined: Joined) -> None:
        super().__init__(state, joined)
        self._items = Items(cast(SyncFormat[C], state.kind), joined)
        self._parsed: dict[str, Resource] = {}  # The text that was last taken in, until it is merged.

    def take_in(self, item: Item) -> bool:
        text = item.theirs or ""
        self._parsed = {text: (resource := Resource.of(text))}
        item.title = resource.components[0].title or NO_TITLE
        item.remote_uid = given_uid(resource.uid) or derived_uid(text)
        return resource.kind == self._items.kind.component

    def identified(self, new: Item, collections: Mapping[str, RemoteCollection], *, settled: bool) -> Item | None:
        if item := identified(self.state, new, collections, self._imported(new), settled=settled):
            item.agreed = item.agreed or last_in_common(self.state, self._items, item)
        return item

    def _imported(self, new: Item) -> list[Record[C]]:
        found: list[Record[C]] = []
        if self.joined.read_only and _MADE_UP.fullmatch(new.remote_uid or ""):
            for uid in self._items.kind.uids_by_import(self._items.read(Resource.of(new.theirs or "")).content):
                if not (record := matching.with_uid(self.state.service, uid)):
                    break
                found.append(record)
        return found

    def merged(self, item: Item, record: Record[C] | None) -> Merge[C]:
        pull, text = Pull(self.state, self._items, item, record), item.theirs or ""
        pulled = pull.run(self._parsed.pop(text) if text in self._parsed else Resource.of(text))
        return Merge(pull.record, pulled, pull.conflicts, pull.warnings)

    def written(self, item: Item, record: Record[C]) -> Agreed:
        write = push.written(self.state, self._items, item, record, self.joined)
        if not item.agreed:
            item.remote_uid = given_uid(Resource.of(write.text).uid)
        return write
