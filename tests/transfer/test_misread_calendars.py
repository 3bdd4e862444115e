"""Calendars that are easy to misread: each has its right dates, and a warning where the file contradicts itself."""

import base64
import re

import pytest

from tests.transfer.samples import counts, event, ics, in_2027, own_zone, said, seen_by_others_in_2027, todo

NEW_YORK = "TZID=America/New_York"
BERLIN = own_zone("W. Europe Standard Time", "BYDAY=-1SU;BYMONTH=3", "BYDAY=-1SU;BYMONTH=10")
DAILY = "DTSTART;VALUE=DATE:20270110|RRULE:FREQ=DAILY"
MONDAYS = f"DTSTART;{NEW_YORK}:20270104T090000|DURATION:PT1H|RRULE:FREQ=WEEKLY;BYDAY=MO;COUNT=4"


def dated_zone(name, *changes):
    parts = (
        f"BEGIN:STANDARD|DTSTART:{on}|TZOFFSETFROM:{old}|TZOFFSETTO:{new}|END:STANDARD" for on, old, new in changes
    )
    return "|".join([f"BEGIN:VTIMEZONE|TZID:{name}", *parts, "END:VTIMEZONE"])


def fixed_zone(name, offset):
    return dated_zone(name, ("19700101T000000", offset, offset))


def from_on(day, lines, title="B", time="T090000"):
    return event(f"RECURRENCE-ID;RANGE=THISANDFUTURE;{NEW_YORK}:2027{day}{time}|{lines}", title=title)


def starts(user):
    """Each as `01-12` or `01-12T09:00`, and its title if that is not A."""
    return [f"{start[5:16]} {title}".removesuffix(" A") for start, title in in_2027(user)]


