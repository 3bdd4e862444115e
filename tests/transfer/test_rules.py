"""Series and recurring tasks, as other programs write them and through a round trip."""

import json

import pytest

from tests.transfer.samples import counts, event, ics, in_2027, todo


def next_dates(user):
    [task] = user.listed("tasks", status="open")
    following = user.client.call("complete_task", task_id=task["id"])["next"]
    return following and (following["start_date"], following["due_date"])


def rent(user):
    return user.call("create_task", title="Rent", start_date="2027-01-12", due_date="2027-01-15", recurrence="monthly")


@pytest.mark.parametrize("kind", ["csv", "ics", "json"])
def test_a_postponed_task_keeps_how_early_the_next_one_starts(user, kind):
    user.call("update_task", task_id=rent(user)["id"], due_date="2027-01-25")
    path = user.exports("tasks", kind)
    assert counts(user.imports(path)) == (0, 0, 1, 0)
    user.wipe("tasks")
    user.imports(path)
    assert next_dates(user) == ("2027-02-12", "2027-02-15")


@pytest.mark.parametrize(
    ("old", "new", "following"),
    [
        ("2027-02-12", "2027-02-05", ("2027-03-05", "2027-03-15")),
        ("2027-02-15", "2027-02-20", ("2027-03-12", "2027-03-15")),
        ("FREQ=MONTHLY", "FREQ=WEEKLY", ("2027-02-19", "2027-02-22")),
        ("FREQ=MONTHLY", "FREQ=MONTHLY;UNTIL=20270201", None),
    ],
)
def test_an_edit_in_a_spreadsheet_means_what_it_does_here(user, old, new, following):
    first = rent(user)
    user.call("complete_task", task_id=first["id"])
    text = user.exports("tasks", "csv").read_text("utf-8")
    user.imports("edited.csv", text.replace(f'"{old}"', f'"{new}"'))
    assert next_dates(user) == following


def test_a_count_past_the_limit_loses_neither_the_series_nor_its_other_end(user):
    yearly = "DTSTART;VALUE=DATE:20270105|RRULE:FREQ=YEARLY;COUNT="
    parts = [
        event(f"{yearly}10000", "a", "At"),
        event(f"{yearly}10001", "b", "Past"),
        event(f"{yearly}99999;UNTIL=20290105", "c", "Both"),
        todo(f"UID:t|SUMMARY:Task|{yearly}36500"),
    ]
    summary = user.imports("a.ics", ics(*parts))
    records = [*user.listed("calendar", series=True), *user.listed("tasks")]
    rules = ["FREQ=YEARLY;COUNT=10000", "FREQ=YEARLY", "FREQ=YEARLY;UNTIL=20290105", "FREQ=YEARLY"]
    assert [each["recurrence"] for each in records] == rules
    assert [each["title"] for each in summary["warnings"]] == ["Past", "Both", "Task"]


def test_an_occurrence_without_a_title_takes_what_it_lacks_from_its_series(user):
    parts = [
        event("DTSTART;VALUE=DATE:20270105|RRULE:FREQ=WEEKLY;COUNT=3|LOCATION:Yard", title="Bins"),
        event("RECURRENCE-ID;VALUE=DATE:20270112|DTSTART;VALUE=DATE:20270113", title=None),
        event("RECURRENCE-ID;VALUE=DATE:20270119|DTSTART;VALUE=DATE:20270119", title="Glass"),
    ]
    user.imports("a.ics", ics(*parts))
    assert in_2027(user) == [("2027-01-05", "Bins"), ("2027-01-13", "Bins"), ("2027-01-19", "Glass")]
    assert [each["location"] for each in user.listed("calendar")] == ["Yard", "Yard", None]
    assert counts(user.imports(user.exports("calendar", "ics"))) == (0, 0, 1, 0)


def test_todoists_recurring_dates(user):
    read = {
        "every 1st": ("2027-02-01", "FREQ=MONTHLY;BYMONTHDAY=1"),
        "every 30th": ("2027-01-30", "FREQ=MONTHLY;BYMONTHDAY=28,29,30;BYSETPOS=-1"),
        "every last day": ("2027-01-31", "FREQ=MONTHLY;BYMONTHDAY=-1"),
        "every 3rd friday 8pm": ("2027-01-15T20:00:00-05:00", "FREQ=MONTHLY;BYDAY=3FR"),
        "every 14 Mar": ("2027-03-14", "FREQ=YEARLY;BYMONTH=3;BYMONTHDAY=14"),
        "ev tue, wed 18:00": ("2027-01-05T18:00:00-05:00", "FREQ=WEEKLY;BYDAY=TU,WE"),
        "every! 3 days starting 2027-02-01 until 2027-03-01": ("2027-02-01", "FREQ=DAILY;INTERVAL=3;UNTIL=20270301"),
        "every 30 feb": (None, None),
    }
    user.imports("Home.csv", "TYPE,CONTENT,DATE\n" + "".join(f'task,"{text}","{text}"\n' for text in read))
    assert {each["title"]: (each["due_date"], each["recurrence"]) for each in user.listed("tasks")} == read
    assert counts(user.imports("Home.csv")) == (0, 0, len(read), 0)


def test_taskwarrior_loses_no_rule_or_date_without_a_word(user):
    def copy(parent, day, status):
        due = f"202701{day}T050000Z"
        names = {"uuid": parent + day, "description": parent, "parent": parent}
        return {**names, "recur": "weekly", "due": due, "status": status}

    dates = {"scheduled": "20270110T150000Z", "wait": "20270108T050000Z", "until": "20270301T050000Z"}
    tasks = [copy("Bins", "04", "pending"), copy("Bins", "11", "deleted"), copy("Mow", "04", "completed")]
    summary = user.imports("tasks.json", json.dumps([*tasks, {"uuid": "x", "description": "Offer", **dates}]))
    rules = {each["title"]: each["recurrence"] for each in user.listed("tasks")}
    assert rules == {"Bins": "FREQ=WEEKLY", "Mow": None, "Offer": None}
    said = " ".join(each["reason"] for each in summary["warnings"])
    assert all(part in said for part in ("come again", "does not repeat", "wait date", "until date", "10:00"))


def test_a_task_whose_repeat_cannot_be_followed_is_imported_once_and_says_why(user):
    [warning] = user.imports("tasks.csv", "title,recurrence\nBins,FREQ=WEEKLY")["warnings"]
    assert warning["reason"] == (
        "It is imported as a single task. A task that repeats needs a due date. Give it one, or stop it repeating."
    )
    assert user.titled("tasks")["Bins"]["recurrence"] is None
