"""One waiting call, described twice: in brief, and whole if that leaves anything out."""

from collections.abc import Sequence
from textwrap import shorten

from dayloom_contract.differences import Description, RecordChange, differences_in
from dayloom_contract.links import link_to
from dayloom_contract.proposals import Pins, Preview, Touch
from dayloom_contract.results import counted
from dayloom_errors import plain_of
from dayloom_records.approvals.effects import Effect
from dayloom_records.approvals.record_changes import DescribedEffect, related_titles
from dayloom_records.approvals.replay import Replay, Run
from dayloom_records.approvals.rules import labels_of
from dayloom_records.approvals.shown import shown_of
from dayloom_records.mail import mails_written
from dayloom_wording.changes import capitalized, visible
from dayloom_wording.comparison import shortened
from dayloom_wording.layout import Layout

_BRIEF_RECORDS, _BRIEF_CHARACTERS, _SENTENCE_CHARACTERS = 5, 1000, 160
_FOLLOWS = "A change that builds on a waiting one must wait too."


class PreviewDraft:
    """A call's preview before it is worded. Make it while the call's writes are still in the transaction."""

    def __init__(
        self, run: Run, replay: Replay, earlier: Sequence[Effect], why: Sequence[str] = (), *, reserves: bool = True
    ) -> None:
        service = run.service
        self._run, self._earlier, self._why, self._reserves = run, earlier, why, reserves
        self._described = [DescribedEffect(run.outline, each, [run]) for each in run.effects]
        self._labels = labels_of(run, replay.backend.definition.name) if why else None  # Else no permission would help.
        self._layout = Layout(related_titles(service, run.effects), with_ids=True)
        self._about_mail = {mail.sentence(record) for record, mail in mails_written(service)}

    def preview(self) -> Preview:
        run, layout, service = self._run, self._layout, self._run.service
        openings = [f"{capitalized(each)}." for each in service.other_effects()]
        changes = [self._change(each) for each in self._described]
        brief: Description = [*openings]
        for change in changes[:_BRIEF_RECORDS]:
            if (room := _BRIEF_CHARACTERS - len(layout.summary(brief))) > 0:
                brief.append(self._within(room, change))
        if lacks_records := len(brief) < len(openings) + len(changes):
            brief.append(f"In all it changes {counted(len(run.ids), service.noun)}.")
        is_cut = lacks_records or any(each["left_out"] for each in differences_in(brief))
        shown = shown_of(run.arguments, run.effects, self._earlier)
        # A record's own line says whom it mails, but the summary may have no room for every record.
        warnings = [each for each in service.warnings if lacks_records or each not in self._about_mail]
        return Preview(
            summary=layout.summary(brief),
            brief=brief,
            details=[*openings, *changes] if is_cut else [],
            why=list(self._why) or [_FOLLOWS],
            warnings=[visible(plain_of(each)) for each in warnings],  # They may quote the client's own titles.
            pins=Pins(
                as_of=int(service.now.timestamp()),
                timezone=service.asked_in.key,
                new_ids=run.new_ids if self._reserves else [],
                shown=shown,
            ),
            touches=list(map(self._touch, run.effects, changes)),
            links=added_links(run.effects),
            labels=self._labels,
            mails=any(each.mail for each in run.effects),
        )

    def _change(self, described: DescribedEffect) -> RecordChange:
        change = described.change()
        return {**change, "reserved_id": described.effect.id} if described.effect.is_new and self._reserves else change

    def _within(self, room: int, change: RecordChange) -> RecordChange:
        """With as many of its differences as fit in so many characters, and at least one."""
        brief: RecordChange = {**change, "differences": shortened(change["differences"])}
        for most in range(len(brief["differences"]) - 1, 0, -1):
            if len(self._layout.summary([brief])) > room:
                brief["differences"] = shortened(change["differences"], most)
        return brief

    def _touch(self, effect: Effect, change: RecordChange) -> Touch:
        fields = "; ".join(map(self._layout.line, shortened(change["differences"])))
        return Touch(
            link=link_to(self._run.service.noun, effect.id),
            occurrence=effect.part.occurrence,
            title=effect.after["title"],
            is_new=effect.is_new,
            fields=[] if effect.is_new or effect.part.was_gone != effect.part.is_gone else effect.changed_fields,
            sentence=shorten(
                "deleting it" if effect.deletes else fields or "bringing it back", _SENTENCE_CHARACTERS, placeholder="…"
            ),
        )


def added_links(effects: Sequence[Effect]) -> list[str]:
    return sorted(
        {link for each in effects for link in each.after["links"] if link not in each.before.get("links", ())}
    )
