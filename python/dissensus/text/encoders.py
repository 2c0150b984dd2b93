"""What turns text into vectors."""

import hashlib
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dissensus.errors import InputError, import_extra

BUILT_IN = "hashing-1"


class Encoder(Protocol):
    """Anything that gives one vector per text, such as a sentence-transformers model."""

    def encode(self, texts: list[str], /) -> ArrayLike: ...


class SentenceEncoder:
    """A sentence-transformers model that knows its name, and travels to workers as that name."""

    def __init__(self, name: str) -> None:
        library = import_extra("sentence_transformers", "semantic")
        try:
            self._model = library.SentenceTransformer(name)
        except (OSError, ValueError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"cannot load the encoder {name!r}: {cause}") from error
        self._source = name
        # The library itself takes a bare name to mean one of its own organisation's models.
        self.name = name.removeprefix("sentence-transformers/")

    def encode(self, texts: list[str], /) -> NDArray[np.float32]:
        return np.asarray(self._model.encode(texts, show_progress_bar=False), np.float32)

    def __reduce__(self) -> tuple[type["SentenceEncoder"], tuple[str]]:
        return SentenceEncoder, (self._source,)


def load_encoder(name: str) -> Encoder:
    """A sentence-transformers model, by its name on the hub or its folder."""
    return SentenceEncoder(name)


def encoder_name(encoder: Encoder | None) -> str:
    """What a profile or codebook records, so that it is never used with other vectors.

    That is the encoder's `name` if it has one. Otherwise it is its class and the signs of its
    vector for a fixed text, which tell two models apart but survive another machine's rounding.
    """
    if encoder is None:
        return BUILT_IN
    if isinstance(name := getattr(encoder, "name", None), str):
        return name
    vector = np.asarray(encoder.encode(["Do we agree, or are we going round in circles?"])).ravel()
    signs = vector > 1e-4 * np.abs(vector).max()  # Some models have components that stay near zero.
    digest = hashlib.sha256(np.packbits(signs).tobytes()).hexdigest()
    return f"{type(encoder).__name__}-{vector.size}-{digest[:8]}"
