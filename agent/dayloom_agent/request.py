"""One thing asked of the agent, as it is handed from the caller's thread to the agent's."""

from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field

from dayloom_agent.result import DEFAULT_MAX_STEPS, AgentResult
from dayloom_contract.results import Json
from dayloom_errors import invalid

LONGEST_REQUEST = 100_000
MOST_STEPS = 1_000
REPEATED = "repeated_message"  # The reason of a refusal.


@dataclass(frozen=True)
class SessionKey:
    name: str
    on_disk: bool


@dataclass(eq=False)
class Request:
    text: str
    max_steps: int = DEFAULT_MAX_STEPS
    confirmed: bool = False
    session: SessionKey | None = None
    question_id: str | None = None  # The question that a yes or no is meant for.
    spares_unseen_question: bool = False  # If another question than that one waits, any text is refused.
    message_id: str | None = None  # It is stored with the exchange, and the same id again is refused as REPEATED.
    undo: bool = False
    to_reverse: AgentResult | None = None  # Its changes are undone, in place of the last turn's that made any.
    listener: Callable[[Json], None] | None = None
    stopping: Future[None] = field(default_factory=Future)

    def __post_init__(self) -> None:
        if not isinstance(self.text, str) or not self.text.strip():
            raise invalid("The request is empty. Say what you want done.")
        if len(self.text) > LONGEST_REQUEST:
            raise invalid(f"The request has {len(self.text):,} characters, and the limit is {LONGEST_REQUEST:,}.")
        try:
            self.text.encode()
        except UnicodeEncodeError:
            raise invalid("The request is not valid Unicode text. Check the terminal's encoding.") from None
        if type(self.max_steps) is not int or not 1 <= self.max_steps <= MOST_STEPS:
            raise invalid(f"max_steps must be a whole number from 1 to {MOST_STEPS:,}.")
        if type(self.confirmed) is not bool:  # The text "false" must not approve anything.
            raise invalid("confirmed must be True or False.")

    @classmethod
    def to_undo(cls, session: SessionKey, text: str = "Undo your last changes.") -> "Request":
        return cls(text, session=session, undo=True)

    def stop(self) -> None:
        """Safe from any thread, at any time."""
        with suppress(InvalidStateError):
            self.stopping.set_result(None)
