"""How each kernel's peers are called.

A peer takes the kernel's arguments, does its setting up, and returns the call to time. It returns
None for input that it cannot take or would need minutes for. A peer that is not installed raises
ImportError and is left out.
"""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any, TypeAlias

import numpy as np

from dissensus.bench import plain_numpy
from dissensus.bench.plain_numpy import Array

Call: TypeAlias = Callable[[], Any]
Peer: TypeAlias = Callable[..., Call | None]


def _numpy(kernel: str) -> Peer:
    return partial(partial, getattr(plain_numpy, kernel))


def _loop(kernel: str, *arguments: Any) -> Call | None:
    loop = getattr(import_module("dissensus.bench.plain_numba"), kernel)
    return None if arguments[0].dtype == np.float16 else partial(loop, *arguments)


def _bounds(length: int, each: int, offsets: Array | None) -> Array:
    return np.arange(0, length + 1, each) if offsets is None else offsets


def _numba_cosine(a: Array, b: Array) -> Call | None:
    return _loop("cosine", np.atleast_2d(a), np.atleast_2d(b))


def _numba_disagreement(*positions: Array) -> Call | None:
    return _loop("disagreement", *positions) if len(positions) == 3 else None


def _numba_project(x: Array, center: Array, out: Array | None = None) -> Call | None:
    loop: Any = _loop("project", x, center)
    return loop and (lambda: loop(np.empty_like(x) if out is None else out))


def _numba_lz76(symbols: Array) -> Call | None:
    length = symbols.shape[-1]
    if length > 10_000:  # The loop is quadratic.
        return None
    return _loop("rolling_lz76", symbols.ravel(), length, length, np.array([0, symbols.size]))


def _numba_rolling(symbols: Array, window: int, step: int, offsets: Array | None) -> Call | None:
    bounds = _bounds(len(symbols), len(symbols), offsets)
    return _loop("rolling_lz76", symbols, window, step, bounds)


def _numba_symbolize(vectors: Array, threshold: float, offsets: Array | None) -> Call | None:
    rows = vectors.reshape(-1, vectors.shape[-1])
    if vectors.ndim == 2 and offsets is None and len(rows) > 30_000:
        return None
    return _loop("symbolize", rows, threshold, _bounds(len(rows), vectors.shape[-2], offsets))


def _distances(module: str, function: str, *arrays: Array) -> Call | None:
    """Cosine distances only: for `disagreement`, the peer is spared the logarithms."""
    distance = getattr(import_module(module), function)
    if len(arrays) == 2:
        return partial(distance, *arrays)
    if len(arrays) > 3:
        return None
    a, b, c = arrays
    return lambda: (distance(a, b), distance(a, c), distance(b, c))


def _jax_project(x: Array, center: Array, out: Array | None = None) -> Call | None:
    jax = import_module("jax")
    if x.dtype != np.float32 or out is not None:
        return None
    # Handing a small call to another thread would cost JAX more than the work.
    jax.config.update("jax_cpu_enable_async_dispatch", False)

    def project(x: Any, center: Any) -> Any:
        x_weights, axis_weights, axis = plain_numpy.cone_weights(jax.numpy, x, center)
        return x_weights * x + axis_weights * axis

    compiled, arrays = jax.jit(project), jax.device_put((x, center), jax.devices("cpu")[0])
    return lambda: compiled(*arrays).block_until_ready()


def _antropy(symbols: Array, window: int, step: int, offsets: Array | None) -> Call:
    count = import_module("antropy").lziv_complexity
    sessions = plain_numpy.sessions(symbols, offsets)
    return lambda: [
        count(session[max(0, end - window) : end])
        for session in sessions
        for end in range(step, len(session) + 1, step)
    ]


def _divsufsort(symbols: Array) -> Call | None:
    sort = import_module("pydivsufsort").divsufsort
    greedy = import_module("dissensus.bench.plain_numba").lz76_from_suffix_array
    if symbols.ndim > 1:
        return None
    letters = symbols.astype(np.uint8)
    return lambda: greedy(letters, sort(letters))


def _faiss(vectors: Array, threshold: float, offsets: Array | None) -> Call | None:
    faiss = import_module("faiss")
    if vectors.ndim > 2 or offsets is not None:
        return None

    def symbolize() -> Array:
        index = faiss.IndexFlatIP(vectors.shape[1])
        stream = plain_numpy.LeaderStream(plain_numpy.unit(vectors), threshold)
        for block in stream.blocks():
            cosines, nearest = index.search(block, 1)
            index.add(stream.settle(block, nearest[:, 0], cosines[:, 0]))
        return stream.symbols

    return symbolize


def _hashing_vectorizer(texts: list[str]) -> Call:
    hasher = import_module("sklearn.feature_extraction.text").HashingVectorizer
    return partial(hasher(n_features=256, ngram_range=(1, 2), dtype=np.float32).transform, texts)


_SIMD_LIBRARIES: dict[str, Peer] = {
    "SimSIMD": partial(_distances, "simsimd", "cosine"),
    "NumKong": partial(_distances, "numkong", "angular"),
}

PEERS: dict[str, dict[str, Peer]] = {
    "cosine": {"NumPy": _numpy("cosine"), "Numba": _numba_cosine, **_SIMD_LIBRARIES},
    "cosine_matrix": {"NumPy": _numpy("cosine_matrix")},
    "disagreement": {
        "NumPy": _numpy("disagreement"),
        "Numba": _numba_disagreement,
        **_SIMD_LIBRARIES,
    },
    "project": {"NumPy": _numpy("project"), "Numba": _numba_project, "JAX": _jax_project},
    "entropy": {"NumPy": _numpy("entropy"), "Numba": partial(_loop, "entropy")},
    "softmax_entropy": {
        "NumPy": _numpy("softmax_entropy"),
        "Numba": partial(_loop, "softmax_entropy"),
    },
    "lz76": {"Numba": _numba_lz76, "pydivsufsort": _divsufsort},
    "rolling_lz76": {"Numba": _numba_rolling, "antropy": _antropy},
    "symbolize": {"NumPy": _numpy("symbolize"), "Numba": _numba_symbolize, "FAISS": _faiss},
    "encode": {"scikit-learn": _hashing_vectorizer},
}
