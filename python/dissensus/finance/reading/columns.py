"""A column of cells, read as one type.

A cell such as 1.234 or 01/02/2026 has two readings. The user's option decides, or else a cell of
the same column that has only one reading, or else one in a like column. Otherwise it is an error.
"""

import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal
from typing import Any, NoReturn, TypeVar

from dissensus.errors import InputError
from dissensus.finance.reading.dates import Period, read_date, read_period
from dissensus.finance.reading.headings import Heading, plain
from dissensus.finance.reading.numbers import Number, common_currency, read_number
from dissensus.finance.reading.sheets import Cell, Sheet

T = TypeVar("T")
_Parser = Callable[[object], tuple[Any, ...]]

_BLANK = frozenset(("", "n/a", "N/A", "na", "NA", "n.a.", "null", "NULL"))
_SURELY_PERCENT = 10
_DECIMAL_HINT = "say which with --decimal point or --decimal comma"
_DATE_HINT = "say which with --dates day-first or --dates month-first"


@dataclass
class Column:
    sheet: Sheet
    heading: Heading
    cells: Sequence[Cell]
    rows: Sequence[int]
    """Where each cell stands, as an index into the sheet's rows."""
    place: Callable[[int], str]
    """Names the cell in a given row of the sheet."""
    peers: list["Column"] = field(default_factory=list, repr=False)
    """Whole columns that were written the same way, this one among them."""
    _parsed: dict[_Parser, dict[Cell, Any]] = field(default_factory=dict, repr=False)

    def only(self, kept: Sequence[int]) -> "Column":
        return replace(self, cells=[self.cells[i] for i in kept], rows=[self.rows[i] for i in kept])

    def refuse(self, at: int, problem: str) -> NoReturn:
        cell = self.cells[at]
        shown = repr(cell[:60]) if isinstance(cell, str) else str(cell).removesuffix(".0")
        raise InputError(f"{self.place(self.rows[at])}: {shown if cell != '' else 'it'} {problem}")

    def filled(self, values: Sequence[T | None], advice: str = "") -> list[T]:
        """`values`, as read from this column, provided that none is missing."""
        for at, value in enumerate(values):
            if value is None:
                self.refuse(at, ("is blank" if self.cells[at] == "" else "is no value") + advice)
        return values  # type: ignore[return-value]

    def texts(self) -> list[str]:
        known = {cell: _text(cell) for cell in set(self.cells)}
        return [known[cell] for cell in self.cells]

    def names(self) -> list[str]:
        """As `texts`, but none may be blank."""
        return self.filled([text or None for text in self.texts()])

    def folded(self) -> list[str]:
        """The texts as they are compared: "ACME Ltd." and "Acme Ltd" are one."""
        known = {cell: plain(text := _text(cell)) or text for cell in set(self.cells)}
        return [known[cell] for cell in self.cells]

    def choices(self, meanings: Mapping[str, T], problem: str) -> list[T]:
        """What each cell stands for, by its key."""
        keys = self.folded()
        if unknown := set(keys) - meanings.keys():
            self.refuse(next(at for at, key in enumerate(keys) if key in unknown), problem)
        return [meanings[key] for key in keys]

    def refuse_repeats(self, keys: Iterable[object], problem: str) -> None:
        first: dict[object, int] = {}
        for at, key in enumerate(keys):
            if first.setdefault(key, at) != at:
                row = self.sheet.row_number(self.rows[first[key]])
                self.refuse(at, f"{problem}, first in row {row}")

    def dates(self) -> list[date | None]:
        return self._calendar(read_date, "a date; write it like 2026-03-31")

    def periods(self) -> list[Period | None]:
        return self._calendar(read_period, "a period; write it like 2026-03, 2026-Q1 or FY2026")

    def numbers(self, percent: bool = False) -> list[Decimal | None]:
        """The cells as written, without the heading's scale."""
        readings = self._readings(read_number)
        if not percent and any(number.percent for number in readings.values()):
            for at, cell in enumerate(self.cells):
                if cell in readings and readings[cell].percent:
                    self.refuse(at, "is a percentage, and an amount is needed")
        side = {None: None, "point": 0, "comma": 1}[self.sheet.conventions.decimal]
        return self._settle(read_number, side, "a number below 10^15", _DECIMAL_HINT)

    def money(self) -> list[Decimal | None]:
        values, scale = self.numbers(), self.heading.scale
        return values if scale == 1 else [value and value * scale for value in values]

    def counts(self) -> list[int | None]:
        values = self.numbers()
        for at, value in enumerate(values):
            if value is not None and (value < 0 or value % 1):
                self.refuse(at, "is not a whole number of zero or more")
        return [None if value is None else int(value) for value in values]

    def currencies(self) -> list[str | None]:
        """What each amount's own sign, or else the heading, says of its currency."""
        readings, stated = self._readings(read_number), self.heading.currency
        known: dict[Cell, str | None] = {}
        for cell, number in readings.items():
            if sign := number.currency:
                known[cell] = common_currency(sign, stated or sign) or sign
        return [known.get(cell, stated) for cell in self.cells]

    def _calendar(self, parse: _Parser, what: str) -> list[Any]:
        side = {None: None, "day-first": 0, "month-first": 1}[self.sheet.conventions.dates]
        return self._settle(parse, side, what, _DATE_HINT)

    def _readings(self, parse: _Parser) -> dict[Cell, Any]:
        """Each distinct cell is parsed once. Parts of a column share the whole one's result."""
        if parse not in self._parsed:
            cells = next((p for p in self.peers if p._parsed is self._parsed), self).cells
            self._parsed[parse] = {c: parse(c) for c in dict.fromkeys(cells) if c not in _BLANK}
        return self._parsed[parse]

    def _proofs(self, parse: _Parser) -> dict[int, Cell]:
        """For each way of writing, the first cell that can be read in that way alone."""
        proofs: dict[int, Cell] = {}
        for cell, reading in self._readings(parse).items():
            if (reading[0] is None) != (reading[1] is None):
                proofs.setdefault(int(reading[0] is None), cell)
        return proofs

    def _settle(self, parse: _Parser, side: int | None, what: str, hint: str) -> list[Any]:
        readings, reason = self._readings(parse), "the option given"
        if side is None and (proofs := self._proofs(parse)):
            side, proof = next(iter(proofs.items()))
            reason = f"{proof!r} in the same column"
        elif side is None:
            sides = {found for peer in self.peers for found in peer._proofs(parse)}
            side = sides.pop() if len(sides) == 1 else None
        values: dict[Cell, Any] = {}
        for cell in dict.fromkeys(self.cells):
            if cell in _BLANK:
                values[cell] = None
                continue
            one, other = readings[cell][:2]
            if side is not None:
                value = other if side else one
            else:
                value = one if one == other or self._groups_by_comma(parse, cell) else None
            if value is None:
                at = self.cells.index(cell)
                if one is None and other is None:
                    self.refuse(at, f"is not {what}")
                if side is None:
                    self.refuse(at, f"may be {one} or {other}; {hint}")
                self.refuse(at, f"is not written in the same way as {reason}")
            values[cell] = value
        return [values[cell] for cell in self.cells]

    def _groups_by_comma(self, parse: _Parser, cell: Cell) -> bool:
        """Where commas separate the cells, 65,000 is no sum of money with three decimals."""
        return parse is read_number and self.sheet.form in (",", "json") and "," in str(cell)


