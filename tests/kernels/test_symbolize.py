import numpy as np
import pytest

import dissensus as ds
from tests import reference


def ideas(rng, count, dim, topics, noise=0.3, shared=0.0):
    """Noisy restatements of some topics, which have `shared` of their squared length in common."""
    common, *own = rng.normal(size=(topics + 1, dim))
    centers = np.sqrt(shared) * common + np.sqrt(1 - shared) * np.array(own)
    spread = rng.uniform(0, 2 * noise, (count, 1))
    return centers[rng.integers(0, topics, count)] + spread * rng.normal(size=(count, dim))


@pytest.mark.parametrize("dim", [2, 3, 16, 63, 64, 65, 129, 256, 700])
@pytest.mark.parametrize("shared", [0, 0.8])
def test_symbolize(rng, dtype, dim, shared):
    vectors = ideas(rng, 200, dim, 40, shared=shared).astype(dtype)
    for threshold in (-0.2, 0.5, 0.85, 0.99):
        assert ds.symbolize(vectors, threshold).tolist() == reference.symbolize(vectors, threshold)


@pytest.mark.heavy
@pytest.mark.parametrize("shared", [0, 0.8])
def test_a_stream_with_many_leaders(rng, shared):
    vectors = ideas(rng, 2500, 300, 900, shared=shared).astype(np.float32)
    vectors[::97] = 0
    expected = reference.symbolize(vectors, 0.85)
    assert max(expected) > 800
    assert ds.symbolize(vectors).tolist() == expected


def test_the_screen_loses_no_match_just_above_the_threshold(rng):
    """Sparse, flat and lopsided leaders strain the byte sketches in different ways."""
    dim = 384
    for leaders in [
        rng.normal(size=(60, dim)) * (rng.random((60, dim)) < 0.03),
        rng.choice([-1.0, 1.0], (60, dim)),
        rng.choice([0.0, 1.0], (60, dim)),
        rng.normal(size=(60, dim)) * np.geomspace(1, 1e-3, dim),
        rng.normal(size=(60, dim)) * np.geomspace(1e-3, 1, dim),
    ]:
        for threshold in (0.85, 0.9999):
            followers = ds.project(rng.permuted(leaders, axis=1), leaders, threshold + 1e-6)
            vectors = np.concatenate([leaders, followers]).astype(np.float32)
            expected = reference.symbolize(vectors, threshold)
            assert ds.symbolize(vectors, threshold).tolist() == expected


def test_a_near_call_is_settled_in_float64(rng):
    for a, b in rng.normal(1, size=(50, 2, 256)).astype(np.float32):
        cosine = reference.cosine(a, b)
        assert ds.symbolize([a, b], cosine - 1e-12).tolist() == [0, 0]
        assert ds.symbolize([a, b], cosine + 1e-12).tolist() == [0, 1]


def test_the_cosine_must_be_above_the_threshold():
    assert ds.symbolize([[1, 0], [0, 1]], 0).tolist() == [0, 1]
    assert ds.symbolize([[3, 7]] * 3, 1).tolist() == [0, 1, 2]


def test_the_most_similar_leader_wins_and_the_earliest_on_a_tie(dtype):
    axes = np.eye(60, dtype=dtype)
    vectors = [*axes, axes[7] + axes[50], axes[7] + axes[50] * dtype(1.001)]
    assert ds.symbolize(vectors, 0.5)[-2:].tolist() == [7, 50]


def test_a_leaders_length_does_not_break_a_tie():
    for length in range(1, 50):
        assert ds.symbolize([[3, 1], [length, 3 * length], [1, 1]]).tolist() == [0, 1, 0]


def test_bad_rows_get_no_symbol_and_lead_nothing():
    vectors = [[0, 0], [1, 0], [np.nan, 1], [np.inf, 0], [0, 1], [0, 0], [2, 0]]
    assert ds.symbolize(vectors).tolist() == [-1, 0, -1, -1, 1, -1, 0]


@pytest.mark.parametrize(("dtype", "decades"), [(np.float32, 36), (np.float64, 300)])
def test_length_is_of_no_account(rng, dtype, decades):
    vectors = ideas(rng, 150, 40, 30) * 10.0 ** rng.uniform(-decades, decades, (150, 1))
    vectors = vectors.astype(dtype)
    assert ds.symbolize(vectors).tolist() == reference.symbolize(vectors, 0.85)


def test_sessions_are_independent(rng):
    vectors = ideas(rng, 600, 70, 50).astype(np.float32)
    batch = vectors.reshape(6, 100, 70)[:, ::2]
    assert ds.symbolize(batch).tolist() == [reference.symbolize(s, 0.85) for s in batch]

    offsets = [0, 0, 3, 250, 250, 251, 600, 600]
    expected = [s for part in np.split(vectors, offsets[1:-1]) for s in ds.symbolize(part)]
    assert ds.symbolize(vectors, offsets=offsets).tolist() == expected


@pytest.mark.parametrize("shape", [(0, 8), (0, 5, 8), (5, 0, 8)])
def test_empty_input(shape):
    symbols = ds.symbolize(np.ones(shape))
    assert (symbols.shape, symbols.dtype) == (shape[:-1], np.int32)
