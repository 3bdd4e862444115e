import csv
import json
import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from icalendar import Calendar

from tests.transfer.samples import ALARM, counts, ics, todo

CLEAN = "title,due_date,priority,status,tags\nPay rent,2027-01-15,high,pending,home\nCafé,2027-02-03,low,completed,\n"
SAVED = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "a title and empty rows": "Tasks\n\n" + CLEAN.replace("home\n", "home\n,,,,\n\n"),
    "Excel's separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "other headers": "Done, LABELS ,Task Name,Prio,Due\nno,home,Pay rent,H,2027-01-15\nYes,,Café,Low,2027-02-03",
    "a fence and a total": f"```csv\n{CLEAN}Total,,2,,\n```\n",
    "day first": CLEAN.replace("2027-01-15", "15.01.2027").replace("2027-02-03", "03.02.2027"),
    "month first": CLEAN.replace("2027-01-15", "1/15/27").replace("2027-02-03", "2/3/27"),
    "month names": CLEAN.replace("2027-01-15", '"Jan 15, 2027"').replace("2027-02-03", "03-Feb-27"),
    "midnights": CLEAN.replace("2027-01-15", "2027-01-15 00:00:00").replace("2027-02-03", "2027/02/03 0:00"),
    "day numbers": CLEAN.replace("2027-01-15", "46402").replace("2027-02-03", "46421"),
}
TODOIST = """\
TYPE,CONTENT,DESCRIPTION,PRIORITY,INDENT,AUTHOR,RESPONSIBLE,DATE,DATE_LANG,TIMEZONE,DURATION,DURATION_UNIT,DEADLINE
meta,view_style=list,,,,,,,,,,,
task,Water,,2,1,,,every tuesday at 3pm,en,Europe/Berlin,,,
section,Spring,,,,,,,,,,,
task,Sow beans @outside,Row two,1,1,,,2027-03-15,en,,30,minute,2027-03-20
task,Buy seed,,4,2,,,Dec 28,en,,,,
note,The tall kind,,,,,,,,,,,
task,Prune,,4,1,,,jeden Montag,de,,,,
"""


def fields(user, *names):
    return {title: tuple(task[name] for name in names) for title, task in user.titled("tasks").items()}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_a_table_as_people_save_it(user, text):
    assert counts(user.imports("tasks.csv", text)) == (2, 0, 0, 2 * text.startswith("`"))
    assert fields(user, "due_date", "priority", "status", "tags") == {
        "Pay rent": ("2027-01-15", "high", "pending", ["home"]),
        "Café": ("2027-02-03", "low", "completed", []),
    }
    assert counts(user.imports("clean.csv", CLEAN)) == (0, 0, 2, 0)


@pytest.mark.parametrize(
    ("text", "due"),
    [
        ("2027-01-15 14:30", "2027-01-15T14:30:00-05:00"),
        ("1/15/2027 2:30:00 PM", "2027-01-15T14:30:00-05:00"),
        ("15.01.2027 9:05", "2027-01-15T09:05:00-05:00"),
        ("2027-01-15 19:30:00 +0000", "2027-01-15T14:30:00-05:00"),
        ("2027-01-15 19:30:00 UTC", "2027-01-15T14:30:00-05:00"),
        ("2027-01-15T19:30:00.000Z", "2027-01-15T14:30:00-05:00"),
        ("Friday, 15 January 2027", "2027-01-15"),
    ],
)
def test_date_spellings(user, text, due):
    user.imports("tasks.csv", f'title,due\nA,"{text}"')
    assert fields(user, "due_date") == {"A": (due,)}


def test_duration_spellings(user):
    minutes = {"90": 90, "90.0": 90, "1:30": 90, "1h 30m": 90, "1,5 h": 90, "1.2E+03": 1200, "1.200": 1200, "-5": None}
    summary = user.imports("tasks.csv", "\n".join(["title;duration", *(f"{text};{text}" for text in minutes)]))
    assert fields(user, "duration_minutes") == {text: (number,) for text, number in minutes.items()}
    assert [each["title"] for each in summary["warnings"]] == ["-5"]


