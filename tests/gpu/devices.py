"""Lets tests that are written for NumPy arrays run on a GPU."""

import ctypes
import sys
from importlib import import_module

import numpy as np
from numpy.lib.array_utils import byte_bounds

import dissensus as ds


def load_cupy(device):
    """CuPy or its stand-in, which the package then uses too."""
    real = import_module("cupy")
    if device == "cuda":
        return real
    sys.modules["cupy"] = fake = import_module("tests.gpu.fake_cupy")
    try:
        import_module("dissensus.kernels.cuda")
    finally:
        sys.modules["cupy"] = real
    return fake


def upload(cupy, array):
    """A copy with the same strides, and as far from being aligned."""
    if not (array.size and array.flags.aligned and array.dtype.isnative):
        return cupy.asarray(array.astype(array.dtype.newbyteorder("="), order="C"))
    low, high = byte_bounds(array)
    padded = bytes(low % 16) + ctypes.string_at(low, high - low)
    start = cupy.asarray(np.frombuffer(padded, np.uint8)).data + (
        array.ctypes.data - low + low % 16
    )
    return cupy.ndarray(array.shape, array.dtype, start, array.strides)


class OnDevice:
    """The package, but the arrays of each call go to the device and the result comes back."""

    def __init__(self, cupy):
        self._cupy = cupy

    def __getattr__(self, name):
        if name not in import_module("dissensus.kernels.cuda").__all__:
            return getattr(ds, name)

        def call(*arguments, **options):
            moved = {key: self._moved(value) for key, value in options.items()}
            result = getattr(ds, name)(*map(self._moved, arguments), **moved)
            assert isinstance(result, self._cupy.ndarray)
            values = self._cupy.asnumpy(result)
            if "out" not in options:
                return values if values.ndim else values.item()
            assert result is moved["out"]
            options["out"][...] = values
            return options["out"]

        return call

    def _moved(self, value):
        return upload(self._cupy, np.asarray(value)) if np.ndim(value) else value
