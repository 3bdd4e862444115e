import json
import os
from contextlib import ExitStack, contextmanager
from dataclasses import fields

import pytest
from click.testing import CliRunner

from dayloom.main import main
from dayloom_client.gateway import GatewayClient
from dayloom_contract import SERVICES
from tests.support import cyrus
from tests.support.caldav import Proxy, running_server
from tests.support.google import running_google
from tests.support.stack import running_stack
from tests.sync.google import GooglePhone, sign_in
from tests.sync.samples import Counts
from tests.transfer.conftest import User


class SyncingUser(User):
    """Has a Dayloom, and a phone with an account on a server. Dayloom reaches that through `proxy`."""

    def __init__(self, stack, folder, phone, proxy):
        super().__init__(stack, folder)
        self.phone, self.proxy = phone, proxy
        self.person, self.assistant = (self._by(author) for author in ("cli", "claude"))

    def _by(self, author):
        return lambda tool, **arguments: self.client.for_change(author).call(tool, **arguments)

    def command(self, *arguments, given=None):
        return CliRunner().invoke(main, arguments, given, env=self.stack.environment(), catch_exceptions=False)

    @property
    def agent(self):
        return GatewayClient(self.stack.settings.page_url(), self.stack.settings.client_token, name="agent")

    def add(self, *flags, name="home", path="/", password=None, code=0):
        if isinstance(self.phone, GooglePhone):
            return sign_in(self.agent, self.phone, self.proxy, name)
        password = self.phone.password if password is None else password
        user = ("--user", self.phone.user, "--password-stdin") if self.phone.user else ()
        result = self.command("sync", "add", name, self.proxy.url + path, *user, *flags, given=f"{password}\n")
        assert result.exit_code == code, result.output
        return result.output

    def sync(self, *flags, code=0):
        """`code` is 1 if an account or a collection is to fail. An item that is not synced must give 1 too."""
        result = self.command("run", "sync", "--json", *flags)
        assert result.stdout, result.output
        self.last_run = json.loads(result.stdout)
        failed = {each["about"] for each in self.last_run["alerts"]} - {"records"}
        assert (result.exit_code, bool(failed - {"items"})) == (bool(failed), code), result.output
        return Counts(**{each.name: self.last_run[each.name] for each in fields(Counts)})

    def account(self):
        return json.loads(self.run("sync", "list", "--json"))[0]

    def events(self, **filters):
        return self.titled("calendar", series=True, **filters)

    def tasks(self, **filters):
        return self.titled("tasks", **filters)

    def lose_state(self):
        for path in (self.stack.settings.data_dir / "sync").glob("????????????.json"):
            path.unlink()


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    """Gives a server of a kind, which is started once."""
    with ExitStack() as stopping:
        started = {}

        def server(kind):
            if kind == "cyrus" and not ((cyrus.PROGRAMS / "httpd").exists() or os.environ.get("CI")):
                pytest.skip("needs Cyrus")
            if kind not in started:
                started[kind] = stopping.enter_context(running_server(kind, tmp_path_factory.mktemp(kind)))
            return started[kind]

        yield server


@pytest.fixture
def google(monkeypatch):
    """Every request and answer must agree with Google's discovery document."""
    monkeypatch.setenv("OAUTHLIB_INSECURE_TRANSPORT", "1")
    with running_google() as found:
        found.new_phone = lambda: GooglePhone(found)
        yield found
    assert found.violations == []


@pytest.fixture
def folder_user(syncing):
    with syncing("folder") as found:
        yield found


@pytest.fixture
def google_user(syncing):
    with syncing("google") as found:
        yield found


@pytest.fixture
def syncing(request, servers, tmp_path, monkeypatch):
    for routine in ("MIRROR", "MEETING_PREP", "SYNC"):
        monkeypatch.setenv(f"DAYLOOM_{routine}_SCHEDULE", "off")

    @contextmanager
    def start(kind="radicale", **settings):
        names = (*SERVICES, "gateway", "agent")
        if kind == "folder":
            with running_stack(tmp_path / "data", start=names, **settings) as stack:
                yield SyncingUser(stack, tmp_path, None, None)
            return
        server = request.getfixturevalue("google") if kind == "google" else servers(kind)
        with Proxy(server.url) as proxy, running_stack(tmp_path / "data", start=names, **settings) as stack:
            yield SyncingUser(stack, tmp_path, server.new_phone(), proxy)

    return start


@pytest.fixture
def user(syncing):
    """On Radicale. It is Monday 4 January 2027 in New York."""
    with syncing() as found:
        yield found


@pytest.fixture
def another(tmp_path):
    """Starts a second Dayloom of the same person."""
    with ExitStack() as stopping:

        def start(user, clock=None):
            stack = running_stack(tmp_path / "other", clock, start=(*SERVICES, "gateway", "agent"))
            return SyncingUser(stopping.enter_context(stack), tmp_path, user.phone, user.proxy)

        yield start


@pytest.fixture(params=["radicale", pytest.param("xandikos", marks=pytest.mark.slow)])
def anyone(request, syncing):
    """On each server in turn."""
    with syncing(request.param) as found:
        yield found
