"""Devices, streams and other libraries' arrays. tests/kernels checks the values."""

import re
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import dissensus as ds

X = np.random.default_rng(76).random((40, 24), np.float32)
SYMBOLS = (X * 3).astype(np.int16)

CALLS = {
    "cosine": lambda to, **options: ds.cosine(to(X), to(X[0]), **options),
    "cosine_matrix": lambda to, **options: ds.cosine_matrix(to(X), to(X[:7]), **options),
    "disagreement": lambda to, **options: ds.disagreement(*map(to, (X, X[0], X[1])), **options),
    "entropy": lambda to, **options: ds.entropy(to(X), **options),
    "lz76": lambda to, **options: ds.lz76(to(SYMBOLS), **options),
    "project": lambda to, **options: ds.project(to(X), to(X[0]), 0.9, **options),
    "rolling_lz76": lambda to, **options: ds.rolling_lz76(to(SYMBOLS), 8, 2, **options),
    "softmax_entropy": lambda to, **options: ds.softmax_entropy(to(X), **options),
    "symbolize": lambda to, **options: ds.symbolize(to(X.reshape(2, 20, 24)), **options),
}
each_call = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)


class DLPack:
    """As JAX does, it lets NumPy copy it to the host."""

    def __init__(self, array):
        self.array, self.streams = array, []
        self.__dlpack_device__ = array.__dlpack_device__

    def __dlpack__(self, **options):
        self.streams.append(options["stream"])
        return self.array.__dlpack__(**options)

    def __array__(self, dtype=None, copy=None):
        raise AssertionError("copied to the host")


class Interface:
    def __init__(self, array, read_only=False):
        self.array, interface = array, array.__cuda_array_interface__
        self.__cuda_array_interface__ = interface | {"data": (interface["data"][0], read_only)}


@pytest.fixture
def log(cupy):
    if not hasattr(cupy, "log"):
        pytest.skip("only the emulator records what it is asked to do")
    cupy.log.clear()
    return cupy.log


@pytest.fixture
def second_gpu(cupy):
    if cupy.cuda.runtime.getDeviceCount() < 2:
        pytest.skip("needs two GPUs")
    return cupy.cuda.Device(1)


def assert_same(cupy, result, expected):
    assert isinstance(result, cupy.ndarray)
    assert_allclose(cupy.asnumpy(result), expected, rtol=0, atol=4e-6, strict=True)


def test_there_is_a_gpu(cupy, request):
    if request.config.getoption("device") != "cuda":
        pytest.skip("emulated: nothing in this run touches a GPU")
    assert cupy.cuda.runtime.getDeviceCount() > 0


@each_call
@pytest.mark.parametrize("kind", [DLPack, Interface])
def test_another_librarys_arrays(cupy, call, kind):
    expected = call(np.asarray)
    assert_same(cupy, call(lambda x: kind(cupy.asarray(x))), expected)
    out = kind(cupy.empty(expected.shape, expected.dtype))
    assert call(cupy.asarray, out=out) is out
    assert_same(cupy, out.array, expected)


@each_call
@pytest.mark.parametrize("library", ["torch", "jax.numpy"])
def test_pytorch_and_jax(cupy, request, monkeypatch, call, library):
    if request.config.getoption("device") != "cuda":
        pytest.skip("needs a GPU")
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    xp = pytest.importorskip(library)
    assert_same(cupy, call(lambda x: xp.from_dlpack(cupy.asarray(x))), call(np.asarray))


@each_call
def test_a_call_is_one_launch_on_the_current_stream_and_waits_for_nothing(cupy, log, call):
    def to(x):
        array = cupy.asarray(x)
        log.clear()
        return array

    with cupy.cuda.Stream(non_blocking=True) as stream:
        call(to)
    ((kernel, _, used),) = log
    assert (kernel.startswith("dissensus::"), used) == (True, stream)


def test_a_producer_is_told_the_stream(cupy):
    with cupy.cuda.Stream(non_blocking=True) as stream:
        weights = DLPack(cupy.asarray(X))
        assert_same(cupy, ds.entropy(weights), ds.entropy(X))
    assert weights.streams == [stream.ptr]


@pytest.mark.parametrize("kind", [DLPack, Interface])
def test_another_librarys_memory_is_done_with_when_a_call_returns(cupy, log, kind):
    x, out = cupy.asarray(X), cupy.empty(len(X), X.dtype)
    for weights, target in [(kind(x), out), (x, kind(out))]:
        ds.entropy(weights, out=target)
        assert log[-1][0] == "synchronize"


