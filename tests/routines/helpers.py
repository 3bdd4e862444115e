"""Looking at what the routines leave behind, and getting in their way."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

from click.testing import CliRunner

from dayloom.main import main
from dayloom_client.gateway import GatewayClient
from dayloom_contract.operations import CallTools, EmptyTrash
from dayloom_errors import DayloomError
from dayloom_time.clock import Clock
from dayloom_web.app import agent_app
from tests.support.stack import eventually


class Killed(BaseException):
    pass


class Watched(GatewayClient):
    """A client that counts its calls, and first shows each to `before`."""

    def __init__(self, stack, before=lambda tool, arguments: None):
        super().__init__(stack.url, stack.settings.token)
        self.calls = Counter()
        self._before = before

    @property
    def writes(self):
        return sum(count for tool, count in self.calls.items() if is_write(tool))

    def result(self, tool, arguments):
        return self._refusal(tool, arguments) or super().result(tool, arguments)

    def run(self, operation):
        """A batch goes call by call, so that a test can come between any two."""
        if not isinstance(operation, CallTools):
            return super().run(operation)
        send = super().run
        return [self._refusal(**each) or send(replace(operation, calls=[each]))[0] for each in operation.calls]

    def _refusal(self, tool, arguments):
        try:
            self._before(tool, arguments)
        except DayloomError as error:
            return error.result()
        self.calls[tool] += 1
        return None


def is_write(tool):
    return tool.startswith(("create_", "update_", "delete_", "complete_"))


def killed_after(stack, writes):
    def before(tool, _):
        if is_write(tool) and client.writes == writes:
            raise Killed

    client = Watched(stack, before)
    return client


def at_once(run, times=3):
    with ThreadPoolExecutor(times) as pool:
        return [each.result() for each in [pool.submit(run) for _ in range(times)]]


class User:
    """`user.create_task(title=…)` gives the record."""

    def __init__(self, stack):
        self._client = stack.client

    def __getattr__(self, tool):
        return lambda **arguments: self._client.call(tool, **arguments)["data"]

    def task(self, title, **fields):
        return self.create_task(title=title, **fields)["id"]

    def event(self, title, start_time, **fields):
        return self.create_event(title=title, start_time=start_time, **fields)["id"]

    def events(self, prefix):
        return list(self._client.records("list_events", source_key=prefix))

    def tasks(self, prefix, **filters):
        return list(self._client.records("list_tasks", source_key=prefix, **filters))

    def empty_trash(self, service):
        assert self._client.run(EmptyTrash(service=service))


def start_agent(stack):
    """Its own zone is not the user's. Gives a function that waits until no routine is due, and lists them."""
    stack.start("agent", agent_app(stack.settings, Clock(ZoneInfo("Asia/Tokyo"), stack.clock.source)))

    def settled():
        states = stack.client_of("agent").get("/api/routines")["data"]
        times = [datetime.fromisoformat(each["next_run"]) for each in states if each["next_run"]]
        return all(each > stack.clock.now() for each in times) and {each["name"]: each for each in states}

    return lambda: eventually(settled)


def dayloom(stack, *arguments):
    return CliRunner().invoke(main, arguments, env={**stack.environment(), "DAYLOOM_TIMEZONE": "Asia/Tokyo"})


def import_declined(stack, folder, title, start, *more):
    """Imports a meeting that me@example.com has declined."""
    lines = ["UID:invitation", f"SUMMARY:{title}", f"DTSTART:{start}", "DURATION:PT1H", *more]
    lines += ["ATTENDEE;PARTSTAT=DECLINED:mailto:me@example.com", "ATTENDEE:mailto:mei@example.com"]
    file = folder / "invitation.ics"
    file.write_text("\n".join(["BEGIN:VCALENDAR", "BEGIN:VEVENT", *lines, "END:VEVENT", "END:VCALENDAR"]))
    assert dayloom(stack, "import", str(file)).exit_code == 0
