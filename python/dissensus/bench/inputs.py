"""Seeded synthetic input. Each function gives the arguments of one kernel call."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

Arguments: TypeAlias = tuple[Any, ...]

THRESHOLD = 0.85
MIN_CONE_COSINE = 0.6
ALPHABETS = {
    "English": "abcdefghijklmnopqrstuvwxyz",
    "Russian": "абвгдежзиклмнопрстуфхцчшыэюя",
    "Chinese": "".join(map(chr, range(0x4E00, 0x5A00))),
}


def vectors(count: int, shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> Arguments:
    """`count` arrays whose rows are mildly alike, so that no clipped cosine is trivially zero."""
    rng = np.random.default_rng(0)
    return tuple((_noise(rng, shape) + 0.1).astype(dtype, copy=False) for _ in range(count))


def one_to_many(shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> Arguments:
    rows = vectors(1, (shape[0] + 1, shape[1]), dtype)[0]
    return rows[:-1], rows[-1].copy()


def matrices(n: int, m: int, dim: int, dtype: DTypeLike = np.float32) -> Arguments:
    return tuple(np.split(vectors(1, (n + m, dim), dtype)[0], [n]))


def unaligned(count: int, rows: int, dim: int) -> Arguments:
    """Rows that start one element into their buffer, so most loads straddle a cache line."""
    return tuple(x[1:].reshape(rows, dim) for x in vectors(count, (rows * dim + 1,)))


def weights(shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> Arguments:
    return (np.abs(vectors(1, shape, dtype)[0]) * 8,)


def symbols(shape: tuple[int, ...], alphabet: int = 8) -> Arguments:
    return (np.random.default_rng(0).integers(0, alphabet, shape),)


def windows(length: int, window: int, step: int, alphabet: int = 8) -> Arguments:
    return (*symbols((length,), alphabet), window, step, None)


def ragged_offsets() -> NDArray[np.int64]:
    """One session of 100,000 turns among 5,000 of 3 to 300."""
    lengths = np.geomspace(3, 300, 5000).astype(np.int64)
    return np.cumsum([0, *np.random.default_rng(0).permutation([*lengths, 100_000])])


def ragged_windows(offsets: NDArray[np.int64]) -> Arguments:
    return (*symbols((offsets[-1],)), 64, 1, offsets)


def ideas(
    shape: tuple[int, ...], topics: int, shared: float = 0, dtype: DTypeLike = np.float32
) -> Arguments:
    """Restatements of random topics: cosine 0.92 within a topic, and 0.92 * `shared` across."""
    rng = np.random.default_rng(0)
    common, own = _noise(rng, shape[-1:]), _noise(rng, (topics, shape[-1]))
    centers = shared**0.5 * common + (1 - shared) ** 0.5 * own
    rows = _noise(rng, shape)
    rows *= 0.3
    for part in np.array_split(rows, min(len(rows), 64)):
        part += centers[rng.integers(0, topics, part.shape[:-1])]
    return rows.astype(dtype, copy=False), THRESHOLD, None


def ragged_ideas(offsets: NDArray[np.int64]) -> Arguments:
    return ideas((offsets[-1], 256), 300)[0], THRESHOLD, offsets


def texts(count: int, words: int, language: str = "English") -> Arguments:
    """Made-up words in that language's script, with Zipf frequencies, capitals and punctuation."""
    rng = np.random.default_rng(0)
    letters = np.array(list(ALPHABETS[language]))
    longest, gaps = (
        (2, [""] * 6 + ["，", "。"]) if language == "Chinese" else (9, [" "] * 9 + [", "])
    )
    vocabulary = ["".join(rng.choice(letters, n)) for n in rng.integers(1, longest + 1, 5000)]
    tokens = [w.title() if i % 7 == 6 else w for i, w in enumerate(vocabulary)]
    tokens = [token + gaps[i % len(gaps)] for i, token in enumerate(tokens)]
    lengths = rng.integers(1, 2 * words, count)
    chosen = np.array(tokens, object)[rng.zipf(1.15, lengths.sum()) % len(tokens)]
    return (["".join(text) for text in np.split(chosen, np.cumsum(lengths)[:-1])],)


def _noise(rng: np.random.Generator, shape: tuple[int, ...]) -> NDArray[np.float32]:
    values = rng.random(shape, np.float32)
    values -= 0.5
    return values
