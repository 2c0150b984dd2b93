"""Single values: from a table of keys and values, from a JSON object, or from the caller."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from difflib import get_close_matches
from typing import Any, Literal

from dissensus.errors import InputError
from dissensus.finance.reading.columns import Column, link, rates
from dissensus.finance.reading.headings import read_heading
from dissensus.finance.reading.numbers import read_number
from dissensus.finance.reading.sheets import Cell, Conventions, Sheet
from dissensus.finance.reading.tables import Place, Schema, Table, some

GIVEN = "given"
PAIRS = Schema({"key": "setting,assumption,parameter,field", "value": ""}, ("key", "value"))


@dataclass(frozen=True)
class Setting:
    kind: Literal["money", "number", "count", "rate", "date", "period", "text"]
    default: Any = None
    others: str = ""
    """Other keys for it, between commas."""
    within: tuple[float, float] | None = None
    many: bool = False
    fraction_below: Decimal | int = 1


class Settings:
    """The caller's values take the place of those in files."""

    def __init__(
        self,
        known: Mapping[str, Setting],
        tables: Sequence[Table],
        given: Mapping[str, object],
        conventions: Conventions,
        notes: list[str],
    ) -> None:
        self._known = known
        self._names = {
            read_heading(key).name: name
            for name, setting in known.items()
            for key in (name, *setting.others.split(","))
            if key
        }
        self.columns: dict[str, Column] = {}
        self._places: dict[str, list[Place]] = {}
        for table in tables:
            self._take_table(table, notes)
        for key, value in given.items():
            if value is not None and value != []:
                self._take_given(key, value, conventions)
        self.values = {name: self._read(name) for name in known}

    def __getitem__(self, name: str) -> Any:
        return self.values[name]

    def __contains__(self, name: str) -> bool:
        return self.values[name] is not None

    def places(self, *names: str) -> list[Place]:
        return [place for name in names for place in self._places.get(name, ())]

    def used(self) -> dict[str, Any]:
        """The values that figures depend on, which no text does."""
        return {k: value for k, value in self.values.items() if self._known[k].kind != "text"}

    def amounts(self) -> list[Column]:
        return [c for name, c in self.columns.items() if self._known[name].kind == "money"]

    def _take_table(self, table: Table, notes: list[str]) -> None:
        sheet, is_json = table.sheet, table.sheet.form == "json"
        found: dict[str, list[int]] = {}
        unknown = []
        keys = table["key"].texts()
        for at, key in enumerate(keys):
            if name := self._names.get(read_heading(key).name):
                found.setdefault(name, []).append(at)
            else:
                unknown.append(key)
        for name, rows in found.items():
            key = keys[rows[0]]
            if name in self.columns or (len(rows) > 1 and not self._known[name].many):
                raise InputError(f"{sheet.name}: {key!r} is set more than once")
            column = table["value"].only(rows)
            label = f"{sheet.name}, key {key!r}"
            place = (lambda _, label=label: label) if is_json else column.place
            self.columns[name] = Column(sheet, read_heading(key), column.cells, column.rows, place)
            self._places[name] = [(sheet.name, key if is_json else row + 1) for row in column.rows]
        for kinds in (("money", "number", "count"), ("date", "period")):
            link(self.columns[name] for name in found if self._known[name].kind in kinds)
        unset = {key: name for key, name in self._names.items() if name not in found}
        for key in unknown[:100]:
            if near := get_close_matches(read_heading(key).name, unset, 1, 0.8):
                raise InputError(f"{sheet.name}: no setting {key!r}; is it {unset[near[0]]}?")
        if unknown:
            notes.append(f"{sheet.name}: not used: {some(list(dict.fromkeys(unknown)))}.")

    def _take_given(self, key: str, value: object, conventions: Conventions) -> None:
        heading = read_heading(key)
        if not (name := self._names.get(heading.name)):
            raise InputError(f"no setting {key!r}; there are {', '.join(self._known)}")
        cells: list[Cell] = [
            item if isinstance(item, float | Decimal) else str(item).strip()
            for item in (value if isinstance(value, list | tuple) else [value])
        ]
        if len(cells) > 1 and not self._known[name].many:
            raise InputError(f"{name} takes one value")
        # The options describe the files. What is typed beside them needs one only if it is unclear.
        unclear = all(None not in read_number(cell)[:2] for cell in cells)
        chosen = Conventions(conventions.decimal if unclear else None, conventions.dates)
        sheet = Sheet(GIVEN, [], ",", conventions=chosen)
        self.columns[name] = Column(sheet, heading, cells, range(len(cells)), lambda _: name)
        self._places[name] = [(GIVEN, name)]

    def _read(self, name: str) -> Any:
        setting = self._known[name]
        values: list[Any] = []
        if column := self.columns.get(name):
            if setting.kind == "rate":
                [values] = rates([column], setting.fraction_below, may_be_percent=False)
            else:
                readers: dict[str, Callable[[], list[Any]]] = {
                    "money": column.money,
                    "number": column.numbers,
                    "count": column.counts,
                    "date": column.dates,
                    "period": column.periods,
                    "text": column.texts,
                }
                values = readers[setting.kind]()
            for at, value in enumerate(values):
                if setting.within and value is not None:
                    low, high = setting.within
                    if not low <= float(value) <= high:
                        style = ".0%" if setting.kind == "rate" else ",.0f"
                        column.refuse(at, f"is not between {low:{style}} and {high:{style}}")
                if value is None and (setting.many or setting.default is not None):
                    column.refuse(at, "has no value; give one, or leave the setting out")
        values = [value for value in values if value not in (None, "")]
        return values if setting.many else next(iter(values), setting.default)
