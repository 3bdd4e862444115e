"""Made-up records from a fixed seed."""

import random
from collections.abc import Iterator
from contextlib import closing
from datetime import date, datetime, time, timedelta
from itertools import accumulate, islice
from pathlib import Path
from typing import Any

from dayloom.launch import open_backend
from dayloom_calendar.models import Event
from dayloom_config.settings import Settings
from dayloom_contract import SERVICES
from dayloom_notes.models import Note
from dayloom_records.backend import Backend
from dayloom_records.storage.store import Draft
from dayloom_tasks.models import Task

ZONE = "America/New_York"
TODAY = date.today()
RARE = "quokka"  # In 30 records of each kind, whatever the size.
_EVENTS_A_DAY = 5


class Words:
    """Pronounceable words, each as frequent as Zipf's law makes a real one."""

    def __init__(self) -> None:
        self._random = random.Random(1)
        syllables = [a + b + c for a in "bcdfghklmnprstvw" for b in "aeiou" for c in ("", "n", "r", "s", "t")]
        made = ("".join(self._random.choices(syllables, k=self._random.randint(2, 3))) for _ in range(21_000))
        self.ranked = list(dict.fromkeys(made))[:20_000]
        self._weights = list(accumulate(1 / rank for rank in range(1, len(self.ranked) + 1)))

    def text(self, count: int) -> str:
        return " ".join(self._random.choices(self.ranked, cum_weights=self._weights, k=count))


def backend(service: str, folder: Path) -> Backend[Any]:
    settings = Settings(_env_file=None, data_dir=folder, timezone=ZONE)
    return open_backend(service, settings, settings.clock())


def seed(folder: Path, size: int) -> None:
    """`size` tasks and notes, and half as many events, of which one in a hundred is a series."""
    for service in SERVICES:
        seed_service(service, folder, size)


def seed_service(service: str, folder: Path, size: int) -> None:
    contents = {"tasks": _tasks(size), "calendar": _events(size // 2), "notes": _notes(size)}[service]
    with closing(backend(service, folder)) as opened:
        while batch := [Draft(each) for each in islice(contents, 2000)]:
            with opened.transaction(write=True) as transaction:
                transaction.store.add(batch)


def _title(words: Words, number: int, size: int) -> str:
    return words.text(4) + (f" {RARE}" if number % (size // 30) == 7 else "")


def _tasks(size: int) -> Iterator[Task]:
    pick, words = random.Random(2), Words()
    for number in range(size):
        day = TODAY + timedelta(days=pick.randint(-400, 400))
        due = pick.choice([None, day, day, datetime.combine(day, time(pick.randint(8, 18)))])
        yield Task(
            title=_title(words, number, size),
            description=words.text(12),
            status=pick.choice(["pending", "completed", "completed"]),
            priority=pick.choice(["low", "medium", "high"]),
            due=due,
            timezone=ZONE if isinstance(due, datetime) else None,
            project=f"project {pick.randrange(20)}",
            tags=(f"tag{pick.randrange(30)}",),
        )


def _notes(size: int) -> Iterator[Note]:
    pick, words = random.Random(3), Words()
    for number in range(size):
        yield Note(title=_title(words, number, size), text=words.text(60), tags=(f"tag{pick.randrange(30)}",))


def _events(size: int) -> Iterator[Event]:
    """Five a day, up to a year ahead, so more events are a longer past. No series ever ends."""
    pick, words = random.Random(4), Words()
    rules = ["FREQ=WEEKLY", "FREQ=WEEKLY;INTERVAL=2", "FREQ=MONTHLY", "FREQ=YEARLY"]
    for number in range(size):
        is_series = number % 100 == 99
        day = TODAY + timedelta(days=(0 if is_series else 365) - number // _EVENTS_A_DAY)
        start = datetime.combine(day, time(pick.randint(8, 15), pick.choice([0, 30])))
        yield Event(
            title=_title(words, number, size),
            start=start,
            end=start + timedelta(minutes=30),
            timezone=ZONE,
            description=words.text(8),
            recurrence=pick.choice(rules) if is_series else None,
        )
