"""Checking one agent's turn: are its tags earned, and is its reasoning in a failure mode?"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, Self, get_args

import msgspec

from dissensus.monitor import Monitor
from dissensus.protocols.hardening.context import ContextEntry
from dissensus.protocols.hardening.events import Contributed
from dissensus.protocols.hardening.figures import unmatched
from dissensus.protocols.hardening.records import Claim, Compression, Expansion, Grounding
from dissensus.protocols.hardening.support import unsupported

HALLUCINATION_RISK = 3
# These steps are asked to guess, so a guess there counts only if it passed itself off as more.
_SPECULATIVE = ("alternatives", "assumptions", "analogy")


class CheckedClaim(msgspec.Struct, frozen=True):
    """`grounding` is the tag that the claim earned. `downgrade` says why, if it asked for more."""

    step: str
    claim: Claim
    grounding: Grounding
    downgrade: str | None = None


class FailureMode(msgspec.Struct, frozen=True):
    kind: Literal["fossil", "chaos", "hallucination_risk"]
    reason: str


class Reasoning(msgspec.Struct, frozen=True):
    """An agent's turn, checked."""

    agent: str
    round: int
    expansion: Expansion | None
    compression: Compression | None
    failure: str
    claims: tuple[CheckedClaim, ...]
    failure_modes: tuple[FailureMode, ...]

    @classmethod
    def of(
        cls, turn: Contributed, claims: tuple[CheckedClaim, ...], modes: tuple[FailureMode, ...]
    ) -> Self:
        return cls(
            turn.by, turn.round, turn.expansion, turn.compression, turn.failure, claims, modes
        )

    @property
    def recommendation(self) -> str | None:
        return self.compression.commit.recommendation if self.compression else None

    @property
    def tally(self) -> str:
        """How many claims earned each tag."""
        tags = Counter(claim.grounding for claim in self.claims)
        return ", ".join(f"{tags[tag]} {tag}" for tag in get_args(Grounding))


def claims_of(turn: Contributed) -> Iterator[tuple[str, Claim]]:
    """Each claim with the name of its step, in order."""
    if turn.expansion:
        for step, said in msgspec.structs.asdict(turn.expansion).items():
            yield from ((step, claim) for claim in (said if isinstance(said, tuple) else [said]))
    if turn.compression:
        yield "integrate", turn.compression.integrate


def examine(turn: Contributed, earlier: Sequence[Reasoning]) -> Reasoning:
    claims = _ground(turn, earlier)
    modes = []
    if reason := _repetition(claims, [past for past in earlier if past.agent == turn.by]):
        modes.append(FailureMode("fossil", reason))
    if turn.expansion and not turn.compression:
        modes.append(FailureMode("chaos", "it expanded and never compressed"))
    ungrounded = sum(
        c.grounding == "pattern-match" and (bool(c.downgrade) or c.step not in _SPECULATIVE)
        for c in claims
    )
    if ungrounded >= HALLUCINATION_RISK:
        modes.append(FailureMode("hallucination_risk", f"{ungrounded} claims are ungrounded"))
    return Reasoning.of(turn, claims, tuple(modes))


def _ground(turn: Contributed, earlier: Sequence[Reasoning]) -> tuple[CheckedClaim, ...]:
    said = list(claims_of(turn))
    evidence = {entry.id: entry for entry in turn.cited if entry.kind == "evidence"}
    faults = {
        n: _fault(claim, evidence)
        for n, (_, claim) in enumerate(said)
        if claim.grounding == "verified"
    }
    sound = {n for n, fault in faults.items() if not fault}

    # A reference holds if every claim of that id is grounded, in the latest turn of its agent.
    elsewhere: dict[str, bool] = {}
    for past in {past.agent: past for past in earlier if past.agent != turn.by}.values():
        for c in past.claims:
            ref = f"{past.agent}/{c.claim.id}"
            elsewhere[ref] = elsewhere.get(ref, bool(c.claim.id)) and c.grounding != "pattern-match"
    here: dict[str, set[int]] = {}
    for n, (_, claim) in enumerate(said):
        for ref in (claim.id, f"{turn.by}/{claim.id}") if claim.id else ():
            here.setdefault(ref, set()).add(n)

    def loose(claim: Claim) -> list[str]:
        return [r for r in claim.refs if not (here[r] <= sound if r in here else elsewhere.get(r))]

    # Grounding spreads from the evidence outwards, so a circle of inferences never gains any.
    waiting = {n: c for n, (_, c) in enumerate(said) if c.grounding == "inferred"}
    while ready := [n for n, claim in waiting.items() if claim.refs and not loose(claim)]:
        sound.update(ready)
        waiting = {n: claim for n, claim in waiting.items() if n not in sound}
    for n, claim in waiting.items():
        refs = ", ".join(loose(claim))
        faults[n] = f"no grounded claim has the id {refs}" if refs else "it cites no claim"
    return tuple(
        CheckedClaim(step, claim, claim.grounding if n in sound else "pattern-match", faults.get(n))
        for n, (step, claim) in enumerate(said)
    )


def _fault(claim: Claim, evidence: Mapping[str, ContextEntry]) -> str | None:
    if not claim.refs:
        return "it cites no evidence"
    if missing := [ref for ref in claim.refs if ref not in evidence]:
        return f"no evidence has the id {', '.join(missing)}"
    cited = [evidence[ref] for ref in dict.fromkeys(claim.refs)]
    if wrong := unmatched(claim.text, cited):
        return f"the evidence does not bear out {', '.join(wrong)}"
    return unsupported(claim.text, cited)


def _repetition(claims: Sequence[CheckedClaim], own: Sequence[Reasoning]) -> str | None:
    """The monitor reads an agent's claims as the turns of one session, over all rounds."""
    monitor = Monitor()
    for past in own:
        for checked in past.claims:
            monitor.observe("agent", checked.claim.text)
    for checked in claims:
        if (seen := monitor.observe("agent", checked.claim.text)).stuck:
            return f"its reasoning goes round in circles ({seen.kind})"
    return None
