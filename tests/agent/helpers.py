import asyncio
import json
import threading
from contextlib import contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


def titles(client, kind, **filters):
    return sorted(record["title"] for record in client.records(f"list_{kind}s", **filters))


def add_tasks(client, *names):
    for name in names:
        client.call("create_task", title=name)


def statuses(result):
    return [step["tool_status"] for step in result["steps"]]


def events_of(session, text, **options):
    async def collect():
        return [event async for event in session.astream(text, **options)]

    return asyncio.run(collect())


@contextmanager
def relay(stack, after=lambda tool, body: body):
    """Stands before the gateway and notes each call. `after` may change its answer, or drop it with None."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            request = json.loads(body)
            tool = request["params"].get("name", request["method"])
            seen.append((tool, self.client_address[1]))
            upstream = HTTPConnection(urlsplit(stack.url).netloc)
            upstream.request("POST", "/mcp", body, {k: v for k, v in self.headers.items() if k != "Host"})
            answer = after(tool, upstream.getresponse().read())
            upstream.close()
            if answer is None:
                self.close_connection = True
                return
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", len(answer))
            self.end_headers()
            self.wfile.write(answer)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield (
                stack.settings.model_copy(update={"url": f"http://127.0.0.1:{server.server_port}/mcp"}),
                seen,
            )
        finally:
            server.shutdown()
