"""The Cartographer: where a group has been, where it has only looked, and where it has not."""

import re
from collections.abc import Sequence
from typing import Literal

import msgspec
import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from dissensus import kernels
from dissensus.protocols.resonance.vectors import Vectors, cosines, has_words

MOST_ASPECTS = 32
_KINSHIP = 0.25  # Ideas this alike, once what all of them share is taken away, are one region.
_COVERS = 0.4
_EXPLORED = 3  # Mentions.
_LABEL_CHARS = 200
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|(?<=[。！？])|\n")
_LONG_WORD = re.compile(r"\b\w{4,}")


class Region(msgspec.Struct, frozen=True, kw_only=True):
    """`label` is its most voiced idea, or the aspect that no idea covers. x and y are 0 to 1."""

    kind: Literal["explored", "frontier", "empty"]
    label: str
    ideas: tuple[int, ...]
    mentions: int
    x: float
    y: float


class Map(msgspec.Struct, frozen=True):
    regions: tuple[Region, ...]


def sentences(text: str) -> list[str]:
    return [part.strip() for part in _SENTENCE_END.split(text) if has_words(part)]


class Aspects:
    """The parts of a problem that an idea may cover."""

    def __init__(self, texts: Sequence[str], vectors: Vectors) -> None:
        self.texts, self.vectors = texts, vectors
        self._stems = list(map(_stems, texts))

    def covered(self, text: str, vectors: Vectors) -> NDArray[np.bool_]:
        """By the cosine of any vector, or by half of an aspect's long words appearing in the text.

        Cosines alone would not do, since a long text dilutes them.
        """
        stems = _stems(text)
        named = [bool(own) and 2 * len(own & stems) >= len(own) for own in self._stems]
        near = cosines(self.vectors, vectors.reshape(-1, self.vectors.shape[1])) >= _COVERS
        return np.asarray(near.any(axis=1) | np.array(named, bool))


def regions_of(vectors: Vectors) -> NDArray[np.int32]:
    """A region number for each idea."""
    # Not quite all of the mean, or an only idea would have no direction left.
    return kernels.symbolize(vectors - 0.9 * vectors.mean(axis=0), _KINSHIP, threads=1)


def threads(regions: Sequence[int], mentions: Sequence[int]) -> list[list[int]]:
    """The ideas of each region. Among regions, and within one, the most voiced come first."""
    members: dict[int, list[int]] = {}
    for idea in sorted(range(len(regions)), key=lambda idea: -mentions[idea]):
        members.setdefault(regions[idea], []).append(idea)
    return sorted(members.values(), key=lambda ideas: -sum(mentions[n] for n in ideas))


def draw(texts: Sequence[str], vectors: Vectors, mentions: Sequence[int], aspects: Aspects) -> Map:
    """The map of these ideas, with the most visited region first."""
    visited = threads(regions_of(vectors).tolist() if texts else [], mentions)
    empty = np.flatnonzero(~aspects.covered(" ".join(texts), vectors)).tolist()

    centres = [vectors[ideas].mean(axis=0) for ideas in visited] + list(aspects.vectors[empty])
    labels = [texts[ideas[0]] for ideas in visited]
    labels += [aspects.texts[n] for n in empty]
    regions = []
    for ideas, label, (x, y) in zip(
        visited + [[]] * len(empty), labels, _flat(centres), strict=True
    ):
        count = sum(mentions[n] for n in ideas)
        regions.append(
            Region(
                kind="explored" if count >= _EXPLORED else "frontier" if ideas else "empty",
                label=label if len(label) <= _LABEL_CHARS else label[: _LABEL_CHARS - 1] + "…",
                ideas=tuple(ideas),
                mentions=count,
                x=x,
                y=y,
            )
        )
    return Map(tuple(regions))


def _flat(centres: list[Vectors]) -> list[list[float]]:
    """The two principal components, each stretched over 0 to 1."""
    if not centres:
        return []
    centred = np.array(centres, np.float64) - np.mean(centres, axis=0)
    with threadpool_limits(1):  # On a busy machine, BLAS threads make this a hundred times slower.
        left, sizes, _ = np.linalg.svd(centred, full_matrices=False)
    places = np.full((len(centres), 2), 0.5)
    for axis in np.flatnonzero(sizes[:2] > 1e-6):
        along = left[:, axis] * np.copysign(1, left[0, axis])  # The sign is otherwise arbitrary.
        places[:, axis] = (along - along.min()) / (np.ptp(along) or 1)
    return list(places.round(3).tolist())


def _stems(text: str) -> set[str]:
    return {word[:5].removesuffix("s") for word in _LONG_WORD.findall(text.casefold())}
