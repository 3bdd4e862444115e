"""The task tools, and a task as they return it."""

from typing import Annotated, Literal, TypedDict

from pydantic.json_schema import SkipJsonSchema

from dayloom_contract import tools
from dayloom_contract.reminders import RemindMinutes
from dayloom_contract.results import Json, Label, ListResult, RecordBase, Result, WriteResult
from dayloom_contract.tools import TITLE_LIMIT, Effect, Returns, about, number, text

MOST_MINUTES = 525_600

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
    recurrence: str | None
    repeat_mode: RepeatMode
    remind_minutes: list[int]
    amount: str | None
    calendar_visible: bool
    completed_at: str | None


class TaskRecord(RecordBase, TaskValues):
    pass


class TaskWritten(WriteResult[TaskRecord], total=False):
    next: TaskRecord | None  # The successor, if the task was completed.


class TaskFound(Result[TaskRecord]):
    subtasks: list[Json]  # As brief rows.


class TaskList(ListResult[TaskRecord], total=False):
    projects: list[Label]
    tags: list[Label]
    nearest: str  # If the project or the tag that was asked for does not exist.


TaskId = Annotated[int, number("The task's id.")]
Clearable = Literal[
    "description", "due_date", "time", "start_date", "duration_minutes",
    "project", "tags", "parent_id", "recurrence", "amount", "repeat_mode", "remind_minutes", "links",
]  # fmt: skip


class TaskFields(tools.RecordFields):
    title: tools.Title | None = None
    description: tools.Description | None = None
    status: Annotated[Status | None, about("A new task is pending.")] = None
    priority: Annotated[Priority | None, about("A new task is medium.")] = None
    due_date: Annotated[str | None, text("Deadline: a date, or date and time, in ISO or the user's words.")] = None
    start_date: Annotated[str | None, text("Earliest day to work on it.")] = None
    duration_minutes: Annotated[int | None, number("Work it needs, for planning.", MOST_MINUTES)] = None
    project: Annotated[str | None, text("Project name.")] = None
    tags: tools.Tags | None = None
    parent_id: Annotated[int | None, number("Makes it a subtask of this task.")] = None
    recurrence: Annotated[str | None, text("How it repeats, in words or as an RRULE. Needs due_date.")] = None
    repeat_mode: Annotated[RepeatMode | None, about("Use skip_missed, but every_date for bills.")] = None
    remind_minutes: RemindMinutes | None = None
    amount: Annotated[str | None, text("Sum and currency; makes it a bill.", TITLE_LIMIT)] = None
    calendar_visible: Annotated[bool | None, about("False keeps its deadline off the calendar.")] = None
    routine_state: SkipJsonSchema[str | None] = None  # In no schema: only a routine's call may have it.


class CreateTask(TaskFields, tools.Creating, Returns[TaskWritten]):
    """Add a new to-do, reminder or bill. For something that takes place at a set time, use create_event."""

    title: tools.Title


class GetTask(tools.Getting, Returns[TaskFound]):
    """Read one task in full, with its subtasks."""

    task_id: TaskId


class ListTasks(tools.Listing, Returns[TaskList]):
    """Find tasks and their ids, or see what is due. Open ones come first, by due date, then priority."""

    status: Annotated[Literal["open", Status] | None, about("open means not completed.")] = None
    priority: Annotated[Priority | None, about("Only this priority.")] = None
    project: Annotated[str | None, text("Only this project.")] = None
    tag: tools.Tag | None = None
    parent_id: Annotated[int | None, number("Only this task's subtasks.")] = None
    query: tools.Query | None = None
    due_from: Annotated[str | None, text("Due on or after this date.")] = None
    due_to: Annotated[str | None, text("Due on or before this date.")] = None
    overdue: Annotated[bool, about("Only open tasks past their deadline.")] = False
    completed_from: Annotated[str | None, text("Done on or after this date; newest first.")] = None
    completed_to: Annotated[str | None, text("Done on or before this date.")] = None
    only: Annotated[
        Literal["no_project", "no_date", "startable", "bills"] | None, about("no_project is the inbox.")
    ] = None
    labels: Annotated[bool, about("Also return all projects and tags.")] = False


class UpdateTask(TaskFields, tools.Retagging, tools.Updating, Returns[TaskWritten]):
    """Change, postpone, reopen or restore an existing task. Send only what changes.
    A date alone keeps the time of day."""

    not_changes = frozenset({"task_id"})

    task_id: TaskId
    clear: Annotated[list[Clearable], about("Fields to erase; time leaves the due day.")] = []  # noqa: RUF012


class CompleteTask(tools.Writing, Returns[TaskWritten]):
    """Mark a task done, or a bill paid. A recurring task gets its next one, returned as next."""

    effect = Effect.IDEMPOTENT_WRITE

    task_id: TaskId
    skip: Annotated[bool, about("Move a recurring task to its next date, not done. Each call moves it.")] = False


class DeleteTask(tools.Deleting, Returns[WriteResult[bool]]):
    """Move an unwanted task and its subtasks to the trash. If it is done, use complete_task."""

    task_id: TaskId


def usual_repeat_mode(amount: str | None) -> RepeatMode:
    """For a task that a person makes recurring. A missed bill is still owed, and a missed chore is not."""
    return "every_date" if (amount or "").strip() else "skip_missed"


TOOLS = (CreateTask, GetTask, ListTasks, UpdateTask, CompleteTask, DeleteTask)
