"""Bridge an MCP host's standard input and output to Dayloom's gateway.

This file needs only Python 3.8 or newer, so it can be copied to a machine without Dayloom:

    python3 bridge.py [URL]

It reads DAYLOOM_URL if no URL is given, and DAYLOOM_TOKEN, which should be a client's. With the owner's token,
DAYLOOM_CLIENT is the author of the host's changes.
"""

from __future__ import annotations

import base64
import json
import os
import re
import socket
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from typing import Any, BinaryIO
from urllib.parse import quote, urlsplit

DEFAULT_URL = "http://127.0.0.1:8700/mcp"
LONGEST_LINE = 8 * 2**20  # The gateway's limit for a request.
TIMEOUT_SECONDS = 60  # Longer than a write waits for its turn.
PARSE_ERROR, INVALID_REQUEST, GATEWAY_ERROR = -32700, -32600, -32000

_VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
_NAMED_BY = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}
_SUBSCRIBE = "subscriptions/listen"  # Its answer is a stream that never ends.


class Failure(Exception):
    """Why a request has no answer from the gateway."""


class Bridge:
    def __init__(self, url: str, token: str | None, output: BinaryIO, label: str | None = None) -> None:
        self._url = url
        self._token = token
        self._output = output
        self._label = label
        self._writing = threading.Lock()
        self._version: str | None = None  # As agreed by `initialize`. Newer requests each carry their own.
        self._cancelled: list[object] = []
        self._waiting: dict[socket.socket, object] = {}  # The id of the request on each open connection.

    def run(self, source: BinaryIO) -> None:
        """Returns once the input has ended and every request that was read is answered."""
        with ThreadPoolExecutor(16) as pool:
            for line in self._lines(source):
                message = self._parse(line)
                method = message.get("method")
                if method == "initialize":
                    # The gateway keeps no sessions, so each later request must say who sends it.
                    self._label = self._label or _member(_member(message, "params"), "clientInfo").get("name")
                    self._relay(line, message)  # Later requests need its answer.
                elif method == _SUBSCRIBE:
                    threading.Thread(target=self._relay, args=(line, message), daemon=True).start()
                elif method == "notifications/cancelled":
                    self._cancel(_member(message, "params").get("requestId"))
                elif isinstance(method, str):
                    pool.submit(self._relay, line, message)

    def _lines(self, source: BinaryIO) -> Iterator[bytes]:
        while line := source.readline(LONGEST_LINE + 1):
            if len(line) > LONGEST_LINE:  # Skip it, but look for its id at both ends, so the host gets an answer.
                start = re.match(rb'[^\[]{0,200}?"id"\s*:\s*(\d+|"[\w-]*")', line)
                end = line
                while not end.endswith(b"\n") and (more := source.readline(2**16)):
                    end = end[-100:] + more
                found = start or re.search(rb'"id"\s*:\s*(\d+|"[\w-]*")\s*}\s*$', end[-100:])
                self._fail(json.loads(found[1]) if found else None, INVALID_REQUEST, "A request may be at most 8 MiB.")
            elif line.strip():
                yield line

    def _parse(self, line: bytes) -> dict[str, Any]:
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            self._fail(None, PARSE_ERROR, "That line is not JSON.")
            return {}
        if isinstance(message, dict) and (isinstance(message.get("method"), str) or {"result", "error"} & set(message)):
            return message
        request_id = message.get("id") if isinstance(message, dict) else None
        self._fail(request_id, INVALID_REQUEST, "Send one JSON-RPC request on each line.")
        return {}

    def _cancel(self, request_id: object) -> None:
        """Hanging up tells the gateway to give up a write that still waits for its turn."""
        self._cancelled = [*self._cancelled[-99:], request_id]
        for connection, its_id in self._waiting.copy().items():
            if its_id == request_id:
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)

    def _is_cancelled(self, message: dict[str, Any]) -> bool:
        return "id" in message and message["id"] in self._cancelled

    def _relay(self, line: bytes, message: dict[str, Any]) -> None:
        try:
            for reply in self._exchange(line, message):
                if message["method"] == "initialize":
                    self._version = _member(reply, "result").get("protocolVersion")
                if "method" in reply:
                    self._write(reply)
                elif "id" in message:
                    self._write({**reply, "id": message["id"]})  # A refusal before parsing has no id.
                    return
            raise Failure("Dayloom's gateway gave no answer.")
        except Failure as failure:
            if "id" in message and not self._is_cancelled(message):
                self._fail(message["id"], GATEWAY_ERROR, str(failure))

    def _exchange(self, line: bytes, message: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """Each request has its own connection and is sent once, so a restart never repeats a write."""
        address = urlsplit(self._url)
        kind = HTTPSConnection if address.scheme == "https" else HTTPConnection
        timeout = None if message["method"] == _SUBSCRIBE else TIMEOUT_SECONDS
        with closing(kind(address.netloc, timeout=timeout)) as connection:
            try:
                connection.connect()
            except OSError as error:
                raise Failure(
                    f"Dayloom's gateway at {self._url} cannot be reached ({error.strerror or error}). "
                    "Start it with `dayloom up` or `docker compose up`."
                ) from None
            self._waiting[opened := connection.sock] = message.get("id")
            try:
                if not self._is_cancelled(message):
                    connection.request("POST", address.path, line, self._headers(message))
                    yield from _replies(connection.getresponse())
            except (OSError, HTTPException, ValueError):
                raise Failure(
                    f"Dayloom's gateway at {self._url} gave no proper answer. "
                    "If this was a change, check whether it was made before you send it again."
                ) from None
            finally:
                del self._waiting[opened]

    def _headers(self, message: dict[str, Any]) -> dict[str, str]:
        params, method = _member(message, "params"), message["method"]
        handshake = None if method == "initialize" else self._version
        headers = {
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            "Authorization": self._token and f"Bearer {self._token}",
            "MCP-Protocol-Version": _member(params, "_meta").get(_VERSION_KEY, handshake),
            "Dayloom-Client": isinstance(self._label, str) and quote(self._label[:200], errors="replace"),
            "Mcp-Method": method,
            "Mcp-Name": params.get(_NAMED_BY.get(method, "")),
        }
        return {name: _header_value(value) for name, value in headers.items() if value and isinstance(value, str)}

    def _fail(self, request_id: object, code: int, text: str) -> None:
        self._write({"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": text}})

    def _write(self, message: dict[str, Any]) -> None:
        with self._writing:
            self._output.write(json.dumps(message, separators=(",", ":")).encode() + b"\n")
            self._output.flush()


