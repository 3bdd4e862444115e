"""The addresses of the notes."""

from dayloom_web.area import Area
from dayloom_web.notes import notes, reading

AREA = Area(
    views={
        "notes/folders": reading.folder_view,
        "notes/folder-names": reading.folder_names,
        "notes/list": reading.view,
        "notes/reader": reading.reader,
        "notes/editor": notes.editor,
    },
    actions={"notes/save": notes.save, "notes/delete": notes.delete},
)
