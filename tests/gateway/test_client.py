"""The commands' client, against a server that answers as each test says."""

import io
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from dayloom_client.gateway import GatewayClient
from dayloom_client.transfer import download, upload
from dayloom_contract.operations import ExportRecords, ImportFiles
from dayloom_contract.results import compact, success
from dayloom_errors import DayloomError
from tests.support.processes import free_port

DONE = compact(success({"title": "One\u2028two"}, "Done.")).encode()
PROGRESS = json.dumps({"stage": "Reading", "done": 1, "total": 2}).encode() + b"\n"


class Scripted(BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests += 1
        self.wfile.write(self.server.replies.pop(0))

    do_POST = do_GET


def reply(body, status=200, missing=0):
    headers = f"Location: /\r\nX-Records: 1\r\nContent-Length: {len(body) + missing}"
    return f"HTTP/1.1 {status} Any\r\n{headers}\r\n\r\n".encode() + body


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Scripted) as running:
        running.requests, running.client = 0, GatewayClient(f"http://127.0.0.1:{running.server_port}/mcp")
        threading.Thread(target=running.serve_forever, args=[0.01]).start()
        yield running
        running.shutdown()


@pytest.mark.parametrize("answer", [b"", reply(b"", 307), reply(b"<html>"), reply(DONE, missing=1)])
def test_a_call_without_a_whole_answer_is_unknown_and_sent_once(server, answer):
    server.replies = [answer, reply(DONE)]
    assert (server.client.result("write", {})["outcome"], server.requests) == ("unknown", 1)


def test_a_call_that_cannot_connect_is_not_applied():
    result = GatewayClient(f"http://127.0.0.1:{free_port()}/mcp").result("write", {})
    assert (result["outcome"], "cannot be reached (Connection refused)" in result["error"]) == ("not_applied", True)


def test_a_proxy_in_the_environment_is_not_used(server, monkeypatch):
    for name, value in {"http_proxy": f"http://127.0.0.1:{free_port()}", "no_proxy": ""}.items():
        monkeypatch.setenv(name, value)
    server.replies = [reply(DONE)]
    assert server.client.call("write")["message"] == "Done."


def test_an_upload_gives_the_result_that_follows_its_progress(server):
    server.replies = [reply(PROGRESS + DONE + b"\n")]
    assert upload(server.client, ImportFiles(service="notes"), b"file") == {"title": "One\u2028two"}


def test_a_transfer_that_is_cut_short_fails(server):
    server.replies = [reply(PROGRESS, missing=1), reply(b"half", missing=1)]
    with pytest.raises(DayloomError, match="all of its changes or none"):
        upload(server.client, ImportFiles(service="notes"), b"file")
    with pytest.raises(DayloomError, match="stopped answering"):
        download(server.client, ExportRecords(service="notes", format="json"), io.BytesIO())
