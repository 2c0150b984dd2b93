"""What is timed. Floats are float32 of 256 dimensions unless the name says otherwise."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from dissensus.bench import inputs
from dissensus.bench.inputs import Arguments


@dataclass(frozen=True, eq=False)
class Workload:
    kernel: str
    label: str
    make: Callable[[], Arguments]
    # The speed-up to reach over each named peer.
    targets: Mapping[str, float] = field(default_factory=dict)
    # Whether a peer may be given a share of the rows on each thread.
    divisible: bool = True
    # Whether the kernel and its peers write to an array that they have written to before.
    reuses_output: bool = False

    @property
    def name(self) -> str:
        return f"{self.kernel}, {self.label}"


def _rows(
    kernel: str, rows: int, dim: int = 256, dtype: str = "float32", **options: Any
) -> Workload:
    make: Callable[..., Arguments] = {
        "cosine": partial(inputs.vectors, 2),
        "disagreement": partial(inputs.vectors, 3),
        "project": inputs.one_to_many,
    }.get(kernel, inputs.weights)  # type: ignore[assignment]
    label = f"{rows:,} x {dim}" + f" {dtype}" * (dtype != "float32")
    label += ", out=" * bool(options.get("reuses_output"))
    return Workload(kernel, label, partial(make, (rows, dim), dtype), **options)


def _matrix(n: int, m: int, dim: int = 256, dtype: str = "float32") -> Workload:
    label = f"{n:,} x {m:,} x {dim}" + f" {dtype}" * (dtype != "float32")
    return Workload(
        "cosine_matrix", label, partial(inputs.matrices, n, m, dim, dtype), divisible=False
    )


def _rolling(window: int, step: int, length: int = 200_000, **options: Any) -> Workload:
    label = f"{length:,}, window {window}, step {step}"
    return Workload("rolling_lz76", label, partial(inputs.windows, length, window, step), **options)


def _sessions(
    count: int, note: str = "", dim: int = 256, topics: int = 90, **options: Any
) -> Workload:
    make = partial(inputs.ideas, (count, 180, dim), topics, **options)
    return Workload("symbolize", f"{count:,} sessions of 180{note}", make)


def _stream(count: int, topics: int, shared: float = 0, **options: Any) -> Workload:
    label = f"stream of {count:,}, {topics:,} ideas" + ", alike" * bool(shared)
    make = partial(inputs.ideas, (count, 256), topics, shared)
    return Workload("symbolize", label, make, divisible=False, **options)


def _texts(count: int, words: int, language: str = "English", **options: Any) -> Workload:
    label = f"{count:,} {language} texts of {words} words"
    return Workload("encode", label, partial(inputs.texts, count, words, language), **options)


_ALIKE = 0.83  # Gives a median cosine of 0.76, as the turns of a one-topic session have.

_SMALL = [
    Workload("cosine", "one pair", partial(inputs.vectors, 2, (256,)), {"SimSIMD": 1 / 3}),
    _rows("cosine", 256, targets={"SimSIMD": 1.4}),
    _rows("disagreement", 256, targets={"SimSIMD": 3.5, "Numba": 1.7}),
    _rows("project", 256, targets={"JAX": 3}),
]
_LARGE_COSINE = _rows("cosine", 200_000, targets={"NumKong": 1})
_LONG_LZ = Workload(
    "lz76",
    "one sequence of 1,000,000",
    partial(inputs.symbols, (1_000_000,)),
    {"pydivsufsort": 1},
    divisible=False,
)

QUICK = [
    *_SMALL,
    _LARGE_COSINE,
    _matrix(1000, 1000),
    _rows("disagreement", 100_000),
    _rows("project", 100_000),
    _rows("entropy", 10_000),
    _rows("softmax_entropy", 10_000),
    _LONG_LZ,
    _rolling(64, 1, 50_000),
    _sessions(500),
    _stream(10_000, 2000),
    _texts(1000, 200),
]

TARGETS = [
    *_SMALL,
    _LARGE_COSINE,
    _rows("disagreement", 200_000, targets={"NumKong": 2}),
    _rows("project", 200_000, targets={"NumPy": 3}),
    _rows("project", 200_000, targets={"NumPy": 3}, reuses_output=True),
    _rolling(64, 1, targets={"antropy": 300}),
    _rolling(64, 9, targets={"antropy": 100}),
    _LONG_LZ,
    Workload(
        "symbolize",
        "10,000 sessions of 180",
        partial(inputs.ideas, (10_000, 180, 256), 90),
        {"NumPy": 4.5, "Numba": 3},
    ),
    _stream(100_000, 10_000, targets={"FAISS": 3}),
    _texts(2000, 200, targets={"scikit-learn": 25}),
]

_DIMS = (64, 384, 768, 1536)
_TYPES = ("float16", "float64")
_ROW_KERNELS = ("cosine", "disagreement", "project", "entropy", "softmax_entropy")

WIDE = [
    *(_rows(kernel, 4_000_000 // dim, dim) for kernel in _ROW_KERNELS for dim in _DIMS),
    *(_rows(kernel, 200_000, dtype=dtype) for kernel in _ROW_KERNELS for dtype in _TYPES),
    *(_rows(kernel, 500_000, 5) for kernel in _ROW_KERNELS),
    *(_rows(kernel, 64, 50_000) for kernel in _ROW_KERNELS[-2:]),
    Workload("cosine", "one to 200,000", partial(inputs.one_to_many, (200_000, 256))),
    Workload("cosine", "one to 256", partial(inputs.one_to_many, (256, 256))),
    Workload("cosine", "256 x 255, unaligned", partial(inputs.unaligned, 2, 256, 255)),
    Workload("disagreement", "256 x 255, unaligned", partial(inputs.unaligned, 3, 256, 255)),
    *(
        Workload("disagreement", f"{k} positions of 2,000", partial(inputs.vectors, k, (2000, 256)))
        for k in (5, 9, 40)
    ),
    *(_matrix(n, m) for n, m in [(8, 8), (64, 64), (128, 128), (1, 50_000), (16, 50_000)]),
    *(_matrix(60, 3000, dim) for dim in (5, 64)),
    *(_matrix(2000, 2000, dim) for dim in _DIMS),
    *(_matrix(2000, 2000, dtype=dtype) for dtype in _TYPES),
    _rolling(16, 1),
    _rolling(256, 1, 50_000),
    _rolling(1000, 100),
    Workload("rolling_lz76", "200,000, all alike", partial(inputs.windows, 200_000, 64, 1, 1)),
    Workload(
        "rolling_lz76", "200,000, all different", partial(inputs.windows, 200_000, 64, 1, 2**31)
    ),
    Workload("rolling_lz76", "ragged", lambda: inputs.ragged_windows(inputs.ragged_offsets())),
    Workload("rolling_lz76", "sessions of 3", lambda: inputs.ragged_windows(np.arange(50_001) * 3)),
    Workload("lz76", "20,000 x 64", partial(inputs.symbols, (20_000, 64))),
    Workload("lz76", "1,000 x 300", partial(inputs.symbols, (1000, 300))),
    Workload(
        "lz76", "200,000 of 200 letters", partial(inputs.symbols, (200_000,), 200), divisible=False
    ),
    *(_sessions(300, f" x {dim}", dim) for dim in _DIMS),
    *(_sessions(1000, f", {dtype}", dtype=dtype) for dtype in _TYPES),
    _sessions(1000, ", one idea", topics=1),
    _sessions(1000, ", alike", shared=_ALIKE),
    _sessions(1000, ", all different", topics=100_000),
    Workload("symbolize", "1,000 sessions of 20 x 384", partial(inputs.ideas, (1000, 20, 384), 10)),
    Workload("symbolize", "1,000 sessions of 40 x 16", partial(inputs.ideas, (1000, 40, 16), 30)),
    _stream(30_000, 5000, _ALIKE),
    Workload("symbolize", "ragged", lambda: inputs.ragged_ideas(inputs.ragged_offsets())),
    Workload("symbolize", "sessions of 3", lambda: inputs.ragged_ideas(np.arange(20_001) * 3)),
    _texts(1000, 200, "Russian"),
    _texts(1000, 200, "Chinese"),
    _texts(20_000, 5),
]

SUITES = {"quick": QUICK, "targets": TARGETS, "wide": WIDE}

_MILLION = 1_000_000
_THREE_TIMES = {"CuPy": 3, "PyTorch": 3}

_GPU_TARGETS = [
    *(_rows(kernel, _MILLION) for kernel in ("cosine", "entropy", "softmax_entropy")),
    *(_rows(kernel, _MILLION, targets=_THREE_TIMES) for kernel in ("disagreement", "project")),
    _matrix(10_000, 10_000),
    _rolling(64, 1, 10 * _MILLION),
    Workload("lz76", "1,000,000 x 64", partial(inputs.symbols, (_MILLION, 64))),
    Workload("lz76", _LONG_LZ.label, _LONG_LZ.make),
    _sessions(10_000),
]

GPU_SUITES = {
    "quick": [
        Workload("cosine", "one pair", _SMALL[0].make),
        *(_rows(kernel, 200_000) for kernel in _ROW_KERNELS),
        _matrix(4000, 4000),
        _rolling(64, 1, _MILLION),
        _sessions(1000),
    ],
    "targets": _GPU_TARGETS,
    "wide": [
        *(_rows(k, 50 * _MILLION // dim, dim) for k in _ROW_KERNELS for dim in (5, 255, *_DIMS)),
        *(_rows(kernel, 500_000, dtype=dtype) for kernel in _ROW_KERNELS for dtype in _TYPES),
        *(_rows(kernel, 1000, 50_000) for kernel in _ROW_KERNELS[-2:]),
        *(
            Workload(
                "disagreement",
                f"{k} positions of 100,000",
                partial(inputs.vectors, k, (100_000, 256)),
            )
            for k in (5, 9)
        ),
        *(_matrix(n, m) for n, m in [(128, 128), (3, 500_000), (4, 500_000)]),
        _rolling(256, 1, _MILLION),
        _rolling(1000, 100, _MILLION),
        Workload("rolling_lz76", "ragged", lambda: inputs.ragged_windows(inputs.ragged_offsets())),
        _stream(10_000, 2000),
    ],
}
