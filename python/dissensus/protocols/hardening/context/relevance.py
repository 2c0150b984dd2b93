"""How much each entry has to do with a query."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dissensus.kernels import cosine_matrix, encode
from dissensus.protocols.hardening.context.entries import ContextEntry
from dissensus.protocols.hardening.wording import content_words, embed, keywords
from dissensus.text.encoders import Encoder

# Without a floor, whatever is recent would be returned for any query, and promoted for it.
MODEL_FLOOR = 0.1
UNRELATED = np.float32(-np.inf)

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
        if self._encoder is not None:
            return Query([], embed([text], self._encoder).astype(np.float16))
        words = keywords(text)
        return Query(words, encode([" ".join(words)]).astype(np.float16))

    def catch_up(self, entries: Sequence[ContextEntry]) -> None:
        if self._size == len(entries):
            return
        content = cache(_content)  # Reading a word costs ten times as much as looking it up.
        while batch := entries[self._size : self._size + _ENCODED_AT_ONCE]:
            words, vectors = self._read([entry.text for entry in batch], content)
            if len(self._vectors) < len(entries):
                room = np.empty((max(len(entries), 2 * self._size), vectors.shape[1]), np.float16)
                if self._size:
                    room[: self._size] = self._vectors[: self._size]
                self._vectors = room
            self._vectors[self._size :][: len(batch)] = vectors
            holders = self._holders
            for row, held in enumerate(words, self._size):
                for word in held.split():
                    holders[word].append(row)
            self._size += len(batch)

    def keep(self, rows: Rows) -> None:
        """Renumber after the other rows are forgotten. Only a model's vectors are worth saving."""
        self._vectors = self._vectors[
            rows[:0] if self._encoder is None else rows[rows < self._size]
        ]
        self._size = len(self._vectors)
        self._holders.clear()

    def score(self, query: Query, among: NDArray[np.bool_]) -> NDArray[np.float32]:
        """How much each row has to do with the query. Rows outside `among` are `UNRELATED`."""
        if self._encoder is None:
            holders = b"".join(self._holders[word] for word in self._holders.keys() & query.words)
            shares = np.zeros(self._size, bool)
            shares[np.frombuffer(holders, np.int64)] = True
            among = among & shares
        if _SPARSE * np.count_nonzero(among) > self._size:
            return np.where(among, self._of(query, self._vectors[: self._size]), UNRELATED)
        relevance = np.full(self._size, UNRELATED)
        if (rows := np.flatnonzero(among)).size:
            relevance[rows] = self._of(query, self._vectors.take(rows, axis=0))
        return relevance

    def _of(self, query: Query, vectors: NDArray[np.float16]) -> NDArray[np.float32]:
        cosines: NDArray[np.float32] = cosine_matrix(query.vector, vectors)[0]
        if self._encoder is None:
            return np.maximum(cosines, 0, out=cosines)
        return np.where(cosines >= MODEL_FLOOR, cosines, UNRELATED)

    def _read(
        self, texts: list[str], content: Callable[[str], str]
    ) -> tuple[list[str], NDArray[np.float32]]:
        """Each text's keywords, with spaces between them, and its vector."""
        if self._encoder is not None:
            return [""] * len(texts), embed(texts, self._encoder)
        words = [
            " ".join(filter(None, map(content, text.split()))) or " ".join(keywords(text))
            for text in texts
        ]
        return words, encode(words)


def _content(piece: str) -> str:
    return " ".join(content_words(piece))
