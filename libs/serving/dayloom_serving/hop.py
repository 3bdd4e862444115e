"""A service's quick answer to the gateway's own MCP requests.

The gateway's MCP server has checked the host's message, and the gateway wrote this one itself. A second pass through
FastMCP would cost more than most queries. The guard and `Calls` are the same as for any other request, and a service
that does not know the header answers as usual.
"""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import request_response
from starlette.types import ASGIApp, Receive, Scope, Send

from dayloom_contract.results import Json, compact, json_object
from dayloom_errors import invalid
from dayloom_serving.calls import Calls
from dayloom_serving.guard import current_caller, respond

HOP_HEADER = "Dayloom-Hop"
_SENT = HOP_HEADER.lower().encode(), b"1"


def with_quick_hop(calls: Calls, ordinary: ASGIApp) -> ASGIApp:
    async def answer(request: Request) -> Response:
        message, caller = json_object(await request.body()), current_caller.get()
        result: Json
        match message:
            case {"method": "tools/call", "params": {"name": str(name), "arguments": dict(arguments)}}:
                called = await calls.call(name, arguments, caller)
                result = {"content": [{"type": "text", "text": compact(called)}], "isError": not called["success"]}
            case {"method": "tools/list"}:
                result = {"tools": await calls.listed(caller)}
            case _:
                return respond(invalid(f"The header {HOP_HEADER} is only for the gateway. Leave it out.").result())
        reply = {"jsonrpc": "2.0", "id": message.get("id"), "result": result}
        return Response(compact(reply), media_type="application/json")

    quick = request_response(answer)

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        is_quick = scope.get("path") == "/mcp" and scope["method"] == "POST" and _SENT in scope["headers"]
        await (quick if is_quick else ordinary)(scope, receive, send)

    return app
