"""All that is sent to the person, and what the open page shows of it."""

import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NotRequired, TypedDict

from dayloom_contract.reminders import ChannelState
from dayloom_routines.notifications.channels import NO_DESKTOP, Message, PageUrl, channels_of
from dayloom_routines.notifications.delivery import Delivery
from dayloom_routines.notifications.upcoming import Upcoming
from dayloom_routines.notifications.wording import occasion_name, reminder_key, reminder_lines
from dayloom_routines.routines_db import RoutinesDb
from dayloom_routines.schedule import RoutineSettings
from dayloom_routines.ticks import next_tick
from dayloom_serving.logs import reported
from dayloom_time.clock import Clock

_SHOWN_SECONDS, _MOST_POSTED = 12 * 3600, 5
_OPEN_SECONDS = 10  # While a page is open, its notices are read more often than this.


class PageNotice(TypedDict):
    key: str  # It is shown until this has been dismissed.
    text: str
    occasion: NotRequired[str]  # If it is a reminder, which can be done or snoozed.


class Outbox:
    def __init__(
        self, timings: RoutineSettings, upcoming: Upcoming, db: RoutinesDb, clock: Clock, page_url: PageUrl
    ) -> None:
        self._upcoming, self._clock = upcoming, clock
        self._timings, self._new_delivery = timings, partial(Delivery, db=db, page_url=page_url)
        self._by_url: dict[str, Delivery] = {}  # In the order of the setting. The desktop's URL is empty.
        self._changing = threading.Lock()
        self._posted: deque[tuple[float, Message]] = deque(maxlen=_MOST_POSTED)
        self._page_asked = -float("inf")

    @property
    def _deliveries(self) -> list[Delivery]:
        """They follow the setting. One whose URL stays goes on as it was, wherever it now is in the list."""
        with self._changing:
            if (urls := self._timings.notify_urls or ("",)) != tuple(self._by_url):
                before, self._by_url, schemes = self._by_url, {}, Counter[str]()
                for url, channel in zip(urls, channels_of(tuple(filter(None, urls))), strict=True):
                    schemes[scheme := channel.name.partition(" ")[0]] += 1
                    earlier_name = f"{scheme} #{schemes[scheme]}"
                    self._by_url[url] = before.get(url) or self._new_delivery(channel, url, earlier_name)
                    self._by_url[url].channel = channel  # Its name has its place.
            return list(self._by_url.values())

    def threads(self, stopping: threading.Event) -> list[threading.Thread]:
        """The threads look at the clock again and again, since timers stand still while a laptop sleeps."""

        def repeating(step: Callable[[float], None], is_wanted: Callable[[], bool] = lambda: True) -> None:
            while not stopping.is_set() and is_wanted():
                try:
                    step(self._now())
                except Exception as error:
                    reported(error)
                    stopping.wait(60)
                next_tick(stopping)

        def send(delivery: Delivery) -> None:
            repeating(lambda now: delivery.step(self._upcoming.due(now), now), lambda: delivery in self._deliveries)

        def send_through_each() -> None:
            senders: dict[Delivery, threading.Thread] = {}

            def start_new(_: float) -> None:
                for each in set(self._deliveries).difference(senders):
                    senders[each] = threading.Thread(target=send, args=[each], daemon=True)
                    senders[each].start()

            repeating(start_new)
            for sender in senders.values():
                sender.join()

        asking = threading.Thread(target=repeating, args=[self._upcoming.step], daemon=True)
        return [asking, threading.Thread(target=send_through_each, daemon=True)]

    def post(self, message: Message, *, on_page: bool = True) -> None:
        """Each channel tries until it has sent it, for half a day at most."""
        if on_page:
            self._posted.append((self._now(), message))
        for delivery in self._deliveries:
            delivery.waiting.append((self._now(), message))

    def send_now(self, message: Message, *, on_page: bool) -> list[ChannelState]:
        """Tries each channel once, and says how that went."""
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda each: each.send(message, self._now()), self._deliveries))
        if not on_page:
            return self.states()
        if is_open := time.monotonic() - self._page_asked < _OPEN_SECONDS:
            self._posted.append((self._now(), message))
        return [*self.states(), ChannelState(name="page", ok=is_open, error=None if is_open else "It is not open.")]

    def states(self) -> list[ChannelState]:
        return [each.state() for each in self._deliveries]

    def page_notices(self) -> list[PageNotice]:
        """The most urgent first. Every reminder is among them, since only a browser knows which it has dismissed."""
        self._page_asked, now = time.monotonic(), self._now()
        due = [each for each in self._upcoming.due(now) if each["at"] > now - _SHOWN_SECONDS]
        lines, names = reminder_lines(due, now), {reminder_key(each): occasion_name(each) for each in due}
        notices = [PageNotice(key=key, text=line, occasion=names[key]) for key, line in lines.items()]
        for at, message in reversed(list(self._posted)):
            if at > now - _SHOWN_SECONDS:
                notices.append(PageNotice(key=f"{at} {hash(message)}", text=f"{message.title}\n{message.text}"))
        for each in self._deliveries:
            if error := each.error:
                text = error if error == NO_DESKTOP else f"Notifications fail on {each.channel.name}. {error}"
                notices.append(PageNotice(key=error, text=text))
        return notices

    def _now(self) -> float:
        return self._clock.now().timestamp()
