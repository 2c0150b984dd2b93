"""A result as an xlsx workbook. Numbers are numbers, and text is never a formula or a link."""

import io
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

from dissensus.errors import InputError, import_extra
from dissensus.finance.output.layout import listed, verdict
from dissensus.finance.result import Result, Unit

_MOST_ROWS = 1_048_575
_SOURCE_LENGTH = 4000  # A cell holds 32,767 characters, and a figure may cite several sheets.
_NUMBER_FORMATS: dict[Unit, str] = {
    "money": "#,##0.00;-#,##0.00",
    "rate": "0.0#%",
    "multiple": '0.00"x"',
    "months": '0.0 "months"',
    "days": '0.0 "days"',
}

_Cell = tuple[object, Unit]


def xlsx(result: Result) -> bytes:
    data = io.BytesIO()
    with import_extra("xlsxwriter", "finance").Workbook(data, {"in_memory": True}) as book:
        book.set_properties({"title": result.title[:255]})
        figures = (
            [
                (f.label, "text"),
                (f.value, f.unit),
                *_texts(f.currency, verdict(f), f.formula, listed(f.sources, _SOURCE_LENGTH)),
            ]
            for f in result.figures
        )
        _sheet(
            book,
            "Figures",
            [result.title, "Value", "Currency", "Verdict", "Formula", "Source"],
            figures,
        )
        said = [(heading, line) for heading, lines in result.findings.items() for line in lines]
        said += [("Note", note) for note in result.notes]
        if said:
            _sheet(book, "Findings", ["Heading", "Finding"], (_texts(*pair) for pair in said))
        about = []
        for schedule in result.schedules:
            if len(schedule.rows) > _MOST_ROWS:
                raise InputError(f"a sheet holds {_MOST_ROWS:,} rows; write this result as .json")
            units = [field.unit for field in schedule.fields]
            rows = (
                [*zip(row.cells, units, strict=True), *_texts(listed(row.sources, _SOURCE_LENGTH))]
                for row in schedule.rows
            )
            _sheet(
                book, schedule.title, [*(field.name for field in schedule.fields), "Source"], rows
            )
            about += [
                (f"{schedule.title}: {f.name}", f.formula) for f in schedule.fields if f.formula
            ]
        about += [(f"Setting: {name}", value) for name, value in result.settings.items()]
        about += [(source.path, f"SHA-256 {source.sha256}") for source in result.inputs]
        _sheet(book, "Method", ["Item", "Formula or value"], (_texts(*pair) for pair in about))
    return data.getvalue()


def _texts(*values: object) -> list[_Cell]:
    return [(value, "text") for value in values]


def _sheet(book: Any, title: str, header: Sequence[str], rows: Iterable[Sequence[_Cell]]) -> None:
    sheet = book.add_worksheet(title)
    plain = book.add_format({"indent": 1})
    formats = {
        unit: book.add_format({"num_format": code}) for unit, code in _NUMBER_FORMATS.items()
    }
    widths, numeric = [len(name) + 4 for name in header], set()
    number = 0
    for number, row in enumerate(rows, 1):
        for column, (value, unit) in enumerate(row):
            if isinstance(value, Decimal | int):
                sheet.write_number(number, column, value, formats.get(unit))
                numeric.add(column)
            elif value:
                sheet.write_string(number, column, _literal(str(value)), plain)
            if number < 200:
                widths[column] = max(widths[column], len(str(value)) + 6 * (unit != "text"))
    for column, (name, width) in enumerate(zip(header, widths, strict=True)):
        side = {"align": "right", "indent": 2} if column in numeric else {"indent": 1}
        bold = book.add_format({"bold": True, "bg_color": "#EEEEEA", "bottom": 1} | side)
        sheet.write_string(0, column, _literal(name), bold)
        sheet.set_column(column, column, min(width, 70) + 2)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, number, len(header) - 1)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)


def _literal(text: str) -> str:
    """XlsxWriter takes text between <r> and </r> for its own markup, and does not escape it."""
    return f" {text}" if text.startswith("<r>") else text
