"""Nutrients and reputations: the lottery, the stake, and the Harberger redistribution.

Each method that moves nutrients returns a record and changes nothing. Only `apply` does, so the
records alone rebuild the economy. All but a grant add up to zero.
"""

from collections import Counter
from random import Random

import msgspec

from dissensus.errors import InputError
from dissensus.protocols.synthesis.config import NEUTRAL, Config, Frozen, check_range, check_text
from dissensus.protocols.synthesis.state import Result, Roles

MAX_NUTRIENTS = 10**15  # JSON numbers are exact to 2**53.
_LEAST_CHANCE = 0.01  # An agent that is never drawn could never mend its reputation.


class StakeError(InputError):
    """An agent cannot pay its stake. The task is refused, and nothing has moved."""


class Granted(Frozen, frozen=True, tag="granted"):
    agent: str | None  # None for the reserve.
    amount: int


class Staked(Frozen, frozen=True, tag="staked"):
    roles: Roles
    burn: int
    each: int


class Rating(Frozen, frozen=True, array_like=True):
    """An agent's reputation in a role, and the number of tasks that it rests on."""

    value: float = NEUTRAL
    tasks: int = 0


class Settled(Frozen, frozen=True, tag="settled"):
    held: int  # What leaves escrow.
    paid: dict[str, int]  # For labour, or as a refund.
    dividend: int  # To each of the first `pioneers`.
    pioneers: int
    fee: int
    reserve: int  # Negative where the reserve topped up the pot.
    roles: Roles
    confidence: float
    ratings: tuple[Rating, ...]
    counted_as: tuple[int, ...]  # Which of each agent's tasks in its role this one was.


class Reversed(Frozen, frozen=True, tag="reversed"):
    taken: dict[str, int]
    fee: int
    reserve: int
    held: int  # What returns to escrow: less than left it, if some was spent meanwhile.


