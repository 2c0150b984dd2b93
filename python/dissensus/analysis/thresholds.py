"""Choosing thresholds from sessions' highest scores, and saying how well they will hold."""

import math

import numpy as np
from numpy.typing import NDArray

from dissensus.rates import Rate

# Below this, two repeated turns would raise the alarm, however quiet the sample was.
LOWEST_THRESHOLD = 0.45
# A looser similarity finds more rewording, and is taken if it lifts the threshold by no more.
_AFFORDABLE_RISE = 0.02
_FOLDS = 10

# A row for each session, and its highest score under each similarity, from loosest to strictest.
Peaks = NDArray[np.float32]


def rate_of(flagged: NDArray[np.bool_]) -> Rate:
    return Rate.of(int(flagged.sum()), len(flagged))


def sessions_needed(rate: float) -> int:
    """A new session outscores all n others once in n + 1 times, so fewer cannot promise `rate`."""
    return math.ceil(1 / rate - 1e-9) - 1


def fit(healthy: Peaks, rate: float) -> tuple[int, float]:
    """The column and threshold that new healthy sessions reach no more often than `rate`."""
    allowed = max(0, math.floor(rate * (len(healthy) + 1) + 1e-9) - 1)
    highest_quiet = np.sort(healthy, axis=0)[-1 - allowed].astype(np.float64)
    thresholds = np.clip((np.floor(highest_quiet * 1000 + 1e-3) + 1) / 1000, LOWEST_THRESHOLD, 1)
    column = int(np.argmax(thresholds <= thresholds[-1] + _AFFORDABLE_RISE))
    return column, float(thresholds[column])


def held_out_alarms(healthy: Peaks, rate: float) -> NDArray[np.bool_]:
    """Whether each session is flagged by thresholds that were fitted without it."""
    flagged = np.zeros(len(healthy), bool)
    folds = np.arange(len(healthy)) % _FOLDS
    for fold in range(_FOLDS):
        column, threshold = fit(healthy[folds != fold], rate)
        flagged[folds == fold] = healthy[folds == fold, column] >= threshold
    return flagged
