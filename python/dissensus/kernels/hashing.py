"""The built-in encoder."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from dissensus import _core


def encode(
    texts: Iterable[str], *, out: NDArray[np.float32] | None = None, threads: int | None = None
) -> NDArray[np.float32]:
    """A unit vector of 256 components for each text, from its hashed words and word pairs.

    It needs no model, ignores case and punctuation, and gives the same bits on every platform.
    Every text without words gets the same vector, so a blank turn reads as a repeat.

    >>> first, second = encode(["Ship it on Friday.", "SHIP IT, on friday"])
    >>> bool((first == second).all())
    True
    """
    return _core.encode(texts, out, threads)
