"""A whole session: one group, or three under a Meta-Claustrum."""

from typing import Self

import msgspec

from dissensus.errors import ConflictError, InputError
from dissensus.protocols.resonance import briefings
from dissensus.protocols.resonance.claustrum import VERSION, check_encoder, restored
from dissensus.protocols.resonance.governors import Calibration
from dissensus.protocols.resonance.group import Group
from dissensus.protocols.resonance.messages import Reply, Request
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
    replies: list[Reply]


def is_for_silence(request_id: str) -> bool:
    return ".silence." in request_id


class Brainstorm:
    """Says who should speak, takes their replies, and does no I/O. `result` is set at the end."""

    def __init__(self, setup: Setup, *, encoder: Encoder | None = None) -> None:
        self.setup, self._encoder = validated(setup, Setup), encoder
        self.replies: list[Reply] = []  # All that it takes to get here again. None is of Silence.
        self.result: Result | None = None
        self._groups: list[Group] = []
        self._meta: MetaClaustrum | None = None
        if self.setup.groups == 3:
            self._split()
        else:
            self._groups.append(Group(0, self.setup, encoder))

    def requests(self) -> list[Request]:
        """Everything that awaits a reply. They may be answered in any order, or all at once."""
        if self._meta and (review := self._meta.request()):
            return [review]
        return [briefings.request(g, role) for g in self._active() for role in g.speakers()]

    def awaits(self, request_id: str) -> bool:
        return self._find(request_id) is not None

    @property
    def is_silent(self) -> bool:
        """Whether any group is in Silence."""
        return any(group.stage == "silence" for group in self._active())

    def submit(self, reply: Reply) -> None:
        """Take a reply. An illegal one raises `InputError`, and changes nothing."""
        if not isinstance(reply, Reply) or not isinstance(reply.to, str):
            raise InputError(f"expected a Reply to a request's id, not {type(reply).__name__}")
        if (found := self._find(reply.to)) is None:
            waiting = ", ".join(request.id for request in self.requests()[:7])
            state = f"it awaits {waiting}" if waiting else "it has ended"
            raise ConflictError(f"the brainstorm does not await {reply.to[:100]!r}: {state}")
        taker, request = found
        silent = request.phase == "silence"
        reply = Reply(reply.to) if silent else validated(reply, Reply)
        try:
            taker.take(reply, request)
        except InputError as error:
            raise InputError(f"{reply.to}: {error}") from None
        if not silent:
            self.replies.append(reply)
        self._move_on()

    def restore(self, reply: Reply) -> None:
        """Take a recorded reply. Records hold no Silence, so any that stands in its way passes."""
        while self.is_silent and not self.awaits(reply.to):
            silent = [group for group in self._active() if group.stage == "silence"]
            min(silent, key=lambda g: not reply.to.startswith(f"{g.number}.")).pass_silence()
            self._move_on()
        self.submit(reply)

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
        return msgspec.json.encode(_Saved(VERSION, name, self.setup, self.replies))

    @classmethod
    def from_json(cls, data: bytes | str, *, encoder: Encoder | None = None) -> Self:
        saved = restored(data, _Saved, "brainstorm")
        check_encoder(saved.encoder, encoder)
        self = cls(saved.setup, encoder=encoder)
        for reply in saved.replies:
            self.restore(reply)
        return self

    def _active(self) -> list[Group]:
        return [g for g in self._groups if not (g.number and self._meta and self._meta.holds(g))]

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
            self.result = combined(list(map(group_result, self._groups)), reviews)

    def _split(self) -> None:
        """Each new group inherits a different one of the old group's best ideas."""
        groups = [Group(number, self.setup, self._encoder) for number in (1, 2, 3)]
        legacy = self._groups[0].ideas.ranked() if self._groups else []
        for group, entry in zip(groups, legacy, strict=False):
            group.receive(entry.text, entry.vector, "group 0")
        self._groups += groups
        self._meta = MetaClaustrum(groups)
