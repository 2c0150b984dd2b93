"""Asking whoever is due, and turning the reply, however bad, into the next event."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

import msgspec
from msgspec.structs import replace

from dissensus.errors import DissensusError, InputError
from dissensus.protocols.hardening import events
from dissensus.protocols.hardening.context import ContextEntry
from dissensus.protocols.hardening.decision import Decision
from dissensus.protocols.hardening.machine import admit_adversary, admit_validator, advance
from dissensus.protocols.hardening.mesh import Reasoning
from dissensus.protocols.hardening.records import (
    Attack,
    Compression,
    Disclosure,
    Expansion,
    Proposal,
    Role,
    T,
    Validation,
    checked,
)

_LONGEST_FAILURE = 1000


class UnusableReplyError(DissensusError):
    """Raise it for a junk reply. Any other error stops the run, which can be resumed."""


class Brief(msgspec.Struct, frozen=True, kw_only=True):
    """What a party is shown. All of it is data that others wrote."""

    role: Role | None  # None for the adversary and the validator.
    round: int
    proposal: Proposal
    evidence: tuple[ContextEntry, ...]  # What a verified claim may cite.
    notes: tuple[ContextEntry, ...]  # What the role consumes, and other memories.
    related: tuple[ContextEntry, ...]  # Earlier decisions.
    playbook: str
    disclosure: Disclosure | None
    attack: Attack | None
    turns: tuple[Reasoning, ...]  # Each agent's latest, with downgrades and failure modes.
    objections: tuple[str, ...]  # Open findings, rejections, and why the last round failed.


class Agent(Protocol):
    def expand(self, problem: str, brief: Brief, /) -> Expansion: ...

    def compress(self, problem: str, expansion: Expansion, brief: Brief, /) -> Compression: ...


class Adversary(Protocol):
    def attack(self, disclosure: Disclosure, brief: Brief, /) -> Attack: ...


class Partner(Protocol):
    def echo(self, packet: str, /) -> str: ...


class Validator(Protocol):
    def validate(self, packet: str, brief: Brief, /) -> Validation: ...


@dataclass(frozen=True)
class Panel:
    """Who takes part. A run pauses at an empty seat, where a person can take over.

    The adversary, partner and validator may each have a `name`, and the adversary a `model`.
    """

    agents: Mapping[Role, Agent]
    adversary: Adversary | None = None
    partner: Partner | None = None
    validator: Validator | None = None
    recording: str = ""  # What a recording says of itself, if the agents are one.

    def check(self, decision: Decision) -> None:
        """Refuse a seating that the machine would refuse later, before anyone is paid to reply."""
        if self.recording and self.recording != decision.recording:
            raise InputError(
                f"decision {decision.id} was not opened with this recording's note, "
                "so its results would pass for live ones"
            )
        seated = {role.name for role in decision.roles}
        if strangers := [role.name for role in self.agents if role.name not in seated]:
            raise InputError(f"decision {decision.id} has no agent named {', '.join(strangers)}")
        if self.adversary:
            admit_adversary(decision, self._name("adversary"), self._model)
            decision = replace(decision, adversaries=(self._name("adversary"),))
        if self.validator:
            admit_validator(decision, self._name("validator"))

    def ask(self, decision: Decision, brief: Callable[[], Brief]) -> events.Event | None:
        """The event that the decision needs, or None if nobody here can supply it."""
        role, packet = decision.speaker, decision.packet
        agent = next((a for r, a in self.agents.items() if role and r.name == role.name), None)
        by = ""
        try:
            match decision.needs:
                case "contribution" if agent and role:
                    return _turn(agent, role, brief())
                case "disclosure" if agent and role:
                    return _disclosure(_turn(agent, role, brief()))
                case "attack" if self.adversary and decision.disclosure:
                    by = self._name("adversary")
                    attack = _usable(self.adversary.attack(decision.disclosure, brief()), Attack)
                    return _accepted(decision, events.Attacked(by, attack, self._model))
                case "echo" if self.partner and packet:
                    by = self._name("partner")
                    reply = _usable(self.partner.echo(packet.request()), str)
                    return _accepted(decision, events.Echoed(reply))
                case "validation" if self.validator and packet:
                    by = self._name("validator")
                    ruling = self.validator.validate(packet.render(), brief())
                    return events.Validated(by, _usable(ruling, Validation))
        except UnusableReplyError as error:
            return events.Failed(by, _cause(error))
        return None

    def _name(self, seat: str) -> str:
        """The same object is the same party, whichever seat it is given."""
        party = getattr(self, seat)
        for role, agent in self.agents.items():
            if agent is party:
                return role.name
        return str(getattr(party, "name", "adversary" if party is self.adversary else seat))

    @property
    def _model(self) -> str:
        return str(getattr(self.adversary, "model", ""))


def _turn(agent: Agent, role: Role, brief: Brief) -> events.Contributed:
    problem, expansion = brief.proposal.problem, None
    try:
        expansion = _usable(agent.expand(problem, brief), Expansion)
        compression = _usable(agent.compress(problem, expansion, brief), Compression)
    except UnusableReplyError as error:
        return events.Contributed(role.name, brief.round, expansion, failure=_cause(error))
    return events.Contributed(role.name, brief.round, expansion, compression)


def _disclosure(turn: events.Contributed) -> events.Disclosed | events.Failed:
    """A proposing agent discloses by reasoning once, in round 0, so it needs no third method."""
    if not (turn.expansion and turn.compression):
        return events.Failed(turn.by, turn.failure)
    strength = ["pattern-match", "inferred", "verified"].index
    assumptions = sorted(turn.expansion.assumptions, key=lambda claim: strength(claim.grounding))
    return events.Disclosed(
        Disclosure(
            weakest_assumptions=tuple(claim.text for claim in assumptions[:3]),
            invalidation_conditions=(turn.compression.falsifiability,),
            key_vulnerability=turn.expansion.edge_cases[0].text,
        )
    )


def _usable(reply: object, kind: type[T]) -> T:
    try:
        return checked(reply, kind, "the reply")
    except InputError as error:
        raise UnusableReplyError(str(error)) from None


def _accepted(decision: Decision, event: events.Event) -> events.Event:
    try:
        advance(decision, event)
    except InputError as error:
        raise UnusableReplyError(str(error)) from None
    return event


def _cause(error: UnusableReplyError) -> str:
    text = str(error).encode(errors="replace").decode().strip()
    return text[:_LONGEST_FAILURE] or "the reply was unusable"
