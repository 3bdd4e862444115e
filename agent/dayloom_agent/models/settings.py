"""Which model to use."""

import re
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field
from pydantic_settings import SettingsConfigDict

from dayloom_common.settings import EnvSettings, Url

OPENAI_URL = "https://api.openai.com/v1"

_HOW_TO_SET = """No model is set. Put one of these in the environment or in .env:
  local:   LLM_MODEL=<a model that can call tools>  LLM_BASE_URL=http://127.0.0.1:11434/v1  (Ollama's address)
  hosted:  LLM_MODEL=<an OpenAI model>  LLM_API_KEY=<your key>"""


def _key(text: str) -> str:
    if not re.fullmatch(r"[!-~]+", text.strip()):
        raise ValueError("ASCII characters with no spaces")
    return text.strip()


def _seconds(text: float) -> float:
    if not 0 < text <= 86_400:
        raise ValueError("a number of seconds above 0 and at most 86,400")
    return text


class ModelSettings(EnvSettings):
    model_config = SettingsConfigDict(env_prefix="LLM_")

    model: str | None = None
    api_key: Annotated[str, AfterValidator(_key)] | None = Field(default=None, repr=False)
    base_url: Url = OPENAI_URL
    timeout: Annotated[float, AfterValidator(_seconds)] = 120

    def missing(self) -> str | None:
        """What is still to be set before a model can be asked."""
        if not self.model:
            return _HOW_TO_SET
        if not self.api_key and urlsplit(self.base_url).hostname == urlsplit(OPENAI_URL).hostname:
            return "OpenAI needs a key: set LLM_API_KEY. For another server, set LLM_BASE_URL."
        return None
