"""What comes in by import obeys the rules of the tools. `released/` has exports from the time of format 0001."""

import csv
import io
import json
from pathlib import Path

import pytest

from tests.transfer.samples import counts, event, ics, todo

RELEASED = Path(__file__).with_name("released")
DUE = {"due_date": "2027-01-31"}
START = {"start_time": "2027-01-05T09:00", "end_time": "2027-01-05T10:00", "timezone": "Europe/Berlin"}
ACCEPTED = {
    "trimmed names": ("tasks", {"title": "  A ", "project": " Home ", "description": " a\n", "amount": " 5 EUR"}),
    "tags": ("tasks", {"tags": [" a", "A", " ", "b"]}),
    "text at its limits": ("tasks", {"title": "x" * 500, "description": "x" * 30_000, "project": "x" * 200}),
    "completed": ("tasks", {"status": "completed"}),
    "a rule in words": ("tasks", {**DUE, "start_date": "2027-01-29", "recurrence": "monthly"}),
    "an event's texts": ("calendar", {**START, "title": " A ", "attendees": [" Ana ", " ", "x" * 500 + " "]}),
    "a series": ("calendar", {**START, "recurrence": "FREQ=WEEKLY;COUNT=3"}),
    "a series across a repeated hour": (
        "calendar",
        {"start_time": "2027-10-31T02:30+02:00", "end_time": "2027-10-31T02:15+01:00", "recurrence": "FREQ=DAILY"}
        | {"timezone": "Europe/Berlin"},
    ),
    "a note": ("notes", {"title": " A ", "content": " a\n", "tags": ["a", "A "]}),
}
REFUSED = {
    "a blank title": ("tasks", {"title": " "}),
    "a long title": ("tasks", {"title": "x" * 501}),
    "a long description": ("tasks", {"description": "x" * 30_001}),
    "a long project": ("tasks", {"project": "x" * 201}),
    "a long amount": ("tasks", {"amount": "x" * 501}),
    "a long tag": ("tasks", {"tags": ["x" * 201]}),
    "many tags": ("tasks", {"tags": [str(number) for number in range(101)]}),
    "a NUL in a tag": ("tasks", {"tags": ["a\0,"]}),
    "a far year": ("tasks", {"due_date": "2201-01-01"}),
    "a long location": ("calendar", {**START, "location": "x" * 2001}),
    "a long attendee": ("calendar", {**START, "attendees": ["x" * 501]}),
    "many attendees": ("calendar", {**START, "attendees": ["x"] * 501}),
    "a long occurrence": ("calendar", {**START, "end_time": "2028-02-01T10:00", "recurrence": "FREQ=YEARLY"}),
    "hourly whole days": (
        "calendar",
        {**START, "start_time": "2027-01-05", "end_time": "2027-01-05", "recurrence": "FREQ=HOURLY"},
    ),
    "a NUL in a note": ("notes", {"content": "a\0"}),
}
CREATE = {"tasks": "create_task", "calendar": "create_event", "notes": "create_note"}


def own_json(service, fields):
    return json.dumps({"dayloom_export": service, "format": 1, "records": [{"title": "A", **fields}]})


def open_dates(user):
    return sorted((task["title"], task["due_date"]) for task in user.listed("tasks", status="open"))


def table_of(path):
    return list(csv.DictReader(io.StringIO(path.read_text(encoding="utf-8-sig"))))


def as_csv(rows, without=()):
    out = io.StringIO()
    writer = csv.DictWriter(out, [name for name in rows[0] if name not in without], extrasaction="ignore")
    writer.writeheader()
    writer.writerows(rows)
    return out.getvalue()


def imports_once(user, name, text):
    """The counts of an import. Its dry run must say the same, and a second import must change nothing."""
    before, rehearsal = user.listed("tasks"), user.imports(name, text, "--dry-run")
    assert user.listed("tasks") == before
    summary = user.imports(name)
    assert summary == rehearsal | {"dry_run": False, "change_id": summary["change_id"]}
    after = user.listed("tasks")
    assert len(after) - len(before) == summary["created"]
    assert counts(user.imports(name))[:2] == (0, 0)
    assert user.listed("tasks") == after
    return counts(summary)


@pytest.mark.parametrize(("service", "fields"), ACCEPTED.values(), ids=ACCEPTED)
def test_a_tool_and_an_import_store_the_same(user, service, fields):
    window = {"start_date": "2027-01-01", "end_date": "2027-11-02"} if service == "calendar" else {}
    user.call(CREATE[service], **{"title": "A", **fields})
    by_tool = user.contents(service, **window)
    user.wipe(service)
    user.imports("in.json", own_json(service, fields))
    assert user.contents(service, **window) == by_tool != []


@pytest.mark.parametrize(("service", "fields"), REFUSED.values(), ids=REFUSED)
def test_what_a_tool_refuses_an_import_skips(user, service, fields):
    assert user.client.result(CREATE[service], {"title": "A", **fields})["code"] == "validation_error"
    assert counts(user.imports("in.json", own_json(service, fields))) == (0, 0, 0, 1)


@pytest.mark.parametrize("fields", [{"recurrence": "weekly"}, {**DUE, "recurrence": "FREQ=DAILY;UNTIL=20260101"}])
def test_a_rule_that_a_tool_refuses_is_left_out_for_the_same_reason(user, fields):
    refusal = user.client.result("create_task", {"title": "A", **fields})
    (warning,) = user.imports("in.json", own_json("tasks", fields))["warnings"]
    assert refusal["plain"] in warning["reason"]
    assert user.listed("tasks")[0]["recurrence"] is None


