"""Rows that would count money a second time: totals and duplicates."""

import re
from decimal import Decimal
from itertools import accumulate

from dissensus.errors import InputError
from dissensus.finance.reading.tables import Schema, Table, rows_named

_WORD = r"(?:grand\s*|sub[-\s]*)?totals?|summe|zwischensumme|gesamt(?:summe)?|totaal|totale"
_SURELY_TOTAL = re.compile(rf"\W*(?:{_WORD}|sum)\W*", re.I)
_MAYBE_TOTAL = re.compile(rf"^\W*(?:{_WORD}|sum of|sum(?=\W*$))\b|\b(?:{_WORD})\W*$", re.I)
_HINT = re.compile("tota|sum|gesamt", re.I)  # Much quicker, and true of every such label.


def without_totals(table: Table, schema: Schema, notes: list[str]) -> Table:
    """A row is a total by its label, by what it leaves blank, and by adding up."""
    amount = next((name for name in schema.amounts if name in table), None)
    if amount is None or not schema.anchors:
        return table
    labels = _labels(table, schema)
    anchors = [table[name].cells for name in schema.anchors]
    loose = {
        at
        for at, cells in enumerate(zip(*anchors, strict=True))
        if cells.count("") == len(cells) or (at in labels and labels[at] in cells)
    }
    # A dated row for "Total Energies" is data. An account called "Total revenue" is not.
    dated = any(name in table and name in schema.dates for name in schema.anchors)
    suspects = loose | {
        at for at, label in labels.items() if not dated or _SURELY_TOTAL.fullmatch(label)
    }
    if not suspects:
        return table

    values = table[amount].numbers()
    data = (
        Decimal(0) if at in suspects else value or Decimal(0) for at, value in enumerate(values)
    )
    running = list(accumulate(data))
    reached = {Decimal(0), *running}
    totals, wrong = [], []
    for at in sorted(suspects):
        value = values[at] or Decimal(0)
        if at in labels:  # It may sum any run of rows that ends above it, or starts below it.
            adds_up = running[at] - value in reached or running[at] + value in reached
        else:
            adds_up = at == len(table) - 1 and at > 1 and value == running[at]
        if adds_up:
            totals.append(at)
        elif at in labels and at in loose:
            wrong.append(at)
        elif at in labels:
            raise InputError(
                f"{table.row_name(table.rows[at])}: {labels[at]!r} reads like a total, but is not "
                "the sum of the rows next to it; delete the row, or rename it if it is data"
            )
    for found, verdict in ((totals, ""), (wrong, " It is not the sum of the rows: check them.")):
        if found:
            named = rows_named(table.sheet, [table.rows[at] for at in found])
            notes.append(f"{named}: a total, so left out.{verdict}")
    dropped = {*totals, *wrong}
    return table.where(at not in dropped for at in range(len(table)))


def _labels(table: Table, schema: Schema) -> dict[int, str]:
    """The rows that have a cell like "Total", with that cell."""
    labels: dict[int, str] = {}
    for name, column in table.columns.items():
        if name not in schema.amounts:
            texts = (c for c in set(column.cells) if isinstance(c, str) and _HINT.search(c[:200]))
            found = {c for c in texts if len(c) < 200 and _MAYBE_TOTAL.search(c)}
            if found:
                labels |= {at: str(cell) for at, cell in enumerate(column.cells) if cell in found}
    for at, row in enumerate(table.rows):  # The label may stand in a column that is not read.
        first = table.sheet.rows[row][0]
        if isinstance(first, str) and len(first) < 20 and _SURELY_TOTAL.fullmatch(first):
            labels[at] = first.strip()
    return labels


def without_duplicates(table: Table, schema: Schema, notes: list[str]) -> Table:
    """A row that repeats another in every cell, read or not, may be a slip or a second item."""
    first: dict[tuple[object, ...], int] = {}
    repeats: dict[int, int] = {}
    for at, row in enumerate(table.rows):
        if (earlier := first.setdefault(tuple(table.sheet.rows[row]), row)) != row:
            repeats[at] = earlier
    if not repeats:
        return table
    choice = table.sheet.conventions.duplicates
    if choice is None:
        identities = table[schema.identity or ""].cells
        amounts = [table[name].numbers() for name in schema.amounts if name in table]
        for at, earlier in repeats.items():
            if identities[at] == "" and any(column[at] for column in amounts):
                raise InputError(
                    f"{table.row_name(table.rows[at])} repeats row "
                    f"{table.sheet.row_number(earlier)} exactly; say whether such rows count "
                    "with --duplicates keep or --duplicates drop"
                )
    named = rows_named(table.sheet, [table.rows[at] for at in repeats])
    if choice == "keep":
        notes.append(f"{named}: the same as an earlier row, and counted again.")
        return table
    notes.append(f"{named}: the same as an earlier row, so left out.")
    return table.where(at not in repeats for at in range(len(table)))
