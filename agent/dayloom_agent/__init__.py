"""Dayloom's agent. Its names load on first use, so that the routines can be imported without LangGraph."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dayloom_agent.agent import Agent
    from dayloom_agent.result import AgentExecutionError, AgentResult
    from dayloom_agent.session import AgentSession

__all__ = ["Agent", "AgentExecutionError", "AgentResult", "AgentSession"]

_MODULES = {
    "Agent": "agent",
    "AgentExecutionError": "result",
    "AgentResult": "result",
    "AgentSession": "session",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
