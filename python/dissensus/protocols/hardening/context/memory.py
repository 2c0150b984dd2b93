"""The entries as columns, so that one pass of a kernel scores them all."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable

import numpy as np
from numpy.typing import NDArray

from dissensus.protocols.hardening.context.entries import KINDS, Change, ContextEntry, Hit, Kind
from dissensus.protocols.hardening.context.relevance import UNRELATED, Query, Relevance, Rows
from dissensus.protocols.hardening.wording import RepeatFinder
from dissensus.text.encoders import Encoder

RELEVANCE, RECENCY, FREQUENCY, IMPORTANCE = 0.5, 0.2, 0.1, 0.2
HALF_LIFE = 7 * 24 * 3600.0
READS_FOR_FULL_FREQUENCY = 10
PROMOTING_IMPORTANCE = 0.6
PROMOTING_READS = 3
LASTING: tuple[Kind, ...] = ("evidence", "decision")  # Others cite these, so they never expire.

_BLOCK = 64
_STANDING_LASTS = 600.0
_STANDING_ERROR = RECENCY * (1 - 2 ** (-_STANDING_LASTS / HALF_LIFE)) + 1e-6
_COLUMNS = {
    "written": np.float64,
    "expires": np.float64,  # Infinite in long-term memory.
    "importance": np.float64,
    "reads": np.int32,
    "standing": np.float32,  # As it was lately. It picks the few rows that are scored afresh.
    "kind": np.int8,
    "decision": np.int32,  # 0 for none.
}


class Memory:
    """Applies changes and answers questions. `Context` decides what the changes are."""

    def __init__(self, encoder: Encoder | None) -> None:
        self.time = -math.inf  # Of the latest change.
        self.entries: list[ContextEntry] = []
        self._columns = {name: np.empty(0, dtype) for name, dtype in _COLUMNS.items()}
        self.relevance = Relevance(encoder)
        self._decisions = {"": 0}
        self._standing_at = -math.inf
        self._reset_indexes()

    def apply(self, change: Change) -> None:
        self.time = max(self.time, change.time)
        touched = [*change.read, *(entry.id for entry in change.added + change.repeated)]
        for name in change.replaced:
            self._columns["expires"][self._rows[name]] = -math.inf
        if change.added:
            self._append(change)
        written, expires, importance, reads = (
            self._columns[name] for name in ("written", "expires", "importance", "reads")
        )
        for name in change.read:
            row = self._rows[name]
            reads[row] += 1
            if reads[row] >= PROMOTING_READS:
                expires[row] = math.inf
        for entry in change.repeated:
            row = self._rows[entry.id]
            written[row] = change.time
            importance[row] = max(importance[row], entry.importance)
            expires[row] = max(expires[row], _expiry(entry, change))
        self._restate(np.array([self._rows[name] for name in touched], np.intp), change.time)
        if change.time < self._standing_at:  # The clock was set back.
            self._standing_at = -math.inf

    def row(self, name: str, now: float) -> int | None:
        row = self._rows.get(name)
        return row if row is not None and self._columns["expires"][row] > now else None

    def live(
        self, now: float, kind: Kind | None = None, decision: str | None = None
    ) -> NDArray[np.bool_]:
        """A mask. With `decision`, only its own entries and those of no decision."""
        mask: NDArray[np.bool_] = self._column("expires") > now
        if kind is not None:
            mask &= self._column("kind") == KINDS.index(kind)
        if decision is not None:
            mask &= (self._column("decision") == 0) | self.of_decision(decision)
        return mask

    def of_decision(self, decision: str) -> NDArray[np.bool_]:
        return np.equal(self._column("decision"), self._decisions.get(decision, -1))

    def of_topic(self, topic: str, decision: str, now: float) -> list[int]:
        rows = self._topics.get((topic, decision), ())
        return [row for row in rows if self._columns["expires"][row] > now]

    def is_long_term(self, row: int) -> bool:
        return bool(self._columns["expires"][row] == math.inf)

    def finder(self, scope: Hashable) -> RepeatFinder:
        """Built on demand: most processes add to few scopes, whatever they have loaded."""
        finder = self._finders[scope]
        for entry in self._unfiled.pop(scope, ()):
            if entry.id not in finder.names:
                finder.add(entry.id, entry.text)
        return finder

    def score(self, query: Query, among: NDArray[np.bool_]) -> NDArray[np.float32]:
        self.relevance.catch_up(self.entries)
        return self.relevance.score(query, among)

    def best(self, relevance: NDArray[np.float32], now: float, k: int) -> list[Hit]:
        """The `k` highest scores among the rows that are related at all."""
        if not 0 <= now - self._standing_at <= _STANDING_LASTS:
            self._standing_at = now
            self._restate(np.arange(len(self.entries)), now)
        rough = self._column("standing") + np.float32(RELEVANCE) * relevance
        # At least k rows are as good as the k-th best of the blocks' winners, and that is cheap.
        winners = np.sort(np.maximum.reduceat(rough, np.arange(0, len(rough), _BLOCK)))
        enough = winners[-k] if k <= len(winners) else UNRELATED
        rows = np.flatnonzero(rough > enough - _STANDING_ERROR)
        return self.ranked(rows, relevance[rows], now, k)

    def ranked(self, rows: Rows, relevance: NDArray[np.float32], now: float, k: int) -> list[Hit]:
        """The first `k` of `rows` by their exact scores. Of equals, the later entry comes first."""
        standing, *parts = self._standing(rows, now)
        scores = standing + RELEVANCE * relevance
        return [
            Hit(self.entries[rows[at]], *(float(part[at]) for part in (scores, relevance, *parts)))
            for at in np.lexsort((rows, scores))[::-1][:k]
        ]

    def _standing(self, rows: Rows, now: float) -> tuple[NDArray[np.float64], ...]:
        """The part of the score that no query changes, then recency, frequency and importance."""
        recency = np.exp2((self._column("written")[rows] - now) / HALF_LIFE)
        frequency = np.minimum(self._column("reads")[rows] / READS_FOR_FULL_FREQUENCY, 1)
        importance = self._column("importance")[rows]
        standing = RECENCY * recency + FREQUENCY * frequency + IMPORTANCE * importance
        return standing, recency, frequency, importance

    def _restate(self, rows: Rows, now: float) -> None:
        self._column("standing")[rows] = self._standing(rows, now)[0]

    def _column(self, name: str) -> NDArray[np.float64]:
        return self._columns[name][: len(self.entries)]

    def _append(self, change: Change) -> None:
        added = change.added
        if len(self.entries) + len(added) > len(self._columns["kind"]):
            self._make_room(len(added))
        start, codes = len(self.entries), self._decisions
        values = {
            "written": change.time,
            "expires": [_expiry(entry, change) for entry in added],
            "importance": [entry.importance for entry in added],
            "reads": 0,
            "standing": 0,
            "kind": [KINDS.index(entry.kind) for entry in added],
            "decision": [codes.setdefault(entry.decision, len(codes)) for entry in added],
        }
        for name, column in self._columns.items():
            column[start : start + len(added)] = values[name]
        self._index(added)

    def _make_room(self, needed: int) -> None:
        """Forget the expired if they are the greater part, and leave as much room as is in use."""
        kept = np.flatnonzero(self.live(self.time))
        if 2 * len(kept) < len(self.entries):
            self._columns = {name: column[kept] for name, column in self._columns.items()}
            self.relevance.keep(kept)
            entries, self.entries = [self.entries[row] for row in kept], []
            self._reset_indexes()
            self._index(entries)
        size = 2 * len(self.entries) + needed
        self._columns = {name: np.resize(column, size) for name, column in self._columns.items()}

    def _reset_indexes(self) -> None:
        self._rows: dict[str, int] = {}
        self._topics: dict[tuple[str, str], list[int]] = defaultdict(list)
        self._finders: dict[Hashable, RepeatFinder] = defaultdict(RepeatFinder)
        self._unfiled: dict[Hashable, list[ContextEntry]] = defaultdict(list)

    def _index(self, entries: Iterable[ContextEntry]) -> None:
        for row, entry in enumerate(entries, len(self.entries)):
            self.entries.append(entry)
            self._rows[entry.id] = row
            self._unfiled[scope(entry)].append(entry)
            if entry.topic:
                self._topics[entry.topic, entry.decision].append(row)


def scope(entry: ContextEntry) -> Hashable:
    """What near duplicates must share. The source counts where readers rely on who said it."""
    source = entry.source if entry.topic or entry.kind == "evidence" else ""
    return entry.kind, entry.topic, entry.decision, source, entry.figures


def _expiry(entry: ContextEntry, change: Change) -> float:
    lasts = entry.kind in LASTING or entry.importance >= PROMOTING_IMPORTANCE
    return math.inf if lasts else change.expires
