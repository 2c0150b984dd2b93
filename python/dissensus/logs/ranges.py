"""Where a large file may be cut, so that its ranges read as the whole does."""

from itertools import islice

from dissensus.errors import InputError
from dissensus.logs import documents
from dissensus.logs.entries import Layout
from dissensus.logs.records import Records
from dissensus.logs.sources import Source
from dissensus.logs.streams import HEAD_BYTES, no_progress, opened

_RECORDS_TRIED = 10


def has_independent_lines(source: Source, layout: Layout) -> bool:
    """Whether `source` is uncompressed JSON Lines with whole sessions on each line."""
    with source.open() as file:
        if not file.read(HEAD_BYTES).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
            return False
    with opened(source, no_progress) as stream:
        for text, *_ in islice(documents.pieces(stream), _RECORDS_TRIED):
            records = Records(layout)
            try:
                entries = list(records.add(documents.parse(text), "", ""))
            except InputError:
                continue
            if list(records.finish()) or b"\n{" in text:
                return False
            if any(entry.error is None for entry in entries):
                return True
    return False


def survey(block: Source) -> tuple[int | None, int, int]:
    """Where the first record in `block` starts, the newlines before it, and all its newlines."""
    with block.open() as file:
        file.seek(block.start)
        data = file.read(block.length + 1)  # The last newline's record starts one byte on.
    newlines = data.count(b"\n", 0, block.length)
    start = data.find(b"\n{") + 1
    return (block.start + start if start else None), data.count(b"\n", 0, start), newlines
