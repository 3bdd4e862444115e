import io
import zipfile

import pytest

from tests.transfer.samples import ALARM, counts, event, ics, in_2027, own_zone, seen_by_others_in_2027

BERLIN = "TZID=Europe/Berlin"
WEEKLY = f"DTSTART;{BERLIN}:20270308T150000|DTEND;{BERLIN}:20270308T160000|RRULE:FREQ=WEEKLY;COUNT=4"
MOVED = f"RECURRENCE-ID;{BERLIN}:20270315T150000|DTSTART;{BERLIN}:20270316T170000|DURATION:PT30M"


# A file's parts, and each occurrence's start in New York with its title, if that is not A.
CALENDARS = {
    "a series across two clock changes": (
        [event(WEEKLY)],
        ["03-08T09:00:00-05:00", "03-15T10:00:00-04:00", "03-22T10:00:00-04:00", "03-29T09:00:00-04:00"],
    ),
    "EXDATE, RDATE and a moved occurrence that comes first": (
        [
            event(MOVED, title="B"),
            event(f"{WEEKLY}|EXDATE:20270308T140000Z,20270329T130000Z|RDATE;{BERLIN}:20270401T080000"),
        ],
        ["03-16T12:00:00-04:00 B", "03-22T10:00:00-04:00", "04-01T02:00:00-04:00"],
    ),
    "a cancelled occurrence, and an EXDATE that is a date": (
        [event(f"{WEEKLY}|EXDATE;VALUE=DATE:20270322"), event(f"{MOVED}|STATUS:CANCELLED")],
        ["03-08T09:00:00-05:00", "03-29T09:00:00-04:00"],
    ),
    "a moved occurrence that the rule does not have": (
        [event(WEEKLY.replace("COUNT=4", "COUNT=1")), event(MOVED)],
        ["03-08T09:00:00-05:00", "03-16T12:00:00-04:00"],
    ),
    "a moved occurrence without its series": ([event(MOVED)], ["03-16T12:00:00-04:00"]),
    "only RDATE, one of them a period": (
        [event("DTSTART:20270105T150000Z|RDATE:20270107T150000Z|RDATE;VALUE=PERIOD:20270109T160000Z/PT2H")],
        ["01-05T10:00:00-05:00", "01-07T10:00:00-05:00", "01-09T11:00:00-05:00"],
    ),
    "whole days that Exchange names by midnight": (
        [
            event("DTSTART;VALUE=DATE:20270701|RRULE:FREQ=WEEKLY;UNTIL=20270721T230000Z|EXDATE:20270714T230000Z"),
            event("RECURRENCE-ID;TZID=GMT Standard Time:20270708T000000|DTSTART;VALUE=DATE:20270709"),
        ],
        ["07-01", "07-09", "07-22"],
    ),
    "a Windows zone": ([event('DTSTART;TZID="Tokyo Standard Time":20270105T230000')], ["01-05T09:00:00-05:00"]),
    "an old Thunderbird zone": (
        [event("DTSTART;TZID=/mozilla.org/20050126_1/Europe/Berlin:20270105T150000")],
        ["01-05T09:00:00-05:00"],
    ),
    "the file's own zone, defined after its use": (
        [
            event(WEEKLY.replace(BERLIN, "TZID=Customized Time Zone")),
            own_zone("Customized Time Zone", "BYDAY=-1SU;BYMONTH=3", "BYDAY=-1SU;BYMONTH=10"),
        ],
        ["03-08T09:00:00-05:00", "03-15T10:00:00-04:00", "03-22T10:00:00-04:00", "03-29T09:00:00-04:00"],
    ),
    "a zone of the same name that is like no other": (
        [
            own_zone("Customized Time Zone", "BYDAY=3SA;BYMONTH=3", "BYDAY=1SA;BYMONTH=9", ("+0110", "+0210")),
            event(WEEKLY.replace(BERLIN, "TZID=Customized Time Zone") + "|EXDATE:20270329T125000Z"),
        ],
        ["03-08T08:50:00-05:00", "03-15T09:50:00-04:00", "03-22T08:50:00-04:00"],
    ),
    "a series in UTC": (
        [event("DTSTART:20270308T140000Z|RRULE:FREQ=WEEKLY;COUNT=2")],
        ["03-08T09:00:00-05:00", "03-15T10:00:00-04:00"],
    ),
    "a series in UTC with X-WR-TIMEZONE": (
        ["X-WR-TIMEZONE:America/Chicago", event("DTSTART:20270308T140000Z|RRULE:FREQ=WEEKLY;COUNT=2")],
        ["03-08T09:00:00-05:00", "03-15T09:00:00-04:00"],
    ),
    "a floating time": ([event("DTSTART:20270705T090000")], ["07-05T09:00:00-04:00"]),
    "the second of a repeated hour": ([event("DTSTART:20271107T063000Z|DURATION:PT1H")], ["11-07T01:30:00-05:00"]),
    "a series that begins in a skipped hour": (
        [event("DTSTART;TZID=America/New_York:20270314T023000|DURATION:PT1H|RRULE:FREQ=DAILY;COUNT=2")],
        ["03-14T03:30:00-04:00", "03-15T02:30:00-04:00"],
    ),
    "COUNT with UNTIL": ([event("DTSTART:20270105|RRULE:FREQ=DAILY;COUNT=9;UNTIL=20270106;X-A=1")], ["01-05", "01-06"]),
    "a birthday of unknown year": ([event("DTSTART;VALUE=DATE:16040512|RRULE:FREQ=YEARLY")], ["05-12"]),
}


