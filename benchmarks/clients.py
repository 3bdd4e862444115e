"""The lightest client for each path, so that a client's own cost hides no server's. Each checks its answers."""

import json
import subprocess
from http.client import HTTPConnection
from urllib.parse import urlsplit

from dayloom_config.settings import bearer
from dayloom_contract.authors import author_headers
from dayloom_contract.results import Json, checked
from tests.support.http import TOKEN, initialize_message, rpc_headers, rpc_message

MODERN, HANDSHAKE = "2026-07-28", "2025-11-25"
_INITIALIZED = {"jsonrpc": "2.0", "method": "notifications/initialized"}


class Mcp:
    version = MODERN

    def send(self, message: Json) -> Json:
        raise NotImplementedError

    def greet(self) -> None:
        if self.version == HANDSHAKE:
            self.send(initialize_message(HANDSHAKE))
            self.send(_INITIALIZED)
        else:
            self.send(rpc_message("server/discover"))

    def tools(self) -> list[Json]:
        return self.send(rpc_message("tools/list", {}, self.version))["result"]["tools"]

    def call(self, name: str, arguments: Json) -> Json:
        reply = self.send(rpc_message("tools/call", {"name": name, "arguments": arguments}, self.version))
        return checked(json.loads(reply["result"]["content"][0]["text"]))

    def reconnect(self) -> None:
        self.close()
        self.greet()

    def close(self) -> None:
        raise NotImplementedError


class McpOverHttp(Mcp):
    def __init__(self, url: str, version: str = MODERN, token: str = TOKEN) -> None:
        self._authorization = bearer(token)
        self.version = version
        self._connection = HTTPConnection(urlsplit(url).netloc)
        self._session: dict[str, str] = {}
        self.greet()

    def send(self, message: Json) -> Json:
        headers = rpc_headers(message["method"], message.get("params", {}).get("name"), self.version)
        headers |= {"Content-Type": "application/json", **self._authorization, **self._session}
        try:
            self._connection.request("POST", "/mcp", json.dumps(message).encode(), headers)
            response = self._connection.getresponse()
        except ConnectionError:  # A baseline closes a connection that was idle for five seconds.
            self._connection.close()
            return self.send(message)
        body = response.read()
        if session := response.headers["Mcp-Session-Id"]:
            self._session = {"Mcp-Session-Id": session}
        if response.headers.get_content_type() == "text/event-stream":
            body = body.rpartition(b"\ndata:")[2] or body.removeprefix(b"data:")
        return json.loads(body) if body else {}

    def close(self) -> None:
        self._connection.close()
        self._session = {}


class McpOverPipes(Mcp):
    version = HANDSHAKE

    def __init__(self, command: list[str], environment: dict[str, str]) -> None:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(command, env=environment, **pipes)
        self.greet()

    def send(self, message: Json) -> Json:
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()
        return json.loads(self.process.stdout.readline()) if "id" in message else {}

    def close(self) -> None:
        self.process.communicate()


class Api:
    def __init__(self, url: str, author: str | None = None) -> None:
        self._connection = HTTPConnection(urlsplit(url).netloc)
        self._headers = {**bearer(TOKEN), **author_headers(author, None)}

    def call(self, name: str, arguments: Json) -> Json:
        self._connection.request("POST", f"/api/tools/{name}", json.dumps(arguments).encode(), self._headers)
        return checked(json.load(self._connection.getresponse()))

    def close(self) -> None:
        self._connection.close()
