"""What all kernels share: layouts, broadcasting, `out=`, threads, forks and errors."""

import multiprocessing
import re
import threading
from functools import cache, partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import dissensus as ds
from tests import reference

FLOAT_KERNELS = {
    "cosine": lambda x, **options: ds.cosine(x, x[0], **options),
    "cosine_matrix": lambda x, **options: ds.cosine_matrix(x, x[:7], **options),
    "disagreement": lambda x, **options: ds.disagreement(x, x[0], x[1], **options),
    "entropy": ds.entropy,
    "project": lambda x, **options: ds.project(x, x[0], 0.9, **options),
    "softmax_entropy": ds.softmax_entropy,
    "symbolize": ds.symbolize,
}
each_float_kernel = pytest.mark.parametrize("kernel", FLOAT_KERNELS.values(), ids=FLOAT_KERNELS)


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def layouts(x):
    yield np.asfortranarray(x)
    yield np.repeat(x, 2, axis=0)[::2]
    yield np.repeat(x, 2, axis=1)[:, ::2]
    yield np.pad(x, 1)[1:-1, 1:-1]
    yield x[::-1].copy()[::-1]
    yield x.astype(x.dtype.newbyteorder())
    yield np.frombuffer(x.tobytes(), x.dtype).reshape(x.shape)
    yield np.frombuffer(b"?" + x.tobytes(), x.dtype, offset=1).reshape(x.shape)
    yield np.ma.array(x)
    yield list(x)


@each_float_kernel
def test_layout_changes_no_result(rng, dtype, kernel):
    x = rng.random((21, 37)).astype(dtype)
    for same in layouts(x):
        assert_array_equal(kernel(same), kernel(x), strict=True)


@pytest.mark.host_only
def test_dlpack_lists_and_mixed_types(rng):
    a, b = rng.random((2, 5, 9), np.float32)
    assert_array_equal(ds.cosine(OnlyDLPack(a), OnlyDLPack(b)), ds.cosine(a, b), strict=True)
    assert ds.cosine(a.tolist(), b.tolist()).dtype == ds.cosine(a, b > 0.5).dtype == np.float64
    assert ds.project(a, b[0].tolist()).dtype == np.float32
    assert ds.cosine(a.astype(np.float16), b).dtype == np.float32
    assert ds.lz76(OnlyDLPack(np.arange(4))) == 4


@pytest.mark.host_only
def test_a_masked_value_is_missing_not_a_number():
    rows = np.ma.array([[1.0, 2], [3, 4]], mask=[[0, 0], [0, 1]])
    for given in (rows, list(rows)):
        assert np.isnan(ds.cosine(given, [1, 1])).tolist() == [False, True]


@pytest.mark.parametrize(
    ("left", "right"),
    [((), ()), ((3,), ()), ((4, 1), (3,)), ((2, 1, 3), (5, 1)), ((2, 3, 4), (2, 3, 4)), ((1,), ())],
)
def test_broadcasting(rng, left, right):
    a, b = rng.normal(size=(*left, 6)), rng.normal(size=(*right, 6))
    assert_allclose(ds.cosine(a, b), reference.cosine(a, b), strict=True)
    assert_allclose(ds.project(a, b), reference.project(a, b, 0.6), strict=True)
    assert_allclose(ds.disagreement(b, a, b), reference.disagreement(b, a, b), strict=True)


def test_empty_batches():
    empty, row = np.ones((0, 4)), np.ones(4)
    assert ds.cosine(empty, row).shape == ds.entropy(empty).shape == (0,)
    assert ds.disagreement(empty, row).shape == (0,)
    assert ds.project(empty, row).shape == (0, 4)
    assert ds.cosine_matrix(empty, [row]).shape == (0, 1)


@each_float_kernel
def test_out(rng, kernel):
    x = rng.random((21, 37), np.float32)
    expected = kernel(x)
    for out in (np.empty_like(expected), np.repeat(np.empty_like(expected), 2, axis=0)[::2]):
        assert kernel(x, out=out) is out
        assert_array_equal(out, expected)


def test_out_may_overlap_an_input(rng):
    x = rng.normal(size=(30, 37))
    expected = ds.project(x, x[0])
    assert_array_equal(ds.project(x, x[0], out=x), expected)


@cache
def large_calls():
    """One call for each way of splitting work, each large enough to be split."""
    rng = np.random.default_rng(1)
    x = rng.random((7001, 250), np.float32)
    x[::1000] = 0
    symbols = rng.integers(0, 5, 100_001)
    return [
        *(partial(kernel, x[1:]) for name, kernel in FLOAT_KERNELS.items() if name != "symbolize"),
        partial(ds.symbolize, x, 0.79),
        partial(ds.symbolize, x, 0.79, [*range(0, 7001, 77), 7001]),
        partial(ds.cosine, x[:99, None], x[:150]),
        partial(ds.lz76, symbols[1:].reshape(-1, 500)),
        partial(ds.rolling_lz76, symbols, offsets=[0, 5, 70_000, 100_001]),
        partial(ds.rolling_lz76, symbols[:700], 300),
        partial(ds.encode, [f"turn {i} of a long talk " * (i % 9) for i in range(4000)]),
    ]


