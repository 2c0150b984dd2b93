"""What turns text into vectors."""

from typing import Protocol

from numpy.typing import ArrayLike


class Encoder(Protocol):
    """Anything that gives one vector per text, such as a sentence-transformers model."""

    def encode(self, texts: list[str], /) -> ArrayLike: ...
