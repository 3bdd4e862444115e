"""How an import holds its items and the stored records, so that the largest one fits in memory."""

import io
from collections.abc import Iterable, Iterator, MutableMapping
from functools import lru_cache
from itertools import islice
from typing import IO, Any, Generic, NamedTuple, cast

from sqlalchemy import bindparam, select

from dayloom_records.storage.record import C, Content, Record
from dayloom_records.storage.store import RecordStore
from dayloom_records.storage.tables import records

_LOOKED_UP_AT_ONCE = 500
_WITH_UIDS = select(*records.c["uid", "id", "trashed"]).where(records.c.uid.in_(bindparam("uids", expanding=True)))


class Packed(NamedTuple):
    """A record's content, kept as JSON in a file until it is needed."""

    kind: type[Content]
    file: IO[bytes]
    start: int
    size: int

    @classmethod
    def of(cls, content: Content, file: IO[bytes] | None = None) -> "Packed":
        return cls._written(type(content), content.stored().encode(), file or io.BytesIO())

    def moved_to(self, file: IO[bytes]) -> "Packed":
        return self._written(self.kind, self._read(), file)

    @lru_cache(maxsize=2)  # noqa: B019  # An item is mostly read several times in a row.
    def unpacked(self) -> Any:
        return self.kind.model_validate_json(self._read())

    @classmethod
    def _written(cls, kind: type[Content], data: bytes, file: IO[bytes]) -> "Packed":
        return cls(kind, file, file.seek(0, io.SEEK_END), file.write(data))

    def _read(self) -> bytes:
        self.file.seek(self.start)
        return self.file.read(self.size)


class PackedField(Generic[C]):
    """A dataclass field that is stored in the attribute `packed`. A new value goes into the same file."""

    def __get__(self, item: Any, owner: type) -> C:
        return cast(C, item.packed.unpacked())

    def __set__(self, item: Any, content: C) -> None:
        if not hasattr(item, "packed"):
            item.packed = Packed.of(content)
        elif content is not item.content:
            item.packed = Packed.of(content, item.packed.file)


class PackedContents(MutableMapping[int, C]):
    """Contents by their record's id. Each is unpacked when it is read."""

    def __init__(self) -> None:
        self.packed: dict[int, Packed] = {}

    def __getitem__(self, record_id: int) -> C:
        return cast(C, self.packed[record_id].unpacked())

    def __setitem__(self, record_id: int, content: C) -> None:
        self.packed[record_id] = Packed.of(content)

    def __delitem__(self, record_id: int) -> None:
        del self.packed[record_id]

    def __iter__(self) -> Iterator[int]:
        return iter(self.packed)

    def __len__(self) -> int:
        return len(self.packed)


class StoredRecords(Generic[C]):
    """The records that were looked up, by uid. Only their ids are held."""

    def __init__(self) -> None:
        self._ids: dict[str, int] = {}
        self.trashed: set[str] = set()

    def look_up(self, store: RecordStore[C], uids: Iterable[str]) -> None:
        self._store = store
        wanted = (uid for uid in uids if uid not in self._ids)
        while batch := list(islice(wanted, _LOOKED_UP_AT_ONCE)):
            for uid, record_id, is_trashed in store.connection.execute(_WITH_UIDS, {"uids": batch}):
                self._ids[uid] = record_id
                self.trashed.update([uid] if is_trashed else ())

    def __contains__(self, uid: str) -> bool:
        return uid in self._ids

    def __getitem__(self, uid: str) -> Record[C]:
        return cast("Record[C]", self._store.with_hidden().find(self._ids[uid]))

    def get(self, uid: str) -> Record[C] | None:
        return self[uid] if uid in self._ids else None

    def id_of(self, uid: str) -> int | None:
        return self._ids.get(uid)

    def forget(self, uid: str) -> None:
        del self._ids[uid]
        self.trashed.discard(uid)