@pytest.mark.parametrize(("parts", "starts"), CALENDARS.values(), ids=CALENDARS)
def test_occurrences_come_in_right_and_go_out_again(user, parts, starts):
    expected = [(f"2027-{start}", title or "A") for start, _, title in (each.partition(" ") for each in starts)]

    assert counts(user.imports("in.ics", ics(*parts))) == (1, 0, 0, 0)
    assert in_2027(user) == expected
    assert counts(user.imports("in.ics")) == (0, 0, 1, 0)

    before = user.contents("calendar", end_date="2027-12-31")
    exports = [user.exports("calendar", kind) for kind in ("ics", "json")]
    if "03-14" not in starts[0]:  # That library gives a skipped time as it is written.
        assert seen_by_others_in_2027(exports[0].read_bytes()) == expected
    for path in exports:
        assert counts(user.imports(path)) == (0, 0, 1, 0)
    for path in exports:
        user.wipe("calendar")
        user.imports(path)
        after = user.contents("calendar", end_date="2027-12-31")
        assert [each | {"recurrence": None} for each in after] == [each | {"recurrence": None} for each in before]


@pytest.mark.parametrize(
    ("lines", "end", "busy"),
    [
        ("DTSTART:20270105T090000", "2027-01-05T09:00:00-05:00", True),
        ("DTSTART:20270105T090000|DTEND:20270105T090000|TRANSP:TRANSPARENT", "2027-01-05T09:00:00-05:00", False),
        ("DTSTART:20270105T090000|DTEND;TZID=Europe/London:20270105T200000", "2027-01-05T15:00:00-05:00", True),
        ("DTSTART:20270313T090000|DURATION:P1D", "2027-03-14T09:00:00-04:00", True),
        ("DTSTART:20270313T090000|DURATION:PT24H", "2027-03-14T10:00:00-04:00", True),
        ("DTSTART:20270105T090000|DTEND:20270105T080000", "2027-01-05T09:00:00-05:00", True),
        ("DTSTART;VALUE=DATE:20270105", "2027-01-05", False),
        ("DTSTART;VALUE=DATE:20270105|DTEND;VALUE=DATE:20270105", "2027-01-05", False),
        ("DTSTART;VALUE=DATE:20270105|DTEND;VALUE=DATE:20270108|TRANSP:OPAQUE", "2027-01-07", True),
        ("DTSTART;VALUE=DATE:20270105|DURATION:P1W", "2027-01-11", False),
        ("DTSTART:20270105T000000|DTEND:20270107T000000|X-MICROSOFT-CDO-ALLDAYEVENT:TRUE", "2027-01-06", False),
    ],
)
def test_ends_and_transparency(user, lines, end, busy):
    user.imports("in.ics", ics(event(lines, title="")))
    (found,) = user.listed("calendar")
    assert (found["title"], found["end_time"], found["busy"]) == ("(no title)", end, busy)