CHANGED = ("20200101T000000", "+1000", "+1200"), ("20270601T030000", "+1200", "+1000")
# A file's parts, its starts in New York, and words of its warning.
CALENDARS = {
    "UNTIL at Berlin's midnight": ([BERLIN, event(f"{DAILY};UNTIL=20270110T230000Z")], ["01-10", "01-11"], ""),
    "UNTIL at a midnight of +13": (
        [fixed_zone("Tonga", "+1300"), event(f"{DAILY};UNTIL=20270110T110000Z")],
        ["01-10", "01-11"],
        "",
    ),
    "a zone named by its offset": ([event("DTSTART;TZID=GMT+0530:20270112T150000")], ["01-12T04:30"], ""),
    "a series in such a zone": (
        [event('DTSTART;TZID="UTC-3":20270112T150000|RRULE:FREQ=MONTHLY;INTERVAL=6;COUNT=2')],
        ["01-12T13:00", "07-12T14:00"],
        "",
    ),
    "UNTIL at our midnight": ([event(f"{DAILY};UNTIL=20270111T050000Z")], ["01-10", "01-11"], ""),
    "UNTIL at our last second": ([event(f"{DAILY};UNTIL=20270112T045959Z")], ["01-10", "01-11"], ""),
    "UNTIL at UTC's last second": ([event(f"{DAILY};UNTIL=20270111T235959Z")], ["01-10", "01-11"], ""),
    "UNTIL at nobody's midnight": ([event(f"{DAILY};UNTIL=20270110T220000Z")], ["01-10", "01-11"], "11 Jan"),
    "UNTIL on Greenwich time": (
        ["X-WR-TIMEZONE:Europe/London", event("DTSTART:20270701|RRULE:FREQ=DAILY;UNTIL=20270701T230000Z")],
        ["07-01"],
        "2 Jul 2027, which is left out",
    ),
    "UNTIL as a day, for times": (
        [event("DTSTART:20270110T220000|RRULE:FREQ=DAILY;UNTIL=20270111")],
        ["01-10T22:00", "01-11T22:00"],
        "",
    ),
    "UNTIL in UTC, for times without a zone": (
        [event("DTSTART:20270110T220000|RRULE:FREQ=DAILY;UNTIL=20270111T220000Z")],
        ["01-10T22:00", "01-11T22:00"],
        "",
    ),
    "an EXDATE at another time": (
        [event(f"{MONDAYS.replace('COUNT=4', 'COUNT=2')}|EXDATE:20270111T090000Z")],
        ["01-04T09:00", "01-11T09:00"],
        "EXDATE on Mon 11 Jan",
    ),
    "a zone's name with a colon and no quotes": (
        [fixed_zone("(UTC+10:00) Own", "+1000"), event("DTSTART;TZID=(UTC+10:00) Own:20270115T120000")],
        ["01-14T21:00"],
        "",
    ),
    "COUNT=-2": ([event(f"{DAILY};UNTIL=20270111;COUNT=-2")], ["01-10", "01-11"], "COUNT=-2"),
    "COUNT=-1": ([event(f"{DAILY};UNTIL=20270111;COUNT=-1")], ["01-10", "01-11"], "COUNT=-1"),
    "two ends": ([event(f"{DAILY};UNTIL=20270119;COUNT=2;BYDAY=")], ["01-10", "01-11"], "two ends"),
    "a date with a midnight": ([event("DTSTART;VALUE=DATE:20270112T000000Z")], ["01-12"], ""),
    "a date with a time": ([event("DTSTART;VALUE=DATE:20270112T090000")], ["01-12"], "marked as a date"),
    "a time without one": ([event("DTSTART;VALUE=DATE-TIME:20270112")], ["01-12"], "marked as a time"),
    "a zone and UTC": ([event("DTSTART;TZID=Asia/Tokyo:20270112T150000Z")], ["01-12T10:00"], "written in UTC"),
    "an end and a length": (
        [event("DTSTART:20270112T090000|DTEND:20270112T100000|DURATION:PT2H")],
        ["01-12T09:00"],
        "DURATION disagree",
    ),
    "an end of another kind": ([event("DTSTART:20270112|DTEND:20270112T100000")], ["01-12"], "Only one"),
    "two starts": ([event("DTSTART:20270112|DTSTART:20270113")], ["01-12"], "more than one DTSTART"),
    "all day, at nine": (
        [event("DTSTART:20270112T090000|X-MICROSOFT-CDO-ALLDAYEVENT:TRUE")],
        ["01-12T09:00"],
        "all day",
    ),
    "all day, in UTC": (
        [BERLIN, event("DTSTART:20270111T230000Z|DTEND:20270112T230000Z|X-MICROSOFT-CDO-ALLDAYEVENT:TRUE")],
        ["01-12"],
        "",
    ),
    "a start off its rule": (
        [event("DTSTART:20270105|RRULE:FREQ=WEEKLY;BYDAY=MO;UNTIL=20270112")],
        ["01-05", "01-11"],
        "not on its rule",
    ),
    "a change that is older than the series' end": (
        [event(f"{DAILY};COUNT=1|SEQUENCE:2"), event("RECURRENCE-ID:20270125|DTSTART:20270125|SEQUENCE:1")],
        ["01-10"],
        "older than the series",
    ),
    "a zone whose offset changed": (
        [dated_zone("Own", *CHANGED), event("DTSTART;TZID=Own:20270115T120000|RRULE:FREQ=MONTHLY;INTERVAL=6;COUNT=2")],
        ["01-14T19:00", "07-14T22:00"],
        "",
    ),
    **{
        f"{name}, defined otherwise": (
            [fixed_zone(name, "+1000"), event(f"DTSTART;TZID={name}:20270115T120000")],
            ["01-14T21:00"],
            warning,
        )
        for name, warning in {
            "EST": "",
            "europe/berlin": "",
            "/a/Asia/Tokyo": "",
            "Eastern Standard Time": "as the file",
        }.items()
    },
    "a known zone, defined without its summer": (
        [fixed_zone("Europe/Berlin", "+0100"), event("DTSTART;TZID=Europe/Berlin:20270715T120000")],
        ["07-15T06:00"],
        "read in Europe/Berlin",
    ),
    "a known zone, with a change that IANA lacks": (
        [
            dated_zone("Asia/Tokyo", ("20270101T000000", "+0900", "+1000")),
            event("DTSTART;TZID=Asia/Tokyo:20270115T120000"),
        ],
        ["01-14T21:00"],
        "as the file",
    ),
    "later ones move to another day": (
        [event(MONDAYS), from_on("0118", f"DTSTART;{NEW_YORK}:20270119T140000")],
        ["01-04T09:00", "01-11T09:00", "01-19T14:00 B", "01-26T14:00 B"],
        "",
    ),
    "later ones move, but for their own exceptions": (
        [
            event(f"{MONDAYS.replace('COUNT=4', 'UNTIL=20270201T140000Z')}|EXDATE:20270118T140000Z"),
            from_on("0111", "DTSTART:20270111T160000Z"),
            event("RECURRENCE-ID:20270125T140000Z|DTSTART:20270127T080000", title="C"),
        ],
        ["01-04T09:00", "01-11T11:00 B", "01-27T08:00 C", "02-01T11:00 B"],
        "",
    ),
    "later ones move from the first, and then are cancelled": (
        [event(MONDAYS), from_on("0104", "DTSTART:20270103"), from_on("0118", "STATUS:CANCELLED")],
        ["01-03 B", "01-10 B"],
        "",
    ),
    "later ones move where no rule leads": (
        [
            event(f"DTSTART;{NEW_YORK}:20270503T090000|RRULE:FREQ=MONTHLY;BYDAY=1MO;COUNT=3"),
            from_on("0607", "DTSTART:20270608T090000"),
        ],
        ["05-03T09:00", "06-08T09:00 B", "07-06T09:00 B"],
        "",
    ),
}


