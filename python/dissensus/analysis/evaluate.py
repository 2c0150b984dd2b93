"""Evaluating recorded sessions: read, batch, analyse, in order and in bounded memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice
from typing import Any

import pyarrow as pa

from dissensus._core import available_threads
from dissensus.analysis.rows import Settings, result_rows
from dissensus.logs import Entry, Layout, read
from dissensus.logs.streams import Progress, no_progress
from dissensus.monitor.profiles import ProfileLike
from dissensus.sessions import Session
from dissensus.text.encoders import Encoder, load_encoder

BATCH_BYTES = 4 << 20
_MODEL_BATCH_BYTES = 256 << 10  # A model's vectors outweigh the text that they stand for.
_MOST_WORKERS = 4  # One thread decodes for all of them, and cannot feed more.


class Batch:
    """Some rows of results, and the sessions that they describe: `sessions[i]` gave row `i`.

    A session that could not be read has no turns. Rows that were computed by an earlier run or on
    a cluster come without their sessions, which are read again if they are asked for.
    """

    def __init__(self, rows: pa.RecordBatch, load: Callable[[], Sequence[Session]]) -> None:
        self.rows = rows
        self._load = load

    @cached_property
    def sessions(self) -> Sequence[Session]:
        return self._load()


# Whatever wants to see every batch of a run, in input order.
Consumer = Callable[[Batch], object]


def evaluate(
    inputs: Any,
    *,
    encoder: Encoder | str | None = None,
    profile: ProfileLike | None = None,
    nli: Any = None,
    protocol: str | None = None,
    threads: int | None = None,
    format: str | None = None,
    turns: str | None = None,
    speaker: str | None = None,
    text: str | None = None,
    session: str | None = None,
) -> pa.Table:
    """Evaluate recorded sessions, and return a table with a row for each, in input order.

    `inputs` is a path, folder, glob or URL; a `Session`; a record in any known log format; an
    Arrow, pandas or Polars table; or an iterable of those. A record that cannot be read becomes a
    row whose `status` is `error`.

    `encoder` is anything with `.encode(list[str])`, or a sentence-transformers model's name.
    `format` overrides recognition. `turns`, `speaker`, `text` and `session` name the fields of a
    log in an unknown format. `protocol="resonance"` adds the phases of sessions that have rounds.
    """
    layout = Layout(format=format, turns=turns, speaker=speaker, text=text, session=session)
    if isinstance(encoder, str):
        encoder = load_encoder(encoder)
    settings = Settings(
        layout=layout, encoder=encoder, profile=profile, nli=nli, threads=threads, protocol=protocol
    )
    batches = evaluate_batches(inputs, settings)
    return pa.Table.from_batches([batch.rows for batch in batches], settings.schema)


def evaluate_batches(
    inputs: Any, settings: Settings, progress: Progress = no_progress
) -> Iterator[Batch]:
    """Results as they come. This thread reads ahead while others analyse."""
    threads = settings.threads or available_threads()
    # A model spreads over the cores by itself, and may not be safe to call from two threads.
    modelled = settings.encoder is not None or bool(settings.nli)
    entries = read(inputs, settings.layout, progress)
    batches = batched(entries, _MODEL_BATCH_BYTES if modelled else BATCH_BYTES)
    opening = list(islice(batches, 2))
    alone = modelled or threads == 1 or len(opening) < 2
    batches = chain(iter(opening), batches)
    del opening
    if alone:
        for batch in batches:
            yield _evaluated(batch, settings)
        return

    workers = min(threads, _MOST_WORKERS)
    settings = replace(settings, threads=threads // workers)
    pending: deque[Future[Batch]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        for batch in batches:
            pending.append(pool.submit(_evaluated, batch, settings))
            # A giant session fills memory by itself, so nothing is read ahead of it.
            ahead = workers if batch[-1].size < 8 * BATCH_BYTES else 0
            while len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _evaluated(entries: list[Entry], settings: Settings) -> Batch:
    return Batch(result_rows(entries, settings), lambda: [entry.session for entry in entries])


def batched(entries: Iterable[Entry], limit: int = BATCH_BYTES) -> Iterator[list[Entry]]:
    batch: list[Entry] = []
    size = 0
    for entry in entries:
        if not entry.size:
            turns = entry.session.turns
            entry.size = sum(64 + len(t.text or "") + 16 * len(t.embedding or ()) for t in turns)
        batch.append(entry)
        size += entry.size + 256
        if size >= limit:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
