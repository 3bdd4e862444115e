"""The JSON that every call answers with, and the errors that become it."""

import json
from typing import Any

Json = dict[str, Any]

HTTP_STATUS = {
    "validation_error": 422,
    "not_found": 404,
    "conflict_error": 409,
    "unauthorized": 401,
    "forbidden": 403,
    "connection_error": 503,
    "server_error": 500,
}


class DayloomError(Exception):
    """A failure whose text is fit to show to the caller."""

    def __init__(self, code: str, error: str, **details: Any) -> None:
        super().__init__(error)
        self.code = code
        self.details = details

    def result(self) -> Json:
        return {"success": False, "code": self.code, "error": str(self), **self.details}


class StartupError(Exception):
    """Why a process cannot start or go on, in a sentence or two for its operator."""


def invalid(error: str) -> DayloomError:
    return DayloomError("validation_error", error)


def not_found(error: str) -> DayloomError:
    return DayloomError("not_found", error)


def conflict(error: str, **details: Any) -> DayloomError:
    return DayloomError("conflict_error", error, **details)


def success(data: Any, message: str, **extra: Any) -> Json:
    return {"success": True, "data": data, "message": message, **extra}


def checked(result: Json) -> Json:
    """Return a success, and raise a failure."""
    if not result["success"]:
        details = {key: value for key, value in result.items() if key != "success"}
        raise DayloomError(**details)
    return result


def is_result(value: object) -> bool:
    """Whether a reply from another process has the shape of a success or a failure."""
    if not isinstance(value, dict):
        return False
    if value.get("success") is True:
        return "data" in value and isinstance(value.get("message"), str)
    return value.get("success") is False and all(isinstance(value.get(key), str) for key in ("code", "error"))


def http_status(result: Json) -> int:
    return 200 if result["success"] else HTTP_STATUS.get(result["code"], 500)


def compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def quoted(value: object, limit: int = 60) -> str:
    """A caller's value, short and escaped, for use inside a sentence."""
    text = compact(value).encode(errors="backslashreplace").decode()
    return text if len(text) <= limit else text[:limit] + "…"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
