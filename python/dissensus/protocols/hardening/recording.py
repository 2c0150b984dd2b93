"""Agents that replay what was said before. A recording answers its own proposal and no other."""

from collections.abc import Sequence

from dissensus.errors import InputError
from dissensus.files import check_version
from dissensus.protocols.hardening.context import ContextEntry
from dissensus.protocols.hardening.orchestrator import Brief, Panel
from dissensus.protocols.hardening.records import (
    Attack,
    Compression,
    Disclosure,
    Expansion,
    Name,
    Proposal,
    Record,
    Role,
    Text,
    checked,
)
from dissensus.protocols.hardening.roles import ROLES

_VERSION = 1


class RecordedTurn(Record, frozen=True):
    by: Name
    round: int
    expansion: Expansion
    compression: Compression


class Recording(Record, frozen=True, kw_only=True):
    """`note` says who wrote it. The decision keeps that, and shows it with every result."""

    version: int
    note: Text
    proposal: Proposal
    roles: tuple[Role, ...] = ROLES
    evidence: tuple[ContextEntry, ...] = ()
    attack: Attack
    turns: tuple[RecordedTurn, ...]

    @classmethod
    def from_dict(cls, data: object) -> "Recording":
        fields: dict[str, object] = checked(data, dict, "the recording")
        check_version(fields.get("version"), _VERSION)
        return checked(fields, cls, "the recording")

    def check(self, proposal: Proposal) -> None:
        if not proposal.reads_like(self.proposal):
            raise InputError(
                f"the recording answers only its own proposal: {self.proposal.problem!r}"
            )

    def panel(self) -> Panel:
        """The agents and the adversary. The echo and the validation cannot be recorded."""
        agents = {role: _Player(self, role.name) for role in self.roles}
        return Panel(agents, _Player(self, ""), recording=self.note)


class _Player:
    def __init__(self, recording: Recording, agent: str) -> None:
        self._recording = recording
        self._turns: Sequence[RecordedTurn] = [t for t in recording.turns if t.by == agent]
        self._agent = agent

    def expand(self, problem: str, brief: Brief) -> Expansion:
        return self._turn(brief).expansion

    def compress(self, problem: str, expansion: Expansion, brief: Brief) -> Compression:
        return self._turn(brief).compression

    def attack(self, disclosure: Disclosure, brief: Brief) -> Attack:
        self._recording.check(brief.proposal)
        return self._recording.attack

    def _turn(self, brief: Brief) -> RecordedTurn:
        self._recording.check(brief.proposal)
        for turn in self._turns:
            if turn.round == brief.round:
                return turn
        raise InputError(f"the recording has nothing from {self._agent} in round {brief.round}")
