"""The addresses of the calendar."""

from dayloom_web.area import Area
from dayloom_web.calendar import events, plan, week

AREA = Area(
    views={"calendar/week": week.view, "calendar/editor": events.editor, "routines/preview": plan.preview},
    actions={"calendar/save": events.save, "calendar/delete": events.delete, "routines/plan": plan.apply},
)
