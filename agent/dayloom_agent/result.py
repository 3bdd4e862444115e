"""What the agent gives its caller. All of it is plain JSON."""

from typing import Literal, TypedDict

from dayloom_common.results import Json

DEFAULT_MAX_STEPS = 10

ToolStatus = Literal["success", "error", "refused", "unknown", "waiting", "denied", "skipped"]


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


class Question(TypedDict):
    id: str
    text: str


class Usage(TypedDict):
    model_calls: int
    input_tokens: int
    output_tokens: int


class AgentResult(TypedDict):
    status: str
    reply: str
    receipt: str
    changes: list[Change]
    steps: list[Step]
    question: Question | None
    usage: Usage


class Exchange(TypedDict):
    request: str
    result: AgentResult


class AgentExecutionError(Exception):
    """The turn could not be finished. `result` still reports the writes that it made."""

    def __init__(self, result: AgentResult) -> None:
        super().__init__(result)
        self.result = result
        self.code = result["status"]
        self.changes = result["changes"]

    def __str__(self) -> str:
        return f"{self.result['reply']}\n{self.result['receipt']}"
