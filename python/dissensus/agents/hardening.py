"""The Consensus Hardening Protocol, with models as its agents, adversary and validator."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar

import msgspec
from msgspec.structs import asdict, replace

from dissensus.agents.driver import Driver
from dissensus.agents.hardening_seats import Seat
from dissensus.agents.plan import Plan, one_line
from dissensus.agents.prompts import Question, about
from dissensus.errors import InputError
from dissensus.protocols import hardening as h
from dissensus.protocols.hardening.records import checked
from dissensus.sandbox import Sandbox
from dissensus.sessions import Turn
from dissensus.store.decisions import Decisions
from dissensus.store.ledger import Ledger

_FRAMER = "You prepare a decision for those who will take it."
_FRAME = (
    "Set out the decision that the problem asks for, with one sentence for each field. Use only "
    "what the problem and the `evidence` state or plainly imply; where they do not, give null."
)
_Event: Any = h.Event


class Frame(msgspec.Struct):
    current_state: Annotated[str | None, about("how things stand")]
    goal_state: Annotated[str | None, about("how they should stand afterwards")]
    scope: Annotated[str | None, about("what is being decided")]
    stakes: Annotated[str | None, about("what could be won or lost")]


class Hardened(msgspec.Struct, frozen=True, kw_only=True):
    """Where the decision stands. `Decisions(ledger).get(decision)` has all of it."""

    status: str
    decision: str  # Its id in the ledger.
    reason: str
    needs: str | None
    claim: str | None
    score: int | None
    recommendations: dict[str, str | None]
    findings: list[str]  # Those that are open.
    drafted: dict[str, str]  # What a model filled in for the R0 gate.

    @property
    def is_paused(self) -> bool:
        return self.needs is not None

    def explain(self) -> str:
        lines = [f"{self.status}: {one_line(self.reason)}"]
        if self.claim:
            lines.append(f"  agreed: {one_line(self.claim)}")
        for agent, said in self.recommendations.items():
            lines.append(f"  {agent}: {one_line(said or '(no usable reply)', 200)}")
        lines += [f"  open finding: {one_line(text, 200)}" for text in self.findings]
        lines += [f"  {k}, drafted by a model: {one_line(v, 200)}" for k, v in self.drafted.items()]
        waits = f"It waits for its {self.needs}. " if self.needs else ""
        return "\n".join([*lines, f"{waits}See: dissensus harden show {self.decision}"])


class Harden(Plan, frozen=True, kw_only=True):
    """The R0 gate needs the four fields of `Frame`. The first agent drafts any that are blank."""

    STATUSES: ClassVar[tuple[str, ...]] = tuple(state.value.lower() for state in h.State)

    current_state: str = ""
    goal_state: str = ""
    scope: str = ""
    stakes: str = ""
    domain: str = "general"
    details: str = ""
    evidence: Sequence[h.ContextEntry] = ()
    proposer: str | None = None
    disclosure: h.Disclosure | None = None
    tiers: Mapping[str, str] = {}
    agents: Sequence[h.Role] = h.ROLES

    def __post_init__(self) -> None:
        super().__post_init__()
        self._proposal({})
        if not self.agents or len(set(self.roles())) < len(self.roles()):
            raise InputError("the agents need names of their own, and not adversary or validator")

    def roles(self) -> tuple[str, ...]:
        return (*(role.name for role in self.agents), "adversary", "validator")

    def model_of(self, role: str) -> str:
        own = next((agent.model for agent in self.agents if agent.name == role), "")
        return self._named_for(role) or own or self.model

    def play(self, driver: Driver, ledger: Ledger) -> Hardened:
        store, drafted = Decisions(ledger, Sandbox()), self._drafted(driver)

        def open() -> h.Event:
            roles = [replace(role, model=self.model_of(role.name)) for role in self.agents]
            proposal = self._proposal(drafted)
            return (
                store.open(proposal, roles, evidence=self.evidence, id=driver.id).history[0].event
            )

        decision = h.advance(None, driver.fact("opened", _Event, open))
        stalled = False

        def next_event() -> h.Event | None:
            """The ledger's next step if it has one, for a person may have taken it."""
            nonlocal stalled
            stored, step = store.get(driver.id), decision.step
            if stored.step == step and stored.needs and not stalled:
                panel = self._panel(driver, stored)
                if event := panel.ask(stored, lambda: store.brief(driver.id)):
                    stored = store.apply(driver.id, event, step)
                    stalled = isinstance(event, h.Failed)  # Resuming asks that party again.
            return stored.history[step].event if stored.step > step else None

        for event in driver.steps(_Event, next_event):
            decision = h.advance(decision, event)
            driver.turns += _spoken(event)
        return Hardened(
            status=decision.state.value,
            decision=decision.id,
            reason=decision.reason,
            needs=decision.needs,
            claim=decision.claim,
            score=decision.score,
            recommendations={turn.agent: turn.recommendation for turn in decision.latest},
            findings=[finding.text for finding in decision.open_findings],
            drafted=drafted,
        )

    def _proposal(self, drafted: dict[str, str]) -> h.Proposal:
        given = {k: v for k, v in asdict(self).items() if k in h.Proposal.__struct_fields__}
        # A model may invent them, so the validator and the ledger must not take them for facts.
        marked = {name: f"Drafted by a model: {text}" for name, text in drafted.items()}
        return checked(given | marked, h.Proposal, "the proposal")

    def _drafted(self, driver: Driver) -> dict[str, str]:
        given = {name: getattr(self, name).strip() for name in Frame.__struct_fields__}
        if all(given.values()):
            return {}
        role = self.agents[0].name
        shown = {**given, "details": self.details, "evidence": self.evidence}
        frame = driver.ask(
            Question(f"{role}, frame", role, _FRAMER, self.problem, _FRAME, Frame, shown)
        )
        offered = asdict(frame.value) if frame.value else {}
        return {name: text for name, text in offered.items() if text and not given[name]}

    def _panel(self, driver: Driver, decision: h.Decision) -> h.Panel:
        seats = {name: Seat(name, self.model_of(name), driver, decision) for name in self.roles()}
        adversary = seats["adversary"]
        agents = {role: seats[role.name] for role in decision.roles}
        panel = h.Panel(agents, adversary, partner=adversary, validator=seats["validator"])
        panel.check(decision)
        return panel


def _spoken(event: h.Event) -> list[Turn]:
    """Only the agents' turns have a round and an answer, for only they vote."""
    match event:
        case h.Contributed(by, round, _, None):
            return [Turn(speaker=by, text="", round=round, answer="")]
        case h.Contributed(by, round, _, h.Compression(integrate, h.Commitment(said, confidence))):
            text = integrate.text
            return [Turn(speaker=by, text=text, round=round, answer=said, confidence=confidence)]
        case h.Attacked(by, attack):
            return [Turn(speaker=by, text="\n".join(attack.attacks))]
        case h.Validated(by, validation):
            return [Turn(speaker=by, text=f"{validation.verdict}: {validation.reason}")]
    return []
