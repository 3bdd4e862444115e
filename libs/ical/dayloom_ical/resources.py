"""One item of a CalDAV collection: an event or a task, its changed occurrences, and its zones."""

import io
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from dayloom_errors import invalid
from dayloom_ical.components import Block, split_blocks
from dayloom_ical.lines import HEAD, unfolded
from dayloom_ical.transitions import vtimezone_lines
from dayloom_ical.writer import folded_lines

NESTED = "BEGIN"  # Stands for the components within one, such as alarms.
_TIMES = (
    *("DTSTART", "DTEND", "DUE", "DURATION", "X-DAYLOOM-TIMEZONE", "X-DAYLOOM-START-DATE"),
    *("X-MICROSOFT-CDO-ALLDAYEVENT", "X-MICROSOFT-MSNCALENDAR-ALLDAYEVENT"),
)
_RULE = ("RRULE", "RDATE", "X-DAYLOOM-RRULE")
# What is written again with a property, since it says the same thing in another way or depends on it.
_GOES_WITH: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(_TIMES, _TIMES),
    **dict.fromkeys(_RULE, _RULE),
    "DUE": ("DURATION",),
}
_FLOATING = re.compile(r"[A-Z]+(;VALUE=DATE-TIME)?:[0-9]{8}T[0-9]{6}", re.IGNORECASE)


@dataclass
class Resource:
    calendar: Block  # The lines of the VCALENDAR itself.
    zones: list[Block] = field(default_factory=list)
    components: list[Block] = field(default_factory=list)

    @classmethod
    def of(cls, text: str) -> "Resource":
        *blocks, calendar = split_blocks("It", unfolded(io.StringIO(text, newline=None)))
        zones = [each for each in blocks if each.name == "VTIMEZONE"]
        components = [each for each in blocks if each.name != "VTIMEZONE"]
        if not components or any(each.name != components[0].name for each in components):
            raise invalid("It is not one event or one task.")
        return cls(calendar, zones, components)

    @property
    def kind(self) -> str:
        return self.components[0].name

    @property
    def uid(self) -> str:
        lines = (line for name, line in _named(self.components[0].lines) if name == "UID")
        return next(lines, "").partition(":")[2].strip()

    @property
    def is_floating(self) -> bool:
        """Whether its time names no zone. Then its other dates and the end of its rule must name none (RFC 5545)."""
        found = [by_name(each.lines) for each in self.components]
        main = next((each for each in found if "RECURRENCE-ID" not in each), found[0])
        return any(map(_FLOATING.fullmatch, main.get("DUE") or main.get("DTSTART", [])))

    def define_zones(self, first_years: Mapping[str, int]) -> None:
        """Add the definition of each of these zones that its lines use and it lacks."""
        defined = {each.peek("TZID") for each in self.zones}
        for key, year in first_years.items():
            if key not in defined and any(f";TZID={key}:" in line for each in self.components for line in each.lines):
                self.zones.append(block("VTIMEZONE", vtimezone_lines(key, year)[1:-1]))

    def lines(self) -> list[str]:
        blocks = ([f"BEGIN:{each.name}", *each.lines, f"END:{each.name}"] for each in (*self.zones, *self.components))
        return ["BEGIN:VCALENDAR", *self.calendar.lines, *(line for each in blocks for line in each), "END:VCALENDAR"]

    def text(self) -> str:
        return folded_lines(self.lines()).decode()


def block(name: str, lines: Sequence[str]) -> Block:
    return Block(name, "", 0, list(lines), closed=True)


def by_name(lines: Sequence[str]) -> dict[str, list[str]]:
    """A component's lines by property, with those of the components within it under NESTED."""
    found: dict[str, list[str]] = {}
    for name, line in _named(lines):
        found.setdefault(name, []).append(line)
    return found


def _named(lines: Sequence[str]) -> Iterator[tuple[str, str]]:
    depth = 0
    for line in lines:
        name = match[1].upper() if (match := HEAD.match(line)) else ""
        depth += name == "BEGIN"
        yield NESTED if depth else name, line
        depth -= name == "END"


def differences(old: Sequence[str], new: Sequence[str]) -> dict[str, list[str]]:
    """The new lines of each property that differs between two writings of a component. A removed one has none."""
    was, now = by_name(old), by_name(new)
    changed = [name for name in {**was, **now} if was.get(name) != now.get(name)]
    return {each: now.get(each, []) for name in changed for each in (name, *_GOES_WITH.get(name, ()))}


def with_properties(lines: Sequence[str], properties: Mapping[str, list[str]]) -> list[str]:
    """A component's lines with these properties in place of its own. All others stay as they were written."""
    found = by_name(lines) | dict(properties)
    nested = found.pop(NESTED, [])
    return [*(line for group in found.values() for line in group), *nested]
