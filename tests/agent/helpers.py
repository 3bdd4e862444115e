import asyncio
import json
import threading
from contextlib import contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from dayloom_agent import Agent, AgentSession


def converse(settings, model, name, *messages):
    with Agent(settings, model=model) as agent:
        session = AgentSession(agent, name)
        for message in messages:
            session.undo() if message == "/undo" else session.invoke(message)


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
def relay(stack, after=lambda tool, body: body, before=lambda tool: True):
    """Stands before the gateway and notes each call.

    `before` may drop the call by giving False. `after` may change its answer, or drop it with None.
    """
    seen = []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"] or 0))
            request = json.loads(body or "{}")
            tool = request["method"] if self.path == "/mcp" else urlsplit(self.path).path.removeprefix("/api/tools/")
            seen.append((tool, self.client_address[1]))
            if not before(tool):
                self.close_connection = True
                return
            upstream = HTTPConnection(urlsplit(stack.url).netloc)
            upstream.request(self.command, self.path, body, {k: v for k, v in self.headers.items() if k != "Host"})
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

        do_GET = do_POST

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