@pytest.mark.parametrize("dates", [("03/04/2027", "05/05/2027"), ("13/04/2027", "04/13/2027")])
def test_day_and_month_are_never_guessed(user, dates):
    error = user.refused("tasks.csv", f"title,due\nA,{dates[0]}\nB,{dates[1]}")
    assert all(part in error for part in (dates[0], "line 2", "--day-first", "--month-first"))
    assert user.listed("tasks") == []


@pytest.mark.parametrize(("flag", "due"), [("--day-first", "2027-04-03"), ("--month-first", "2027-03-04")])
def test_flags_settle_the_date_order_and_the_encoding(user, flag, due):
    user.imports("tasks.csv", "title,due\nCafé,03/04/2027".encode("utf-16"), flag, "--encoding", "utf-16")
    assert fields(user, "due_date") == {"Café": (due,)}


def test_nothing_in_a_table_is_dropped_silently(user):
    rows = [
        "title,due,status,owner",
        ",2027-01-05,,",
        "A,soon,,",
        "B,,,,extra",
        f"{'x' * 501},,,",
        "C\0,,,",
        "D,,blocked,Kim",
    ]
    summary = user.imports("tasks.csv", "\n".join(rows))

    reasons = {int(skip["place"].removeprefix("tasks.csv, line ")): skip["reason"] for skip in summary["skips"]}
    causes = {2: "no title", 3: '"soon"', 4: "more cells", 5: "limit is 500", 6: "NUL"}
    assert reasons.keys() == causes.keys()
    assert all(causes[line] in reasons[line] for line in causes)
    assert re.search('"blocked".*"owner"', " ".join(each["reason"] for each in summary["warnings"]))
    assert list(user.titled("tasks")) == ["D"]


def test_a_calendars_table_does_not_become_tasks(user):
    text = "Subject,Start Date,Start Time,End Date,End Time\nBoard,5/30/2027,10:00 AM,5/30/2027,1:00 PM"
    assert ".ics" in user.refused("calendar.csv", text)


def test_an_open_quote_does_not_swallow_the_rows_below(user):
    assert "line 2" in user.refused("tasks.csv", 'title,notes\nA,"never closed\nB,b\n')


def test_rows_without_a_uid_are_known_by_name_and_namesakes_by_date(user):
    user.imports("tasks.csv", "title,due\nRent,2027-01-01\nRent,2027-02-01\nCall,2027-01-05")
    assert counts(user.imports("tasks.csv", "title,due\nCall,2027-01-06\nRent,2027-02-01")) == (0, 1, 1, 0)
    assert counts(user.imports("tasks.csv", "title,due\nRent,2027-03-01\nRent,2027-02-01\nRent,2027-01-01")) == (
        1,
        0,
        2,
        0,
    )
    assert [task["due_date"][5:] for task in user.listed("tasks")] == ["01-01", "01-06", "02-01", "03-01"]


def test_row_numbers_link_parents_but_do_not_match_another_files_rows(user):
    user.imports("one.csv", "id,title,parent id\n1,Child,2\n2,Parent,")
    assert counts(user.imports("two.csv", "id,title\n1,Other")) == (1, 0, 0, 0)
    tasks = user.titled("tasks")
    assert tasks["Child"]["parent_id"] == tasks["Parent"]["id"]


@pytest.mark.parametrize(
    "table",
    ["id,title,parent,due\n1,Parent,,{}\n2,Child,1,", "type,content,indent,timezone\ntask,Parent,1,{}\ntask,Child,2,"],
)
def test_a_subtask_is_not_doubled_when_its_parents_row_is_skipped(user, table):
    user.imports("tasks.csv", table.format(""))
    assert user.imports("tasks.csv", table.format("wrong"))["skipped"] == 1
    assert sorted(task["title"] for task in user.listed("tasks")) == ["Child", "Parent"]


