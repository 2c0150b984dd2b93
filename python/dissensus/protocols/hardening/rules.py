"""The gates of CHP v1.0, each a pure function. Their strings are wire constants."""

import re
from collections.abc import Mapping, Sequence
from enum import IntEnum, StrEnum
from typing import Literal, NamedTuple, get_args

import msgspec


class State(StrEnum):
    EXPLORING = "EXPLORING"
    PROVISIONAL = "PROVISIONAL"
    PROVISIONAL_LOCK = "PROVISIONAL_LOCK"
    LOCKED = "LOCKED"
    CONVERGED = "CONVERGED"
    UNRESOLVED = "UNRESOLVED"
    REFRAME_REQUIRED = "REFRAME_REQUIRED"
    REQUIRES_HUMAN_VERIFICATION = "REQUIRES_HUMAN_VERIFICATION"
    HALT = "HALT"


class Phase(IntEnum):
    FOUNDATION = 0
    SPEC = 1
    IMPLEMENTATION = 2


LAST_ROUND = 5
_GATED_ROUND = 3
_SETTLED = (State.PROVISIONAL_LOCK, State.LOCKED, State.CONVERGED)

_DEFAULT_FLOOR = 70
_FLOORS = {
    **dict.fromkeys(["blockchain", "defi"], 85),
    **dict.fromkeys(["finance", "cfo", "capital_allocation", "board_decision"], 100),
}

Tier = Literal["small", "mid", "high", "frontier"]

# Exact names only: "mini" is a substring of "gemini".
TIERS: Mapping[str, Tier] = {
    "claude-haiku-4-5": "small",
    "gpt-4o-mini": "small",
    "gpt-5-nano": "small",
    "gemini-2.5-flash": "mid",
    "gpt-4o": "mid",
    "gpt-5-mini": "mid",
    "claude-sonnet-4": "mid",
    "gemini-2.5-pro": "high",
    "gpt-5": "high",
    "claude-opus-4": "frontier",
}
_WEAKER = "Adversary materially weaker than proposer; challenge is not credible."


class Gate(msgspec.Struct, frozen=True):
    results: dict[str, Literal["PASS", "FATAL"]]
    verdict: Literal["PASS", "HALT"]


class Position(NamedTuple):
    phase: Phase
    round: int


class Parity(msgspec.Struct, frozen=True):
    origin: str
    partner: str
    delta: Literal["NONE", "MINOR", "SIGNIFICANT"]
    advisory: str | None

    @property
    def credible(self) -> bool:
        return self.advisory != _WEAKER


class Guard(msgspec.Struct, frozen=True):
    passes: bool
    reason: str
    required_action: State | None


def r0_gate(solvable: bool, scoped: bool, valid: bool, worth_it: bool) -> Gate:
    checks = {"Solvable": solvable, "Scoped": scoped, "Valid": valid, "Worth_it": worth_it}
    return Gate(
        {name: "PASS" if passed else "FATAL" for name, passed in checks.items()},
        "PASS" if all(checks.values()) else "HALT",
    )


def foundation_floor(domain: str) -> int:
    """The lowest score that passes. "Capital allocation" must not fall to the default."""
    return _FLOORS.get("_".join(re.findall(r"[^\W_]+", domain.casefold())), _DEFAULT_FLOOR)


def foundation_verdict(score: int, domain: str) -> Literal["PASS", "REFRAME"]:
    return "PASS" if score >= foundation_floor(domain) else "REFRAME"


def phase_gate(round: int, state: str) -> Literal["PASS", "PHASE_GATE_FAIL"]:
    return "PASS" if round < _GATED_ROUND or state in _SETTLED else "PHASE_GATE_FAIL"


def next_round(phase: int, round: int) -> Position:
    if phase == Phase.FOUNDATION:
        return Position(Phase.SPEC, 1)
    if phase == Phase.SPEC and round + 1 >= _GATED_ROUND:
        return Position(Phase.IMPLEMENTATION, _GATED_ROUND)
    return Position(Phase(phase), round + 1)


def model_parity(origin: str, partner: str, tiers: Mapping[str, Tier] | None = None) -> Parity:
    """Compare the proposer's model with the adversary's. `tiers` adds to `TIERS`, or overrides."""
    known = {name.casefold(): tier for name, tier in {**TIERS, **(tiers or {})}.items()}
    if not {origin.casefold(), partner.casefold()} <= known.keys():
        advisory = "One or both model tiers are unknown. Treat parity as advisory only."
        return Parity(origin, partner, "MINOR", advisory)
    rank = get_args(Tier).index
    gap = rank(known[origin.casefold()]) - rank(known[partner.casefold()])
    if gap == 0:
        return Parity(origin, partner, "NONE", None)
    if abs(gap) == 1:
        advisory = "Slight analytical weight difference. Monitor for dominance bias."
        return Parity(origin, partner, "MINOR", advisory)
    advisory = _WEAKER if gap > 0 else "Adversary materially stronger than proposer."
    return Parity(origin, partner, "SIGNIFICANT", advisory)


def accuracy_guard(
    foundation_score: int,
    domain: str,
    structural_vulnerabilities: Sequence[str],
    blind_spots: Sequence[str],
) -> Guard:
    """Whether a lock may stand. No state is exempt, so the guard does not ask for one."""
    reasons = []
    if foundation_score < (floor := foundation_floor(domain)):
        reasons.append(f"foundation score {foundation_score} below floor {floor}")
    if structural_vulnerabilities:
        reasons.append(
            f"{len(structural_vulnerabilities)} structural vulnerability(ies) remain open"
        )
    if blind_spots:
        reasons.append(f"{len(blind_spots)} blind spot(s) remain open")
    action = State.REQUIRES_HUMAN_VERIFICATION if reasons else None
    return Guard(not reasons, "; ".join(reasons), action)
