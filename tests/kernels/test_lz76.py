import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dissensus as ds
from tests import reference

WINDOWS = [1, 2, 15, 16, 17, 32, 33, 63, 64, 65, 128, 129, 200, 256, 257, 400]


def sequences(rng, length):
    """Random, periodic, bursty and self-similar symbols, over narrow and wide alphabets."""
    fibonacci, previous = [0, 1], [0]
    while len(fibonacci) < length:
        fibonacci, previous = fibonacci + previous, fibonacci
    yield from (rng.integers(0, size, length) for size in (1, 2, 9, 300, 70_000))
    yield rng.choice(rng.integers(-(2**63), 2**63, 5), length)
    yield np.resize(rng.integers(0, 5, 37), length) + (rng.random(length) < 0.01)
    yield np.repeat(rng.integers(-1, 3, length), rng.integers(1, 30, length))[:length]
    yield np.array(fibonacci[:length], np.int64)
    yield np.arange(length)
    yield np.arange(length)[::-1] // 2


def test_kaspar_and_schuster_example():
    assert ds.lz76([int(bit) for bit in "1001111011000010"]) == 6


def test_empty_input():
    assert ds.lz76([]) == 0
    assert ds.lz76(np.zeros((2, 0), int)).tolist() == [0, 0]
    assert ds.lz76(np.zeros((0, 5), int)).shape == ds.rolling_lz76([]).shape == (0,)
    assert ds.rolling_lz76([1, 2], step=3).shape == (0,)


@pytest.mark.parametrize("length", [*WINDOWS, 320, 1025, 4096, 4097])
def test_lz76(rng, length):
    batch = np.array(list(sequences(rng, length)))
    assert ds.lz76(batch).tolist() == [reference.lz76(row) for row in batch]


@settings(max_examples=30)
@given(
    st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=9), min_size=1),
    st.sampled_from(
        [260, 4100]
    ),  # Bits are shifted for the one, and suffixes sorted for the other.
    st.integers(0, 2**32),
)
def test_long_sequences_made_of_repeated_pieces(pieces, length, seed):
    chosen = np.random.default_rng(seed).integers(0, len(pieces), length)
    symbols = [symbol for index in chosen for symbol in pieces[index]][:length]
    assert ds.lz76(symbols) == reference.lz76(symbols)


@pytest.mark.heavy
def test_a_million_distinct_symbols_are_a_million_phrases():
    assert ds.lz76(np.arange(1_000_000)) == ds.lz76(np.arange(1_000_000)[::-1]) == 1_000_000


@pytest.mark.parametrize("window", WINDOWS)
def test_rolling_lz76(rng, window):
    for symbols in list(sequences(rng, window + 40))[1::2]:
        expected = reference.rolling_lz76(symbols, window, 1)
        for step in (1, 2, 9):
            assert ds.rolling_lz76(symbols, window, step).tolist() == expected[step - 1 :: step]


@pytest.mark.parametrize(
    ("window", "step"), [(5, 1), (64, 1), (64, 9), (8, 50), (200, 7), (300, 11), (10**30, 97)]
)
def test_each_ragged_session_starts_afresh(rng, window, step):
    offsets = np.cumsum([0, 0, 3, 2045, 0, 1, 64, 2500, 65, 3, 0])
    symbols = rng.integers(0, 4, offsets[-1])
    expected = [
        ds.lz76(session[max(0, end - window) : end])
        for session in np.split(symbols, offsets[1:-1])
        for end in range(step, len(session) + 1, step)
    ]
    assert ds.rolling_lz76(symbols, window, step, offsets).tolist() == expected


def test_rolling_lz76_runs_along_the_last_axis(rng):
    batch = rng.integers(0, 3, (4, 50))
    expected = [reference.rolling_lz76(row, 16, 3) for row in batch]
    assert ds.rolling_lz76(batch, 16, 3).tolist() == expected


@pytest.mark.parametrize("length", [60, 700, 4100])
@pytest.mark.parametrize("dtype", ["?", "i1", "u1", "i2", ">u2", "i4", "u4", "i8", "u8"])
def test_any_integer_type(rng, dtype, length):
    symbols = rng.choice([0, 1, -1, 127, 128, 256, 2**31, -(2**63)], 2 * length).astype(dtype)[::2]
    assert ds.lz76(symbols) == reference.lz76(symbols)


@pytest.mark.host_only
def test_integers_beyond_numpy():
    assert ds.lz76([2**70, 2**70 + 1, 2**70 + 2]) == 3
    assert ds.lz76([2**63, 2**63 + 1, -1]) == 3


@pytest.mark.peer
def test_agrees_with_antropy(rng):
    import antropy

    for length in (16, 64, 250, 2000):
        for symbols in rng.integers(0, [[2], [3], [20]], (3, length)):
            assert ds.lz76(symbols) == antropy.lziv_complexity(symbols)
