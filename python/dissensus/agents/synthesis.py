"""The Adversarial Synthesis Loop, with a model in each of its three roles."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, ClassVar

import msgspec

from dissensus.agents.driver import Driver
from dissensus.agents.plan import Plan, one_line
from dissensus.agents.prompts import Question, Words, about
from dissensus.errors import ConflictError, InputError
from dissensus.protocols import synthesis as loop
from dissensus.protocols.synthesis.state import Round, State
from dissensus.sessions import Turn
from dissensus.store.accounts import read_economy
from dissensus.store.ledger import Ledger
from dissensus.store.synthesis import SynthesisStore
from dissensus.text.encoders import Encoder, load_encoder

PRINCIPLES = (
    "Be truthful, and say what is uncertain.",
    "Weigh the costs, the risks and the benefits for all the people who are affected.",
    "Do no serious harm, and keep to the law.",
    "Prefer a step that can be tested and undone.",
    "Give reasons that others can check.",
)
SELAH = "selah"

_ROLE_AT = {
    loop.Stage.PROPOSAL: "proposer",
    loop.Stage.OPPOSITION: "opposer",
    loop.Stage.SYNTHESIS: "synthesizer",
}
_TASKS = {
    "proposer": "Take a clear position on this, and give your best reason.",
    "opposer": "What is wrong with the proposal? Make the strongest objection, in your own words.",
    "synthesizer": "What should be done, given both sides? Keep what is right in each.",
}
_RESTATE = " Your objection (`opposition`) lay outside the principles. Restate it in their terms."
_HOLD = " If your last recommendation still holds, give it in the same words."


class Opening(msgspec.Struct):
    answer: Annotated[Words, about("two or three sentences")]


class Objection(msgspec.Struct):
    objection: Annotated[Words, about("two or three sentences")]


class Integration(msgspec.Struct):
    answer: Annotated[Words, about("two or three sentences")]
    recommendation: Annotated[Words | None, about("a few words; null if you can recommend nothing")]


_FORMS: dict[str, type[object]] = {
    "proposer": Opening,
    "opposer": Objection,
    "synthesizer": Integration,
}


class Debate(msgspec.Struct, frozen=True, kw_only=True):
    """`status` is "selah" while it waits for a witness, and then the session's outcome."""

    status: str
    task: str  # Its id in the ledger.
    consensus: str | None
    confidence: float | None
    realigned: bool
    selah: str | None  # Why a witness was called.
    rounds: tuple[Round, ...]

    @property
    def is_paused(self) -> bool:
        return self.selah is not None

    def explain(self) -> str:
        if self.selah:
            lines = [f"Selah break: {one_line(self.selah)}"]
        elif self.consensus is None:
            lines = [f"{self.status}: there is no consensus"]
        else:
            lines = [f"{self.status}, confidence {self.confidence:.2f}: {one_line(self.consensus)}"]
        if self.status == loop.Outcome.FORCED:
            lines.append("  The rounds ran out before the agents converged.")
        if self.realigned:
            lines.append("  As written it lies outside the principles; its vector was turned.")
        for number, held in enumerate(self.rounds, 1):
            turned = ", opposition projected" * held.projected
            claim = one_line(held.claim or "", 100)
            lines.append(f"  round {number} (entropy {held.entropy:.2f}{turned}): {claim}")
        if self.selah:
            lines.append(f"It waits for a witness: dissensus witness decide {self.task}")
        return "\n".join(lines)


class _Step(msgspec.Struct, omit_defaults=True):
    """An agent's move, or the state that a witness, a flag or the clock left in the ledger."""

    event: loop.Event | None = None
    state: State | None = None


