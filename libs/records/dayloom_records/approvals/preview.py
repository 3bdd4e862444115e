"""A change that waits for approval, described twice: in brief, and whole if that leaves anything out."""

from dayloom_contract.brief import brief_row
from dayloom_contract.clients import Preview
from dayloom_contract.differences import Description, RecordChange, differences_in
from dayloom_contract.results import counted
from dayloom_records.approvals.effects import Effects, Reason, RecordEffect
from dayloom_records.storage.tables import DELETED, DELETED_WITH_PARENT
from dayloom_wording.changes import capitalized, in_quotes, verb_of, visible
from dayloom_wording.comparison import compare, shortened, statement
from dayloom_wording.layout import Layout

_BRIEF_RECORDS, _BRIEF_CHARACTERS = 5, 1000
_NO_FIELD = "only details that Dayloom does not show, such as the date that its repeats count from"
_WHY = {
    "changes_others_work": "It would change something that is not just its own work.",
    "copies_others_work": "It would copy something that is not just its own work.",
    "routine_key": "It uses a key of Dayloom's routines, which would take it for their own.",
    "synced": "It would be synced to {quoted}.",
    "other_effect": "It would {subject}.",
}


def preview_of(effects: Effects) -> Preview:
    layout = Layout(effects.parent_titles, with_ids=True)
    openings = [f"{capitalized(each)}." for each in (effects.gist, *effects.others) if each]
    changes = [_change(effects, each) for each in effects.records]
    brief: Description = [*openings]
    for change in changes[:_BRIEF_RECORDS]:
        if (room := _BRIEF_CHARACTERS - len(layout.summary(brief))) > 0:
            brief.append(_within(room, change, layout))
    if lacks_records := len(brief) < len(openings) + len(changes):
        brief.append(f"In all it changes {counted(len(changes), effects.noun)}.")
    is_cut = lacks_records or any(each["left_out"] for each in differences_in(brief))
    return Preview(
        summary=layout.summary(brief),
        brief=brief,
        details=[*openings, *changes] if is_cut else [],
        why=list(map(_why, effects.why)),
        warnings=list(map(visible, effects.warnings)),  # They may quote the titles of the client's own records.
        as_of=effects.as_of,
        fingerprint=effects.fingerprint(),
    )


def _why(reason: Reason) -> str:
    return _WHY[reason.kind].format(subject=reason.subject, quoted=in_quotes(reason.subject))


def _within(room: int, change: RecordChange, layout: Layout) -> RecordChange:
    """With as many of its differences as fit in so many characters, and at least one."""
    brief: RecordChange = {**change, "differences": shortened(change["differences"])}
    for most in range(len(brief["differences"]) - 1, 0, -1):
        if len(layout.summary([brief])) > room:
            brief["differences"] = shortened(change["differences"], most)
    return brief


def _change(effects: Effects, record: RecordEffect) -> RecordChange:
    action, after = record.action, record.after
    if record.id is None:  # It is shown by the fields that are not at their defaults.
        action, after = "created", {**brief_row(after, zone=str(effects.zone)), "title": None}
    elif record.trashed and action != DELETED_WITH_PARENT:  # An undo can move a record to the trash too.
        action = DELETED
    differences = compare(record.before, after, effects.zone)
    if not differences and record.id and record.trashed == record.was_trashed:
        differences = [statement(_NO_FIELD)]
    verb = verb_of(action)
    return RecordChange(
        verb="restore from the trash" if record.was_trashed and not record.trashed else verb.asked,
        noun=verb.noun or effects.noun,
        id=record.id,
        title=(record.before or record.after)["title"],
        dates=record.dates,
        differences=differences,
    )
