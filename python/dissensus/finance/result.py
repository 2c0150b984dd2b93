"""What every engine returns: figures that each carry their formula and their source rows."""

import os
from collections import defaultdict
from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Context, Decimal
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal

import msgspec

from dissensus.errors import InputError
from dissensus.files import check_version

VERSION = 1
EXACT = Context(prec=60, rounding=ROUND_HALF_UP)

Unit = Literal["money", "rate", "count", "number", "multiple", "months", "days", "text"]
VERDICTS = {True: "favourable", False: "unfavourable", None: ""}
_SUFFIXES = {"multiple": "x", "months": " months", "days": " days"}
_STEPS = [Decimal(1).scaleb(-places) for places in range(7)]


class Figure(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    name: str
    label: str
    value: Decimal | None
    """A rate is a fraction. None if it cannot be known, and then `remark` says why."""
    unit: Unit
    formula: str
    sources: tuple[str, ...]
    """Such as "actuals.csv:2-9,12", with rows as a spreadsheet numbers them."""
    currency: str | None = None
    favourable: bool | None = None
    remark: str = ""

    @property
    def text(self) -> str:
        return shown(self.value, self.unit, self.currency)


class Field(msgspec.Struct, frozen=True, omit_defaults=True):
    name: str
    unit: Unit = "text"
    formula: str = ""


class Row(msgspec.Struct, frozen=True, gc=False):
    cells: tuple[Any, ...]
    sources: tuple[str, ...]


class Schedule(msgspec.Struct, frozen=True, omit_defaults=True):
    """A table of figures. A column shares a formula, and a row shares its sources."""

    title: str
    fields: tuple[Field, ...]
    rows: tuple[Row, ...]
    chart: str | None = None
    """The field to draw over the rows."""

    def column(self, name: str) -> list[Any]:
        at = [field.name for field in self.fields].index(name)
        return [row.cells[at] for row in self.rows]


class Input(msgspec.Struct, frozen=True):
    path: str
    sha256: str

    def has_changed(self) -> bool:
        """False if the file is not on this machine."""
        file = Path(self.path)
        return file.is_file() and sha256(file.read_bytes()).hexdigest() != self.sha256


class Result(msgspec.Struct, frozen=True):
    version: int
    engine: str
    title: str
    figures: tuple[Figure, ...]
    schedules: tuple[Schedule, ...]
    findings: dict[str, tuple[str, ...]]
    """Sentences under headings, such as "Risks"."""
    notes: tuple[str, ...]
    """What was left out, assumed or found doubtful in the input."""
    settings: dict[str, str]
    inputs: tuple[Input, ...]

    def __getitem__(self, name: str) -> Figure:
        for figure in self.figures:
            if figure.name == name:
                return figure
        raise KeyError(name)

    def schedule(self, title: str) -> Schedule:
        return {schedule.title: schedule for schedule in self.schedules}[title]

    def to_json(self) -> bytes:
        """Numbers are written digit for digit, never through a float."""
        return msgspec.json.Encoder(decimal_format="number").encode(self)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Result":
        data = Path(path).read_bytes()
        try:
            check_version(msgspec.json.decode(data, type=_Versioned).version, VERSION)
            return msgspec.json.Decoder(cls, float_hook=Decimal).decode(data)
        except (msgspec.MsgspecError, InputError, UnicodeDecodeError) as error:
            raise InputError(f"{path} is not a result of dissensus finance: {error}") from None


class _Versioned(msgspec.Struct):
    version: Any = None


def rounded(value: Decimal, places: int = 2) -> Decimal:
    return EXACT.plus(EXACT.quantize(value, _STEPS[places]))  # No -0.


def ratio(part: Decimal | int | None, whole: Decimal | int | None) -> Decimal | None:
    """To six places. None, never zero, if either is unknown or the whole is not positive."""
    if part is None or whole is None or whole <= 0:
        return None
    return rounded(EXACT.divide(part, whole), 6)


def total(values: Iterable[Decimal]) -> Decimal:
    return sum(values, Decimal(0))


def shown(value: object, unit: Unit = "money", currency: str | None = None) -> str:
    """A value as a report prints it."""
    if value is None:
        return "n/a"
    if not isinstance(value, Decimal | int):
        return str(value)
    number = Decimal(value)
    if unit == "rate":
        return f"{rounded(number * 100, 2 if 0 < abs(number) < Decimal('0.1') else 1):,}%"
    if unit == "money":
        return f"{rounded(number):,}".removesuffix(".00") + (f" {currency}" if currency else "")
    places = 1 if unit not in ("multiple", "number") else 4 if abs(number) < 1 else 2
    return f"{rounded(number, places):,}".rstrip("0").rstrip(".") + _SUFFIXES.get(unit, "")


def cite(places: Iterable[tuple[str, int | str]]) -> tuple[str, ...]:
    """One source for each sheet, with runs of rows joined."""
    sheets: dict[str, set[int | str]] = defaultdict(set)
    for sheet, row in places:
        sheets[sheet].add(row)
    return tuple([f"{sheet}:{_runs(rows)}" for sheet, rows in sheets.items()])


def _runs(rows: set[Any]) -> str:
    if len(rows) == 1:
        return str(*rows)
    ordered = sorted(rows)
    if isinstance(ordered[0], str):
        return ",".join(ordered)
    starts = [row for row in ordered if row - 1 not in rows]
    ends = [row for row in ordered if row + 1 not in rows]
    return ",".join(str(a) if a == b else f"{a}-{b}" for a, b in zip(starts, ends, strict=True))
