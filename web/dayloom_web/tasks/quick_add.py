"""Adding a task from one line. The form shows its reading, and sends that back, so what is saved is what was shown."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from pydantic import BaseModel, ValidationError

from dayloom_contract.results import Label
from dayloom_contract.tasks import CreateTask, GetTask, Priority, RepeatMode
from dayloom_errors import DayloomError, invalid, plain_of
from dayloom_time.clock import Clock
from dayloom_time.moments import day_of, seen_from, spoken_time
from dayloom_time.phrases import read_when
from dayloom_time.repeats import first_date, read_repeat
from dayloom_time.rule_words import rule_words
from dayloom_web.context import PageContext
from dayloom_web.forms import ActionResult, Form
from dayloom_web.labels import task_labels
from dayloom_web.rendering import render
from dayloom_web.tasks.entry_dates import Detail
from dayloom_web.tasks.entry_words import minutes_of, spaceless, split_entry, title_without

_TYPED = ("title", "due_date", "keep", "project", "tag", "parent")  # The form's fields, and the view's filters.
_PRIORITIES: dict[str, Priority] = {"p1": "high", "p2": "medium", "p3": "medium", "p4": "low"}  # As in an import.
_MEANINGS = {"date": "the due date"} | {
    each: f"the {each}" for each in ("repeat", "project", "priority", "length", "amount")
}


class NewTask(BaseModel):
    title: str
    due_date: str | None = None
    recurrence: str | None = None
    repeat_mode: RepeatMode | None = None
    project: str | None = None
    tags: list[str] = []
    parent_id: int | None = None
    priority: Priority | None = None
    duration_minutes: int | None = None
    amount: str | None = None


class Reading(BaseModel):
    """What an entry stands for. It counts only for what was `typed`."""

    typed: list[str]
    task: NewTask
    warnings: list[str] = []


@dataclass
class Sources:
    """The words of the entry that each value came from."""

    words: dict[str, str] = field(default_factory=dict)  # By the keys of `_MEANINGS`.
    tags: dict[str, str] = field(default_factory=dict)
    kept: list[str] = field(default_factory=list)  # They would be details, but the user wants them as text.
    repeat_words: str = ""
    is_new_project: bool = False


def preview(context: PageContext, query: Form) -> str:
    try:
        reading, sources = _read(context, query)
    except DayloomError as error:
        is_unfinished = error.field == "due_date" and error.reason != "ambiguous"
        problem = "Not a date yet" if is_unfinished else error.plain
        details = _details(context, query)
        kept = [each.words for each in details if not is_unfinished]
        fills = _fills(query, error, details)
        return render("tasks/reading.html", reading=None, problem=problem, details=kept, fills=fills)
    return render("tasks/reading.html", reading=reading, task=reading.task, sources=sources, warnings=reading.warnings)


def add(context: PageContext, form: Form) -> ActionResult:
    """If Enter came before the reading did, the toast says which words were taken."""
    if not form["title"].strip():
        raise invalid("The title may not be empty.")
    if not (reading := _shown(form)):
        reading, sources = _read(_when_typed(context, form), form)
        if taken := _taken(sources):
            reading.warnings.append(f"Read {', '.join(taken)}.")
    result = context.client.call(
        CreateTask, description=form["description"].strip() or None, **reading.task.model_dump()
    )
    return {**result, "warnings": [*reading.warnings, *result.get("warnings", ())]}


def _when_typed(context: PageContext, form: Form) -> PageContext:
    """An entry that `waited` some seconds for a connection means the "tomorrow" of the day when it was typed."""
    typed = datetime.fromtimestamp(max(context.clock.seconds() - form.number("waited"), 0), UTC)
    return replace(context, clock=Clock(context.clock.zone, lambda: typed))


def _fills(form: Form, error: DayloomError, details: list[Detail]) -> dict[str, dict[str, str]]:
    """For each reading of words with two meanings, the field as it would be with that reading in their place."""
    readings = error.details.get("readings", ())
    if error.field == "due_date" and form["due_date"].strip():
        return {each: {"due_date": each} for each in readings}
    fills: dict[str, dict[str, str]] = {}
    for doubted in (each for each in details if each.doubt and each.doubt.details == error.details):
        (start, end), *apart = doubted.spans
        title = title_without(form["title"], [replace(doubted, spans=tuple(apart))]) if apart else form["title"]
        fills |= {each: {"title": title[:start] + each + title[end:]} for each in readings}
    return fills


def _shown(form: Form) -> Reading | None:
    with suppress(ValidationError):
        if (reading := Reading.model_validate_json(form["shown"])).typed == [form[name] for name in _TYPED]:
            return reading
    return None


def _taken(sources: Sources) -> list[str]:
    meanings = {sources.words[kind]: meaning for kind, meaning in _MEANINGS.items() if kind in sources.words}
    meanings |= dict.fromkeys(sources.tags.values(), "a tag")
    return [f'"{words}" as {meaning}' for words, meaning in meanings.items()]


def _details(context: PageContext, form: Form) -> list[Detail]:
    """Only an entry that may name a project needs the service."""
    projects = [each["name"] for each in task_labels(context)[0]] if re.search("[#+]", form["title"]) else []
    return split_entry(form["title"], context.clock.now(), projects, with_date=not form["due_date"].strip())


def _read(context: PageContext, form: Form) -> tuple[Reading, Sources]:
    """A task that is added under a filter takes its project, tag or parent, so that it does not vanish."""
    task = NewTask(title="", project=form["project"] or None, parent_id=form.number("parent") or None)
    reading, sources = Reading(typed=[form[name] for name in _TYPED], task=task), Sources()
    if task.parent_id and not task.project:
        task.project = context.client.call(GetTask, task_id=task.parent_id)["data"]["project"]
    details, taken = _details(context, form), []
    for detail in details:
        if detail.words in form["keep"].split("\n"):
            sources.kept.append(detail.words)
        elif detail.doubt and "readings" in detail.doubt.details:
            raise detail.doubt
        elif detail.doubt:
            reading.warnings.append(f"{detail.doubt.plain} So it is part of the title.")
        elif detail.kind != "label":
            sources.words[detail.kind] = detail.words
            taken.append(detail)
        elif _take_label(context, detail.words, task, sources, any(each.words[0] == "@" for each in details)):
            taken.append(detail)
    task.title = title_without(form["title"], taken)
    task.tags = [*filter(None, [form["tag"]]), *sources.tags]
    task.priority = _PRIORITIES.get(sources.words.get("priority", "").lower())
    task.duration_minutes = minutes_of(sources.words["length"]) if "length" in sources.words else None
    task.amount = sources.words.get("amount")
    _set_dates(context, reading, sources, form["due_date"].strip() or sources.words.get("date", ""))
    return reading, sources


def _take_label(context: PageContext, words: str, task: NewTask, sources: Sources, tags_have_at: bool) -> bool:
    """`@name` is a tag, and `+name` a project. `#name` is the project of that name, or else the tag.

    If there is neither, it is a new tag, unless it is written as in Todoist: with a capital, or beside an `@name`.
    """
    sign, name = words[0], words[1:]
    project, tag = (_known(labels, name) for labels in task_labels(context))
    is_project = sign == "+" or (sign == "#" and (project or (not tag and (name[0].isupper() or tags_have_at))))
    if is_project and "project" not in sources.words:
        task.project, sources.words["project"], sources.is_new_project = project or name, words, not project
    elif sign != "+":
        sources.tags[tag or name] = words
    else:
        return False
    return True


def _known(labels: list[Label], name: str) -> str | None:
    alike = [each["name"] for each in labels if spaceless(each["name"].lstrip("#@")) == spaceless(name)]
    return min(alike, key=lambda each: each.casefold() != name.casefold(), default=None)


def _set_dates(context: PageContext, reading: Reading, sources: Sources, due_words: str) -> None:
    def warn(warning: str) -> None:
        reading.warnings.append(plain_of(warning))

    now, zone, task = context.clock.now(), context.clock.zone, reading.task
    typed = read_when("due_date", due_words, now) if due_words else None
    due = typed.coming(now) if typed else None
    if words := sources.words.get("repeat"):
        if typed and typed.clock and typed.zone and not read_repeat(words, now).clocks:
            words += f" at {spoken_time(typed.clock)} {typed.zone}"
        repeat = read_repeat(words, now, warn)
        due, zone = first_date(repeat, typed), repeat.zone or zone
        rule = repeat.rule(day_of(due))
        task.recurrence = words if repeat.zone else rule  # An RRULE cannot name its zone.
        task.repeat_mode = "after_completion" if repeat.from_completion else None
        sources.repeat_words = rule_words(rule, zone, due) + ", from when it is done" * repeat.from_completion
    if due:
        task.due_date = seen_from(context.clock.zone, due, zone).isoformat()
