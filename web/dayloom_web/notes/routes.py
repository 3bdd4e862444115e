"""The addresses of the notes."""

from dayloom_web.area import Area
from dayloom_web.notes import notes

AREA = Area(
    views={"notes/list": notes.view, "notes/reader": notes.reader, "notes/editor": notes.editor},
    actions={"notes/save": notes.save, "notes/delete": notes.delete},
)
