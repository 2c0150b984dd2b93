"""Everything that can happen to a decision. No event names a state."""

from typing import Annotated

from msgspec import Meta

from dissensus.protocols.hardening.context import ContextEntry
from dissensus.protocols.hardening.records import (
    Attack,
    Compression,
    Disclosure,
    Expansion,
    Name,
    Proposal,
    Prose,
    Record,
    Role,
    Score,
    Text,
    Texts,
    Validation,
)
from dissensus.protocols.hardening.screening import Screening


class _Event(Record, frozen=True, tag=str.lower):
    pass


class Opened(_Event, frozen=True):
    id: Name
    proposal: Proposal
    roles: Annotated[tuple[Role, ...], Meta(max_length=100)]
    screening: Screening
    evidence: tuple[str, ...] = ()  # Ids in the context, shown to every agent.
    recording: str = ""  # What a recording says of itself, if the agents are one.


class Reframed(_Event, frozen=True):
    proposal: Proposal
    screening: Screening
    evidence: tuple[str, ...] = ()  # Ids to show as well.


class Disclosed(_Event, frozen=True):
    disclosure: Disclosure


class Attacked(_Event, frozen=True):
    by: Name
    attack: Attack
    model: str = ""


class Contributed(_Event, frozen=True):
    """An agent's turn. It may have failed before either half, and `failure` then says how."""

    by: Name
    round: int
    expansion: Expansion | None = None
    compression: Compression | None = None
    failure: Prose = ""
    cited: tuple[ContextEntry, ...] = ()  # The evidence that it cites, from the context.


class Echoed(_Event, frozen=True):
    reply: Annotated[str, Meta(max_length=50_000_000)]


class Validated(_Event, frozen=True):
    by: Name
    validation: Validation


class Flagged(_Event, frozen=True):
    """Anyone may open findings or lower the score, even after the lock."""

    by: Name
    vulnerabilities: Texts = ()
    blind_spots: Texts = ()
    score: Score | None = None


class Reviewed(_Event, frozen=True):
    """A named person closes findings, by their numbers, and may score the foundation again."""

    by: Name
    reason: Text
    closes: tuple[int, ...] = ()
    score: Score | None = None


class Failed(_Event, frozen=True):
    """The proposer, adversary, partner or validator gave no usable reply."""

    by: Name
    reason: Text


class Completed(_Event, frozen=True):
    """Every step of the workflow has run."""


Event = (
    Opened
    | Reframed
    | Disclosed
    | Attacked
    | Contributed
    | Echoed
    | Validated
    | Flagged
    | Reviewed
    | Failed
    | Completed
)


def event_name(event: Event) -> str:
    return type(event).__name__.lower()
