"""Saving an event that clashes: naming what is in the way, offering free times, and booking it anyway."""

from collections.abc import Callable
from datetime import datetime, timedelta

from dayloom_contract.events import FreeSlot
from dayloom_contract.results import Json
from dayloom_errors import DayloomError, conflict
from dayloom_time.moments import spoken
from dayloom_web.forms import ActionResult, Form, fingerprint
from dayloom_web.rendering import render

_MOST_DAYS = 5


def asking_about_overlaps(form: Form, save: Callable[[bool], ActionResult]) -> ActionResult:
    """`save` is told whether it may overlap. A yes covers only the clashes that were named, at the times then typed."""
    try:
        return save(False)
    except DayloomError as error:
        if error.reason != "overlap":
            raise
        clash = error.details
    days = clash.get("clash_dates", [])
    typed = {name: value for name, value in form.values.items() if name != "agreed"}
    question = fingerprint([clash["overlaps"], days, typed])
    if form["agreed"] == question:
        return save(True)
    slots = [] if form["all_day"] else [_slot_button(each, is_series=bool(days)) for each in clash["free_slots"]]
    choices = render(
        "calendar/overlap.html", question=question, days=days, most_days=_MOST_DAYS, slots=slots, zone=form["timezone"]
    )
    raise conflict(f"It clashes with {', and with '.join(clash['overlaps'])}.", choices=choices)


def _slot_button(slot: FreeSlot, *, is_series: bool) -> tuple[str, Json]:
    """Its label, and the fields that it fills. A slot is in the event's zone, like the form."""
    start = datetime.fromisoformat(slot["start_time"])
    start += timedelta(seconds=-start.second % 60)
    clock = {"start_clock": f"{start:%H:%M}"}
    return (clock["start_clock"], clock) if is_series else (spoken(start), {"start_day": str(start.date()), **clock})
