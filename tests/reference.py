"""Slow, obvious versions of the kernels, in float64. They import nothing from the package."""

import math
import re
from itertools import pairwise

import numpy as np


def unit(row):
    row = np.asarray(row, np.float64)
    if not np.isfinite(row).all() or not row.any():
        return np.full(row.shape, np.nan)
    row = row / np.abs(row).max()
    return row / math.hypot(*row)


def _cosine(a, b):
    return np.clip(unit(a) @ unit(b), -1, 1)


cosine = np.vectorize(_cosine, otypes=[float], signature="(d),(d)->()")


def cosine_matrix(a, b):
    return np.clip(np.array([unit(row) for row in a]) @ np.array([unit(row) for row in b]).T, -1, 1)


def _entropy(weights):
    if not (weights >= 0).all():  # Before scaling, which can round a negative weight to zero.
        return np.nan
    weights = unit(weights)
    return -math.fsum(p * math.log2(p) for p in weights / weights.sum() if p)


entropy = np.vectorize(_entropy, otypes=[float], signature="(d)->()")


def softmax_entropy(logits):
    logits = np.asarray(logits, np.float64)
    with np.errstate(invalid="ignore"):
        return entropy(np.exp(logits - logits.max(axis=-1, keepdims=True)))


def disagreement(*positions):
    support = [
        np.mean(np.broadcast_arrays(*[np.maximum(cosine(p, q), 0) for q in positions]), axis=0)
        for p in positions
    ]
    return -np.mean(np.log2(support), axis=0)


def _project(x, center, min_cosine):
    x = x.astype(np.float64)
    if _cosine(x, center) >= min_cosine:
        return x
    aside = unit(unit(x) - _cosine(x, center) * unit(center))
    return math.hypot(*x) * (min_cosine * unit(center) + math.sqrt(1 - min_cosine**2) * aside)


project = np.vectorize(_project, otypes=[float], signature="(d),(d),()->(d)")


def lz76(symbols):
    """A phrase ends with the first symbol that makes it new in everything before that symbol."""
    letters = {}
    text = "".join(letters.setdefault(int(s), chr(len(letters))) for s in symbols)
    phrases = start = 0
    while start < len(text):
        end = start + 1
        while end < len(text) and text[start:end] in text[: end - 1]:
            end += 1
        phrases, start = phrases + 1, end
    return phrases


def rolling_lz76(symbols, window, step):
    return [lz76(symbols[max(0, e - window) : e]) for e in range(step, len(symbols) + 1, step)]


def symbolize(vectors, threshold):
    leaders, symbols = np.empty(np.shape(vectors)), []
    count = 0
    for vector in map(unit, vectors):
        cosines = np.minimum(leaders[:count] @ vector, 1)
        if np.isnan(vector).any():
            symbols.append(-1)
        elif count and cosines.max() > threshold + 1e-14:  # Any less is rounding.
            symbols.append(np.argmax(cosines >= cosines.max() - 1e-14))
        else:
            symbols.append(count)
            leaders[count] = vector
            count += 1
    return symbols


def words(text):
    """For scripts that put spaces between words, and text without combining marks."""
    return [word.casefold() for word in re.findall(r"\w+", text)]


def embed(tokens):
    """The hashing encoder's vector for a list of words."""
    mask, golden, root_two = 2**64 - 1, 0x9E3779B97F4A7C15, 0x6A09E667F3BCC909

    def word_hash(word):
        data, state = word.encode(), 0
        for start in range(0, len(data), 16):
            high, low = divmod(int.from_bytes(data[start : start + 16], "little"), 2**64)
            product = (low ^ state ^ golden) * (high ^ root_two)
            state = (product ^ product >> 64) & mask
        return (state << 1 & mask) | bool(re.search("[0-9]", word))

    hashes = [word_hash(token) for token in tokens]
    pairs = [b + (a << 23 & mask | a >> 41) for a, b in pairwise(hashes)]
    vector = np.zeros(256)
    for feature in hashes + pairs:
        spread = feature * golden & mask
        vector[spread >> 55 & 255] += -1 if spread >> 63 else 1
    return unit(vector if vector.any() else np.ones(256))
