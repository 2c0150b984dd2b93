"""Cutting a run into parts that can be evaluated apart, in any process on any machine."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from os import PathLike
from typing import Any

import pyarrow as pa

from dissensus.analysis.evaluate import Batch, evaluate_batches
from dissensus.analysis.rows import Settings
from dissensus.errors import InputError
from dissensus.logs import Layout, read
from dissensus.logs.ranges import has_independent_lines, survey
from dissensus.logs.sources import Source, find_sources
from dissensus.sessions import Session

PART_BYTES = 32 << 20
_FILE_BYTES = 32 << 10  # What opening one more file costs, as bytes of work.
_REPLAY_ROWS = 1024

Part = tuple[Source, ...]
Map = Callable[[Callable[[Any], Any], list[Any]], Iterable[Any]]


def plan_parts(
    paths: Iterable[str | PathLike[str] | Source], layout: Layout | None = None, map: Map = map
) -> list[Part]:
    """Parts of about equal work, in input order: runs of small files, and ranges of large ones.

    Cutting a file means counting its lines, which `map` may spread over a cluster.
    """
    parts: list[list[Source]] = []
    room = 0
    for source in find_sources(paths):
        if source.size is None:
            raise InputError(f"{source.name} can be read only once; save it as a file first")
        for piece in _ranges(source, source.size, layout or Layout(), map):
            work = max(piece.length, _FILE_BYTES)
            if work > room:
                parts.append([])
                room = PART_BYTES
            parts[-1].append(piece)
            room -= work
    return [tuple(part) for part in parts]


def _ranges(source: Source, size: int, layout: Layout, map: Map) -> list[Source]:
    if size <= PART_BYTES or not has_independent_lines(source, layout):
        return [source]
    blocks = [
        replace(source, start=start, stop=min(start + PART_BYTES, size))
        for start in range(0, size, PART_BYTES)
    ]
    cuts, line = [(0, 1)], 1
    for block, (cut, lines_before, lines) in zip(blocks, map(survey, blocks), strict=True):
        if block.start and cut is not None:
            cuts.append((cut, line + lines_before))
        line += lines
    stops = [start for start, _ in cuts[1:]] + [size]
    return [
        replace(source, start=start, stop=stop, first_line=line)
        for (start, line), stop in zip(cuts, stops, strict=True)
    ]


def evaluate_part(part: Part, settings: Settings | None = None) -> pa.Table:
    """The rows of one part. The function, its arguments and its result can all be pickled."""
    for source in part:
        source.check_unchanged()
    settings = settings or Settings()
    batches = evaluate_batches(part, settings)
    return pa.Table.from_batches([batch.rows for batch in batches], settings.schema)


def replayed(part: Part, rows: pa.Table, layout: Layout) -> Iterator[Batch]:
    """Batches for rows that were computed elsewhere, or earlier."""
    sessions = _Replay(part, layout)
    start = 0
    for batch in rows.to_batches(_REPLAY_ROWS):
        yield Batch(batch, partial(sessions.between, start, start + len(batch)))
        start += len(batch)


class _Replay:
    """Reads a part's sessions again, in one pass if they are asked for in order."""

    def __init__(self, part: Part, layout: Layout) -> None:
        self._part, self._layout = part, layout
        self._entries, self._position = read(part, layout), 0

    def between(self, start: int, stop: int) -> Sequence[Session]:
        if start < self._position:
            self._entries, self._position = read(self._part, self._layout), 0
        entries = islice(self._entries, start - self._position, stop - self._position)
        sessions = [entry.session for entry in entries]
        self._position = stop
        if len(sessions) < stop - start:
            raise InputError(f"{self._part[0].name} changed while it was being evaluated")
        return sessions
