"""Declaring tools. A tool is a class in tasks.py, events.py or notes.py.

`CreateTask` is the tool create_task: its docstring is what a model reads, its fields are the input schema, and an
instance is what the service's method `create_task` receives.
"""

from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from functools import cache, cached_property
from typing import Annotated, Any, ClassVar, Generic, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_snake

from dayloom_contract import SERVICE_OF
from dayloom_contract.arguments import checked_text, read_arguments
from dayloom_contract.results import Json, ToolDefinition
from dayloom_errors import Wording, argument, for_model, invalid, quoted

TITLE_LIMIT = 500
DESCRIPTION_LIMIT = 30_000
NAME_LIMIT = 200  # Of a tag or a project.
TAGS_LIMIT = 100
DEFAULT_LIMIT, LARGEST_LIMIT = 25, 200
# llama.cpp turns each schema into a grammar, and cannot if a length is this or more.
GRAMMAR_LIMIT = 2_000
_ROUTINE_STATE = {"type": "string", "maxLength": 1_000}

R_co = TypeVar("R_co", covariant=True)


def text(description: str, limit: int | None = None) -> Any:
    return Field(description=description, max_length=limit)


def number(description: str, most: int | None = None) -> Any:
    return Field(description=description, ge=1, le=most)


def about(description: str) -> Any:
    return Field(description=description)


Title = Annotated[str, text("Short name.", TITLE_LIMIT)]
Description = Annotated[str, text("Details.", DESCRIPTION_LIMIT)]
Tags = Annotated[list[str], text("All its tags.", TAGS_LIMIT)]
Tag = Annotated[str, text("Only with this tag.")]
Query = Annotated[str, text("Words or parts of words; all must appear.", 500)]
Links = Annotated[list[str], text("Related, as task:3, event:7 or note:2.")]


class Effect(Enum):
    """What a tool does, as (read-only, destructive, idempotent). To MCP, whatever does not only add is destructive."""

    READ = (True, False, True)
    WRITE = (False, False, False)
    UPDATE = (False, True, False)
    IDEMPOTENT_UPDATE = (False, True, True)


class Returns(Generic[R_co]):
    """Gives a tool's class the type of its result, so that a client's call is checked from end to end."""


class Arguments(BaseModel):
    effect: ClassVar[Effect] = Effect.WRITE

    model_config = ConfigDict(frozen=True, defer_build=True)

    def without(self, name: str) -> Self:
        return self.model_validate({key: value for key, value in self.given().items() if key != name})

    def given(self, *names: str) -> Json:
        """The arguments that the caller gave: all of them, or those among `names`."""
        return {name: getattr(self, name) for name in sorted(self.model_fields_set) if not names or name in names}


class RecordFields(Arguments):
    """What can be set on any record."""

    links: Links | None = None


class Retagging(Arguments):
    add_tags: Annotated[list[str], text("Tags to add.")] = []
    remove_tags: Annotated[list[str], text("Tags to take off.")] = []

    def retagged(self, tags: Iterable[str]) -> tuple[str, ...]:
        unwanted = {tag.strip().casefold() for tag in self.remove_tags}
        if both := [tag for tag in self.add_tags if tag.strip().casefold() in unwanted]:
            raise invalid(f"The tag {quoted(both[0])} is both added and removed. Send only one of the two.", "add_tags")
        return distinct_tags(tag for tag in (*tags, *self.add_tags) if tag.casefold() not in unwanted)


class Creating(Arguments):
    source_key: Annotated[str | None, text("Unique key that makes a retry safe.", 500)] = None


class Getting(Arguments):
    effect = Effect.READ

    version: Annotated[int | None, number("Read this earlier version.")] = None


class Paging(Arguments):
    effect = Effect.READ

    limit: Annotated[int, number("Page size.", LARGEST_LIMIT)] = DEFAULT_LIMIT
    cursor: Annotated[str | None, text("A page's next_cursor.")] = None
    brief: Annotated[bool, about("false for whole rows.")] = True


class Listing(Paging):
    trashed: Annotated[bool, about("Only the trash.")] = False
    source_key: Annotated[str | None, text("Only keys with this prefix.")] = None
    changed_since: Annotated[str | None, text("Only if written since then; adds changes.")] = None
    changed_by: Annotated[str | None, text("Only if written by this author, or me.")] = None
    linked_to: Annotated[str | None, text("Only with this link.")] = None


class Writing(Arguments):
    effect = Effect.IDEMPOTENT_UPDATE

    expected_version: Annotated[int | None, number("Refuse unless at this version.")] = None


class Deleting(Writing):
    """It moves a record to the trash."""


