"""A note's properties. Tools show them as `name: value`, and they are stored as the YAML of its front matter.

So an imported property keeps its spelling and its comments until it is changed.
"""

import re
import textwrap
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate, takewhile
from typing import NamedTuple

import yaml

from dayloom_contract.arguments import NOT_TEXT
from dayloom_errors import Wording, invalid, is_plain_line, quoted
from dayloom_wording.merge import merged_items

FRONT_MATTER_LIMIT = 100_000
_DEEPEST = 100  # The limit for nested brackets, since PyYAML takes seconds over thousands.
# Keys of the front matter that are no properties, and what each holds.
OWN_KEYS = {
    "title": "title",
    "tags": "tags",
    "tag": "tags",
    "dayloom_uid": "uid",
    "dayloom_revision": "revision",
    "dayloom_links": "links",
}
_MOST_PROPERTIES, _PROPERTIES_LIMIT, _LONGEST_NAME = 100, 20_000, 100
_ALIASES = ("aliases", "alias")
_NEXT_KEY = re.compile(r"(?m)^(?![\s#\]}]|-\s|:\s|\Z)")
_COMMENT = re.compile(r"(#.*|[ \t]*)\n")
_PLAIN = re.compile(r"\w[\w ./+-]*")  # Needs no quotes.
# Most properties are of this form, and the YAML parser is slow.
_SIMPLE = re.compile(rf"(\w[\w-]*): *(?: ({_PLAIN.pattern}))?\n")
_LINK = r"\[\[[^\[\]]+\]\]"
_LINKS = re.compile(rf"\[ *{_LINK}(?:, *{_LINK})* *\]")
_ENTRY = re.compile(r"(.+?):(?:\s+(.*))?", re.DOTALL)


class Property(NamedTuple):
    name: str
    value: str  # A list or a mapping is in YAML's brackets.
    texts: tuple[str, ...]  # The items of a list, or else the value.
    lines: str

    @property
    def shown(self) -> str:
        return f"{self.name}: {self.value}" if self.value else f"{self.name}:"


def composed(text: str) -> yaml.Node | None:
    """Parse YAML into nodes and not values, so that a tag such as `no` or `2027` stays text. None if it fails."""
    if max(accumulate(1 if each in "[{" else -1 for each in re.findall(r"[][{}]", text)), default=0) > _DEEPEST:
        return None
    try:
        return yaml.compose(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):
        return None


@lru_cache(maxsize=32)
def read_properties(front_matter: str | None) -> tuple[Property, ...]:
    pieces = _NEXT_KEY.split(textwrap.dedent(front_matter or ""))
    return tuple(_read(lines) for lines in pieces[1:])


def aliases(front_matter: str | None) -> list[str]:
    found = (each for each in read_properties(front_matter) if each.name.casefold() in _ALIASES)
    names = (name for each in found for name in (each.value.split(",") if each.texts == (each.value,) else each.texts))
    return [name.strip() for name in names if name.strip()]


def has_aliases(front_matter: str | None) -> bool:
    """Whether the property is there, even if it is empty."""
    return any(each.name.casefold() in _ALIASES for each in read_properties(front_matter))


def with_aliases(front_matter: str | None, names: Sequence[str]) -> str:
    lines = [each.lines for each in read_properties(front_matter)]
    keys = [each.name.casefold() for each in read_properties(front_matter)]
    if key := next((key for key in _ALIASES if key in keys), None):
        old = lines[place := keys.index(key)]
        lines[place] = _extended(old, names) or f"{key}: {_flow([*aliases(old), *names])}\n"
    else:
        lines.append(f"aliases: {_flow(names)}\n")
    return _comments(front_matter) + "".join(lines)


def with_key(front_matter: str, name: str, lines: str) -> str:
    """With these lines in place of that key's, or else after the others."""
    old = next((each.lines for each in read_properties(front_matter) if each.name == name), None)
    pieces = [
        _with_comments_of(old, lines) if each.lines == old else each.lines for each in read_properties(front_matter)
    ]
    return _comments(front_matter) + "".join(pieces) + ("" if old else lines)