def rates(
    columns: Sequence[Column], fraction_below: Decimal | int = 1, may_be_percent: bool = True
) -> list[list[Decimal | None]]:
    """Fractions, from columns that are written in one way: as 29%, as 0.29 or as 29.

    Bare numbers are fractions if all are below `fraction_below`, and percent if one is above 10.
    """
    parsed = [_rate_cells(column) for column in columns]
    bare = [
        (abs(value), number, at)
        for number, column in enumerate(parsed)
        for at, (value, percent) in enumerate(column)
        if value is not None and not percent
    ]
    largest, number, at = max(bare, default=(Decimal(0), 0, 0))
    way = columns[0].sheet.conventions.rates
    if way is None and largest >= fraction_below:
        if largest <= _SURELY_PERCENT or not (may_be_percent or columns[number].heading.percent):
            columns[number].refuse(
                at,
                f"may be {largest}% or {(largest * 100).normalize():f}%; add the % sign, "
                "or say which with --rates percent or --rates fractions",
            )
        way = "percent"
    divisor = 100 if way == "percent" else 1
    return [[v if v is None or percent else v / divisor for v, percent in c] for c in parsed]


def _rate_cells(column: Column) -> list[tuple[Decimal | None, bool]]:
    readings: dict[Cell, Number] = column._readings(read_number)
    found: list[tuple[Decimal | None, bool]] = []
    for at, cell in enumerate(column.cells):
        if cell in _BLANK:
            found.append((None, False))
            continue
        number = readings[cell]
        possible = [value for value in number[:2] if isinstance(value, Decimal)]
        if not possible or number.currency:
            column.refuse(at, "is not a rate; write it like 12.5%")
        found.append((min(possible, key=abs), number.percent))  # No rate runs to thousands.
    return found


def synonyms(names: Mapping[T, str]) -> dict[str, T]:
    """For `Column.choices`, from each meaning's names between commas."""
    return {plain(name): meaning for meaning, listed in names.items() for name in listed.split(",")}


def link(columns: Iterable[Column]) -> None:
    """Let each of these columns settle what the others leave open."""
    peers = list(columns)
    for column in peers:
        column.peers = peers


def _text(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{cell:.15g}"
    return " ".join(unicodedata.normalize("NFC", str(cell)).split())
