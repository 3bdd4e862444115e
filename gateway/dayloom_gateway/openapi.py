"""The OpenAPI description of /api, made from the discovered tools."""

from dayloom_contract import VERSION
from dayloom_contract.results import HTTP_STATUS, Json, ToolDefinition

_SUCCESS = {
    "type": "object",
    "required": ["success", "data", "message"],
    "properties": {
        "success": {"type": "boolean", "enum": [True]},
        "data": {"description": "The record, a list of records, or true for a delete."},
        "message": {"type": "string"},
        "undo": {"type": "array", "items": {"type": "object"}, "description": "The call that reverses a write."},
        "next_cursor": {"type": ["string", "null"], "description": "The cursor of a list's next page."},
    },
}
_FAILURE = {
    "type": "object",
    "required": ["success", "code", "error"],
    "properties": {
        "success": {"type": "boolean", "enum": [False]},
        "code": {"type": "string"},
        "error": {"type": "string"},
        "plain": {"type": "string", "description": "The error in a person's words, where those differ."},
        "reason": {"type": "string", "description": "A stable word for the cause."},
        "field": {"type": ["string", "null"], "description": "The argument at fault."},
    },
}


def describe(tools: list[ToolDefinition]) -> Json:
    statuses = {"200": "success"} | {str(status): code for code, status in HTTP_STATUS.items()}
    responses = {status: _response(code) for status, code in statuses.items()}
    paths = {
        f"/api/tools/{tool['name']}": {
            "post": {
                "operationId": tool["name"],
                "description": tool.get("description", ""),
                "requestBody": {"required": True, "content": {"application/json": {"schema": tool["inputSchema"]}}},
                "responses": responses,
            }
        }
        for tool in tools
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "Dayloom", "version": VERSION, "description": "Tasks, calendar and notes."},
        "paths": paths,
        "security": [{"token": []}],
        "components": {
            "schemas": {"Success": _SUCCESS, "Failure": _FAILURE},
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _response(code: str) -> Json:
    schema = {"$ref": f"#/components/schemas/{'Success' if code == 'success' else 'Failure'}"}
    return {"description": code, "content": {"application/json": {"schema": schema}}}
