"""Sharing minutes out among stretches of time, in pieces of any length. This is a maximum flow."""

from collections import Counter, defaultdict
from collections.abc import Sequence

Span = tuple[int, int]
Demand = tuple[int, Sequence[Span]]  # Some minutes, and the stretches that may give them.


def share_out(demands: Sequence[Demand]) -> dict[Span, Counter[int]] | None:
    """What each stretch gives to each demand, by its index. None if the demands cannot all be met."""
    given: dict[Span, Counter[int]] = defaultdict(Counter)
    used = Counter[Span]()

    def take(index: int, most: int, asked: set[int]) -> int:
        """Takes free minutes, or else those of another demand that can find them elsewhere."""
        for span in demands[index][1]:
            if minutes := min(most, span[1] - span[0] - used[span]):
                used[span] += minutes
                given[span][index] += minutes
                return minutes
        for span in demands[index][1]:
            for other, held in given[span].items():
                if held and other not in asked:
                    asked.add(other)
                    if minutes := take(other, min(most, held), asked):
                        given[span][other] -= minutes
                        given[span][index] += minutes
                        return minutes
        return 0

    for index, (left, _) in enumerate(demands):
        while left:
            if not (found := take(index, left, {index})):
                return None
            left -= found
    return given
