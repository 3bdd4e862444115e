"""Sharing minutes out among stretches of time, in pieces of any length. This is a maximum flow."""

from collections import Counter, defaultdict
from collections.abc import Sequence

Stretch = tuple[int, int]
Demand = tuple[int, Sequence[Stretch]]  # Some minutes, and the stretches that may give them.


def share_out(demands: Sequence[Demand]) -> dict[Stretch, Counter[int]] | None:
    """What each stretch gives to each demand, by its index. None if the demands cannot all be met."""
    given: dict[Stretch, Counter[int]] = defaultdict(Counter)
    used = Counter[Stretch]()

    def take(index: int, most: int, asked: set[int]) -> int:
        """Takes free minutes, or else those of another demand that can find them elsewhere."""
        for stretch in demands[index][1]:
            if minutes := min(most, stretch[1] - stretch[0] - used[stretch]):
                used[stretch] += minutes
                given[stretch][index] += minutes
                return minutes
        for stretch in demands[index][1]:
            for other, held in given[stretch].items():
                if held and other not in asked:
                    asked.add(other)
                    if minutes := take(other, min(most, held), asked):
                        given[stretch][other] -= minutes
                        given[stretch][index] += minutes
                        return minutes
        return 0

    for index, (left, _) in enumerate(demands):
        while left:
            if not (found := take(index, left, {index})):
                return None
            left -= found
    return given
