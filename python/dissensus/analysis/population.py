"""A population of built-in agents and witnesses that works through many synthesis tasks."""

import os
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from random import Random

import msgspec
import numpy as np

from dissensus.errors import InputError
from dissensus.kernels.arrays import Floats
from dissensus.protocols.synthesis import Action, Constitution, Decision, Stage, StakeError
from dissensus.protocols.synthesis.positions import unit
from dissensus.protocols.synthesis.state import State
from dissensus.protocols.synthesis.witnesses import Seat
from dissensus.store.ledger import Ledger
from dissensus.store.synthesis import SynthesisStore

OUTCOMES = ("converged", "forced", "waiting", "refused")
_BETWEEN_TASKS = timedelta(hours=1)
_TASKS_A_COMMIT = 500
_TOPICS = 4
_SAMPLES = 200  # Of the balances, over the whole run.


class Report(msgspec.Struct, frozen=True):
    outcomes: dict[str, int]
    breaks: int  # Calls for a witness.
    panels: int
    entropy_by_round: list[float]  # The mean, over the tasks that reached each round.
    confidence: list[float] | None  # The least, the median and the most.
    balances: dict[str, int]
    gini: float  # Of the agents' balances: 0 when all are equal.
    reputations: dict[str, tuple[float, ...]]
    granted: int
    witness_pay: int
    reserve: int
    fees: int
    escrow: int
    history: list[tuple[int, list[int]]]  # The agents' balances after so many tasks.


def simulate(
    path: str | os.PathLike[str],
    *,
    tasks: int,
    agents: int,
    witnesses: int,
    dim: int,
    grant: int | None,
    seed: int,
) -> Report:
    """Fill a new ledger. Its clock is simulated too: a task an hour, with the last one now."""
    if grant is None:  # Fees drain the population. With this much, some run short toward the end.
        grant = max(1000, 80 * tasks // agents)
    now = datetime.now(UTC) - tasks * _BETWEEN_TASKS
    with Ledger(path, clock=lambda: now) as ledger:
        if ledger.head().seq:
            raise InputError(f"{path} has entries already, and simulated ones could not be removed")
        world = _World(ledger, agents, witnesses, dim, grant, seed)
        history = [(0, world.balances())]
        for first in range(0, tasks, _TASKS_A_COMMIT):
            with ledger.transaction():
                for number in range(first + 1, min(tasks, first + _TASKS_A_COMMIT) + 1):
                    now += _BETWEEN_TASKS
                    world.run_task(number)
                    if number % -(-tasks // _SAMPLES) == 0 or number == tasks:
                        history.append((number, world.balances()))
        return world.report(history)


def spread(values: Sequence[float]) -> list[float]:
    """The least, the median and the most."""
    return [float(value) for value in np.quantile(values, [0, 0.5, 1])]


def gini(amounts: list[int]) -> float:
    ordered, count = sorted(amounts), len(amounts)
    gaps = sum((2 * rank - count + 1) * amount for rank, amount in enumerate(ordered))
    return gaps / (count * sum(ordered)) if gaps else 0.0


class _World:
    def __init__(
        self, ledger: Ledger, agents: int, witnesses: int, dim: int, grant: int, seed: int
    ) -> None:
        self.rng = Random(seed)
        self.store = SynthesisStore(ledger, rng=self.rng)
        self.dim, self.noise = dim, np.random.default_rng(seed)
        self.constitution = Constitution(self.direction())
        self.agents = [f"agent-{n + 1}" for n in range(agents)]
        self.witnesses = [f"witness-{n + 1}" for n in range(witnesses)]
        self.souls = {name: self.direction() for name in self.agents + self.witnesses}
        with ledger.transaction():
            for name in self.agents:
                self.store.grant(name, grant)
        self.counts: Counter[str] = Counter()
        self.entropies: dict[int, list[float]] = {}
        self.confidences: list[float] = []

    def direction(self) -> Floats:
        return unit(self.noise.standard_normal(self.dim))

    def run_task(self, number: int) -> None:
        # In many dimensions, 0 to 72 degrees off the centre. The cone ends at 53.
        proposal = self.constitution.center + self.rng.uniform(0, 3) * self.direction()
        id, topic = f"task-{number}", f"topic-{self.rng.randrange(_TOPICS) + 1}"
        try:
            state = self.store.open(id, "Simulated", self.constitution, proposal, topic=topic).state
        except StakeError:
            self.counts["refused"] += 1
            return
        soul = self.souls[state.roles.opposer]
        while state.stage == Stage.OPPOSITION:
            state = self.store.play(id, soul).state
            if state.selah:
                state = self._hear(id, state)
        self.counts[state.result.outcome if state.result else "waiting"] += 1
        if state.result:
            self.confidences.append(state.result.confidence)
        for index, played in enumerate(state.rounds):
            self.entropies.setdefault(index, []).append(played.entropy)

    def _hear(self, id: str, state: State) -> State:
        """Witnesses come in a random order. Each leans toward the centre, and their own soul."""
        self.counts["breaks"] += 1
        turn, votes = state.turn, 0
        for name in self.rng.sample(self.witnesses, len(self.witnesses)):
            if state.turn == turn and self.store.standing(name, state.topic).seat != Seat.NONE:
                goal = self.constitution.center + 0.5 * self.souls[name]
                decision = Decision(name, Action.ADJUST, "Simulated", goal)
                state, votes = self.store.send(id, decision, turn=turn).state, votes + 1
        self.counts["panels"] += votes > 1
        return state

    def balances(self) -> list[int]:
        balances = self.store.economy().balances
        return [balances[name] for name in self.agents]

    def report(self, history: list[tuple[int, list[int]]]) -> Report:
        economy = self.store.economy()
        return Report(
            outcomes={outcome: self.counts[outcome] for outcome in OUTCOMES},
            breaks=self.counts["breaks"],
            panels=self.counts["panels"],
            entropy_by_round=[float(np.mean(values)) for values in self.entropies.values()],
            confidence=spread(self.confidences) if self.confidences else None,
            balances={name: economy.balances[name] for name in self.agents},
            gini=gini(history[-1][1]),
            reputations={name: economy.reputation(name) for name in self.agents},
            granted=economy.granted,
            witness_pay=sum(economy.balances.get(name, 0) for name in self.witnesses),
            reserve=economy.reserve,
            fees=economy.fees,
            escrow=economy.escrow,
            history=history,
        )
