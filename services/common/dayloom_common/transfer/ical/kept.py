"""The lines that Dayloom has no field for. They are stored with the record, and exported again.

The line of a field is kept too if it says more than the field does. It is exported for as long as the field agrees.
"""

from collections.abc import Callable, Collection, Iterable, Mapping

from dayloom_common.results import invalid, quoted
from dayloom_common.transfer.ical.components import NEVER_NESTED, Component, Property, component_name
from dayloom_common.transfer.ical.writing import text_line
from dayloom_common.transfer.items import plain

Warn = Callable[[str], None]

# Written afresh by every export.
BOOKKEEPING = frozenset({"UID", "DTSTAMP", "LAST-MODIFIED", "X-DAYLOOM-REVISION", "X-LIC-ERROR"})
LONGEST_LINE = 1_000_000
# Another form of a field's text, which would be out of date once the field is edited.
_COMPANIONS = {"DESCRIPTION": "X-ALT-DESC", "LOCATION": "X-APPLE-STRUCTURED-LOCATION"}


def read_texts(component: Component, limits: Mapping[str, int], warn: Warn) -> tuple[dict[str, str], list[str]]:
    """The text of each property, and the lines to keep for them."""
    texts, lines = dict.fromkeys(limits, ""), []
    for name, limit in limits.items():
        if source := component.first(name):
            texts[name] = _field(source, limit)
            too_long = len(texts[name]) < len(source.text.strip())
            if too_long:
                warn(f"Its {name} is cut to the limit of {limit:,} characters. An iCalendar export has all of it.")
            if texts[name] and (too_long or ";" in source.head or component.all(_COMPANIONS.get(name, ""))):
                lines.append(source.line)
    return texts, lines


def kept_lines(component: Component, understood: Collection[str], also: list[str], warn: Warn) -> tuple[str, ...]:
    for stray in component.strays:
        warn(f"The line {quoted(stray)} is not iCalendar, and is left out.")
    lines = [*also, *component.lines_but({*understood, *BOOKKEEPING})]
    for line in lines:
        if len(line) > LONGEST_LINE:
            warn(f"The line {quoted(line)} is over the limit of {LONGEST_LINE:,} characters, and is left out.")
    return tuple(line for line in lines if len(line) <= LONGEST_LINE)


def checked_lines(lines: Iterable[str]) -> tuple[str, ...]:
    """Kept lines that come from another kind of file must not be able to break an export."""
    checked = tuple(plain("A line of ical", line, LONGEST_LINE) for line in lines)
    component = Component(checked)
    for attendee in component.all("ATTENDEE"):
        attendee.parameter("CN")  # Raises now what an export would raise later.
    opened = (component_name(line) for line in component.nested if line.upper().startswith("BEGIN"))
    if component.strays or any(name in NEVER_NESTED for name in opened):
        raise invalid("ical holds a line that cannot be part of an event or a task.")
    return checked


def text_lines(kept: Component, texts: Mapping[str, str], limits: Mapping[str, int]) -> list[str]:
    """The lines for the fields' texts. Takes from `kept` what no longer agrees with them."""
    lines = []
    for name, text in texts.items():
        source = kept.first(name)
        if source and _field(source, limits[name]) == text:
            lines.append(source.line)
        else:
            lines += [text_line(name, text)] if text.strip() else []
            if source or text:
                kept.properties.pop(_COMPANIONS.get(name, ""), None)
    return lines


def _field(source: Property, limit: int) -> str:
    text = source.text
    if source.name == "SUMMARY":
        return text.strip()[:limit].rstrip()
    return text[:limit] if text.strip() else ""