class Economy(msgspec.Struct):
    """`granted` always equals the balances, the reserve, the fees and the escrow together."""

    pioneers: list[str] = []  # The agents that were ever granted anything, in order.
    balances: dict[str, int] = {}
    ratings: dict[str, list[Rating]] = {}  # As proposer, opposer and synthesizer.
    reserve: int = 0
    fees: int = 0
    escrow: int = 0
    granted: int = 0

    def reputation(self, agent: str) -> tuple[float, ...]:
        """As proposer, opposer and synthesizer."""
        return tuple(rating.value for rating in self.ratings.get(agent, _UNRATED))

    def draw(self, rng: Random) -> Roles:
        """Three different pioneers, each with a chance in step with its reputation in the role."""
        if len(self.pioneers) < 3:
            raise InputError(
                f"the lottery needs three agents, and has {len(self.pioneers)}: "
                "grant nutrients to more, or name the roles"
            )
        pool, drawn = list(self.pioneers), []
        for role in range(3):
            chances = [self.ratings.get(a, _UNRATED)[role].value + _LEAST_CHANCE for a in pool]
            drawn.append(pool.pop(rng.choices(range(len(pool)), chances)[0]))
        return Roles(*drawn)

    def grant(self, agent: str | None, amount: int) -> Granted:
        if agent is not None:
            check_text("an agent's name", agent)
        check_range("a grant", amount, 0, MAX_NUTRIENTS - self.granted, whole=True)
        return Granted(agent, int(amount))

    def stake(self, roles: Roles, importance: float, config: Config) -> Staked:
        burn = round(float(importance) * config.location_value)
        each = burn * config.stake // 100
        for agent in roles.names[:2]:
            if (balance := self.balances.get(agent, 0)) < each:
                raise StakeError(f"{agent!r} has {balance:,} nutrients, and the stake is {each:,}")
        return Staked(roles, burn, each)

    def settle(
        self,
        stake: Staked,
        result: Result,
        config: Config,
        overturned: tuple[Settled, Reversed] | None = None,
    ) -> Settled:
        """Pay out the pot. A task with no consensus gives the stakes back."""
        held = overturned[1].held if overturned else 2 * stake.each
        paid: Counter[str] = Counter()
        fee = dividend = 0
        if result.consensus is None:
            paid.update(dict.fromkeys(stake.roles.names[:2], held // 2))
        else:
            pot = min(stake.burn, held + self.reserve)
            fee = pot * config.fee // 100
            social = (pot - fee) * config.dividend // 100
            dividend = social // len(self.pioneers) if self.pioneers else 0
            earned = int((pot - fee - social) * result.confidence)
            payees = [*([name] for name in stake.roles.names), result.witnesses]
            for names, share in zip(payees, config.labour, strict=True):
                paid.update({name: earned * share // (100 * len(names)) for name in names})
        ratings = self._rated(stake.roles, result.confidence, config, overturned and overturned[0])
        return Settled(
            held=held,
            paid=dict(+paid),
            dividend=dividend,
            pioneers=len(self.pioneers),
            fee=fee,
            reserve=held - paid.total() - dividend * len(self.pioneers) - fee,
            roles=stake.roles,
            confidence=result.confidence,
            ratings=ratings,
            counted_as=overturned[0].counted_as if overturned else tuple(r.tasks for r in ratings),
        )

    def reverse(self, settled: Settled) -> Reversed:
        """Take back a payout, as far as those who got it still have it."""
        owed = Counter(dict.fromkeys(self.pioneers[: settled.pioneers], settled.dividend))
        owed.update(settled.paid)
        taken = {agent: min(amount, self.balances[agent]) for agent, amount in (+owed).items()}
        recovered = sum(taken.values()) + settled.fee
        reserve = max(-recovered, min(settled.reserve, self.reserve))
        return Reversed(taken, settled.fee, reserve, recovered + reserve)

    def apply(self, _task: str, record: Granted | Staked | Settled | Reversed) -> None:
        match record:
            case Granted(agent, amount):
                self.granted += amount
                if agent is None:
                    self.reserve += amount
                    return
                if agent not in self.balances or agent not in self.pioneers:
                    self.pioneers.append(agent)
                self._add({agent: amount}, 1)
            case Staked(roles, _, each):
                self._add(dict.fromkeys(roles.names[:2], each), -1)
                self.escrow += 2 * each
            case Settled():
                for agent in self.pioneers[: record.pioneers]:
                    self.balances[agent] += record.dividend
                self._add(record.paid, 1)
                self._shift(record, 1)
                for role, agent in enumerate(record.roles.names):
                    self.ratings.setdefault(agent, list(_UNRATED))[role] = record.ratings[role]
            case Reversed():
                self._add(record.taken, -1)
                self._shift(record, -1)

    def _add(self, amounts: dict[str, int], sign: int) -> None:
        for agent, amount in amounts.items():
            self.balances[agent] = self.balances.get(agent, 0) + sign * amount

    def _shift(self, record: Settled | Reversed, sign: int) -> None:
        self.fees += sign * record.fee
        self.reserve += sign * record.reserve
        self.escrow -= sign * record.held

    def _rated(
        self, roles: Roles, confidence: float, config: Config, overturned: Settled | None
    ) -> tuple[Rating, ...]:
        """A moving average of confidence. It is linear, so an old term can be swapped exactly."""
        kept, ratings = 0.5 ** (1 / config.half_life), []
        for role, agent in enumerate(roles.names):
            old = self.ratings.get(agent, _UNRATED)[role]
            if overturned:
                since = old.tasks - overturned.counted_as[role]
                change = (confidence - overturned.confidence) * kept**since
            else:
                change = confidence - old.value
            value = min(1.0, max(0.0, old.value + (1 - kept) * change))
            ratings.append(Rating(value, old.tasks + (not overturned)))
        return tuple(ratings)


_UNRATED = [Rating()] * 3
