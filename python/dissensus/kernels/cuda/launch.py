"""Compiles the kernels in csrc/kernels/cuda, each on its first use, and starts them."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dissensus import _core
from dissensus.errors import InputError, import_extra

cupy: Any = import_extra("cupy", "gpu")

# As in level.cuh and team.cuh.
WARP = 32
BLOCK = 256

# Broadcasting can ask for more, with a result that still fits in memory.
MAX_BLOCKS = 2**31 - 1

FLOAT_NAMES = {2: "dissensus::Half", 4: "float", 8: "double"}
INCLUDE = Path(_core.__file__).with_name("include")
# A fused multiply-add would make the careful sums differ from the CPU's.
OPTIONS = ("--std=c++20", "--fmad=false", f"-I{INCLUDE}")


@cache
def source() -> str:
    """CuPy keeps compiled kernels on disk by their source, so it must change when a header does."""
    headers = sorted(path for path in INCLUDE.rglob("*") if path.is_file())
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in headers)).hexdigest()
    names = ["leaders", "phrases", "vectors"]
    return f"// {digest}\n" + "".join(f'#include "kernels/cuda/{name}.cuh"\n' for name in names)


def launch(kernel: str, threads: int, block: int, *arguments: object) -> None:
    """Start at least that many threads, on the current device and stream."""
    blocks = -(-threads // block)
    if blocks > MAX_BLOCKS:
        raise InputError(
            f"this call needs {blocks:,} blocks of GPU threads, and CUDA allows {MAX_BLOCKS:,}: "
            "split the batch"
        )
    if blocks:
        _compiled(f"dissensus::cuda::{kernel}")((blocks,), (block,), arguments)


def struct(*fields: int) -> NDArray[np.void]:
    """A struct of 64-bit fields. CuPy passes a NumPy array of one element by value."""
    return np.array(fields, np.int64).view(f"V{8 * len(fields)}")


@cache
def _compiled(name: str) -> Any:
    module = cupy.RawModule(code=source(), options=OPTIONS, name_expressions=(name,))
    return module.get_function(name)
