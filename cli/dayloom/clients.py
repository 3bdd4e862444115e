"""The clients with which a command reaches Dayloom's processes."""

import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, Self, TypeVar

import click
import httpx2

from dayloom.output import complain, one_line
from dayloom.terminal import has_terminal, is_terminal, require_person
from dayloom.waiting import WaitingLine
from dayloom_client.gateway import Body, GatewayClient
from dayloom_config.settings import Settings
from dayloom_contract.authors import CLI, PEOPLE
from dayloom_contract.mail import WOULD_MAIL, listed, mail_key
from dayloom_contract.operations import EFFECT_HEADER, Operation
from dayloom_contract.results import Json, checked
from dayloom_contract.transfer import Progress
from dayloom_errors import DayloomError

_PLAIN_PROGRESS_SECONDS = 2

R = TypeVar("R")


def gateway_client() -> "CommandClient":
    settings = Settings.load()
    settings.set_clock_face()
    return CommandClient(settings.url, settings.client_token).having_shown()


def agent_client(settings: Settings) -> GatewayClient:
    settings.set_clock_face()
    return GatewayClient(settings.page_url(), settings.client_token, name="agent")


class CommandClient(GatewayClient):
    """The services refuse any write of its that would mail someone whom the person has not agreed to."""

    def __init__(self, url: str, token: str | None) -> None:
        super().__init__(url, token, author=CLI)
        self._agreed: set[str] = set()  # Its copies share this, so that one command asks about each person once.
        self._waiting = WaitingLine()

    @contextmanager
    def open(self, method: str, path: str, body: Body = None, **options: Any) -> Iterator[httpx2.Response]:
        is_write = options.get("headers", {}).get(EFFECT_HEADER, "write") == "write"
        if self.change_id and is_write and (context := click.get_current_context(silent=True)):
            context.meta["change_id"] = self.change_id  # For the message after Ctrl-C.
        with ExitStack() as stack:
            with self._waiting.shown():
                response = stack.enter_context(super().open(method, path, body, **options))
            yield response

    def answer_to(self, tool: str, arguments: Mapping[str, Any]) -> Json:
        def write(client: GatewayClient) -> Json:
            result = GatewayClient.answer_to(client, tool, arguments)
            return checked(result) if result.get("reason") == WOULD_MAIL else result

        return self.minding_mail(write)

    def run(self, operation: Operation[R]) -> R:
        return self.minding_mail(lambda client: GatewayClient.run(client, operation))

    def minding_mail(self, write: Callable[[Self], R]) -> R:
        keys: list[str] = []
        while True:  # A sync may add a guest while the question waits.
            try:
                return write(self.having_shown(*keys))
            except DayloomError as error:
                if error.reason != WOULD_MAIL or mail_key(error.details["mails"]) in keys:
                    raise
                self.agree_to_mail(error.details["mails"], error.plain)
                keys.append(mail_key(error.details["mails"]))

    def agree_to_mail(self, addresses: Sequence[str], sentence: str) -> None:
        """Raises unless the person or their script agrees. `sentence` names the addresses."""
        if self._agreed.issuperset(addresses):
            return
        require_person(f"Mailing {one_line(listed(addresses))}", "That was not done.", mails=list(addresses))
        if has_terminal():
            complain(one_line(sentence))
            held = "" if self.author in PEOPLE else " The sync then holds it until you release it."
            if not click.confirm(f"No undo recalls a mail.{held} Do it all the same?", err=True):
                # A routine would take a conflict for a lost race, and ask again.
                raise DayloomError(
                    "forbidden", "It was not done, and mails nobody.", reason="not_agreed", mails=list(addresses)
                )
        self._agreed.update(addresses)

    def mails(self) -> Json:
        """For the JSON of a command that makes many writes."""
        return {"mails": sorted(self._agreed)} if self._agreed else {}

    @contextmanager
    def showing_progress(self, service: str) -> Iterator[Callable[[Progress], None]]:
        """On standard error. A terminal has one line drawn again, and a log gets a line now and then."""
        terminal, shown = is_terminal(sys.stderr), time.monotonic()

        def show(progress: Progress) -> None:
            nonlocal shown
            share = f" {100 * progress['done'] // progress['total']}%" if progress["total"] else ""
            line = f"{service}: {progress['stage'].lower()}{share}"
            if terminal:
                click.echo(f"\r{line}\x1b[K", nl=False, err=True)
            elif time.monotonic() - shown >= _PLAIN_PROGRESS_SECONDS:
                shown = time.monotonic()
                click.echo(line, err=True)

        try:
            yield show
        finally:
            if terminal:
                click.echo("\r\x1b[K", nl=False, err=True)