def run_large_calls(threads):
    return [call(threads=threads) for call in large_calls()]


@pytest.mark.heavy
@pytest.mark.host_only
def test_threads_and_forks_change_no_bit():
    expected = run_large_calls(1)
    outcomes = [run_large_calls(threads) for threads in (None, 7)]
    with multiprocessing.get_context("fork").Pool(1) as pool:
        outcomes.append(pool.apply_async(run_large_calls, [3]).get(timeout=120))
    for results in outcomes:
        for result, wanted in zip(results, expected, strict=True):
            assert_array_equal(result, wanted)


@pytest.mark.host_only
def test_python_runs_while_a_kernel_does():
    vectors = np.random.default_rng(1).standard_normal((8000, 128), np.float32)
    out = np.full(len(vectors), -2, np.int32)
    worker = threading.Thread(
        target=ds.symbolize, args=[vectors], kwargs={"out": out, "threads": 1}
    )
    worker.start()
    seen_half_done = False
    while worker.is_alive():
        seen_half_done |= out[0] != -2 and out[-1] == -2
    assert seen_half_done


X = np.ones((3, 4), np.float32)
on_host = partial(pytest.param, marks=pytest.mark.host_only)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ds.cosine(X, np.ones((3, 5))), "(3, 4) and (3, 5) do not match"),
        (lambda: ds.project(X, np.ones((2, 4))), "(3, 4) and (2, 4) do not match"),
        (lambda: ds.disagreement(X[0], X, X[:2]), "(4,), (3, 4) and (2, 4) do not match"),
        (lambda: ds.cosine_matrix(X, X[0]), "not (3, 4) and (4,)"),
        (lambda: ds.cosine([], []), "empty last axis"),
        (lambda: ds.cosine(1, 2), "a must be an array or a list, not one int"),
        on_host(lambda: ds.cosine(X, [[1, 2], [3]]), "b cannot be read as an array"),
        (lambda: ds.cosine(X, X + 1j), "b must hold real numbers, not complex64"),
        on_host(lambda: ds.entropy(["a"]), "weights must hold real numbers"),
        (lambda: ds.disagreement(X), "two or more positions"),
        on_host(lambda: ds.disagreement(X, [None]), "position 1 must hold real numbers"),
        (lambda: ds.project(X, X, 1.5), "min_cosine must be a cosine from -1 to 1, not 1.5"),
        (lambda: ds.symbolize(X, np.nan), "threshold must be a cosine"),
        (lambda: ds.symbolize(X, "high"), "threshold must be a cosine"),
        (lambda: ds.symbolize(X[0]), "not (4,)"),
        (lambda: ds.symbolize([X], offsets=[0, 3]), "offsets need vectors of shape (n, d)"),
        (lambda: ds.symbolize(X, offsets=[0, 2]), "from 0 to the number of rows, 3"),
        (lambda: ds.symbolize(X, offsets=[0, 9, 3]), "offsets[2] is 3, below the 9"),
        (lambda: ds.symbolize(X, offsets=[0.0, 3.0]), "offsets must be a flat list of integers"),
        (lambda: ds.lz76([0.5, 1]), "symbols must be integers, not float64"),
        (lambda: ds.rolling_lz76([1], window=0), "window must be a positive integer"),
        (lambda: ds.rolling_lz76([1], step=1.5), "step must be a positive integer"),
        (lambda: ds.rolling_lz76([[1]], offsets=[0, 1]), "offsets need flat symbols"),
        (lambda: ds.encode("one text"), "texts must be a list of str, not str"),
        (lambda: ds.encode({"content": "hi"}), "texts must be a list of str, not dict"),
        (lambda: ds.encode(["a", None]), "texts[1] is NoneType, not str"),
        (lambda: ds.cosine(X, X, threads=0), "threads must be a positive integer"),
        on_host(lambda: ds.cosine(X, X, out=[0, 0, 0]), "out must be a NumPy array"),
        (lambda: ds.cosine(X, X, out=X), "out has shape (3, 4), but the result has shape (3,)"),
        (lambda: ds.cosine(X, X, out=np.ones(3)), "out has dtype float64"),
        (lambda: ds.cosine(X, X, out=np.broadcast_to(X[0, 0], 3)), "out is read-only"),
    ],
)
def test_errors_name_the_cause(call, message):
    with pytest.raises(ds.InputError, match=re.escape(message)):
        call()
