"""What a proposal's calls come to together. Changes of one kind share a sentence, and the days are drawn."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple, cast

from dayloom_contract.differences import Description
from dayloom_contract.proposals import Block, DrawnDay, NetEffect
from dayloom_contract.results import counted
from dayloom_records.approvals.effects import Effect, effects_after
from dayloom_records.approvals.record_changes import DATES, DescribedEffect, related_titles
from dayloom_records.approvals.replay import Replay, Run
from dayloom_records.outline import Outline
from dayloom_records.storage.tables import DELETED_WITH_PARENT
from dayloom_time.moments import DAY, day_of, from_iso, spoken
from dayloom_wording.changes import capitalized, in_quotes, verb_of, visible
from dayloom_wording.layout import Layout

_MOST_DAYS = 7
_SCOPES = ("project", "calendar", "folder")
_CANCELLED = "cancelled"
_UNGROUPED = {"content", "description", "links"}
# By action, the fields that a group's sentence tells without listing them.
_UNSAID = {"created": (*DATES, *_SCOPES), "completed": ("status",)}


class _Kind(NamedTuple):
    """What the records of one sentence have in common."""

    action: str
    scope: str | None
    details: str


class NetDraft:
    """Make it while the calls' writes are still in the transaction, and call `draw_days_before` once they are not."""

    def __init__(self, replay: Replay, runs: Sequence[Run]) -> None:
        outline = replay.outline()
        effects = list(filter(_leaves_a_trace, effects_after(outline, replay.began)))
        effects.sort(key=lambda each: each.action == DELETED_WITH_PARENT)  # They are written before their parent.
        self._described = [DescribedEffect(outline, each, runs) for each in effects]
        self._layout = Layout(related_titles(outline.service, effects))
        self._openings = dict.fromkeys(f"{capitalized(each)}." for run in runs for each in run.service.other_effects())
        self._days = sorted({day for each in effects for day in outline.days(each.part)})
        self._after = {day: outline.blocks(day) for day in self._days[:_MOST_DAYS]}
        self._before: dict[date, list[Block]] = {}

    def draw_days_before(self, outline: Outline) -> None:
        self._before = {day: outline.blocks(day) for day in self._after}

    def net_effect(self) -> NetEffect:
        groups: defaultdict[_Kind | int, list[DescribedEffect]] = defaultdict(list)
        for number, each in enumerate(self._described):
            groups[self._kind(each) or number].append(each)
        net: Description = [*self._openings]
        for kind, (first, *others) in groups.items():
            alone = not (others and isinstance(kind, _Kind))
            net.append((_moved(first) or first.change()) if alone else _together(cast(_Kind, kind), [first, *others]))
        days = [
            DrawnDay(
                day=day.isoformat(), before=_marked(self._before[day], after), after=_marked(after, self._before[day])
            )
            for day, after in self._after.items()
        ]
        return NetEffect(net=net, days=days, more_days=len(self._days) - len(days))

    def _kind(self, described: DescribedEffect) -> _Kind | None:
        """None for a change that needs a line of its own: a text to compare, a link to look up, a skip or a restore."""
        effect, action = described.effect, described.action
        if effect.part.was_gone or action == "skipped" or (effect.part.occurrence and not effect.deletes):
            return None
        differences = described.differences(*_UNSAID.get(action, ()))
        if _UNGROUPED & {name for name in effect.changed_fields if effect.after.get(name) or not effect.is_new}:
            return None
        details = "; ".join(
            [*(self._layout.line(each, is_new=effect.is_new) for each in differences), *described.remarks]
        )
        if effect.part.occurrence:
            return _Kind(_CANCELLED, f"{effect.id} {effect.title}", details)
        return _Kind(action, described.scope, details)


def _leaves_a_trace(effect: Effect) -> bool:
    """A later call may have deleted what an earlier one made, or changed it back."""
    part = effect.part
    if part.before is None:
        return not part.is_gone
    return bool(part.was_gone != part.is_gone or part.before.stored() != part.after.stored())


def _together(kind: _Kind, group: list[DescribedEffect]) -> str:
    first, details = group[0], kind.details and f" ({kind.details})"
    if kind.action == _CANCELLED:
        days = sorted({day_of(from_iso(each.effect.before["start_time"])) for each in group})
        is_a_run = days[2:] and days[-1] - days[0] == DAY * (len(days) - 1)
        when = f"{spoken(days[0])} to {spoken(days[-1])}" if is_a_run else ", ".join(map(spoken, days))
        return f"{counted(len(group), 'occurrence')} of {in_quotes(first.effect.title)} cancelled: {when}{details}."
    verb = verb_of(kind.action)
    where = f" {'to' if kind.action == 'created' else 'in'} {in_quotes(kind.scope)}" if kind.scope else ""
    names = (in_quotes(each.effect.title) + (each.dates_after and f" ({visible(each.dates_after)})") for each in group)
    return f"{counted(len(group), verb.noun or first.noun)} {verb.done}{where}{details}: {', '.join(names)}."


def _moved(described: DescribedEffect) -> str | None:
    """The sentence for a record of which only the dates change."""
    part = described.effect.part
    if (
        part.before is None
        or part.was_gone
        or part.is_gone
        or described.differences(*DATES)
        or described.dates_before == described.dates_after
    ):
        return None
    remarks = "; ".join(["only this occurrence"] * bool(part.occurrence) + described.remarks)
    dates = " → ".join(visible(each) or "no date" for each in (described.dates_before, described.dates_after))
    record = f"{described.noun} {in_quotes(described.effect.title)}"
    return f"Reschedule the {record}: {dates}{remarks and f' ({remarks})'}."


def _marked(blocks: list[Block], others: list[Block]) -> list[Block]:
    return [{**each, "is_changed": each not in others} for each in blocks]