@each_call
@pytest.mark.parametrize("kind", [lambda array: array, DLPack, Interface])
def test_the_work_is_done_where_the_arrays_are(cupy, second_gpu, call, kind):
    def to(x):
        with second_gpu:
            return kind(cupy.asarray(x))

    result = call(to)
    assert (result.data.device_id, cupy.cuda.Device().id) == (1, 0)
    with second_gpu:
        assert_same(cupy, result, call(np.asarray))


@pytest.mark.parametrize("kind", [lambda array: array, DLPack, Interface])
def test_two_gpus_are_refused(cupy, second_gpu, kind):
    with second_gpu:
        there = kind(cupy.asarray(X))
    with pytest.raises(ds.InputError, match="a is on GPU 0, but b is on GPU 1"):
        ds.cosine(cupy.asarray(X), there)
    with pytest.raises(ds.InputError, match="x is on GPU 0, but out is on GPU 1"):
        ds.project(cupy.asarray(X), cupy.asarray(X), out=there)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: ds.cosine(x, X), "a is on a GPU, but b is not"),
        (lambda x: ds.cosine_matrix(X, DLPack(x)), "b is on a GPU, but a is not"),
        (lambda x: ds.project(Interface(x), [1] * 24), "x is on a GPU, but center is not"),
        (lambda x: ds.disagreement(X, X, x), "position 2 is on a GPU, but position 0 is not"),
        (lambda x: ds.project(x, x, out=X), "x is on a GPU, but out is not"),
        (lambda x: ds.project(X, X, out=x), "out is on a GPU, but the input is on the CPU"),
        (lambda x: ds.project(x, x, out=Interface(x, read_only=True)), "out is read-only"),
        (lambda x: ds.symbolize(X, offsets=DLPack(x)), "it is on a GPU, and this call runs on"),
        (lambda x: ds.symbolize([DLPack(x[0]), DLPack(x[1])]), "stack them into one"),
        (lambda x: ds.Codebook(24).assign(DLPack(x)), "it is on a GPU, and this call runs on"),
        (lambda x: ds.entropy(x[0, 0]), "weights must be an array or a list, not one"),
    ],
)
def test_errors_name_the_cause(cupy, call, message):
    with pytest.raises(ds.InputError, match=re.escape(message)):
        call(cupy.asarray(X))


def test_a_result_with_no_axes_stays_on_the_device(cupy):
    assert_same(cupy, ds.entropy(cupy.asarray(X[0])), np.float32(ds.entropy(X[0])))


def test_mixed_types(cupy):
    for a, b in [(X, X.astype(np.float16)), (X, SYMBOLS + 1), (X.astype(float), X > 0.2)]:
        assert_same(cupy, ds.cosine(cupy.asarray(a), cupy.asarray(b)), ds.cosine(a, b))


def test_out_may_be_an_input(cupy):
    x = cupy.asarray(X)
    assert ds.project(x, x[0], 0.9, out=x) is x
    assert_same(cupy, x, ds.project(X, X[0], 0.9))


def test_offsets_may_be_on_either_side(cupy):
    offsets, symbols = np.array([0, 0, 7, 33, 40], np.int32), SYMBOLS[:, 0]
    for given in (offsets.tolist(), offsets, cupy.asarray(offsets), DLPack(cupy.asarray(offsets))):
        found = cupy.asnumpy(ds.symbolize(cupy.asarray(X), 0.8, given))
        assert_array_equal(found, ds.symbolize(X, 0.8, offsets))
        found = cupy.asnumpy(ds.rolling_lz76(cupy.asarray(symbols), 8, 3, given))
        assert_array_equal(found, ds.rolling_lz76(symbols, 8, 3, offsets))


def test_without_cupy_a_gpu_array_names_the_extra():
    program = """
import sys, types, dissensus as ds
ds.cosine([1], [1]), ds.lz76("a")
assert "cupy" not in sys.modules
sys.modules["cupy"] = None
try:
    ds.entropy(types.SimpleNamespace(__cuda_array_interface__={}))
except ds.MissingExtraError as error:
    print(error)
"""
    assert "'.[gpu]'" in subprocess.check_output([sys.executable, "-c", program], text=True)
