"""The lattice: every consensus in a ledger, searchable for precedents."""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from typing import Any, TypeAlias

from dissensus.kernels import cosine
from dissensus.kernels.arrays import Floats, as_length
from dissensus.protocols.synthesis.config import Frozen, check_text
from dissensus.protocols.synthesis.positions import Position, as_direction, embed, unit
from dissensus.protocols.synthesis.state import Outcome, Roles, State
from dissensus.store.folds import Fold
from dissensus.store.ledger import Entry, Ledger
from dissensus.text.encoders import Encoder, encoder_name

Space: TypeAlias = tuple[str | None, int]  # Only vectors of one encoder and size can be compared.

_ADDED, _WITHDRAWN = "lattice.added", "lattice.withdrawn"
_SPARE = 8  # FAISS rounds in its own way, so it proposes a few more than are wanted.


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
        self._fold = Fold(ledger, "lattice", self._apply, self._forget)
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
        with self._fold.reading():
            shelf = self._shelves.get((encoder, len(vector)))
            ids = shelf.candidates(vector, k + _SPARE) if shelf else []
        found = []
        for id in ids:
            entry = self._ledger.last(id, "lattice")
            if entry and entry.event == _ADDED:  # Another process may just have withdrawn it.
                consensus = entry.read(Consensus)
                similarity = cosine(vector, consensus.position.vector)
                found.append(Precedent(id, similarity, entry.time, consensus))
        return sorted(found, key=lambda one: (-one.similarity, one.time))[:k]

    def _forget(self) -> None:
        self._shelves: defaultdict[Space, _Shelf] = defaultdict(_Shelf)
        self._places: dict[str, tuple[_Shelf, int]] = {}

    def _apply(self, entry: Entry) -> None:
        if place := self._places.pop(entry.subject, None):
            place[0].withdrawn.add(place[1])
        if entry.event == _ADDED:
            consensus = entry.read(Consensus)
            shelf = self._shelves[consensus.encoder, len(consensus.position.vector)]
            self._places[entry.subject] = shelf, len(shelf.ids)
            shelf.add(entry.subject, consensus.position.vector)


class _Shelf:
    """The consensuses of one space, each in the row of a FAISS index that it came in."""

    def __init__(self) -> None:
        self.ids: list[str] = []
        self.withdrawn: set[int] = set()
        self._index: Any = None

    def add(self, id: str, vector: Floats) -> None:
        import faiss

        self._index = self._index or faiss.IndexFlatIP(len(vector))
        self._index.add(vector[None])
        self.ids.append(id)

    def candidates(self, vector: Floats, k: int) -> list[str]:
        import faiss

        wanted = min(k + len(self.withdrawn), len(self.ids))
        # OpenMP's pool would hang a forked child, so FAISS runs serially on a thread of ours.
        with ThreadPoolExecutor(1, initializer=faiss.omp_set_num_threads, initargs=(1,)) as pool:
            [rows] = pool.submit(self._index.search, vector[None], wanted).result()[1]
        return [self.ids[row] for row in rows if row not in self.withdrawn][:k]
