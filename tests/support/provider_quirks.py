"""More stand-ins, as in providers.py. Each names the sources that it follows."""

import json
import re
import secrets

from tests.support.model import Chat, Failure, malformed


class Mistral(Chat):
    """A reasoning model at Mistral.

    `content` is a list of chunks, in a stream too: symfony/ai issue 2422. Thinking goes back as it came: vercel/ai
    issue 17930. No `stream_options`: openai/openai-agents-python issue 442. Ids: nearai/ironclaw issue 1241.
    """

    def refusal(self, request):
        if "stream_options" in request:
            place = ["body", "stream_options", "include_usage"]
            detail = [{"type": "extra_forbidden", "loc": place, "msg": "Extra inputs are not permitted"}]
            return Failure(422, body={"object": "error", "message": {"detail": detail}, "code": None})
        for each in (one for message in request["messages"] for one in message.get("tool_calls", ())):
            if not re.fullmatch("[a-zA-Z0-9]{9}", each["id"]):
                text = f"Tool call id was {each['id']} but must be a-z, A-Z, 0-9, with a length of 9."
                return Failure(400, body={"object": "error", "message": text, "type": "invalid_function_call"})
        return malformed(self, request)

    def message(self, answer):
        content = [self._thinking("Let me me think.", closed=True), {"type": "text", "text": answer.text}]
        calls = [
            {"id": secrets.token_hex(5)[:9], "function": {"name": each.name, "arguments": each.arguments}, "index": n}
            for n, each in enumerate(answer.calls)
        ]
        return {"role": "assistant", "content": content[: 1 + bool(answer.text)], "tool_calls": calls or None}

    def deltas(self, answer):
        yield {"role": "assistant", "content": ""}
        yield from ({"content": [self._thinking(piece)]} for piece in ("Let", " me", " me"))
        yield {"content": [self._thinking(" think.", closed=True), {"type": "text", "text": answer.text[:2]}]}
        yield {"content": answer.text[2:], "tool_calls": self.message(answer)["tool_calls"]}

    def _thinking(self, text, **more):
        return {"type": "thinking", "thinking": [{"type": "text", "text": text}], **more}


class RepeatsIdAndName(Chat):
    """GLM at Fireworks: SillyTavern/SillyTavern PR 5948."""

    def deltas(self, answer):
        for index, each in enumerate(answer.calls):
            for number, piece in enumerate(["", *each.arguments, ""]):
                function = {"name": each.name, "arguments": piece}
                yield {"tool_calls": [{**self.labels(index, each, number), "function": function}]}

    def labels(self, index, call, number):
        return {"index": index, "id": call.id, "type": "function"}


class RepeatsName(RepeatsIdAndName):
    """MiniMax at NVIDIA: NousResearch/hermes-agent issue 8259."""

    def labels(self, index, call, number):
        return {"index": index, "id": None if number else call.id}


class RepeatsNameUnnumbered(RepeatsIdAndName):
    """The same from a server that is also as sloppy as `Sloppy`."""

    def labels(self, index, call, number):
        return {"index": 0}


class Groq(Chat):
    """It checks a call itself. The script's text is what the model wrote, if it begins with `!`.

    As HTTP 400: huggingface/smolagents issue 1119. Inside a stream: anomalyco/opencode issue 1018.
    """

    def reply(self, request, answer):
        if not answer.text.startswith("!"):
            return super().reply(request, answer)
        error = {
            "message": "Failed to call a function. Please adjust your prompt.",
            "type": "invalid_request_error",
            "code": "tool_use_failed",
            "failed_generation": answer.text[1:],
        }
        if not request.get("stream"):
            return self._send_json(400, {"error": error}, {})
        with self._stream():
            return self._event(json.dumps({"error": error | {"status_code": 400}}))


def gemini_quota(period, delay):
    """No Retry-After, and a delay even for a day's quota: dcdpr/jp PR 1061 and diegosouzapw/OmniRoute issue 9504."""
    quota = {"quotaId": f"GenerateRequestsPer{period}PerProjectPerModel-FreeTier"}
    details = [
        {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [quota]},
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay},
    ]
    error = {"code": 429, "message": "You exceeded your current quota.", "status": "RESOURCE_EXHAUSTED"}
    return Failure(429, retry_after=None, body=[{"error": error | {"details": details}}])


def too_many_tokens(status):
    """Groq's 413: HunorLaczko/ha-groq-cloud-api issue 27. OpenAI's 429: vanna-ai/vanna-flask issue 11."""
    text = "Request too large for model `m` on tokens per minute (TPM): Limit 6000, Requested 12328."
    return Failure(status, body={"error": {"message": text, "type": "tokens", "code": "rate_limit_exceeded"}})
