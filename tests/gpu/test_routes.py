"""Sizes on each side of the GPU path's own limits, against the CPU path."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import dissensus as ds
from tests import reference
from tests.gpu.devices import OnDevice
from tests.kernels.test_lz76 import sequences
from tests.kernels.test_symbolize import ideas

each_type = pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])


@pytest.fixture
def gpu(cupy):
    return OnDevice(cupy)


@pytest.fixture
def same(gpu):
    def check(kernel, *arguments):
        found, expected = getattr(gpu, kernel)(*arguments), getattr(ds, kernel)(*arguments)
        error = {"e": 4e-3, "f": 8e-6, "d": 1e-12, "i": 0}[expected.dtype.char]
        assert_allclose(found, expected, rtol=error, atol=error, strict=True)

    return check


@each_type
@pytest.mark.parametrize("dim", [24, 25, 200, 1000, 1001, 2048, 17_000])
def test_teams_of_every_width_with_good_and_bad_rows_side_by_side(rng, same, dtype, dim):
    x = rng.normal(0.3, size=(6, 7, dim))
    x[0, 1], x[0, 3], x[0, 5] = 0, -x[1, 3], x[1, 5]
    x[1, 2, -1] = np.inf
    x[1, 4] *= np.finfo(dtype).smallest_normal
    x = x.astype(dtype)
    same("cosine", x[0], x[1])
    same("project", x[0], x[1])
    same("entropy", abs(x[:2]))
    same("softmax_entropy", x[:2])
    for k in (2, 3, 4, 5, 6):
        same("disagreement", *x[:k])


def test_more_axes_than_a_kernel_takes(rng, same):
    a, b = rng.normal(size=(2, 1, 3, 1, 2, 6)), rng.normal(size=(3, 1, 2, 1, 6))
    for first in (a[0], a):
        same("cosine", first, b)
        same("project", first, b)


def test_more_blocks_than_cuda_allows_are_refused(cupy):
    from dissensus.kernels.cuda.launch import BLOCK, launch

    with pytest.raises(ds.InputError, match="needs 2,147,483,648 blocks"):
        launch("cosine<float, true>", 2**31 * BLOCK, BLOCK)


@each_type
@pytest.mark.parametrize("dim", [256, 259])
def test_a_product_large_enough_for_cublas(rng, gpu, same, dtype, dim):
    a = rng.normal(size=(131, dim))
    a[3], a[4, 5] = 0, np.nan
    a[6] *= np.finfo(dtype).smallest_normal
    a = a.astype(dtype)
    same("cosine_matrix", a, a[:-2][::-1])
    out = np.empty((131, 131), np.result_type(dtype, np.float32))
    for target in (out, out.T):
        assert np.nanmax(np.abs(gpu.cosine_matrix(a, a * dtype(-3), out=target))) == 1


@pytest.mark.parametrize("dtype", ["u1", "i2", "u4", "i8"])
def test_suffixes_are_sorted_past_the_scanning_limit(rng, same, dtype):
    symbols = rng.choice(np.array([-1, 0, 1, 5]).astype(dtype), (2, 4097))
    same("lz76", symbols[:, :300])
    same("lz76", symbols)


@pytest.mark.parametrize(("window", "step"), [(4096, 700), (4097, 350), (10**9, 1), (4200, 4500)])
def test_long_windows_in_ragged_sessions(rng, same, window, step):
    offsets = np.cumsum([0, 0, 3, 5000, 0, 4097, 400])
    same("rolling_lz76", rng.integers(0, 2, offsets[-1]), window, step, offsets)


def test_long_windows_in_several_groups(rng, same, monkeypatch):
    monkeypatch.setattr("dissensus.kernels.cuda.phrases.GROUP", 96)
    monkeypatch.setattr("dissensus.kernels.cuda.phrases.MAX_SCANNED", 260)
    batch = np.array(list(sequences(rng, 300)))
    for window in (260, 261):
        same("rolling_lz76", batch, window, 19)


@each_type
def test_a_tie_falls_the_same_way_to_the_last_bit(rng, gpu, dtype):
    """Around the one threshold at which the CPU's answer turns."""
    for pair in rng.normal(1, size=(5, 2, 301)).astype(dtype):
        turn = reference.cosine(*pair) - 1e-14
        thresholds = turn + np.spacing(turn) * np.arange(-16, 17)
        expected = [ds.symbolize(pair, threshold)[1] for threshold in thresholds]
        assert set(expected) == {0, 1}
        assert [gpu.symbolize(pair, threshold)[1] for threshold in thresholds] == expected


@pytest.mark.heavy
def test_batches_that_fill_a_gpu(rng, same):
    x = rng.standard_normal((3, 100_000, 256), np.float32)
    same("disagreement", *x)
    same("project", x[0], x[1, 0])
    same("cosine_matrix", x[0, :3000], x[1, :2000])
    same("symbolize", ideas(rng, 180_000, 64, 90).astype(np.float32).reshape(-1, 180, 64))
    symbols = rng.integers(0, 8, 3_000_000)
    same("rolling_lz76", symbols)
    same("lz76", symbols.reshape(3, -1))


@pytest.mark.heavy
def test_rows_past_two_to_the_32_elements(cupy):
    rows = cupy.full(((1 << 24) + 2, 256), 1, np.float16)
    rows[-1, 64:] = 0
    assert_array_equal(cupy.asnumpy(ds.entropy(rows)[-2:]).round(4), [8, 6])
