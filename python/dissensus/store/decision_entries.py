"""How a step of a decision is written in the ledger."""

from typing import Any

import msgspec

from dissensus.errors import InputError
from dissensus.files import check_version
from dissensus.protocols.hardening.decision import Judgement
from dissensus.protocols.hardening.events import Event
from dissensus.protocols.hardening.machine import VERSION
from dissensus.protocols.hardening.records import Proposal, T
from dissensus.protocols.hardening.rules import State
from dissensus.store.chain import Entry, LedgerError


class Stored(msgspec.Struct, frozen=True, omit_defaults=True):
    version: int
    event: Event
    state: State
    reason: str
    judgement: Judgement | None = None


class _Versioned(msgspec.Struct, frozen=True):
    version: Any = None


class _Proposed(msgspec.Struct, frozen=True):
    proposal: Proposal | None = None


class Glance(msgspec.Struct, frozen=True):
    """The little of an entry that a listing needs."""

    event: _Proposed
    state: State


def read(entry: Entry, kind: type[T]) -> T:
    try:
        check_version(entry.read(_Versioned).version, VERSION)
    except InputError as error:
        raise LedgerError(f"entry {entry.seq} cannot be read: {error}") from None
    return entry.read(kind)
