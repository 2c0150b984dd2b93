"""Agents that copy each other as their coupling rises, with a Claustrum and without."""

import msgspec
import numpy as np

from dissensus.errors import InputError
from dissensus.protocols.resonance import rules
from dissensus.protocols.resonance.governors import Governors
from dissensus.protocols.resonance.rules import BUDGET_ROUNDS
from dissensus.rates import Rate

RISE = 6  # The round in which coupling reaches its peak.
MOST_SEATS = 1_000_000


class Round(msgspec.Struct, frozen=True):
    """The mean number of distinct ideas so far, and the share of governed groups in Scatter."""

    round: int
    coupling: float
    ungoverned: float
    governed: float
    scattering: float


class Comparison(msgspec.Struct, frozen=True):
    """`gain` is the mean of governed less ungoverned ideas, and `interval` its 95% interval."""

    rounds: list[Round]
    gain: float
    interval: tuple[float, float]
    scattered: Rate


def simulate(
    sessions: int = 2000,
    agents: int = 7,
    coupling: float = 0.95,
    stubbornness: float = 0.25,
    seed: int = 0,
) -> Comparison:
    """Each round, an agent copies an idea of the last round, or else has a new one.

    The chance of copying climbs from 0 to `coupling`. In Scatter there is nobody to copy, but an
    agent keeps its own last idea with the chance `stubbornness`. Both arms get the same draws and
    20 rounds, and a governed group earns nothing in Silence or Crystallize.
    """
    if sessions < 2 or agents < 2 or sessions * agents > MOST_SEATS:
        raise InputError(
            f"sessions and agents must be 2 or more, and their product at most {MOST_SEATS:,}"
        )
    if not (0 <= coupling <= 1 and 0 <= stubbornness <= 1) or seed < 0:
        raise InputError("coupling and stubbornness must be from 0 to 1, and the seed 0 or more")
    rng, seats = np.random.default_rng(seed), np.arange(agents)
    governors = Governors(sessions, BUDGET_ROUNDS)
    governors.expect(BUDGET_ROUNDS * agents)
    spans = np.arange(sessions)[:, None] * agents + np.array([0, agents])
    said = np.zeros((2, sessions, agents), np.int32)  # Ungoverned, then governed.
    ideas, rounds = np.zeros((2, sessions), int), []
    for played in range(BUDGET_ROUNDS):
        chance = coupling * min(1, played / (RISE - 1))
        urge = rng.random((sessions, agents))
        models = (seats + rng.integers(1, agents, (sessions, agents))) % agents
        phases = np.stack([np.full(sessions, rules.RESONANCE), governors.states["phase"]])
        alone = (phases == rules.SCATTER)[..., None]
        resting = np.isin(phases, (rules.SILENCE, rules.CRYSTALLIZE, rules.ENDED))[..., None]
        invents = (urge >= np.where(alone, stubbornness, chance)) & ~resting
        old = np.where(alone | resting, said, np.take_along_axis(said, models[None], axis=2))
        said = np.where(invents, played * agents + seats, old).astype(np.int32)
        ideas += invents.sum(axis=2)
        governors.advance(said[1].ravel(), spans)
        free, governed = ideas.mean(axis=1).tolist()
        rounds.append(Round(played + 1, chance, free, governed, float(alone[1].mean())))
    gains = ideas[1] - ideas[0]
    gain, margin = float(gains.mean()), 1.96 * float(gains.std(ddof=1)) / sessions**0.5
    scattered = Rate.of(int(np.count_nonzero(governors.states["scatters"])), sessions)
    return Comparison(rounds, gain, (gain - margin, gain + margin), scattered)