@pytest.mark.parametrize(
    ("lines", "reason"),
    [
        ("LOCATION:Nowhere", "no DTSTART"),
        ("DTSTART:20270230T090000", "not a real date"),
        ("DTSTART:22010101T090000", "1900 to 2200"),
        ("DTSTART:99991231T235959Z|DURATION:P9999999W", "out of range"),
        ("DTSTART:20270105T090000|RDATE:30000101T090000", "1900 to 2200"),
        ("DTSTART;TZID=Mars/Olympus:20270105T090000", "--timezone"),
        ("DTSTART:20270105T090000|RRULE:FREQ=SECONDLY", "more frequent than hourly"),
        ("DTSTART:20270105T090000|RRULE:FREQ=DAILY|RRULE:FREQ=WEEKLY", "only one rule"),
        ("DTSTART:20270105T090000|DURATION:P400D|RRULE:FREQ=DAILY", "at most a year"),
        ("DTSTART:20270105T090000|DESCRIPTION:a\0b", "NUL"),
        ("DTSTART:20270105T090000|RRULE:FREQ=DAILY|EXDATE;20270106", "cannot be read"),
        ("DTSTART:20270105T090000|BEGIN:VALARM", "no END"),
        ("DTSTART:20270105T090000|STATUS:CANCELLED", "cancelled"),
    ],
)
def test_a_bad_event_is_skipped_with_its_place_and_reason(user, lines, reason):
    summary = user.imports("in.ics", ics(event(lines, "bad", "Bad"), event("DTSTART:20270105T090000")))

    (skip,) = summary["skips"]
    assert (skip["place"], skip["title"]) == ("in.ics, line 3", "Bad")
    assert reason in skip["reason"]
    assert list(user.titled("calendar")) == ["A"]


def test_the_timezone_flag_settles_floating_times_and_unknown_zones(user):
    parts = event("DTSTART;TZID=Office:20270105T150000"), event("DTSTART:20270106T150000", "b")
    user.imports("in.ics", ics(*parts), "--timezone", "Europe/Berlin")
    assert in_2027(user) == [("2027-01-05T09:00:00-05:00", "A"), ("2027-01-06T09:00:00-05:00", "A")]


def test_occurrences_of_a_skipped_series_are_skipped_too(user):
    summary = user.imports("in.ics", ics(event(WEEKLY.replace("WEEKLY", "SOMETIMES")), event(MOVED)))
    assert counts(summary) == (0, 0, 0, 2)


@pytest.mark.parametrize("alone_first", [True, False])
def test_an_occurrence_and_its_series_in_two_imports_make_no_double(user, alone_first):
    files = (
        [ics(event(MOVED)), ics(event(WEEKLY), event(MOVED))]
        if alone_first
        else [ics(event(WEEKLY)), ics(event(MOVED))]
    )
    for text in files:
        user.imports("in.ics", text)
    assert [start[5:10] for start, _ in in_2027(user)] == ["03-08", "03-16", "03-22", "03-29"]


def test_what_has_no_field_survives_edits_and_is_exported(user):
    guest = "ATTENDEE;CN=Ana;PARTSTAT=ACCEPTED:mailto:ana@example.org"
    gone = "ATTENDEE;CN=Bo;PARTSTAT=DECLINED:mailto:bo@example.org"
    rich = "DESCRIPTION:Old|X-ALT-DESC;FMTTYPE=text/html:<b>Old</b>"
    user.imports(
        "in.ics", ics(event(f"{WEEKLY}|CLASS:PRIVATE|{guest}|{gone}|{rich}|{ALARM}"), event(f"{MOVED}|COLOR:red"))
    )
    (series,) = user.listed("calendar", series=True)
    assert series["attendees"] == ["Ana <ana@example.org>", "Bo <bo@example.org>"]

    change = {"event_id": series["id"], "allow_overlap": True}
    user.call("update_event", **change, occurrence="2027-03-16", title="Moved")
    user.call("update_event", **change, scope="all", description="New", attendees=["Ana <ana@example.org>", "Cy"])
    user.call("update_event", **change, scope="following", occurrence="2027-03-22", start_time="18:00")

    text = user.exports("calendar", "ics").read_text("utf-8")
    assert text.count(ALARM.replace("|", "\n")) == text.count("CLASS:PRIVATE") == text.count(guest) == 2
    assert "COLOR:red" in text
    assert "bo@example.org" not in text
    assert "Old" not in text


