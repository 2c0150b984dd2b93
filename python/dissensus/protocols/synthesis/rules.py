"""The rules of a round. A live session and a batch run the same compiled code."""

from typing import TypeAlias

import numpy as np
from numba import njit
from numpy.typing import NDArray

from dissensus.protocols.synthesis.config import MAX_ENTROPY, Config, Thresholds

OPEN, CONVERGED, FORCED, DEADLOCK, HOLLOW = range(5)

Limits: TypeAlias = tuple[float, float, float, int, int]
Reals: TypeAlias = NDArray[np.float64]
Counts: TypeAlias = NDArray[np.int64]


def limits(config: Config, thresholds: Thresholds) -> Limits:
    """A plain tuple, which Numba takes quickest."""
    reals = float(thresholds.deadlock), float(thresholds.hollow), float(thresholds.stability)
    return *reals, config.window, config.max_rounds


@njit(cache=True, nogil=True)
def judge(
    limits: Limits,
    number: int,
    calm: int,
    entropy: float,
    likeness: float,
    shift: float,
    same_claims: bool,
    witnessed: bool,
) -> tuple[int, int]:
    """The verdict on round `number`, and how many rounds in a row have then been calm."""
    deadlock, hollow, stability, window, max_rounds = limits
    if not witnessed:
        if entropy > deadlock:
            return DEADLOCK, calm
        if likeness > hollow:
            return HOLLOW, calm
    calm = calm + 1 if shift < stability else 0
    if calm >= window and same_claims:
        return CONVERGED, calm
    return (FORCED if number >= max_rounds else OPEN), calm


@njit(cache=True, nogil=True)
def weight(reputation: float, entropy: float) -> float:
    """A round's weight in the forced average. It is never zero, so there always is one."""
    return max(reputation * (1 - entropy / MAX_ENTROPY), 1e-6)


@njit(cache=True, nogil=True)
def confidence(entropies: Reals, window: int) -> float:
    if len(entropies) == 0:
        return 0.0
    return min(1.0, max(0.0, 1 - float(entropies[-window:].mean()) / MAX_ENTROPY))


@njit(cache=True, nogil=True)
def judge_many(
    limits: Limits,
    number: int,
    sessions: Counts,
    measures: Reals,
    tables: tuple[Counts, Counts, Counts, Reals, Reals],
) -> Reals:
    """Judge one round of `sessions`, fill in their rows of the tables, and give their weights."""
    verdicts, calms, rounds, entropies, confidences = tables
    weights = np.zeros((len(sessions), 1))
    for i, session in enumerate(sessions):
        entropy, likeness, shift = measures[0, i], measures[1, i], 1 - measures[2, i]
        if np.isnan(entropy):  # Its record has ended.
            continue
        verdicts[session], calms[session] = judge(
            limits, number, calms[session], entropy, likeness, shift, True, False
        )
        rounds[session] = number
        entropies[session, number - 1] = entropy
        weights[i, 0] = weight(1.0, entropy)
        if verdicts[session] == CONVERGED or verdicts[session] == FORCED:
            confidences[session] = confidence(entropies[session, :number], limits[3])
    return weights
