"""The JSON that every call answers with."""

import json
from collections.abc import Mapping
from typing import Any, Generic, Literal, NotRequired, TypedDict, TypeVar

from dayloom_contract.undo import UndoneRecord
from dayloom_errors import DayloomError, Wording, plain_of

Json = dict[str, Any]  # Only for JSON whose shape is not known: a schema, or a call of a discovered tool.
D = TypeVar("D")
Diff = dict[str, dict[Literal["from", "to"], Any]]  # By field.

WORDINGS = "wordings"  # The key that `with_wordings` adds.

HTTP_STATUS = {
    "validation_error": 422,
    "not_found": 404,
    "conflict_error": 409,
    "unauthorized": 401,
    "forbidden": 403,
    "connection_error": 503,
    "server_error": 500,
    # Only for a client.
    "approval_required": 202,
    "rate_limited": 429,
}


class RowChange(TypedDict):
    change_id: str
    at: str
    by: str | None
    action: str
    diff: Diff


class RecordBase(TypedDict):
    """What a task, an event and a note all have."""

    id: int
    links: list[str]
    version: int
    source_key: str | None
    trashed: bool
    created_at: str
    updated_at: str
    created_by: str | None  # Null for what was written before there were authors.
    updated_by: str | None
    truncated: NotRequired[bool]  # In a listing, and for a note in any result.
    changes: NotRequired[list[RowChange]]  # In a listing with `changed_since` or `changed_by`. Newest first.
    more_changes: NotRequired[bool]  # Earlier ones match too.
    routine_state: NotRequired[str]  # Only for a routine, which keeps there what it needs to know of the record.


class Label(TypedDict):
    """A project, a tag or a folder."""

    name: str
    open: int  # How many open tasks have it, or how many notes.


class UndoCall(TypedDict):
    tool: str
    arguments: Json


def undo_call(noun: str, record_id: int, change_id: str) -> UndoCall:
    return UndoCall(tool=f"update_{noun}", arguments={f"{noun}_id": record_id, "undo": change_id})


class Result(TypedDict, Generic[D]):
    """A success. A failure is a DayloomError."""

    success: Literal[True]
    data: D
    message: str


class WriteResult(Result[D]):
    undo: list[UndoCall]
    created: NotRequired[bool]
    diff: NotRequired[Diff]
    skipped: NotRequired[list[UndoneRecord]]  # The first few, if a change was undone only in part.
    # The backend adds these to every tool's result.
    mails: NotRequired[list[str]]
    change_id: NotRequired[str | None]
    warnings: NotRequired[list[str]]


class ListResult(Result[list[D]]):
    next_cursor: str | None
    now: str
    timezone: str
    warnings: NotRequired[list[str]]


class Readiness(TypedDict):
    """What a process answers on /readyz."""

    ready: bool
    reason: NotRequired[str]  # Why it is not.
    damaged: NotRequired[bool]  # A service's database is damaged or gone, so waiting will not help.
    timezone: NotRequired[str]  # A service's.
    tools: NotRequired[int]  # From the gateway, for itself and for each service.
    services: NotRequired[dict[str, "Readiness"]]


class ToolDefinition(TypedDict):
    """A tool as MCP lists it."""

    name: str
    inputSchema: Json
    description: NotRequired[str]
    outputSchema: NotRequired[Json]
    annotations: NotRequired[Json]


def success(data: Any, message: str, **extra: Any) -> Json:
    return {"success": True, "data": data, "message": message, **extra}


def with_wordings(result: Mapping[str, Any]) -> Json:
    """JSON keeps only the model's wording, so a success for Dayloom's own page, commands or agent adds the person's."""
    texts = (result["message"], *result.get("warnings", ()))
    wordings = [(plain_of(each), each.reason if isinstance(each, Wording) else None) for each in texts]
    return {**result, WORDINGS: wordings}


def read_wordings(result: Json) -> Json:
    """The result as a host gets it, but with its message and each warning a `Wording` again."""
    if WORDINGS not in result:
        return result
    texts = (result["message"], *result.get("warnings", ()))
    message, *warnings = (Wording(text, *rest) for text, rest in zip(texts, result[WORDINGS], strict=True))
    read = {key: value for key, value in result.items() if key != WORDINGS}
    return read | {"message": message} | ({"warnings": warnings} if warnings else {})


def checked(result: Json) -> Json:
    """Return a success, and raise a failure."""
    if not result["success"]:
        raise DayloomError.from_result(result)
    return result


def is_result(value: object) -> bool:
    """Whether a reply from another process has the shape of a success or a failure."""
    if not isinstance(value, dict):
        return False
    if value.get("success") is True:
        return "data" in value and isinstance(value.get("message"), str)
    return value.get("success") is False and all(isinstance(value.get(key), str) for key in ("code", "error"))


def json_object(body: bytes) -> Json:
    """Another process's reply. It is empty if that is no JSON object."""
    try:
        value = json.loads(body)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def http_status(result: Json) -> int:
    return 200 if result["success"] else HTTP_STATUS.get(result["code"], 500)


_COMPACT = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False)


def compact(value: object) -> str:
    return _COMPACT.encode(value)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
