"""Files as grids of cells. This is the only part of the engines' input that touches a disk."""

import csv
import hashlib
import io
import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from dissensus.errors import InputError, import_extra
from dissensus.finance.reading.headings import words

MOST_BYTES = 200 * 2**20
_MOST_CELLS = 30_000_000
_WORKBOOKS = (".xlsx", ".xlsm")
_SUFFIXES = (".csv", ".tsv", ".json", *_WORKBOOKS)
_DEFAULT_TAB = re.compile(r"((sheet|tabelle|feuil|hoja|blad|data|export|table) ?\d*)?", re.I)
_NO_DIGITS = str.maketrans("0123456789", " " * 10)

Cell = str | float | int | Decimal | date


@dataclass(frozen=True)
class Conventions:
    """The user's answers to what the cells themselves leave open."""

    decimal: Literal["point", "comma"] | None = None
    dates: Literal["day-first", "month-first"] | None = None
    rates: Literal["fractions", "percent"] | None = None
    duplicates: Literal["keep", "drop"] | None = None

    def __post_init__(self) -> None:
        for name, allowed in (
            ("decimal", ("point", "comma")),
            ("dates", ("day-first", "month-first")),
            ("rates", ("fractions", "percent")),
            ("duplicates", ("keep", "drop")),
        ):
            if getattr(self, name) not in (None, *allowed):
                raise InputError(f"{name} is {' or '.join(allowed)}, not {getattr(self, name)!r}")


@dataclass(frozen=True, eq=False)
class Sheet:
    """A CSV file, a sheet of a workbook, or a part of a JSON object. Blank cells are ""."""

    name: str
    rows: Sequence[Sequence[Cell]] = field(repr=False)
    form: str = "workbook"
    """"workbook", "json", or the separator of a text file."""
    path: str = ""
    sha256: str = ""
    conventions: Conventions = Conventions()

    def named(self, names: Iterable[str]) -> bool:
        """Whether its name has one of these words: its tab's name, unless that says nothing."""
        file, _, tab = self.name.partition("#")
        own = file.rpartition("/")[2] if _DEFAULT_TAB.fullmatch(tab) else tab
        return not set(words(own.translate(_NO_DIGITS))).isdisjoint(names)

    def row_number(self, index: int) -> int:
        """As a spreadsheet counts. A JSON list has no header row, so its items count from 1."""
        return index + (self.form != "json")

    def cell_name(self, index: int, column: int) -> str:
        if self.form == "json":
            return f"{self.name}, item {index}"
        letters = ""
        column += 1
        while column:
            column, letter = divmod(column - 1, 26)
            letters = chr(ord("A") + letter) + letters
        return f"{self.name}, cell {letters}{index + 1}"


def read(*paths: str | os.PathLike[str], **conventions: Any) -> list[Sheet]:
    """The sheets of these files and folders. `book.xlsx#Name` picks one sheet."""
    chosen = Conventions(**conventions)
    files = [found for path in paths for found in _files(os.fspath(path))]
    for (file, _), count in Counter((file.resolve(), tab) for file, tab in files).items():
        if count > 1:
            raise InputError(f"{file} is given twice")
    namesakes = Counter(file.name for file in {file for file, _ in files})
    sheets = []
    for file, tab in files:
        name = _printable(file.name if namesakes[file.name] == 1 else str(file))
        with file.open("rb") as stream:
            data = stream.read(MOST_BYTES + 1)
        if len(data) > MOST_BYTES:
            raise InputError(f"{name} is larger than the limit of {MOST_BYTES // 2**20} MiB")
        digest = hashlib.sha256(data).hexdigest()
        for part, rows, form in _grids(name, file.suffix.lower(), data, tab):
            label = f"{name}#{_printable(part)}" if part else name
            sheets.append(Sheet(label, rows, form, _printable(str(file)), digest, chosen))
    return sheets


def _printable(name: str) -> str:
    return "".join(c if c.isprintable() else "?" for c in name)


def _files(given: str) -> list[tuple[Path, str | None]]:
    path = Path(given)
    if path.is_dir():
        inside = sorted(
            file
            for file in path.iterdir()
            if file.suffix.lower() in _SUFFIXES and not file.name.startswith((".", "~$"))
        )
        if not inside:
            raise InputError(f"{given} holds no .csv, .xlsx or .json file")
        return [(file, None) for file in inside]
    if path.exists():
        return [(path, None)]
    book, _, tab = given.rpartition("#")
    if book.lower().endswith(_WORKBOOKS) and Path(book).is_file():
        return [(Path(book), tab)]
    raise InputError(f"{given}: no such file or folder")


