"""Thresholds for text. Each encoder spreads its vectors in its own way, so they are measured."""

import tomllib
from collections.abc import Iterable, Sequence
from importlib.resources import files

import numpy as np

from dissensus.errors import InputError
from dissensus.kernels import cosine, disagreement
from dissensus.protocols.synthesis.config import Thresholds, check_text
from dissensus.protocols.synthesis.positions import Constitution, embed
from dissensus.text.encoders import BUILT_IN

# benchmarks/synthesis_thresholds.py measures these on real debates.
MEASURED: dict[str | None, Thresholds] = {
    BUILT_IN: Thresholds(cone=-0.062, realign=0.0, stability=0.872, deadlock=1.345, hollow=0.85),
    "all-MiniLM-L6-v2": Thresholds(
        cone=-0.024, realign=0.119, stability=0.645, deadlock=0.983, hollow=0.942
    ),
}
_LEAST_ROUNDS = 10


def default_thresholds(constitution: Constitution) -> Thresholds:
    return MEASURED.get(constitution.encoder_name) or measure_thresholds(
        sample_rounds(), constitution
    )


def sample_rounds() -> list[list[str]]:
    text = (files(__package__) / "sample_rounds.toml").read_text("utf-8")
    whole: list[list[str]] = tomllib.loads(text)["rounds"]
    # Real replies are often terser than these, and have less in common with one another.
    return whole + [[text[text.index(" ", len(text) // 2) + 1 :] for text in r] for r in whole]


def measure_thresholds(rounds: Iterable[Sequence[str]], constitution: Constitution) -> Thresholds:
    """Thresholds that let ordinary rounds like these through.

    Each round is four texts: a proposal, an opposition to it, their synthesis, and a later
    synthesis that makes the same claim.
    """
    rounds = list(rounds)
    if constitution.encoder_name is None:
        raise InputError("thresholds for text need Constitution.from_principles")
    if len(rounds) < _LEAST_ROUNDS or any(len(texts) != 4 for texts in rounds):
        raise InputError(f"measuring needs {_LEAST_ROUNDS} or more rounds, each of four texts")
    texts = [text for four in rounds for text in four]
    for text in texts:
        check_text("each text of a round", text)
    vectors = embed(texts, constitution.encoder)
    proposals, oppositions, syntheses, later = (vectors[i::4] for i in range(4))
    nearness = cosine(vectors, constitution.center)
    opposed, restated = cosine(proposals, oppositions), cosine(syntheses, later)

    # The next of n values beats their largest once in n + 1 times, which this method allows for.
    def percentile(values: object, percent: int) -> float:
        return round(float(np.percentile(np.asarray(values), percent, method="weibull")), 3)

    return Thresholds(
        cone=percentile(nearness, 5),
        realign=percentile(nearness, 50),
        stability=percentile(1 - restated, 90),
        deadlock=percentile(disagreement(proposals, oppositions, syntheses), 95),
        hollow=max(Thresholds().hollow, percentile(opposed, 98), percentile(restated, 50)),
    )
