"""Where a decision stands. It is a value: `machine.advance` makes the next one."""

from functools import partial
from typing import Literal

import msgspec
from msgspec.structs import replace

from dissensus.errors import InputError
from dissensus.protocols.hardening import rules
from dissensus.protocols.hardening.events import Event, Reviewed, Validated
from dissensus.protocols.hardening.mesh import FailureMode, Reasoning
from dissensus.protocols.hardening.outcome import Outcome, synthesize
from dissensus.protocols.hardening.packets import Packet
from dissensus.protocols.hardening.records import Attack, Disclosure, Grounding, Proposal, Role
from dissensus.protocols.hardening.rules import Gate, Guard, Parity, Phase, State
from dissensus.protocols.hardening.statement import Contribution
from dissensus.protocols.names import identity
from dissensus.protocols.verification import Verdict

Need = Literal[
    "disclosure", "attack", "contribution", "echo", "validation", "review", "reframing", "workflow"
]
_NEEDS: dict[State, Need] = {
    State.PROVISIONAL: "echo",
    State.PROVISIONAL_LOCK: "validation",
    State.REQUIRES_HUMAN_VERIFICATION: "review",
    State.REFRAME_REQUIRED: "reframing",
    State.LOCKED: "workflow",
}


class Finding(msgspec.Struct, frozen=True):
    """The accuracy guard fails while any is open."""

    number: int
    kind: Literal["vulnerability", "blind_spot"]
    text: str
    by: str | None  # None if the machine found it in the agreement, with which it then lapses.
    closed: str | None = None  # Who closed it, and why.


class Judgement(msgspec.Struct, frozen=True, omit_defaults=True):
    """What the text rules made of a turn, and of the round if that turn ended one.

    It is stored with the turn, so that better rules in a later version cannot rewrite the past.
    """

    tags: tuple[tuple[Grounding, str | None], ...]  # Each claim's earned tag, and its downgrade.
    failure_modes: tuple[FailureMode, ...]
    verdict: Verdict | None = None
    packet: Packet | None = None
    doubts: tuple[str, ...] = ()


class Step(msgspec.Struct, frozen=True):
    event: Event
    state: State
    judgement: Judgement | None = None
    move: str = ""
    reason: str = ""


class Decision(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    state: State = State.HALT
    phase: Phase = Phase.FOUNDATION
    round: int = 0
    proposal: Proposal
    roles: tuple[Role, ...]  # In the order in which they speak.
    evidence: tuple[str, ...]
    recording: str
    gate: Gate
    disclosure: Disclosure | None = None
    attack: Attack | None = None
    adversaries: tuple[str, ...] = ()
    parity: Parity | None = None
    score: int | None = None
    turns: tuple[Reasoning, ...] = ()
    verdicts: tuple[Verdict, ...] = ()  # One for each finished round; its paths are `roles`.
    agreement: Verdict | None = None  # The last of them, if it verified and was not rejected.
    packet: Packet | None = None  # The agreement, as it was sent out.
    findings: tuple[Finding, ...] = ()
    history: tuple[Step, ...] = ()

    @property
    def step(self) -> int:
        """How many steps it has taken. A reply that names an earlier step is stale."""
        return len(self.history)

    @property
    def reason(self) -> str:
        return self.history[-1].reason

    @property
    def needs(self) -> Need | None:
        """What it waits for, or None at its end."""
        if self.state != State.EXPLORING:
            return _NEEDS.get(self.state)
        if self.phase != Phase.FOUNDATION:
            return "contribution"
        return "attack" if self.disclosure else "disclosure"

    @property
    def waiting(self) -> str:
        """`needs`, in words."""
        if self.needs == "contribution" and self.speaker:
            return f"waits for {self.speaker.name} in round {self.round}"
        return f"waits for its {self.needs}" if self.needs else "has ended"

    @property
    def speaker(self) -> Role | None:
        """The agent whose contribution or disclosure is due."""
        if self.needs == "contribution":
            return self.roles[len(self.turns) % len(self.roles)]
        return self.proposer if self.needs == "disclosure" else None

    @property
    def proposer(self) -> Role:
        name = self.proposal.proposer or self.roles[0].name
        return next((r for r in self.roles if identity(r.name) == identity(name)), Role(name))

    @property
    def latest(self) -> tuple[Reasoning, ...]:
        """Each agent's last turn, in the order of `roles`."""
        return tuple({turn.agent: turn for turn in self.turns}.values())

    @property
    def claim(self) -> str | None:
        """What the agents agree on, while an agreement stands."""
        return self.agreement.claim if self.agreement else None

    @property
    def supporters(self) -> tuple[Reasoning, ...]:
        agreeing = self.agreement.supporters if self.agreement else []
        return tuple(self.latest[n] for n in agreeing)

    @property
    def validations(self) -> tuple[Validated, ...]:
        return tuple(step.event for step in self.history if isinstance(step.event, Validated))

    @property
    def reviewers(self) -> tuple[str, ...]:
        return tuple(step.event.by for step in self.history if isinstance(step.event, Reviewed))

    @property
    def open_findings(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if not finding.closed)

    @property
    def guard(self) -> Guard:
        return rules.accuracy_guard(
            self.score or 0,
            self.proposal.domain,
            [f.text for f in self.open_findings if f.kind == "vulnerability"],
            [f.text for f in self.open_findings if f.kind == "blind_spot"],
        )

    def outcome(self) -> Outcome:
        """The Statement and the Workflow. A draft has no steps if its actions do not fit."""
        agreeing = {turn.agent for turn in self.supporters or self.latest}
        contributions = [
            Contribution(
                role.name,
                said.commit.recommendation,
                produces=role.produces,
                constraints=tuple(c.claim.text for c in turn.claims if c.step == "constraints"),
                whys=said.whys,
                consequences=said.consequences,
                actions=said.actions,
                dissents=role.name not in agreeing,
                product=said.product,
            )
            for role, turn in zip(self.roles, self.latest, strict=False)
            if (said := turn.compression)
        ]
        compose = partial(
            synthesize,
            self.proposal.problem,
            claim=self.claim,
            state=self.state,
            vulnerability=self.disclosure.key_vulnerability if self.disclosure else "",
            recording=self.recording,
        )
        try:
            return compose(contributions)
        except InputError:
            if self.agreement:
                raise
            return compose([replace(said, actions=()) for said in contributions])
