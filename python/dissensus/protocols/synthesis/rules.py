"""The rules of a round. A live session and a batch run the same compiled code."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from dissensus.protocols.jit import compiled
from dissensus.protocols.synthesis.config import (
    CONVERGED,
    DEADLOCK,
    FORCED,
    HOLLOW,
    MAX_ENTROPY,
    OPEN,
    Config,
    Thresholds,
)

Limits: TypeAlias = tuple[float, float, float, int, int]
Reals: TypeAlias = NDArray[np.float64]
Counts: TypeAlias = NDArray[np.int64]


def limits(config: Config, thresholds: Thresholds) -> Limits:
    """A plain tuple, which Numba takes quickest."""
    reals = float(thresholds.deadlock), float(thresholds.hollow), float(thresholds.stability)
    return *reals, config.window, config.max_rounds


@compiled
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


@compiled
def weight(reputation: float, entropy: float) -> float:
    """A round's weight in the forced average. It is never zero, so there always is one."""
    return max(reputation * (1 - entropy / MAX_ENTROPY), 1e-6)


@compiled
def confidence(entropies: Reals, window: int) -> float:
    return min(1.0, max(0.0, 1 - float(entropies[-window:].mean()) / MAX_ENTROPY))


@compiled
def judge_records(
    limits: Limits,
    out: tuple[Counts, Counts, Reals, Reals],
    sessions: Counts,
    entropies: Reals,
    likenesses: Reals,
    shifts: Reals,
) -> Reals:
    """Judge sessions from measures of shape (rounds, sessions), where NaN ends a record.

    Each one's verdict, rounds, confidence and entropies go to its row of `out`. The result is each
    synthesis's weight in the consensus.
    """
    verdicts, rounds, confidences, histories = out
    weights = np.zeros(entropies.shape)
    for i, row in enumerate(sessions):
        verdict, calm, n = OPEN, 0, 0
        while verdict == OPEN and n < len(entropies) and not np.isnan(entropies[n, i]):
            histories[row, n] = entropies[n, i]
            verdict, calm = judge(
                limits, n + 1, calm, entropies[n, i], likenesses[n, i], shifts[n, i], True, False
            )
            n += 1
        verdicts[row], rounds[row], confidences[row] = verdict, n, np.nan
        histories[row, n:] = np.nan
        if verdict == CONVERGED:
            weights[n - 1, i] = 1
        elif verdict == FORCED:
            for each in range(n):
                weights[each, i] = weight(1.0, entropies[each, i])
        else:
            continue
        confidences[row] = confidence(histories[row, :n], limits[3])
    return weights


@compiled
def weighted_sums(weights: Reals, parts: Reals) -> Reals:
    """`einsum("rn,krn->kn")`, but always in one order, so that no sum depends on its batch."""
    sums = np.zeros((len(parts), weights.shape[1]))
    for k in range(len(parts)):
        for n in range(len(weights)):
            for i in range(weights.shape[1]):
                sums[k, i] += weights[n, i] * parts[k, n, i]
    return sums
