"""Whether a person is there to ask, and keeping their own decisions from an assistant that can run commands."""

import io
import os
import sys
from contextlib import suppress
from typing import IO, Any

from dayloom_errors import DayloomError


def is_terminal(stream: IO[str]) -> bool:
    """On Windows the null device passes `isatty` too, but only a console has a mode."""
    if sys.platform == "win32" and stream.isatty():
        import ctypes
        import msvcrt

        with suppress(io.UnsupportedOperation):  # A stream that is no file, such as an editor's, is taken at its word.
            handle = ctypes.c_void_p(msvcrt.get_osfhandle(stream.fileno()))
            return bool(ctypes.windll.kernel32.GetConsoleMode(handle, ctypes.byref(ctypes.c_ulong())))
    return stream.isatty()


def has_terminal() -> bool:
    return is_terminal(sys.stdin)


def is_script() -> bool:
    """A script of the owner's has DAYLOOM_TOKEN in its environment. No refusal says so to a model."""
    return not has_terminal() and bool(os.environ.get("DAYLOOM_TOKEN"))


def require_person(action: str, outcome: str = "Nothing was changed.", **details: Any) -> None:
    if not (has_terminal() or is_script()):
        raise DayloomError(
            "forbidden",
            f"{action} is for the person to do, in a terminal of their own or on Dayloom's page. {outcome} "
            "If you are an assistant, leave it to them.",
            reason="needs_person",
            **details,
        )
