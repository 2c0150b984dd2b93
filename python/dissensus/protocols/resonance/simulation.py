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


class Gain(msgspec.Struct, frozen=True):
    """The mean of governed less ungoverned ideas, and its 95% interval."""

    mean: float
    low: float
    high: float

    @classmethod
    def of(cls, gains: rules.Numbers) -> "Gain":
        mean, margin = float(gains.mean()), 1.96 * float(gains.std(ddof=1)) / len(gains) ** 0.5
        return cls(mean, mean - margin, mean + margin)

    def __str__(self) -> str:
        return f"{self.mean:+.2f} (95% interval {self.low:+.2f} to {self.high:+.2f})"


class Comparison(msgspec.Struct, frozen=True):
    """`gain` counts all 20 rounds, though a governed group rests in Silence and Crystallize.

    `gain_while_speaking` leaves those rounds out of both arms, and so shows what Scatter does.
    """

    rounds: list[Round]
    gain: Gain
    gain_while_speaking: Gain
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
    forgone, scattered = np.zeros(sessions, int), np.zeros(sessions, bool)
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
        forgone += (invents[0] & resting[1]).sum(axis=1)
        scattered |= alone[1, :, 0]
        governors.advance(said[1].ravel(), spans)
        free, governed = ideas.mean(axis=1).tolist()
        rounds.append(Round(played + 1, chance, free, governed, float(alone[1].mean())))
    gains = ideas[1] - ideas[0]
    rate = Rate.of(int(scattered.sum()), sessions)
    return Comparison(rounds, Gain.of(gains), Gain.of(gains + forgone), rate)
