"""The float kernels in whole-array operations. `xp` is CuPy or PyTorch, which spell these alike."""

import math
from itertools import combinations
from typing import Any

from dissensus.bench.inputs import MIN_CONE_COSINE


def cosine(xp: Any, a: Any, b: Any) -> Any:
    return (a * b).sum(-1) / (_length(xp, a) * _length(xp, b))


def cosine_matrix(xp: Any, a: Any, b: Any) -> Any:
    return xp.matmul(a / _length(xp, a)[:, None], (b / _length(xp, b)[:, None]).T)


def disagreement(xp: Any, *positions: Any) -> Any:
    k, lengths = len(positions), [_length(xp, x) for x in positions]
    support: list[Any] = [1] * k
    for i, j in combinations(range(k), 2):
        cosines = (positions[i] * positions[j]).sum(-1) / (lengths[i] * lengths[j])
        share = xp.clip(cosines, 0, 1)
        support[i], support[j] = support[i] + share, support[j] + share
    return math.log2(k) - xp.log2(math.prod(support)) / k


def project(xp: Any, x: Any, center: Any) -> Any:
    axis, lengths = center / _length(xp, center), _length(xp, x)
    cosines = xp.matmul(x, axis) / lengths
    outside = cosines < MIN_CONE_COSINE
    x_weights = xp.where(outside, xp.sqrt((1 - MIN_CONE_COSINE**2) / (1 - cosines * cosines)), 1)
    axis_weights = outside * (MIN_CONE_COSINE - x_weights * cosines) * lengths
    return x_weights[:, None] * x + axis_weights[:, None] * axis


def entropy(xp: Any, weights: Any) -> Any:
    total = weights.sum(-1)
    return xp.log2(total) - (weights * xp.log2(xp.clip(weights, 1e-7, None))).sum(-1) / total


def softmax_entropy(xp: Any, logits: Any) -> Any:
    shifted = logits - xp.amax(logits, -1)[:, None]
    weights = xp.exp(shifted)
    total = weights.sum(-1)
    return xp.log2(total) - (weights * shifted).sum(-1) / (total * math.log(2))


def _length(xp: Any, rows: Any) -> Any:
    return xp.linalg.norm(rows, None, -1)
