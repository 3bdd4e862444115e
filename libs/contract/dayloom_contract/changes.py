"""What a service answers on /admin/changes?after=N&wait=SECONDS, for those that follow its journal."""

from typing import TypedDict

LONGEST_WAIT_SECONDS = 50  # Under the time after which a client or a proxy gives up.
MOST_CHANGES = 100  # Past this, reading whole lists is quicker than reading each record.


class Changes(TypedDict):
    last: int  # The number to ask after next.
    ids: list[int]  # The records that were written or erased.
    read_all: bool  # The journal cannot name them, so `ids` is empty and the caller must read every record.
