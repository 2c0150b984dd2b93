"""How the protocols' rules are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

_F = TypeVar("_F", bound=Callable[..., Any])


def compiled(function: _F) -> _F:
    """Compiled on first use, run without the GIL, and cached wherever Numba can write.

    A cache notices changes to its own file only, so call no compiled function of another file.
    """
    try:
        return cast(_F, njit(cache=True, nogil=True)(function))
    except RuntimeError:  # A read-only install with no home, as in many containers.
        return cast(_F, njit(nogil=True)(function))
