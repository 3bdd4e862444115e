"""Which model to use."""

import re
from contextlib import suppress
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, PlainValidator, PrivateAttr
from pydantic_core import from_json
from pydantic_settings import NoDecode, SettingsConfigDict

from dayloom_config.settings import EnvSettings, Url
from dayloom_contract.results import Json

OPENAI_URL = "https://api.openai.com/v1"
KEY_URL = "model-key-url"  # Among the stored settings: the address that the stored key was given for.

RAISE_CONTEXT = "Ollama's default context is too small: start it with `OLLAMA_CONTEXT_LENGTH=16384 ollama serve`."

_HOW_TO_SET = f"""No model is set. Choose one in the page's Settings, or put one of these in the environment or .env:
  local:   LLM_MODEL=<a model that can call tools>  LLM_BASE_URL=http://127.0.0.1:11434/v1  (Ollama's address)
  hosted:  LLM_MODEL=<an OpenAI model>  LLM_API_KEY=<your key>
{RAISE_CONTEXT}"""
_IN_SETTINGS = {"model": "the model’s name", "api_key": "the key", "base_url": "the address"}
_OWN_FIELDS = ("model", "messages", "input", "tools", "stream")


def _key(text: str) -> str:
    if not re.fullmatch(r"[!-~]+", text.strip()):
        raise ValueError("ASCII characters with no spaces")
    return text.strip()


def _seconds(text: float) -> float:
    if not 0 < text <= 86_400:
        raise ValueError("a number of seconds above 0 and at most 86,400")
    return text


def _extra_body(given: object) -> Json | None:
    if isinstance(given, str):
        with suppress(ValueError):
            given = from_json(given, allow_inf_nan=False)
    if given is None or (isinstance(given, dict) and given.keys().isdisjoint(_OWN_FIELDS)):
        return given
    raise ValueError(f'a JSON object, such as {{"temperature": 0}}, that sets none of {", ".join(_OWN_FIELDS)}')


class ModelSettings(EnvSettings):
    model_config = SettingsConfigDict(env_prefix="LLM_")

    model: str | None = None
    api_key: Annotated[str, AfterValidator(_key)] | None = Field(default=None, repr=False)
    base_url: Url = OPENAI_URL
    timeout: Annotated[float, AfterValidator(_seconds)] = 120
    api: Literal["responses", "chat"] | None = None
    extra_body: Annotated[Json | None, NoDecode, PlainValidator(_extra_body)] = Field(default=None, repr=False)

    _given: frozenset[str] = PrivateAttr()

    def model_post_init(self, _: object) -> None:
        """Noted now, since in a snapshot every field counts as given."""
        self._given = frozenset(self.model_fields_set)

    def is_variable(self, field: str) -> bool:
        return field in self._given

    def place_of(self, field: str) -> str:
        """Where the person changes it, for advice."""
        return self.names()[field] if self.is_variable(field) else f"{_IN_SETTINGS[field]} in Settings"

    def key_for(self, url: str) -> str | None:
        """A key goes only to the address that it was given with. For a variable's, no stored address is that one."""
        is_stored = "api_key" not in self.model_fields_set
        given_with = self.stored.values().get(KEY_URL) if is_stored else vars(self)["base_url"]
        key: str | None = super()._present("api_key", "model-key")
        return key if url == given_with else None

    def _present(self, field: str, name: str) -> Any:
        return self.key_for(self.base_url) if field == "api_key" else super()._present(field, name)

    @property
    def protocol(self) -> str:
        """OpenAI's reasoning models call tools only over Responses, which few other servers speak."""
        return self.api or ("responses" if self._at_openai() else "chat")

    def missing(self) -> str | None:
        """What is still to be set before a model can be asked."""
        if not self.model:
            return _HOW_TO_SET
        if not self.api_key and self._at_openai():
            return "OpenAI needs a key: set LLM_API_KEY. For another server, set LLM_BASE_URL."
        return None

    def _at_openai(self) -> bool:
        """Its regional addresses, such as eu.api.openai.com, count too."""
        return f".{urlsplit(self.base_url).hostname}".endswith(".api.openai.com")
