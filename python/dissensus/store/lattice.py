"""The lattice: every consensus in a ledger, searchable for precedents."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from typing import Any, TypeAlias

import numpy as np

from dissensus.kernels import cosine
from dissensus.kernels.arrays import as_length
from dissensus.protocols.synthesis.config import Frozen, check_text
from dissensus.protocols.synthesis.positions import Position, as_direction, embed, unit
from dissensus.protocols.synthesis.state import Outcome, Roles, State
from dissensus.store.ledger import Entry, Ledger
from dissensus.text.encoders import Encoder, encoder_name

Space: TypeAlias = tuple[str | None, int]  # Only vectors of one encoder and size can be compared.

_ADDED, _WITHDRAWN = "lattice.added", "lattice.withdrawn"
_SPARE = 8  # FAISS rounds in its own way, so it proposes a few more than are wanted.
_ADDED_AT_ONCE = 4096


class Consensus(Frozen, frozen=True):
    task: str
    encoder: str | None
    position: Position
    outcome: Outcome
    confidence: float
    entropy: tuple[float, ...]
    roles: Roles


class Precedent(Frozen, frozen=True):
    id: str
    similarity: float
    time: datetime
    consensus: Consensus


def record(ledger: Ledger, id: str, state: State, overturned: bool) -> None:
    """Enter a session's result, in place of any that it overturned."""
    if overturned:
        ledger.append(_WITHDRAWN, id, {})
    if (result := state.result) and result.consensus:
        entropy = tuple(one.entropy for one in state.rounds)
        facts = result.consensus, result.outcome, result.confidence, entropy, state.roles
        ledger.append(_ADDED, id, Consensus(state.task, state.encoder, *facts))


class Lattice:
    """The first search reads every consensus. Later ones read only what is new."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._lock = threading.Lock()
        self._forget()

    def search(self, query: object, k: int = 5, encoder: Encoder | None = None) -> list[Precedent]:
        """The `k` nearest, best first: of text sessions for text, else of vector sessions."""
        if not isinstance(query, str):
            return self.nearest(Position.of(as_direction("the query", query)), None, k)
        check_text("the query", query)
        return self.nearest(Position.of(embed([query], encoder)[0]), encoder_name(encoder), k)

    def nearest(self, position: Position, encoder: str | None, k: int) -> list[Precedent]:
        """`search` for a position that the encoder of this name has made."""
        k, vector = as_length("k", k), unit(position.vector)
        with self._lock:
            self._catch_up()
            ids = self._candidates(vector, k + _SPARE, (encoder, len(vector)))
        found = []
        for id in ids:
            entry = self._ledger.last(id, "lattice")
            if entry and entry.event == _ADDED:  # Another process may just have withdrawn it.
                consensus = entry.read(Consensus)
                similarity = cosine(vector, consensus.position.vector)
                found.append(Precedent(id, similarity, entry.time, consensus))
        return sorted(found, key=lambda one: (-one.similarity, one.time))[:k]

    def _forget(self) -> None:
        self._last: Entry | None = None
        self._indexes: dict[Space, Any] = {}
        self._ids: dict[Space, list[str]] = {}
        self._rows: dict[str, tuple[Space, int]] = {}
        self._withdrawn: dict[Space, list[int]] = {}

    def _catch_up(self) -> None:
        import faiss

        if not self._last or not self._ledger.holds(self._last):
            self._forget()
        # If reading fails half way, the next search starts again.
        last, self._last = self._last, None
        pending: dict[Space, list[bytes]] = {}

        def flush(space: Space) -> None:
            rows = np.frombuffer(b"".join(pending.pop(space)), "<f4").reshape(-1, space[1])
            self._indexes.setdefault(space, faiss.IndexFlatIP(space[1])).add(rows)

        for entry in self._ledger.entries(event="lattice", after=last.seq if last else 0):
            last = entry
            if place := self._rows.pop(entry.subject, None):
                self._withdrawn.setdefault(place[0], []).append(place[1])
            if entry.event == _ADDED:
                consensus = entry.read(Consensus)
                space = consensus.encoder, len(consensus.position.data) // 4
                ids = self._ids.setdefault(space, [])
                self._rows[entry.subject] = space, len(ids)
                ids.append(entry.subject)
                pending.setdefault(space, []).append(consensus.position.data)
                if len(pending[space]) == _ADDED_AT_ONCE:
                    flush(space)
        for space in list(pending):
            flush(space)
        self._last = last

    def _candidates(self, vector: Any, k: int, space: Space) -> list[str]:
        import faiss

        if not (index := self._indexes.get(space)):
            return []
        withdrawn = set(self._withdrawn.get(space, ()))
        wanted = min(k + len(withdrawn), index.ntotal)
        # OpenMP's pool would hang a forked child, so FAISS runs serially on a thread of ours.
        with ThreadPoolExecutor(1, initializer=faiss.omp_set_num_threads, initargs=(1,)) as pool:
            [rows] = pool.submit(index.search, vector[None], wanted).result()[1]
        return [self._ids[space][row] for row in rows if row not in withdrawn][:k]
