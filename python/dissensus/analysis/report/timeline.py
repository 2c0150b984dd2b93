"""A session's measures as SVG paths. x counts columns from 0, and y runs from 100 up to 0."""

from collections.abc import Callable
from itertools import count
from math import ceil, isnan
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

MOST_COLUMNS = 240
_MOST_TICKS = 8

Values = NDArray[Any]


class Lane(NamedTuple):
    path: str
    guide: str  # A line to judge it by.
    readings: str  # A value for each column, between commas.


class Axis(NamedTuple):
    """Turns, gathered into columns when there are too many to draw."""

    turns: int

    @property
    def step(self) -> int:
        return ceil(self.turns / MOST_COLUMNS)

    @property
    def columns(self) -> int:
        return ceil(self.turns / self.step)

    def percent(self, turn: float) -> str:
        """Where a turn begins."""
        return f"{100 * turn / (self.columns * self.step):.3f}%"

    def ticks(self) -> range:
        gaps = (digit * 10**power for power in count() for digit in (1, 2, 5))
        return range(0, self.turns, next(g for g in gaps if g * _MOST_TICKS >= self.turns))

    def highest(self, values: Values) -> Values:
        return np.fmax.reduceat(values, np.arange(0, self.turns, self.step))

    def mean(self, values: Values) -> Values:
        """Of the values that are not NaN."""
        known = np.flatnonzero(~np.isnan(values))
        sums = np.bincount(known // self.step, values[known], self.columns)
        counts = np.bincount(known // self.step, minlength=self.columns)
        return sums / np.where(counts, counts, np.nan)


def lane(
    draw: Callable[[Values], str],
    values: Values,
    top: float,
    guide: Values | None = None,
    digits: int = 2,
) -> Lane:
    readings = ",".join("" if isnan(v) else f"{v:.{digits}f}" for v in values.tolist())
    return Lane(draw(values / top), "" if guide is None else line(guide / top), readings)


def bars(heights: Values) -> str:
    """A zero leaves a sliver, to tell it from a gap."""
    return "".join(
        f"M{x}.12 100V{min(96, 100 - 100 * height):.0f}h.76V100z"
        for x, height in enumerate(heights.tolist())
        if not isnan(height)
    )


def line(heights: Values) -> str:
    return "M0 " + "V".join(f"{100 - 100 * height:.0f}h1" for height in heights.tolist())


def shade(marked: Values) -> str:
    return "".join(f"M{x} 0h1V100h-1z" for x in np.flatnonzero(marked).tolist())


def arcs(axis: Axis, firsts: NDArray[np.intp]) -> str:
    """From the first repeat in each column back to where it was first said."""
    repeats = np.flatnonzero(firsts >= 0)
    ends, leading = np.unique(repeats // axis.step, return_index=True)
    spans = ends - firsts[repeats[leading]] // axis.step
    heights = 98 * np.sqrt(spans / spans.max(initial=1))
    return "".join(
        f"M{end}.5 100" + (f"a{span / 2} {height:.0f} 0 0 0 {-span} 0" if span else "v-15")
        for end, span, height in zip(ends.tolist(), spans.tolist(), heights.tolist(), strict=True)
    )
