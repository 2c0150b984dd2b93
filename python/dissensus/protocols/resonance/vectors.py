"""Texts as unit vectors, and how far one lies from others."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from dissensus import kernels
from dissensus.errors import InputError
from dissensus.text.encoders import Encoder, encode_with

Vectors = NDArray[np.float32]


def embed(texts: Sequence[str], encoder: Encoder | None) -> Vectors:
    if encoder is None:
        return np.asarray(kernels.encode(list(texts)), np.float32)
    return unit(encode_with(encoder, list(texts)))


def unit(vectors: NDArray[np.float64]) -> Vectors:
    largest = np.abs(vectors).max(axis=1, keepdims=True)
    if (unusable := ~np.isfinite(largest) | (largest == 0)).any():
        raise InputError(f"vector {unusable.argmax()} is zero or not finite")
    scaled = vectors / largest  # The squares of huge or tiny values would leave the range.
    return np.asarray(scaled / np.linalg.norm(scaled, axis=1, keepdims=True), np.float32)


def distances(vectors: Sequence[Vectors], others: Sequence[Vectors]) -> Vectors:
    """For each vector: 0 if one of the others is the same, up to 1 if none is related to it."""
    if not len(vectors) or not len(others):
        return np.ones(len(vectors), np.float32)
    return np.asarray(1 - cosines(vectors, others).max(axis=1, initial=0), np.float32)


def distance(vector: Vectors, others: Sequence[Vectors]) -> float:
    return float(distances([vector], others)[0])


def cosines(rows: Sequence[Vectors] | Vectors, columns: Sequence[Vectors] | Vectors) -> Vectors:
    found = kernels.cosine_matrix(np.asarray(rows), np.asarray(columns), threads=1)
    return np.asarray(found, np.float32)


def has_words(text: str | None) -> bool:
    return text is not None and any(map(str.isalnum, text))
