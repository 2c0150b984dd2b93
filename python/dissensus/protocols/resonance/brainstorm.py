"""A whole session: one group, or three under a Meta-Claustrum."""

from typing import Self

import msgspec

from dissensus.errors import ConflictError, InputError
from dissensus.protocols.resonance import briefings
from dissensus.protocols.resonance.claustrum import VERSION, check_encoder, restored
from dissensus.protocols.resonance.governors import Calibration
from dissensus.protocols.resonance.group import Group
from dissensus.protocols.resonance.messages import Onward, Reply, Request
from dissensus.protocols.resonance.meta import MetaClaustrum
from dissensus.protocols.resonance.outcomes import combined, group_result
from dissensus.protocols.resonance.results import Result
from dissensus.protocols.resonance.setups import Setup, validated
from dissensus.protocols.resonance.stages import TRANSITIONS
from dissensus.sessions import Session
from dissensus.text.encoders import Encoder, encoder_name

SPLIT_AFTER = 15


class _Saved(msgspec.Struct):
    version: int
    encoder: str
    setup: Setup
    steps: list[Reply | tuple[int, int]]  # The pairs are Onwards.


class Brainstorm:
    """Says who should speak, takes their replies, and does no I/O. `result` is set at the end."""

    def __init__(self, setup: Setup, *, encoder: Encoder | None = None) -> None:
        self.setup, self._encoder = validated(setup, Setup), encoder
        self._steps: list[Reply | Onward] = []  # All that it takes to get here again.
        self.result: Result | None = None
        self._groups: list[Group] = []
        self._meta: MetaClaustrum | None = None
        # Silence requires no output, so its first reply opens the next round. The requests that
        # are left stay on offer until they are answered or that round begins. They are not saved.
        self._musing: dict[str, Request] = {}
        if self.setup.groups == 3:
            self._split()
        else:
            self._groups.append(Group(0, self.setup, encoder))

    def requests(self) -> list[Request]:
        """Everything that awaits a reply. They may be answered in any order, or all at once."""
        musing = list(self._musing.values())
        if self._meta and (review := self._meta.request()):
            return musing or [review]
        ready = [g for g in self._active() if all(r.group != g.number for r in musing)]
        return musing + [briefings.request(g, role) for g in ready for role in g.speakers()]

    def submit(self, reply: Reply) -> None:
        """Take a reply. An illegal one raises `InputError`, and changes nothing."""
        if step := self.step_for(reply):
            self.apply(step)

    def step_for(self, reply: Reply) -> Reply | Onward | None:
        """The first half of `submit`, for a store: what to record of a legal reply, if anything."""
        if not isinstance(reply, Reply) or not isinstance(reply.to, str):
            raise InputError(f"expected a Reply to a request's id, not {type(reply).__name__}")
        if ".silence." not in reply.to:
            reply = validated(reply, Reply)
            self._checked(reply)
            return reply
        # What was said goes no further than this. A late reply cannot be told from a retry.
        self._musing.pop(reply.to, None)
        for group in self._active():
            asked = {briefings.request_id(group, role): role for role in group.speakers()}
            if asked.pop(reply.to, None):
                self._musing |= {id: briefings.request(group, role) for id, role in asked.items()}
                return Onward(group.number, group.claustrum.round + 1)
        return None

    def apply(self, step: Reply | Onward) -> None:
        """The second half of `submit`, which also replays what was recorded."""
        if isinstance(step, Onward):
            silent = [group for group in self._active() if group.stage == "silence"]
            groups = {Onward(group.number, group.claustrum.round + 1): group for group in silent}
            if step not in groups:
                raise ConflictError(f"group {step.group} cannot go on to round {step.round} now")
            groups[step].pass_silence()
        else:
            taker, reply, request = self._checked(step)
            taker.take(reply, request)
            self._musing = {id: r for id, r in self._musing.items() if r.group != request.group}
        self._steps.append(step)
        self._move_on()

    def recordings(self) -> list[Session]:
        """What each group said, for `evaluate`."""
        return [
            Session(id=f"group-{group.number}", task=self.setup.problem, turns=list(group.turns))
            for group in self._groups
        ]

    def calibration(self) -> Calibration:
        """The LZ history of the first group, to seed a later session."""
        return self._groups[0].claustrum.calibration()

    def to_json(self) -> bytes:
        name = encoder_name(self._encoder)
        steps = [s if isinstance(s, Reply) else (s.group, s.round) for s in self._steps]
        return msgspec.json.encode(_Saved(VERSION, name, self.setup, steps))

    @classmethod
    def from_json(cls, data: bytes | str, *, encoder: Encoder | None = None) -> Self:
        saved = restored(data, _Saved, "brainstorm")
        check_encoder(saved.encoder, encoder)
        self = cls(saved.setup, encoder=encoder)
        try:
            for step in saved.steps:
                self.apply(step if isinstance(step, Reply) else Onward(*step))
        except InputError as error:
            raise InputError(f"this saved brainstorm is damaged: {error}") from None
        return self

    def _active(self) -> list[Group]:
        return [g for g in self._groups if not (g.number and self._meta and self._meta.holds(g))]

    def _checked(self, reply: Reply) -> tuple[Group | MetaClaustrum, Reply, Request]:
        found = self._find(reply.to)
        if found is None or found[1].phase == "silence":
            waiting = ", ".join(request.id for request in self.requests()[:7])
            state = f"it awaits {waiting}" if waiting else "it has ended"
            raise ConflictError(f"the brainstorm does not await {reply.to!r}: {state}")
        taker, request = found
        try:
            return taker, taker.checked(reply, request), request
        except InputError as error:
            raise InputError(f"{reply.to}: {error}") from None

    def _find(self, request_id: str) -> tuple[Group | MetaClaustrum, Request] | None:
        if self._meta and (review := self._meta.request()):
            return (self._meta, review) if review.id == request_id else None
        for group in self._active():
            for role in group.speakers():
                if briefings.request_id(group, role) == request_id:
                    return group, briefings.request(group, role)
        return None

    def _move_on(self) -> None:
        first = self._groups[0]
        if self.setup.groups == "auto" and self._meta is None:
            if first.claustrum.round > SPLIT_AFTER and "split" in TRANSITIONS[first.stage]:
                first.split()
            if first.ending == "split" and first.stage == "ended":
                self._split()
        if self._meta:
            self._meta.review_if_due()
        if all(group.stage == "ended" for group in self._groups):
            reviews = self._meta.reviews if self._meta else []
            self.result = combined(
                self.setup.problem, list(map(group_result, self._groups)), reviews
            )
            self._musing = {}

    def _split(self) -> None:
        """Each new group inherits a different one of the old group's best ideas."""
        groups = [Group(number, self.setup, self._encoder) for number in (1, 2, 3)]
        legacy = self._groups[0].ideas.ranked() if self._groups else []
        for group, entry in zip(groups, legacy, strict=False):
            group.receive(entry.text, entry.vector, "group 0")
        self._groups += groups
        self._meta = MetaClaustrum(groups)
