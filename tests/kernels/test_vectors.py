"""The float kernels against the float64 reference."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import dissensus as ds
from tests import reference

# Around every vector width and every unrolled multiple of it.
DIMS = [1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 100, 256, 385]
BAD_VALUES = [np.nan, np.inf, -np.inf]


def assert_close(actual, expected, dtype):
    assert_allclose(actual, expected, rtol=0, atol=1e-13 if dtype is np.float64 else 4e-6)


def test_cosine(rng, dtype):
    for dim in [*DIMS, 5000]:
        a, b = rng.normal(0.3, size=(2, 19, dim)).astype(dtype)
        assert_close(ds.cosine(a, b), reference.cosine(a, b), dtype)


def test_cosine_of_equal_rows_is_one_and_never_beyond(rng, dtype):
    a = rng.normal(size=(500, 100)).astype(dtype)
    assert (ds.cosine(a, a) == 1).all()
    for factor in (3, -7):
        assert np.abs(ds.cosine(a, a * dtype(factor))).max() == 1
        assert np.abs(ds.cosine_matrix(a, a * dtype(factor))).max() == 1
        assert np.abs(ds.cosine_matrix(a[:9], a * dtype(factor))).max() <= 1


def test_rounding_does_not_pile_up_along_a_long_row():
    a = np.full(2_000_000, 0.1, np.float32)
    b = np.concatenate([a[:1_000_000], np.zeros(1_000_000, np.float32)])
    assert ds.cosine(a, b) == pytest.approx(math.sqrt(0.5), abs=1e-5)
    assert ds.entropy(a + b) == pytest.approx(math.log2(3e6) - 2 / 3, abs=1e-4)


def test_every_half_precision_number_is_read_exactly():
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    halves = halves[np.isfinite(halves)].reshape(-1, 32)
    assert_array_equal(ds.project(halves, np.ones(32, np.float16), -1), halves)


@pytest.mark.parametrize(
    ("n", "m"), [(1, 70), (70, 1), (2, 3), (5, 131), (67, 9), (9, 460), (97, 101)]
)
def test_cosine_matrix(rng, dtype, n, m):
    for dim in [1, 3, 17, 64, 100]:
        a, b = (rng.normal(0.3, size=(rows, dim)).astype(dtype) for rows in (n, m))
        a[n // 2] *= n == 1
        b[m // 3, 0] += 0 if m == 1 else np.inf
        assert_close(ds.cosine_matrix(a, b), reference.cosine_matrix(a, b), dtype)


@pytest.mark.parametrize("k", [2, 3, 4, 5, 6, 7, 11])
def test_disagreement(rng, dtype, k):
    for dim in [1, 7, 32, 33]:
        positions = rng.normal(0.5, size=(k, 17 if k < 6 else 3, dim)).astype(dtype)
        assert_close(ds.disagreement(*positions), reference.disagreement(*positions), dtype)


@pytest.mark.parametrize("camps", [[3], [2, 1], [1, 1, 1], [3, 2], [4, 2, 1], [1] * 8])
def test_disagreement_of_camps_is_the_entropy_of_the_split(dtype, camps):
    positions = np.repeat(np.eye(len(camps), 40, dtype=dtype), camps, axis=0)
    assert_close(ds.disagreement(*positions), reference.entropy(camps), dtype)


def test_agreement_is_exactly_zero(rng, dtype):
    x = rng.normal(size=(40, 100)).astype(dtype)
    for k in range(2, 9):
        assert not ds.disagreement(*[x] * k).any()


@pytest.mark.parametrize("min_cosine", [-0.3, 0, 0.6, 0.99, 1])
def test_project(rng, dtype, min_cosine):
    for dim in DIMS[2:]:
        x, center = rng.normal(size=(2, 18, dim)).astype(dtype)
        x[::3] += center[::3] * 2
        result = ds.project(x, center, min_cosine)
        assert result.dtype == dtype
        expected = reference.project(x, center, min_cosine)
        assert_allclose(result, expected, atol={2: 8e-3, 4: 3e-5, 8: 1e-12}[x.itemsize])


def test_project_leaves_rows_inside_the_cone_untouched(rng, dtype):
    x = rng.normal(5, size=(20, 37)).astype(dtype)
    assert_array_equal(ds.project(x, np.ones(37, dtype)), x)


@pytest.mark.parametrize("tilt", [0, 1e-9, 1e-7, 1e-5, 1e-3, 0.1])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_project_lands_on_the_rim_from_opposite_the_centre(rng, dtype, tilt):
    center = rng.normal(size=50).astype(dtype)
    x = (-3 * center + tilt * rng.normal(size=(9, 50))).astype(dtype)
    result = ds.project(x, center)
    assert_close(reference.cosine(result, center), 0.6, dtype)
    assert_allclose(np.linalg.norm(result, axis=1), np.linalg.norm(x, axis=1), rtol=1e-5)


def test_project_from_exactly_opposite_leans_to_the_weakest_coordinate():
    assert_allclose(ds.project([-5, 0, 0], [1, 0, 0]), [3, 4, 0])
    assert_allclose(ds.project([-2], [1]), [2])


def test_entropies(rng, dtype):
    for dim in [*DIMS, 5000]:
        weights = rng.exponential(size=(18, dim)).astype(dtype)
        weights[:, 1::3] = 0
        assert_close(ds.entropy(weights), reference.entropy(weights), dtype)
        logits = (rng.normal(size=(18, dim)) * np.geomspace(0.01, 500, 18)[:, None]).astype(dtype)
        logits[::2, 1::3] = -np.inf
        assert_close(ds.softmax_entropy(logits), reference.softmax_entropy(logits), dtype)


def test_a_certain_outcome_has_no_entropy(dtype):
    for dim in (3, 100):
        assert not ds.entropy(np.eye(dim, dtype=dtype) * 7).any()
        assert not ds.softmax_entropy(np.eye(dim, dtype=dtype) * 5000).any()


@pytest.mark.parametrize(
    ("dtype", "scale"),
    [(np.float32, s) for s in (1e-42, 1e-30, 1e-10, 1e10, 1e30, 5e37)]
    + [(np.float64, s) for s in (1e-320, 1e-200, 1e-30, 1e30, 1e200, 1e307)]
    + [(np.float16, s) for s in (1e-6, 1e4)],
)
def test_huge_and_tiny_values(rng, dtype, scale):
    a, b, c = rng.uniform(-0.5, 1, size=(3, 100, 20))
    a, b, c = (a * scale).astype(dtype), b.astype(dtype), (c * scale).astype(dtype)
    assert_close(ds.cosine_matrix(a, c), reference.cosine_matrix(a, c), dtype)
    a, b, c = a[:9], b[:9], c[:9]
    assert_close(ds.cosine(a, b), reference.cosine(a, b), dtype)
    assert_close(ds.cosine_matrix(b, c), reference.cosine_matrix(b, c), dtype)
    assert_close(ds.disagreement(a, b, c), reference.disagreement(a, b, c), dtype)
    assert_close(ds.entropy(abs(a)), reference.entropy(abs(a)), dtype)
    assert_close(ds.softmax_entropy(a), reference.softmax_entropy(a), dtype)
    error = np.abs(ds.project(a, c) - reference.project(a, c, 0.6)).max()
    assert error <= 20 * np.finfo(dtype).eps.item() * scale + np.finfo(dtype).smallest_subnormal


@pytest.mark.parametrize("dim", [3, 37])
@pytest.mark.parametrize("bad", [0, *BAD_VALUES])
def test_a_bad_row_gives_nan_and_spares_its_neighbours(rng, dtype, dim, bad):
    good = rng.uniform(0.1, 1, size=(20, dim)).astype(dtype)
    rows = good.copy()
    rows[3, 0 if bad else slice(None)] = rows[18, -1 if bad else slice(None)] = bad
    results = [
        ds.cosine(rows, good),
        ds.cosine(good, rows),
        ds.disagreement(good, rows, good),
        ds.disagreement(*[good] * 6, rows),
        ds.entropy(rows),
        *ds.cosine_matrix(good, rows),
        *ds.project(rows, good).T,
        *ds.project(good, rows, -1).T,
    ]
    if bad not in (0, -np.inf):
        results.append(ds.softmax_entropy(rows))
    for result in results:
        assert np.flatnonzero(np.isnan(result)).tolist() == [3, 18]


@pytest.mark.parametrize("dim", [2, 40])
def test_weights_and_logits_that_are_no_distribution(dim):
    assert math.isnan(ds.entropy([-1] + [5] * dim))
    assert math.isnan(ds.entropy([-1] * dim))
    assert math.isnan(ds.softmax_entropy([-np.inf] * dim))


@pytest.mark.heavy
@pytest.mark.parametrize(("dim", "shift"), [(256, 0), (256, 1), (250, 0)])
def test_a_projection_too_large_for_the_cache(rng, dtype, dim, shift):
    few = rng.normal(0.3, size=(50, dim)).astype(dtype)
    few[7], few[8] = 0, 1
    copies = (33 << 20) // few.nbytes + 1
    out = np.empty(copies * few.size + shift, dtype)[shift:].reshape(copies, *few.shape)
    center = np.ones(dim, dtype)
    ds.project(np.tile(few, (copies, 1, 1)), center, out=out)
    assert_array_equal(out[[0, copies // 2, -1]], [ds.project(few, center)] * 3)
