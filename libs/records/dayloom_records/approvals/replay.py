"""Running a client's calls one after another in one transaction, where they can be taken back."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import NestedTransaction, select

from dayloom_contract.proposals import AskedCall, Call, Findings, Pins
from dayloom_contract.results import Json
from dayloom_contract.tools import Arguments
from dayloom_errors import OUTAGES, DayloomError, as_written, conflict
from dayloom_records import journal
from dayloom_records.approvals.effects import Effect, effects_after
from dayloom_records.approvals.shown import is_as_shown, is_as_written
from dayloom_records.backend import Backend, run_tool
from dayloom_records.outline import Outline
from dayloom_records.service import AnyService
from dayloom_records.storage.tables import abandoned_changes, approved_changes, versions
from dayloom_time.moments import at


@dataclass(frozen=True)
class Run:
    """A call that has run."""

    arguments: Arguments
    outline: Outline
    result: Json
    effects: list[Effect]  # Those of the record that it names come first.

    @property
    def service(self) -> AnyService:
        return self.outline.service

    @cached_property
    def ids(self) -> set[int]:
        return {each.id for each in self.effects}

    @property
    def new_ids(self) -> list[int]:
        return [each.id for each in self.effects if each.is_new]

    def does_the_same_as(self, other: "Run") -> bool:
        return self.effects == other.effects and self.service.other_effects() == other.service.other_effects()


class Replay:
    def __init__(self, backend: Backend[Any], service: AnyService, client_id: str) -> None:
        self.backend, self.store, self._client_id = backend, service.store, client_id
        self.began = self.store.last_change()

    def outline(self, new_ids: Sequence[int] = ()) -> Outline:
        """With a service of its own, since one keeps what it has read, and the warnings of its call."""
        definition, store = self.backend.definition, self.store.for_call(self._client_id, new_ids)
        return definition.outline(definition.service(store, self.backend.clock, self.backend.settings))

    @contextmanager
    def trying(self) -> Iterator[NestedTransaction]:
        """What is written inside is taken back, unless the savepoint is committed."""
        savepoint = self.store.connection.begin_nested()
        try:
            yield savepoint
        except DayloomError:
            savepoint.rollback()
            raise
        if savepoint.is_active:
            savepoint.rollback()

    def run(self, arguments: Arguments, asked: AskedCall | None = None) -> Run | DayloomError:
        """A call that is refused leaves nothing behind. One that was `asked` earlier is held to its pins."""
        outline = self.outline(asked["pins"]["new_ids"] if asked else ())
        service, start, as_shown = outline.service, self.store.last_change(), outline
        if asked:
            service.asked_in = ZoneInfo(asked["pins"].get("timezone", service.zone.key))
            service.now = at(asked["pins"]["as_of"], service.asked_in)  # So that "tomorrow" is the date that was shown.
        if service.asked_in != service.zone:  # The pins hold the effects as they read in that zone.
            as_shown = self.outline()
            as_shown.service.zone, as_shown.service.now = service.asked_in, service.now
        try:
            with self.trying() as savepoint:
                result, named = run_tool(service, arguments), named_id(service, arguments)
                effects = sorted(effects_after(as_shown, start), key=lambda each: each.id != named)
                if asked:
                    self._check_as_asked(service.noun, arguments, effects, asked["pins"])
                savepoint.commit()
        except DayloomError as error:
            if error.code in OUTAGES:
                raise
            return error
        return Run(arguments, outline, result, effects)

    def waiting(self, calls: Sequence[AskedCall]) -> tuple[dict[str, Run], Findings]:
        """Run each, but for those that are made already or can no longer be."""
        runs: dict[str, Run] = {}
        findings = self._settled([each["key"] for each in calls]) if calls else Findings(made={}, failed={})
        for call in calls:
            if call["key"] not in findings["made"] and call["key"] not in findings["failed"]:
                run = self.read_and_run(call, call)
                if isinstance(run, Run):
                    runs[call["key"]] = run
                else:
                    findings["failed"][call["key"]] = run.result()
        return runs, findings

    def read_and_run(self, call: Call, asked: AskedCall | None = None) -> Run | DayloomError:
        try:
            arguments = self.backend.read(call["tool"], call["arguments"])
        except DayloomError as error:
            return error
        return self.run(without_version(arguments) if asked else arguments, asked)

    def _settled(self, keys: list[str]) -> Findings:
        rows = self.store.connection.execute
        made = {
            row.key: row.change_id for row in rows(select(approved_changes).where(approved_changes.c.key.in_(keys)))
        }
        denied = rows(select(abandoned_changes).where(abandoned_changes.c.change_id.in_(keys))).scalars()
        error = conflict("It was denied already.", reason="already_denied").result()
        return Findings(made=made, failed={key: error for key in denied if key not in made})

    def _check_as_asked(self, noun: str, arguments: Arguments, effects: list[Effect], pins: Pins) -> None:
        if not isinstance(shown := pins["shown"], str):
            has_changed = not is_as_shown(arguments, effects, shown)
        else:
            since = versions.c.at > pins["as_of"], versions.c.client_id.is_distinct_from(self._client_id)
            ids = versions.c.record_id.in_([each.id for each in effects])
            has_changed = bool(journal.writes(self.store, ids, *since, limit=1))
            if not (has_changed or is_as_written(effects, shown)):
                raise conflict("Since the upgrade it would do something other than what you were shown.")
        if has_changed:
            others = ", or one that goes with it," if effects[1:] else ""
            text = f"The {noun} {as_written(effects[0].title)}{others} has changed since this was asked."
            raise conflict(text, reason="stale_version")


def named_id(service: AnyService, arguments: Arguments) -> int | None:
    return getattr(arguments, f"{service.noun}_id", None)


def without_version(arguments: Arguments) -> Arguments:
    """`expected_version` is checked when a call is asked. From then on, what was shown takes its place."""
    return arguments.without("expected_version") if "expected_version" in arguments.model_fields_set else arguments


def effects_in(runs: Sequence[Run]) -> list[Effect]:
    return [each for run in runs for each in run.effects]
