"""The task tools, and a task as they return it."""

from typing import Annotated, Literal, NotRequired, TypedDict

from pydantic.json_schema import SkipJsonSchema

from dayloom_contract import tools
from dayloom_contract.reminders import RemindMinutes
from dayloom_contract.results import Json, Label, ListResult, RecordBase, Result, WriteResult
from dayloom_contract.tools import TITLE_LIMIT, Returns, about, number, text
from dayloom_errors import invalid

MOST_MINUTES = 525_600
MOST_OTHERS = 100  # In also_titles, also_ids or waits_for.

Status = Literal["pending", "in_progress", "completed"]
Priority = Literal["low", "medium", "high"]
RepeatMode = Literal["every_date", "skip_missed", "after_completion"]


class TaskValues(TypedDict):
    title: str
    description: str | None
    status: Status
    priority: Priority
    due_date: str | None
    start_date: str | None
    duration_minutes: int | None
    project: str | None
    tags: list[str]
    parent_id: int | None
    waits_for: list[int]
    recurrence: str | None
    repeat_mode: RepeatMode
    remind_minutes: list[int]
    amount: str | None
    calendar_visible: bool
    completed_at: str | None


class TaskRecord(RecordBase, TaskValues):
    blocked: NotRequired[bool]  # It is open, and so is a task that it waits for.
    dates: NotRequired[list[str]]  # In a listing with `due_from`: a repeating task's coming dates in the window.


class TaskWritten(WriteResult[TaskRecord], total=False):
    next: TaskRecord | None  # The successor, if the task was completed.
    also: list[Json]  # The tasks of `also_titles` or `also_ids`, as brief rows.


class TaskDeleted(WriteResult[bool], total=False):
    also: list[Json]


class TaskFound(Result[TaskRecord]):
    subtasks: list[Json]  # As brief rows.


class TaskList(ListResult[TaskRecord], total=False):
    projects: list[Label]
    tags: list[Label]
    nearest: str  # If the project or the tag that was asked for does not exist.


TaskId = Annotated[int, number("The task's id.")]
Clearable = Literal[
    "description", "due_date", "time", "start_date", "duration_minutes",
    "project", "tags", "parent_id", "recurrence", "amount", "repeat_mode", "remind_minutes", "links", "waits_for",
]  # fmt: skip


class TaskFields(tools.RecordFields):
    title: tools.Title | None = None
    description: tools.Description | None = None
    status: Annotated[Status | None, about("Default pending.")] = None
    priority: Annotated[Priority | None, about("Default medium.")] = None
    due_date: Annotated[str | None, text("In ISO or the user's words.")] = None
    start_date: Annotated[str | None, text("Not before this day.")] = None
    duration_minutes: Annotated[int | None, number("Work needed.", MOST_MINUTES)] = None
    project: Annotated[str | None, text("Project name.")] = None
    tags: tools.Tags | None = None
    parent_id: Annotated[int | None, number("Makes it a subtask.")] = None
    waits_for: Annotated[list[int] | None, text("Task ids to do first.", MOST_OTHERS)] = None
    recurrence: Annotated[str | None, text("Words or RRULE. Needs due_date.")] = None
    repeat_mode: Annotated[RepeatMode | None, about("Only if asked.")] = None
    remind_minutes: RemindMinutes | None = None
    amount: Annotated[str | None, text("A bill's sum and currency.", TITLE_LIMIT)] = None
    calendar_visible: Annotated[bool | None, about("Omit unless asked: false hides it.")] = None
    routine_state: SkipJsonSchema[str | None] = None  # In no schema: only a routine's call may have it.


class OnTasks(tools.Writing):
    """A write to one task, or the same write to several."""

    task_id: TaskId
    also_ids: Annotated[list[int], text("More task ids.", MOST_OTHERS)] = []  # noqa: RUF012


class CreateTask(TaskFields, tools.Creating, Returns[TaskWritten]):
    """Add a to-do, reminder or bill. For an appointment, use create_event."""

    title: tools.Title
    also_titles: Annotated[list[str], text("More tasks like it.", MOST_OTHERS)] = []  # noqa: RUF012


class GetTask(tools.Getting, Returns[TaskFound]):
    """Read a task and its subtasks."""

    task_id: TaskId


class ListTasks(tools.Listing, Returns[TaskList]):
    """Find tasks and their ids, or see what is due. Open ones come first."""

    status: Annotated[Literal["open", Status] | None, about("open means not completed.")] = None
    priority: Annotated[Priority | None, about("Only this priority.")] = None
    project: Annotated[str | None, text("Only this project.")] = None
    tag: tools.Tag | None = None
    parent_id: Annotated[int | None, number("Its subtasks.")] = None
    query: tools.Query | None = None
    due_from: Annotated[str | None, text("Due on or after; repeats add dates.")] = None
    due_to: Annotated[str | None, text("Due on or before.")] = None
    overdue: Annotated[bool, about("Open and past due.")] = False
    completed_from: Annotated[str | None, text("Done on or after; newest first.")] = None
    completed_to: Annotated[str | None, text("Done on or before.")] = None
    only: Annotated[
        Literal["no_project", "no_date", "startable", "bills"] | None, about("no_project is the inbox.")
    ] = None
    labels: Annotated[bool, about("Add all projects and tags.")] = False


class UpdateTask(TaskFields, tools.Retagging, tools.Updating, OnTasks, Returns[TaskWritten]):
    """Change, postpone, reopen or restore a task. Send only what changes.
    A date alone keeps the time of day."""

    not_changes = frozenset({"task_id", "also_ids"})

    clear: Annotated[list[Clearable], about("Fields to erase.")] = []  # noqa: RUF012

    def check(self) -> None:
        super().check()
        if self.also_ids and (alone := self.given("restore_version", "undo")):
            raise invalid(f"{min(alone)} cannot be combined with also_ids. Send it with only the id.", "also_ids")


class CompleteTask(OnTasks, Returns[TaskWritten]):
    """Mark a task and its subtasks done, or a bill paid. A repeat gets its next one."""

    skip: Annotated[bool, about("Go to its next date, not done.")] = False


class DeleteTask(tools.Deleting, OnTasks, Returns[TaskDeleted]):
    """Trash a task and its subtasks. If it is done, use complete_task."""


TOOLS = (CreateTask, GetTask, ListTasks, UpdateTask, CompleteTask, DeleteTask)