def test_a_line_that_is_not_icalendar_is_reported_and_breaks_no_export(user):
    summary = user.imports("in.ics", ics(event("DTSTART:20270105T090000|X-MICROSOFT-CDO-BUSYSTATUS;FREE|so long")))
    assert len(summary["warnings"]) == 2
    assert seen_by_others_in_2027(user.exports("calendar", "ics").read_bytes()) == in_2027(user) != []


def test_text_past_a_limit_is_cut_with_a_warning_and_exported_whole(user):
    summary = user.imports("in.ics", ics(event(f"DTSTART:20270105T090000|DESCRIPTION:{'x' * 30_000}tail")))
    assert "30,000" in summary["warnings"][0]["reason"]
    assert user.call("get_event", event_id=user.listed("calendar")[0]["id"])["description"] == "x" * 30_000
    assert "xtail" in user.exports("calendar", "ics").read_text("utf-8").replace("\n ", "")


def test_googles_zip_with_an_event_in_two_calendars(user):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("me.ics", ics(event("DTSTART:20270105T090000"), "BEGIN:VJOURNAL|END:VJOURNAL"))
        archive.writestr(
            "team.ics", ics(event("DTSTART:20270105T100000|SEQUENCE:1"), event("DTSTART:20270105T100000", "b", "B"))
        )
        archive.writestr("index.html", "")

    summary = user.imports("google.zip", packed.getvalue())

    assert [skip["place"] for skip in summary["skips"]] == ["me.ics, line 8", "me.ics, line 3", "index.html"]
    assert in_2027(user) == [("2027-01-05T10:00:00-05:00", "A"), ("2027-01-05T10:00:00-05:00", "B")]


@pytest.mark.parametrize(
    "saved",
    [
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"\r\n", b"\n\n"),
        lambda data: data.replace(b"\r\n", b"\r"),
        lambda data: data.replace(b"BEGIN:VEVENT", b"begin:vevent ").replace(b"DTSTART", b"dtstart"),
        lambda data: data.replace(b"\xc3\xa9", b"\xc3\r\n \xa9"),
    ],
)
def test_files_as_programs_save_them(user, saved):
    user.imports("IN.ICS", saved(ics(event("DTSTART:20270105T090000", title="Café")).encode()))
    assert in_2027(user) == [("2027-01-05T09:00:00-05:00", "Café")]


@pytest.mark.parametrize(
    ("text", "reason"),
    [("", "no BEGIN:VCALENDAR"), ("<html>", "no BEGIN:VCALENDAR"), (ics(event(WEEKLY))[:-20], "cut short")],
)
def test_a_file_that_is_no_whole_calendar_is_refused(user, text, reason):
    assert reason in user.refused("in.ics", text)
    assert user.listed("calendar") == []


@pytest.mark.parametrize(
    "links",
    [
        ["RELATED-TO;RELTYPE=X-CALENDARSERVER-RECURRENCE-SET:set"] * 2,
        ["RELATED-TO;RELTYPE=SIBLING:late", "RELATED-TO;RELTYPE=SIBLING:early"],
    ],
    ids=["Apple", "Nextcloud"],
)
def test_the_halves_of_another_programs_series_are_one_series(user, links):
    early = event(f"DTSTART:20270105T090000|RRULE:FREQ=WEEKLY;COUNT=2|{links[0]}", uid="early")
    late = event(f"DTSTART:20270119T100000|RRULE:FREQ=WEEKLY;COUNT=2|{links[1]}", uid="late")
    user.imports("in.ics", ics(early, late))
    user.call("delete_event", event_id=user.listed("calendar", series=True)[-1]["id"], scope="all")
    assert in_2027(user) == []


@pytest.mark.parametrize("form", ["ics", "json"])
def test_a_split_series_is_still_one_after_an_export(user, form):
    made = user.call("create_event", title="A", start_time="2027-01-05 09:00", recurrence="weekly")["id"]
    user.call("update_event", event_id=made, scope="following", occurrence="2027-01-19", title="B")
    path = user.exports("calendar", form)
    user.call("delete_event", event_id=made, scope="all")
    user.run("trash", "--empty")
    user.imports(f"again.{form}", path.read_text("utf-8"))
    first, _ = user.listed("calendar", series=True)
    user.call("delete_event", event_id=first["id"], scope="all")
    assert in_2027(user) == []
