"""Why a client's write needs the person's approval, and what a standing permission may cover."""

from collections.abc import Iterator

from sqlalchemy import update

from dayloom_contract.clients import Action, Labels
from dayloom_contract.proposals import SHARED
from dayloom_contract.source_keys import has_routine_prefix
from dayloom_contract.tools import Creating, Deleting, Updating
from dayloom_records import journal
from dayloom_records.approvals.effects import Effect
from dayloom_records.approvals.replay import Run
from dayloom_records.storage.tables import versions
from dayloom_wording.changes import in_quotes
from dayloom_wording.edits import common_ends


def reasons_to_ask(run: Run) -> list[str]:
    """As sentences. There are none if the client may do this by itself."""
    return list(dict.fromkeys(_reasons(run)))


def _reasons(run: Run) -> Iterator[str]:
    if _any_of_others(run, _changed_ids(run)):
        yield "It would change something that you or others made or edited."
    elif _any_of_others(run, _copied_ids(run)):
        yield "It would copy something that you or others made or edited."
    elif _takes_routine_key(run):
        yield "It would add something that Dayloom's routines could later change or delete."
    yield from (f"It would be synced to {in_quotes(account)}." for each in run.effects for account in each.accounts)
    yield from (f"It would {each}." for each in run.service.other_effects())


def labels_of(run: Run, service_name: str) -> Labels | None:
    """None for a write that no permission may cover."""
    if not run.effects or _discards(run) or _takes_routine_key(run) or any(each.mail for each in run.effects):
        return None
    sides = [side for each in run.effects for side in (each.part.before, each.part.after) if side]
    first, *others = map(run.service.scopes, sides)
    scopes = [name for name in first if all(name.casefold() in map(str.casefold, each) for each in others)]
    records = len(_changed_ids(run) or run.ids)  # The next task of a series comes with the one that is completed.
    return Labels(action=_action(run), service=service_name, scopes=scopes, records=records)


def disown_new_records(run: Run) -> None:
    """A task's successor, or the rest of a split series, carries on its original. So it is no more the client's own."""
    if run.new_ids and _any_of_others(run, [*_changed_ids(run), *_copied_ids(run)]):
        created = update(versions).where(versions.c.record_id.in_(run.new_ids), versions.c.version == 1)
        run.service.store.connection.execute(created.values(client_id=SHARED))


def _changed_ids(run: Run) -> list[int]:
    return list(run.ids.difference(run.new_ids))


def _copied_ids(run: Run) -> list[int]:
    return [each for new in run.effects if new.is_new for each in run.service.copied_from(new.part.after)]


def _any_of_others(run: Run, ids: list[int]) -> bool:
    by_another = versions.c.client_id.is_distinct_from(run.service.store.client_id)
    return bool(ids and journal.writes(run.service.store, versions.c.record_id.in_(ids), by_another, limit=1))


def _takes_routine_key(run: Run) -> bool:
    return any(each.is_new and has_routine_prefix(each.after["source_key"]) for each in run.effects)


def _action(run: Run) -> Action:
    if isinstance(run.arguments, Creating):
        return "add"
    changed = [each for each in run.effects if not each.is_new]
    only_completes = all(
        each.action == "completed" and each.before == {**each.after, "status": each.before["status"]}
        for each in changed
    )
    return "complete" if only_completes else "change"


def _discards(run: Run) -> bool:
    arguments = run.arguments
    if isinstance(arguments, Updating):
        given = {*arguments.model_fields_set, *arguments.clear}
        if given & {"restore_version", "undo", *arguments.discarding}:
            return True
    return isinstance(arguments, Deleting) or any(each.deletes or _replaces_text(each) for each in run.effects)


def _replaces_text(effect: Effect) -> bool:
    """By `find` and `replace`. A few characters at either end may be the same by chance, so half counts as all."""
    old = effect.before.get("content") or ""
    return sum(common_ends(old, effect.after.get("content") or "")) * 2 < len(old)
