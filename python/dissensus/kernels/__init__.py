"""Arrays in, arrays out.

Every kernel takes `threads=` (by default, all CPUs that the process may use) and `out=`. A result
with no axes is a Python number. A zero or non-finite row gives NaN, or the symbol -1.
"""

import os

from dissensus import _core
from dissensus.errors import InputError
from dissensus.kernels.hashing import encode
from dissensus.kernels.symbols import lz76, rolling_lz76, symbolize
from dissensus.kernels.vectors import (
    cosine,
    cosine_matrix,
    disagreement,
    entropy,
    project,
    softmax_entropy,
)

__all__ = [
    "cosine",
    "cosine_matrix",
    "disagreement",
    "encode",
    "entropy",
    "lz76",
    "project",
    "rolling_lz76",
    "softmax_entropy",
    "symbolize",
]

if _level := os.environ.get("DISSENSUS_ISA"):
    try:
        _core.use_level(_level.lower())
    except InputError as error:
        raise InputError(f"DISSENSUS_ISA: {error}") from None