@pytest.mark.parametrize(("parts", "expected", "warning"), CALENDARS.values(), ids=CALENDARS)
def test_the_right_dates(user, parts, expected, warning):
    summary = user.imports("in.ics", ics(*parts))
    assert starts(user) == expected
    assert warning in said(summary) if warning else not said(summary)
    assert counts(user.imports("in.ics")) == (0, 0, summary["created"], 0)
    export = user.exports("calendar", "ics")
    assert seen_by_others_in_2027(export.read_bytes()) == in_2027(user)
    assert counts(user.imports(export)) == (0, 0, summary["created"], 0)


def test_dates_with_midnights_end_the_day_before(user):
    user.imports("in.ics", ics(event("DTSTART;VALUE=DATE:20270112T000000Z|DTEND;VALUE=DATE:20270114T000000Z")))
    assert [(each["start_time"], each["end_time"]) for each in user.listed("calendar")] == [
        ("2027-01-12", "2027-01-13")
    ]


@pytest.mark.parametrize(
    "line",
    [
        b"DESCRIPTION;ENCODING=QUOTED-PRINTABLE:Caf=C3=\r\n=A9=0D=0Aat=\r\n 9",
        b"DESCRIPTION;CHARSET=ISO-8859-1;QUOTED-PRINTABLE:Caf=E9=0Aat 9",
        b"DESCRIPTION;ENCODING=BASE64;VALUE=BINARY:" + base64.b64encode("Café\nat 9".encode()),
        b"DESCRIPTION;CHARSET=windows-1252;ENCODING=8BIT:Caf\xe9\\nat 9",
    ],
)
def test_a_text_is_read_as_its_parameters_say(user, line):
    user.imports("in.ics", ics(event("DTSTART:20270105|TEXT"), todo("UID:t|TEXT")).encode().replace(b"TEXT", line))
    assert [each["description"] for each in user.listed("calendar") + user.listed("tasks")] == ["Café\nat 9"] * 2
    assert "\nDESCRIPTION:Café\\nat 9\n" in user.exports("calendar", "ics").read_text("utf-8")


def test_a_text_that_is_not_as_its_parameters_say_is_not_guessed(user):
    assert "CHARSET" in said(user.imports("in.ics", ics(event("DTSTART:20270105|LOCATION;QUOTED-PRINTABLE:Caf=E9"))))
    assert "--encoding" in user.refused("in.ics", ics(event("DTSTART:20270105", title="Café")).encode("cp1252"))
    assert user.listed("calendar") == []


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_with_a_byte_order_mark(user, encoding):
    text = "\ufeff" + ics(event("DTSTART:20270105", title="Łódź"), todo("UID:t|SUMMARY:Café"))
    user.imports("in.ics", text.encode(encoding))
    assert (starts(user), list(user.titled("tasks"))) == (["01-05 Łódź"], ["Café"])


SERIES = event(f"{DAILY};COUNT=2")
MOVE = "RECURRENCE-ID:20270111|DTSTART:202701{}|SEQUENCE:{}"


@pytest.mark.parametrize(
    ("newer", "older"),
    [
        ([event("DTSTART:20270106|SEQUENCE:2")], [event("DTSTART:20270105|SEQUENCE:1")]),
        ([event("DTSTART:20270106|SEQUENCE:2")], [event("DTSTART:20270106|STATUS:CANCELLED")]),
        ([SERIES, event(MOVE.format(20, 2))], [SERIES, event(MOVE.format(15, 1))]),
        ([SERIES, event(MOVE.format(20, 2))], [event(MOVE.format(15, 1))]),
        ([SERIES, event(MOVE.format(20, 2))], [SERIES]),
        ([event(f"{MONDAYS}|SEQUENCE:2")], [event(MONDAYS), from_on("0118", "DTSTART:20270119T140000")]),
    ],
)
def test_an_older_sequence_replaces_nothing_unless_asked_to(user, newer, older):
    user.imports("newer.ics", ics(*newer))
    before = starts(user)
    assert "older" in said(user.imports("older.ics", ics(*older)))
    assert starts(user) == before
    assert user.imports("older.ics", None, "--overwrite")["updated"] == 1
    assert starts(user) != before


