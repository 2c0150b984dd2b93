"""What every call on a GPU does: find the device, view the arrays, place the result."""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from dissensus import _core
from dissensus.errors import InputError
from dissensus.kernels.arrays import as_offsets, float_type, not_symbols, on_gpu, read
from dissensus.kernels.cuda.launch import cupy, struct


class Call:
    """Within it, the device that holds the arguments is the current one."""

    def __init__(self, out: object, **values: object) -> None:
        self._values, self._out = values, out
        named = values if out is None else values | {"out": out}
        self._foreign = not all(isinstance(value, cupy.ndarray) for value in named.values())
        self._device = cupy.cuda.Device(_common_device(named))

    def __enter__(self) -> Self:
        self._device.__enter__()
        return self

    def __exit__(self, *error: object) -> None:
        try:
            # Another library knows nothing of our stream. It could read `out` too early, or give
            # an argument's memory to something else while the kernel is still reading it.
            if self._foreign:
                cupy.cuda.get_current_stream().synchronize()
        finally:
            self._device.__exit__(*error)

    def floats(self) -> list[Any]:
        """The arguments in one float type, each with contiguous rows."""
        arrays = [read(name, value, _view) for name, value in self._values.items()]
        dtype = float_type(self._values, arrays)
        return [
            array
            if array.dtype == dtype and array.strides[-1] == dtype.itemsize
            else array.astype(dtype, order="C")
            for array in arrays
        ]

    def symbols(self) -> Any:
        array = read("symbols", self._values["symbols"], _view)
        if array.dtype.kind not in "biu" and array.size:
            raise not_symbols(array)
        return cupy.ascontiguousarray(array)

    def output(self, shape: Sequence[int], dtype: DTypeLike, inputs: Sequence[Any]) -> Any:
        """Where to write: `out` if it is contiguous and overlaps no input, or else a new array."""
        if self._out is not None:
            self._target = _writable_view(self._out)
            if _core.takes_result(self._target, np.dtype(dtype), shape, inputs):
                return self._target
        return cupy.empty(tuple(shape), dtype)

    def finish(self, output: Any) -> Any:
        if self._out is None:
            return output
        if output is not self._target:
            cupy.copyto(self._target, output)
        return self._out


class Sessions:
    """The stretches of a flat array, as the struct of that name in level.cuh."""

    def __init__(self, count: int, longest: int, offsets: NDArray[np.int64] | None = None) -> None:
        self.count, self.longest, self._offsets = count, longest, offsets
        self._uploaded = None

    @classmethod
    def of(cls, shape: Sequence[int], offsets: object) -> Self:
        """Along the last axis of `shape`. Offsets shape the launch, so the host reads them."""
        if offsets is None:
            return cls(math.prod(shape[:-1]), shape[-1])
        if on_gpu(offsets):
            with cupy.cuda.Device(_common_device({"offsets": offsets})):
                offsets = cupy.asnumpy(read("offsets", offsets, _view))
        bounds = as_offsets(offsets, shape[-1])
        return cls(len(bounds) - 1, int(np.diff(bounds).max(initial=0)), bounds)

    @property
    def total(self) -> int:
        return self.count * self.longest if self._offsets is None else int(self._offsets[-1])

    def bounds(self) -> NDArray[np.int64]:
        return np.arange(self.count + 1) * self.longest if self._offsets is None else self._offsets

    def every(self, step: int) -> "Sessions":
        """The sessions of a result that has an entry for each `step` of ours."""
        if step == 1:
            return self
        ragged = self._offsets is not None
        offsets = np.append(0, np.cumsum(np.diff(self.bounds()) // step)) if ragged else None
        return Sessions(self.count, self.longest // step, offsets)

    def argument(self) -> NDArray[np.void]:
        """Valid while this object lives."""
        if self._offsets is None:
            return struct(0, self.count, self.longest)
        if self._uploaded is None:
            self._uploaded = cupy.asarray(self._offsets)
        return struct(self._uploaded.data.ptr, self.count, self.longest)


def _common_device(values: dict[str, Any]) -> int | None:
    """None if no value has memory to say where it is."""
    found: dict[int, str] = {}
    for name, value in values.items():
        if isinstance(value, cupy.ndarray):
            found.setdefault(value.data.device_id, name)
        elif not on_gpu(value):
            other = next(other for other in values if on_gpu(values[other]))
            raise InputError(f"{other} is on a GPU, but {name} is not: move one of them")
        elif hasattr(value, "__dlpack_device__"):
            found.setdefault(value.__dlpack_device__()[1], name)
        elif address := value.__cuda_array_interface__["data"][0]:
            found.setdefault(cupy.cuda.runtime.pointerGetAttributes(address).device, name)
    if len(found) > 1:
        places = (f"{name} is on GPU {device}" for device, name in found.items())
        raise InputError(f"{', but '.join(places)}: move them to one")
    return next(iter(found), None)


def _view(value: Any) -> Any:
    """Neither protocol copies, and both make the current stream wait for the array's producer."""
    if isinstance(value, cupy.ndarray):
        return value
    return cupy.from_dlpack(value) if hasattr(value, "__dlpack_device__") else cupy.asarray(value)


def _writable_view(out: Any) -> Any:
    try:
        array = _view(out)
        # CuPy has no read-only arrays, and drops the flag of one that is, such as JAX's.
        interface = None if array is out else getattr(out, "__cuda_array_interface__", None)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(f"out cannot be written to: {error}") from error
    repeats = any(n > 1 and not step for n, step in zip(array.shape, array.strides, strict=True))
    if (interface and interface["data"][1]) or (repeats and array.size):
        raise InputError("out is read-only")
    return array
