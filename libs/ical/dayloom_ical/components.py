"""A file's components, each with its place and its lines as they were written."""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache

from icalendar.parser import Contentline, unescape_backslash

from dayloom_errors import DayloomError, invalid, quoted
from dayloom_ical.lines import HEAD, decoded

_BOUNDARY = re.compile(r"(BEGIN|END) *: *([\w-]+)\s*", re.IGNORECASE)
_ABOUT_DATES = re.compile(r"(DTSTART|DTEND|DUE|RRULE|RDATE|EXDATE|RECURRENCE-ID)\b", re.IGNORECASE)
_MOST_LINES, _MOST_CHARACTERS = 100_000, 10_000_000  # In one component.
NEVER_NESTED = ("VCALENDAR", "VEVENT", "VTODO", "VJOURNAL", "VTIMEZONE")


class Property:
    """One line. Its `head` is its name and parameters."""

    __slots__ = ("head", "line", "name", "value")

    def __init__(self, name: str, line: str) -> None:
        self.name, self.line = name, line
        self.head, _, self.value = line.partition(":")
        if '"' in self.head and (match := HEAD.match(line)):  # A quoted parameter may hold a colon.
            self.head, self.value = match[0][:-1], line[match.end() :]

    @property
    def text(self) -> str:
        return str(unescape_backslash(self.value)) if "\\" in self.value else self.value

    def parameter(self, name: str) -> str:
        return _parameters(self.head).get(name, "")


class Component:
    """The lines between a BEGIN and its END."""

    def __init__(self, lines: Iterable[str]) -> None:
        self.properties: dict[str, list[Property]] = {}
        self.nested: list[str] = []  # The lines of the components within it, such as alarms.
        self.invalid_lines: list[str] = []  # Lines that are not iCalendar.
        opened: list[str] = []
        for line in lines:
            match = HEAD.match(line)
            name = match[1].upper() if match else None
            if name is None or (name in ("BEGIN", "END") and not _BOUNDARY.fullmatch(line)):
                self.invalid_lines.append(line)
            elif name == "BEGIN":
                opened.append(component_name(line))
                self.nested.append(line)
            elif name == "END" and opened[-1:] != [component_name(line)]:
                raise invalid(f"It has {quoted(line)} with no BEGIN of its own.")
            elif opened:
                self.nested.append(line)
                if name == "END":
                    opened.pop()
            else:
                self.properties.setdefault(name, []).append(Property(name, line))
        if opened:
            raise invalid(f"Its {opened[0]} has no END.")

    def all(self, name: str) -> list[Property]:
        return self.properties.get(name, [])

    def first(self, name: str) -> Property | None:
        """An empty property counts as none."""
        for each in self.properties.get(name, ()):
            if each.value.strip():
                return each
        return None

    def text(self, name: str) -> str:
        return found.text.strip() if name in self.properties and (found := self.first(name)) else ""

    def word(self, name: str) -> str:
        return self.text(name).upper()

    def put(self, name: str, value: str) -> None:
        """Replace a property. The value is written as it is, with no escaping."""
        self.properties[name] = [Property(name, f"{name}:{value}")]

    def lines_except(self, names: Collection[str]) -> list[str]:
        own = (each.line for name, group in self.properties.items() if name not in names for each in group)
        return [*own, *self.nested]


@dataclass
class Block:
    """A component's lines, not parsed yet, so that one bad component is skipped and the others are read."""

    name: str
    place: str
    calendar: int  # Which VCALENDAR of the file it is in.
    lines: list[str] = field(default_factory=list)
    size: int = 0  # In characters.
    closed: bool = False

    @property
    def too_large(self) -> bool:
        return len(self.lines) > _MOST_LINES or self.size > _MOST_CHARACTERS

    def add(self, line: str) -> None:
        if len(self.lines) <= _MOST_LINES and self.size <= _MOST_CHARACTERS:
            self.lines.append(line)
            self.size += len(line)

    def parse(self) -> Component:
        if not self.closed:
            raise invalid(f"It has no END:{self.name}.")
        if self.too_large:
            raise invalid(f"It is over the limit of {_MOST_LINES:,} lines or {_MOST_CHARACTERS:,} characters.")
        lines = [decoded(line) if ";" in line else line for line in self.lines]
        if "\0" in "".join(lines):
            raise invalid("It holds a NUL character, so it is not plain text.")
        component = Component(lines)
        if broken := next(filter(_ABOUT_DATES.match, component.invalid_lines), None):
            raise invalid(f"The line {quoted(broken)} cannot be read, and its dates depend on it.")
        return component

    def peek(self, name: str) -> str | None:
        """A property's text, even if the component cannot be read."""
        initials = name[0], name[0].lower()
        for line in self.lines:
            if line.startswith(initials) and line[: len(name)].upper() == name:
                break
        else:
            return None
        with suppress(DayloomError):
            line = decoded(line)
        return Property(name, line).text if HEAD.match(line) else None

    @property
    def title(self) -> str | None:
        return self.peek("SUMMARY")


def split_blocks(file_name: str, lines: Iterable[tuple[int, str]]) -> Iterator[Block]:
    """Each component of a file. A VCALENDAR comes after its components, with only its own lines."""
    calendars = 0
    calendar: Block | None = None
    block: Block | None = None
    for number, line in lines:
        boundary = _BOUNDARY.fullmatch(line) if line[:1] in "BEbe" else None
        if block and not boundary:
            block.add(line)
            continue
        edge, name = (boundary[1].upper(), boundary[2].upper()) if boundary else ("", "")
        if block:
            if name != block.name and name not in NEVER_NESTED:
                block.add(line)
                continue
            block.closed = (edge, name) == ("END", block.name)
            yield block
            block = None
        if name == "VCALENDAR":
            if calendar:
                yield calendar
            calendars += edge == "BEGIN"
            calendar = Block(name, file_name, calendars, closed=True) if edge == "BEGIN" else None
        elif edge == "BEGIN" and calendar:
            block = Block(name, f"{file_name}, line {number}", calendars)
        elif edge == "BEGIN":
            raise invalid(f"{file_name} has a {name} outside BEGIN:VCALENDAR and END:VCALENDAR, at line {number}.")
        elif calendar and not edge:
            calendar.add(line)
    if not calendars:
        raise invalid(f"{file_name} is not an iCalendar file: it has no BEGIN:VCALENDAR.")
    if calendar:
        # What is missing may be a moved or cancelled occurrence, so even the events that are whole may be wrong.
        raise invalid(f"{file_name} is cut short: it has no END:VCALENDAR. Export or download it again.")


def component_name(line: str) -> str:
    return line.partition(":")[2].strip().upper()


@lru_cache(maxsize=1024)
def _parameters(head: str) -> dict[str, str]:
    if ";" not in head:
        return {}
    try:
        parameters = Contentline(f"{head}:").raw_parts()[1]  # type: ignore[no-untyped-call]
    except ValueError:
        raise invalid(f"The parameters in {quoted(head)} cannot be read.") from None
    return {name: value if isinstance(value, str) else ",".join(value) for name, value in parameters.items()}
