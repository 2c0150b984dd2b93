"""Which bills to pay: maximise sum(weight * cost) of those chosen, with sum(cost) <= capacity.

Many bills have the same worth for each cent, which is the hard case for branch and bound. So bounds
in whole numbers first settle every bill that they can, and the solver gets the rest.
"""

import time
from collections.abc import Sequence
from math import gcd
from typing import NamedTuple

import numpy as np

from dissensus.errors import import_extra

# Two halves of this many bills are enumerated, which tries 2^36 subsets.
_HALF = 18
# Keeps each step of the solver short, since it checks its time limit only between steps.
_MOST_VARIABLES = 1000
_EXACT_FLOATS = 2**53


class Choice(NamedTuple):
    chosen: list[int]
    value: int
    bound: int
    """No choice is worth more. It equals `value` when the choice is proved best."""


def choose(costs: Sequence[int], weights: Sequence[int], capacity: int, seconds: float) -> Choice:
    """Costs and weights are positive. A choice never costs more than the capacity."""
    deadline = time.monotonic() + seconds

    def worth(items: Sequence[int]) -> int:
        return sum(weights[i] * costs[i] for i in items)

    order = sorted((i for i, c in enumerate(costs) if c <= capacity), key=lambda i: -weights[i])
    if sum(costs[i] for i in order) <= capacity:
        return Choice(sorted(order), worth(order), worth(order))
    capacity -= capacity % gcd(*(costs[i] for i in order))

    # Paying in order of weight, the cash runs out at the margin. With part payments allowed, that
    # would be best, so it bounds every choice.
    spent = 0
    margin = next(weights[i] for i in order if (spent := spent + costs[i]) > capacity)
    above = [i for i in order if weights[i] > margin]
    room = capacity - sum(costs[i] for i in above)
    bound = worth(above) + margin * room
    level = [i for i in order if weights[i] == margin]
    best = above + _fill(level, costs, room)
    room = capacity - sum(costs[i] for i in best)
    taken = set(best)
    for i in order:
        if i not in taken and costs[i] <= room:
            best.append(i)
            room -= costs[i]

    # Going against that order on a bill loses this much of the bound, or more.
    loss = {i: abs(weights[i] - margin) * costs[i] for i in order}
    value = worth(best)
    free = sorted((i for i in order if loss[i] < bound - value), key=loss.__getitem__)
    if not free or (len(free) == len(level) <= 2 * _HALF):
        return Choice(sorted(best), value, value)

    core = free[:_MOST_VARIABLES]
    taken = set(best) - set(core) if len(free) > len(core) else set(above) - set(core)
    room = capacity - sum(costs[i] for i in taken)
    picked, proved = _solve([costs[i] for i in core], [weights[i] for i in core], room, deadline)
    best = max(best, [*taken, *(core[at] for at in picked)], key=worth)
    value = worth(best)
    return Choice(sorted(best), value, value if proved and len(free) == len(core) else bound)


def _fill(items: list[int], costs: Sequence[int], room: int) -> list[int]:
    """A subset that comes close to `room` from below: the closest, if the items are few."""
    by_size = sorted(items, key=costs.__getitem__)
    small, taken = by_size[: 2 * _HALF], []
    reserve = sum(costs[i] for i in small) // 2  # Subset sums lie densest in the middle.
    for i in reversed(by_size[2 * _HALF :]):
        if room - costs[i] >= reserve:
            taken.append(i)
            room -= costs[i]
    halves = small[::2], small[1::2]
    kind = np.int64 if reserve + room < 2**61 else object
    left, right = np.zeros(1, kind), np.zeros(1, kind)
    for i in halves[0]:
        left = np.concatenate([left, left + costs[i]])
    for i in halves[1]:
        right = np.concatenate([right, right + costs[i]])
    ranks = np.argsort(right, kind="stable")
    partners = ranks[np.searchsorted(right[ranks], room - left, side="right") - 1]
    winner = int(np.argmax(np.where(left <= room, left + right[partners], -1)))
    for half, bits in zip(halves, (winner, int(partners[winner])), strict=True):
        taken += [i for at, i in enumerate(half) if bits >> at & 1]
    return taken


def _solve(
    costs: list[int], weights: list[int], room: int, deadline: float
) -> tuple[list[int], bool]:
    """The positions that HiGHS picks, and whether it proved them best."""
    left = deadline - time.monotonic()
    optimize = import_extra("scipy.optimize", "finance")
    deadline = time.monotonic() + left  # Loading SciPy is no part of the search.
    unit = gcd(*costs)
    sizes = np.array([cost // unit for cost in costs], float)
    values = sizes * weights
    limits = [optimize.LinearConstraint(sizes, ub=room // unit)]
    while (seconds := deadline - time.monotonic()) > 0:
        found = optimize.milp(
            -values,
            constraints=limits,
            integrality=np.ones(len(costs)),
            bounds=optimize.Bounds(0, 1),
            options={"mip_rel_gap": 0, "time_limit": seconds, "presolve": False},
        )
        if found.x is None:
            break
        picked = np.round(found.x)
        chosen = np.flatnonzero(picked).tolist()
        if sum(costs[at] for at in chosen) <= room:
            return chosen, found.status == 0 and values.sum() < _EXACT_FLOATS
        # Its tolerance let through a choice that is cents over. Rule that one out.
        limits.append(optimize.LinearConstraint(picked, ub=len(chosen) - 1))
    return [], False
