"""Brainstorms that outlive their process: each step and the result are entries of the ledger."""

from functools import lru_cache, partial

import msgspec

from dissensus.errors import ConflictError, InputError, NotFoundError
from dissensus.protocols.resonance import Brainstorm, Reply, Request, Result, Setup
from dissensus.protocols.resonance.claustrum import check_encoder
from dissensus.protocols.resonance.messages import Onward
from dissensus.protocols.resonance.setups import validated
from dissensus.sessions import Session
from dissensus.store.folds import Fold
from dissensus.store.ledger import Entry, Ledger
from dissensus.text.encoders import Encoder, encoder_name

VERSION = 1
_KEPT = 256  # Sessions in memory. Any other is replayed from the ledger when it is next used.


class _Opened(msgspec.Struct):
    version: int
    encoder: str
    setup: Setup


class _Live:
    """One brainstorm, kept in step with its entries."""

    def __init__(self, ledger: Ledger, encoder: Encoder | None, id: str) -> None:
        self._encoder, self._id = encoder, id
        self._machine: Brainstorm | None = None
        self.fold = Fold(ledger, "resonance", self._apply, self._forget, subject=id)

    @property
    def machine(self) -> Brainstorm:
        if self._machine is None:
            raise NotFoundError(f"the brainstorm {self._id!r} was never opened")
        return self._machine

    def _apply(self, entry: Entry) -> None:
        match entry.event:
            case "resonance.opened":
                self._machine = Brainstorm(_setup(entry, self._encoder), encoder=self._encoder)
            case "resonance.replied":
                self.machine.apply(entry.read(Reply))
            case "resonance.advanced":
                self.machine.apply(entry.read(Onward))

    def _forget(self) -> None:
        self._machine = None


class Brainstorms:
    """The brainstorms of a ledger, by id. Threads may share it."""

    def __init__(self, ledger: Ledger, encoder: Encoder | None = None) -> None:
        self._ledger, self._encoder = ledger, encoder
        self._live = lru_cache(_KEPT)(partial(_Live, ledger, encoder))

    def __contains__(self, id: str) -> bool:
        return self._ledger.find(_key(id, "opened")) is not None

    def open(self, id: str, setup: Setup) -> None:
        """Begin a session. With the same setup as before, this does nothing."""
        if not isinstance(id, str) or not 0 < len(id) <= 200:
            raise InputError("a brainstorm's id must be a text of 1 to 200 characters")
        setup = Brainstorm(setup, encoder=self._encoder).setup  # A bad setup leaves no entry.
        opened = _Opened(VERSION, encoder_name(self._encoder), setup)
        entry = self._ledger.append("resonance.opened", id, opened, _key(id, "opened"))
        if _setup(entry, self._encoder) != setup:
            raise ConflictError(f"the brainstorm {id!r} exists, with another setup")

    def requests(self, id: str) -> list[Request]:
        with (live := self._session(id)).fold.reading():
            return live.machine.requests()

    def recordings(self, id: str) -> list[Session]:
        with (live := self._session(id)).fold.reading():
            return live.machine.recordings()

    def result(self, id: str) -> Result | None:
        """The result as it was recorded, or None while the session goes on."""
        self._session(id)
        entry = self._ledger.find(_key(id, "ended"))
        return None if entry is None else entry.read(Result)

    def submit(self, id: str, reply: Reply) -> None:
        """Take a reply and record it. The same one again counts once; another is refused."""
        with (live := self._session(id)).fold.writing():
            key = _key(id, f"reply {getattr(reply, 'to', None)!r}")
            if earlier := self._ledger.find(key):
                if earlier.read(Reply) != validated(reply, Reply):
                    raise ConflictError(f"{reply.to} already has another reply")
                return
            step = live.machine.step_for(reply)
            if isinstance(step, Onward):
                live.fold.append("resonance.advanced", id, step)
            elif step:
                live.fold.append("resonance.replied", id, step, key)
            if step and (result := live.machine.result):
                live.fold.append("resonance.ended", id, result, _key(id, "ended"))

    def _session(self, id: str) -> _Live:
        if id not in self:  # An unknown id must not push a session out of memory.
            raise NotFoundError(f"there is no brainstorm {id!r} in {self._ledger.path}")
        return self._live(id)


def _setup(entry: Entry, encoder: Encoder | None) -> Setup:
    opened = entry.read(_Opened, VERSION)
    check_encoder(opened.encoder, encoder)
    return opened.setup


def _key(id: str, what: str) -> str:
    return f"resonance {id!r} {what}"
