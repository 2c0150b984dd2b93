"""How a step of a decision is written in the ledger, and the list that those entries add up to."""

from datetime import datetime

import msgspec

from dissensus.protocols.hardening.decision import Judgement
from dissensus.protocols.hardening.events import Event
from dissensus.protocols.hardening.machine import VERSION
from dissensus.protocols.hardening.records import Proposal
from dissensus.protocols.hardening.rules import State
from dissensus.store.folds import Fold
from dissensus.store.ledger import Entry, Ledger

FAMILY = "hardening"


class Stored(msgspec.Struct, frozen=True, omit_defaults=True):
    version: int
    event: Event
    state: State
    reason: str
    judgement: Judgement | None = None


class Summary(msgspec.Struct, frozen=True):
    id: str
    problem: str
    state: State
    step: int
    updated: datetime


class _Proposed(msgspec.Struct, frozen=True):
    proposal: Proposal | None = None


class _Glance(msgspec.Struct, frozen=True):
    """The little of an entry that a listing needs."""

    event: _Proposed
    state: State


class Listing:
    """A summary of each decision, kept current without replaying any."""

    def __init__(self, ledger: Ledger) -> None:
        self._known: dict[str, Summary] = {}
        self._fold = Fold(ledger, FAMILY, self._apply, self._known.clear)

    def read(self) -> list[Summary]:
        with self._fold.reading():
            return list(self._known.values())

    def _apply(self, entry: Entry) -> None:
        seen, before = entry.read(_Glance, VERSION), self._known.get(entry.subject)
        stated = seen.event.proposal or before
        problem, step = stated.problem if stated else "", before.step + 1 if before else 1
        self._known[entry.subject] = Summary(entry.subject, problem, seen.state, step, entry.time)
