"""What each event does to a decision. A handler names a move, and the table gives the state."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from dissensus.errors import ConflictError, InputError
from dissensus.files import check_version
from dissensus.protocols.hardening import agreement, events, rules
from dissensus.protocols.hardening.decision import Decision, Finding, Judgement, Step
from dissensus.protocols.hardening.events import Event, event_name
from dissensus.protocols.hardening.packets import check_reply
from dissensus.protocols.hardening.records import Proposal, checked
from dissensus.protocols.hardening.roles import order_roles
from dissensus.protocols.hardening.rules import Gate, Parity, Phase, State
from dissensus.protocols.hardening.screening import Screening
from dissensus.protocols.hardening.transitions import START, TRANSITIONS
from dissensus.protocols.names import identity

VERSION = 1


class _Saved(NamedTuple):
    event: Event
    state: State
    judgement: Judgement | None = None


class _Move(NamedTuple):
    name: str
    decision: Decision
    reason: str


def advance(decision: Decision | None, event: Event) -> Decision:
    """The decision after `event`. The first event, `Opened`, follows None."""
    return _take(decision, checked(event, Event, "the event"), None)


def replay(steps: Iterable[Step]) -> Decision:
    """Rebuild a decision from its steps, each of which must lead to the state stored with it."""
    decision = None
    for step in steps:
        decision = _take(decision, step.event, step.judgement)
        if decision.state != step.state:
            raise InputError(f"step {decision.step} leads to {decision.state}, not to {step.state}")
    if decision is None:
        raise InputError("it has no steps")
    return decision


def save(decision: Decision) -> bytes:
    steps = [(step.event, step.state, step.judgement) for step in decision.history]
    return msgspec.json.encode({"version": VERSION, "steps": steps})


def load(saved: bytes | str) -> Decision:
    try:
        data = msgspec.json.decode(saved, type=dict[str, Any])
        check_version(data.get("version"), VERSION)
        return replay(Step(*step) for step in msgspec.convert(data.get("steps"), list[_Saved]))
    except (msgspec.DecodeError, InputError) as error:
        raise InputError(f"this decision cannot be restored: {error}") from None


def _take(decision: Decision | None, event: Event, judgement: Judgement | None) -> Decision:
    state, name = decision.state if decision else START, event_name(event)
    if (state, name) not in TRANSITIONS:
        raise _out_of_turn(decision, name)
    if decision and isinstance(event, events.Contributed):
        _require_turn(decision, event)
        judgement = judgement or agreement.judge(decision, event)
        move, changed, reason = _contributed(decision, event, judgement)
    else:
        move, changed, reason = _HANDLERS[name](decision, event)
    if (following := TRANSITIONS[state, name].get(move)) is None:
        raise _out_of_turn(decision, f"{name} with {move}")
    step = Step(event, following, judgement, move, reason)
    return replace(changed, state=following, history=(*changed.history, step))


def admit_adversary(decision: Decision, name: str, model: str) -> Parity:
    """Refuse an adversary whose attack would not count."""
    _require_outsider(decision, name, "the adversary", adversary_too=False)
    parity = rules.model_parity(decision.proposer.model, model, decision.proposal.tiers)
    if not parity.credible:
        raise InputError(f"{model} cannot attack what {parity.origin} proposes. {parity.advisory}")
    return parity


def admit_validator(decision: Decision, name: str) -> None:
    _require_outsider(decision, name, "the validator")


def _opened(_: None, event: events.Opened) -> _Move:
    roles = order_roles(event.roles)
    gate, faults = _r0(event.proposal, event.screening, len(roles))
    decision = Decision(
        id=event.id,
        proposal=event.proposal,
        roles=roles,
        evidence=event.evidence,
        recording=event.recording,
        gate=gate,
        disclosure=event.proposal.disclosure,
    )
    return _gated(decision, faults)


def _reframed(decision: Decision, event: events.Reframed) -> _Move:
    old, new = decision.proposal, event.proposal
    evidence = tuple(dict.fromkeys(decision.evidence + event.evidence))
    if new.reads_like(old) and evidence == decision.evidence:
        raise InputError("the proposal has not changed, so the attack on it stands")
    if rules.foundation_floor(new.domain) < (floor := rules.foundation_floor(old.domain)):
        raise InputError(f"a reframing cannot lower the floor from the {floor} of {old.domain!r}")
    if (new.proposer, new.tiers) != (old.proposer, old.tiers):
        raise InputError("a reframing cannot change the proposer or the tiers")
    gate, faults = _r0(new, event.screening, len(decision.roles))
    fresh = replace(decision, attack=None, parity=None, score=None, evidence=evidence)
    return _gated(replace(fresh, proposal=new, gate=gate, disclosure=new.disclosure), faults)


def _r0(proposal: Proposal, screening: Screening, agents: int) -> tuple[Gate, list[str]]:
    def blank(*fields: str) -> list[str]:
        return [f"{field} is blank" for field in fields if not getattr(proposal, field).strip()]

    solvable = ["it takes two agents to agree"] * (agents < 2)
    solvable += [screening.reason] * (not screening.passed)
    faults = [solvable, blank("scope"), blank("current_state", "goal_state"), blank("stakes")]
    gate = rules.r0_gate(*(not found for found in faults))
    named = zip(gate.results, faults, strict=True)
    return gate, [f"{check} is FATAL: {', '.join(found)}" for check, found in named if found]


def _gated(decision: Decision, faults: list[str]) -> _Move:
    if decision.gate.verdict == "PASS":
        return _Move("R0 passes", decision, "the proposal passes the R0 gate")
    return _Move("R0 fails", decision, "; ".join(faults))


def _disclosed(decision: Decision, event: events.Disclosed) -> _Move:
    if decision.needs != "disclosure":
        raise _out_of_turn(decision, "disclosed")
    reason = f"{decision.proposer.name} disclosed the foundation"
    return _Move("disclosure", replace(decision, disclosure=event.disclosure), reason)


def _attacked(decision: Decision, event: events.Attacked) -> _Move:
    if decision.needs != "attack" or not decision.disclosure:
        raise _out_of_turn(decision, "attacked")
    parity, attack = admit_adversary(decision, event.by, event.model), event.attack
    if len(attack.attacks) != (count := len(decision.disclosure.weakest_assumptions)):
        raise InputError(f"{event.by} made {len(attack.attacks)} attacks on {count} assumptions")
    decision = replace(
        _with_findings(decision, event.by, attack.vulnerabilities, attack.blind_spots),
        attack=attack,
        adversaries=(*decision.adversaries, event.by),
        parity=parity,
        score=(score := _lowest(decision.score, attack.score)),
    )
    domain = decision.proposal.domain
    reason = (
        f"{event.by} attacked: the score is {score}, the floor {rules.foundation_floor(domain)}"
    )
    if rules.foundation_verdict(score, domain) == "REFRAME":
        return _Move("below the floor", decision, reason)
    return _Move("floor met", _next_round(decision, State.EXPLORING), reason)


def _require_turn(decision: Decision, event: events.Contributed) -> None:
    speaker = decision.speaker if decision.needs == "contribution" else None
    if not speaker or (speaker.name, decision.round) != (event.by, event.round):
        raise _out_of_turn(decision, f"contributed to by {event.by} in round {event.round}")
    if event.compression and not event.expansion:
        raise InputError(f"{event.by} compressed without expanding")


def _contributed(decision: Decision, event: events.Contributed, found: Judgement) -> _Move:
    decision = agreement.with_turn(decision, event, found)
    if found.verdict is None:
        said = decision.turns[-1].recommendation or f"no recommendation. {event.failure}".strip()
        return _Move("turn", decision, f"{event.by}: {said}")
    if not decision.agreement:
        reason = f"no agreement in round {event.round}: {found.verdict.reason}"
        return _go_on("next round", decision, reason)
    names = ", ".join(turn.agent for turn in decision.supporters)
    reason = f"{names} agree in round {event.round}: {decision.claim}"
    return _Move("agreement", _with_findings(decision, None, (), found.doubts), reason)


def _echoed(decision: Decision, event: events.Echoed) -> _Move:
    if not decision.packet:
        raise InputError(f"decision {decision.id} has sent no packet")
    check_reply(decision.packet, event.reply)
    return _guarded(decision, f"packet {decision.packet.payload_id} came back intact")


def _validated(decision: Decision, event: events.Validated) -> _Move:
    admit_validator(decision, event.by)
    if event.validation.verdict == "CONFIRM":
        _require_second_opinion(decision, event.by)
        while decision.phase != Phase.IMPLEMENTATION:
            decision = _next_round(decision, State.LOCKED)
        return _Move("CONFIRM", decision, f"{event.by} confirmed: {event.validation.reason}")
    findings = tuple(
        f if f.by or f.closed else replace(f, closed="it lapsed with the rejected agreement")
        for f in decision.findings
    )
    decision = replace(decision, agreement=None, packet=None, findings=findings)
    return _go_on("REJECT", decision, f"{event.by} rejected: {event.validation.reason}")


def _flagged(decision: Decision, event: events.Flagged) -> _Move:
    if not (event.vulnerabilities or event.blind_spots or event.score is not None):
        raise InputError("a flag needs a vulnerability, a blind spot or a score")
    decision = _with_findings(decision, event.by, event.vulnerabilities, event.blind_spots)
    if event.score is not None:
        decision = replace(decision, score=_lowest(decision.score, event.score))
    reason = f"{event.by} raised a flag"
    if decision.state in (State.EXPLORING, State.PROVISIONAL) or decision.guard.passes:
        return _Move("finding", decision, reason)
    return _guarded(decision, reason)


def _reviewed(decision: Decision, event: events.Reviewed) -> _Move:
    _require_outsider(decision, event.by, "the reviewer")
    if not event.closes and event.score is None:
        raise InputError("a review needs findings to close, or a score")
    if unknown := set(event.closes) - {finding.number for finding in decision.open_findings}:
        raise InputError(f"decision {decision.id} has no open finding {min(unknown)}")
    note = f"{event.by}: {event.reason}"
    findings = (
        replace(f, closed=note) if f.number in event.closes else f for f in decision.findings
    )
    score = decision.score if event.score is None else event.score
    done = [f"closed finding {number}" for number in sorted(set(event.closes))]
    done += [f"scored it {score}"] * (event.score is not None)
    decision = replace(decision, findings=tuple(findings), score=score)
    return _guarded(decision, f"{event.by} {', '.join(done)}")


def _failed(decision: Decision, event: events.Failed) -> _Move:
    if decision.needs == "contribution":
        raise _out_of_turn(decision, "failed")
    move = "no foundation" if decision.state == State.EXPLORING else "no reply"
    return _Move(move, decision, f"{event.by} gave no usable {decision.needs}: {event.reason}")


def _completed(decision: Decision, _: events.Completed) -> _Move:
    return _Move("workflow done", decision, "every step of the workflow has run")


_HANDLERS: dict[str, Callable[[Any, Any], _Move]] = {
    "opened": _opened,
    "reframed": _reframed,
    "disclosed": _disclosed,
    "attacked": _attacked,
    "echoed": _echoed,
    "validated": _validated,
    "flagged": _flagged,
    "reviewed": _reviewed,
    "failed": _failed,
    "completed": _completed,
}


def _guarded(decision: Decision, reason: str) -> _Move:
    if (guard := decision.guard).passes:
        return _Move("guard passes", decision, f"{reason}, and the guard passes")
    return _Move("guard fails", decision, f"{reason}, and the guard fails: {guard.reason}")


def _go_on(move: str, decision: Decision, reason: str) -> _Move:
    if len(decision.verdicts) == rules.LAST_ROUND:
        return _Move("out of rounds", decision, f"{reason}; that was the last round")
    return _Move(move, _next_round(decision, State.EXPLORING), reason)


def _next_round(decision: Decision, state: State) -> Decision:
    """A decision that fails the phase gate stays out of implementation, and debates on."""
    phase, number = rules.next_round(decision.phase, decision.round)
    if rules.phase_gate(number, state) != "PASS":
        phase, number = Phase.SPEC, len(decision.verdicts) + 1
    return replace(decision, phase=phase, round=number)


def _with_findings(
    decision: Decision, by: str | None, vulnerabilities: Iterable[str], blind_spots: Iterable[str]
) -> Decision:
    findings = list(decision.findings)
    for text in vulnerabilities:
        findings.append(Finding(len(findings) + 1, "vulnerability", text, by))
    for text in blind_spots:
        findings.append(Finding(len(findings) + 1, "blind_spot", text, by))
    return replace(decision, findings=tuple(findings))


def _lowest(score: int | None, other: int) -> int:
    return other if score is None else min(score, other)


def _require_outsider(decision: Decision, name: str, seat: str, adversary_too: bool = True) -> None:
    parties = dict.fromkeys(decision.adversaries if adversary_too else (), "the adversary")
    parties |= {role.name: "one of the agents" for role in decision.roles}
    parties[decision.proposer.name] = "the proposer"
    for party, part in parties.items():
        if identity(party) == identity(name):
            raise InputError(f"{name} is {part} in decision {decision.id}, so cannot be {seat}")


def _require_second_opinion(decision: Decision, name: str) -> None:
    """Or one person could overrule the guard, and then be the only check on that."""
    if identity(name) in map(identity, decision.reviewers):
        raise InputError(f"{name} reviewed decision {decision.id}, so someone else must confirm it")


def _out_of_turn(decision: Decision | None, what: str) -> ConflictError:
    if decision is None:
        return ConflictError(f"a decision must be opened before it is {what}")
    return ConflictError(
        f"decision {decision.id} is {decision.state} and {decision.waiting}, so it cannot be {what}"
    )
