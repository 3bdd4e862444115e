"""Answering operations. Each process lists its handlers, and this gives each a route."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter, ValidationError
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from dayloom_contract.operations import Operation
from dayloom_contract.results import json_object, success
from dayloom_errors import invalid
from dayloom_serving.guard import check_may_write, respond
from dayloom_serving.stopping import unless_stopping, while_wanted

C = TypeVar("C")  # What a process gives its handlers, such as a service's backend.
R = TypeVar("R")


@dataclass(frozen=True)
class Handler(Generic[C]):
    """Use it as it is where the answer is a stream, and else through `answered`."""

    kind: type[Operation[Any]]
    answer: Callable[[C, Any, Request], Awaitable[Response]]


def answered(kind: type[Operation[R]], work: Callable[[C, Any], Awaitable[R]]) -> Handler[C]:
    """The work is cancelled if its caller leaves, so a write that has not been committed by then is not made."""

    async def answer(context: C, asked: Operation[R], request: Request) -> Response:
        running = while_wanted(request, work(context, asked))
        return respond(
            success(await (unless_stopping(request, running) if kind.effect == "wait" else running), "Done.")
        )

    return Handler(kind, answer)


def operation_routes(prefix: str, context: C, handlers: Iterable[Handler[C]]) -> list[Route]:
    async def dispatch(handler: Handler[C], request: Request) -> Response:
        if handler.kind.effect == "write":
            check_may_write()
        arguments = request.query_params.get("arguments", "").encode() if handler.kind.uploads else await request.body()
        return await handler.answer(context, _read(handler.kind, arguments), request)

    return [Route(f"{prefix}/{each.kind.route()}", partial(dispatch, each), methods=["POST"]) for each in handlers]


def _read(kind: type, arguments: bytes) -> Any:
    try:
        return _adapter(kind).validate_python(json_object(arguments))
    except ValidationError as error:
        problem = error.errors()[0]
        field = str(problem["loc"][0]) if problem["loc"] else None
        raise invalid(f"The {field or 'request'} cannot be used. {problem['msg']}.", field) from None


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    """Made on first use, so that a start does not pay for it."""
    return TypeAdapter(kind)