def test_erasing_the_due_date_ends_the_rule_with_a_warning(user):
    user.imports("in.csv", "uid,title,due,repeat\na,A,2027-01-31,monthly")
    (warning,) = user.imports("in.csv", "uid,title,due\na,A,")["warnings"]
    assert "stops repeating" in warning["reason"]
    assert user.listed("tasks")[0]["recurrence"] is None


@pytest.mark.parametrize("rule", ["monthly", "FREQ=MONTHLY;COUNT=2"])
@pytest.mark.parametrize("without", [(), ("follows_uid", "recurrence_anchor", "completed_at", "recurrence")])
def test_completing_in_a_spreadsheet_does_what_complete_task_does(user, rule, without):
    def second_bill():
        first = user.call("create_task", title="Rent", start_date="2027-01-29", recurrence=rule, amount="9 EUR", **DUE)
        second = user.client.call("complete_task", task_id=first["id"])["next"]
        return user.call("update_task", task_id=second["id"], due_date="2027-04-02")

    user.call("complete_task", task_id=second_bill()["id"])
    by_tool = user.contents("tasks")
    user.wipe("tasks")
    second_bill()
    rows = [row | {"status": "completed"} for row in table_of(user.exports("tasks", "csv"))]

    assert imports_once(user, "in.csv", as_csv(rows, without)) == (len(by_tool) - 2, 1, 1, 0)
    assert user.contents("tasks") == by_tool


def test_a_cancelled_row_takes_its_subtasks_to_the_trash_and_back(user):
    user.imports("in.csv", "uid,title,parent\na,A,\nb,B,a\nc,C,b")
    user.imports("in.csv", "uid,title,status\na,A,cancelled")
    assert user.listed("tasks") == []
    user.call("update_task", task_id=user.titled("tasks", trashed=True)["A"]["id"], restore_version=1)
    assert set(user.titled("tasks")) == {"A", "B", "C"}


@pytest.mark.parametrize("kind", ["csv", "ics", "json"])
def test_a_released_export_continues_only_a_series_with_nothing_open(user, kind):
    """Rent is paid twice. A done task of Bins was deleted. The last of Gym was deleted, which only JSON preserves."""
    imports_once(user, f"in.{kind}", (RELEASED / f"tasks.{kind}").read_bytes())
    gym = [] if kind == "json" else [("Gym", "2027-01-01")]
    assert open_dates(user) == [("Bins", "2027-01-04"), *gym, ("Rent", "2027-01-30")]


@pytest.mark.parametrize("without", [(), ("follows_uid",), ("uid", "follows_uid", "recurrence_anchor", "revision")])
def test_only_the_last_of_a_completed_series_gets_a_successor(user, without):
    rows = [row | {"status": "completed"} for row in table_of(RELEASED / "tasks.csv")]
    assert imports_once(user, "in.csv", as_csv(rows[::-1], without)) == (9, 0, 0, 0)
    assert open_dates(user) == [("Bins", "2027-01-11"), ("Gym", "2027-01-01"), ("Rent", "2027-02-28")]


def test_an_open_task_that_is_stored_already_counts(user):
    rows = [row for row in table_of(RELEASED / "tasks.csv") if row["title"] == "Rent"]
    user.imports("open.csv", as_csv(rows[2:]))
    assert imports_once(user, "done.csv", as_csv(rows[:2])) == (2, 0, 0, 0)


def test_a_series_ends_where_its_next_row_is_cancelled(user):
    rows = [row for row in table_of(RELEASED / "tasks.csv") if row["title"] == "Rent"]
    rows[2]["status"] = "cancelled"
    assert imports_once(user, "in.csv", as_csv(rows)) == (2, 0, 0, 1)


def test_two_series_of_one_name_stay_apart(user):
    for due in ("2027-01-04", "2027-01-07"):
        user.call("create_task", title="Bins", due_date=due, recurrence="weekly")
    monday, thursday = table_of(user.exports("tasks", "csv"))
    imports_once(user, "in.csv", as_csv([monday | {"status": "done"}, thursday]))
    assert open_dates(user) == [("Bins", "2027-01-07"), ("Bins", "2027-01-11")]


def test_completing_again_after_an_undo_brings_the_same_successor_back(user):
    task = user.call("create_task", title="Rent", recurrence="monthly", **DUE)
    result = user.client.call("complete_task", task_id=task["id"])
    for call in result["undo"]:
        user.call(call["tool"], **call["arguments"])
    imports_once(user, "in.csv", as_csv([row | {"status": "done"} for row in table_of(user.exports("tasks", "csv"))]))
    assert [each["id"] for each in user.listed("tasks", status="open")] == [result["next"]["id"]]


def test_a_utf16_calendar_goes_to_both_services(user):
    text = ics(event("DTSTART:20270105T090000", title="Café"), todo("SUMMARY:Łódź"))
    user.imports("in.ics", text.encode("utf-16"), "--encoding", "utf-16")
    assert (list(user.titled("calendar")), list(user.titled("tasks"))) == (["Café"], ["Łódź"])
    assert "--encoding" in user.refused("in.ics", text, "--encoding", "hex")