class Synthesis(Plan, frozen=True, kw_only=True):
    """`encoder` is a sentence-transformers model. `thresholds` replace the encoder's own."""

    STATUSES: ClassVar[tuple[str, ...]] = (SELAH, *loop.Outcome)

    principles: Sequence[str] = PRINCIPLES
    proposal: str | None = None
    rounds: int = 7
    encoder: str | None = None
    thresholds: loop.Thresholds | None = None
    owner: str | None = None

    def roles(self) -> tuple[str, ...]:
        return tuple(_TASKS)

    def play(self, driver: Driver, ledger: Ledger) -> Debate:
        encoder = load_encoder(self.encoder) if self.encoder else None
        store = SynthesisStore(ledger, encoder)
        opened = driver.fact("opened", State, lambda: self._open(driver.id, store, ledger, encoder))
        session = loop.SynthesisSession.resume(opened, encoder)
        if self.proposal:
            driver.turns.append(Turn(speaker="proposer", text=self.proposal))
        unsent: tuple[loop.Event, int] | None = None

        def next_step() -> _Step | None:
            # A move is recorded before the ledger gets it, so a crash in between loses nothing.
            if unsent:
                with suppress(ConflictError):
                    store.send(driver.id, unsent[0], turn=unsent[1])
            if (stored := store.load(driver.id).state) != session.state:
                return _Step(state=stored)
            return _Step(self._move(driver, session)) if session.request.agent else None

        for step in driver.steps(_Step, next_step):
            unsent = (step.event, session.state.turn) if step.event else None
            if step.event:
                if driver.is_replay and step.event != self._move(driver, session):
                    raise InputError(f"the recording's turn {len(driver.turns)} is not its reply")
                driver.turns += _spoken(step.event, session.request)
                session.send(step.event, now=0)  # Only the ledger keeps time.
            elif step.state:
                driver.turns += _witnessed(session.state, step.state)
                session = loop.SynthesisSession.resume(step.state, encoder)
        return _debate(driver.id, session)

    def _open(
        self, id: str, store: SynthesisStore, ledger: Ledger, encoder: Encoder | None
    ) -> State:
        """An agent is a model in a role. Whoever runs it grants what it lacks of its stake."""
        constitution = loop.Constitution.from_principles(self.principles, encoder)
        config = loop.Config(thresholds=self.thresholds, max_rounds=self.rounds)
        roles = loop.Roles(*(f"{role} ({self.model_of(role)})" for role in self.roles()))
        stake = config.location_value * config.stake // 100
        with ledger.transaction():
            balances = dict(read_economy(ledger).balances)
            for agent in roles.names:
                if balances.get(agent, 0) < stake:
                    store.grant(agent, stake - balances.get(agent, 0))
            return store.open(
                id,
                self.problem,
                constitution,
                self.proposal,
                roles=roles,
                config=config,
                owner=self.owner,
            ).state

    def _move(self, driver: Driver, session: loop.SynthesisSession) -> loop.Event:
        request, rounds = session.request, session.state.rounds
        role = _ROLE_AT[request.need]
        last = rounds[-1].claim if rounds and role == "synthesizer" else None
        principles = "".join(f"\n- {principle}" for principle in self.principles)
        answer = driver.ask(
            Question(
                # By the machine's retry the driver has asked twice, and finds those replies again.
                f"turn {request.turn + (not request.retry)}, {role}",
                role,
                f"You are the {role.title()} in a debate. Keep to these principles:{principles}",
                self.problem,
                _TASKS[role] + _RESTATE * request.restate + _HOLD * bool(last),
                _FORMS[role],
                {
                    "proposal": request.proposal and request.proposal.text,
                    "opposition": request.opposition and request.opposition.text,
                    "your_last_recommendation": last,
                    "advice_of_a_witness": request.guidance,
                },
            )
        )
        match answer.value:
            case Opening(text):
                return loop.Proposal(text)
            case Objection(text):
                return loop.Opposition(text)
            case Integration(text, claim):
                return loop.Synthesis(text, claim) if claim else loop.Decline(text)
        return loop.Unparseable(answer.fault or "")


def _spoken(event: loop.Event, request: loop.Request) -> list[Turn]:
    """Turns carry no `round`: the three argue in turn, and are not votes on one question."""
    speaker = _ROLE_AT.get(request.need, "")
    if isinstance(event, loop.Proposal | loop.Opposition | loop.Synthesis):
        return [Turn(speaker=speaker, text=event.position)]
    return [Turn(speaker=speaker, text=event.reason)] if isinstance(event, loop.Decline) else []


def _witnessed(before: State, after: State) -> list[Turn]:
    votes = (vote for selah in after.breaks[len(before.breaks) :] for vote in selah.votes)
    return [Turn(speaker=v.witness, text=f"{v.action}: {v.reason}", kind="prompt") for v in votes]


def _debate(id: str, session: loop.SynthesisSession) -> Debate:
    result, selah = session.result, session.state.selah
    return Debate(
        status=result.outcome.value if result else SELAH,
        task=id,
        consensus=result.consensus.text if result and result.consensus else None,
        confidence=result.confidence if result else None,
        realigned=bool(result and result.realigned),
        selah=f"{selah.cause}: {selah.detail}" if selah else None,
        rounds=session.state.rounds,
    )
