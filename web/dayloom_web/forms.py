"""From a submitted form to a tool's arguments. An edit sends only what the user changed."""

import csv
import hashlib
import io
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated, Any, Self

from pydantic import BaseModel, Field, ValidationError

from dayloom_client.history import layout_for
from dayloom_contract.arguments import read_arguments
from dayloom_contract.results import Json, RecordBase, compact, success
from dayloom_errors import DayloomError, conflict, invalid
from dayloom_web.context import PageContext
from dayloom_web.rendering import render
from dayloom_wording.comparison import compare
from dayloom_wording.edits import with_line_ends_of

Readers = Mapping[str, Callable[[str], Any]]
ActionResult = Mapping[str, object]  # A tool's result, and what the page's scripts need beside it.
ChangeId = Annotated[str, Field(pattern="^[0-9a-f]{12}$")]
MailKey = Annotated[str, Field(pattern="^[0-9a-f]{1,64}$")]
_NEXT_TAG = r"\s(?=[#@]\d*[^\W\d])"  # In "issue #4" there is none.


class Form(BaseModel):
    """A posted form, or an address's query. A ticked box is "on", and a missing field is empty."""

    values: dict[str, str] = {}
    changed: frozenset[str] = frozenset()  # The fields that differ from what the browser first showed.
    change_id: ChangeId | None = None
    lost: list[ChangeId] = []  # Earlier tries with the same values, whose answers were lost. See `lost_answers.py`.
    replaced: list[ChangeId] = []  # Such tries with other values, which are undone if they were made.
    mail_keys: list[MailKey] = []  # Of the addresses that the person has agreed to mail. See `mail.py`.

    @classmethod
    def read(cls, body: bytes) -> Self:
        try:
            return cls.model_validate_json(body)
        except ValidationError:
            raise invalid("The form could not be read. Nothing was changed.") from None

    def __getitem__(self, name: str) -> str:
        return self.values.get(name, "")

    def number(self, name: str) -> int:
        """A field as a whole number. A missing one is 0, which tools read as not given."""
        schema = {"properties": {name: {"type": "integer", "minimum": 1}}}
        return int(read_arguments(schema, {name: self[name]}).get(name, 0))

    def arguments(self, readers: Readers, record: Mapping[str, Any] | None = None) -> Json:
        """All that was filled in, for a new record. For an old one what changed, with `clear` for what was emptied."""
        read = {name: reader(self[name]) for name, reader in readers.items() if not record or name in self.changed}
        if read.get("title") == "":
            raise invalid("The title may not be empty.")
        if "tags" in read:  # People type a tag with # before it, as the page shows it, or with @, as in Todoist.
            had = record["tags"] if record else ()
            read["tags"] = [tag if tag in had else re.sub("^[#@]", "", tag.strip()) or tag for tag in read["tags"]]
        given = {name: value for name, value in read.items() if value not in ("", [])}
        if record is None:
            return given
        for name in given.keys() & {"description", "content", "location"}:
            given[name] = with_line_ends_of(record[name] or "", given[name])
        emptied = [name for name in read if name not in given]
        return {**given, "clear": emptied} if emptied else given


def save_changes(
    context: PageContext, kind: str, record: RecordBase, changes: Json, latest: Callable[[], RecordBase], **options: Any
) -> ActionResult:
    """Save changes to the version that the form showed. If there is a later one, show how `latest` differs."""
    if not changes:
        return success(record, "Nothing was changed.")
    target = {f"{kind}_id": record["id"]}
    try:
        return context.client.call(f"update_{kind}", **target, expected_version=record["version"], **changes, **options)
    except DayloomError as error:
        if error.reason != "stale_version":
            raise
    newer = latest()
    raise conflict(
        f"This {kind} was changed elsewhere meanwhile, so nothing was saved. What you typed is still here.",
        choices=what_changed(context, record, newer, newer["version"]),
    )


def what_changed(context: PageContext, record: RecordBase, newer: RecordBase, version: int | None = None) -> str:
    """With `version`, it offers to save over that."""
    changed = compare(record, newer, context.clock.zone)
    return render("newer.html", version=version, differences=changed, layout=layout_for(context.client, changed))


@contextmanager
def offering_readings(form: Form) -> Iterator[None]:
    """When a field's words have two meanings, add a button for each to the refusal."""
    try:
        yield
    except DayloomError as error:
        if error.field in form.values and "readings" in error.details:
            fills = {each: {error.field: each} for each in error.details["readings"]}
            error.details["choices"] = render("readings.html", fills=fills)
        raise


def fingerprint(shown: object) -> str:
    """A form sends this back with a yes, which then counts only for what was shown."""
    return hashlib.sha256(compact(shown).encode()).hexdigest()


def read_tags(text: str) -> list[str]:
    """Separated by commas, or each begun with # or @. One that would be taken for two stands in double quotes."""
    text = re.sub(rf'("[^"]*")|{_NEXT_TAG}', lambda found: found[1] or ",", text)
    try:
        rows = list(csv.reader(io.StringIO(text, newline=""), skipinitialspace=True))
    except csv.Error:
        raise invalid("One of the tags is far too long.") from None
    return [tag for row in rows for tag in row if tag.strip()]


def tags_text(tags: list[str]) -> str:
    return ", ".join('"' + tag.replace('"', '""') + '"' if re.search(f'[,"]|{_NEXT_TAG}', tag) else tag for tag in tags)
