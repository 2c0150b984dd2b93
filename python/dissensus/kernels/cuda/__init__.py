"""The kernels for arrays on a GPU. The core checks the scalar arguments, and calls these."""

from dissensus.kernels.cuda.phrases import lz76, rolling_lz76
from dissensus.kernels.cuda.symbols import symbolize
from dissensus.kernels.cuda.vectors import (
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
    "entropy",
    "lz76",
    "project",
    "rolling_lz76",
    "softmax_entropy",
    "symbolize",
]
