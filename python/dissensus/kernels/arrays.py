"""Brings what callers pass into the few layouts that the C++ core reads.

The core calls these itself, and only for input that it cannot take as it is, which keeps Python out
of small calls. The GPU path follows the same rules.
"""

import sys
from collections.abc import Callable
from numbers import Integral
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dissensus.errors import InputError


class DLPackArray(Protocol):
    def __dlpack__(self, /, *, stream: None = None) -> Any: ...


class CudaArray(Protocol):
    @property
    def __cuda_array_interface__(self) -> dict[str, Any]: ...


Array: TypeAlias = ArrayLike | DLPackArray | CudaArray
Floats: TypeAlias = NDArray[np.floating[Any]]
Integers: TypeAlias = NDArray[np.int32]


_SEQUENCES = (list, tuple)  # A union would be built anew on each call.
_DLPACK_CUDA = (2, 13)  # Device memory, and managed memory.


def on_gpu(value: Any) -> bool:
    if not hasattr(value, "__dlpack_device__"):
        return hasattr(value, "__cuda_array_interface__")
    try:
        return value.__dlpack_device__()[0] in _DLPACK_CUDA
    except (BufferError, RuntimeError, TypeError, ValueError):
        return False  # It is on several devices, or none. NumPy may still read it, or say why not.


def as_floats(values: dict[str, object]) -> list[Floats]:
    """The values in the narrowest float type that suits all, each with contiguous rows."""
    arrays = [read(name, value, _on_host) for name, value in values.items()]
    dtype = float_type(values, arrays)
    return [
        array
        if array.dtype == dtype and array.flags.aligned and array.strides[-1] == dtype.itemsize
        else np.array(array, dtype, order="C")
        for array in arrays
    ]


def float_type(values: dict[str, object], arrays: list[Any]) -> np.dtype[Any]:
    """The narrowest float type that suits all the values, which have been read as `arrays`."""
    types = set()
    for (name, value), array in zip(values.items(), arrays, strict=True):
        if array.dtype.kind not in "biuf":
            raise InputError(f"{name} must hold real numbers, not {array.dtype}")
        if _has_own_type(value):
            types.add(array.dtype.char)
    # Python numbers follow the arrays beside them, or one short list would double a large batch.
    if types == {"e"} and all(map(_has_own_type, values.values())):
        return np.dtype("e")
    return np.dtype("f" if types and types <= {"e", "f"} else "d")


def as_symbols(symbols: object) -> NDArray[np.integer[Any]]:
    """A contiguous integer array whose entries are equal exactly where the symbols are."""
    if isinstance(symbols, str):
        symbols = list(map(ord, symbols))
    array = read("symbols", symbols, _on_host)
    if array.dtype.kind in "biu":
        return array if array.flags.c_contiguous and array.flags.aligned else array.copy()
    if isinstance(symbols, _SEQUENCES) or array.dtype == object:
        # No NumPy type holds Python's largest integers, or both -1 and 2**63.
        exact = np.array(symbols, object)
        if all(isinstance(symbol, Integral) for symbol in exact.flat):
            return np.unique(exact, return_inverse=True)[1].reshape(exact.shape)
    raise not_symbols(array)


def not_symbols(array: Any) -> InputError:
    return InputError(f"symbols must be integers, not {array.dtype}")


def as_offsets(offsets: object, count: int) -> NDArray[np.int64]:
    """The bounds of sessions that together cover `count` rows."""
    array = read("offsets", offsets, _on_host)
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


def read(name: str, value: object, reader: Callable[[Any], NDArray[Any]]) -> NDArray[Any]:
    """`reader(value)`, which must be an array with at least one axis."""
    try:
        array = reader(value)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(f"{name} cannot be read as an array: {error}") from error
    if array.ndim == 0:
        raise InputError(f"{name} must be an array or a list, not one {type(value).__name__}")
    return array


def _first_item(value: object) -> object:
    while isinstance(value, _SEQUENCES) and value:
        value = value[0]
    return value


def _has_own_type(value: object) -> bool:
    return type(_first_item(value)) not in (bool, int, float)


def _is_masked(value: Any) -> bool:
    if isinstance(value, _SEQUENCES) and value and isinstance(value[0], np.ndarray):
        return any(map(np.ma.is_masked, value))
    return isinstance(value, np.ndarray) and bool(np.ma.is_masked(value))


def _on_host(value: Any) -> NDArray[Any]:
    if type(value) is np.ndarray:
        return value
    # NumPy would copy a JAX array from its GPU without a word.
    if type(first := _first_item(value)) not in (float, int, np.ndarray) and on_gpu(first):
        if first is value:
            raise TypeError("it is on a GPU, and this call runs on the CPU")
        raise TypeError("it is a list of arrays on a GPU; stack them into one")
    if hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
        return np.from_dlpack(value)
    if _is_masked(value):
        masked = np.ma.asarray(value)
        return np.where(masked.mask, np.nan, masked.data)
    return np.asarray(value)
