"""A file's logical lines: unfolded, and decoded as their parameters say."""

import base64
import quopri
import re
from collections.abc import Iterator
from functools import partial
from typing import IO

from dayloom_errors import invalid, quoted

LONGEST_LINE = 1_000_000
HEAD = re.compile(r'([A-Za-z0-9_-]++)[ \t]*+(?:;(?:[^":]++|"[^"]*+")*+)?:')  # A name and its parameters.
# vCalendar may leave out `ENCODING=`.
_ENCODING = re.compile(r';(?:ENCODING=)?"?(QUOTED-PRINTABLE|BASE64|(?<==)B|[78]BIT)"?(?=[;:])', re.IGNORECASE)
_CHARSET = re.compile(r';CHARSET="?([^;:"]*)"?', re.IGNORECASE)
_BINARY = re.compile(r";VALUE=BINARY", re.IGNORECASE)
_UNQUOTED_ZONE = re.compile(r'^([\w-]+;TZID=)([^":;]*+:[^";]*)(?=:[0-9]{8}T[0-9]{6}[0-9TZ,]*$)')
_TEXTS = ("SUMMARY", "DESCRIPTION", "LOCATION", "CATEGORIES", "COMMENT")
_RAW_BYTE = re.compile("[\udc80-\udcff]")


def unfolded(stream: IO[str]) -> Iterator[tuple[int, str]]:
    """Each logical line, with the number of the line where it begins. An overlong one is cut just past the limit.

    The stream decodes with `surrogateescape`, since a line may name its own CHARSET. Raises UnicodeError for bytes
    that are not text.
    """
    start, size, printable, continued = 0, 0, False, False
    pieces: list[str] = []
    for number, line in enumerate(iter(partial(stream.readline, LONGEST_LINE + 1), ""), 1):
        rest = line
        while len(rest) > LONGEST_LINE and not rest.endswith("\n"):
            rest = stream.readline(LONGEST_LINE + 1)
        line = line.removesuffix("\n")
        if continued and not line.startswith("END:V"):
            pass
        elif pieces and line.startswith((" ", "\t")):
            line = line[1:]
        elif line := line.lstrip("\ufeff \t"):
            if pieces:
                yield start, _joined(pieces, size)
            start, size, pieces = number, 0, []
            printable = ";" in line and "QUOTED-PRINTABLE" in line.partition(":")[0].upper()
        # In quoted-printable text, a line that ends in `=` goes on in the next, which is not indented.
        if continued := printable and line.endswith("="):
            line = line[:-1]
        if line and size <= LONGEST_LINE:
            pieces.append(line)
            size += len(line)
    if pieces:
        yield start, _joined(pieces, size)


def _joined(pieces: list[str], size: int) -> str:
    line = "".join(pieces)
    if line.isascii() or not _RAW_BYTE.search(line):
        return line
    # Some programs fold a line in the middle of a character, as RFC 5545 warns.
    head = HEAD.match(line)
    charset = _CHARSET.search(head[0]) if head else None
    try:
        data = line.encode(errors="surrogateescape")
        return data.decode(charset[1] if charset else "utf-8", "ignore" if size > LONGEST_LINE else "strict")
    except (LookupError, ValueError):
        raise UnicodeError from None


def decoded(line: str) -> str:
    """The line as plain text, without ENCODING and CHARSET. An attachment stays as it is."""
    if not (head := HEAD.match(line)):
        return line
    if line.count(":") > 1 and "TZID" in line and _UNQUOTED_ZONE.match(line):  # Such as `(UTC+01:00) Amsterdam`.
        return _UNQUOTED_ZONE.sub(r'\1"\2"', line)
    found, charset = _ENCODING.search(head[0]), _CHARSET.search(head[0])
    encoding, name, value = found[1].upper() if found else "", head[1].upper(), line[head.end() :]
    if not (found or charset) or (encoding in ("BASE64", "B") and name not in _TEXTS) or len(line) > LONGEST_LINE:
        return line
    if encoding and not encoding.endswith("BIT"):
        text_encoding = charset[1] if charset else "UTF-8"
        try:
            data = quopri.decodestring(value.encode(text_encoding)) if encoding[0] == "Q" else _from_base64(value)
            value = re.sub(r"\r\n?|\n", r"\\n", data.decode(text_encoding))
            value.encode()  # Some encodings can give half a character.
        except (LookupError, ValueError):
            raise invalid(
                f"Its {name} is not {quoted(text_encoding)} text in {encoding}. Correct the line's CHARSET or ENCODING."
            ) from None
    return _BINARY.sub("", _CHARSET.sub("", _ENCODING.sub("", head[0]))) + value


def _from_base64(value: str) -> bytes:
    return base64.b64decode("".join(value.split()), validate=True)
