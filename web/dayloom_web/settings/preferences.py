"""The stored settings on the page: their rows, the form of one, and what a browser tells of itself."""

from contextlib import suppress
from typing import NamedTuple

from dayloom_contract.results import success
from dayloom_contract.status import overriding_words
from dayloom_errors import DayloomError, conflict, not_found
from dayloom_time.zones import countries
from dayloom_web.catalogue import SECRETS
from dayloom_web.context import PageContext
from dayloom_web.forms import ActionResult, Form
from dayloom_web.rendering import render


class Entry(NamedTuple):
    label: str
    hint: str = ""
    choices: tuple[str, ...] = ()
    unset: str = "None"


ENTRIES = {
    "timezone": Entry("Time zone", "Events and deadlines keep their moments, and are shown on this zone’s clock."),
    "clock": Entry("Clock", "12h shows 3:30 PM, and 24h shows 15:30.", ("12h", "24h")),
    "week-start": Entry("First day of the week", choices=("monday", "sunday", "saturday")),
    "work-hours": Entry(
        "Working hours", "For free times and the plan. Such as: mon-thu 9am-12pm 1pm-5pm; fri 09:00-13:00"
    ),
    "default-calendar": Entry("Default calendar", "An event that names no calendar goes into this one."),
    "my-addresses": Entry(
        "Your mail addresses", "Separated by commas. A meeting that one of them declined does not block your time."
    ),
    "remind-minutes": Entry("Minutes of notice", "For an event that sets no reminder of its own. A number, or off."),
    "digest-schedule": Entry("Morning digest", "When the day’s agenda is sent: a time such as 07:00, or off."),
    "notify-urls": Entry(
        "Channels",
        "Apprise URLs, separated by spaces. They replace the present ones, and are not shown again.",
        unset="The desktop",
    ),
    "page-url": Entry("The page’s address"),
    "model": Entry("Model"),
}
_OWN_FORMS = {"page-url": "phone/address", "model": "model/form"}


def listing(context: PageContext, query: Form) -> str:
    states = [context.catalogue.state(name) for name in query["names"].split(",") if name in ENTRIES]
    return render(
        "settings/preferences.html",
        rows=[(each, ENTRIES[each["name"]], overriding_words(each)) for each in states],
        own_forms=_OWN_FORMS,
        channels=", ".join(each["name"] for each in context.scheduler.outbox.states()),
        previous_zone=context.catalogue.previous_zone(),
    )


def editor(context: PageContext, query: Form) -> str:
    if (name := query["name"]) not in ENTRIES:
        raise not_found("That setting was not found.")
    zones = sorted(countries()) if name == "timezone" else ()
    return render("settings/preference.html", state=context.catalogue.state(name), entry=ENTRIES[name], zones=zones)


def save(context: PageContext, form: Form) -> ActionResult:
    """An empty field keeps a secret, since the form cannot show it."""
    if form["name"] in SECRETS and not (form["value"].strip() or form["reset"]):
        return success(True, "Nothing was changed.")
    store(context, {form["name"]: "" if form["reset"] else form["value"]})
    return success(True, f"Times are now in {context.clock.zone.key}." if form["name"] == "timezone" else "Saved.")


def store(context: PageContext, values: dict[str, str]) -> None:
    for state in context.catalogue.states():
        if state["name"] in values and state["overridden_by"]:
            raise conflict(f"{overriding_words(state)} Remove it there, and start Dayloom again.")
    context.catalogue.change(values)


def learn_from_browser(context: PageContext, form: Form) -> ActionResult:
    """It fills only what nobody has chosen. A browser that hides its zone says UTC, which is no news."""
    values = {}
    for name in context.catalogue.unknown():
        with suppress(DayloomError):
            if (value := context.catalogue.checked(name, form[name])) and not value.endswith("UTC"):
                values[name] = value
    context.catalogue.change(values)
    return success(True, "Saved.")
