"""Logging that never holds a user's text or a token."""

import logging
import secrets
import sys
import traceback
from typing import Any

from dayloom_errors import DayloomError, Wording

log = logging.getLogger("dayloom")


class _Formatter(logging.Formatter):
    def formatException(self, ei: Any) -> str:
        # An exception's message can quote what it choked on, so only its type and place are written.
        return "".join(traceback.format_tb(ei[2])) + type(ei[1]).__name__


def start_logging(process: str) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Formatter(f"%(asctime)s {process} %(levelname)s %(message)s", "%Y-%m-%dT%H:%M:%S%z"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    log.setLevel(logging.INFO)
    # The MCP libraries quote the requests that they refuse.
    for name in ("fastmcp", "mcp"):
        library = logging.getLogger(name)
        library.handlers.clear()
        library.setLevel(logging.CRITICAL)


def reported(error: Exception) -> DayloomError:
    """The error to show. A fault of ours or of the database is logged, under a reference that both carry."""
    if isinstance(error, DayloomError) and error.code != "server_error":
        return error
    reference = secrets.token_hex(4)
    if isinstance(error, DayloomError):
        known = error
        log.error("reference=%s %s", reference, known)
    else:
        known = DayloomError("server_error", "Dayloom hit an internal error.")
        log.error("reference=%s %s", reference, known, exc_info=error)
    text = Wording(str(known), known.plain) + f" The log has it under reference {reference}."
    return DayloomError("server_error", text, reason=known.reason, **known.details)
