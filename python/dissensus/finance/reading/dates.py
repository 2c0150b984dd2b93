"""Dates and periods as people write them, read both day first and month first."""

import re
import unicodedata
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    name[:length]: number
    for number, name in enumerate(_NAMES.split(), 1)
    for length in (3, 4, len(name))
}
_YEARS = range(1950, 2200)
_SERIAL_EPOCH = date(1899, 12, 30)
_TIME = re.compile(r"[t ]+\d\d?:\d\d(:\d\d(\.\d+)?)? ?([ap]m)? ?(z|utc|[-+]\d\d:?\d\d)?$")
_NOISE = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\b|(?<=\d)(st|nd|rd|th)\b")
_PARTS = re.compile(r"[0-9]{1,8}|[^-/.,'\s0-9]+")


class Period(NamedTuple):
    year: int
    number: int
    per_year: int = 12

    def __str__(self) -> str:
        within = {12: f"-{self.number:02}", 4: f"-Q{self.number}", 2: f"-H{self.number}", 1: ""}
        return f"{self.year}{within[self.per_year]}"

    @property
    def ordinal(self) -> int:
        return self.year * self.per_year + self.number - 1

    def shifted(self, steps: int) -> "Period":
        year, within = divmod(self.ordinal + steps, self.per_year)
        return Period(year, within + 1, self.per_year)


def read_date(cell: object) -> tuple[date | None, date | None]:
    """The date if the day comes first, and if the month does. None where that cannot be."""
    if isinstance(cell, date):
        day = _date(cell.year, cell.month, cell.day)
        return day, day
    text = _text(cell)
    day = None
    if re.fullmatch(r"[2-7][0-9]{4}(\.[0-9]+)?", text):
        day = _SERIAL_EPOCH + timedelta(int(text[:5]))
    match _PARTS.findall(text):
        case [packed] if len(packed) == 8:
            day = _date(packed[:4], packed[4:6], packed[6:])
        case [year, month, number] if len(year) == 4 and year.isdigit():
            day = _date(year, _MONTHS.get(month, month), number)
        case [number, month, year] if month in _MONTHS:
            day = _date(year, _MONTHS[month], number)
        case [month, number, year] if month in _MONTHS:
            day = _date(year, _MONTHS[month], number)
        # 26-03-10 may also start with its year, so dashes need all four digits.
        case [first, second, year] if len(year) == 4 or "-" not in text:
            day = _date(year, second, first)
            # Nobody who writes dots puts the month first.
            return day, None if "." in text else _date(year, first, second)
    return day, day


def read_period(cell: object) -> tuple[Period | None, Period | None]:
    """A month, quarter, half or year. A date stands for its month."""
    day_first, month_first = read_date(cell)
    if day_first or month_first:
        return _month_of(day_first), _month_of(month_first)
    parts = [part for part in _PARTS.findall(_text(cell)) if part not in ("fy", "cy", "m", "p")]
    period = None
    match parts:
        case [packed] if len(packed) == 6:
            period = _period(packed[:4], packed[4:], 12)
        case [year] if len(year) == 4 or "y" in _text(cell):
            period = _period(year, 1, 1)
        case [year, "q" | "h" as span, number] | ["q" | "h" as span, number, year]:
            period = _period(year, number, 4 if span == "q" else 2)
        case [number, "q", year] | [year, number, "q"]:
            period = _period(year, number, 4)
        case [one, other] if one in _MONTHS or other in _MONTHS:
            name, year = (one, other) if one in _MONTHS else (other, one)
            period = _period(year, _MONTHS[name], 12)
        case [one, other] if 4 in (len(one), len(other)):
            period = _period(one, other, 12) if len(one) == 4 else _period(other, one, 12)
    return period, period


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    text = unicodedata.normalize("NFKC", str(cell)).lower().strip()
    return _NOISE.sub("", _TIME.sub("", text))


def _year(text: int | str) -> int:
    year = int(text) + 2000 * (len(str(text)) == 2)
    if year not in _YEARS:
        raise ValueError(text)
    return year


def _date(year: int | str, month: int | str, day: int | str) -> date | None:
    with suppress(ValueError):
        return date(_year(year), int(month), int(day))
    return None


def _period(year: str, number: int | str, per_year: int) -> Period | None:
    with suppress(ValueError):
        if 1 <= int(number) <= per_year:
            return Period(_year(year), int(number), per_year)
    return None


def _month_of(day: date | None) -> Period | None:
    return Period(day.year, day.month) if day else None