def _replies(response: HTTPResponse) -> Iterator[dict[str, Any]]:
    if response.status == 202:
        return
    if response.headers.get_content_type() == "text/event-stream":
        yield from (json.loads(line[5:]) for line in response if line.startswith(b"data:") and line[5:].strip())
        return
    reply = json.load(response)
    if isinstance(reply, dict) and isinstance(reply.get("error"), str):
        raise Failure(reply["error"])  # The gateway's own refusal, such as of a wrong token.
    if not isinstance(reply, dict) or "jsonrpc" not in reply:
        raise ValueError
    yield reply


def _member(value: dict[str, Any], name: str) -> dict[str, Any]:
    member = value.get(name)
    return member if isinstance(member, dict) else {}


def _header_value(text: str) -> str:
    """MCP's encoding for a value that a header cannot hold as it is."""
    if re.fullmatch(r"[ -~]*", text) and text == text.strip() and not text.startswith("=?base64?"):
        return text
    return f"=?base64?{base64.b64encode(text.encode(errors='replace')).decode()}?="


def run(url: str, token: str | None) -> None:
    Bridge(url, token, sys.stdout.buffer, os.environ.get("DAYLOOM_CLIENT")).run(sys.stdin.buffer)


if __name__ == "__main__":
    given = sys.argv[1] if len(sys.argv) > 1 else os.environ.get("DAYLOOM_URL") or DEFAULT_URL
    if not re.fullmatch(r"https?://(\[[0-9a-f:]+\]|[\w.-]+)(:\d+)?/\S*", given):
        sys.exit(f"The gateway's URL must look like {DEFAULT_URL}.")
    run(given, os.environ.get("DAYLOOM_TOKEN") or os.environ.get("DAYLOOM_READ_TOKEN"))