def test_parents_never_form_a_cycle_or_lie_in_the_trash(user):
    summary = user.imports("tasks.csv", "uid,title,parent\na,A,b\nb,B,a\nc,C,c\nd,D,nobody")
    ids = {title: task["id"] for title, task in user.titled("tasks").items()}
    assert fields(user, "parent_id") == {"A": (ids["B"],), "B": (None,), "C": (None,), "D": (None,)}
    assert len(summary["warnings"]) == 3

    user.call("delete_task", task_id=ids["D"])
    user.imports("tasks.csv", "uid,title,parent\nb,B,a\ne,E,d")
    assert fields(user, "parent_id") == {"A": (ids["B"],), "B": (None,), "C": (None,), "E": (None,)}


def test_a_column_that_a_file_lacks_erases_nothing(user):
    user.imports("tasks.csv", "uid,title,notes,due\na,A,Keep me,2027-01-05")
    assert counts(user.imports("tasks.csv", "uid,title,due\na,A,")) == (0, 1, 0, 0)
    assert fields(user, "description", "due_date") == {"A": ("Keep me", None)}


def test_todoist(user):
    summary = user.imports("Garden [123].csv", TODOIST)

    assert fields(user, "project", "priority", "tags", "start_date", "due_date", "description", "recurrence") == {
        "Water": ("Garden", "medium", [], None, "2027-01-05T09:00:00-05:00", None, "FREQ=WEEKLY;BYDAY=TU"),
        "Sow beans": ("Garden", "high", ["outside", "Spring"], "2027-03-15", "2027-03-20", "Row two", None),
        "Buy seed": ("Garden", "low", ["Spring"], None, "2026-12-28", "The tall kind", None),
        "Prune": ("Garden", "low", ["Spring"], None, None, "Todoist date: jeden Montag", None),
    }
    tasks = user.titled("tasks")
    assert (tasks["Buy seed"]["parent_id"], tasks["Prune"]["parent_id"]) == (tasks["Sow beans"]["id"], None)
    assert [each["title"] for each in summary["warnings"]] == ["Buy seed", "Prune"]
    assert counts(user.imports("Garden (1).csv", TODOIST)) == (0, 0, 4, 0)


@pytest.mark.parametrize("one_a_line", [True, False])
def test_taskwarrior(user, one_a_line):
    rent = {"description": "Rent", "recur": "monthly", "until": "20270601T040000Z"}
    tasks = [
        {"uuid": "1", "description": "Milk", "status": "pending", "start": "20270101T000000Z", "priority": "H"}
        | {"due": "20270115T193000Z", "scheduled": "20270110T050000Z", "project": "home", "tags": ["shop"]}
        | {"annotations": [{"entry": "20270101T000000Z", "description": "Oat"}]},
        {"uuid": "2", "description": "Taxes", "status": "completed", "end": "20261205T150000Z"},
        {"uuid": "3", "description": "Gone", "status": "deleted"},
        {"uuid": "4", "status": "recurring", "due": "20270101T050000Z", **rent},
        {"uuid": "5", "status": "pending", "due": "20270101T050000Z", "parent": "4", **rent},
        {"uuid": "6", "status": "pending", "due": "20270201T050000Z", "parent": "4", **rent},
    ]
    text = "\n".join(map(json.dumps, tasks)) if one_a_line else json.dumps(tasks, indent=1)

    assert counts(user.imports("tasks.json", text)) == (4, 0, 0, 2)

    names = ("title", "status", "due_date", "recurrence", "completed_at")
    assert [tuple(task[name] for name in names) for task in user.listed("tasks")] == [
        ("Rent", "pending", "2027-01-01", None, None),
        ("Milk", "in_progress", "2027-01-15T14:30:00-05:00", None, None),
        ("Rent", "pending", "2027-02-01", "FREQ=MONTHLY;UNTIL=20270601", None),
        ("Taxes", "completed", None, None, "2026-12-05T10:00:00-05:00"),
    ]
    details = fields(user, "priority", "project", "tags", "start_date", "description")
    assert details["Milk"] == ("high", "home", ["shop"], "2027-01-10", "Oat")
    assert counts(user.imports("tasks.json")) == (0, 0, 4, 2)