def with_items(front_matter: str, name: str, old: Sequence[str], new: Sequence[str]) -> str:
    """With the list of this name changed. It keeps its style, and the lines of the items that stay."""
    lines = next((each.lines for each in read_properties(front_matter) if each.name == name), "")
    lines = lines.removesuffix(_comments_after(lines))
    if list(old) == list(new):
        return front_matter
    for each in (each for each in old if each not in new):
        item = rf"""(["']?)#?{re.escape(each)}\1"""
        lines, count = re.subn(rf"(?m)^ *- +{item}(?: +#.*| *)\n", "", lines, count=1)
        lines = lines if count else ""
    added = [each for each in new if each not in old]
    return with_key(front_matter, name, (_extended(lines, added) or f"{name}: {_flow(new)}\n") if new else "")


def _comments_after(lines: str) -> str:
    """The comments and blank lines that follow a property's value."""
    return "".join(reversed(list(takewhile(_COMMENT.fullmatch, reversed(lines.splitlines(keepends=True)[1:])))))


def _with_comments_of(old: str, new: str) -> str:
    """A property's new lines, or none, with the comments that stood beside and below its old ones."""
    root = composed(old)
    value = root.value[0][1] if isinstance(root, yaml.MappingNode) and root.value else None
    beside = re.match(r"[ \t]+# .*", old[value.end_mark.index :]) if value else None
    if beside and new.count("\n") == 1 and not new.endswith(f"{beside[0]}\n"):
        new = f"{new[:-1]}{beside[0]}\n"
    return new + _comments_after(old)


def _extended(lines: str, items: Sequence[str]) -> str | None:
    """A list with more items, in its own style and with its comments. None if it is no list, or is empty."""
    root = composed(lines)
    node = root.value[0][1] if isinstance(root, yaml.MappingNode) else None
    if not (isinstance(node, yaml.SequenceNode) and node.value and isinstance(node.value[-1], yaml.ScalarNode)):
        return None
    end, before = node.value[-1].end_mark.index, ", "
    if not node.flow_style:
        end, before = lines.index("\n", end - 1), f"\n{' ' * node.start_mark.column}- "
    return lines[:end] + "".join(before + _item(each) for each in items) + lines[end:]


def _comments(front_matter: str | None) -> str:
    """The comments before the first key. A later comment is among the lines of the property above it."""
    return _NEXT_KEY.split(textwrap.dedent(front_matter or ""), maxsplit=1)[0]


def with_properties(front_matter: str | None, entries: Iterable[str]) -> str | None:
    """Front matter with exactly these properties. An unchanged one keeps its lines, and is not checked again."""
    known = {each.shown: each for each in read_properties(front_matter)}
    entries = list(dict.fromkeys(entry for entry in entries if entry.strip()))
    if entries == list(known):
        return front_matter
    new = [entry for entry in entries if entry not in known]
    if len(new) > _MOST_PROPERTIES or sum(map(len, new)) > _PROPERTIES_LIMIT:
        what = Wording("properties", "The list of properties")
        limits = f"{_MOST_PROPERTIES} new ones, of {_PROPERTIES_LIMIT:,} characters in all"
        raise invalid(what + f" takes at most {limits}. Put long text in the content.", "properties")
    by_name: dict[str, Property] = {}
    for each in (known.get(entry) or _written(entry) for entry in entries):
        if by_name.setdefault(each.name, each) is not each:
            advice = "Give several values as a list: name: [one, two]."
            what = Wording("properties names ", "The properties name ") + quoted(each.name)
            raise invalid(what + f" twice. {advice}", "properties")
    pieces, place = {"": _comments(front_matter)} | {name: each.lines for name, each in by_name.items()}, ""
    for each in known.values():
        if each.name not in by_name:
            pieces[place] += _comments_after(each.lines)
        elif by_name[place := each.name] is not each:
            pieces[place] = _with_comments_of(each.lines, pieces[place])
    lines = "".join(pieces.values())
    if len(lines) > FRONT_MATTER_LIMIT // 2 and len(lines) > len(front_matter or ""):
        raise invalid("The note has no room for more properties. Put long text in the content.", "properties")
    return lines if lines.strip() else None


