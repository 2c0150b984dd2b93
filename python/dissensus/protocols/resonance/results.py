"""What a brainstorm leaves behind."""

from typing import Literal

import msgspec

from dissensus.protocols.resonance.cartographer import Map
from dissensus.protocols.resonance.claustrum import Reading
from dissensus.protocols.resonance.messages import Card

Ending = Literal[
    "accepted",
    "stability",
    "diminishing_returns",
    "joy_collapse",
    "out_of_rounds",
    "undecided",
    "no_output",
    "split",
]
Status = Literal["alive", "rejected", "archived", "dead"]


class Record(msgspec.Struct, frozen=True):
    pass


class Score(Record, frozen=True):
    aspects: int
    domains: int
    survived: int
    length: float
    value: float


class Idea(Record, frozen=True, kw_only=True):
    """`dreamer_origin` is the cross-domain question that sparked it, or one of its forebears."""

    group: int
    number: int
    text: str
    author: str | None
    round: int
    status: Status
    score: Score
    card: Card | None
    builds_on: tuple[int, ...]
    dreamer_origin: str | None
    statement: str | None


class Pair(Record, frozen=True, kw_only=True):
    number: int
    round: int
    assumption: str
    if_true: Idea
    if_false: Idea
    status: Literal["open", "holds", "fails", "retired"]
    evidence: str | None


class Grave(Record, frozen=True):
    idea: Idea
    cause: str
    salvage: str | None


class Shipment(Record, frozen=True):
    mainline: Idea | None
    hedge: Idea | None
    discarded: Idea | None


class Breach(Record, frozen=True):
    """A rule that an agent fell short of."""

    round: int
    role: str
    rule: Literal["no_reply", "independence", "dismissal", "two_exchanges", "incomplete_card"]


class BlindSpot(Record, frozen=True):
    kind: Literal["aspect", "question", "unattacked", "assumption", "absent", "shared_training"]
    text: str


class GroupResult(Record, frozen=True, kw_only=True):
    group: int
    ending: Ending
    winners: tuple[Idea, ...]
    ship: Shipment | None
    ranking: tuple[Idea, ...]
    pairs: tuple[Pair, ...]
    graveyard: tuple[Grave, ...]
    blind_spots: tuple[BlindSpot, ...]
    map: Map
    carried_forward: tuple[int, ...] | None
    breaches: tuple[Breach, ...]
    readings: tuple[Reading, ...]
    resonance_share: float
    too_tight: bool | None


class Route(Record, frozen=True, kw_only=True):
    """An idea that the Meta-Claustrum meant to pass from one group to another."""

    source: int
    idea: int
    target: int
    text: str
    disruptor: bool
    sent: bool = False


class Review(Record, frozen=True, kw_only=True):
    """`diversity` is the disagreement of the groups' top ideas, in bits."""

    round: int
    diversity: float
    seizure: bool
    routes: tuple[Route, ...]


class Result(Record, frozen=True, kw_only=True):
    """`ending`, `ship` and `map` are those of the group that came out best."""

    problem: str
    ending: Ending
    winners: tuple[Idea, ...]
    ship: Shipment | None
    pairs: tuple[Pair, ...]
    blind_spots: tuple[BlindSpot, ...]
    map: Map
    groups: tuple[GroupResult, ...]
    reviews: tuple[Review, ...]
