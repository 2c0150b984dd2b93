"""Kernels that turn vectors into idea symbols, and measure how much symbols repeat."""

from typing import Any

from dissensus import _core
from dissensus.kernels.arrays import Array, Integers, as_length


def symbolize(
    vectors: Array,
    threshold: float = 0.85,
    offsets: Array | None = None,
    *,
    out: Integers | None = None,
    threads: int | None = None,
) -> Integers:
    """One symbol for each vector of (n, d) or (sessions, n, d), numbered from 0 in each session.

    In order, a vector takes the symbol of the most similar earlier leader whose cosine is above
    `threshold` (the earliest on a tie), or else leads a new symbol. `offsets` marks ragged
    sessions: session s is `vectors[offsets[s]:offsets[s + 1]]`.

    >>> symbolize([[1, 0], [0, 1], [1, 0.1], [0, 0]])
    array([ 0,  1,  0, -1], dtype=int32)
    """
    return _core.symbolize(vectors, threshold, offsets, out, threads)


def lz76(symbols: Array, *, out: Integers | None = None, threads: int | None = None) -> Any:
    """The Lempel-Ziv (1976) phrase count along the last axis. An unfinished last phrase counts.

    >>> lz76("1001111011000010")
    6
    """
    return _core.lz76(symbols, out, threads)


def rolling_lz76(
    symbols: Array,
    window: int = 64,
    step: int = 1,
    offsets: Array | None = None,
    *,
    out: Integers | None = None,
    threads: int | None = None,
) -> Integers:
    """`lz76(symbols[max(0, e - window):e])` for each end e = step, 2 * step, ...

    With `offsets`, each session starts afresh and the counts follow one another in a flat array.

    >>> rolling_lz76([1, 2, 3, 4, 4, 4, 4, 4], window=4)
    array([1, 2, 3, 4, 4, 3, 2, 2], dtype=int32)
    """
    window, step = as_length("window", window), as_length("step", step)
    return _core.rolling_lz76(symbols, window, step, offsets, out, threads)
