"""How the protocols' rules are compiled."""

import os
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

_F = TypeVar("_F", bound=Callable[..., Any])


def compiled(function: _F) -> _F:
    """Compiled on first use, run without the GIL, and cached wherever Numba can write.

    A cache notices changes to its own file only, so call no compiled function of another file.
    """
    # With no home, Numba would keep its cache in a folder named "~" in the working directory.
    cache = os.path.expanduser("~") != "~" or "NUMBA_CACHE_DIR" in os.environ  # noqa: PTH111
    try:
        return cast(_F, numba.njit(cache=cache, nogil=True)(function))
    except RuntimeError:  # Nowhere to write, as in many containers.
        return cast(_F, numba.njit(nogil=True)(function))
