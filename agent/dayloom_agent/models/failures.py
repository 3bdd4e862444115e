"""Names a provider's failure, says what to do about it, and decides whether another attempt could help."""

import math
import re
from typing import Any
from urllib.parse import urlsplit

import openai

from dayloom_agent.models.interface import CONTEXT_OVERFLOW, OVER_ALLOWANCE, ModelError, Reply
from dayloom_agent.models.redaction import redacted
from dayloom_agent.models.settings import ModelSettings
from dayloom_contract.results import Json, counted

# A cut reply of this length has met the limit on replies. A shorter one may have run out of context instead.
LONG_REPLY_TOKENS = 4_096
_REPLY_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens")
# Local servers have many words for a good end, so it is the bad ones that are listed.
_BAD_END = re.compile(r"error|failed|incomplete|abort(ed)?|function_call_filter|insufficient_system_resource")
BROKE_OFF = "The model's reply broke off."

# Each matches the codes of the providers that have one, and the sentences of those that do not.
_BAD_KEY = re.compile(r"api_key_invalid|(valid|incorrect).api.key|api key (not valid|expired)")
_OVERFLOW = re.compile(r"context.(length|size|window)|maximum (model length|number of tokens)|(prompt|input).*too long")
_NO_TOOLS = re.compile(r"not support tools|support tool use|--jinja|enable-auto-tool-choice")
_POLICY = re.compile(r"content_filter|(content|bio|cyber)_policy|policy_violation|usage polic|requires moderation")
_REGION = re.compile(r"unsupported_country|data_residency|location is not supported")
_BAD_CALL = re.compile(r"tool_use_failed|output_parse_failed")
_WAIT = re.compile(r"(?:try again|retry) in (?:(\d{1,4})h)?(?:(\d{1,4})m)?(\d{1,9}(?:\.\d+)?) ?(ms|s)")
_STATUS_OF_CODE = {"rate_limit_exceeded": 429, "invalid_prompt": 400, "invalid_request_error": 400}
_CODE_OF_REASON = dict.fromkeys(("policy", "region", "bad_call"), "model_error") | {
    OVER_ALLOWANCE: "model_rate_limited"
}


def explain(error: openai.APIError | TimeoutError, settings: ModelSettings) -> ModelError:
    """Neither kind of timeout is tried again, so that a hang takes no longer than LLM_TIMEOUT."""
    if isinstance(error, TimeoutError):
        text = f"The model did not answer in {settings.timeout:g} seconds. LLM_TIMEOUT allows more."
        return ModelError("model_timeout", text)
    if isinstance(error, openai.APIConnectionError):
        host = urlsplit(settings.base_url).netloc
        text = f"The model's server at {host} cannot be reached. Start it, or check {settings.place_of('base_url')}."
        return ModelError("model_unreachable", text, retry=not isinstance(error, openai.APITimeoutError))
    if not isinstance(error, openai.APIStatusError):
        return refusal(error.body, settings)
    return refusal(error.body, settings, error.status_code, error.response.headers.get("retry-after", ""))


def refusal(body: object, settings: ModelSettings, status: int | None = None, retry_after: str = "") -> ModelError:
    """An error that the server sent. Inside a stream or a 200 it has no status, but its code may stand for one."""
    error = error_in(body)
    said = " ".join(str(each) for each in (error.get("message"), _object(error.get("metadata")).get("raw")) if each)
    details = _objects(error.get("details"))  # Google's.
    codes = [str(each) for each in (error.get("code"), error.get("type"), *(one.get("reason") for one in details))]
    codes += [str(each.get("quotaId")) for one in details for each in _objects(one.get("violations"))]
    if status is None:
        status = int(codes[0]) if re.fullmatch("[45][0-9][0-9]", codes[0]) else None
        status = status or next((_STATUS_OF_CODE[each] for each in codes if each in _STATUS_OF_CODE), 500)
    words = " ".join([*codes, said[:2_000]]).lower()
    wait = _wait([retry_after, *(str(each.get("retryDelay")) for each in details)], words)
    when = f"in {counted(math.ceil(wait), 'second')}" if wait else "later"
    reason, text, retry = _diagnose(status, words, when, settings)
    if sentence := redacted(said, settings):
        text += f" It said: {sentence}"
    return ModelError(_CODE_OF_REASON.get(reason, reason), text, reason=reason, retry=retry, wait=wait)


