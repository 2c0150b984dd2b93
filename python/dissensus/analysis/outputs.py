"""Writing rows of results as Parquet, JSON Lines or CSV."""

import csv
import io
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import permutations
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import pyarrow as pa

from dissensus.errors import InputError
from dissensus.files import replacing
from dissensus.logs.sources import STDIN, Source

Write = Callable[[pa.RecordBatch], object]

_ROW_GROUP_BYTES = 32 << 20
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
_NUMBER = re.compile(r"-\d+(\.\d+)?")


@contextmanager
def writing(path: str | os.PathLike[str], schema: pa.Schema) -> Iterator[Write]:
    """Yield a function that takes rows. The file appears, whole, when the block ends."""
    writer = _WRITERS.get(Path(path).suffix.lower())
    if writer is None:
        raise InputError(
            f"{path}: results go to a .parquet, .jsonl or .csv file, or a folder that ends in /"
        )
    with replacing(path) as file, writer(file, schema) as write:
        yield write


def refuse_clashes(sources: Iterable[Source], **options: str | None) -> None:
    """Raise if an option's path is an input, by whatever name, or is or holds another's."""
    paths = {f"--{name}": Path(path).resolve() for name, path in options.items() if path}
    for (option, path), (other, holder) in permutations(paths.items(), 2):
        if path.is_relative_to(holder):
            raise InputError(f"{other} uses {holder}, so {option} must be somewhere else")
    existing = {option: path.stat() for option, path in paths.items() if path.exists()}
    for source in sources if existing else ():
        try:
            status = os.fstat(0) if source.path == STDIN else Path(source.path).stat()
        except OSError:  # It is remote, or gone.
            continue
        for option, target in existing.items():
            if os.path.samestat(target, status):
                raise InputError(f"{option} names {source.name}, which is one of the inputs")


@contextmanager
def _parquet(file: BinaryIO, schema: pa.Schema) -> Iterator[Write]:
    import pyarrow.parquet as pq

    waiting: list[pa.RecordBatch] = []
    size = 0

    def flush() -> None:
        nonlocal size
        if waiting:
            writer.write_table(pa.Table.from_batches(waiting, schema))
        waiting.clear()
        size = 0

    def write(rows: pa.RecordBatch) -> None:
        nonlocal size
        waiting.append(rows)
        size += rows.nbytes
        if size >= _ROW_GROUP_BYTES:
            flush()

    with pq.ParquetWriter(file, schema) as writer:
        yield write
        flush()


@contextmanager
def _json_lines(file: BinaryIO, schema: pa.Schema) -> Iterator[Write]:
    encoder = msgspec.json.Encoder()
    yield lambda rows: file.write(encoder.encode_lines(rows.to_pylist()))


@contextmanager
def _csv(file: BinaryIO, schema: pa.Schema) -> Iterator[Write]:
    def write(rows: Iterable[Iterable[Any]]) -> None:
        text = io.StringIO()
        csv.writer(text).writerows(map(_cell, row) for row in rows)
        file.write(text.getvalue().encode())

    write([schema.names])
    yield lambda rows: write(zip(*rows.to_pydict().values(), strict=True))


def _cell(value: Any) -> Any:
    if isinstance(value, list | bool):
        return msgspec.json.encode(value).decode()
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return "'" + value  # A spreadsheet would run it.
    return value


_WRITERS: dict[str, Callable[[BinaryIO, pa.Schema], AbstractContextManager[Write]]] = {
    ".parquet": _parquet,
    ".jsonl": _json_lines,
    ".ndjson": _json_lines,
    ".csv": _csv,
}
