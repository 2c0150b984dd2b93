"""One run of the loop, as a state machine with no I/O."""

import time
from typing import Self

import msgspec
from msgspec.structs import replace

from dissensus.errors import InputError
from dissensus.files import check_version
from dissensus.protocols.synthesis import events, rounds, selah
from dissensus.protocols.synthesis.config import (
    DEFAULTS,
    MAX_TEXT,
    NEUTRAL,
    Config,
    check_range,
    check_text,
    check_type,
)
from dissensus.protocols.synthesis.events import Event
from dissensus.protocols.synthesis.positions import Constitution, Position, as_direction, embed
from dissensus.protocols.synthesis.state import (
    TRANSITIONS,
    VERSION,
    Cause,
    Request,
    Result,
    Roles,
    Stage,
    State,
)
from dissensus.text.claims import equivalent
from dissensus.text.encoders import BUILT_IN, Encoder, encoder_name
from dissensus.text.entailment import Nli

_AGENTS_AT_WORK = (Stage.PROPOSAL, Stage.OPPOSITION, Stage.SYNTHESIS)


class SynthesisSession:
    """Read `request`, answer it with `send`, and go on until there is a `result`.

    `now` is the time in seconds wherever it appears, and by default the system's.
    """

    def __init__(
        self,
        task: str,
        constitution: Constitution,
        proposal: object = None,
        *,
        config: Config = DEFAULTS,
        roles: Roles | None = None,
        reputation: float = NEUTRAL,
        owner: str | None = None,
        topic: str | None = None,
        nli: Nli | None = None,
        now: float | None = None,
    ) -> None:
        check_text("the task", task)
        check_range("reputation", reputation, 0, 1)
        check_type("the constitution", constitution, Constitution)
        check_type("config", config, Config)
        check_type("roles", roles := roles or Roles(), Roles)
        for name, label in (("the owner", owner), ("the topic", topic)):
            if label is not None:
                check_text(name, label)
        self._encoder, self._nli = constitution.encoder, nli
        self.state = State(
            version=VERSION,
            task=task,
            owner=owner,
            topic=topic,
            roles=roles,
            reputation=float(reputation),
            config=config,
            thresholds=config.thresholds or constitution.thresholds,
            center=Position.of(constitution.center),
            principles=constitution.principles,
            encoder=constitution.encoder_name,
            stage=Stage.PROPOSAL,
            deadline=_time(now) + config.timeout,
        )
        if proposal is not None:
            self.state = self._after(events.Proposal(proposal), 1.0)

    @property
    def result(self) -> Result | None:
        return self.state.result if self.state.stage == Stage.DONE else None

    @property
    def request(self) -> Request:
        state, need = self.state, self.state.stage
        at_work = need in _AGENTS_AT_WORK
        fresh = need == Stage.OPPOSITION and not state.restate
        return Request(
            need=need,
            turn=state.turn,
            round=len(state.rounds) + (at_work or not state.synthesis),
            agent=state.roles.names[_AGENTS_AT_WORK.index(need)] if at_work else None,
            proposal=state.candidate if fresh else state.proposal,
            opposition=None if fresh else state.opposition,
            synthesis=None if fresh else state.synthesis,
            restate=state.restate,
            retry=state.retry,
            guidance=selah.guidance(state) if at_work else None,
            selah=state.selah,
            actions=selah.actions(state) if state.selah else (),
            bound=selah.bound(state) if state.selah else 0.0,
        )

    def send(self, event: Event, *, now: float | None = None, standing: float = 1.0) -> None:
        """Take an event, or refuse it and change nothing. `standing` is a witness's reputation."""
        if not isinstance(event, Event):
            raise InputError(f"a session takes events such as Opposition(...), not {event!r:.60}")
        before, name, now = self.state, str(event.__struct_config__.tag), _time(now)
        moves = TRANSITIONS[before.stage]
        if name not in moves:
            raise InputError(
                f"the stage is {before.stage}: it takes {', '.join(moves)}, not {name}"
            )
        state = self._after(event, standing)
        if state.stage in _AGENTS_AT_WORK:
            if before.stage == Stage.WITNESS:  # The time that a person took is not the agents'.
                state = replace(state, deadline=now + state.config.timeout)
            elif now >= state.deadline:
                detail = f"the agents took over {state.config.timeout / 60:g} minutes"
                state = rounds.call_witness(state, Cause.TIMEOUT, detail)
        assert state.stage in moves[name]
        if state is not before and not (state.selah and state.selah.votes):
            state = replace(state, turn=state.turn + 1)
        self.state = state

    def dumps(self) -> bytes:
        """The session as JSON."""
        return msgspec.json.encode(self.state)

    @classmethod
    def loads(
        cls, saved: bytes | str, encoder: Encoder | None = None, *, nli: Nli | None = None
    ) -> Self:
        """Resume a session. It needs its encoder only to take more text."""
        try:
            fields = msgspec.json.decode(saved, type=dict)
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            raise InputError(f"not a saved synthesis session: {error}") from None
        return cls.resume(read_state(fields), encoder, nli=nli)

    @classmethod
    def resume(
        cls, state: State, encoder: Encoder | None = None, *, nli: Nli | None = None
    ) -> Self:
        self = cls.__new__(cls)
        self.state, self._encoder, self._nli = state, encoder, nli
        if encoder is not None and (name := encoder_name(encoder)) != state.encoder:
            raise InputError(f"the session uses the encoder {state.encoder!r}, not {name!r}")
        return self

    def _after(self, event: Event, standing: float) -> State:
        state = self.state
        match event:
            case events.Proposal(position):
                proposal = self._read("the proposal", position)
                return replace(state, stage=Stage.OPPOSITION, proposal=proposal, retry=False)
            case events.Opposition(position):
                return rounds.oppose(state, self._read("the opposition", position))
            case events.Synthesis(position, claim):
                if claim is not None:
                    check_text("the claim", claim)
                synthesis = self._read("the synthesis", position)
                return rounds.synthesize(state, synthesis, claim, self._same)
            case events.Decline(reason):
                detail = _quoted(reason) or "the synthesizer recommends nothing"
                return rounds.call_witness(state, Cause.DECLINED, detail)
            case events.Unparseable(reason) if state.retry:
                detail = f"the {state.stage} could not be read twice. {_quoted(reason)}".strip()
                return rounds.call_witness(state, Cause.UNPARSEABLE, detail)
            case events.Unparseable():
                return replace(state, retry=True)
            case events.Flag(by, reason):
                check_text("who flags", by)
                check_text("the reason", reason)
                if not state.rounds and not state.result:
                    raise InputError("no round has finished yet, so there is none to flag")
                return rounds.call_witness(state, Cause.FLAGGED, f"{by}: {reason}")
            case events.Decision():
                check_range("standing", standing, 0, 1)
                return selah.decide(state, event, float(standing), self._read, self._same)
            case events.Tick():
                return state

    def _read(self, name: str, position: object) -> Position:
        dim, encoder, text = len(self.state.center.vector), self.state.encoder, None
        if encoder is not None:
            check_text(name, position)
            if self._encoder is None and encoder != BUILT_IN:
                raise InputError(f"{name} is text, which needs the session's encoder, {encoder!r}")
            text = str(position)
            position = embed([text], self._encoder)[0]
        return Position.of(as_direction(name, position, dim), text)

    def _same(self, a: str, b: str) -> bool:
        return equivalent(a, b, self.state.task, nli=self._nli)


