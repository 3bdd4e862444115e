"""A made-up week, laid around today."""

from datetime import date, timedelta
from functools import partial
from typing import Any

from dayloom_client.gateway import GatewayClient
from dayloom_contract.events import CreateEvent
from dayloom_contract.notes import CreateNote
from dayloom_contract.tasks import CreateTask

_NOTES = (
    (
        "Budget for next quarter",
        "work",
        "Travel is **12% over**.\n\n"
        "| Line | Planned | Spent |\n|---|--:|--:|\n| Travel | 5,000 | 5,600 |\n| Software | 3,200 | 2,950 |\n\n"
        "## To do\n\n- [x] Collect the receipts\n- [ ] Ask Priya about the audit\n- [ ] Review in Q3",
    ),
    ("Launch checklist", "work", "1. Announcement\n2. Pricing page\n3. Tell the support team"),
    ("Lentil soup", "recipe", "Soften an onion, add 200 g of red lentils and stock, and simmer for 20 minutes."),
)


def load_demo(client: GatewayClient, today: date) -> None:
    monday = today - timedelta(days=today.weekday())

    def weekday(index: int, clock: str = "") -> str:
        return f"{monday + timedelta(days=index)} {clock}".strip()

    def ahead(days: int, clock: str = "") -> str:
        return weekday(today.weekday() + days, clock)

    def event(title: str, start: str, minutes: int | None = None, **more: Any) -> None:
        client.call(CreateEvent, title=title, start_time=start, duration_minutes=minutes, allow_overlap=True, **more)

    def task(title: str, **more: Any) -> int:
        return client.call(CreateTask, title=title, **more)["data"]["id"]

    event("Stand-up", weekday(0, "09:30"), 30, recurrence="every weekday", location="Video call")
    event("Swimming", weekday(1, "18:00"), 60, recurrence="every tuesday and thursday", location="Town pool")
    event("Roadmap workshop", weekday(0, "13:00"), 150, attendees=["Priya Nair", "Tomas Berg"], location="Room 2")
    event("Dentist", weekday(1, "11:00"), 45, location="12 Mill Lane")
    event("Lunch with Sam", weekday(2, "12:30"), 60, location="The Corner Cafe")
    event("Design review", weekday(3, "14:00"), 90, attendees=["Mei Lin"])
    event("Accessibility talk", weekday(3, "14:30"), 90, busy=False)
    event("Team retrospective", weekday(4, "15:00"), 60, location="Room 2")
    event("Weekend by the sea", weekday(5), end_time=weekday(6))
    event("Budget review", ahead(1, "10:30"), 60, attendees=["Priya Nair", "Jonas Weber"], location="Room 4")

    launch = task("Prepare the spring launch", project="Launch", due_date=ahead(9), priority="high")
    subtask = partial(task, project="Launch", parent_id=launch)
    subtask("Draft the announcement", due_date=ahead(5), duration_minutes=180)
    subtask("Check the pricing page", start_date=ahead(2), due_date=ahead(7), duration_minutes=90)
    task("Send the budget figures", project="Finance", due_date=ahead(0, "17:00"), priority="high", tags=["work"])
    task("Return the library books", due_date=ahead(-2), tags=["errand"])
    task("Pay the electricity bill", due_date=ahead(2), amount="84.20 EUR", recurrence="monthly", tags=["home"])
    task("Renew my passport", start_date=ahead(1), duration_minutes=45, priority="low", tags=["errand"])
    task("Book the train to the coast", status="completed", tags=["home"])

    for title, tag, content in _NOTES:
        client.call(CreateNote, title=title, content=content, tags=[tag])
