"""The outcome of a verification, and the guardrails that may veto it."""

from collections.abc import Callable, Iterable

import msgspec
from msgspec.structs import replace

from dissensus.errors import InputError
from dissensus.text.claims import Tally

UNKNOWN = "[UNKNOWN]"

# The legal moves. None leads out of `unknown`, so no guardrail can make a claim.
MOVES = {
    ("counted", "one claim has the quorum"): "verified",
    ("counted", "several have it"): "unknown",
    ("counted", "none has it"): "unknown",
    ("verified", "a guardrail vetoes"): "unknown",
}


class Verdict(msgspec.Struct, frozen=True, gc=False):
    """Paths are numbered from 0. `claims` and `objections` have an entry for each."""

    verified: bool
    claim: str | None  # None unless verified.
    supporters: list[int]  # Empty unless verified.
    agreement: float  # The largest group's share of the paths.
    confidence: float | None  # The mean of those that are stated.
    sovereign_gap: float | None  # Confidence less agreement.
    quorum: int
    reason: str
    claims: list[str | None]
    groups: list[list[int]]  # Largest first. Each starts with the path whose claim it states.
    objections: list[str | None]  # Why a path is not in the first group.

    def __bool__(self) -> bool:
        return self.verified

    def __str__(self) -> str:
        return self.claim or UNKNOWN

    def explain(self) -> str:
        """The verdict, then each group with its claim and why it stands apart."""
        lines = [f"{'verified' if self.verified else UNKNOWN}: {self.reason}"]
        for group in self.groups:
            objection = self.objections[group[0]]
            line = f"  {_paths(group)}: {self.claims[group[0]]!r}"
            lines.append(f"{line} ({objection})" if objection else line)
        if silent := [n for n, claim in enumerate(self.claims) if claim is None]:
            lines.append(f"  {_paths(silent)}: no answer")
        if self.sovereign_gap is not None:
            lines.append(
                f"  sovereign gap {self.sovereign_gap:+.2f}: "
                f"confidence {self.confidence:.2f}, agreement {self.agreement:.2f}"
            )
        return "\n".join(lines)


# Returns None or True to let a verdict stand, and False or a reason to veto it.
Guardrail = Callable[[Verdict], bool | str | None]


def decide(tally: Tally, quorum: int, given_confidences: dict[int, float]) -> Verdict:
    claims, stated, objections, groups, contested, _ = tally
    largest = groups[0] if groups else []
    agreement = len(largest) / len(claims) if claims else 0.0
    for path, value in given_confidences.items():
        stated[path] = value
    known = sorted(value for value in stated if value is not None)  # Sums depend on order.
    confidence = sum(known) / len(known) if known else None

    if contested:
        found, reason = "several have it", f"different claims each reach the quorum of {quorum}"
    elif largest:
        found = "one claim has the quorum" if len(largest) >= quorum else "none has it"
        reason = f"{len(largest)} of {len(claims)} paths agree, and the quorum is {quorum}"
    else:
        found, reason = "none has it", "no path gives an answer"
    verified = MOVES["counted", found] == "verified"
    return Verdict(
        verified=verified,
        claim=claims[largest[0]] if verified else None,
        supporters=sorted(largest) if verified else [],
        agreement=agreement,
        confidence=confidence,
        sovereign_gap=None if confidence is None else confidence - agreement,
        quorum=quorum,
        reason=reason,
        claims=claims,
        groups=groups,
        objections=objections,
    )


def guard(verdict: Verdict, guardrails: Iterable[Guardrail]) -> Verdict:
    """Show the verdict to every guardrail in turn. Any may veto it; none can upgrade it."""
    for guardrail in guardrails:
        ruling = guardrail(verdict)
        name = getattr(guardrail, "__name__", type(guardrail).__name__)
        if not isinstance(ruling, str | None) and ruling not in (True, False):
            raise InputError(f"guardrail {name} must return None, a bool or a reason: {ruling!r}")
        vetoes = isinstance(ruling, str) or (ruling is not None and not ruling)
        if vetoes and verdict.verified:
            reason = f"vetoed by {name}: {ruling}" if ruling else f"vetoed by {name}"
            verdict = replace(verdict, verified=False, claim=None, supporters=[], reason=reason)
    return verdict


def _paths(group: list[int]) -> str:
    return f"path{'s' * (len(group) > 1)} {', '.join(map(str, sorted(group)))}"
