"""The ways to reach the person: each Apprise URL, or else the desktop."""

import logging
import re
import threading
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from dayloom_errors import DayloomError
from dayloom_routines.notifications import desktop

_ANSWER_SECONDS = 15  # With Apprise's own 4, a slow service would be sent each message again and again.
# These chats act on mentions and on links in Markdown, even in what is sent as plain text.
_CHATS = ("discord", "guilded", "slack", "mattermost", "rocket.chat")
_ACTIVE_IN_CHATS = re.compile(r"(?<=@)(?=\w)|(?<=<)(?=\S)|(?<=\])(?=\()")
NO_DESKTOP = (
    "This machine shows no desktop notifications, so reminders appear only on the open page. "
    "Set DAYLOOM_NOTIFY_URLS, or set up your phone in Settings."
)


class Message(NamedTuple):
    title: str  # Only Dayloom's own words, since some channels do not escape a title.
    text: str
    link: str = ""  # What a tap opens. It is a path on the page until it is sent, since the address may change.

    @property
    def body(self) -> str:
        return f"{self.text}\n{self.link}" if self.link else self.text


class Channel(Protocol):
    name: str

    def problem(self) -> str | None:
        """Why it cannot work, as far as that shows without sending."""

    def send(self, message: Message) -> None:
        """Raises unless the message was taken."""


PageUrl = Callable[[Channel], str]  # The page's address for whoever reads that channel.


def channels_of(urls: tuple[str, ...]) -> list[Channel]:
    return [AppriseChannel(url, number) for number, url in enumerate(urls, 1)] or [Desktop()]


class AppriseChannel:
    """Its URL holds secrets, so it is known by its scheme and its place in the setting."""

    def __init__(self, url: str, number: int) -> None:
        import apprise  # It is slow to load, so only a person who uses it waits for it.

        logging.getLogger("apprise").disabled = True  # It quotes addresses and messages.
        scheme = re.match(r"[a-z0-9]{1,20}(?=://)", url)
        self.name, self._number = f"{scheme[0] if scheme else 'url'} #{number}", number
        self._apprise, service = apprise.Apprise(), apprise.Apprise.instantiate(url)
        self._is_chat = bool(service and self._apprise.add(service) and str(service.service_name).lower() in _CHATS)
        # ntfy and Bark open their `click` when the notification is tapped. One that the person gave in the URL stays.
        self._tappable: Any = None if getattr(service, "click", True) else service
        self._sending = threading.Lock()
        if service and not re.search(r"[?&]rto=", url):
            service.socket_read_timeout = max(service.socket_read_timeout, _ANSWER_SECONDS)

    def problem(self) -> str | None:
        wrong = f"Address {self._number} of DAYLOOM_NOTIFY_URLS is not one that Apprise can use. Correct it."
        return None if self._apprise else wrong

    def send(self, message: Message) -> None:
        text = _ACTIVE_IN_CHATS.sub("\u200b", message.body) if self._is_chat else message.body
        if problem := self.problem():
            raise DayloomError("connection_error", problem)
        with self._sending:
            if self._tappable is not None:
                self._tappable.click = message.link or None
            result = self._apprise.notify(text, message.title, body_format="text")
        with result:
            if not result:
                advice = f"Check that you are online, and address {self._number} of DAYLOOM_NOTIFY_URLS."
                raise DayloomError("connection_error", f"The service did not take the message. {advice}")


class Desktop:
    name = "desktop"

    def problem(self) -> str | None:
        return None if desktop.is_available() else NO_DESKTOP

    def send(self, message: Message) -> None:
        if not desktop.show(message.title, message.body):
            raise DayloomError("connection_error", NO_DESKTOP)
