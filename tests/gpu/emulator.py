"""Builds kernels for the host with shim.hpp, and passes them arguments as CuPy would."""

import ctypes
import subprocess
import tempfile
from pathlib import Path

import numpy as np

SHIM = Path(__file__).with_name("shim.hpp")
# A misaligned pack or an index past an array's end stops the process.
FLAGS = "-std=c++20 -Og -shared -fPIC -ffp-contract=off -fno-strict-aliasing -fcf-protection=none "
FLAGS += (
    "-fsanitize=alignment,bounds -fsanitize-undefined-trap-on-error -fvisibility-inlines-hidden"
)


class Program:
    def __init__(self, source, options, names):
        entries = "".join(
            f'extern "C" {{ auto run_{i} = shim::Entry<{name}>::run;\n'
            f"auto parameters_{i} = shim::Entry<{name}>::parameters(); }}\n"
            for i, name in enumerate(names)
        )
        includes = [option for option in options if option.startswith("-I")]
        with tempfile.TemporaryDirectory() as folder:
            library = f"{folder}/kernels.so"
            command = ["g++", *FLAGS.split(), "-fno-gnu-unique", *includes, "-include", SHIM]
            command += ["-xc++", "-", "-o", library]
            subprocess.run(command, input=source + entries, text=True, check=True)
            self._library = ctypes.CDLL(library)
        self._library.launch.restype = ctypes.c_char_p
        self._names = list(names)

    def launch(self, name, grid, block, arguments):
        """An argument is a Python number, a struct, or the (address, dtype) of a device array."""
        number = self._names.index(name)
        (blocks,), (threads,) = grid, block
        assert 0 < blocks < 2**31
        assert threads in (32, 64, 128, 256)
        wanted = ctypes.c_char_p.in_dll(self._library, f"parameters_{number}").value.decode()
        values = [_packed(*pair) for pair in zip(arguments, wanted.split(), strict=True)]
        fault = self._library.launch(
            ctypes.c_void_p.in_dll(self._library, f"run_{number}"),
            blocks,
            threads,
            (ctypes.c_void_p * len(values))(*(value.ctypes.data for value in values)),
            "double" not in name,
        )
        if fault:
            raise RuntimeError(f"{name}: {fault.decode()}")


def _packed(argument, wanted):
    """CUDA would read the bytes of any argument as the parameter's type, without a word."""
    if isinstance(argument, tuple):
        address, dtype = argument
        value, given = np.array(address, np.uintp), f"*{_described(dtype)}"
    else:
        # As `_pointer` in cupy/cuda/function.pyx: int is int64, and float is float64.
        value = np.asarray(argument)
        assert value.size == 1
        given = _described(value.dtype)
    if given != wanted and not (wanted == "*" and given.startswith("*")):
        raise TypeError(f"the kernel takes {wanted}, and was given {given}")
    return value


def _described(dtype):
    return f"{'i' if dtype.kind in 'biu' else dtype.kind}{dtype.itemsize}"
