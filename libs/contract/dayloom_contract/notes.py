"""The note tools, and a note as they return it."""

from typing import Annotated, Any, Literal, TypedDict

from pydantic import Field, model_validator

from dayloom_contract import tools
from dayloom_contract.results import Json, Label, ListResult, RecordBase, Result, WriteResult
from dayloom_contract.tools import Returns, about, number, text

NOTE_LIMIT = 1_000_000
MOST_LINK_TARGETS = 2_000  # In one request for the notes that links name.
MOST_PARTIAL = 5  # If fewer notes than this have every word, a search adds up to this many that have some.


class NoteValues(TypedDict):
    title: str
    content: str
    tags: list[str]
    folder: str | None
    properties: list[str]  # Each is `name: value`.


class NoteRecord(RecordBase, NoteValues, total=False):
    next_offset: int | None  # Outside a listing.
    snippet: str  # In a search.
    partial: Literal[True]  # It has only some of the words.


class NotePart(Result[NoteRecord]):
    next_offset: int | None  # Where the rest of a long note begins.


class NoteFound(NotePart, total=False):
    backlinks: list[NoteRecord]  # As brief rows, with the first part.


class NoteList(ListResult[NoteRecord], total=False):
    folders: list[Label]
    tags: list[Label]
    nearest: str  # If the folder or the tag that was asked for does not exist.


Clearable = Literal["content", "tags", "links", "folder", "properties"]
InFolder = Annotated[str | None, text("Only in or below this folder.")]
NoteId = Annotated[int, number("The note's id.")]


class NoteFields(tools.RecordFields):
    tags: tools.Tags | None = None
    folder: Annotated[str | None, text("Such as Work/2027.")] = None
    properties: Annotated[list[str] | None, text("All of them, each as name: value.")] = None


class CreateNote(NoteFields, tools.Creating, Returns[WriteResult[NoteRecord]]):
    """Save information as a new note. To add to an existing note, use update_note."""

    title: tools.Title
    content: Annotated[str, text("The text, in Markdown.", NOTE_LIMIT)] = ""


class GetNote(tools.Getting, Returns[NoteFound]):
    """Read a note's text and backlinks, when you have its id. A long one comes in parts: pass next_offset as offset."""

    note_id: NoteId
    offset: Annotated[int, Field(description="The previous part's next_offset.", ge=0)] = 0


class ListNotes(tools.Listing, Returns[NoteList]):
    """Browse previews of notes, latest change first. To find one by its words, use search_notes."""

    tag: tools.Tag | None = None
    folder: InFolder = None
    labels: Annotated[bool, about("Add all folders and tags.")] = False


class UpdateNote(NoteFields, tools.Retagging, tools.Updating, Returns[WriteResult[NoteRecord]]):
    """Edit or restore an existing note. Prefer append, or find with replace: they keep the rest of the text."""

    not_changes = frozenset({"note_id"})
    discarding = frozenset({"content"})

    note_id: NoteId
    title: tools.Title | None = None
    content: Annotated[str | None, text("Replaces the whole text.", NOTE_LIMIT)] = None
    append: Annotated[str | None, text("A paragraph to add at the end.", NOTE_LIMIT)] = None
    find: Annotated[str | None, text("Exact text to replace; must occur once.")] = None
    replace: Annotated[str | None, Field(description="What find becomes; may be empty.", min_length=0)] = None
    clear: Annotated[list[Clearable], about("Fields to erase.")] = []  # noqa: RUF012

    @model_validator(mode="before")
    @classmethod
    def _drop_filler(cls, given: Json) -> Any:
        # Some hosts fill every argument with "". Without find, an empty replace is only that.
        if "find" not in given and given.get("replace") == "":
            return {name: value for name, value in given.items() if name != "replace"}
        return given


class DeleteNote(tools.Deleting, Returns[WriteResult[bool]]):
    """Move an unwanted note to the trash."""

    note_id: NoteId


class SearchNotes(tools.Paging, Returns[ListResult[NoteRecord]]):
    """Find notes and their ids by key words or a question, best first, with snippets. There are no operators."""

    query: Annotated[str, text("Words, parts of words, or a #tag.", 500)]
    tag: tools.Tag | None = None
    folder: InFolder = None


Filters = ListNotes | SearchNotes  # Both have `tag` and `folder`.
TOOLS = (CreateNote, GetNote, ListNotes, UpdateNote, DeleteNote, SearchNotes)
