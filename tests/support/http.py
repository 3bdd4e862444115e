"""Plain HTTP and raw MCP requests, with nothing forgiven. They have the owner's token, unless told otherwise."""

import json
from contextlib import closing
from dataclasses import dataclass
from email.message import Message
from http.client import HTTPConnection
from urllib.parse import urlsplit

from mcp_types.version import LATEST_PROTOCOL_VERSION, MODERN_PROTOCOL_VERSIONS

TOKEN = "full-token-0123456789"  # The owner's, in every Dayloom that a test starts with no other.


@dataclass
class Reply:
    status: int
    headers: Message
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    @property
    def json(self):
        return json.loads(self.body)


def request(url, body=None, *, method=None, token=TOKEN, headers=None):
    address = urlsplit(url)
    sent = {"Content-Type": "application/json", **({"Authorization": f"Bearer {token}"} if token else {})}
    with closing(HTTPConnection(address.netloc, timeout=30)) as connection:
        connection.request(
            method or ("GET" if body is None else "POST"),
            url.partition(address.netloc)[2],
            json.dumps(body).encode() if isinstance(body, dict | list) else body,
            sent | (headers or {}),
        )
        with connection.getresponse() as response:
            return Reply(response.status, response.headers, response.read())


def cookie_from(link, as_browser=False):
    """The cookie that a link gives. A browser's opens nothing but the shell, unless the key comes with it."""
    return (
        request(link, token=None, headers={"Sec-Fetch-Mode": "navigate"} if as_browser else {})
        .headers["Set-Cookie"]
        .partition(";")[0]
    )


def rpc_message(method, params=None, version=LATEST_PROTOCOL_VERSION, request_id=1):
    params = dict(params or {})
    if version in MODERN_PROTOCOL_VERSIONS:
        params["_meta"] = {
            "io.modelcontextprotocol/protocolVersion": version,
            "io.modelcontextprotocol/clientCapabilities": {},
        }
    return {"jsonrpc": "2.0", "id": request_id, "method": method, "params": params}


def rpc_headers(method, name=None, version=LATEST_PROTOCOL_VERSION):
    headers = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": version, "Mcp-Method": method}
    return headers | ({"Mcp-Name": name} if name else {})


def initialize_message(version):
    params = {"protocolVersion": version, "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    return rpc_message("initialize", params, version, request_id=0)


def rpc(url, method, params=None, *, version=LATEST_PROTOCOL_VERSION, token=TOKEN):
    headers = rpc_headers(method, (params or {}).get("name"), version)
    return request(url, rpc_message(method, params, version), token=token, headers=headers)


def list_tools(url, **options):
    return rpc(url, "tools/list", **options).json["result"]["tools"]


def call_tool(url, name, arguments, **options):
    """The tool's JSON, once its MCP wrapping has been checked."""
    result = rpc(url, "tools/call", {"name": name, "arguments": arguments}, **options).json["result"]
    (block,) = result["content"]
    answer = json.loads(block["text"])
    assert result.get("isError", False) != answer["success"]
    assert result.get("structuredContent") == (answer if answer["success"] else None)
    return answer
