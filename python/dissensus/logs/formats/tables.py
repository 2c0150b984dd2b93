"""CSV, Parquet and in-memory tables, as a stream of rows."""

import csv
import io
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any

from dissensus.errors import InputError
from dissensus.logs import limits
from dissensus.logs.entries import Layout
from dissensus.logs.fields import Record, listed, meanings, plain_name

BATCH_ROWS = 1024
_SEPARATORS = ",\t;|"
_TITLE_LINES = 20

# A line or row number, and the row or what is wrong with it.
Row = tuple[int, Record | InputError]


def check_columns(columns: list[str], layout: Layout) -> None:
    """Refuse a table once, not row by row, if it lacks what every row needs."""
    plain = {plain_name(column) for column in columns}
    found = meanings(tuple(columns))
    for flag in ("turns", "text", "speaker", "session"):
        path = getattr(layout, flag)
        if path is None or (layout.turns and flag in ("text", "speaker")):
            continue
        if plain.isdisjoint({plain_name(path), plain_name(path.partition(".")[0])}):
            raise InputError(f"--{flag}: no column {path!r} among {listed(columns)}")
    if not (layout.text or layout.turns or found.keys() & {"text", "embedding", "turns"}):
        raise InputError(
            f"found the columns {listed(columns)}; name the ones to read with --text, "
            "--speaker and --session"
        )
    for keys in found.values():
        if sum(plain_name(column) == plain_name(keys[0]) for column in columns) > 1:
            raise InputError(f"two columns are named {keys[0]!r}")


def arrow_rows(batches: Iterable[Any], layout: Layout) -> Iterator[Row]:
    number = 0
    for batch in batches:
        if number == 0:
            check_columns(batch.schema.names, layout)
        found = meanings(tuple(batch.schema.names))
        text = None if "embedding" in found else found.get("text", [None])[0]
        for start in range(0, batch.num_rows, BATCH_ROWS):
            for row in batch.slice(start, BATCH_ROWS).to_pylist():
                number += 1
                if text and row[text] is None:
                    if all(value is None for value in row.values()):
                        continue
                    row[text] = ""  # How pandas and Polars read a blank cell.
                yield number, row


def find_header(head: bytes, layout: Layout) -> tuple[int, str] | None:
    """How many lines stand above the header, and its separator: where most names are known."""
    named = {plain_name(name) for name in (layout.text, layout.speaker, layout.session) if name}
    best, most = None, 0
    lines = head.decode("utf-8-sig", "replace").replace("\r\n", "\n").replace("\r", "\n")
    for above, line in enumerate(lines.split("\n")[:_TITLE_LINES]):
        if line.lstrip().startswith("{"):
            break
        for separator in _SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            found = meanings(tuple(cells))
            score = len(found) + len(named & set(map(plain_name, cells)))
            if score > most and ("text" in found or layout.text or len(cells) > 1):
                best, most = (above, separator), score
        if most > 1:
            break
    return best


def csv_rows(stream: io.BufferedReader, layout: Layout) -> Iterator[Row]:
    above, separator = find_header(stream.peek(), layout) or (0, ",")
    csv.field_size_limit(max(csv.field_size_limit(), limits.CSV_LINE_BYTES))
    with io.TextIOWrapper(stream, "utf-8-sig", "surrogateescape", newline="") as text:
        yield from _csv_rows(islice(_lines(text), above, None), above, separator, layout)


def _lines(text: io.TextIOWrapper) -> Iterator[str]:
    limit = limits.CSV_LINE_BYTES
    for number, line in enumerate(iter(partial(text.readline, limit), ""), 1):
        if len(line) == limit:
            raise InputError(f"line {number} is longer than the limit of {limit // limits.MIB} MiB")
        yield line


def _csv_rows(lines: Iterator[str], above: int, separator: str, layout: Layout) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    header: list[str] = []
    while True:
        line = above + reader.line_num + 1
        try:
            cells = next(reader)
            "".join(cells).encode()
        except StopIteration:
            return
        except UnicodeEncodeError:
            yield line, InputError("this row is not UTF-8; save the file as CSV UTF-8")
            if header:
                continue
            return
        except csv.Error as error:
            yield line, InputError(f"this row is cut off, too long or has a stray quote: {error}")
            continue
        if not any(map(str.strip, cells)) or cells == header:
            continue
        if not header:
            header = cells
            check_columns(header, layout)
            needed = max(i for i, name in enumerate(header) if name.strip()) + 1
        elif len(cells) < needed or any(cells[len(header) :]):
            yield line, InputError(f"this row has {len(cells)} cells, the header {len(header)}")
        else:
            yield line, dict(zip(header, cells, strict=False))
