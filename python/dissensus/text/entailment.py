"""A second opinion on wording, from a natural-language inference model."""

from collections.abc import Sequence
from functools import cache
from typing import Any, Protocol

from dissensus.errors import InputError, import_extra

DEFAULT_MODEL = "cross-encoder/nli-deberta-v3-base"
_LEAST_ENTAILMENT = 0.3  # Each way. Chosen on the development part of the benchmark.


class EntailmentModel(Protocol):
    def entailment(self, pairs: list[tuple[str, str]], /) -> Sequence[float]:
        """For each pair, the probability that its first text entails its second."""


# True for the default model, the name or folder of a cross-encoder, or a model of one's own.
Nli = bool | str | EntailmentModel


class CrossEncoder:
    def __init__(self, name: str) -> None:
        library = import_extra("sentence_transformers", "semantic")
        try:
            self._model: Any = library.CrossEncoder(name)
        except (OSError, ValueError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"cannot load the NLI model {name!r}: {cause}") from error
        labels = {label.lower(): n for n, label in self._model.config.id2label.items()}
        if "entailment" not in labels:
            raise InputError(f"{name!r} is not an NLI model: none of its labels is 'entailment'")
        self._column = labels["entailment"]

    def entailment(self, pairs: list[tuple[str, str]], /) -> Sequence[float]:
        scores = self._model.predict(pairs, apply_softmax=True, show_progress_bar=False)
        # The model would cut a long pair short, and vouch for words that it never read.
        sizes = map(len, self._model.tokenizer(pairs, verbose=False)["input_ids"])
        limit = self._model.tokenizer.model_max_length
        return [
            float(p) * (n <= limit) for p, n in zip(scores[:, self._column], sizes, strict=True)
        ]


_cross_encoder = cache(CrossEncoder)


def load_nli(nli: Nli) -> EntailmentModel:
    if isinstance(nli, bool | str):
        return _cross_encoder(nli if isinstance(nli, str) else DEFAULT_MODEL)
    if not hasattr(nli, "entailment"):
        raise InputError("nli must be True, a model's name, or an object with .entailment(pairs)")
    return nli


def mutually_entailed(pairs: list[tuple[str, str]], model: EntailmentModel) -> set[tuple[str, str]]:
    """The pairs that hold both ways. Only those that hold one way are tried the other way."""

    def holding(asked: list[tuple[str, str]]) -> list[tuple[str, str]]:
        scores = model.entailment(asked) if asked else []
        return [p for p, score in zip(asked, scores, strict=True) if score > _LEAST_ENTAILMENT]

    return {(a, b) for b, a in holding([(b, a) for a, b in holding(pairs)])}
