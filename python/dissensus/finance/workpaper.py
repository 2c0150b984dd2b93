"""An engine's working papers: the tables and settings it takes, and the figures it gives."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal, localcontext
from functools import wraps
from typing import ParamSpec

from dissensus.errors import InputError
from dissensus.finance.reading.numbers import common_currency
from dissensus.finance.reading.repeats import without_duplicates, without_totals
from dissensus.finance.reading.settings import PAIRS, Setting, Settings
from dissensus.finance.reading.sheets import Conventions, Sheet
from dissensus.finance.reading.tables import Place, Schema, Table, cut_table, find_header
from dissensus.finance.result import (
    EXACT,
    VERSION,
    Field,
    Figure,
    Input,
    Result,
    Row,
    Schedule,
    Unit,
    cite,
)

P = ParamSpec("P")


def exact(engine: Callable[P, Result]) -> Callable[P, Result]:
    """Run an engine with enough digits that no sum rounds, whatever the caller's context."""

    @wraps(engine)
    def run(*arguments: P.args, **options: P.kwargs) -> Result:
        with localcontext(EXACT):
            return engine(*arguments, **options)

    return run


class Workpaper:
    def __init__(
        self, sheets: Sequence[Sheet], known: Mapping[str, Setting], given: Mapping[str, object]
    ) -> None:
        if not all(isinstance(sheet, Sheet) for sheet in sheets):
            raise InputError("an engine takes sheets: pass it finance.read(path)")
        self._sheets = sheets
        self._misses: dict[Sheet, tuple[int, list[str]]] = {}
        self.unused = [sheet for sheet in sheets if sheet.rows]
        self.notes: list[str] = []
        self.figures: dict[str, Figure] = {}
        self.schedules: list[Schedule] = []
        self.findings: dict[str, list[str]] = {}
        self.currency: str | None = None
        self._conventions = sheets[0].conventions if sheets else Conventions()
        self.settings = Settings(known, self.tables(PAIRS), given, self._conventions, self.notes)

    def tables(self, schema: Schema, among: Iterable[Sheet] | None = None) -> list[Table]:
        """Take every sheet that has the schema's columns. One without rows is a failed export."""
        tables = []
        for sheet in list(self.unused if among is None else among):
            top, lacking = find_header(sheet, schema)
            if lacking:
                if schema is not PAIRS:
                    self._misses.setdefault(sheet, (top, lacking))
                continue
            self.unused.remove(sheet)
            table = cut_table(sheet, schema, top, self.notes)
            if schema is not PAIRS:
                table = without_totals(table, schema, self.notes)
                table = without_duplicates(table, schema, self.notes)
            if not len(table):
                raise InputError(f"{sheet.name} has no rows below its header")
            tables.append(table)
        return tables

    def required(self, schema: Schema) -> list[Table]:
        """As `tables`, but there must be one."""
        tables = self.tables(schema)
        if not tables and self.unused:
            raise self.misfit(min(self.unused, key=lambda sheet: len(self._misses[sheet][1])))
        if not tables:
            raise InputError(f"give a table with the columns {_listed(schema.required)}")
        return tables

    def misfit(self, sheet: Sheet) -> InputError:
        top, lacking = self._misses.get(sheet, (0, []))
        found = ", ".join(repr(str(cell)[:30]) for cell in sheet.rows[top][:20] if cell != "")
        wanted = f"no column for {_listed(lacking)}" if lacking else "not a table of this engine"
        return InputError(f"{sheet.name}: {wanted}; row {top + 1} has {found or 'nothing'}")

    def one_currency(self, tables: Iterable[Table], *amounts: str) -> None:
        """Refuse amounts, in these columns or in the settings, that are in several currencies."""
        columns = [(t[name], t.currencies(name)) for t in tables for name in amounts if name in t]
        columns += [(column, column.currencies()) for column in self.settings.amounts()]
        for column, currencies in columns:
            for currency in filter(None, dict.fromkeys(currencies)):
                if not (common := common_currency(currency, self.currency or currency)):
                    column.refuse(
                        currencies.index(currency),
                        f"is in {currency}, and other amounts are in {self.currency}; "
                        "convert them to one currency",
                    )
                self.currency = common

    def citing(self, rows: Iterable[Place] = (), *settings: str, needs: str = "") -> "Recorder":
        """A function that adds figures which rest on these rows and settings."""
        return Recorder(self, cite([*rows, *self.settings.places(*settings)]), needs)

    def schedule(
        self, title: str, fields: Iterable[Field], rows: Iterable[Row], chart: str | None = None
    ) -> None:
        self.schedules.append(Schedule(title, tuple(fields), tuple(rows), chart))

    def find(self, heading: str, *sentences: str) -> None:
        if sentences:
            self.findings.setdefault(heading, []).extend(sentences)

    def close(self) -> None:
        """Refuse a file that was given and not read. A workbook may have other sheets."""
        read = {sheet.path for sheet in self._sheets if sheet.rows and sheet not in self.unused}
        for sheet in self.unused:
            if sheet.path not in read or not sheet.path:
                raise self.misfit(sheet)
            self.notes.append(f"{sheet.name} was not read: it lacks this engine's columns.")
        self.unused = []

    def result(self, engine: str, title: str) -> Result:
        self.close()
        chosen = self.settings.used() | vars(self._conventions)
        return Result(
            VERSION,
            engine,
            title,
            tuple(self.figures.values()),
            tuple(self.schedules),
            {heading: tuple(lines) for heading, lines in self.findings.items() if lines},
            tuple(self.notes),
            {k: _written(value) for k, value in chosen.items() if value not in (None, [])},
            tuple(dict.fromkeys(Input(s.path, s.sha256) for s in self._sheets if s.path)),
        )


@dataclass(frozen=True)
class Recorder:
    paper: Workpaper
    sources: tuple[str, ...]
    needs: str
    """What the input lacks for these figures. If it lacks anything, they have no value."""

    def __call__(
        self,
        label: str,
        value: Decimal | int | None,
        formula: str,
        unit: Unit = "money",
        *,
        good: bool | None = None,
        remark: str = "",
        unless: str = "",
        name: str = "",
    ) -> None:
        """`unless` says why there is no value. The name is the label in snake case."""
        figures = self.paper.figures
        name = name or "_".join(re.findall(r"[^\W_]+", label.casefold()))
        if name in figures:  # A user's labels may differ in punctuation alone.
            name += f"_{len(figures)}"
        number = None if value is None or self.needs else Decimal(value)
        if number is None:
            good, remark = None, self.needs or unless
        currency = self.paper.currency if unit == "money" else None
        figures[name] = Figure(
            name, label, number, unit, formula, self.sources, currency, good, remark
        )


def _listed(required: Iterable[str]) -> str:
    return ", ".join(need.replace("|", " or ").replace("_", " ") for need in required)


def _written(value: object) -> str:
    return "; ".join(map(str, value)) if isinstance(value, list) else str(value)
