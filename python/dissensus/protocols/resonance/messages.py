"""What a brainstorm asks of an agent, and what the agent sends back."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from dissensus.protocols.resonance.claustrum import Phase

Role = Literal[
    "crystallizer",
    "physicist",
    "naturalist",
    "engineer",
    "falsifier",
    "seed_dreamer",
    "historian",
    "meta_falsifier",
]
Vote = Literal["accept", "modify", "reject"]
Text = Annotated[str, Meta(max_length=20_000)]
_FEW = Meta(max_length=32)


class Message(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    pass


class Proposal(Message, frozen=True):
    """An idea. `sparked_by` is a question's number; `carried` restates a thought from Silence."""

    text: Text
    builds_on: Annotated[tuple[int, ...], _FEW] = ()
    sparked_by: int | None = None
    carried: bool = False


class Card(Message, frozen=True):
    """The gate to the tournament. Without `idea`, it is for the first idea of its own reply."""

    mechanism: Text
    basis: Text
    cost: Text
    falsifier: Text
    first_experiment: Text
    lineage: Text
    idea: int | None = None


class Answer(Message, frozen=True):
    question: int
    text: Text


class Attack(Message, frozen=True):
    """Only the Falsifier's can be fatal."""

    idea: int
    text: Text
    fatal: bool = False


class Salvage(Message, frozen=True):
    idea: int
    text: Text


class Fork(Message, frozen=True):
    """The assumption on which the Falsifier's idea and another agent's part ways."""

    assumption: Text
    if_true: int
    if_false: int


class Ruling(Message, frozen=True):
    """The outcome of testing a bifurcation pair's assumption."""

    pair: int
    holds: bool
    evidence: Text


class Reply(Message, frozen=True):
    """The answer to the request whose id is `to`. With nothing else, the agent gave none.

    Where ideas are wanted, a `text` that comes without `ideas` is taken as one idea.
    """

    to: Annotated[str, Meta(max_length=100)]
    text: Text = ""
    ideas: Annotated[tuple[Proposal, ...], _FEW] = ()
    question: Text | None = None
    answers: Annotated[tuple[Answer, ...], _FEW] = ()
    attacks: Annotated[tuple[Attack, ...], _FEW] = ()
    cards: Annotated[tuple[Card, ...], _FEW] = ()
    salvage: Annotated[tuple[Salvage, ...], _FEW] = ()
    forks: Annotated[tuple[Fork, ...], _FEW] = ()
    rulings: Annotated[tuple[Ruling, ...], _FEW] = ()
    converge: bool = False
    prefers: Annotated[tuple[int, ...], _FEW] = ()
    vote: Vote | None = None
    vetoes: Annotated[tuple[int, ...], _FEW] = ()


class Onward(Message, frozen=True):
    """A group may begin this round. Recorded so that a resumed session is not held in Silence."""

    group: int
    round: int


class Item(Message, frozen=True):
    """Something that an agent may see. `number` is how a reply refers to it."""

    kind: str
    text: str
    number: int | None = None
    speaker: str | None = None

    def __str__(self) -> str:
        number = "" if self.number is None else f" {self.number}"
        speaker = f" ({self.speaker})" if self.speaker else ""
        text = "\n  ".join(self.text.splitlines())  # So that no line can pass for another item.
        return f"{self.kind}{number}{speaker}: {text}"


class Request(msgspec.Struct, frozen=True, kw_only=True):
    """Who should speak, what they may see, and under what mandate.

    `moves` are the fields of `Reply` that count now. `phase` and `stage` are for the driver: an
    agent gets `prompt()`, which does not explain a Drift.
    """

    id: str
    group: int
    round: int
    phase: Phase
    stage: str
    role: Role
    problem: str | None
    mandate: str | None
    sees: tuple[Item, ...]
    moves: tuple[str, ...]
    after_silence: bool = False

    def prompt(self) -> str:
        parts = (
            self.problem and f"Problem: {self.problem}",
            "\n".join(map(str, self.sees)),
            self.mandate,
        )
        return "\n\n".join(filter(None, parts))
