"""What agents say, as vectors, and the constitution that bounds it."""

from collections.abc import Iterable
from typing import Self

import numpy as np
from numpy.typing import NDArray

from dissensus import _core
from dissensus.errors import InputError
from dissensus.kernels import cosine, encode, project
from dissensus.kernels.arrays import Array, Floats, as_floats
from dissensus.protocols.synthesis.config import Frozen, Thresholds, check_text
from dissensus.text.encoders import Encoder, encoder_name

RIM = 1e-5  # Rounding cannot move a cosine this far, so this near the cone counts as inside.


class Position(Frozen, frozen=True, omit_defaults=True):
    """A vector, with the text that it came from if there was one."""

    data: bytes  # Little-endian float32.
    text: str | None = None

    @classmethod
    def of(cls, vector: Floats, text: str | None = None) -> Self:
        return cls(vector.astype("<f4", copy=False).tobytes(), text)

    @property
    def vector(self) -> NDArray[np.float32]:
        return np.frombuffer(self.data, "<f4")

    def __repr__(self) -> str:
        shown = f"{len(self.vector)} dimensions" if self.text is None else repr(self.text)
        return f"Position({shown})"


class Constitution:
    """The centre of the cone in which oppositions and the consensus must lie."""

    def __init__(self, center: Array) -> None:
        self.center = unit(as_direction("the centre", center))
        self.thresholds = Thresholds()
        self.principles: tuple[str, ...] = ()
        self.encoder: Encoder | None = None
        self.encoder_name: str | None = None  # None where sessions take vectors, not text.

    @classmethod
    def from_principles(cls, principles: Iterable[str], encoder: Encoder | None = None) -> Self:
        """The mean direction of written principles. Its sessions take text."""
        from dissensus.protocols.synthesis.thresholds import default_thresholds

        written = [principles] if isinstance(principles, str) else list(principles)
        if not written:
            raise InputError("a constitution needs at least one principle")
        for principle in written:
            check_text("each principle", principle)
        self = cls(embed(written, encoder).mean(axis=0))
        self.principles = tuple(written)
        self.encoder, self.encoder_name = encoder, encoder_name(encoder)
        self.thresholds = default_thresholds(self)
        return self


def embed(texts: list[str], encoder: Encoder | None) -> Floats:
    """A unit vector for each text."""
    if encoder is None:
        return encode(texts)
    if isinstance(encoder, str):  # It has a method of the right name.
        raise InputError(f"an encoder is a model, not its name: use load_encoder({encoder!r})")
    [rows] = as_floats({"the encoder's result": encoder.encode(texts)})
    if rows.ndim != 2 or len(rows) != len(texts) or not rows.size:
        raise InputError(f"the encoder gave shape {rows.shape} for {len(texts)} texts")
    if np.isnan(rows := unit(rows)).any():
        raise InputError("the encoder gave a vector that is zero or not finite")
    return rows


def as_vector(name: str, value: object, dim: int | None = None) -> NDArray[np.float32]:
    if isinstance(value, str):
        raise InputError(f"{name} must be a vector: text needs Constitution.from_principles")
    [array] = as_floats({name: value})
    if array.ndim != 1 or len(array) != (dim or len(array)):
        size = f" of {dim} dimensions" if dim else ""
        raise InputError(f"{name} must be one vector{size}, not of shape {array.shape}")
    if array.dtype != np.float32:
        with np.errstate(over="ignore"):
            return array.astype(np.float32)
    return np.asarray(array, np.float32)


def as_direction(name: str, value: object, dim: int | None = None) -> NDArray[np.float32]:
    vector = as_vector(name, value, dim)
    if not len(vector) or not cosine(vector, vector) > 0:
        raise InputError(f"{name} has no direction: it is zero, or not finite in float32")
    return vector


def unit(vectors: Floats) -> Floats:
    """One vector, or each row, at length 1."""
    return _core.normalize(vectors) if vectors.ndim == 2 else _core.normalize(vectors[None])[0]


def align(rows: Floats, center: Floats, limits: Thresholds) -> tuple[Floats, NDArray[np.bool_]]:
    """Each consensus as a unit vector inside the cone, and which had to be brought back."""
    rows = unit(rows)
    nearness, safe = cosine(rows, center, threads=1), min(1, limits.cone + RIM)
    outside = nearness < limits.cone - RIM
    # One on the rim moves in by a hair, so that it lies in the cone however that is measured.
    for stray, target in ((nearness < safe, safe), (outside, limits.realign)):
        if stray.any():
            rows[stray] = project(rows[stray], center, target, threads=1)
    return rows, outside
