from dataclasses import dataclass

from tests.transfer.samples import ALARM, ics, own_zone

BERLIN = own_zone("Europe/Berlin", "BYMONTH=3;BYDAY=-1SU", "BYMONTH=10;BYDAY=-1SU")
STAMP = "DTSTAMP:20270101T000000Z"
PEOPLE = 'ORGANIZER;CN=Kim:mailto:kim@example.org|ATTENDEE;CN="Ruiz, Ana";PARTSTAT=ACCEPTED:mailto:ana@example.org'
UNKNOWN = "X-APPLE-TRAVEL-DURATION;VALUE=DURATION:PT30M|CATEGORIES:Blue|CLASS:PRIVATE"


@dataclass(frozen=True, kw_only=True)
class Counts:
    """What a run reports."""

    pulled: int = 0
    pushed: int = 0
    conflicts: int = 0
    held: int = 0

    @property
    def is_settled(self):
        return not (self.conflicts or self.held)


NOTHING = Counts()


def vevent(uid, title, lines):
    return f"BEGIN:VEVENT|UID:{uid}|{STAMP}|SUMMARY:{title}|{lines}|END:VEVENT"


def item(*parts):
    return ics("PRODID:-//Phone//EN", *parts)


def meeting(title, day=12, more=""):
    times = f"DTSTART:202701{day:02}T140000Z|DTEND:202701{day:02}T150000Z"
    return item(vevent(title.replace(" ", "-"), title, "|".join(filter(None, (times, more)))))


def todo(title, more="STATUS:NEEDS-ACTION", uid=None):
    return item(f"BEGIN:VTODO|UID:{uid or title}|{STAMP}|SUMMARY:{title}|{more}|END:VTODO")


def berlin(name, when):
    return f"{name};TZID=Europe/Berlin:2027{when}00"


# Mondays at 15:00 in Berlin. That of 18 January is cancelled, and that of 25 January is on the Tuesday.
SERIES = item(
    BERLIN,
    vevent(
        "series",
        "Team",
        f"{berlin('DTSTART', '0111T1500')}|DURATION:PT1H|RRULE:FREQ=WEEKLY;COUNT=14|{berlin('EXDATE', '0118T1500')}"
        f"|SEQUENCE:3|LOCATION:Room 1|{UNKNOWN}|{ALARM}",
    ),
    vevent(
        "series",
        "Team",
        f"{berlin('RECURRENCE-ID', '0125T1500')}|{berlin('DTSTART', '0126T1000')}"
        "|DURATION:PT1H|LOCATION:Room 1|X-OWN:moved",
    ),
)


def filled(user, count, name="Work"):
    """A synced calendar with the events E0, E1 and so on."""
    path = user.phone.make(name)
    for number in range(count):
        user.phone.put(f"{path}{number}.ics", meeting(f"E{number}", number % 28 + 1))
    user.add()
    assert user.sync() == Counts(pulled=count)
    return path