def _wait(delays: list[str], words: str) -> float | None:
    """The seconds that a header or a field asks for, or else a sentence, as in a stream."""
    if delay := next((each for each in delays if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?s?", each)), None):
        return float(delay.removesuffix("s"))
    if said := _WAIT.search(words):
        return int(said[1] or 0) * 3600 + int(said[2] or 0) * 60 + float(said[3]) / (1000 if said[4] == "ms" else 1)
    return None


def _diagnose(status: int, words: str, when: str, settings: ModelSettings) -> tuple[str, str, bool]:
    """The reason, what to say, and whether to try again. A provider's own code counts for more than the status."""
    if status == 402 or "insufficient_quota" in words:
        return "model_rate_limited", "The model's account has run out of credit. Add some at the provider.", False
    if _POLICY.search(words):
        return "policy", "The provider's content filter or usage policy stopped the request. Put it another way.", False
    if _REGION.search(words):
        return "region", "The provider does not serve this request in this region. Choose another server.", False
    if _BAD_CALL.search(words):
        return "bad_call", "The model's server could not read its tool call. Try again, or choose another model.", True
    if status == 429 or "rate_limit_exceeded" in words:
        if status == 413 or "request too large" in words:
            text = "The request is more than the model's account may send in a minute."
            return OVER_ALLOWANCE, f"{text} Ask for less, or raise that limit at the provider.", False
        if "perday" in words:  # Gemini names a delay of seconds even then.
            return "model_rate_limited", "The model's account has used up its quota for the day.", False
        return "model_rate_limited", f"The model's server is limiting requests. Try again {when}.", True
    if status == 401 or _BAD_KEY.search(words):
        if not settings.api_key:
            text = "The model's server needs a key, and none is set for its address."
            advice = "Set LLM_API_KEY with LLM_BASE_URL." if settings.is_variable("model") else "Give one in Settings."
            return "model_unauthorized", f"{text} {advice}", False
        text = f"The model's server rejected the key. Check {settings.place_of('api_key')}."
        return "model_unauthorized", text, False
    if status == 403:
        return "model_unauthorized", "The model's server forbids this request. Check what its key may do.", False
    if status == 413 or _OVERFLOW.search(words):
        text = "The request does not fit the model's context. Ask for less, or give the model a larger context."
        return CONTEXT_OVERFLOW, text, False
    if status == 400 and "use /v1/responses" in words:
        return "model_error", "This model calls tools only over the Responses API. Set LLM_API=responses.", False
    if _NO_TOOLS.search(words):
        return "model_error", "This model cannot call tools, or its server has them turned off.", False
    if status == 404:
        places = f"{settings.place_of('model')}, {settings.place_of('base_url')} and LLM_API"
        return "model_error", f"The server has no such model or path. Check {places}.", False
    if status == 408 or status >= 500:
        return "model_error", f"The model's server failed. Try again {when}.", True
    return "model_error", f"The model's server refused the request (HTTP {status}).", False


def error_in(body: Any) -> Json:
    match body:
        case [inner, *_] | {"error": dict() as inner}:  # Gemini sends a list.
            return error_in(inner)
        case str() if not body.lstrip().startswith("<"):  # A proxy's page is no sentence.
            return {"message": body}
        case {"detail": detail}:
            return {"message": detail, **body}
    return _object(body)


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def _objects(value: object) -> list[Json]:
    return list(map(_object, value)) if isinstance(value, list) else []


def check_finish(reason: str | None, reply: Reply, settings: ModelSettings) -> None:
    """Raise if the reply was cut short. A reason may have a cause after a colon."""
    if reason is None:
        raise ModelError("model_error", BROKE_OFF, retry=True)
    words, shown = set(reason.split(": ")), redacted(reason, settings)
    if words & {"length", "model_length", "max_output_tokens"}:
        raise _cut_off(reply.output_tokens, settings)
    if "content_filter" in words:
        raise ModelError("model_error", f"The provider's content filter stopped the reply ({shown}). Ask another way.")
    if any(map(_BAD_END.fullmatch, words)):
        raise ModelError("model_error", f"The model stopped before it had finished ({shown}). Try again.", retry=True)


def _cut_off(tokens: int, settings: ModelSettings) -> ModelError:
    limits = [(settings.extra_body or {}).get(name) for name in _REPLY_LIMITS]
    if tokens >= next((each for each in limits if isinstance(each, int) and each > 0), LONG_REPLY_TOKENS):
        text = f"The model's reply was cut off at its length limit, after {counted(tokens, 'token')}."
        return ModelError("model_error", f"{text} Ask for less, or raise the limit in LLM_EXTRA_BODY.")
    text = "The model's reply was cut off: either its server limits a reply's length, or its context is full."
    return ModelError(CONTEXT_OVERFLOW, f"{text} Ask for less, or raise those limits.")
