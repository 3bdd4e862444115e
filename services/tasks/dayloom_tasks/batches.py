"""One call for several tasks, with `also_titles` or `also_ids`. It is one transaction, so it is whole or not at all."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar, cast

from dayloom_contract.results import Json, WriteResult, counted
from dayloom_contract.tasks import OnTasks
from dayloom_errors import DayloomError, Wording, joined, named, plain_of
from dayloom_records.listings.paging import preview
from dayloom_records.storage.record import Record
from dayloom_tasks.models import Task, TaskService
from dayloom_tasks.wait_order import warn_of_order

W = TypeVar("W", bound=WriteResult[Any])


def brief_rows(service: TaskService, records: Sequence[Record[Task]]) -> list[Any]:
    return [service.brief(preview(service.view(each))[0]) for each in records]


def for_each_task(service: TaskService, arguments: OnTasks, write: Callable[[Record[Task]], W]) -> W:
    """`expected_version` is that of `task_id`. An earlier write may take a later task along, as its subtask."""
    first = service.load(arguments.task_id, arguments.expected_version)
    with _refusing_all("", "also_ids"):
        others = [service.load(each) for each in dict.fromkeys(arguments.also_ids) if each != first.id]
    result = _write_all(service, first, others, write) if arguments.also_ids else write(first)
    # After all writes, since a later one may put the order right again.
    written = ((each.content, service.load_even_if_trashed(each.id)) for each in (first, *others))
    warn_of_order(service, [(before, after) for before, after in written if not after.trashed])
    return result


def _write_all(
    service: TaskService, first: Record[Task], others: list[Record[Task]], write: Callable[[Record[Task]], W]
) -> W:
    results: list[W] = []
    warnings: dict[str, list[str]] = {}
    for loaded in (first, *others):
        record, name = service.load_even_if_trashed(loaded.id), named("task", loaded.id, loaded.content.title)
        with _refusing_all(", because of " + name):
            result = None if record.trashed else write(record)
        if result and (record.version == loaded.version or result.get("diff")):
            results.append(result)
        for warning in service.warnings:
            warnings.setdefault(warning, []).append(name)
        service.warnings = []
    for warning, names in warnings.items():
        service.warn(warning if len(names) == len(results) else _about(names, warning))
    # The undo must name a task that was written, and the first may have been as wanted already.
    written = (each.id for each in (first, *others) if service.load_even_if_trashed(each.id).version != each.version)
    combined = with_others(service, results, [each.id for each in others])
    return cast(W, {**combined, "undo": service.undo_calls(next(written, first.id))})


def with_others(service: TaskService, results: Sequence[W], other_ids: Sequence[int]) -> W:
    """The first result, with the others beside it. A person is told of each, and a model of what `also` lacks."""
    first, *rest = cast(Sequence[Json], results)
    more = [f"Likewise {counted(len(other_ids), 'more task')}, in also."] if other_ids else []
    for_model = [first["message"], *more, *(each["message"] for each in rest if each.get("next"))]
    message = Wording(" ".join(for_model), " ".join(plain_of(each["message"]) for each in results))
    also = brief_rows(service, [service.load_even_if_trashed(each) for each in other_ids])
    # The first task is read again, since a later write may have changed it. A delete's `data` is only true.
    data = first["data"] is True or service.view(service.load(first["data"]["id"]))
    following = {"next": service.view(service.load(first["next"]["id"]))} if first.get("next") else {}
    return cast(W, {**first, **following, "data": data, "message": message, "also": also})


def _about(names: list[str], warning: str) -> Wording:
    text = "Of " + joined(" and ", names) + ": " + warning
    return Wording(text, text.plain, warning.reason if isinstance(warning, Wording) else None)


@contextmanager
def _refusing_all(cause: str, field: str | None = None) -> Iterator[None]:
    try:
        yield
    except DayloomError as error:
        text = "No task was changed" + cause + ". " + Wording(str(error), error.plain)
        raise DayloomError(error.code, text, reason=error.reason, field=field or error.field, **error.details) from None
