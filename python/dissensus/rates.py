"""A share of some cases, with how far it can be trusted."""

import math
from typing import Self

import msgspec

_Z = 1.96


class Rate(msgspec.Struct, frozen=True):
    """`count` of `total` cases, and the 95% Wilson interval of that share."""

    count: int
    total: int
    low: float
    high: float

    @classmethod
    def of(cls, count: int, total: int) -> Self:
        centre = count + _Z**2 / 2
        spread = _Z * math.sqrt(count * (total - count) / total + _Z**2 / 4)
        low, high = ((centre + side * spread) / (total + _Z**2) for side in (-1, 1))
        return cls(count, total, max(low, 0.0), min(high, 1.0))

    def __str__(self) -> str:
        share = self.count / self.total
        return f"{self.count:,} of {self.total:,}, {share:.1%} ({self.low:.1%} to {self.high:.1%})"
