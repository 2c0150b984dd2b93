"""The kernels as obvious loops, compiled by Numba with fastmath."""

import math
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

from dissensus.bench.inputs import MIN_CONE_COSINE
from dissensus.bench.plain_numpy import Array

F = TypeVar("F", bound=Callable[..., Any])


def _jit(function: F) -> F:
    return cast(F, numba.njit(fastmath=True, nogil=True, cache=True, error_model="numpy")(function))


@_jit
def _dot(a: Array, b: Array) -> Any:
    total = np.float32(0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@_jit
def cosine(a: Array, b: Array) -> Array:
    out = np.empty(len(a), a.dtype)
    for row in range(len(a)):
        x, y = a[row], b[row if len(b) > 1 else 0]
        xy = xx = yy = np.float32(0)
        for i in range(len(x)):
            xy += x[i] * y[i]
            xx += x[i] * x[i]
            yy += y[i] * y[i]
        out[row] = xy / math.sqrt(xx * yy)
    return out


@_jit
def disagreement(a: Array, b: Array, c: Array) -> Array:
    out = np.empty(len(a), a.dtype)
    for row in range(len(a)):
        x, y, z = a[row], b[row], c[row]
        xx = yy = zz = xy = xz = yz = np.float32(0)
        for i in range(len(x)):
            xx += x[i] * x[i]
            yy += y[i] * y[i]
            zz += z[i] * z[i]
            xy += x[i] * y[i]
            xz += x[i] * z[i]
            yz += y[i] * z[i]
        p = max(0.0, float(xy) / math.sqrt(xx * yy))
        q = max(0.0, float(xz) / math.sqrt(xx * zz))
        r = max(0.0, float(yz) / math.sqrt(yy * zz))
        out[row] = -math.log2((1 + p + q) * (1 + p + r) * (1 + q + r) / 27) / 3
    return out


@_jit
def project(x: Array, center: Array, out: Array) -> Array:
    axis = center / np.sqrt(_dot(center, center))
    for row in range(len(x)):
        length = math.sqrt(_dot(x[row], x[row]))
        along = _dot(x[row], axis) / length
        a, b = 1.0, 0.0
        if along < MIN_CONE_COSINE:
            a = math.sqrt((1 - MIN_CONE_COSINE**2) / (1 - along**2))
            b = (MIN_CONE_COSINE - a * along) * length
        x_weight, axis_weight = x.dtype.type(a), x.dtype.type(b)
        for i in range(len(axis)):
            out[row, i] = x_weight * x[row, i] + axis_weight * axis[i]
    return out


@_jit
def entropy(weights: Array) -> Array:
    out = np.empty(len(weights), weights.dtype)
    for row in range(len(weights)):
        total = weighted = np.float32(0)
        for weight in weights[row]:
            total += weight
            weighted += weight * np.log2(weight) if weight > 0 else np.float32(0)
        out[row] = np.log2(total) - weighted / total
    return out


@_jit
def softmax_entropy(logits: Array) -> Array:
    out = np.empty(len(logits), logits.dtype)
    for row in range(len(logits)):
        top = logits[row].max()
        total = weighted = np.float32(0)
        for logit in logits[row]:
            weight = np.exp(logit - top)
            total += weight
            weighted += weight * (logit - top)
        out[row] = (np.log(total) - weighted / total) / math.log(2)
    return out


@_jit
def _lz76(symbols: Array) -> int:
    phrases = start = 0
    while start < len(symbols):
        longest = 0
        for source in range(start):
            length = 0
            while start + length < len(symbols):
                if symbols[source + length] != symbols[start + length]:
                    break
                length += 1
            longest = max(longest, length)
            if start + longest == len(symbols):
                break
        phrases, start = phrases + 1, start + longest + 1
    return phrases


@_jit
def rolling_lz76(symbols: Array, window: int, step: int, offsets: Array) -> Array:
    out, written = np.empty(len(symbols) // step, np.int32), 0
    for s in range(len(offsets) - 1):
        for end in range(offsets[s] + step, offsets[s + 1] + 1, step):
            out[written] = _lz76(symbols[max(offsets[s], end - window) : end])
            written += 1
    return out[:written]


@_jit
def symbolize(vectors: Array, threshold: float, offsets: Array) -> Array:
    out = np.empty(len(vectors), np.int32)
    leaders = np.empty((np.diff(offsets).max(), vectors.shape[1]), vectors.dtype)
    for s in range(len(offsets) - 1):
        count = 0
        for row in range(offsets[s], offsets[s + 1]):
            unit, scale = leaders[count], np.float32(1) / np.sqrt(_dot(vectors[row], vectors[row]))
            for i in range(len(unit)):
                unit[i] = vectors[row, i] * scale
            best, out[row] = threshold, count
            for leader in range(count):
                similarity = _dot(unit, leaders[leader])
                if similarity > best:
                    best, out[row] = similarity, leader
            count += out[row] == count
    return out


@_jit
def lz76_from_suffix_array(symbols: Array, order: Array) -> int:
    """The greedy pass that goes with pydivsufsort: each suffix's nearest earlier neighbours."""
    neighbours = np.full((len(order), 2), -1, np.int32)
    top = -1
    for start in order:
        while top > start:
            neighbours[top, 1], top = start, neighbours[top, 0]
        neighbours[start, 0], top = top, start
    phrases = start = 0
    while start < len(symbols):
        longest = 0
        for source in neighbours[start]:
            length = 0
            while source >= 0 and start + length < len(symbols):
                if symbols[source + length] != symbols[start + length]:
                    break
                length += 1
            longest = max(longest, length)
        phrases, start = phrases + 1, start + longest + 1
    return phrases