def test_an_older_task_replaces_nothing(user):
    user.imports("newer.ics", ics(todo("UID:t|SUMMARY:Pay|DUE:20270106|SEQUENCE:2")))
    assert counts(user.imports("older.ics", ics(todo("UID:t|SUMMARY:Pay|DUE:20270105|SEQUENCE:1")))) == (0, 0, 0, 1)


def test_a_change_for_later_occurrences_comes_alone_and_goes_again(user):
    user.imports("series.ics", ics(event(MONDAYS)))
    whole = starts(user)
    for _ in range(2):
        user.imports("change.ics", ics(from_on("0118", "DTSTART:20270118T100000")))
        assert starts(user) == [*whole[:2], "01-18T10:00 B", "01-25T10:00 B"]
    user.imports("series.ics", ics(event(f"{MONDAYS}|SEQUENCE:1")))
    assert starts(user) == whole


def test_a_reused_uid_names_both_titles(user):
    algebra, concert = event("DTSTART:20270112", title="Algebra"), event("DTSTART:20270603", title="Concert")
    user.imports("a.ics", ics(algebra))
    assert re.search("Concert.*Algebra", said(user.imports("b.ics", ics(concert))))
    assert not said(user.imports("b.ics", ics(concert.replace("Concert", "Concert in the park"))))


def test_events_that_share_a_uid_all_come_in_once(user):
    lessons = [event(f"DTSTART:2027011{day}", title=title) for day, title in enumerate(["Art", "Art", "Maths"])]
    user.imports("a.ics", ics(lessons[2]))
    assert user.imports("a.ics", ics(*lessons))["created"] == 2
    assert user.imports("a.ics", ics(*reversed(lessons), lessons[0]))["unchanged"] == 3
    assert sorted(each["title"] for each in user.listed("calendar")) == ["Art", "Art", "Maths"]


@pytest.mark.parametrize("start", ["2027-01-30", "2027-01-29T09:00"])
@pytest.mark.parametrize("end", ["", ";COUNT=3"])
def test_monthly_on_the_30th_goes_out_as_a_rule_of_one_day(user, start, end):
    day = int(start[8:10])
    rule = f"FREQ=MONTHLY;BYMONTHDAY={','.join(map(str, range(28, day + 1)))};BYSETPOS=-1{end}"
    user.call("create_event", title="A", start_time=start, recurrence=rule)
    before, export = in_2027(user), user.exports("calendar", "ics")

    assert re.search(rf"^RRULE:FREQ=MONTHLY;BYMONTHDAY={day}(;UNTIL=\w+)?$", export.read_text("utf-8"), re.MULTILINE)
    assert seen_by_others_in_2027(export.read_bytes()) == before
    assert before[1][0].startswith("2027-02-28")
    user.wipe("calendar")
    user.imports(export)
    assert (in_2027(user), user.listed("calendar", series=True)[0]["recurrence"]) == (before, rule)
    user.wipe("calendar")
    user.imports("stripped.ics", re.sub(r"X-DAYLOOM.*\n", "", export.read_text("utf-8")))
    assert in_2027(user) == before


@pytest.mark.parametrize("dropped", ["nothing", "X-DAYLOOM"])
def test_a_tasks_count_goes_out_as_what_is_left(user, dropped):
    first = user.call("create_task", title="Pay", due_date="2027-01-15", recurrence="FREQ=MONTHLY;COUNT=3")
    user.call("complete_task", task_id=first["id"])
    export = user.exports("tasks", "ics")
    assert re.findall("^RRULE:.*COUNT=(.)", export.read_text("utf-8"), re.MULTILINE) == ["2"]
    assert counts(user.imports(export)) == (0, 0, 2, 0)

    user.wipe("tasks")
    user.imports("in.ics", re.sub(rf"{dropped}.*\n( .*\n)*", "", export.read_text("utf-8")))
    (second,) = user.listed("tasks", status="open")
    last = user.client.call("complete_task", task_id=second["id"])["next"]
    assert last["due_date"] == "2027-03-15"
    assert not user.client.call("complete_task", task_id=last["id"]).get("next")
