"""Brings what callers pass into the few layouts that the C++ core reads.

The core calls `as_floats` and `as_offsets` itself, and only for input that it cannot take as it is,
which keeps Python out of small calls.
"""

import sys
from numbers import Integral
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dissensus.errors import InputError


class DLPackArray(Protocol):
    def __dlpack__(self, /, *, stream: None = None) -> Any: ...


Array: TypeAlias = ArrayLike | DLPackArray
Floats: TypeAlias = NDArray[np.floating[Any]]
Integers: TypeAlias = NDArray[np.int32]


def as_floats(values: dict[str, object]) -> list[Floats]:
    """The values in the narrowest float type that suits all, each with contiguous rows."""
    arrays = [_as_array(name, value) for name, value in values.items()]
    types = set()
    for (name, value), array in zip(values.items(), arrays, strict=True):
        if array.dtype.kind not in "biuf":
            raise InputError(f"{name} must hold real numbers, not {array.dtype}")
        if _has_own_type(value):
            types.add(array.dtype.char)
    # Python numbers follow the arrays beside them, or one short list would double a large batch.
    if types == {"e"} and all(map(_has_own_type, values.values())):
        dtype = np.dtype("e")
    else:
        dtype = np.dtype("f" if types and types <= {"e", "f"} else "d")
    return [
        array
        if array.dtype == dtype and array.flags.aligned and array.strides[-1] == dtype.itemsize
        else np.array(array, dtype, order="C")
        for array in arrays
    ]


def as_symbols(symbols: object) -> NDArray[np.integer[Any]]:
    """A contiguous integer array whose entries are equal exactly where the symbols are."""
    if isinstance(symbols, str):
        symbols = list(map(ord, symbols))
    array = _as_array("symbols", symbols)
    if array.dtype.kind in "biu":
        return array if array.flags.c_contiguous and array.flags.aligned else array.copy()
    if isinstance(symbols, list | tuple) or array.dtype == object:
        # No NumPy type holds Python's largest integers, or both -1 and 2**63.
        exact = np.array(symbols, object)
        if all(isinstance(symbol, Integral) for symbol in exact.flat):
            return np.unique(exact, return_inverse=True)[1].reshape(exact.shape)
    raise InputError(f"symbols must be integers, not {array.dtype}")


def as_offsets(offsets: object, count: int) -> NDArray[np.int64]:
    """The bounds of sessions that together cover `count` rows."""
    array = _as_array("offsets", offsets)
    if array.dtype.kind not in "iu" or array.ndim != 1 or array.size == 0:
        raise InputError(
            f"offsets must be a flat list of integers, not {array.dtype} of shape {array.shape}"
        )
    if array[0] != 0 or array[-1] != count:
        raise InputError(
            f"offsets must run from 0 to the number of rows, {count}, "
            f"not from {array[0]} to {array[-1]}"
        )
    falls = array[1:] < array[:-1]
    if falls.any():
        at = falls.argmax() + 1
        raise InputError(f"offsets[{at}] is {array[at]}, below the {array[at - 1]} before it")
    return np.ascontiguousarray(array, np.int64)


def as_length(name: str, value: object) -> int:
    """A positive count. No array is longer than `sys.maxsize`, so any more means the same."""
    if not isinstance(value, int | np.integer) or value < 1:
        raise InputError(f"{name} must be a positive integer, not {value!r}")
    return min(int(value), sys.maxsize)


def _has_own_type(value: object) -> bool:
    while isinstance(value, list | tuple) and value:
        value = value[0]
    return type(value) not in (bool, int, float)


def _is_masked(value: Any) -> bool:
    if isinstance(value, list | tuple) and value and isinstance(value[0], np.ndarray):
        return any(map(np.ma.is_masked, value))
    return isinstance(value, np.ndarray) and bool(np.ma.is_masked(value))


def _as_array(name: str, value: Any) -> NDArray[Any]:
    try:
        if type(value) is np.ndarray:
            array = value
        elif hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
            array = np.from_dlpack(value)
        elif _is_masked(value):
            masked = np.ma.asarray(value)
            array = np.where(masked.mask, np.nan, masked.data)
        else:
            array = np.asarray(value)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(f"{name} cannot be read as an array: {error}") from error
    if array.ndim == 0:
        raise InputError(f"{name} must be an array or a list, not one {type(value).__name__}")
    return array
