"""Real CalDAV servers as processes on loopback, a plain client of theirs, and a proxy that can misbehave."""

import base64
import re
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import quote, unquote
from xml.sax.saxutils import escape

from icalendar import Calendar

from tests.support import cyrus
from tests.support.http import Reply, request
from tests.support.processes import free_port, status_of
from tests.support.stack import eventually
from tests.support.systems import IS_WINE

PASSWORD = "app-pässword 0123"
USERS = [f"user{number}@example.org" for number in range(400)]
# Wine claims to make a symbolic link and makes none, so Radicale's check for them would end it at its start.
_RADICALE_ON_WINE = """
from radicale import __main__, pathutils
pathutils.path_supports_symlink = lambda path: False
__main__.run()
"""


@dataclass
class Server:
    kind: str
    url: str
    _users: object
    cyrus: object = None

    def new_phone(self):
        """The client of a user who has no collection yet."""
        if self.kind == "radicale":
            user = next(self._users)
            phone = Phone(self.url, user, f"/{user}/")
            phone.request("PROPFIND", phone.home, Depth="0")  # It makes the user's folder.
            return phone
        if self.cyrus:
            user = self.cyrus.new_user()
            return Phone(self.url, user, f"/dav/calendars/user/{user}/", cyrus.PASSWORD)
        phone = Phone(self.url, None, "/user/calendars/")
        for href in phone.hrefs(phone.home):
            phone.request("DELETE", href)
        return phone


@contextmanager
def running_server(kind, folder):
    if kind == "cyrus":
        with cyrus.running_cyrus() as found:
            yield Server(kind, found.url, None, found)
        return
    folder.mkdir(parents=True, exist_ok=True)
    port = free_port()
    (folder / "users").write_text("".join(f"{user}:{PASSWORD}\n" for user in USERS), encoding="utf-8")
    options = {
        "radicale": [
            *("--config", "", "--hosts", f"127.0.0.1:{port}", "--storage-filesystem-folder", folder / "data"),
            *("--auth-type", "htpasswd", "--auth-htpasswd-filename", folder / "users"),
            *("--auth-htpasswd-encryption", "plain", "--auth-delay", "0", "--logging-level", "warning"),
        ],
        "xandikos": [
            *("serve", "-d", folder / "data", "--state-dir", folder / "state", "--defaults"),
            *("-l", "127.0.0.1", "-p", str(port)),
        ],
    }
    program = ("-c", _RADICALE_ON_WINE) if IS_WINE and kind == "radicale" else ("-m", kind)
    with (folder / "log").open("a") as log:
        process = subprocess.Popen([sys.executable, *program, *options[kind]], stdout=log, stderr=log)
    try:
        url = f"http://127.0.0.1:{port}"
        eventually(lambda: status_of(f"{url}/") or process.poll() is not None, 60)
        assert process.poll() is None, (folder / "log").read_text()
        yield Server(kind, url, iter(USERS))
    finally:
        process.kill()
        process.wait()


class Phone:
    """Reads and writes a server's items as they are, with no code of Dayloom's."""

    _numbers = count()

    def __init__(self, url, user, home, password=PASSWORD):
        self.url, self.user, self.home, self.password = url, user, home, password

    def request(self, method, path, body="", **headers):
        secret = base64.b64encode(f"{self.user}:{self.password}".encode()).decode()
        headers = {"Content-Type": "text/xml", **headers, **({"Authorization": f"Basic {secret}"} if self.user else {})}
        return request(self.url + path, body.encode(), method=method, headers=headers)

    def make(self, name, *components):
        path = f"{self.home}c{next(self._numbers)}/"
        kinds = "".join(f'<C:comp name="{each}"/>' for each in components or ["VEVENT"])
        body = (
            '<C:mkcalendar xmlns="DAV:" xmlns:C="urn:ietf:params:xml:ns:caldav"><set><prop>'
            f"<displayname>{escape(name)}</displayname>"
            f"<C:supported-calendar-component-set>{kinds}</C:supported-calendar-component-set>"
            "</prop></set></C:mkcalendar>"
        )
        assert self.request("MKCALENDAR", path, body).status == 201
        return path

    def hrefs(self, collection):
        listing = self.request(
            "PROPFIND", collection, '<propfind xmlns="DAV:"><prop><getetag/></prop></propfind>', Depth="1"
        )
        return [each for each in map(unquote, re.findall(r"href>([^<]+)</", listing.text)) if each != collection]

    def put(self, href, text):
        reply = self.request("PUT", href, text, **{"Content-Type": "text/calendar"})
        assert reply.status in (200, 201, 204), reply.text

    def get(self, href):
        return re.sub(r"\r?\n[ \t]", "", self.request("GET", href).text)

    def edit(self, href, old, new):
        text = self.get(href)
        assert old in text, text
        self.put(href, text.replace(old, new.replace("|", "\r\n")))

    def delete(self, href):
        assert self.request("DELETE", href).status in (200, 204)

    def move(self, href, collection):
        """As most apps do it."""
        text = self.get(href)
        self.delete(href)
        self.put(moved := collection + quote(href.rpartition("/")[2]), text)
        return moved

    def items(self, collection):
        """Each item's events or tasks, by its href."""
        parsed = {href: Calendar.from_ical(self.get(href)) for href in self.hrefs(collection)}
        return {href: [*each.events, *each.todos] for href, each in parsed.items()}

    def titles(self, collection):
        return sorted(str(parts[0]["SUMMARY"]) for parts in self.items(collection).values())

    def href_of(self, collection, title):
        (href,) = (href for href, parts in self.items(collection).items() if parts[0]["SUMMARY"] == title)
        return href


@dataclass
class Seen:
    method: str
    path: str
    headers: dict
    body: bytes


class Proxy:
    """`answer(seen, forward)` gives the reply to each request. None closes the connection with no reply."""

    def __init__(self, target=None):
        self.seen = []
        self.answer = self.pass_on = lambda seen, forward: forward()
        proxy = self

        class Handler(BaseHTTPRequestHandler):
            def handle_any(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                proxy.seen.append(seen := Seen(self.command, self.path, dict(self.headers), body))
                found = proxy.answer(
                    seen, lambda: request(target + seen.path, seen.body, method=seen.method, headers=seen.headers)
                )
                with suppress(OSError):
                    if found:
                        self.send_response(found.status)
                        for name, value in found.headers.items():
                            if name.lower() not in (
                                "content-length",
                                "transfer-encoding",
                                "connection",
                                "date",
                                "server",
                            ):
                                self.send_header(name, value)
                        self.send_header("Content-Length", str(len(found.body)))
                        self.end_headers()
                        self.wfile.write(found.body)

            def parse_request(self):
                is_sound = super().parse_request()
                if is_sound:
                    del self.headers["Accept-Encoding"]
                return is_sound

            do_GET = do_POST = do_PUT = do_DELETE = do_MOVE = do_OPTIONS = do_PROPFIND = do_REPORT = do_MKCALENDAR = (
                handle_any
            )

            do_PATCH = handle_any

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def writes(self):
        return [each for each in self.seen if each.method in ("PUT", "DELETE", "MOVE", "MKCALENDAR")]


def reply(status, body="", **headers):
    return Reply(status, {name.replace("_", "-"): value for name, value in headers.items()}, body.encode())
