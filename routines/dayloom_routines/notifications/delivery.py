"""One channel's sending. It has its own thread and its own memory, so a failing channel delays no other."""

import hashlib
from collections import deque
from collections.abc import Sequence

from dayloom_contract.reminders import CAUGHT_UP_SECONDS, ChannelState, Reminder
from dayloom_errors import DayloomError
from dayloom_routines.notifications.channels import Channel, Message, PageUrl
from dayloom_routines.notifications.wording import occasion_key, reminder_key, reminders_message
from dayloom_routines.routines_db import RoutinesDb
from dayloom_routines.ticks import Pause
from dayloom_serving.logs import log, reported

_FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 5, 120
_FIRST_CATCH_UP_SECONDS = 3600  # How far a new channel looks back.
_REMEMBERED_SECONDS = CAUGHT_UP_SECONDS + 27 * 3600  # In another zone, a whole day is up to 26 hours later.
_TOO_EARLY_SECONDS = 3600
_MOST_WAITING, _LONGEST_WAIT_SECONDS = 20, 12 * 3600
GAP_SECONDS = 10
MOST_CREDITS, DEAREST_MESSAGE, SECONDS_PER_CREDIT = 10, 4, 300


class Credits:
    """No flood: a message uses a credit for each reminder in it, up to a limit, and credits come back slowly.

    Records that an assistant last wrote have credits of their own, so that too many of them hold up no other reminder.
    """

    def __init__(self) -> None:
        self._left = dict.fromkeys((True, False), float(MOST_CREDITS))  # By `by_assistant`, after the last message.
        self._last_sent = 0.0

    def allowed(self, reminders: Sequence[Reminder], now: float) -> list[Reminder]:
        if abs(now - self._last_sent) < GAP_SECONDS:
            return []
        return [each for each in reminders if self._left_at(each["by_assistant"], now) >= 1]

    def use(self, reminders: Sequence[Reminder], now: float) -> None:
        for by_assistant in self._left:
            cost = min(sum(each["by_assistant"] == by_assistant for each in reminders), DEAREST_MESSAGE)
            self._left[by_assistant] = max(self._left_at(by_assistant, now) - cost, 0)
        self._last_sent = now

    def _left_at(self, by_assistant: bool, now: float) -> float:
        return min(self._left[by_assistant] + abs(now - self._last_sent) / SECONDS_PER_CREDIT, MOST_CREDITS)


class Delivery:
    def __init__(self, channel: Channel, url: str, earlier_name: str, db: RoutinesDb, page_url: PageUrl) -> None:
        """It is remembered by a hash of its secret URL. Earlier releases used its scheme and its number within that."""
        self.channel, self._db, self._page_url = channel, db, page_url
        self.waiting: deque[tuple[float, Message]] = deque(maxlen=_MOST_WAITING)  # Each with the time it was posted.
        self.error: str | None = None
        self._memory = f"reminders sent to {hashlib.sha256(url.encode()).hexdigest()[:12]}"
        self._earlier_memory = f"reminders sent to {earlier_name}"
        self._since: float | None = None
        self._sent: dict[str, int] = {}  # Each reminder's time, by its key.
        self._credits = Credits()
        self._pause, self._retry_seconds = Pause(), _FIRST_RETRY_SECONDS

    def state(self) -> ChannelState:
        return ChannelState(name=self.channel.name, ok=self.error is None, error=self.error)

    def step(self, due: Sequence[Reminder], now: float) -> None:
        if self._since is None:
            self._begin(now)
        self._follow_clock(now)
        if self._pause.lasts_at(now):
            return
        unsent = [each for each in due if each["at"] > (self._since or 0) and not self._was_sent(each)]
        if allowed := self._credits.allowed(unsent, now):
            if self.send(reminders_message(allowed, now), now):
                self._note_sent(allowed, now)
        elif self.waiting:
            posted, message = self.waiting[0]
            if now - posted > _LONGEST_WAIT_SECONDS or self.send(message, now):
                self.waiting.popleft()

    def send(self, message: Message, now: float) -> bool:
        try:
            self.channel.send(message._replace(link=message.link and self._page_url(self.channel) + message.link))
        except Exception as error:
            if not self.error:
                log.error("channel=%s outcome=failed `dayloom status` has the reason.", self.channel.name)
            self.error, self._pause = reported(error).plain, Pause(now, self._retry_seconds)
            self._retry_seconds = min(2 * self._retry_seconds, _LONGEST_RETRY_SECONDS)
            return False
        self.error, self._pause, self._retry_seconds = None, Pause(), _FIRST_RETRY_SECONDS
        return True

    def _begin(self, now: float) -> None:
        self.error, self._since = self.channel.problem(), now - _FIRST_CATCH_UP_SECONDS
        try:
            if earlier := self._db.get(self._earlier_memory):
                self._db.set(self._memory, earlier)
                self._db.set(self._earlier_memory, None)
            if stored := self._db.get(self._memory):
                self._since, self._sent = stored["since"], stored["sent"]
        except DayloomError as error:
            self.error = reported(error).plain
        self._remember()

    def _follow_clock(self, now: float) -> None:
        """After the clock is set back, a reminder that it sent far too early comes again at its right time."""
        on_time = {key: at for key, at in self._sent.items() if at <= now + _TOO_EARLY_SECONDS}
        if (self._since or 0) > now or len(on_time) < len(self._sent):
            self._since, self._sent = min(self._since or 0, now), on_time
            self._remember()

    def _was_sent(self, reminder: Reminder) -> bool:
        earlier_key = "{kind} {id} {counted_from} {at}".format_map(reminder)  # Earlier releases knew a whole day so.
        return not self._sent.keys().isdisjoint([earlier_key, *_keys(reminder)])

    def _note_sent(self, reminders: Sequence[Reminder], now: float) -> None:
        self._credits.use(reminders, now)
        self._sent = {key: at for key, at in self._sent.items() if at >= now - _REMEMBERED_SECONDS}
        self._sent |= {key: each["at"] for each in reminders for key in _keys(each)}
        self._remember()

    def _remember(self) -> None:
        """Reminders go on without the file. They may then come again after a restart."""
        try:
            self._db.set(self._memory, {"since": self._since, "sent": self._sent})
        except DayloomError as error:
            self.error = reported(error).plain


def _keys(reminder: Reminder) -> list[str]:
    """A default reminder is known by its occasion, so it comes once even if DAYLOOM_REMIND_MINUTES changes."""
    return [reminder_key(reminder), *([f"{occasion_key(reminder)} default"] if reminder["by_default"] else [])]
