"""Bounded pages, and the cursors that join them."""

import json
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable, Collection, Iterable
from datetime import datetime
from typing import Any, Generic, TypeVar, cast

from dayloom_contract.brief import PREVIEW_CHARACTERS
from dayloom_contract.results import Json, ListResult, compact, counted
from dayloom_contract.tools import Paging
from dayloom_errors import DayloomError, for_model, invalid
from dayloom_records.service import R, Service
from dayloom_records.storage.queries import SortKey
from dayloom_time.moments import NEVER, at

PAGE_CHARACTERS = 40_000
_ENVELOPE_CHARACTERS = 3_000  # Room for the message and for free slots.
_LARGEST_ITEM, _LARGEST_CHANGE, _PREVIEW_ITEMS = 20_000, 1_500, 15

P = TypeVar("P", bound=Paging)


class Pager(Generic[P]):
    """Makes one page of a listing, whose records are ordered by a key of integers.

    A cursor holds the first call's filters and time, and the key of the next record. So `today` stays
    the same day from page to page, and a write between pages shifts nothing.
    `window` names the arguments that may be sent again with another value; the first call's still count.
    """

    def __init__(self, arguments: P, now: datetime, *, key_size: int, window: Collection[str] = ()) -> None:
        assert now.tzinfo
        self._now = now
        self._limit = arguments.limit
        self._name = type(arguments).__name__
        self._given = {name: value for name, value in arguments.given().items() if name not in ("limit", "cursor")}
        self.filters = arguments
        self.began = now
        self.start: SortKey | None = None
        if arguments.cursor:
            first, began, self.start = self._read(arguments, key_size)
            for name, value in self._given.items():
                if name not in (*window, "brief") and value != getattr(first, name):
                    raise invalid(f"cursor belongs to a listing with another {name}. Start again without it.", "cursor")
            self.filters, self._given, self.began = first, first.given(), at(began, now.tzinfo)
        self._brief = (arguments if arguments.given("brief") else self.filters).brief

    def result(
        self, items: Iterable[tuple[SortKey, R]], service: Service[Any, R], where: str = "", **beside: Any
    ) -> ListResult[R]:
        """`items` come in order with their keys, and are read only as far as needed. `beside` is added to the page."""
        data: list[R] = []
        cursor = None
        room = PAGE_CHARACTERS - _ENVELOPE_CHARACTERS - len(self._cursor(())) - len(compact(beside))
        for key, item in items:
            item, size = preview(item, service.brief if self._brief else None)
            room -= size + 1
            if len(data) == self._limit or (data and room < 0):
                cursor = self._cursor(key)
                break
            data.append(item)
        message = self._message(len(data), service.noun, where, has_more=cursor is not None)
        now, zone = self._now.isoformat(), str(self._now.tzinfo)
        page = ListResult(success=True, data=data, message=message, next_cursor=cursor, now=now, timezone=zone)
        return cast(ListResult[R], page | beside)

    def _message(self, count: int, noun: str, where: str, *, has_more: bool) -> str:
        """It says "Found" only of a page that is the whole list, since a model takes that number for the total."""
        if not (self.start or has_more):
            return f"Found {counted(count, noun)}{where}."
        page = f"This page has {counted(count, f'more {noun}' if self.start else noun)}{where}, and "
        if has_more:
            return page + "more follow" + for_model(": pass next_cursor as cursor") + "."
        return page + "is the last."

    def _cursor(self, key: SortKey) -> str:
        payload = compact([self._name, self._given, int(self.began.timestamp()), key])
        return urlsafe_b64encode(payload.encode()).decode().rstrip("=")

    def _read(self, arguments: P, key_size: int) -> tuple[P, int, SortKey]:
        try:
            name, given, began, key = json.loads(urlsafe_b64decode(f"{arguments.cursor}=="))
            numbers_fit = all(type(each) is int and abs(each) < 2 * NEVER for each in (began, *key))
            if name == self._name and len(key) == key_size and numbers_fit:
                return type(arguments).model_validate(given), began, tuple(key)
        except (ValueError, TypeError, RecursionError):
            pass
        raise unknown_cursor()


def unknown_cursor() -> DayloomError:
    return invalid("cursor is not one that this tool gave. Pass next_cursor unchanged, or leave it out.", "cursor")


def preview(record: R, brief: Callable[[R], R] | None = None) -> tuple[R, int]:
    """The record with its long texts and lists cut, and its size as JSON."""
    item: Json = dict(record)
    # `brief` cuts a description itself, since a person's own words may come after a conference service's.
    texts = ("content",) if brief else ("description", "content")
    cut = {name: item[name][:PREVIEW_CHARACTERS] for name in texts if len(item.get(name) or "") > PREVIEW_CHARACTERS}
    short = {**item, **cut, "truncated": bool(cut)}
    if brief:
        short = dict(brief(cast(R, short)))
    if (size := len(compact(short))) > _LARGEST_ITEM:
        lists = {name: value[:_PREVIEW_ITEMS] for name, value in short.items() if isinstance(value, list)}
        if "properties" in lists:
            lists["properties"] = [each[:PREVIEW_CHARACTERS] for each in lists["properties"]]
        if "changes" in lists:
            lists["changes"] = [
                each if len(compact(each)) <= _LARGEST_CHANGE else {**each, "diff": {}} for each in lists["changes"]
            ]
        short |= {**lists, "truncated": True}
        size = len(compact(short))
    return cast(R, short), size
