"""What OpenAI's two protocols share: the connection, the time limit, and which provider data may be sent back."""

import asyncio
import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import httpx2
import openai

from dayloom_agent.models.failures import explain
from dayloom_agent.models.interface import Message, ModelError, OnText, Reply, ToolSpec
from dayloom_agent.models.settings import ModelSettings
from dayloom_client.gateway import NO_CERTIFICATES
from dayloom_contract.results import Json, compact


class OpenAIClient(ABC):
    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self._source = f"{settings.protocol} {settings.base_url} {settings.model}"
        encrypted = settings.base_url.lower().startswith("https:")
        self._client = openai.AsyncOpenAI(
            base_url=settings.base_url,
            api_key=settings.api_key or "none",  # Given none, the SDK would send OPENAI_API_KEY anywhere.
            timeout=openai.Timeout(None, connect=10),  # `complete` times the whole reply, not each read.
            max_retries=0,
            http_client=openai.DefaultAsyncHttpxClient(
                trust_env=encrypted,  # A proxy may carry TLS, but is never shown a conversation in the clear.
                verify=encrypted or NO_CERTIFICATES,
                follow_redirects=False,
                event_hooks={"response": [_raise_error_in_body]},
            ),
        )

    async def close(self) -> None:
        await self._client.close()

    async def complete(self, messages: Sequence[Message], tools: Sequence[ToolSpec], on_text: OnText) -> Reply:
        if missing := self._settings.missing():
            raise ModelError("model_not_configured", missing)
        try:
            async with asyncio.timeout(self._settings.timeout):
                return await self._ask_with_data(messages, tools, on_text)
        except (openai.APIError, TimeoutError) as error:
            raise explain(error, self._settings) from None
        except (httpx2.HTTPError, ValueError, LookupError, TypeError, AttributeError):
            address = self._settings.place_of("base_url")
            text = f"The model's server did not answer as OpenAI's does. Check {address} and LLM_API."
            raise ModelError("model_error", text) from None

    async def _ask_with_data(self, messages: Sequence[Message], tools: Sequence[ToolSpec], on_text: OnText) -> Reply:
        plain = [replace(each, provider_data=None) for each in messages]
        own = [
            each if (each.provider_data or {}).get("source") == self._source else without
            for each, without in zip(messages, plain, strict=True)
        ]
        try:
            return await self._ask(own, tools, on_text)
        except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
            if own == plain or explain(error, self._settings).reason != "model_error":
                raise
        # Some servers refuse their own fields, and reasoning that was sealed for another account cannot be read.
        return await self._ask(plain, tools, on_text)

    def _provider_data(self, **data: Any) -> Json:
        """A reply's provider data, which only this model at this address is sent again."""
        return {"source": self._source, **json.loads(valid_text(compact(data)))}

    @abstractmethod
    async def _ask(self, messages: Sequence[Message], tools: Sequence[ToolSpec], on_text: OnText) -> Reply:
        """Send no temperature, token limit or the like: reasoning models reject them."""


def valid_text(text: str | None) -> str:
    """JSON can carry half of a surrogate pair, which could be neither stored nor printed."""
    return (text or "").encode(errors="replace").decode()


def arguments_text(arguments: str | Json | None) -> str:
    """Some local servers send a call's arguments as an object."""
    return valid_text(compact(arguments) if isinstance(arguments, dict) else arguments)


async def _raise_error_in_body(response: httpx2.Response) -> None:
    """OpenRouter and some proxies send an error as a 200, even when they were asked for a stream."""
    if response.is_success and "json" in response.headers.get("content-type", ""):
        with suppress(ValueError):
            match json.loads(await response.aread()):
                case {"error": error} | [{"error": error}] if error:
                    raise openai.APIError("An error sent as a success.", response.request, body=error)
