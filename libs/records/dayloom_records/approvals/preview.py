"""A change that waits for approval, in a person's words."""

from collections.abc import Iterator
from datetime import tzinfo

from dayloom_contract.brief import brief_row
from dayloom_contract.clients import Preview
from dayloom_contract.results import Diff, Json, counted
from dayloom_records.approvals.effects import Effects, RecordEffect
from dayloom_records.approvals.long_changes import Words, in_few_words, is_long, line_by_line
from dayloom_records.journal import DELETED_WITH_PARENT
from dayloom_records.journal.diffs import diff_of
from dayloom_wording.changes import details, field_words, in_quotes, value_words, visible

_SUMMARY_RECORDS, _SUMMARY_FIELDS, _SUMMARY_CHARACTERS = 5, 10, 1000
_PARENT_TITLE = 60
_VERBS = {"completed": "complete", "restored": "restore", "skipped": "skip a date of"}
_UNSHOWN = ("title", "weekday", "all_day", "occurrence")  # Of a new record. The heading or the times tell these.
_NO_FIELD = "only details that Dayloom does not show, such as the date that its repeats count from"


def preview_of(effects: Effects) -> Preview:
    shown, more = effects.records[:_SUMMARY_RECORDS], effects.records[_SUMMARY_RECORDS:]
    sentences = [*map(Words, _openings(effects)), *(_sentence(effects, each) for each in shown)]
    summary = " ".join(f"{each.text[0].upper()}{each.text[1:]}." for each in sentences)
    if is_too_long := len(summary) > _SUMMARY_CHARACTERS:
        summary = f"{summary[:_SUMMARY_CHARACTERS]}…"
    if more or (is_too_long and len(shown) > 1):
        summary += f" In all it changes {counted(len(effects.records), effects.noun)}."
    is_cut = more or is_too_long or any(each.is_cut for each in sentences)
    return Preview(
        summary=summary,
        details=list(_every_line(effects)) if is_cut else [],
        why=effects.why,
        warnings=list(map(visible, effects.warnings)),  # They may quote the titles of the client's own records.
        as_of=effects.as_of,
        fingerprint=effects.fingerprint(),
    )


def _openings(effects: Effects) -> list[str]:
    return [*filter(None, [effects.gist]), *effects.others]


def _sentence(effects: Effects, record: RecordEffect) -> Words:
    short, long = _diffs(effects, record)
    fields = list(map(Words, _fields(record, short, effects.zone)))
    if len(fields) > _SUMMARY_FIELDS:
        fields[_SUMMARY_FIELDS:] = [Words(f"and {counted(len(fields) - _SUMMARY_FIELDS, 'more change')}", True)]
    fields += (in_few_words(name, each["from"], each["to"], effects.zone) for name, each in long.items())
    if not fields and record.id and record.trashed == record.was_trashed:
        fields = [Words(_NO_FIELD)]
    heading, listed = _heading(effects.noun, record), "; ".join(each.text for each in fields)
    return Words(f"{heading} ({listed})" if fields else heading, any(each.is_cut for each in fields))


def _every_line(effects: Effects) -> Iterator[str]:
    yield from _openings(effects)
    for record in effects.records:
        yield _heading(effects.noun, record)
        short, long = _diffs(effects, record)
        yield from (f"  {line}" for line in _fields(record, short, effects.zone))
        for name, each in long.items():
            yield f"  {field_words(name)}:"
            yield from (f"    {line}" for line in line_by_line(name, each["from"], each["to"], effects.zone))


def _heading(noun: str, record: RecordEffect) -> str:
    if record.id is None:
        return f"create the {noun} {in_quotes(record.after['title'])}"
    named = f"{noun} {record.id}, {in_quotes(record.before['title'])}{visible(record.dates)}"
    if record.trashed:
        return f"delete {'its sub' if record.action == DELETED_WITH_PARENT else ''}{named}"
    if record.was_trashed:
        return f"restore from the trash {named}"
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


def _diffs(effects: Effects, record: RecordEffect) -> tuple[Diff, Diff]:
    """The short fields that differ and the long ones, each whole. Of a new record, those not at their defaults."""
    before, after = (_with_parent_named(effects, each) for each in (record.before, record.after))
    if record.id is None:
        after = {name: each for name, each in brief_row(after, zone=str(effects.zone)).items() if name not in _UNSHOWN}
    short: Diff = {}
    long: Diff = {}
    for name in diff_of(before, after):
        old, new = before.get(name), after.get(name)
        (long if name != "exceptions" and (is_long(old) or is_long(new)) else short)[name] = {"from": old, "to": new}
    return short, long


def _with_parent_named(effects: Effects, values: Json) -> Json:
    if (title := effects.parent_titles.get(values.get("parent_id", 0))) is None:
        return values
    title = title if len(title) <= _PARENT_TITLE else f"{title[:_PARENT_TITLE]}…"
    return {**values, "parent_id": f"{values['parent_id']}, {in_quotes(title)}"}
