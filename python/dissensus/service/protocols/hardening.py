"""Decisions under the Consensus Hardening Protocol, with the client's agents."""

import msgspec

from dissensus.protocols import hardening as h
from dissensus.protocols.hardening.decision import Finding, Need
from dissensus.protocols.hardening.mesh import Reasoning
from dissensus.protocols.hardening.outcome import Outcome
from dissensus.protocols.hardening.rules import Gate
from dissensus.service.bodies import Arguments
from dissensus.service.protocols.stores import Stores


class OpenDecision(Arguments, frozen=True):
    proposal: h.Proposal
    roles: tuple[h.Role, ...] = h.ROLES
    evidence: tuple[h.ContextEntry, ...] = ()


class Reframe(Arguments, frozen=True, tag="reframed"):
    """The server screens the new proposal itself."""

    proposal: h.Proposal


class DecisionStep(Arguments, frozen=True):
    """`step` is that of the decision as the sender saw it."""

    step: int
    event: (
        h.Disclosed
        | h.Attacked
        | h.Contributed
        | h.Echoed
        | h.Validated
        | h.Flagged
        | h.Reviewed
        | h.Failed
        | h.Completed
        | Reframe
    )


class DecisionView(msgspec.Struct):
    """The attributes of a `Decision`. `packet` is the envelope to echo, while one stands."""

    state: h.State
    step: int
    round: int
    reason: str
    needs: Need | None
    speaker: h.Role | None
    proposal: h.Proposal
    gate: Gate
    score: int | None
    claim: str | None
    latest: tuple[Reasoning, ...]
    findings: tuple[Finding, ...]
    recording: str
    packet: str | None


def add_routes(stores: Stores) -> None:
    store = stores.decisions

    @stores.operation("PUT /v1/decisions/{name}", OpenDecision, DecisionView)
    def open_decision(name: str, given: OpenDecision) -> DecisionView:
        """Take a proposal through the R0 gate. Opening it again changes nothing."""
        return _view(store.open(given.proposal, given.roles, evidence=given.evidence, id=name))

    @stores.operation("GET /v1/decisions/{name}", gives=DecisionView)
    def read_decision(name: str) -> DecisionView:
        """Where the decision stands, and what it needs."""
        return _view(store.get(name))

    @stores.operation("POST /v1/decisions/{name}/events", DecisionStep, DecisionView)
    def step_decision(name: str, given: DecisionStep) -> DecisionView:
        """Take one step, as an agent, the adversary, the partner or a third party."""
        if isinstance(given.event, Reframe):
            return _view(store.reframe(name, given.event.proposal, given.step))
        return _view(store.apply(name, given.event, given.step))

    @stores.operation("POST /v1/decisions/{name}/brief", gives=h.Brief)
    def brief_decision(name: str) -> h.Brief:
        """What to show whoever is due. It is a POST because the memories in it count as read."""
        return store.brief(name)

    @stores.operation("GET /v1/decisions/{name}/outcome", gives=Outcome)
    def read_outcome(name: str) -> Outcome:
        """The Statement and the Workflow. They are a draft unless `state` is LOCKED."""
        return store.get(name).outcome()


def _view(decision: h.Decision) -> DecisionView:
    fields = {name: getattr(decision, name) for name in DecisionView.__struct_fields__}
    fields["packet"] = decision.packet and decision.packet.render()
    return DecisionView(**fields)
