"""What turns text into vectors."""

import hashlib
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dissensus.errors import InputError, import_extra

BUILT_IN = "hashing-1"
_PROBE = "Do we agree, or are we going round in circles?"
_KNOWN_MODELS = {"model-384-59a2c765": "all-MiniLM-L6-v2"}


class Encoder(Protocol):
    """Anything that gives one vector per text, such as a sentence-transformers model."""

    def encode(self, texts: list[str], /) -> ArrayLike: ...


class SentenceEncoder:
    """A sentence-transformers model that shows no progress bar, and travels as its name."""

    def __init__(self, source: str) -> None:
        library = import_extra("sentence_transformers", "semantic")
        try:
            self._model = library.SentenceTransformer(source)
        except (OSError, ValueError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"cannot load the encoder {source!r}: {cause}") from error
        self._source = source
        self.name = encoder_name(self)

    def encode(self, texts: list[str], /) -> NDArray[np.float32]:
        return np.asarray(self._model.encode(texts, show_progress_bar=False), np.float32)

    def __reduce__(self) -> tuple[type["SentenceEncoder"], tuple[str]]:
        return SentenceEncoder, (self._source,)


def load_encoder(name: str) -> Encoder:
    """A sentence-transformers model, by its name on the hub or its folder."""
    return SentenceEncoder(name)


def encode_with(encoder: Encoder, texts: list[str]) -> NDArray[np.float64]:
    # A str has an `encode` too.
    if isinstance(encoder, str) or not hasattr(encoder, "encode"):
        raise InputError(f"the encoder must be an object with .encode(texts), not {encoder!r:.60}")
    vectors = np.asarray(encoder.encode(texts), np.float64)
    if vectors.ndim != 2 or len(vectors) != len(texts):
        raise InputError(f"the encoder gave shape {vectors.shape}, not ({len(texts)}, d)")
    return vectors


def encoder_name(encoder: Encoder | None) -> str:
    """What a profile or codebook records, so that it is never used with other vectors.

    That is the encoder's `name` if it has one. Otherwise it comes from the signs of its vector for
    a fixed text. They follow a model however it was loaded, change when it is trained further, and
    survive another machine's rounding.
    """
    if encoder is None:
        return BUILT_IN
    if isinstance(name := getattr(encoder, "name", None), str):
        return name
    [vector] = encode_with(encoder, [_PROBE])
    signs = vector > 1e-4 * np.abs(vector).max()  # Some models have components that stay near zero.
    fingerprint = f"model-{vector.size}-{hashlib.sha256(signs.tobytes()).hexdigest()[:8]}"
    return _KNOWN_MODELS.get(fingerprint, fingerprint)
