"""Todoist's and Taskwarrior's words for dates and repeats. It is Monday 4 January 2027, 08:00, in New York."""

import json

WORKDAYS = "BYDAY=MO,TU,WE,TH,FR"


def imported(user):
    """Each task's due date, without seconds, and its rule."""
    return {
        each["title"]: ((each["due_date"] or "")[:16], (each["recurrence"] or "").removeprefix("FREQ="))
        for each in user.listed("tasks")
    }


def test_todoists_phrases(user):
    read = {
        "every! 3 days": ("2027-01-04", "DAILY;INTERVAL=3"),
        "after 3 days": ("2027-01-04", "DAILY;INTERVAL=3"),
        "every mon, fri": ("2027-01-04", "WEEKLY;BYDAY=MO,FR"),
        "every 3rd friday": ("2027-01-15", "MONTHLY;BYDAY=3FR"),
        "every other month": ("2027-01-04", "MONTHLY;INTERVAL=2"),
        "every quarter": ("2027-01-04", "MONTHLY;INTERVAL=3"),
        "every weekend": ("2027-01-09", "WEEKLY;BYDAY=SA"),
        "every morning": ("2027-01-04T09:00", "DAILY"),
        "every workday at 9am": ("2027-01-04T09:00", f"WEEKLY;{WORKDAYS}"),
        "every 2 weeks starting 5 Jan": ("2027-01-05", "WEEKLY;INTERVAL=2"),
        "every 2 weeks starting 28 Dec": ("2026-12-28", "WEEKLY;INTERVAL=2"),
        "every week starting 25/01/27": ("2027-01-25", "WEEKLY"),
        "every 1, 15": ("2027-01-15", "MONTHLY;BYMONTHDAY=1,15"),
        "every last workday": ("2027-01-29", f"MONTHLY;{WORKDAYS};BYSETPOS=-1"),
        "every day at 9": ("2027-01-04T09:00", "DAILY"),
        "every hour": ("2027-01-04T08:00", "HOURLY"),
        "every 12 hours starting at 9pm": ("2027-01-04T21:00", "HOURLY;INTERVAL=12"),
        "every year": ("2027-01-04", "YEARLY"),
        "every 2nd wed at 18:00": ("2027-01-13T18:00", "MONTHLY;BYDAY=2WE"),
        "every month on the 15th": ("2027-01-15", "MONTHLY;BYMONTHDAY=15"),
        "every day for 3 weeks": ("2027-01-04", "DAILY;COUNT=21"),
        "4 Jan 2027 10:00": ("2027-01-04T10:00", ""),
        "Jan 4 2027 10:00 AM": ("2027-01-04T10:00", ""),
        "in 5 days": ("2027-01-09", ""),
        "in -3 days": ("2027-01-01", ""),
        "tod": ("2027-01-04", ""),
        "tom": ("2027-01-05", ""),
        "next week": ("2027-01-11", ""),
        "weekend": ("2027-01-09", ""),
        "end of month": ("2027-01-31", ""),
        "15 Aug": ("2026-08-15", ""),
        "every 3 workday": ("", ""),
    }
    summary = user.imports("Home.csv", "TYPE,CONTENT,DATE\n" + "".join(f'task,"{text}","{text}"\n' for text in read))
    assert imported(user) == read
    modes = {each["title"]: each["repeat_mode"] for each in user.listed("tasks")}
    assert {title for title, mode in modes.items() if mode == "after_completion"} == {"every! 3 days", "after 3 days"}
    said = {each["title"]: each["reason"] for each in summary["warnings"]}
    assert "does not say when it is next due" in said["every year"]
    assert "repeats from Mon 28 Dec 2026" in said["every 2 weeks starting 28 Dec"]
    assert "counts workdays" in said["every 3 workday"]
    assert "every 3rd friday" not in said


def test_taskwarriors_periods(user):
    rules = {
        "HOURLY": "hour hr 1h 60min 3600s 3600 PT1H",
        "HOURLY;INTERVAL=36": "36hrs 36ho 1.5days P1DT12H",
        "DAILY": "daily day 1d P1D",
        "WEEKLY": "weekly week wk 1w P1W",
        "WEEKLY;INTERVAL=2": "biweekly fortnight sennight 2wks 2weekly",
        "WEEKLY;INTERVAL=4": "2fortnight 2sennight",
        f"WEEKLY;{WORKDAYS}": "weekdays weekd 1weekday",
        "MONTHLY": "monthly month mth mo 1m P1M",
        "MONTHLY;INTERVAL=2": "bimonthly 2mnths 2mos",
        "MONTHLY;INTERVAL=3": "quarterly quarter qrtr qtr 1q 1qrtrs",
        "MONTHLY;INTERVAL=6": "semiannual 2quarters",
        "MONTHLY;INTERVAL=14": "P1Y2M",
        "YEARLY": "annual yearly year yr 1y P1Y",
        "YEARLY;INTERVAL=2": "biannual biyearly 2yrs",
        "DAILY;INTERVAL=2": "2da 2dai 2880mi",
        "WEEKLY;INTERVAL=6": "6we 6wee 3fort 3biw",
        "MONTHLY;INTERVAL=12": "12mon 12mont 4qu 4quart 2semi 6bim",
        "YEARLY;INTERVAL=4": "4ye 4yea 4ann 2bia",
        "": "5min P1M1D 2bi",
    }
    read = {period: rule for rule, periods in rules.items() for period in periods.split()}
    tasks = [{"uuid": each, "description": each, "recur": each, "due": "20270105T050000Z"} for each in read]
    summary = user.imports("tasks.json", json.dumps(tasks))
    assert {period: rule for period, (_, rule) in imported(user).items()} == read
    assert sorted(each["title"] for each in summary["warnings"]) == ["2bi", "5min", "P1M1D"]


def test_a_tables_repeat_in_words_keeps_its_end_and_time(user):
    user.imports("a.csv", "title,due,recurrence\na,2027-01-12,weekly at 9am starting 5 Jan until 25 May\n")
    assert imported(user) == {"a": ("2027-01-12T09:00", "WEEKLY;UNTIL=20270525")}
