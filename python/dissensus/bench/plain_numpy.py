"""The kernels as a NumPy user would write them. In float64 they are the measure of error."""

from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from dissensus.bench.inputs import MIN_CONE_COSINE

Array: TypeAlias = NDArray[Any]


def cosine(a: Array, b: Array) -> Any:
    a, b = _wide(a), _wide(b)
    return np.vecdot(a, b) / np.sqrt(np.vecdot(a, a) * np.vecdot(b, b))


def unit(x: Array) -> Any:
    x = _wide(x)
    return x * (1 / np.sqrt(np.vecdot(x, x)))[..., None]


def cosine_matrix(a: Array, b: Array) -> Any:
    return unit(a) @ unit(b).T


def disagreement(*positions: Array) -> Any:
    stacked = np.stack(positions, axis=-2)
    products = _wide(stacked) @ _wide(stacked).mT
    lengths = np.sqrt(np.diagonal(products, axis1=-2, axis2=-1))
    cosines = products / (lengths[..., None] * lengths[..., None, :])
    return -np.log2(np.clip(cosines, 0, 1).mean(axis=-1)).mean(axis=-1)


def project(x: Array, center: Array, out: Array | None = None) -> Any:
    x_weights, axis_weights, axis = cone_weights(np, _wide(x), _wide(center))
    result = np.multiply(x, x_weights, out=out)
    result += axis_weights * axis
    return result


def cone_weights(xp: Any, x: Any, center: Any) -> tuple[Any, Any, Any]:
    """A projection is a weighted sum of `x` and the cone's axis. `xp` is NumPy or jax.numpy."""
    axis = center / xp.sqrt(center @ center)
    lengths = xp.sqrt(xp.vecdot(x, x))[..., None]
    cosines = (x @ axis)[..., None] / lengths
    outside = cosines < MIN_CONE_COSINE
    x_weights = xp.where(outside, xp.sqrt((1 - MIN_CONE_COSINE**2) / (1 - cosines**2)), 1)
    return x_weights, outside * (MIN_CONE_COSINE - x_weights * cosines) * lengths, axis


def entropy(weights: Array) -> Any:
    weights = _wide(weights)
    total = weights.sum(axis=-1)
    return np.log2(total) - np.vecdot(weights, np.log2(np.maximum(weights, 1e-37))) / total


def softmax_entropy(logits: Array) -> Any:
    shifted = _wide(logits) - logits.max(axis=-1, keepdims=True)
    weights = np.exp(shifted)
    total = weights.sum(axis=-1)
    return (np.log(total) - np.vecdot(weights, shifted) / total) / np.log(total.dtype.type(2))


def sessions(vectors: Array, offsets: Array | None) -> list[Array]:
    if offsets is not None:
        return [vectors[start:stop] for start, stop in pairwise(offsets)]
    return list(vectors) if vectors.ndim == 3 else [vectors]


def symbolize(vectors: Array, threshold: float, offsets: Array | None) -> Array:
    return np.concatenate([_stream(unit(s), threshold) for s in sessions(vectors, offsets)])


def _stream(units: Array, threshold: float) -> Array:
    stream = LeaderStream(units, threshold)
    for block in stream.blocks():
        cosines = block @ stream.leaders.T
        nearest = cosines.argmax(axis=1) if cosines.size else np.zeros(len(block), int)
        stream.settle(block, nearest, cosines.max(axis=1, initial=-1))
    return stream.symbols


class LeaderStream:
    """The leader rule in blocks: one search of the earlier leaders, then a Gram matrix within."""

    def __init__(self, units: Array, threshold: float) -> None:
        self._units, self._threshold = units, threshold
        self._store, self._done = np.empty_like(units), 0
        self.leaders = self._store[:0]
        self.symbols = np.empty(len(units), np.int32)

    def blocks(self) -> list[Array]:
        return [self._units[start : start + 512] for start in range(0, len(self._units), 512)]

    def settle(self, block: Array, nearest: Array, cosines: Array) -> Array:
        """Take each row's nearest earlier leader and its cosine. Give the block's new leaders."""
        # Only a row that no earlier leader takes can lead.
        free = np.flatnonzero(cosines <= self._threshold)
        gram = block[free] @ block.T
        above, taken, leads = gram > self._threshold, np.zeros(len(block), bool), []
        for index, row in enumerate(free.tolist()):
            if not taken[row]:
                leads.append(index)
                taken |= above[index]
        known = len(self.leaders)
        if leads:
            within = np.where(free[leads, None] <= np.arange(len(block)), gram[leads], -1)
            nearest = np.where(within.max(axis=0) > cosines, known + within.argmax(axis=0), nearest)
        self.symbols[self._done : self._done + len(block)] = nearest
        self._done += len(block)
        self.leaders = self._store[: known + len(leads)]
        self.leaders[known:] = block[free[leads]]
        return self.leaders[known:]


def _wide(x: Array) -> Array:
    # NumPy's float16 arithmetic is emulated, and far slower than converting first.
    return x.astype(np.float32) if x.dtype == np.float16 else x
