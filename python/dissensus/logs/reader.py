"""Sessions from files and from memory, one at a time."""

import io
import os
import re
import shutil
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from tempfile import TemporaryFile
from typing import IO, Any

import msgspec
import pyarrow as pa

from dissensus.errors import InputError
from dissensus.logs import documents, limits
from dissensus.logs.entries import Entry, Layout, empty, failed
from dissensus.logs.formats import inspect_ai, tables
from dissensus.logs.records import Records
from dissensus.logs.sources import Source, find_sources
from dissensus.logs.streams import READ_ERRORS, Expansion, Progress, no_progress, opened
from dissensus.sessions import Session

_PARQUET, _ZIP = b"PAR1", b"PK\x03\x04"
_JSON_START = re.compile(rb"(\xef\xbb\xbf)?\s*(\{|\[\s*[\[{\]]|\Z)")
_JSON_LINE = re.compile(rb"^[ \t]*\{", re.MULTILINE)
_DAMAGE = (*READ_ERRORS, zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError)


def read(
    inputs: Any, layout: Layout | None = None, progress: Progress = no_progress
) -> Iterator[Entry]:
    """Every session in `inputs`, in order. What cannot be read is an entry with an `error`.

    `inputs` is a path, folder, glob, URL or `-`; a `Session`; a record in any known format; an
    Arrow, pandas or Polars table; or an iterable of those. `progress` is told of bytes read.
    """
    layout = layout or Layout()
    if _is_one(inputs):
        inputs = [inputs]
    elif isinstance(inputs, bytes) or not isinstance(inputs, Iterable):
        raise InputError(f"expected paths, sessions or a table, not {type(inputs).__name__}")
    if isinstance(inputs, list | tuple) and all(isinstance(i, str | os.PathLike) for i in inputs):
        inputs = find_sources(inputs)  # A mistyped path fails before any work is done.
    records = Records(layout)
    for index, item in enumerate(inputs):
        if isinstance(item, str | os.PathLike | Source):
            yield from records.finish()
            for source in find_sources([item]):
                yield from read_source(source, layout, progress)
        elif hasattr(item, "__arrow_c_stream__"):
            yield from records.finish()
            yield from _guarded("<table>", layout, partial(_table, item, layout))
        else:
            yield from _in_memory(item, f"<memory>:{index}", records)
    yield from records.finish()


def _is_one(inputs: Any) -> bool:
    single = isinstance(inputs, str | os.PathLike | Source | Session | dict)
    return single or hasattr(inputs, "__arrow_c_stream__") or hasattr(inputs, "model_dump")


def _in_memory(item: Any, place: str, records: Records) -> Iterable[Entry]:
    """By way of JSON, so that an object is checked and read exactly as its saved form would be."""
    try:
        text = msgspec.json.encode(item, enc_hook=_as_builtin)
    except (TypeError, ValueError, RecursionError) as error:
        return records.fail(place, f"this cannot be written as JSON: {error}")
    return records.add_json(text, place, place)


def _as_builtin(value: Any) -> Any:
    if hasattr(value, "model_dump"):  # Libraries' own messages are Pydantic models.
        return value.model_dump(serialize_as_any=True)
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _table(table: Any, layout: Layout, records: Records) -> Iterator[Entry]:
    batches = pa.RecordBatchReader.from_stream(table)
    return _rows(tables.arrow_rows(batches, layout), "<table>", records)


def read_source(
    source: Source, layout: Layout, progress: Progress = no_progress
) -> Iterator[Entry]:
    def entries(records: Records) -> Iterator[Entry]:
        with opened(source, progress) as stream:
            container = "json" if source.stop else _container(stream.peek(), layout)
            if container == "json":
                yield from _json(stream, source, records)
            elif container == "csv":
                yield from _rows(tables.csv_rows(stream, layout), source.name, records)
            else:
                with _seekable(stream, source, progress) as file:
                    reader = _parquet if container == "parquet" else _archive
                    yield from reader(file, source.name, records, layout)

    return _guarded(source.name, layout, entries, whole=source.start == 0)


def _guarded(
    name: str, layout: Layout, entries: Callable[[Records], Iterator[Entry]], *, whole: bool = True
) -> Iterator[Entry]:
    """What one file gives: never an exception, and never nothing."""
    records = Records(layout)
    failures, read_any = 0, not whole

    def everything() -> Iterator[Entry]:
        try:
            yield from entries(records)
        except _DAMAGE as error:
            yield from records.fail(name, getattr(error, "strerror", None) or error)
        yield from records.finish()

    for entry in everything():
        yield entry
        if not read_any:
            read_any = entry.error is None
            failures += 1
            if failures == limits.OPENING_ERRORS and not read_any:
                yield failed(name, f"gave up: none of its first {failures} records could be read")
                return
    if not read_any and not failures:
        yield empty(name, "it holds no records")


def _container(head: bytes, layout: Layout) -> str:
    if layout.format in ("csv", "parquet"):
        return layout.format
    if head.startswith(_PARQUET):
        return "parquet"
    if head.startswith(_ZIP):
        return "archive"
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise InputError("this file is UTF-16; save it as UTF-8")
    if _JSON_START.match(head):
        return "json"
    if tables.find_header(head, layout):
        return "csv"
    if b"\0" in head:
        raise InputError("this is not JSON, CSV or Parquet, plain or in gzip or zstd")
    return "json" if _JSON_LINE.search(head) else "csv"


def _json(stream: io.BufferedReader, source: Source, records: Records) -> Iterator[Entry]:
    for text, line, array, index, fault in documents.pieces(stream, source.first_line):
        place = f"{source.name}:{line}"
        name = f"{place}#{index}" if array else place
        if fault:
            yield from records.fail(place, documents.fault_cause(fault), name)
        else:
            yield from records.add_json(text, place, name, array)


def _rows(rows: Iterable[tables.Row], name: str, records: Records) -> Iterator[Entry]:
    for number, row in rows:
        place = f"{name}:{number}"
        if isinstance(row, InputError):
            yield from records.fail(place, row)
        else:
            yield from records.add_row(row, place)


def _parquet(file: IO[bytes], name: str, records: Records, layout: Layout) -> Iterator[Entry]:
    import pyarrow.parquet as pq

    parquet = pq.ParquetFile(file, buffer_size=limits.MIB, pre_buffer=False)
    expansion = Expansion()
    expansion.packed(file.seek(0, os.SEEK_END))

    def batches() -> Iterator[pa.RecordBatch]:
        for batch in parquet.iter_batches(tables.BATCH_ROWS, use_threads=False):
            expansion.unpacked(batch.nbytes)
            yield batch

    return _rows(tables.arrow_rows(batches(), layout), name, records)


def _archive(file: IO[bytes], name: str, records: Records, layout: Layout) -> Iterator[Entry]:
    for member, read_member in inspect_ai.members(file):
        place = f"{name}:{member}"
        try:
            sample = inspect_ai.session(documents.parse(read_member()))
        except _DAMAGE as error:
            yield from records.fail(place, error)
        else:
            yield from records.add(sample, place, place)


@contextmanager
def _seekable(stream: io.BufferedReader, source: Source, progress: Progress) -> Iterator[IO[bytes]]:
    """Parquet and zip are read from their end, which a pipe or a decompressor cannot give."""
    if source.size is not None:
        with source.open() as file:
            if file.read(4) in (_PARQUET, _ZIP):
                yield file
                progress(source.size - len(stream.peek()))
                return
    with TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        yield copy
