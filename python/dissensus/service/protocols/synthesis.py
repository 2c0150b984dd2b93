"""The Adversarial Synthesis Loop, with the client's agents."""

from typing import Any

import msgspec
from msgspec.structs import asdict

from dissensus.errors import InputError
from dissensus.protocols import synthesis
from dissensus.protocols.synthesis import Config, Constitution, Event, Position, Roles
from dissensus.protocols.synthesis.config import DEFAULTS
from dissensus.service.bodies import Arguments
from dissensus.service.protocols.stores import Stores

# A position is text under written principles, and a vector under a centre.
Said = str | list[float] | None


class Grant(Arguments, frozen=True):
    """Without an agent, the nutrients go to the reserve."""

    amount: int
    agent: str | None = None


class OpenSynthesis(Arguments, frozen=True):
    """The constitution is either `principles` or `center`. Without `roles`, they are drawn."""

    task: str
    principles: list[str] | None = None
    center: list[float] | None = None
    proposal: Said = None
    importance: float = 1
    roles: Roles | None = None
    config: Config = DEFAULTS
    owner: str | None = None
    topic: str | None = None

    def constitution(self) -> Constitution:
        if self.center is None and self.principles is not None:
            return Constitution.from_principles(self.principles)
        if self.center is not None and self.principles is None:
            return Constitution(self.center)
        raise InputError("give the constitution as either principles or center")


class SynthesisStep(Arguments, frozen=True):
    """`turn` is that of the request which the event answers."""

    turn: int
    event: Event


class SynthesisRequest(synthesis.Request, frozen=True, kw_only=True):
    proposal: Said  # type: ignore[assignment]
    opposition: Said  # type: ignore[assignment]
    synthesis: Said  # type: ignore[assignment]


class SynthesisResult(synthesis.Result, frozen=True, omit_defaults=False):
    consensus: Said  # type: ignore[assignment]


class SynthesisView(msgspec.Struct):
    """`entropy` has the bits of disagreement in each finished round."""

    task: str
    request: SynthesisRequest
    entropy: list[float]
    result: SynthesisResult | None


def add_routes(stores: Stores) -> None:
    store = stores.synthesis

    @stores.operation("PUT /v1/grants/{name}", Grant, Grant)
    def grant(name: str, given: Grant) -> Grant:
        """Give an agent nutrients to stake. A grant of the same name is paid once."""
        store.grant(given.agent, given.amount, key=name)
        return given

    @stores.operation("PUT /v1/synthesis/{name}", OpenSynthesis, SynthesisView)
    def open_synthesis(name: str, given: OpenSynthesis) -> SynthesisView:
        """Take the stakes and start a session. Opening it again changes nothing."""
        arguments = asdict(given)
        del arguments["principles"], arguments["center"]
        return _view(store.open(name, constitution=given.constitution(), **arguments))

    @stores.operation("GET /v1/synthesis/{name}", gives=SynthesisView)
    def read_synthesis(name: str) -> SynthesisView:
        """What the session needs next, or its result."""
        return _view(store.load(name))

    @stores.operation("POST /v1/synthesis/{name}/events", SynthesisStep, SynthesisView)
    def step_synthesis(name: str, step: SynthesisStep) -> SynthesisView:
        """Answer the session's request, as an agent or as a witness."""
        return _view(store.send(name, step.event, turn=step.turn))


def _view(session: synthesis.SynthesisSession) -> SynthesisView:
    return SynthesisView(
        task=session.state.task,
        request=SynthesisRequest(**_as_said(session.request)),
        entropy=[held.entropy for held in session.state.rounds],
        result=SynthesisResult(**_as_said(session.result)) if session.result else None,
    )


def _as_said(record: msgspec.Struct) -> dict[str, Any]:
    return {
        name: value.text or value.vector.tolist() if isinstance(value, Position) else value
        for name, value in asdict(record).items()
    }
