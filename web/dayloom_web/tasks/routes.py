"""The addresses of the tasks."""

from dayloom_web.area import Area
from dayloom_web.tasks import tasks

AREA = Area(
    views={"tasks/list": tasks.view, "tasks/editor": tasks.editor, "dates/preview": tasks.due_preview},
    actions={
        "tasks/add": tasks.add,
        "tasks/save": tasks.save,
        "tasks/tick": tasks.tick,
        "tasks/skip": tasks.skip,
        "tasks/delete": tasks.delete,
    },
)
