"""A model in each seat of the hardening protocol, and what it is told there."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

import msgspec

from dissensus.agents.driver import Driver
from dissensus.agents.prompts import Question, Words, about
from dissensus.protocols import hardening as h
from dissensus.protocols.hardening.mesh import Reasoning
from dissensus.protocols.hardening.packets import check_reply

T = TypeVar("T")

_GROUNDING = (
    "Each claim is one sentence with an `id` such as c1. It is `verified` only if its `refs` are "
    "ids in `evidence` that state it, and `inferred` only if they are ids of grounded claims "
    "(another agent's as finance/c1). Otherwise it is `pattern-match`. Tags are checked."
)
_ADVERSARY = "You are the adversary. You try to break a proposal before reality does."
_PARTNER = "You receive a packet, and show that it arrived whole."
_VALIDATOR = "You are an outside validator, and took no part in this decision."
_TASKS = {
    "expand": "Open the problem up in six steps: reframe it; list its constraints, at least three "
    "alternatives, your assumptions and the edge cases, gravest first; give an analogy from "
    "another field.",
    "compress": "Close `your_expansion` in three steps: integrate it, commit, and say what would "
    "prove you wrong. Your recommendation is one short sentence; if you agree with a colleague's, "
    "repeat it word for word. Add the whys behind it, its consequences and the actions that it "
    "takes, whose inputs and outputs are short names. `bullets_used` are ids in your `playbook`.",
    "attack": "Attack each of the `weakest_assumptions`, in order, with one attack each. Then "
    "score how well the proposal's foundation stands. A vulnerability or blind spot that you list "
    "blocks the decision until a person closes it, so list those that should.",
    "echo": "Copy the `packet` unchanged, and add one line: the route and the id in their "
    "brackets, a space, and the word CONFIRMED.",
    "validate": "CONFIRM the agreement in the `packet` only if the evidence and the reasoning bear "
    "it out. In doubt, REJECT, and say what would change that.",
}


class Echo(msgspec.Struct):
    text: Annotated[str, about("the packet, and your line after it")]


@dataclass(eq=False)
class Seat:
    """One party, for the one step that `decision` waits for."""

    name: str
    model: str
    driver: Driver
    decision: h.Decision

    def expand(self, problem: str, brief: h.Brief, /) -> h.Expansion:
        return self._ask("expand", _mandate(brief), h.Expansion, _shown(brief))

    def compress(self, problem: str, expansion: h.Expansion, brief: h.Brief, /) -> h.Compression:
        shown = {**_shown(brief), "your_expansion": expansion}
        return self._ask("compress", _mandate(brief), h.Compression, shown)

    def attack(self, disclosure: h.Disclosure, brief: h.Brief, /) -> h.Attack:
        count = len(disclosure.weakest_assumptions)
        each = Annotated[tuple[Words, ...], msgspec.Meta(min_length=count, max_length=count)]
        form: Any = msgspec.defstruct("Attack", [("attacks", each)], bases=(h.Attack,))
        attack: h.Attack = self._ask("attack", _ADVERSARY, form, _shown(brief))
        return attack

    def echo(self, packet: str, /) -> str:
        sent = self.decision.packet
        assert sent
        shown = {"packet": sent.render()}
        return self._ask("echo", _PARTNER, Echo, shown, lambda e: check_reply(sent, e.text)).text

    def validate(self, packet: str, brief: h.Brief, /) -> h.Validation:
        return self._ask("validate", _VALIDATOR, h.Validation, {**_shown(brief), "packet": packet})

    def _ask(
        self,
        task: str,
        instructions: str,
        form: type[T],
        shown: Mapping[str, object],
        check: Callable[[T], object] | None = None,
    ) -> T:
        label = f"step {self.decision.step}, {self.name}, {task}"
        problem = self.decision.proposal.problem
        answer = self.driver.ask(
            Question(label, self.name, instructions, problem, _TASKS[task], form, shown, check)
        )
        if answer.value is None:
            raise h.UnusableReplyError(answer.fault)
        return answer.value


def _mandate(brief: h.Brief) -> str:
    assert brief.role
    return f"You are the {brief.role.name} agent. {brief.role.mandate}\n{_GROUNDING}"


def _shown(brief: h.Brief) -> dict[str, object]:
    proposal = brief.proposal
    return {
        "current_state": proposal.current_state,
        "goal_state": proposal.goal_state,
        "scope": proposal.scope,
        "stakes": proposal.stakes,
        "details": proposal.details,
        "evidence": [{"id": e.id, "text": e.text, "figures": e.figures} for e in brief.evidence],
        "notes": list(dict.fromkeys(entry.text for entry in brief.notes)),
        "earlier_decisions": [entry.text for entry in brief.related],
        "playbook": brief.playbook,
        **(msgspec.structs.asdict(brief.disclosure) if brief.disclosure else {}),
        "attacks": brief.attack and brief.attack.attacks,
        "latest_turns": list(map(_gist, brief.turns)),
        "objections": brief.objections,
    }


def _gist(turn: Reasoning) -> dict[str, object]:
    """A turn's conclusion, and those of its claims that another can build on or should doubt."""
    return {
        "agent": turn.agent,
        "recommendation": turn.recommendation,
        "claims": [
            {"id": f"{turn.agent}/{c.claim.id}", "text": c.claim.text, "grounding": c.grounding}
            for c in turn.claims
            if c.grounding != "pattern-match" or c.downgrade or c.step == "integrate"
        ],
        "faults": [mode.reason for mode in turn.failure_modes],
    }
