"""Judging a turn: whether the agents now agree, what is doubtful in that, and the packet."""

import re
from functools import partial

from msgspec.structs import replace

from dissensus.errors import InputError
from dissensus.protocols.hardening.decision import Decision, Judgement
from dissensus.protocols.hardening.events import Contributed
from dissensus.protocols.hardening.mesh import CheckedClaim, Reasoning, claims_of, examine
from dissensus.protocols.hardening.packets import Packet, one_line, seal
from dissensus.protocols.hardening.workflow import Workflow
from dissensus.protocols.verification import Verdict, verify

# Two agents who say this have agreed on nothing that could be carried out.
_POINTS_ELSEWHERE = re.compile(
    r"((i|we) )?((also|fully|strongly) )?(agreed?|concur|second)( with .*| that| this)?"
    r"|(the )?same( as .*)?|ditto|likewise|(as|see) (above|before)|<.*>"
)


def judge(decision: Decision, event: Contributed) -> Judgement:
    turn = examine(event, decision.turns)
    found = Judgement(tuple((c.grounding, c.downgrade) for c in turn.claims), turn.failure_modes)
    if decision.speaker != decision.roles[-1]:
        return found
    verdict = _count_votes(with_turn(decision, event, found))
    found = replace(found, verdict=verdict)
    if not verdict.verified:
        return found
    agreed = with_turn(decision, event, found)
    try:
        workflow = agreed.outcome().workflow
    except InputError as error:  # The agents can mend that, and nobody could after the lock.
        reason = f"the recommendations agree, but their actions make no workflow: {error}"
        void = replace(verdict, verified=False, claim=None, supporters=[], reason=reason)
        return replace(found, verdict=void)
    doubts = tuple(
        f"{supporter.agent} agrees, but {mode.reason} ({mode.kind})"
        for supporter in agreed.supporters
        for mode in supporter.failure_modes
    )
    return replace(found, packet=_packet(agreed, workflow), doubts=doubts)


def with_turn(decision: Decision, event: Contributed, found: Judgement) -> Decision:
    said = list(claims_of(event))
    if len(said) != len(found.tags):
        raise InputError(f"{event.by} made {len(said)} claims, but {len(found.tags)} were judged")
    claims = tuple(CheckedClaim(*claim, *tag) for claim, tag in zip(said, found.tags, strict=True))
    turn = Reasoning.of(event, claims, found.failure_modes)
    decision = replace(decision, turns=(*decision.turns, turn))
    if found.verdict is None:
        return decision
    agreement = found.verdict if found.verdict.verified else None
    verdicts = (*decision.verdicts, found.verdict)
    return replace(decision, verdicts=verdicts, agreement=agreement, packet=found.packet)


def _count_votes(decision: Decision) -> Verdict:
    """`verify` over the whole of each recommendation. An agent that failed supports nothing.

    `verify` looks for the answer within a reply, so to it "Yes, $4M" and "Yes, $2M" both say yes.
    A recommendation that it would cut short is put to it again, as one unbroken sentence.
    """
    offered = (turn.recommendation or "" for turn in decision.latest)
    said = ["" if _POINTS_ELSEWHERE.fullmatch(_words(text)) else text for text in offered]
    # A replay must not depend on which extras are installed.
    count = partial(verify, question=decision.proposal.problem, symbolic=False)
    paths = [
        claim and (text if _words(claim) == _words(text) else f"Plan {_words(text)}")
        for text, claim in zip(said, count(said).claims, strict=True)
    ]

    def whole_text(verdict: Verdict) -> str | None:
        read = [(_words(paths[n]), _words(verdict.claims[n])) for n in verdict.supporters]
        if all(text == claim for text, claim in read) or len({text for text, _ in read}) == 1:
            return None
        return "the recommendations agree only in part"

    verdict = count(paths, guardrails=[whole_text])
    claims = [one_line(text).removesuffix(".") or None for text in said]
    claim = claims[verdict.supporters[0]] if verdict.verified else None
    reason = verdict.reason.replace("path", "agent")
    return replace(verdict, claim=claim, claims=claims, reason=reason)


def _words(text: str | None) -> str:
    return " ".join(re.sub(r"[.,;:!?]+(?!\S)", " ", text or "").casefold().split())


def _packet(decision: Decision, workflow: Workflow) -> Packet:
    """All that a lock would commit to. The decision's id and round make it unlike any other."""
    verdict = decision.verdicts[-1]
    fields = [
        ("DECISION", f"{decision.id}, round {decision.round}"),
        ("CORE_PROBLEM", decision.proposal.problem),
        ("AGREED", verdict.claim or ""),
        ("FOUNDATION_SCORE", str(decision.score)),
    ]
    for n, turn in enumerate(decision.latest):
        said = f"{turn.agent}: {turn.recommendation or 'no recommendation'} ({turn.tally})"
        fields.append(("FOR" if n in verdict.supporters else "NOT_FOR", said))
        if turn.compression:
            fields.append(("BECAUSE", turn.compression.integrate.text))
    given: dict[str, list[str]] = {}  # An agent's products share one text.
    for name, text in workflow.given.items():
        given.setdefault(text or "", []).append(name)
    fields += [("GIVEN", f"[{', '.join(names)}] {text}") for text, names in given.items()]
    for step in workflow.steps:
        flow = f"[{', '.join(step.inputs)}] -> [{', '.join(step.outputs)}]"
        fields.append((step.id, f"{step.type} by {step.owner}: {step.description} {flow}"))
    return seal(fields)
