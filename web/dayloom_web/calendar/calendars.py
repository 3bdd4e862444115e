"""The list of calendars, and the settings of one. Which are hidden is the browser's to remember."""

from collections.abc import Collection

from dayloom_contract.events import COLORS, CalendarRow
from dayloom_contract.operations import ChangeCalendar, ListCalendars
from dayloom_contract.results import Json, success
from dayloom_errors import DayloomError, as_written, invalid, not_found
from dayloom_web.context import PageContext
from dayloom_web.forms import ActionResult, Form, Readers
from dayloom_web.rendering import render

_SETTINGS: Readers = {"name": str.strip, "color": str, "counts_as_busy": bool, "remind": bool}


def hidden_names(query: Form, calendars: Collection[CalendarRow]) -> dict[str, str]:
    """Each hidden calendar's name, by the name that the browser knows it by. It sends one on each line."""
    now = {name: each["name"] for each in calendars for name in each.get("earlier_names", ())}
    now |= {each["name"]: each["name"] for each in calendars}
    return {name: now[name] for name in query["hidden"].split("\n") if name in now}


def listing(context: PageContext, query: Form) -> str:
    calendars = context.client.run(ListCalendars())
    return render("calendar/calendars.html", calendars=calendars, hidden=hidden_names(query, calendars).values())


def editor(context: PageContext, query: Form) -> str:
    for calendar in context.client.run(ListCalendars()):
        if calendar["name"] == query["name"]:
            colors = {color: name for name, color in COLORS.items()}
            return render("calendar/calendar_editor.html", calendar=calendar, colors=colors)
    raise not_found(f"There is no calendar {as_written(query['name'])} any more.")


def save(context: PageContext, form: Form) -> ActionResult:
    """The journal does not have these changes. Each is safe to repeat, but after a new name the old one is gone."""
    changes: Json = {name: read(form[name]) for name, read in _SETTINGS.items() if name in form.changed}
    if not changes:
        return success(True, "Nothing was changed.")
    if changes.get("name") == "":
        raise invalid("Give the calendar a name.")
    try:
        row = context.client.run(ChangeCalendar(calendar=form["calendar"], **changes))
        return success(True, f"Changed the calendar {as_written(row['name'])}.")
    except DayloomError as error:
        if error.reason != "no_such_calendar":
            raise
    if form.lost and any(
        each["name"] == " ".join(form["name"].split()) for each in context.client.run(ListCalendars())
    ):
        return success(True, f"The first try had worked. Changed the calendar {as_written(form['name'])}.")
    raise not_found(
        f"The calendar {as_written(form['calendar'])} has another name by now. Open it again from the list."
    )
