"""The addresses of the calendar."""

from dayloom_web.area import Area
from dayloom_web.calendar import calendars, drop, editor, events, periods, plan, view

AREA = Area(
    views={
        "calendar/week": view.view,
        "calendar/editor": editor.editor,
        "calendar/calendars": calendars.listing,
        "calendar/settings": calendars.editor,
        "dates/picker": periods.picker,
        "tasks/tray": view.tray,
        "routines/preview": plan.preview,
    },
    actions={
        "calendar/save": events.save,
        "calendar/drop": drop.drop,
        "calendar/delete": events.delete,
        "calendar/set": calendars.save,
        "routines/plan": plan.apply,
    },
    advice={"reminders_off": "To turn them on, open that calendar under Calendars."},
)
