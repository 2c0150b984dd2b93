"""Keeping the worst sessions of a run as it goes by, in bounded memory."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dissensus.analysis.evaluate import Batch
from dissensus.analysis.report.detail import Detail, describe
from dissensus.analysis.report.excerpt import clip
from dissensus.analysis.report.findings import FINDINGS, UNJUDGED, Masks, numbers
from dissensus.analysis.rows import Settings
from dissensus.sessions import Session

MOST_LISTED = 1000
MOST_DETAILED = 100

_CELL_CHARS = 400
_HELD_BYTES = 1 << 18
_CAUSE_CHARS = 80
_MOST_CAUSES = 10_000
_DIGITS = re.compile(r"\d+")


@dataclass
class Listed:
    """A session that has a row in the table."""

    number: int  # Its place in the input.
    severity: float
    findings: list[str]
    row: dict[str, Any]
    alike: int = 0  # How many later sessions could not be judged for the same cause.
    detail: Detail | None = None
    held: tuple[Session, pa.RecordBatch] | None = None  # What `detail` is yet to be made from.


class Shortlist:
    """Each finding has its own ranking, so that a common one cannot crowd out a rare one."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._scalars = [f.name for f in settings.schema if not pa.types.is_nested(f.type)]
        self._rankings: dict[str, list[Listed]] = {name: [] for name in FINDINGS}
        self._overflowed: set[str] = set()
        self._causes: Counter[str] = Counter()
        self._seen = 0

    def add(self, batch: Batch, masks: Masks) -> None:
        start, self._seen = self._seen, self._seen + len(batch.rows)
        unplaced = np.ones(len(batch.rows), bool)
        for name, mask in masks.items():
            if (indexes := np.flatnonzero(mask & unplaced)).size:
                self._rank(name, batch.rows, indexes, masks, start)
            unplaced &= ~mask

        # A share only ever shrinks, so whatever is dropped here would never have come back.
        listed = self._share_out(MOST_LISTED, FINDINGS)
        detailed = self._share_out(MOST_DETAILED, (n for n in FINDINGS if n not in UNJUDGED))
        for name, ranking in self._rankings.items():
            if len(ranking) > listed[name]:
                del ranking[listed[name] :]
                self._overflowed.add(name)
            for place, entry in enumerate(ranking):
                if place >= detailed[name]:
                    entry.detail = entry.held = None
                elif entry.number >= start:
                    self._hold(entry, batch, entry.number - start)

    def finish(self) -> list[Listed]:
        """The listed sessions, worst first."""
        entries = [entry for ranking in self._rankings.values() for entry in ranking]
        for entry in entries:
            self._describe(entry)
            if entry.findings[0] in UNJUDGED and entry.severity == 0:
                cause = _cause(entry.row["error"], entry.row["source"])
                entry.alike = max(0, self._causes[cause] - 1)
        # One broken exporter must not fill the top of the table, so its further cases go last.
        return sorted(entries, key=lambda e: e.findings[0] in UNJUDGED and e.severity < 0)

    def _rank(
        self, name: str, rows: pa.RecordBatch, indexes: NDArray[np.intp], masks: Masks, start: int
    ) -> None:
        ranking, severities = self._rankings[name], self._severities(name, rows, indexes)
        if name in self._overflowed:
            worse = severities > ranking[-1].severity
            indexes, severities = indexes[worse], severities[worse]
        worst = np.argsort(-severities, kind="stable")[: MOST_LISTED + 1]
        taken = rows.select(self._scalars).take(indexes[worst]).to_pylist()
        for index, severity, row in zip(indexes[worst], severities[worst], taken, strict=True):
            findings = [finding for finding, mask in masks.items() if mask[index]]
            row |= {key: clip(v, _CELL_CHARS) for key, v in row.items() if isinstance(v, str)}
            ranking.append(Listed(start + int(index), float(severity), findings, row))
        ranking.sort(key=lambda entry: -entry.severity)  # Stable, so ties stay in input order.

    def _severities(
        self, name: str, rows: pa.RecordBatch, indexes: NDArray[np.intp]
    ) -> NDArray[np.float64]:
        if name in UNJUDGED:
            notes, sources = (rows[c].take(indexes).to_pylist() for c in ("error", "source"))
            return -np.fromiter(map(self._times_seen, notes, sources), np.float64)
        severities = numbers(rows, "stuck_score").astype(np.float64)
        if name == "stuck":
            severities += numbers(rows, "wasted_turns")
        elif name == "scattered":
            severities = -numbers(rows, "scatter_round").astype(np.float64)
        elif name == "verified":
            severities += numbers(rows, "conformed")
        elif name != "no_alarm":
            severities = numbers(rows, "sovereign_gap", missing=-1)
        return severities[indexes]

    def _times_seen(self, note: str | None, source: str) -> int:
        """How often its cause came up before: the first case of each outranks any second."""
        cause = _cause(note, source)
        if cause not in self._causes and len(self._causes) >= _MOST_CAUSES:
            return _MOST_CAUSES
        self._causes[cause] += 1
        return self._causes[cause] - 1

    def _share_out(self, places: int, names: Iterable[str]) -> Counter[str]:
        """Places go by each finding's share; those that one cannot fill go to the others."""
        bids = [
            (place / FINDINGS[name].share, order, name)
            for order, name in enumerate(names)
            for place in range(min(places, len(self._rankings[name])))
        ]
        return Counter(name for _, _, name in sorted(bids)[:places])

    def _hold(self, entry: Listed, batch: Batch, index: int) -> None:
        """Most held sessions are later displaced, so only large ones are boiled down at once."""
        session = batch.sessions[index]
        entry.held = session, batch.rows.take([index])
        size = len(session.task or "") + sum(
            200 + len(t.speaker) + len(t.text or "") + len(t.answer or "")
            + 32 * len(t.embedding or ())
            for t in session.turns
        )  # fmt: skip
        if size > _HELD_BYTES:
            self._describe(entry)

    def _describe(self, entry: Listed) -> None:
        if entry.held:
            entry.detail, entry.held = describe(*entry.held, self._settings), None


def _cause(note: str | None, source: str) -> str:
    """The note without its place and its numbers."""
    return _DIGITS.sub("", clip((note or "").removeprefix(source), _CAUSE_CHARS))
