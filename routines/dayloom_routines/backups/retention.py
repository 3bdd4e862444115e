"""Which of the routine's backups are kept."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import NotRequired, TypedDict

from dayloom_routines.backups.archive import Counts

DAILY, WEEKLY = 7, 4
ASKED_KEPT = timedelta(weeks=5)


class Written(TypedDict):
    """A backup that the routine wrote and checked."""

    name: str
    at: str
    sha256: str
    records: Counts
    before_loss: bool  # The next one lacked most of a service's records.
    asked_at: NotRequired[str]  # When a person last asked for a backup and was given this one.


def lost_most(before: Counts, after: Counts) -> list[str]:
    """The services that have lost more than half of their records."""
    return [service for service, count in before.items() if after[service] * 2 < count]


def of_services(backups: Iterable[Written], services: Iterable[str]) -> list[Written]:
    """Those that hold just these services."""
    wanted = set(services)
    return [each for each in backups if each["records"].keys() == wanted]


def surplus(backups: Sequence[Written]) -> list[Written]:
    """Takes them oldest first, up to a new scheduled one.

    Only days and weeks that have a scheduled backup count, so a long pause costs none.
    """
    services, now = backups[-1]["records"].keys(), datetime.fromisoformat(backups[-1]["at"])
    alike = [each for each in of_services(backups, services) if "asked_at" not in each]
    days = {datetime.fromisoformat(each["at"]).date(): each for each in alike}
    weeks = {day.isocalendar()[:2]: each for day, each in days.items()}
    daily = list(days.values())[-DAILY:]
    weekly = [each for each in weeks.values() if each not in daily][-WEEKLY:]
    empty = [service for service, count in backups[-1]["records"].items() if not count]

    def holds_what_is_lost(backup: Written) -> bool:
        return backup["before_loss"] or any(backup["records"].get(service) for service in empty)

    def has_served(backup: Written) -> bool:
        if "asked_at" in backup:
            return (
                backup["records"].keys() <= services and now - datetime.fromisoformat(backup["asked_at"]) >= ASKED_KEPT
            )
        return backup["records"].keys() < services  # It is from a time of damage.

    # One that was asked for, or that lacks a service, stays at least until a week of scheduled ones follows it.
    older = backups[: backups.index(daily[0])] if len(daily) == DAILY else ()
    candidates = [*filter(has_served, older), *alike[:-1]]
    return [each for each in candidates if each not in daily + weekly and not holds_what_is_lost(each)]
