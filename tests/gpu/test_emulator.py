"""The emulator notices the faults that it is there to notice, and its arrays are like CuPy's."""

import numpy as np
import pytest

from dissensus import _core
from tests.gpu.emulator import Program

SOURCE = """
void reverse(int* values, long long wait) {
  __shared__ int staged[64];
  staged[threadIdx.x] = values[threadIdx.x];
  if (wait) __syncthreads();
  values[threadIdx.x] = staged[63 - threadIdx.x];
}
void abandon() { if (threadIdx.x) __syncthreads(); }
void diverge() {
  if (threadIdx.x % 2) __syncthreads();
  else __syncthreads();
}
void stray() { __shfl_xor_sync(3u << (threadIdx.x & 30), 0, 2); }
"""


@pytest.fixture(scope="module")
def program(cupy):
    return Program(SOURCE, [], ["reverse", "abandon", "diverge", "stray"])


def test_a_missing_barrier_gives_a_wrong_result(program):
    for wait in (0, 1):
        values = np.arange(64, dtype=np.int32)
        program.launch("reverse", (1,), (64,), [(values.ctypes.data, values.dtype), wait])
        assert (values.tolist() == list(range(63, -1, -1))) == wait


@pytest.mark.parametrize(
    ("kernel", "fault"),
    [("abandon", "never come"), ("diverge", "diverged"), ("stray", "outside its mask")],
)
def test_threads_that_cannot_meet_fail_the_launch(program, kernel, fault):
    with pytest.raises(RuntimeError, match=fault):
        program.launch(kernel, (1,), (64,), [])


@pytest.mark.parametrize(
    ("dtype", "wait"), [("i8", 1), ("f4", 1), ("i4", 1.0), ("i4", np.int32(1))]
)
def test_an_argument_of_another_type_is_refused(program, dtype, wait):
    with pytest.raises(TypeError, match="the kernel takes"):
        program.launch("reverse", (1,), (64,), [(0, np.dtype(dtype)), wait])


def test_the_core_finds_the_same_layout_in_real_cupy_arrays(cupy):
    """CuPy makes views without asking the driver anything, so they work with no GPU."""
    real = pytest.importorskip("cupy")

    def layouts(x):
        views = [x[1:, None], x[0, ::-2], x[..., 1:].T, x[:0]]
        return (
            [(v.shape, v.strides, v.data.ptr, v.data.device_id) for v in views[:3]],
            _core.broadcast([views[0], x[0]]),
            _core.broadcast(views[1:2]),
            _core.broadcast(views[3:])[0],
            [_core.takes_result(out, x.dtype, (5, 8), [x[1]]) for out in (x[0], x[1], x[2, ::-1])],
        )

    ours = cupy.empty((3, 5, 8), np.float32)
    memory = real.cuda.UnownedMemory(ours.data.ptr, ours.nbytes, ours, ours.data.device_id)
    theirs = real.ndarray(ours.shape, ours.dtype, real.cuda.MemoryPointer(memory, 0))
    assert layouts(theirs) == layouts(ours)
    assert layouts(theirs)[-1] == [True, False, False]
