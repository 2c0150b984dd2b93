"""Finding an engine's table on a sheet, and keeping only the rows that are data."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, partial

from dissensus.errors import InputError
from dissensus.finance.reading.columns import Column, link
from dissensus.finance.reading.dates import read_period
from dissensus.finance.reading.headings import Heading, plain, read_heading, read_title
from dissensus.finance.reading.numbers import CURRENCIES, common_currency, currency_named
from dissensus.finance.reading.sheets import Cell, Sheet

_TITLE_ROWS = 30

Place = tuple[str, int | str]
"""A sheet's name with a row's number, or with a JSON key."""


@dataclass(frozen=True)
class Schema:
    """The columns that an engine reads. Any table may also have one for the currency."""

    columns: Mapping[str, str]
    """Each one's headings, the best first. Its own name comes first unless it is listed."""
    required: tuple[str, ...]
    """Columns that the table must have. "a|b" asks for either."""
    amounts: tuple[str, ...] = ()
    """Columns of money or counts. A total row is checked against the first one present."""
    dates: tuple[str, ...] = ()
    rates: tuple[str, ...] = ()
    anchors: tuple[str, ...] = ()
    """A row of data fills one of these, and a total row does not."""
    identity: str | None = None
    """A column that makes an exact repeat of a row surely the same item."""

    @cached_property
    def headings(self) -> dict[str, tuple[str, int]]:
        return {
            read_heading(heading).name: (name, rank)
            for name, others in {"currency": "ccy,currency code", **self.columns}.items()
            for rank, heading in enumerate([name, *others.split(",")])
            if heading
        }

    def locate(self, header: Sequence[Cell]) -> dict[str, list[int]]:
        """For each column, the positions of its best heading."""
        ranked: dict[str, list[tuple[int, int]]] = {}
        for at, cell in enumerate(header):
            heading = read_heading(str(cell)[:200])
            name, rank = self.headings.get(heading.name, ("", 0))
            if name and (name in self.rates or not heading.percent):
                ranked.setdefault(name, []).append((rank, at))
        return {
            name: [at for rank, at in found if rank == min(found)[0]]
            for name, found in ranked.items()
        }

    def lacking(self, found: Mapping[str, object]) -> list[str]:
        return [need for need in self.required if found.keys().isdisjoint(need.split("|"))]


@dataclass
class Table:
    sheet: Sheet
    columns: dict[str, Column]
    rows: Sequence[int]

    def __len__(self) -> int:
        return len(self.rows)

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    def __getitem__(self, name: str) -> Column:
        """A column that the table lacks reads as blank."""
        if name in self.columns:
            return self.columns[name]
        blanks = [""] * len(self)
        return Column(self.sheet, read_heading(name), blanks, self.rows, self.row_name)

    def row_name(self, row: int) -> str:
        return f"{self.sheet.name}, row {self.sheet.row_number(row)}"

    def where(self, wanted: Iterable[object]) -> "Table":
        return self.only([at for at, keep in enumerate(wanted) if keep])

    def only(self, kept: Sequence[int]) -> "Table":
        if len(kept) == len(self):
            return self
        columns = {name: column.only(kept) for name, column in self.columns.items()}
        return Table(self.sheet, columns, [self.rows[at] for at in kept])

    def places(self) -> list[Place]:
        name, first = self.sheet.name, self.sheet.row_number(0)
        return [(name, row + first) for row in self.rows]

    def amounts(self, name: str) -> list[Decimal]:
        return self[name].filled(self[name].money(), "; write 0 if there is none")

    def currencies(self, name: str) -> list[str | None]:
        """The currency of each amount in a column: from its sign, its heading or its row."""
        signs = self[name].currencies()
        if "currency" not in self:
            return signs
        stated = self["currency"].texts()
        known: dict[tuple[str, str | None], str | None] = {}
        for pair in dict.fromkeys(zip(stated, signs, strict=True)):
            text, sign = pair
            code = currency_named(text) or currency_named(plain(text)) or plain(text).upper()
            known[pair] = common_currency(code, sign) if code and sign else code or sign
            if code and sign and not known[pair]:
                at = list(zip(stated, signs, strict=True)).index(pair)
                self[name].refuse(at, f"is in {sign}, but its row says {code}")
        return [known[pair] for pair in zip(stated, signs, strict=True)]


def find_header(sheet: Sheet, schema: Schema) -> tuple[int, list[str]]:
    """The row most like the schema's header, and the required columns that it lacks."""
    best = (-len(schema.required), 0, 0, list(schema.required))
    for index, row in enumerate(sheet.rows[:_TITLE_ROWS]):
        found = schema.locate(row)
        lacking = schema.lacking(found)
        filled = sum(cell != "" for cell in row)
        best = max(best, (-len(lacking), len(found) * 1000 + min(filled, 999), -index, lacking))
    return -best[2], best[3]


