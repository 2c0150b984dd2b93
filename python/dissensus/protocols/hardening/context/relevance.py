"""How much each entry has to do with a query."""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dissensus.kernels import cosine_matrix, encode
from dissensus.protocols.hardening.context.entries import ContextEntry
from dissensus.protocols.hardening.wording import embed, keywords
from dissensus.text.encoders import Encoder

# Without a floor, whatever is recent would be returned for any query, and promoted for it.
MODEL_FLOOR = 0.1

_ENCODED_AT_ONCE = 4096
_SPARSE = 4  # Copying a row out costs about as much as scanning this many.

Rows = NDArray[np.intp]


class Query(NamedTuple):
    words: list[str]
    vector: NDArray[np.float16]


class Relevance:
    """A vector for each entry, in half precision: a scan is bound by memory.

    With 256 hashed components, one entry in twenty matches a word that it does not hold. So with
    the built-in encoder, the entries that hold each word are listed too, and only those count.
    """

    def __init__(self, encoder: Encoder | None) -> None:
        self._encoder = encoder
        self._vectors: NDArray[np.float16] = np.empty((0, 0), np.float16)
        self._size = 0
        self._holders: dict[str, array[int]] = defaultdict(lambda: array("q"))

    def query(self, text: str) -> Query:
        [words], vectors = self._read([text])
        return Query(words, vectors.astype(np.float16))

    def catch_up(self, entries: Sequence[ContextEntry]) -> None:
        while batch := entries[self._size : self._size + _ENCODED_AT_ONCE]:
            words, vectors = self._read([entry.text for entry in batch])
            if len(self._vectors) < len(entries):
                room = np.empty((max(len(entries), 2 * self._size), vectors.shape[1]), np.float16)
                if self._size:
                    room[: self._size] = self._vectors[: self._size]
                self._vectors = room
            self._vectors[self._size :][: len(batch)] = vectors
            holders = self._holders
            for row, held in enumerate(words, self._size):
                for word in set(held):
                    holders[word].append(row)
            self._size += len(batch)

    def keep(self, rows: Rows) -> None:
        """Renumber after the other rows are forgotten. Only a model's vectors are worth saving."""
        self._vectors = self._vectors[
            rows[:0] if self._encoder is None else rows[rows < self._size]
        ]
        self._size = len(self._vectors)
        self._holders.clear()

    def matches(self, query: Query, among: NDArray[np.bool_]) -> tuple[Rows, NDArray[np.float32]]:
        """The rows in the mask `among` that have anything to do with the query, and how much."""
        if self._encoder is None:
            shares = np.zeros(self._size, bool)
            for word in self._holders.keys() & query.words:
                shares[np.asarray(self._holders[word])] = True
            among = among & shares
        rows = np.flatnonzero(among)
        if not len(rows):
            return rows, np.empty(0, np.float32)
        if _SPARSE * len(rows) < self._size:
            cosines = cosine_matrix(query.vector, self._vectors.take(rows, axis=0))[0]
        else:
            cosines = cosine_matrix(query.vector, self._vectors[: self._size])[0][rows]
        if self._encoder is None:
            return rows, np.maximum(cosines, 0)
        near = cosines >= MODEL_FLOOR
        return (rows, cosines) if near.all() else (rows.compress(near), cosines.compress(near))

    def _read(self, texts: list[str]) -> tuple[list[list[str]], NDArray[np.float32]]:
        if self._encoder is not None:
            return [[]] * len(texts), embed(texts, self._encoder)
        words = list(map(keywords, texts))
        return words, encode(map(" ".join, words))
