"""The page's forms, and the events that they stand for."""

from typing import Literal

from dissensus.errors import InputError
from dissensus.protocols import hardening, synthesis
from dissensus.protocols.hardening.records import Score
from dissensus.service.bodies import Arguments, decode
from dissensus.service.protocols.stores import Stores


class _Form(Arguments, frozen=True, tag=str.lower):
    """`step` is where the session stood when the page was drawn."""

    id: str
    step: int
    by: str
    reason: str


class Selah(_Form, frozen=True):
    choice: synthesis.Action
    position: str | None = None
    panel: bool = False

    def submit(self, stores: Stores) -> str:
        position: object = self.position
        if self.position and not stores.synthesis.load(self.id).state.encoder:
            try:
                position = decode(self.position.encode(), list[float])
            except InputError:
                raise InputError("the position must be a vector, such as [0.6, 0.8]") from None
        event = synthesis.Decision(self.by, self.choice, self.reason, position, panel=self.panel)
        session = stores.synthesis.send(self.id, event, turn=self.step)
        if result := session.result:
            return f"{self.id} has ended: {result.outcome}."
        if (selah := session.state.selah) and selah.votes:
            return f"The panel on {self.id} has {len(selah.votes)} of its {selah.seats} votes."
        return f"{self.id} now waits for its {session.request.need}."


class Validation(_Form, frozen=True):
    choice: Literal["CONFIRM", "REJECT", "review"]
    closes: tuple[int, ...] = ()
    score: Score | None = None

    def submit(self, stores: Stores) -> str:
        event: hardening.Event
        if self.choice == "review":
            event = hardening.Reviewed(self.by, self.reason, self.closes, self.score)
        else:
            event = hardening.Validated(self.by, hardening.Validation(self.choice, self.reason))
        return f"{self.id} is now {stores.decisions.apply(self.id, event, self.step).state}."


Form = Selah | Validation
