"""The agent, for programs."""

import weakref
from typing import Self

from langchain_core.utils.env import env_var_is_set

from dayloom_agent.engine import Engine
from dayloom_agent.models.interface import Model
from dayloom_agent.models.openai_chat import OpenAIChat
from dayloom_agent.models.settings import ModelSettings
from dayloom_agent.request import Request
from dayloom_agent.result import DEFAULT_MAX_STEPS, AgentResult
from dayloom_agent.worker import Worker
from dayloom_common.results import StartupError
from dayloom_common.settings import Settings
from dayloom_common.time.clock import Clock


class Agent:
    """Keeps one connection to the gateway and one to the model. Any thread or event loop may use it.

    Each call is a conversation of its own. AgentSession keeps turns.
    """

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        model: Model | ModelSettings | None = None,
        clock: Clock | None = None,
    ) -> None:
        for name in filter(env_var_is_set, ("LANGCHAIN_TRACING", "LANGCHAIN_HANDLER")):
            raise StartupError(f"Unset {name}. With it LangGraph insists on tracing, which Dayloom forbids.")
        settings, model = settings or Settings.load(), model or ModelSettings.load()
        clock = clock or settings.clock()
        self._worker = Worker(
            Engine.open(settings, clock, OpenAIChat(model) if isinstance(model, ModelSettings) else model)
        )
        self._close = weakref.finalize(self, self._worker.close)

    def invoke(self, text: str, max_steps: int = DEFAULT_MAX_STEPS, confirmed: bool = False) -> AgentResult:
        """Do what `text` asks, in at most `max_steps` rounds. `confirmed` says yes in advance."""
        return self._worker.answer(Request(text, max_steps, confirmed))

    async def ainvoke(self, text: str, max_steps: int = DEFAULT_MAX_STEPS, confirmed: bool = False) -> AgentResult:
        return await self._worker.aanswer(Request(text, max_steps, confirmed))

    def close(self) -> None:
        """Stop any turn that is running, and close the connections."""
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
