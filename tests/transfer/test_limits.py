"""Files that are too large to hold are refused, or lose only their oversized item, with the limit named."""

import json

import pytest

from dayloom_files.imports import MOST_ITEMS
from tests.transfer.samples import counts, event, ics, said

OVER = MOST_ITEMS + 1
OWN_NOTES = '{"dayloom_export":"notes","format":1,"records":[\n'
TOO_MUCH = {
    "rows.csv": (lambda: "title\n" + "A\n" * OVER, "100,000"),
    "wide.csv": (lambda: "title\nA" + "," * 1_000_000, "1,000,000"),
    "events.ics": (lambda: ics("|".join(["BEGIN:VEVENT|END:VEVENT"] * OVER)), "100,000"),
    "todos.ics": (lambda: ics("|".join(["BEGIN:VTODO|END:VTODO"] * OVER)), "100,000"),
    "taskwarrior.json": (lambda: json.dumps([{"description": "A"}] * OVER), "100,000"),
    "values.json": (lambda: json.dumps([[]] * 1_000_000), "values of JSON"),
    "notes.json": (lambda: OWN_NOTES + ",\n".join(['{"title":"A"}'] * OVER) + "\n]}\n", "100,000"),
}


@pytest.mark.parametrize("name", TOO_MUCH)
def test_too_much_is_refused_with_the_limit(user, name):
    text, limit = TOO_MUCH[name]
    assert limit in user.refused(name, text())


def test_too_many_among_several_files_import_none(user):
    user.write("both/a.csv", "title\nA")
    user.write("both/b.csv", "title\n" + "B\n" * MOST_ITEMS)
    assert "100,000" in user.run("import", user.folder / "both", code=2)
    assert user.listed("tasks") == []


@pytest.mark.parametrize(
    ("lines", "limit"),
    [("|X:1" * 100_000, "100,000 lines"), ("|RRULE:FREQ=DAILY|EXDATE:" + "20270106," * 20_000, "10,000")],
    ids=["lines", "dates"],
)
def test_an_oversized_event_is_skipped_alone(user, lines, limit):
    summary = user.imports("in.ics", ics(event(f"DTSTART:20270105{lines}"), event("DTSTART:20270105", "b", "B")))
    assert (counts(summary), limit in said(summary)) == ((1, 0, 0, 1), True)


@pytest.mark.parametrize("fold", ["", "\r\n "])
def test_an_attachment_over_the_limit_of_a_line_is_left_out(user, fold):
    attachment = "ATTACH;ENCODING=BASE64;VALUE=BINARY:" + fold.join(["QUJD" * 18] * 40_000)
    summary = user.imports("in.ics", ics(event(f"{attachment}|DTSTART:20270105")))
    assert (counts(summary), len(summary["warnings"])) == ((1, 0, 0, 0), 1)


def test_every_skip_is_counted_but_not_every_one_listed(user):
    summary = user.imports("tasks.csv", "title,notes\n" + ",x\n" * 10_050)
    assert (summary["skipped"], len(summary["skips"])) == (10_050, 10_001)
