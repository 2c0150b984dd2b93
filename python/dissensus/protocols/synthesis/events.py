"""What a session can be told. A `position` is text or a vector, as the constitution has it."""

from enum import StrEnum
from typing import Any, TypeAlias

from dissensus.protocols.synthesis.config import Frozen


class Action(StrEnum):
    ADJUST = "adjust"
    ACCEPT_SYNTHESIS = "accept_synthesis"
    ACCEPT_PROPOSER = "accept_proposer"
    ACCEPT_OPPOSER = "accept_opposer"
    AMEND = "amend"
    REJECT_ROUND = "reject_round"


class Proposal(Frozen, frozen=True, tag="proposal"):
    position: Any


class Opposition(Frozen, frozen=True, tag="opposition"):
    position: Any


class Synthesis(Frozen, frozen=True, tag="synthesis"):
    """`claim` is the recommendation in a few words. Without it, claims are read from the text."""

    position: Any
    claim: str | None = None


class Decline(Frozen, frozen=True, tag="decline"):
    """The synthesizer will recommend nothing."""

    reason: str = ""


class Unparseable(Frozen, frozen=True, tag="unparseable"):
    """An agent's reply could not be read. It is asked once more."""

    reason: str = ""


class Tick(Frozen, frozen=True, tag="tick"):
    """Only time has passed."""


class Flag(Frozen, frozen=True, tag="flag"):
    """Someone wants a witness to look at the last finished round, or at the result."""

    by: str
    reason: str


class Decision(Frozen, frozen=True, tag="decision"):
    """One witness's answer to a Selah break.

    `amend` needs a `position`. `adjust` takes a `step` to add, or a `position` to lean toward as
    far as the bound allows; with neither, the agents just go on. `panel` makes it a vote.
    """

    witness: str
    action: Action
    reason: str
    position: Any = None
    step: Any = None
    panel: bool = False


Event: TypeAlias = (
    Proposal | Opposition | Synthesis | Decline | Unparseable | Tick | Flag | Decision
)