def test_vtodo(user):
    parts = [
        todo("UID:c|SUMMARY:Child|RELATED-TO:p|STATUS:COMPLETED|COMPLETED:20270102T150000Z|PRIORITY:9"),
        todo(f"UID:p|SUMMARY:Parent|DTSTART:20270105T090000|DURATION:P2D|CATEGORIES:a\\,b,c|PRIORITY:2|{ALARM}"),
        todo("UID:r|SUMMARY:Weekly|DTSTART;TZID=Europe/Berlin:20270308T150000|RRULE:FREQ=WEEKLY|STATUS:IN-PROCESS"),
        todo("UID:x|SUMMARY:Dropped|STATUS:CANCELLED"),
    ]
    assert counts(user.imports("tasks.ics", ics(*parts))) == (3, 0, 0, 1)

    tasks = user.titled("tasks")
    assert fields(user, "status", "priority", "start_date", "due_date", "tags", "parent_id") == {
        "Child": ("completed", "low", None, None, [], tasks["Parent"]["id"]),
        "Parent": ("pending", "high", "2027-01-05", "2027-01-07T09:00:00-05:00", ["a,b", "c"], None),
        "Weekly": ("in_progress", "medium", None, "2027-03-08T09:00:00-05:00", [], None),
    }
    following = user.client.call("complete_task", task_id=tasks["Weekly"]["id"])["next"]
    assert following["due_date"] == "2027-03-15T10:00:00-04:00"
    user.call("update_task", task_id=tasks["Parent"]["id"], title="Edited")
    assert ALARM.replace("|", "\n") in user.exports("tasks", "ics").read_text("utf-8")


def test_a_start_date_stays_its_day_when_the_due_time_is_in_utc(user):
    user.imports("tasks.csv", "title,start,due,timezone\nA,2027-01-05,2027-01-08 12:00,UTC")
    assert counts(user.imports(user.exports("tasks", "ics"))) == (0, 0, 1, 0)


@pytest.mark.parametrize("kind", ["csv", "ics", "json"])
def test_an_export_brings_every_field_and_a_rules_place_along(user, kind):
    bill = user.call("create_task", title="Rent", due_date="2027-01-31", recurrence="monthly", amount="-84.20 EUR")
    second = user.client.call("complete_task", task_id=bill["id"])["next"]
    user.call("update_task", task_id=second["id"], due_date="2027-04-02", start_date="2027-04-01")
    details = {"description": "  C:\\New; a,b\n", "project": "Home", "tags": ["a, b", "c"], "duration_minutes": 45}
    times = {"due_date": "2027-11-07T01:30:00-05:00", "start_date": "2027-11-01"}
    user.call("create_task", title="Part", parent_id=bill["id"], calendar_visible=False, **details, **times)
    before, path = user.contents("tasks"), user.exports("tasks", kind)
    assert counts(user.imports(path)) == (0, 0, 3, 0)

    user.wipe("tasks")
    user.imports(path)

    assert user.contents("tasks") == before
    second, _, first = user.listed("tasks")
    assert user.client.call("complete_task", task_id=first["id"])["next"]["id"] == second["id"]
    assert user.client.call("complete_task", task_id=second["id"])["next"]["due_date"] == "2027-03-31"
    if kind == "ics":
        assert [each.errors for each in Calendar.from_ical(path.read_bytes()).walk("VTODO")] == [[], [], []]


@settings(max_examples=5)
@example(["a;\t=1", "a\t\t-", " \t@", "a;'\t=", "'\t'=", "a; =1"])
@given(st.lists(st.text("=+-@'\";,\t\r\n a1#", min_size=1, max_size=6).filter(str.strip), min_size=6, max_size=6))
def test_no_cell_is_a_formula_and_each_comes_back_as_it_was(user, texts):
    user.wipe("tasks")
    for text in texts:
        user.call("create_task", title=text, description=text, project=text, tags=[text], amount=text)
    before, path = user.contents("tasks"), user.exports("tasks", "csv")

    with path.open(encoding="utf-8-sig", newline="") as file:
        pieces = [piece for row in csv.reader(file) for cell in row for piece in cell.split(";")]
    assert not [piece for piece in pieces if re.match(r"\s*[=+@-]", piece)]
    user.wipe("tasks")
    user.imports(path)
    assert user.contents("tasks") == before
