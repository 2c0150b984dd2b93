"""Agon: isolated paths through five lenses, then the quorum, the guardrails and Aletheia."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Literal

import msgspec
from msgspec.structs import replace

from dissensus.agents.driver import Answer, Driver
from dissensus.agents.plan import Plan
from dissensus.agents.prompts import Question, about
from dissensus.errors import InputError
from dissensus.protocols.verification import Guardrail, Verdict, verify
from dissensus.protocols.verification.verdict import guard
from dissensus.sessions import Turn
from dissensus.store.aletheia import Aletheia
from dissensus.store.ledger import Ledger

LENSES = {
    "skeptic": "Doubt the answer that first comes to mind, and accept only what you can support.",
    "expert": "Answer as a specialist in the field would, from its established facts and methods.",
    "adversary": "Look for the trap in the question. Attack each answer; give what survives.",
    "synthesizer": "Come at it from several directions, and give the answer that they point to.",
    "auditor": "Work step by step, and check each fact, figure and unit before you rely on it.",
}


class PathReply(msgspec.Struct):
    reasoning: Annotated[str, about("a few sentences")]
    answer: Annotated[
        str | int | float | bool | None,  # Asked for as text. Without a schema, it may not be.
        about("the final answer alone, in as few words as possible; null if you do not know"),
    ]
    confidence: Annotated[float, msgspec.Meta(ge=0, le=1)]


class Verification(msgspec.Struct, frozen=True):
    """The verdict's paths are in the order of `lenses`. `faults` says why a lens gave nothing."""

    status: Literal["verified", "unknown"]
    verdict: Verdict
    lenses: list[str]
    faults: dict[str, str]
    stopped_early: bool
    record: str  # Its id in Aletheia.
    is_paused: ClassVar[bool] = False

    def explain(self) -> str:
        lines = [self.verdict.explain()]
        lines += [f"  the {lens}: {fault}" for lens, fault in self.faults.items()]
        aside = " It stopped early, so it stays out of calibration." * self.stopped_early
        return "\n".join([*lines, f"Aletheia has it as {self.record}.{aside}"])


class Verify(Plan, frozen=True, kw_only=True):
    """`guardrails` are recorded by name, and their ruling with the run."""

    STATUSES: ClassVar[tuple[str, ...]] = ("verified", "unknown")

    quorum: int = 3
    stop_early: bool = False
    min_confidence: float | None = None
    guardrails: Sequence[Any] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.quorum not in range(1, len(LENSES) + 1):
            raise InputError(f"the quorum must be from 1 to {len(LENSES)}, not {self.quorum!r}")
        if self.min_confidence is not None and not 0 <= self.min_confidence <= 1:
            raise InputError(f"the least confidence must be from 0 to 1, not {self.min_confidence}")
        if self.stop_early and (self.guardrails or self.min_confidence is not None):
            raise InputError("a run with guardrails cannot stop early: any path may sway them")

    def roles(self) -> tuple[str, ...]:
        return tuple(LENSES)

    def play(self, driver: Driver, ledger: Ledger) -> Verification:
        lenses = list(LENSES)
        answers: list[Answer[PathReply]] = []
        while wanted := self._still_wanted(answers):
            asked = lenses[len(answers) :][:wanted]
            answers += driver.ask_all([self._question(lens) for lens in asked])
        driver.turns += self._turns(answers)
        verdict = self._count(answers)
        if veto := driver.fact("veto", str, lambda: self._veto(verdict)):
            verdict = replace(verdict, verified=False, claim=None, supporters=[], reason=veto)

        complete = len(answers) == len(lenses)
        faults = {lens: a.fault for lens, a in zip(lenses, answers, strict=False) if a.fault}
        faults |= dict.fromkeys(lenses[len(answers) :], "not asked")

        def record() -> str:
            aletheia = Aletheia(ledger)
            return aletheia.record(verdict, self.problem, key=driver.id, complete=complete).id

        return Verification(
            status="verified" if verdict.verified else "unknown",
            verdict=verdict,
            lenses=lenses,
            faults=faults,
            stopped_early=not complete,
            record=driver.fact("record", str, record),
        )

    def _question(self, lens: str) -> Question[PathReply]:
        instructions = f"You are the {lens.title()}. Answer the question. {LENSES[lens]}"
        return Question(lens, lens, instructions, self.problem, "", PathReply)

    def _still_wanted(self, answers: list[Answer[PathReply]]) -> int:
        """How many paths to ask next: the fewest that could settle it, if it may stop early."""
        left = len(LENSES) - len(answers)
        if not self.stop_early:
            return left
        claims = [claim for claim in self._count(answers).claims if claim is not None]
        if len(claims) + left < self.quorum:
            return 0
        # Only the same words are safe. A later "Michael Jackson" would part the "Janet Jackson"s
        # from the "Jackson"s, and a later "Jackson" could join answers that now stand apart.
        alike = max(Counter(claim.casefold() for claim in claims).values(), default=0)
        unassailable = max(self.quorum, len(LENSES) - self.quorum + 1)
        return min(left, max(0, unassailable - alike))

    def _turns(self, answers: list[Answer[PathReply]]) -> list[Turn]:
        """A path that failed, or was not asked, keeps its seat and supports nothing."""
        replies = [answer.value for answer in answers]
        replies += [None] * (len(LENSES) - len(replies))
        return [
            Turn(
                speaker=lens,
                text=reply.reasoning if reply else "",
                round=0,
                answer="" if reply is None or reply.answer is None else str(reply.answer),
                confidence=reply.confidence if reply and reply.answer is not None else None,
            )
            for lens, reply in zip(LENSES, replies, strict=True)
        ]

    def _count(self, answers: list[Answer[PathReply]]) -> Verdict:
        return verify(self._turns(answers), self.problem, self.quorum)

    def _veto(self, verdict: Verdict) -> str:
        if names := [name for name in self.guardrails if not callable(name)]:
            raise InputError(
                f"the guardrail {names[0]} is not a function here: "
                "pass the plan that has it to run(), with the same recording"
            )

        def min_confidence(verdict: Verdict) -> str | None:
            stated, least = verdict.confidence or 0, self.min_confidence or 0
            return f"confidence {stated:.2f} is under {least:g}" if stated < least else None

        checks: list[Guardrail] = [min_confidence, *self.guardrails]
        guarded = guard(verdict, checks)
        return "" if guarded.verified == verdict.verified else guarded.reason
