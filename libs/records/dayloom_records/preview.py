"""A change that waits for approval, in a person's words."""

import difflib
from collections.abc import Iterator
from datetime import tzinfo
from typing import Any

from dayloom_contract.brief import brief_row
from dayloom_contract.change_words import details, field_words, in_quotes, value_words
from dayloom_contract.clients import Preview
from dayloom_contract.results import Diff, Json, counted
from dayloom_records.diffs import diff_of
from dayloom_records.effects import Effects, RecordEffect
from dayloom_records.journal import DELETED_WITH_PARENT

_SUMMARY_RECORDS, _SUMMARY_CHARACTERS = 5, 1000
_LONG_TEXT = 200
_MOST_COMPARED_LINES = 1000  # difflib can take cubic time.
_VERBS = {"completed": "complete", "restored": "restore", "skipped": "skip a date of"}
_UNSHOWN = ("title", "weekday", "all_day", "occurrence")  # Of a new record. The heading or the times tell these.


def preview_of(effects: Effects) -> Preview:
    shown, more = effects.records[:_SUMMARY_RECORDS], effects.records[_SUMMARY_RECORDS:]
    sentences = [*effects.others, *(_sentence(effects, each) for each in shown)]
    summary = " ".join(f"{each[0].upper()}{each[1:]}." for each in sentences)
    is_cut = more or len(summary) > _SUMMARY_CHARACTERS or any(map(_is_cut_short, shown))
    if len(summary) > _SUMMARY_CHARACTERS:
        summary = f"{summary[:_SUMMARY_CHARACTERS]}…"
    if more:
        summary += f" In all it changes {counted(len(effects.records), effects.noun)}."
    return Preview(
        summary=summary,
        details=list(_every_line(effects)) if is_cut else [],
        why=effects.why,
        warnings=effects.warnings,
        as_of=effects.as_of,
        fingerprint=effects.fingerprint(),
    )


def _sentence(effects: Effects, record: RecordEffect) -> str:
    diff, heading = diff_of(*_sides(record, effects.zone)), _heading(effects.noun, record)
    fields = list(_fields(record, diff, effects.zone))
    for name in diff:
        old, new = record.before.get(name) or "", record.after.get(name) or ""
        if _is_long_text(old) or _is_long_text(new):
            fields.append(f"the {field_words(name)} goes from {len(old):,} to {counted(len(new), 'character')}")
    return f"{heading} ({'; '.join(fields)})" if fields else heading


def _every_line(effects: Effects) -> Iterator[str]:
    yield from effects.others
    for record in effects.records:
        yield _heading(effects.noun, record)
        before, after = _sides(record, effects.zone)
        for name, values in (whole := _whole_diff(before, after)).copy().items():
            if _is_long_text(values["from"]) or _is_long_text(values["to"]):
                del whole[name]
                yield f"  {field_words(name)}:"
                yield from (f"    {line}" for line in _changed_lines(values["from"] or "", values["to"] or ""))
        yield from (f"  {line}" for line in _fields(record, whole, effects.zone))


def _heading(noun: str, record: RecordEffect) -> str:
    if record.id is None:
        return f"create the {noun} {in_quotes(record.after['title'])}"
    named = f"{noun} {record.id}, {in_quotes(record.before['title'])}{record.dates}"
    if record.trashed:
        return f"delete {'its sub' if record.action == DELETED_WITH_PARENT else ''}{named}"
    return f"{_VERBS.get(record.action, 'change')} {named}"


def _fields(record: RecordEffect, diff: Diff, zone: tzinfo) -> Iterator[str]:
    if record.id:
        yield from details(diff, zone)
        return
    for name, values in diff.items():
        if name == "exceptions":
            yield from details({name: {"from": [], "to": values["to"]}}, zone)
        else:
            yield f"{field_words(name)}: {value_words(name, values['to'], zone)}"


def _sides(record: RecordEffect, zone: tzinfo) -> tuple[Json, Json]:
    """A new record is shown by the fields that are not at their defaults."""
    if record.id:
        return record.before, record.after
    return {}, {name: value for name, value in brief_row(record.after, zone=str(zone)).items() if name not in _UNSHOWN}


def _whole_diff(before: Json, after: Json) -> Diff:
    return {name: {"from": before.get(name), "to": after.get(name)} for name in diff_of(before, after)}


def _is_cut_short(record: RecordEffect) -> bool:
    return diff_of(record.before, record.after) != _whole_diff(record.before, record.after)


def _is_long_text(value: Any) -> bool:
    return isinstance(value, str) and len(value) > _LONG_TEXT


def _changed_lines(before: str, after: str) -> Iterator[str]:
    """Each line that goes, after a minus, and each that comes, after a plus."""
    old, new = (text.split("\n") if text else [] for text in (before, after))
    for _ in range(2):  # Drop the lines that both end with, and then those that both begin with.
        while old and new and old[-1] == new[-1]:
            del old[-1], new[-1]
        old.reverse()
        new.reverse()
    spans = [(0, len(old), 0, len(new))]
    if max(len(old), len(new)) <= _MOST_COMPARED_LINES:
        spans = [each[1:] for each in difflib.SequenceMatcher(None, old, new).get_opcodes() if each[0] != "equal"]
    for old_start, old_end, new_start, new_end in spans:
        yield from (f"- {in_quotes(line)}" for line in old[old_start:old_end])
        yield from (f"+ {in_quotes(line)}" for line in new[new_start:new_end])
