"""The Resonance Hybrid Protocol, with a model for each role that speaks."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Literal, get_args

import msgspec

from dissensus.agents.brainstorm_forms import reply_form
from dissensus.agents.driver import Driver
from dissensus.agents.plan import Plan, one_line
from dissensus.agents.prompts import Question, about
from dissensus.errors import InputError
from dissensus.protocols import resonance
from dissensus.protocols.resonance.messages import Role
from dissensus.protocols.resonance.results import Idea
from dissensus.store.ledger import Ledger
from dissensus.store.resonance import Brainstorms
from dissensus.text.encoders import load_encoder

_SETTING = "You are one of several agents who think together."
_NO_MANDATE = "It is your turn."
_CARRY = "You may restate a thought from your `private_note`, which nobody else has seen."
_SPOTS_SHOWN = 5

_Seat = tuple[int, str]  # A group and a role.


class Musing(msgspec.Struct):
    text: Annotated[str, about("anything, or nothing")] = ""


class Harvest(msgspec.Struct, frozen=True):
    """`status` is "chosen" if there is a winning idea. `result` is the protocol's own."""

    status: Literal["chosen", "undecided"]
    session: str  # Its id in the ledger.
    result: resonance.Result
    is_paused: ClassVar[bool] = False

    def explain(self) -> str:
        result = self.result
        lines = [f"{self.status}: the session ended by {result.ending.replace('_', ' ')}"]
        named: list[tuple[str, Idea | None]] = [("winner", idea) for idea in result.winners]
        if result.ship:
            named += msgspec.structs.asdict(result.ship).items()
        for name, idea in named:
            if idea:
                source = f"{idea.author or 'unattributed'}, score {idea.score.value:.2f}"
                lines.append(f"  {name} ({source}): {one_line(idea.statement or idea.text)}")
        lines += [f"  pair ({pair.status}): {one_line(pair.assumption)}" for pair in result.pairs]
        spots = result.blind_spots
        lines += [f"  blind spot ({s.kind}): {one_line(s.text, 200)}" for s in spots[:_SPOTS_SHOWN]]
        if len(spots) > _SPOTS_SHOWN:
            lines.append(f"  and {len(spots) - _SPOTS_SHOWN} more, which --json lists")
        missed = sum(b.rule == "no_reply" for group in result.groups for b in group.breaches)
        return "\n".join(
            [*lines, f"Turns with no usable reply: {missed}. The ledger has it as {self.session}."]
        )


class Brainstorm(Plan, frozen=True, kw_only=True):
    """The Claustrum and the Cartographer measure and do not speak, so they need no model."""

    STATUSES: ClassVar[tuple[str, ...]] = ("chosen", "undecided")

    aspects: Sequence[str] = ()
    rounds: int = 20
    groups: Literal[1, 3, "auto"] = 1
    history: str = ""
    encoder: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._setup()

    def roles(self) -> tuple[str, ...]:
        return get_args(Role)

    def play(self, driver: Driver, ledger: Ledger) -> Harvest:
        encoder = load_encoder(self.encoder) if self.encoder else None
        # The ledger may be ahead of a resumed run, and gets a reply only once that is recorded.
        machine = resonance.Brainstorm(self._setup(), encoder=encoder)
        store = Brainstorms(ledger, encoder)
        store.open(driver.id, machine.setup)
        notes: dict[_Seat, str] = {}
        while (result := machine.result) is None:
            requests = machine.requests()
            if silent := [request for request in requests if request.phase == "silence"]:
                notes |= _keep_silence(driver, silent)
                replies = [resonance.Reply(request.id) for request in silent]
                for reply in replies:
                    machine.submit(reply)
            else:
                replies = _exchange(driver, machine, notes)
            if not driver.is_replay:
                with ledger.transaction():
                    for reply in replies:
                        store.submit(driver.id, reply)
            first, *driver.other_groups = machine.recordings()
            driver.turns = first.turns
        return Harvest("chosen" if result.winners else "undecided", driver.id, result)

    def _setup(self) -> resonance.Setup:
        aspects = tuple(self.aspects)
        return resonance.Setup(self.problem, aspects, self.rounds, self.groups, self.history)


def _exchange(
    driver: Driver, machine: resonance.Brainstorm, notes: dict[_Seat, str]
) -> list[resonance.Reply]:
    """The machine takes replies in any order, so the check of a reply is to submit it."""
    requests = machine.requests()
    taken: dict[str, resonance.Reply] = {}

    def submit(id: str, said: Any) -> None:
        try:
            reply = msgspec.convert({"to": id, **msgspec.to_builtins(said)}, resonance.Reply)
        except msgspec.ValidationError as error:
            raise InputError(str(error)) from None
        machine.submit(reply)
        taken[id] = reply

    def question(request: resonance.Request) -> Question[Any]:
        note = notes.get((request.group, request.role)) if request.after_silence else None
        return Question(
            _label(request.group, request.round, request.id.split(".")[2], request.role),
            request.role,
            _SETTING,
            _problem(request),
            " ".join(filter(None, [request.mandate or _NO_MANDATE, note and _CARRY])),
            reply_form(request),
            {"seen": request.sees, "private_note": note},
            check=lambda said: submit(request.id, said),
        )

    driver.ask_all(list(map(question, requests)))
    for request in requests:
        if request.id not in taken:
            submit(request.id, {})
    return [taken[request.id] for request in requests]


def _keep_silence(driver: Driver, requests: list[resonance.Request]) -> dict[_Seat, str]:
    """What each agent thought. It is held in memory alone, and shown to nobody else."""
    # Once the next round has begun, asking again could not bring back what was thought.
    due = [r for r in requests if not driver.has_asked(_label(r.group, r.round + 1))]
    if driver.is_replay:
        return {}
    questions = [
        Question(f"silence {n + 1}", r.role, _SETTING, _problem(r), "", Musing, {"seen": r.sees})
        for n, r in enumerate(due)
    ]
    answers = driver.ask_all(questions, keep=False)
    return {(r.group, r.role): a.value.text for r, a in zip(due, answers, strict=True) if a.value}


def _problem(request: resonance.Request) -> str:
    return f"The problem: {request.problem}" if request.problem else ""  # A Drift has none.


def _label(group: int, round: int, *parts: str) -> str:
    return f"group {group}, " * bool(group) + f"round {round}, " + ", ".join(parts)
