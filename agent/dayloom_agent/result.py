"""What the agent gives its caller. All of it is plain JSON."""

from typing import Literal, NotRequired, TypedDict

from dayloom_contract.results import Json, read_wordings
from dayloom_errors import plain_of

DEFAULT_MAX_STEPS = 10

ToolStatus = Literal["success", "error", "refused", "unknown", "waiting", "running", "denied", "skipped"]


class Step(TypedDict):
    step: int
    tool_name: str
    tool_arguments: Json
    tool_status: ToolStatus
    tool_result: Json | None
    tool_error: str | None


class Change(TypedDict):
    tool_name: str
    message: str
    undo: list[Json]
    change_id: str | None


class Question(TypedDict):
    id: str
    text: str
    about: NotRequired[str]  # The reply without its request for a yes or no, for a place that has buttons.


class Usage(TypedDict):
    model_calls: int
    input_tokens: int
    output_tokens: int


class AgentResult(TypedDict):
    status: str
    reply: str
    said: str
    receipt: str
    changes: list[Change]
    steps: list[Step]
    question: Question | None
    usage: Usage


class Exchange(TypedDict):
    request: str
    result: AgentResult
    message_id: NotRequired[str]


class AgentExecutionError(Exception):
    """The turn could not be finished. `result` still reports the writes that it made."""

    def __init__(self, result: AgentResult) -> None:
        super().__init__(result)
        self.result = result
        self.code = result["status"]
        self.changes = result["changes"]

    def __str__(self) -> str:
        return f"{self.result['reply']}\n{self.result['receipt']}"


def is_undo(result: AgentResult) -> bool:
    """Only an undo makes calls without asking the model."""
    return not result["usage"]["model_calls"]


def outcome(step: Step) -> str:
    """What came of a call, for a person."""
    result = read_wordings(step["tool_result"] or {})
    return result.get("plain") or step["tool_error"] or plain_of(result.get("message", ""))


def unknown_write(result: AgentResult) -> Step | None:
    return next((step for step in result["steps"] if step["tool_status"] in ("unknown", "running")), None)


def changes_left_to_undo(result: AgentResult, transcript: list[Exchange]) -> list[Change]:
    """A result's changes, latest first, that no undo in the transcript has reversed."""
    made = [
        {"tool": step["tool_name"], "arguments": step["tool_arguments"]}
        for each in transcript
        for step in each["result"]["steps"]
        if is_undo(each["result"]) and step["tool_status"] == "success"
    ]
    return [change for change in reversed(result["changes"]) if change["undo"] and change["undo"][0] not in made]
