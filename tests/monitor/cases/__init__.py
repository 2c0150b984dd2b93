"""Sessions made up, and labelled, by a model: each kind of loop, and healthy look-alikes."""

from . import (
    first_healthy,
    first_stuck,
    fourth_healthy,
    fourth_stuck,
    second_healthy,
    second_stuck,
    third,
)
from .first_healthy import POINTS
from .first_stuck import PLANS

__all__ = ["HEALTHY", "PLANS", "POINTS", "STUCK"]

STUCK = first_stuck.STUCK | second_stuck.STUCK | third.STUCK | fourth_stuck.STUCK
HEALTHY = first_healthy.HEALTHY | second_healthy.HEALTHY | third.HEALTHY | fourth_healthy.HEALTHY
