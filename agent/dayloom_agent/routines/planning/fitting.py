"""Whether some work fits into some gaps, and how. Times are minutes since 1970.

Blocks have a least length, which makes this bin packing. First fit answers nearly every case. The rest get a
search that is exact until it has used up its effort, which is a count, so that every run gives the same answer.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

SHORTEST, LONGEST = 30, 120
_EFFORT = 12_000  # Steps of the search, times pieces of work, times gaps.
_LEAST_STEPS = 10

Span = tuple[int, int]


class Work(NamedTuple):
    """Minutes of one task that belong between two times."""

    task_id: int
    opens: int
    closes: int
    minutes: int


class Booking(NamedTuple):
    work: Work
    start: int
    end: int


Use = tuple[Work, int]  # With the number of a gap.


def block_length(left: int, room: int) -> int:
    """The longest block that fits and leaves no scrap of work, or 0."""
    length = min(left, room, LONGEST)
    if 0 < left - length < SHORTEST:
        length = left - SHORTEST
    return length if length >= min(left, SHORTEST) else 0


def without(gaps: Sequence[Span], start: int, end: int) -> list[Span]:
    parts = (part for a, b in gaps for part in ((a, min(b, start)), (max(a, end), b)))
    return [(a, b) for a, b in parts if a < b]


def fit(left: Mapping[Work, int], gaps: Sequence[Span], *, search: bool = True) -> list[Booking] | None:
    """Blocks for all that is left, or None. The work comes in order of `closes`, and none opens inside a gap."""
    if not left:
        return []
    if not _has_enough_minutes(left, gaps):
        return None
    last = max(work.closes for work in left)
    gaps = [gap for gap in gaps if gap[0] < last]
    return _first_fit(left, gaps) or (_Search(left, gaps).bookings() if search else None)


def _has_enough_minutes(left: Mapping[Work, int], gaps: Sequence[Span]) -> bool:
    spare = passed = 0
    for work, minutes in left.items():
        while passed < len(gaps) and gaps[passed][1] <= work.closes:
            spare += gaps[passed][1] - gaps[passed][0]
            passed += 1
        spare -= minutes
        if spare < 0 and (passed == len(gaps) or spare + work.closes - gaps[passed][0] < 0):
            return False
    return True


def _first_fit(left: Mapping[Work, int], gaps: Sequence[Span]) -> list[Booking] | None:
    free, bookings = list(gaps), []
    least = min(SHORTEST, *left.values())
    for work, minutes in left.items():
        index = 0
        while minutes:
            if index == len(free):
                return None
            start, end = free[index]
            if end - start < least:
                del free[index]
            elif start >= work.opens and (length := block_length(minutes, min(end, work.closes) - start)):
                bookings.append(Booking(work, start, start + length))
                free[index], minutes = (start + length, end), minutes - length
            else:
                index += 1
    return bookings


class _Search:
    """Branch and bound. Without the least length, sharing out the gaps is a flow problem.

    Where the flow gives some work a scrap of a gap, that work either gets a whole block there or stays out.
    """

    def __init__(self, left: Mapping[Work, int], gaps: Sequence[Span]) -> None:
        self._left = left
        self._gaps = gaps
        # Gaps are cut at the deadlines, so that work can use each piece entirely or not at all.
        self._pieces: list[tuple[int, int]] = []  # The number of its gap, and its minutes.
        self._reach: dict[Work, dict[int, list[int]]] = {work: {} for work in left}

    def bookings(self) -> list[Booking] | None:
        steps = _EFFORT // (len(self._left) * len(self._gaps))
        if steps < _LEAST_STEPS:
            return None
        self._cut_gaps()
        choices: list[tuple[tuple[Use, ...], tuple[Use, ...]]] = [((), ())]
        while choices and steps:
            steps -= 1
            used, barred = choices.pop()
            if (shares := self._shares(used, barred)) is None:
                continue
            scrap = next((use for use, minutes in shares.items() if minutes < self._least(use[0])), None)
            if scrap is None:
                return list(self._laid_out(shares))
            choices += [(used, (*barred, scrap)), ((*used, scrap), barred)]
        return None

    def _least(self, work: Work) -> int:
        return min(self._left[work], SHORTEST)

    def _cut_gaps(self) -> None:
        for gap, (start, end) in enumerate(self._gaps):
            cuts = sorted({start, end, *(work.closes for work in self._left if start < work.closes < end)})
            for opens, closes in pairwise(cuts):
                for work, reach in self._reach.items():
                    is_long_enough = min(end, work.closes) - start >= self._least(work)
                    if work.opens <= start and closes <= work.closes and is_long_enough:
                        reach.setdefault(gap, []).append(len(self._pieces))
                self._pieces.append((gap, closes - opens))

    def _shares(self, used: Sequence[Use], barred: Sequence[Use]) -> Counter[Use] | None:
        demands = []
        for work, reach in self._reach.items():
            own = [gap for each, gap in used if each == work]
            rest = self._left[work] - self._least(work) * len(own)
            allowed = own if rest < self._least(work) else [gap for gap in reach if (work, gap) not in barred]
            demands += [(work, self._least(work), reach[gap]) for gap in own]
            demands.append((work, rest, [piece for gap in allowed for piece in reach[gap]]))
        flow = _Flow([pieces for _, _, pieces in demands], [minutes for _, minutes in self._pieces])
        if not all(flow.pour(number, minutes) for number, (_, minutes, _) in enumerate(demands)):
            return None
        shares: Counter[Use] = Counter()
        for (gap, _), held in zip(self._pieces, flow.held, strict=True):
            for number, minutes in held.items():
                shares[demands[number][0], gap] += minutes
        return +shares

    def _laid_out(self, shares: Counter[Use]) -> Iterator[Booking]:
        starts = [start for start, _ in self._gaps]
        for work, reach in self._reach.items():
            for gap in reach:
                minutes = shares[work, gap]
                while minutes:
                    length = block_length(minutes, minutes)
                    yield Booking(work, starts[gap], starts[gap] + length)
                    starts[gap] += length
                    minutes -= length


class _Flow:
    """Pours demands into the pieces that each may use, moving earlier ones aside along augmenting paths."""

    def __init__(self, allowed: Sequence[Sequence[int]], room: list[int]) -> None:
        self._allowed = allowed
        self._room = room
        self.held: list[dict[int, int]] = [{} for _ in room]

    def pour(self, demand: int, minutes: int) -> bool:
        while minutes and (moved := self._push(demand, minutes, set())):
            minutes -= moved
        return not minutes

    def _push(self, demand: int, minutes: int, seen: set[int]) -> int:
        pieces = [piece for piece in self._allowed[demand] if piece not in seen]
        seen.update(pieces)
        for piece in pieces:
            if moved := min(minutes, self._room[piece]):
                self._room[piece] -= moved
                return self._hold(piece, demand, moved)
        for piece in pieces:
            for other, held in self.held[piece].items():
                if held and (moved := self._push(other, min(minutes, held), seen)):
                    self._hold(piece, other, -moved)
                    return self._hold(piece, demand, moved)
        return 0

    def _hold(self, piece: int, demand: int, minutes: int) -> int:
        self.held[piece][demand] = self.held[piece].get(demand, 0) + minutes
        return minutes
