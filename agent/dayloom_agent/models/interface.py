"""What the agent needs of a model, in no provider's terms."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from dayloom_contract.results import Json
from dayloom_errors import DayloomError

CONTEXT_OVERFLOW = "model_context_overflow"
OVER_ALLOWANCE = "request_over_allowance"  # The reason of a rate limit that no wait lifts, but a shorter request may.

OnText = Callable[[str], None] | None


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    schema: Json


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str  # As the model wrote them: perhaps not JSON.


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    text: str
    calls: Sequence[ToolCall] = ()
    call_id: str = ""
    provider_data: Json | None = None  # Of an assistant's message: what its Reply had.


@dataclass(frozen=True)
class Reply:
    text: str
    calls: Sequence[ToolCall] = ()
    input_tokens: int = 0
    output_tokens: int = 0
    # What the provider attached and wants back, such as reasoning. The agent stores it as JSON and never reads it.
    provider_data: Json | None = None


class ModelError(DayloomError):
    """A failed model call. Its text is fit to show: a provider's words in it have had their secrets removed."""

    def __init__(
        self, code: str, error: str, *, reason: str | None = None, retry: bool = False, wait: float | None = None
    ) -> None:
        super().__init__(code, error, reason=reason)
        self.retry = retry
        self.wait = wait


class Model(Protocol):
    async def complete(self, messages: Sequence[Message], tools: Sequence[ToolSpec], on_text: OnText) -> Reply:
        """Make one attempt, or raise ModelError. `on_text` takes the reply's text as it comes."""

    async def close(self) -> None: ...
