"""One cell as a date, a time of day or a duration."""

import contextlib
import math
import re
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

DAY = 86_400
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTH = rf"(?P<month>{'|'.join(MONTHS)})[a-z]*\.?"
YEAR = r"(?P<year>(?:\d\d){1,2})"
DAY_OF_MONTH = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
TIME = r"(?:(?:,? |t)(?P<time>\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?)(?: ?(?:z|utc|gmt))?)?"
EITHER_ORDER = re.compile(rf"(?P<day>\d\d?)[/.-](?P<month>\d\d?)[/.-]{YEAR}{TIME}")
ONE_ORDER = [
    re.compile(pattern + TIME)
    for pattern in (
        r"(?P<year>\d{4})[/.-](?P<month>\d\d?)[/.-](?P<day>\d\d?)",
        r"(?P<year>\d{4})-(?P<month>\d\d?)",
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
        rf"(?:[a-z]+, )?{DAY_OF_MONTH}[ -]{MONTH}[ -]{YEAR}",
        rf"(?:[a-z]+, )?{MONTH} {DAY_OF_MONTH},? (?P<year>\d{{4}})",
        rf"{MONTH}[ -](?P<year>\d{{4}})",
    )
]
CLOCK = re.compile(r"(\d\d?)(?::(\d\d)(?::(\d\d(?:\.\d+)?))?|(?= ?[ap]))(?: ?([ap])\.?m\.?)?")
STOPWATCH = re.compile(r"(?:(\d+) days?,? )?(\d+):(\d\d(?:\.\d+)?)(?::(\d\d(?:\.\d+)?))?")
SPAN = re.compile(r"(\d+(?:[.,]\d+)?) ?([a-z]+)[ ,]*")
SPANS = re.compile(f"(?:{SPAN.pattern})+")
SECONDS = {
    word: seconds
    for seconds, words in (
        (1e-3, "ms"),
        (1, "s sec secs second seconds"),
        (60, "m min mins minute minutes"),
        (3_600, "h hr hrs hour hours"),
        (DAY, "d day days"),
        (7 * DAY, "w wk wks week weeks"),
        (30.4375 * DAY, "mo month months"),
        (365.25 * DAY, "y yr yrs year years"),
    )
    for word in words.split()
}


class Written(NamedTuple):
    """A date's parts as they stand in a cell."""

    year: str
    month: int
    day: int
    seconds: float
    may_swap: bool
    """The day and the month may be the other way round, as in 01/02/2024."""

    def days(self, day_first: bool, last_year: int) -> float:
        """Return the days since 1970. A year of two digits lies in the century that ends with `last_year`."""
        year = int(self.year) if len(self.year) > 2 else last_year - (last_year - int(self.year)) % 100
        month, day = self.month, self.day
        if self.may_swap and day <= 12 and (month > 12 or not day_first):
            month, day = day, month
        try:
            return (date(year, month, day) - EPOCH.date()).days + self.seconds / DAY
        except ValueError:
            return math.nan


def written_date(cell: str) -> Written | None:
    """Take a cell apart, if it is a date."""
    cell = cell.lower()
    for pattern in EITHER_ORDER, *ONE_ORDER:
        if found := pattern.fullmatch(cell):
            parts = found.groupdict()
            month = int(parts["month"]) if parts["month"].isdecimal() else MONTHS.index(parts["month"]) + 1
            seconds = time_of_day(parts["time"]) if parts["time"] else 0
            return Written(parts["year"], month, int(parts.get("day", 1)), seconds, pattern is EITHER_ORDER)
    return None


def day_number(cell: str, day_first: bool, last_year: int) -> float:
    """Return a date as the days since 1970, or NaN."""
    if cell[4:5] == "-":
        with contextlib.suppress(ValueError):
            moment = datetime.fromisoformat(cell)
            return (moment.replace(tzinfo=moment.tzinfo or UTC) - EPOCH).total_seconds() / DAY
    written = written_date(cell)
    return written.days(day_first, last_year) if written else math.nan


def as_date(day: float) -> str:
    """Write the days since 1970 as a date."""
    return (EPOCH + timedelta(days=math.floor(day))).date().isoformat()


def time_of_day(cell: str) -> float:
    """Return the seconds since midnight, or NaN."""
    found = CLOCK.fullmatch(cell.lower())
    if found is None:
        return math.nan
    hours, minutes, seconds = (float(part or 0) for part in found.groups()[:3])
    if found[4]:
        hours = hours % 12 + (12 if found[4] == "p" else 0)
    total = 3_600 * hours + 60 * minutes + seconds
    return total if total <= DAY and minutes < 60 else math.nan


def duration(cell: str, minutes_first: bool) -> float:
    """Return the seconds in 1:30:00, 1h 30m or PT1H30M, or NaN. With `minutes_first`, 1:30 is 90 seconds."""
    cell = cell.lower()
    if found := STOPWATCH.fullmatch(cell):
        days, first, second, third = (float(part or 0) for part in found.groups())
        if minutes_first and found[4] is None:
            return DAY * days + 60 * first + second
        return DAY * days + 3_600 * first + 60 * second + third
    if cell.startswith("p"):
        cell = cell[1:].replace("t", "")
    if not SPANS.fullmatch(cell):
        return math.nan
    return sum(float(count.replace(",", ".")) * SECONDS.get(word, math.nan) for count, word in SPAN.findall(cell))