def merged_properties(*front_matters: str | None) -> str | None:
    """A three-way merge by name. The comments before the first key are one more item."""
    sides = ([_comments(each), *(one.lines for one in read_properties(each))] for each in front_matters)
    names = {one.lines: one.name for each in front_matters for one in read_properties(each)}
    base, ours, theirs = sides
    return "".join(merged_items(base, ours, theirs, names.get)) or None


def _written(entry: str) -> Property:
    if not (match := _ENTRY.fullmatch(entry.strip())) or not is_plain_line(name := match[1].strip()):
        raise invalid(
            f"properties takes name: value, not {quoted(entry)}. "
            "Send a list, each with a colon and a space: status: draft.",
            "properties",
            plain=f"A property needs a name, a colon and a value, as in status: draft. {quoted(entry).plain} does not.",
        )
    if len(name) > _LONGEST_NAME:
        raise invalid(f"A property's name may have at most {_LONGEST_NAME} characters.", "properties")
    if name.lower() in OWN_KEYS:
        advice = "A note's title, tags and links have " + Wording("arguments", "fields") + " of their own."
        raise invalid(quoted(name) + " cannot be a property. " + advice, "properties")
    value = re.sub(r'^"(\[\[.*\]\])"$', r"\1", match[2] or "")
    if _LINKS.fullmatch(value):
        value = _flow(re.findall(_LINK, value[1:-1]))
    key = name if _PLAIN.fullmatch(name) else _in_quotes(name)
    # Unquoted where YAML reads the same, so that a number, a date or a list stays one. To YAML a link is a list.
    plain = f"{key}: {value}".rstrip() + "\n"
    is_safe = is_plain_line(value) and not re.search(r"""^#|(?<!["'])\[\[""", value) and _is_yaml(plain)
    if is_safe and (found := _read(plain)).value == value:
        return found
    return _read(f"{key}: {_in_quotes(value)}\n")


def _is_yaml(lines: str) -> bool:
    """Stricter than `composed`: other programs refuse an impossible date, or `{{name}}`."""
    try:
        yaml.safe_load(lines)
    except (yaml.YAMLError, RecursionError, ValueError, LookupError, AttributeError):
        return False
    return True


def _read(lines: str) -> Property:
    if simple := _SIMPLE.fullmatch(lines):
        value = (simple[2] or "").rstrip()
        return Property(simple[1], value, (value,), lines)
    name, _, typed = (part.strip() for part in lines.partition(":"))
    node = composed(lines)
    if not (isinstance(node, yaml.MappingNode) and node.value and isinstance(node.value[0][0], yaml.ScalarNode)):
        return Property(name, typed, (typed,), lines)
    key, node = node.value[0]
    name, written = _storable(key.value), lines[node.start_mark.index : node.end_mark.index].strip()
    if isinstance(node, yaml.ScalarNode):
        # To YAML, `color: #fff` is empty.
        value = typed if not written and re.match(r"#\S", typed) else _storable(node.value).strip()
        return Property(name, value, (value,), lines)
    is_list = isinstance(node, yaml.SequenceNode) and all(isinstance(each, yaml.ScalarNode) for each in node.value)
    items = [_storable(each.value) for each in node.value] if is_list else [written]
    value = written if node.flow_style else _flow(items) if is_list else _in_brackets(lines)
    return Property(name, value, tuple(items), lines)


def _storable(text: str) -> str:
    """Replace the characters that YAML's escapes can spell but a database cannot store."""
    return NOT_TEXT.sub("\ufffd", text)


def _flow(items: Iterable[str]) -> str:
    return f"[{', '.join(map(_item, items))}]"


def _item(text: str) -> str:
    return text if _PLAIN.fullmatch(text) else _in_quotes(text)


def _in_brackets(lines: str) -> str:
    """The value of a nested property, on one line."""
    events = list(yaml.parse(lines, yaml.BaseLoader))
    for event in [each for each in events if isinstance(each, yaml.CollectionStartEvent)][1:]:
        event.flow_style = True
    return str(yaml.emit(events, allow_unicode=True, width=2**30)).partition(": ")[2].strip()


def _in_quotes(text: str) -> str:
    return yaml.safe_dump(text, default_style='"', allow_unicode=True, width=2**30).rstrip("\n")
