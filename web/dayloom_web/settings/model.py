"""The form of the chat's model, and its Test button."""

import asyncio
from contextlib import suppress

from dayloom_agent.models.settings import OPENAI_URL, ModelSettings
from dayloom_config.compose import ComposeSettings
from dayloom_contract.results import success
from dayloom_contract.status import overriding_words
from dayloom_errors import DayloomError, invalid
from dayloom_web.context import PageContext
from dayloom_web.forms import ActionResult, Form
from dayloom_web.rendering import render

_NAMES = ("model", "model-url", "model-key")


def _providers() -> dict[str, str]:
    here = "host.docker.internal" if ComposeSettings.load().project else "127.0.0.1"
    return {
        "OpenAI": OPENAI_URL,
        "Anthropic": "https://api.anthropic.com/v1",
        "Gemini": "https://generativelanguage.googleapis.com/v1beta/openai",
        "DeepSeek": "https://api.deepseek.com",
        "OpenRouter": "https://openrouter.ai/api/v1",
        "Ollama": f"http://{here}:11434/v1",
        "LM Studio": f"http://{here}:1234/v1",
        "llama.cpp": f"http://{here}:8080/v1",
    }


def editor(context: PageContext, _: Form) -> str:
    states = {name: context.catalogue.state(name) for name in _NAMES}
    return render("settings/model.html", states=states, providers=_providers(), overriding_words=overriding_words)


def save(context: PageContext, form: Form) -> ActionResult:
    if form["reset"]:
        context.catalogue.change(dict.fromkeys(_NAMES, ""))
        return success(True, "The stored model and its key are removed.")
    values, model = _typed(context, form)
    context.catalogue.change(values)
    return success(True, f"The chat now uses {model.model}.")


def test(context: PageContext, form: Form) -> ActionResult:
    """It tries what is typed, and stores nothing. The model sees the tools' descriptions, and none of the records."""
    from dayloom_agent.models.probe import probe  # The SDK is slow to import.

    model, tools = _typed(context, form)[1], []
    with suppress(DayloomError):  # The page says that the gateway is down.
        tools = context.client.tools()
    asyncio.run(probe(model, tools))
    return success(True, f"It works: {model.model} called a tool, and answered.")


def _typed(context: PageContext, form: Form) -> tuple[dict[str, str], ModelSettings]:
    """The values to store, and the model that they would give."""
    catalogue, present = context.catalogue, context.catalogue.model
    free = (name for name in _NAMES if not catalogue.state(name)["overridden_by"])
    values = {name: catalogue.checked(name, form[name]) for name in free}
    url = values.get("model-url", present.base_url) or OPENAI_URL
    if values.get("model-key") == "" and url == present.base_url:
        del values["model-key"]  # An empty field keeps the stored key, but that is never sent to another address.
    key = values.get("model-key", present.key_for(url))
    model = present.snapshot(model=values.get("model", present.model), base_url=url, api_key=key or None)
    if model.missing():
        raise invalid("OpenAI needs a key." if model.model else "Give the model’s name.")
    return values, model
