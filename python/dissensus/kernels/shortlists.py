"""Approximate search among very many leaders. FAISS proposes a few; the leader rule decides."""

import math
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, cast

import faiss
import numpy as np
from numpy.typing import NDArray

from dissensus import _core
from dissensus.kernels.arrays import Floats

T = TypeVar("T")
R = TypeVar("R")

CANDIDATES = 8
LISTS_PROBED = 24
_COMPONENTS_A_CODE = 4
_SAMPLES_A_LIST = 40  # FAISS warns below 39.
_PIECE = 256  # Fixed, because BLAS may round a row differently in a batch of another size.
_ADDED_AT_ONCE = 1 << 15


class Shortlister:
    """An inverted file of 4-bit product codes over the first `size` leaders."""

    def __init__(self, leaders: _core.Leaders32) -> None:
        self.trained_at = len(leaders)
        lists = math.isqrt(2 * self.trained_at)
        sample = leaders.vectors(0, len(leaders), max(1, len(leaders) // (_SAMPLES_A_LIST * lists)))
        # Embeddings often share one strong direction, which would use up the few bits of a code.
        self._mean = _units(sample).mean(axis=0)
        self._padding = -sample.shape[1] % (2 * _COMPONENTS_A_CODE)
        dim = sample.shape[1] + self._padding
        recipe = f"IVF{lists},PQ{dim // _COMPONENTS_A_CODE}x4fs"
        self._index = cast(Any, faiss.index_factory(dim, recipe, faiss.METRIC_INNER_PRODUCT))
        self._index.cp.niter = 5
        self._index.nprobe = LISTS_PROBED
        _on_own_threads(self._index.train, [self._prepared(sample)], 1)

    @property
    def size(self) -> int:
        return int(self._index.ntotal)

    def catch_up(self, leaders: _core.Leaders32) -> None:
        def add(start: int) -> None:
            self._index.add(self._prepared(leaders.vectors(start, start + _ADDED_AT_ONCE, 1)))

        _on_own_threads(add, range(self.size, len(leaders), _ADDED_AT_ONCE), 1)

    def search(self, vectors: Floats, threads: int | None) -> NDArray[np.int64]:
        """Each vector's candidates, in ascending order, which is how the rule breaks ties."""

        def search(start: int) -> Any:
            piece = self._prepared(vectors[start : start + _PIECE])
            return self._index.search(piece, CANDIDATES)[1]

        pieces = _on_own_threads(search, range(0, len(vectors), _PIECE), threads)
        return np.sort(np.concatenate(pieces), axis=1)

    def _prepared(self, vectors: Floats) -> NDArray[np.float32]:
        return np.pad(_units(_units(vectors) - self._mean), [(0, 0), (0, self._padding)])


def _units(vectors: Floats) -> NDArray[np.float32]:
    """FAISS takes no NaN, so a row without a direction becomes zero."""
    return np.nan_to_num(_core.normalize(vectors).astype(np.float32, copy=False), copy=False)


def _on_own_threads(work: Callable[[T], R], items: Iterable[T], threads: int | None) -> list[R]:
    """OpenMP's pool would hang a forked child, so FAISS runs serially on threads of ours.

    The setting belongs to the thread that makes it, and so leaves the caller's own FAISS alone.
    """
    workers = threads or _core.available_threads()
    with ThreadPoolExecutor(workers, initializer=faiss.omp_set_num_threads, initargs=(1,)) as pool:
        return list(pool.map(work, items))
