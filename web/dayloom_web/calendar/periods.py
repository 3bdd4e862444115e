"""The days that a view shows: a week, one day, or a month in whole weeks."""

from calendar import Calendar, monthrange
from dataclasses import dataclass
from datetime import date

from dayloom_time.clock import Clock
from dayloom_time.moments import DAY, FIRST_YEAR, LAST_YEAR, day_of
from dayloom_time.phrases import read_when
from dayloom_web.forms import Form
from dayloom_web.wording import day_and_month

_FIRST_DAY, _LAST_DAY = date(FIRST_YEAR, 1, 1), date(LAST_YEAR, 12, 31)


@dataclass(frozen=True)
class Period:
    unit: str  # day, week or month
    chosen: date

    @classmethod
    def asked(cls, query: Form, clock: Clock) -> "Period":
        return cls(query["view"] if query["view"] in ("day", "month") else "week", chosen_day(query, clock))

    @property
    def view(self) -> str:
        """For an address, which does not name the week."""
        return "" if self.unit == "week" else self.unit

    @property
    def rows(self) -> list[list[date]]:
        if self.unit == "day":
            return [[self.chosen]]
        weeks = Calendar().monthdatescalendar(self.chosen.year, self.chosen.month)
        return [week for week in weeks if self.unit == "month" or self.chosen in week]

    @property
    def bounds(self) -> tuple[date, date]:
        return self.rows[0][0], min(self.rows[-1][-1], _LAST_DAY)

    @property
    def title(self) -> str:
        first, last = self.rows[0][0], self.rows[-1][-1]
        if self.unit == "month":
            return f"{self.chosen:%B %Y}"
        if self.unit == "day":
            return f"{first:%a} {first.day} {first:%B %Y}"
        if first.month == last.month:
            return f"{first.day} – {last.day} {last:%B %Y}"
        year = "" if first.year == last.year else f" {first.year}"
        return f"{day_and_month(first)}{year} – {day_and_month(last)} {last.year}"

    def step(self, count: int) -> date:
        """The chosen day, so many periods on."""
        if self.unit == "month":
            year, month = divmod(self.chosen.year * 12 + self.chosen.month - 1 + count, 12)
            day = date(year, month + 1, min(self.chosen.day, monthrange(year, month + 1)[1]))
        else:
            day = self.chosen + DAY * count * len(self.rows[0])
        return min(max(day, _FIRST_DAY), _LAST_DAY)


def chosen_day(query: Form, clock: Clock) -> date:
    now = clock.now()
    return day_of(read_when("date", query["date"] or "today", now).wall(clock.zone, now.date()))
