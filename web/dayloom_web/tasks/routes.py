"""The addresses of the tasks."""

from dayloom_web.area import Area
from dayloom_web.tasks import listing, picked, quick_add, rename, tasks

AREA = Area(
    views={
        "tasks/list": listing.view,
        "tasks/filters": listing.filters,
        "tasks/projects": listing.projects,
        "tasks/reading": quick_add.preview,
        "tasks/editor": tasks.editor,
        "tasks/forecast": tasks.forecast,
        "tasks/picked": picked.editor,
        "dates/preview": tasks.due_preview,
        "labels/editor": rename.editor,
    },
    actions={
        "tasks/add": quick_add.add,
        "tasks/save": tasks.save,
        "tasks/tick": tasks.tick,
        "tasks/skip": tasks.skip,
        "tasks/delete": tasks.delete,
        "tasks/save-picked": picked.save,
        "tasks/tick-picked": picked.tick,
        "tasks/delete-picked": picked.delete,
        "labels/rename": rename.rename,
    },
    advice=tasks.ADVICE,
)