_Grid = tuple[str, Sequence[Sequence[Cell]], str]


def _grids(name: str, suffix: str, data: bytes, tab: str | None) -> Iterator[_Grid]:
    if suffix in _WORKBOOKS:
        return _workbook(name, data, tab)
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}, line {line}: not UTF-8; save it as CSV UTF-8 or xlsx") from None
    if not text.strip():
        raise InputError(f"{name} is empty")
    return _document(name, text) if suffix == ".json" else _delimited(name, text)


def _delimited(name: str, text: str) -> Iterator[_Grid]:
    def reader(separator: str, strict: bool) -> Any:
        lines = io.StringIO(text, newline="")
        return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)

    def fit(separator: str) -> int:
        """How many of the first rows it splits into the same number of cells."""
        widths = Counter(len(row) for row in islice(reader(separator, False), 50) if len(row) > 1)
        return max(widths.values(), default=0)

    rows: list[list[str]] = []
    try:
        separator = max("\t;|,", key=fit)  # A comma loses ties: it may be the decimal mark.
        rows.extend(reader(separator, True))
    except csv.Error as error:
        raise InputError(f"{name}, row {len(rows) + 1}: check its quotes ({error})") from None
    yield "", rows, separator


def _workbook(name: str, data: bytes, tab: str | None) -> Iterator[_Grid]:
    calamine = import_extra("python_calamine", "finance")
    usual = (str, float, date)
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        shown = [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.visible == calamine.SheetVisibleEnum.Visible
            and sheet.typ == calamine.SheetTypeEnum.WorkSheet
        ]
        if tab is not None and tab not in book.sheet_names:
            raise InputError(f"{name} has no sheet {tab!r}, only {book.sheet_names}")
        for title in shown if tab is None else [tab]:
            sheet = book.get_sheet_by_name(title, load_merged_cells=False)
            bottom, right = sheet.end or (0, 0)
            if (bottom + 1) * (right + 1) > _MOST_CELLS:
                raise InputError(
                    f"{name}: sheet {title!r} spans more than the limit of {_MOST_CELLS:,} cells"
                )
            rows = [
                [cell if type(cell) in usual else _unusual(cell) for cell in row]
                for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)
            ]
            yield title, rows, "workbook"
    except calamine.CalamineError as error:
        raise InputError(f"{name} cannot be read as a workbook: {error}") from None


def _unusual(cell: Any) -> Cell:
    """An error such as #REF! and a truth value become text, which no number or date matches."""
    if isinstance(cell, date | int | Decimal) and not isinstance(cell, bool):
        return cell
    return "" if cell is None else str(getattr(cell, "value", cell))


def _document(name: str, text: str) -> Iterator[_Grid]:
    """Each list of objects becomes a table, and everything else a row of key and values."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        for key, count in Counter(key for key, _ in pairs).items():
            if count > 1:
                raise ValueError(f"the key {key!r} appears twice")
        return dict(pairs)

    try:
        document = json.loads(text, parse_float=Decimal, object_pairs_hook=unique)
        json.dumps(document, default=str, ensure_ascii=False).encode()  # No lone surrogates.
    except (ValueError, ArithmeticError, RecursionError) as error:
        raise InputError(f"{name} is not valid JSON: {error}") from None
    pairs: list[list[Cell]] = [["key", "value"]]
    for key, value in document.items() if isinstance(document, dict) else [("", document)]:
        items = value if isinstance(value, list) else [value]
        if items and all(isinstance(item, dict) for item in items):
            if isinstance(value, dict):  # A group of settings.
                pairs += ([inner, _unusual(item)] for inner, item in value.items())
            else:
                yield key, _records(f"{name}#{key}", items), "json"
        else:
            pairs += ([key, _unusual(item)] for item in items)
    if len(pairs) > 1:
        yield "", pairs, "json"


def _records(name: str, items: list[dict[str, Any]]) -> list[list[Cell]]:
    """An object that holds lists, such as a series, gives a row for each position."""
    keys = list(dict.fromkeys(key for item in items for key in item))
    rows: list[list[Cell]] = [[*keys]]
    for number, item in enumerate(items, 1):
        values = [item.get(key) for key in keys]
        lengths = {len(value) for value in values if isinstance(value, list) and value} or {1}
        if len(lengths) > 1:
            raise InputError(f"{name}, item {number}: its lists differ in length")
        for at in range(lengths.pop()):
            picked = (v[at] if isinstance(v, list) and v else v for v in values)
            rows.append([_unusual(None if value == [] else value) for value in picked])
    return rows