class Updating(Writing):
    """A subclass narrows `clear` to the fields that can be erased."""

    effect = Effect.UPDATE

    # Arguments that say which record or how, and change nothing by themselves.
    not_changes: ClassVar[frozenset[str]] = frozenset()
    # Arguments that, set or cleared, can discard as much as a delete, so that no standing permission covers them.
    discarding: ClassVar[frozenset[str]] = frozenset()

    clear: list[Any] = Field(default_factory=list)
    restore_version: Annotated[int | None, number("Go back to this version, from the trash too.")] = None
    undo: Annotated[str | None, text("Reverse this change_id, a delete too. Send only with the id.")] = None

    def check(self) -> None:
        named = self.model_fields_set - self.not_changes - {"expected_version"}
        if not named:
            raise invalid(
                "Nothing to change was given. Name a field and its new value, or erase one with clear: "
                "null and empty values erase nothing.",
                reason="nothing_to_change",
                plain="Nothing to change was given.",
            )
        if both := named.intersection(self.clear):
            raise invalid(argument(min(both)) + " is both set and cleared. Send only one of the two.", min(both))
        fillers = {name for name in named if getattr(self, name) is False}  # Models send it for what they do not use.
        for name in named & {"restore_version", "undo"}:
            if others := (named | (self.model_fields_set & {"occurrence"})) - fillers - {name}:
                raise invalid(f"{name} cannot be combined with {min(others)}. Send it with only the id.", min(others))


def trimmed(field: str, value: str, limit: int = TITLE_LIMIT, *, in_list: bool = False) -> str:
    name, value = f"One of the {field}" if in_list else field, value.strip()
    if not value:
        raise invalid(argument(name) + " may not be blank. Give it some text.", field)
    return checked_text(name, value, limit, field)


def distinct_tags(tags: Iterable[str]) -> tuple[str, ...]:
    """Trimmed, and each once in any letter case, as first spelled."""
    spellings: dict[str, str] = {}
    for tag in filter(str.strip, tags):
        spellings.setdefault(tag.strip().casefold(), trimmed("tags", tag, NAME_LIMIT, in_list=True))
    if len(spellings) > TAGS_LIMIT:
        raise invalid(f"It has {len(spellings):,} tags, and the limit is {TAGS_LIMIT}.", "tags")
    return tuple(spellings.values())


@cache
def tool_name(tool: Callable[..., object]) -> str:
    return to_snake(tool.__name__)


def is_listing(name: str) -> bool:
    """Whether the tool of this name gives pages of rows, and so takes `brief`."""
    return name.startswith(("list_", "search_"))


def is_edit(name: str) -> bool:
    """Whether the tool of this name changes a record, and does not delete it."""
    verb, _, kind = name.partition("_")
    return verb in ("update", "complete") and kind in SERVICE_OF


def unless_asked(said: str, name: str) -> Wording:
    """For the message of a write in which a `false` took effect, since the model may only have filled it in."""
    return for_model(f" {said} Unless the user asked for that, send {name}=true in an update.")


class Tool:
    """A tool's class as MCP has it: a name, a description and a flat schema."""

    def __init__(self, arguments: type[Arguments]) -> None:
        self.arguments = arguments
        self.name = tool_name(arguments)
        self.description = " ".join((arguments.__doc__ or "").split())
        self.effect = arguments.effect

    @cached_property
    def schema(self) -> Json:
        """What a call is checked against: the listed schema, and the limits too large to list."""
        return _flat_schema(self.arguments)

    @cached_property
    def definition(self) -> ToolDefinition:
        read_only, destructive, idempotent = self.effect.value
        return {
            "name": self.name,
            "description": self.description,
            "inputSchema": _without_large_limits(self.schema),
            "annotations": {
                "readOnlyHint": read_only,
                "destructiveHint": destructive,
                "idempotentHint": idempotent,
                "openWorldHint": False,
            },
        }

    def read(self, raw: Mapping[str, Any], *, by_routine: bool = False) -> Arguments:
        schema = self.schema
        if by_routine and "routine_state" in self.arguments.model_fields:
            schema = {**schema, "properties": {**schema["properties"], "routine_state": _ROUTINE_STATE}}
        return self.arguments.model_validate(read_arguments(schema, raw))


def _without_large_limits(schema: Json) -> Json:
    return {
        key: _without_large_limits(value) if isinstance(value, dict) else value
        for key, value in schema.items()
        if key not in ("maxLength", "maxItems") or value < GRAMMAR_LIMIT
    }


@cache
def _flat_schema(arguments: type[Arguments]) -> Json:
    schema = arguments.model_json_schema()
    required = schema.get("required", [])
    common = {name for base in (RecordFields, Creating, Getting, Listing, Updating) for name in base.model_fields}
    names = sorted(schema["properties"], key=lambda name: (name not in required, name in common))
    properties = {name: _flat_property(schema["properties"][name]) for name in names}
    return {"type": "object", "properties": properties} | ({"required": required} if required else {})


def _flat_property(spec: Json) -> Json:
    merged = {**spec.get("anyOf", [{}])[0], **spec}
    if "items" in merged:
        merged["items"] = _flat_property(merged["items"])
    if "const" in merged:
        merged["enum"] = [merged["const"]]
    kept = ("type", "description", "enum", "items", "minimum", "maximum", "minLength", "maxLength", "maxItems")
    return {key: merged[key] for key in kept if key in merged}
