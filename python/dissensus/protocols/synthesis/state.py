"""All that a session knows, as frozen values, and its legal moves."""

from enum import StrEnum

from dissensus.errors import InputError
from dissensus.protocols.synthesis.config import Config, Frozen, Thresholds, check_text
from dissensus.protocols.synthesis.events import Action
from dissensus.protocols.synthesis.positions import Position

VERSION = 1


class Stage(StrEnum):
    PROPOSAL = "proposal"
    OPPOSITION = "opposition"
    SYNTHESIS = "synthesis"
    WITNESS = "witness"
    DONE = "done"


# The stages to which each event may lead from each stage. Agents that run out of time go to a
# witness, whatever they last said.
TRANSITIONS: dict[Stage, dict[str, tuple[Stage, ...]]] = {
    Stage.PROPOSAL: {
        "proposal": (Stage.OPPOSITION, Stage.WITNESS),
        "unparseable": (Stage.PROPOSAL, Stage.WITNESS),
        "tick": (Stage.PROPOSAL, Stage.WITNESS),
    },
    Stage.OPPOSITION: {
        "opposition": (Stage.OPPOSITION, Stage.SYNTHESIS, Stage.WITNESS),
        "unparseable": (Stage.OPPOSITION, Stage.WITNESS),
        "tick": (Stage.OPPOSITION, Stage.WITNESS),
        "flag": (Stage.WITNESS,),
    },
    Stage.SYNTHESIS: {
        "synthesis": (Stage.OPPOSITION, Stage.WITNESS, Stage.DONE),
        "decline": (Stage.WITNESS,),
        "unparseable": (Stage.SYNTHESIS, Stage.WITNESS),
        "tick": (Stage.SYNTHESIS, Stage.WITNESS),
        "flag": (Stage.WITNESS,),
    },
    Stage.WITNESS: {"decision": (Stage.PROPOSAL, Stage.OPPOSITION, Stage.WITNESS, Stage.DONE)},
    Stage.DONE: {"flag": (Stage.WITNESS,)},
}


class Cause(StrEnum):
    DEADLOCK = "deadlock"
    HOLLOW = "hollow"
    DECLINED = "declined"
    UNPARSEABLE = "unparseable"
    TIMEOUT = "timeout"
    FLAGGED = "flagged"


class Outcome(StrEnum):
    CONVERGED = "converged"
    FORCED = "forced"
    DECIDED = "decided"
    REJECTED = "rejected"
    UNRESOLVABLE = "unresolvable"


class Roles(Frozen, frozen=True):
    proposer: str = "proposer"
    opposer: str = "opposer"
    synthesizer: str = "synthesizer"

    def __post_init__(self) -> None:
        for name in self.names:
            check_text("an agent's name", name)
        if len(set(self.names)) < 3:
            raise InputError(f"the roles need three different agents, not {self.names}")

    @property
    def names(self) -> tuple[str, str, str]:
        return self.proposer, self.opposer, self.synthesizer


class Round(Frozen, frozen=True, omit_defaults=True):
    entropy: float
    shift: float  # The cosine distance from the proposal to the synthesis.
    weight: float = 0  # In the forced average.
    projected: bool = False  # The opposition lay outside the cone, and its vector was turned.
    unadjusted: float | None = None  # The entropy before a witness's step.
    opposition: str | None = None
    synthesis: str | None = None
    claim: str | None = None


class Vote(Frozen, frozen=True, omit_defaults=True):
    witness: str
    action: Action
    reason: str
    standing: float  # The witness's reputation.
    position: Position | None = None  # An amendment, or the step of an adjustment.


class Selah(Frozen, frozen=True):
    """A call for a witness. With more than one seat, a panel is voting."""

    cause: Cause
    detail: str
    seats: int = 1
    votes: tuple[Vote, ...] = ()
    carried: tuple[str, ...] = ()  # Once it is over, the witnesses whose decision was taken.


class Result(Frozen, frozen=True, omit_defaults=True):
    outcome: Outcome
    consensus: Position | None  # A unit vector inside the cone; None if rejected or unresolvable.
    confidence: float
    realigned: bool = False  # The vector was brought back into the cone. Its text is as written.
    action: Action | None = None
    witnesses: tuple[str, ...] = ()  # Those whose steps or decision shaped it.


class State(Frozen, frozen=True, kw_only=True, omit_defaults=True):
    version: int
    task: str
    owner: str | None = None
    topic: str | None = None
    roles: Roles
    reputation: float  # The synthesizer's.
    config: Config
    thresholds: Thresholds
    center: Position
    principles: tuple[str, ...] = ()
    encoder: str | None = None

    stage: Stage
    turn: int = 0  # Counts requests. The votes of one panel answer the same request.
    deadline: float
    # The round in hand. A finished one stays until the next opposition comes.
    proposal: Position | None = None
    opposition: Position | None = None
    synthesis: Position | None = None
    likeness: float = 0  # The cosine of the proposal and the opposition.
    projected: bool = False
    restate: bool = False
    retry: bool = False

    rounds: tuple[Round, ...] = ()
    calm: int = 0
    confidence: float = 0  # What the rounds so far would give a consensus.
    total: Position | None = None  # The weighted sum of the syntheses.
    selah: Selah | None = None
    breaks: tuple[Selah, ...] = ()  # Those that are over.
    result: Result | None = None  # It stands while a flag on it is heard.

    @property
    def candidate(self) -> Position | None:
        """The position that the next round would start from."""
        return self.synthesis or self.proposal


class Request(Frozen, frozen=True, kw_only=True):
    """What a session needs next, and what whoever answers should see."""

    need: Stage
    turn: int
    round: int  # From 1.
    agent: str | None = None
    proposal: Position | None = None
    opposition: Position | None = None
    synthesis: Position | None = None
    restate: bool = False  # The text in `opposition` lay outside the constitution.
    retry: bool = False  # The last reply could not be read.
    guidance: str | None = None  # What the last witness told the agents.
    selah: Selah | None = None
    actions: tuple[Action, ...] = ()
    bound: float = 0  # Of a witness's step, in each dimension.