def read_state(fields: dict[str, object]) -> State:
    try:
        check_version(fields.get("version"), VERSION)
        state = msgspec.convert(fields, State)
        _check_whole(state)
    except (msgspec.ValidationError, ValueError) as error:
        raise InputError(f"not a saved synthesis session: {error}") from None
    return state


def _quoted(reason: object) -> str:
    """An agent's failure reaches a witness, however garbled or long its account of it is."""
    return str(reason or "")[: MAX_TEXT // 2].encode(errors="replace").decode().strip()


def _time(now: float | None) -> float:
    if now is None:
        return time.time()
    check_range("now", now, -1e15, 1e15)
    return float(now)


def _check_whole(state: State) -> None:
    """Refuse saved fields that are each well formed, but do not belong together."""
    dim = len(as_direction("the centre", state.center.vector))
    for name in ("proposal", "opposition", "synthesis"):
        if position := getattr(state, name):
            as_direction(f"the {name}", position.vector, dim)
    judged = state.rounds and state.proposal and state.opposition and state.synthesis
    needs = {
        Stage.PROPOSAL: True,
        Stage.OPPOSITION: state.proposal,
        Stage.SYNTHESIS: state.proposal and state.opposition,
        Stage.WITNESS: state.selah and (judged or state.selah.cause not in selah.JUDGED),
        Stage.DONE: state.result,
    }
    if not needs[state.stage]:
        raise InputError(f"it lacks what the stage {state.stage} starts from")
