"""Kernels on rows of floats. Leading axes broadcast; float64 input gives float64 results."""

from typing import Any

from dissensus import _core
from dissensus.kernels.arrays import Array, Floats


def cosine(a: Array, b: Array, *, out: Floats | None = None, threads: int | None = None) -> Any:
    """The cosine of each pair of rows, within [-1, 1]: (..., d) and (..., d) give (...).

    >>> cosine([3, 4], [[3, 4], [4, -3]])
    array([1., 0.])
    """
    return _core.cosine(a, b, out, threads)


def cosine_matrix(
    a: Array, b: Array, *, out: Floats | None = None, threads: int | None = None
) -> Floats:
    """The cosine of every row of `a` with every row of `b`: (n, d) and (m, d) give (n, m).

    Large products run on NumPy's BLAS, which has its own thread settings.

    >>> cosine_matrix([[1, 0], [0, 2]], [[3, 4]])
    array([[0.6],
           [0.8]])
    """
    return _core.cosine_matrix(a, b, out, threads)


def disagreement(*positions: Array, out: Floats | None = None, threads: int | None = None) -> Any:
    """Bits of disagreement among k positions, each (..., d).

    It is `-mean_i log2(mean_j Z[i, j])`, where Z is the cosine clipped to [0, 1]: 0 when all agree,
    log2 k when all are unrelated or opposed, and for camps the entropy of the split.

    >>> disagreement([1, 0], [1, 0], [0, 1], [0, 1])
    1.0
    """
    return _core.disagreement(positions, out, threads)


def project(
    x: Array,
    center: Array,
    min_cosine: float = 0.6,
    *,
    out: Floats | None = None,
    threads: int | None = None,
) -> Floats:
    """Turn each row as little as it takes to have `min_cosine` with `center`, keeping its length.

    A row exactly opposite the centre leans toward the first coordinate axis on which the centre
    has its smallest magnitude.

    >>> project([0, 5], [1, 0])
    array([3., 4.])
    """
    return _core.project(x, center, min_cosine, out, threads)


def entropy(weights: Array, *, out: Floats | None = None, threads: int | None = None) -> Any:
    """Shannon bits along the last axis. Weights need not sum to 1; a negative one gives NaN.

    >>> entropy([2, 1, 1, 0])
    1.5
    """
    return _core.entropy(weights, out, threads)


def softmax_entropy(logits: Array, *, out: Floats | None = None, threads: int | None = None) -> Any:
    """Shannon bits of the softmax along the last axis. A logit of -inf is an impossible outcome.

    >>> softmax_entropy([7, 7, 7, 7])
    2.0
    """
    return _core.softmax_entropy(logits, out, threads)
