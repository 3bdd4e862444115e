"""The addresses of the calendar."""

from dayloom_web.area import Area
from dayloom_web.calendar import calendars, editor, events, picker, plan, tray, view

AREA = Area(
    views={
        "calendar/week": view.view,
        "calendar/editor": editor.editor,
        "calendar/move": editor.move,
        "calendar/calendars": calendars.listing,
        "calendar/settings": calendars.editor,
        "dates/picker": picker.picker,
        "tasks/tray": tray.tray,
        "routines/preview": plan.preview,
    },
    actions={
        "calendar/save": events.save,
        "calendar/delete": events.delete,
        "calendar/set": calendars.save,
        "routines/plan": plan.apply,
    },
)
