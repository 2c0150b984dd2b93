"""Starts the kernels of vectors.cuh."""

import math
from typing import Any

import numpy as np

from dissensus import _core
from dissensus.kernels.cuda.calls import Call
from dissensus.kernels.cuda.launch import BLOCK, FLOAT_NAMES, WARP, cupy, launch, struct

# As in rows.cuh.
AXES = 4
PACK_BYTES = 16
TILE_BYTES = 4 * PACK_BYTES

FEW_POSITIONS = 5
# cuBLAS needs three more launches, and three passes over each side. The fused kernel is quicker if
# it has no more passes than that to make, or all its reading takes about as long as those launches.
FUSED_SIDE = 3
FUSED_PRODUCTS = 1 << 22


class Batch:
    """Arrays of rows, broadcast against one another, and a team of threads for each row."""

    def __init__(self, arrays: list[Any]) -> None:
        self.shape, lengths, strides = _core.broadcast(arrays)
        self.dim = arrays[0].shape[-1]
        if len(lengths) > AXES:
            whole = (*self.shape, self.dim)
            arrays = [cupy.ascontiguousarray(cupy.broadcast_to(x, whole)) for x in arrays]
            _, lengths, strides = _core.broadcast(arrays)
        self.arrays, self.count = arrays, math.prod(self.shape)
        self.real = np.dtype("d" if arrays[0].dtype == np.float64 else "f")

        self._size = size = arrays[0].dtype.itemsize
        tile = TILE_BYTES if len(arrays) > 1 else 2 * TILE_BYTES
        self._width = min(BLOCK, 1 << ((self.dim * size - 1) // tile).bit_length())
        spare = [0] * (AXES - len(lengths))
        self._header = struct(self.count, self.dim, self._width, len(lengths), *lengths, *spare)
        self._byte_steps = [self.dim * size, *(stride * size for stride in strides)]
        self.operands = [
            field
            for i, array in enumerate(arrays)
            for field in (array.data.ptr, *strides[i :: len(arrays)], *spare)
        ]

    def run(self, kernel: str, *arguments: object, detail: str = "", writes: Any = None) -> None:
        """`detail` is further template arguments. `writes` is a result that has rows too."""
        rows = self.arrays if writes is None else [*self.arrays, writes]
        packed = math.gcd(*self._byte_steps, *(x.data.ptr for x in rows)) % PACK_BYTES == 0
        name = f"{kernel}<{FLOAT_NAMES[self._size]}, {str(packed).lower()}{detail}>"
        block = self._width if self._width > WARP else BLOCK
        launch(name, self.count * self._width, block, self._header, *arguments)

    def reduce(self, call: Call, kernel: str, detail: str = "") -> Any:
        """The result of a kernel that gives one number for each row."""
        output = call.output(self.shape, self.real, self.arrays)
        self.run(kernel, struct(*self.operands), output, detail=detail)
        return call.finish(output)


def cosine(a: object, b: object, out: object) -> Any:
    with Call(out, a=a, b=b) as call:
        return Batch(call.floats()).reduce(call, "cosine")


def cosine_matrix(a: object, b: object, out: object) -> Any:
    with Call(out, a=a, b=b) as call:
        left, right = call.floats()
        _core.check_matrices(left, right)
        (n, dim), m = left.shape, len(right)
        if min(n, m) <= FUSED_SIDE or n * m * dim <= FUSED_PRODUCTS:
            return Batch([left[:, None], right]).reduce(call, "cosine")
        units, others = _unit_rows(left), _unit_rows(right)
        output = call.output((n, m), units.dtype, [])
        cupy.matmul(units, others.T, out=output)
        name, tiles = FLOAT_NAMES[output.dtype.itemsize], -(-output.nbytes // TILE_BYTES)
        launch(f"clip<{name}>", tiles, BLOCK, output, output.size)
        return call.finish(output)


def disagreement(positions: tuple[object, ...], out: object) -> Any:
    k = len(positions)
    with Call(out, **{f"position {i}": value for i, value in enumerate(positions)}) as call:
        batch = Batch(call.floats())
        if k <= FEW_POSITIONS:
            return batch.reduce(call, "disagreement", f", {k}")
        output = call.output(batch.shape, batch.real, batch.arrays)
        operands = cupy.asarray(np.array(batch.operands, np.int64))
        scratch = cupy.empty((batch.count, k), batch.real)
        batch.run("disagreement_of_many", operands, k, scratch, output)
        return call.finish(output)


def project(x: object, center: object, min_cosine: float, out: object) -> Any:
    with Call(out, x=x, center=center) as call:
        batch = Batch(call.floats())
        output = call.output((*batch.shape, batch.dim), batch.arrays[0].dtype, batch.arrays)
        batch.run("project", struct(*batch.operands), min_cosine, output, writes=output)
        return call.finish(output)


def entropy(weights: object, out: object) -> Any:
    with Call(out, weights=weights) as call:
        return Batch(call.floats()).reduce(call, "entropy", ", dissensus::cuda::Weights")


def softmax_entropy(logits: object, out: object) -> Any:
    with Call(out, logits=logits) as call:
        return Batch(call.floats()).reduce(call, "entropy", ", dissensus::cuda::Logits")


def _unit_rows(rows: Any) -> Any:
    batch = Batch([rows.astype(np.float32, order="C") if rows.dtype == np.float16 else rows])
    units = cupy.empty(rows.shape, batch.real)
    batch.run("normalize", struct(*batch.operands), units, writes=units)
    return units
