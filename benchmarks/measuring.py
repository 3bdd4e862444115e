"""Timing several sides in turns, so that a busy moment of the machine falls on all of them."""

import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import psutil


@dataclass
class Side:
    call: Callable[[], object]
    processes: Sequence[int] = ()  # Those that work for it, besides this one.
    per_turn: int = 10


@dataclass
class Timing:
    median_ms: float
    p95_ms: float
    cpu_ms: float | None
    calls: int


@dataclass
class Report:
    timings: dict[str, dict[str, Timing]] = field(default_factory=dict)
    targets: list[dict] = field(default_factory=list)

    def compare(self, work: str, sides: Mapping[str, Side], turns: int) -> dict[str, float]:
        """Time the sides, and return each one's median."""
        seconds: dict[str, list[float]] = {name: [] for name in sides}
        cpu = dict.fromkeys(sides, 0.0)
        for side in sides.values():
            for _ in range(side.per_turn):
                side.call()
        for _ in range(turns):
            for name, side in sides.items():
                cpu[name] -= cpu_seconds(side.processes) + time.process_time()
                for _ in range(side.per_turn):
                    started = time.perf_counter()
                    side.call()
                    seconds[name].append(time.perf_counter() - started)
                cpu[name] += time.process_time() + cpu_seconds(side.processes)
        self.timings[work] = {name: timing(seconds[name], cpu[name]) for name in sides}
        return {name: each.median_ms for name, each in self.timings[work].items()}

    def target(self, what: str, value: float, limit: float, *, at_least: bool = False, detail: str = "") -> None:
        met = value >= limit if at_least else value <= limit
        goal = f"{'≥' if at_least else '≤'} {limit:g}"
        self.targets.append({"what": what, "value": round(value, 2), "target": goal, "met": met, "detail": detail})


def timing(seconds: Sequence[float], cpu: float | None) -> Timing:
    ordered = sorted(seconds)
    median, p95 = statistics.median(ordered), ordered[int(len(ordered) * 0.95)]
    per_call = None if cpu is None else round(cpu / len(ordered) * 1000, 2)
    return Timing(round(median * 1000, 3), round(p95 * 1000, 3), per_call, len(ordered))


def cpu_seconds(processes: Sequence[int]) -> float:
    """With the children that this process has waited for."""
    own = psutil.Process().cpu_times()
    return own.children_user + own.children_system + sum(sum(psutil.Process(pid).cpu_times()[:2]) for pid in processes)