def cut_table(sheet: Sheet, schema: Schema, top: int, notes: list[str]) -> Table:
    """Everything below the header in row `top` that is neither blank nor a caption."""
    header = [_stripped(cell) for cell in sheet.rows[top]]
    positions = {}
    for name, found in schema.locate(header).items():
        if len(found) > 1:
            one, other = (header[at] for at in found[:2])
            raise InputError(f"{sheet.name}: {one!r} and {other!r} both head the {name} column")
        positions[name] = found[0]
    body = _body(sheet, header, top)
    units: Sequence[Cell] = [""] * len(header)
    if body and _is_units(first := next(iter(body.values())), schema, positions):
        units = first
        del body[next(iter(body))]

    captions = [index for index, row in body.items() if _is_caption(row, schema, positions)]
    if captions:
        notes.append(f"{rows_named(sheet, captions)}: no figures, so left out.")
    for index in captions:
        del body[index]

    title = read_title("\n".join(str(cell).strip() for row in sheet.rows[:top] for cell in row))
    unread = [at for at in range(len(header)) if at not in positions.values()]
    if "currency" not in positions and not any(read_heading(str(c)).currency for c in header):
        # Whatever its heading: amounts in different currencies must never be added.
        for at in (at for at in unread if _holds_currencies(row[at] for row in body.values())):
            positions["currency"] = at
    if "currency" in positions:
        title = title._replace(currency=None)
    rows, columns = list(body), {}
    for name, at in positions.items():
        heading = read_heading(str(header[at]))
        for more in (read_heading(str(units[at])), title)[: 1 + (name in schema.amounts)]:
            heading = _completed(heading, more)
        place = partial(_cell_name, sheet, at, header[at])
        columns[name] = Column(sheet, heading, [row[at] for row in body.values()], rows, place)
    link(columns[name] for name in schema.amounts if name in columns)
    link(columns[name] for name in schema.dates if name in columns)
    for scale in {columns[name].heading.scale for name in schema.amounts if name in columns} - {1}:
        notes.append(f"{sheet.name} is headed in units of {scale:,}; figures are given in full.")
    if ignored := [header[at] for at in unread if header[at] and at != positions.get("currency")]:
        notes.append(f"{sheet.name}: columns in no figure: {some(ignored)}.")
    return Table(sheet, columns, rows)


def some(items: Sequence[object]) -> str:
    more = f" and {len(items) - 6:,} more" if len(items) > 6 else ""
    return ", ".join(map(str, items[:6])) + more


def rows_named(sheet: Sheet, rows: Sequence[int]) -> str:
    return f"{sheet.name}, row{'s' * (len(rows) > 1)} {some([sheet.row_number(r) for r in rows])}"


def _body(sheet: Sheet, header: list[Cell], top: int) -> dict[int, list[Cell]]:
    width, is_text = len(header), sheet.form not in ("workbook", "json")
    named = max(at for at, cell in enumerate(header) if cell != "") + 1
    usual = Counter(map(len, sheet.rows[top + 1 : top + 100])).most_common(1)
    body = {}
    for index in range(top + 1, len(sheet.rows)):
        row = [cell.strip() if type(cell) is str else cell for cell in sheet.rows[index]]
        if row.count("") == len(row) or row == header:
            continue
        if (
            is_text
            and len(row) > named
            and (any(row[named:]) or len(row) > max(width, usual[0][0]))
        ):
            raise InputError(
                f"{sheet.name}, row {index + 1} has more cells than the header; "
                f"put quotes round any value that holds {sheet.form!r}"
            )
        body[index] = row if len(row) == width else (row + [""] * width)[:width]
    return body


def _is_caption(row: list[Cell], schema: Schema, positions: Mapping[str, int]) -> bool:
    """Whether a row is a heading or a footnote, and not an item that lacks its amount."""
    if row.count("") != len(row) - 1 or not schema.amounts:
        return False
    at, cell = next((at, cell) for at, cell in enumerate(row) if cell != "")
    name = next((name for name, position in positions.items() if position == at), None)
    if not plain(cell):
        return True
    if name in schema.dates:
        return not (any(read_period(cell)) or str(cell)[-1].isdigit())
    return name not in schema.amounts and not (name and len(schema.required) == 1)


def _is_units(row: Sequence[Cell], schema: Schema, positions: Mapping[str, int]) -> bool:
    def is_unit(cell: Cell) -> bool:
        return read_heading(str(cell)).name in ("", "days", "months", "x", "count", "units")

    figures = [row[positions[name]] for name in schema.amounts if name in positions]
    anchors = [row[positions[name]] for name in schema.anchors if name in positions]
    return any(figures) and all(map(is_unit, figures + anchors)) and bool(anchors)


def _holds_currencies(cells: Iterable[Cell]) -> bool:
    found = {str(cell).upper() for cell in set(cells)} - {""}
    return bool(found) and found <= CURRENCIES | set("$€£¥")


def _completed(own: Heading, other: Heading) -> Heading:
    scale = other.scale if own.scale == 1 else own.scale
    return Heading(own.name, own.currency or other.currency, scale, own.percent or other.percent)


def _cell_name(sheet: Sheet, column: int, heading: Cell, row: int) -> str:
    return f"{sheet.cell_name(row, column)} ({heading!r})"


def _stripped(cell: Cell) -> Cell:
    return cell.strip() if isinstance(cell, str) else cell
