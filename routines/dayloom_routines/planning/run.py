"""Reading what a plan needs, and applying one."""

from collections.abc import Iterator, Sequence
from datetime import tzinfo

from dayloom_client.gateway import GatewayClient
from dayloom_contract import authors
from dayloom_contract.events import EventRecord, ListEvents
from dayloom_contract.operations import ListEventsBetween, ListFreeTime, ListTasksToPlan
from dayloom_contract.source_keys import PLAN
from dayloom_errors import invalid
from dayloom_routines.planning.blocks import Block, end_of, iso_time, minute_rounded_up
from dayloom_routines.planning.bookings import read_bookings
from dayloom_routines.planning.feasibility import Span
from dayloom_routines.planning.plan import Plan, PlanInput, make_plan
from dayloom_routines.user import attendance, user_now
from dayloom_routines.writes import Write, write_until_done
from dayloom_time.moments import DAY, at, instant

MOST_DAYS = 60
OUTLOOK_DAYS = 28  # Deadlines this long after the planned days are checked too.
_STEP_MINUTES = 5


def plan_week(client: GatewayClient, *, days: int = 7) -> Plan:
    """The plan for today and the days after it, by the calendar's clock and working hours. It writes nothing."""
    if not 1 <= days <= MOST_DAYS:
        raise invalid(f"days must be from 1 to {MOST_DAYS}, not {days}.")
    return make_plan(_read_input(client, days))


def apply_plan(client: GatewayClient, plan: Plan) -> tuple[Plan, str | None]:
    """Write a plan, and plan again if the records have changed since it was made.

    Returns the final plan, and the change id if anything changed.
    """
    plans: list[Plan] = []

    def find_writes() -> Sequence[Write]:
        plans.append(plan_week(client, days=plan.days) if plans else plan)
        return plans[-1].writes

    change_id = write_until_done(client, authors.PLAN, find_writes).change_id
    final = plan if _times(plan) == _times(plans[-1]) else next(each for each in reversed(plans) if each.writes)
    return final, change_id


def _times(plan: Plan) -> list[tuple[object, ...]]:
    return [(block["task_id"], block["start_time"], block["end_time"]) for block in plan.blocks]


def _read_input(client: GatewayClient, days: int) -> PlanInput:
    now = user_now(client)
    zone = now.tzinfo
    assert zone
    # Blocks first: then whatever another run writes after the rest was read fails the version check.
    blocks = [block for event in client.records(ListEvents, source_key=PLAN) if (block := Block.of(event, zone))]
    open_tasks = {task["id"]: task for task in client.run(ListTasksToPlan())}
    tasks = {number: task for number, task in open_tasks.items() if task["duration_minutes"]}
    begins, last_day = minute_rounded_up(now, _STEP_MINUTES), now.date() + DAY * (days - 1)
    wanted = [block for block in blocks if block.slot.task_id in tasks and not block.is_pinned]
    outlook_day = max([last_day + DAY * OUTLOOK_DAYS, *(at(block.slot.start * 60, zone).date() for block in wanted)])
    horizon, outlook = end_of(str(last_day), zone), end_of(str(outlook_day), zone)
    first = min([begins, *(block.slot.start for block in wanted)]) - _STEP_MINUTES
    last = min(max([horizon, *(block.slot.end for block in blocks)]), outlook)
    free = client.run(ListFreeTime(start=begins * 60, end=outlook * 60))
    return PlanInput(
        zone=zone,
        days=days,
        now=int(now.timestamp()) // 60,
        begins=begins,
        horizon=horizon,
        outlook=outlook,
        open_tasks=open_tasks,
        tasks=tasks,
        blocks=blocks,
        bookings=read_bookings(client, tasks, now.date(), zone),
        gaps=[gap for start, end in free for gap in _split_at_midnight(-(-start // 60), end // 60, zone)],
        events=_attended(client, first, last, zone) if tasks or blocks else [],
    )


def _split_at_midnight(start: int, end: int, zone: tzinfo) -> Iterator[Span]:
    while start < end:
        midnight = instant(at(start * 60, zone).date() + DAY, zone) // 60
        yield start, min(end, midnight)
        start = midnight


def _attended(client: GatewayClient, start: int, end: int, zone: tzinfo) -> list[EventRecord]:
    """The events are read too, since free slots tell neither of the past nor of what covers a block."""
    events = client.run(ListEventsBetween(start_date=iso_time(start, zone), end_date=iso_time(end, zone)))
    return list(filter(attendance(client), events))
