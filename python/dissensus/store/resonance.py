"""Brainstorms that outlive their process: each reply and the result are entries of the ledger.

Silence leaves no entry, not even that it took place. A session that is resumed there offers the
Silence again, and also takes a reply to what follows it.
"""

from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import msgspec

from dissensus.errors import ConflictError, InputError, NotFoundError
from dissensus.files import check_version
from dissensus.protocols.resonance import Brainstorm, Reply, Request, Result, Setup
from dissensus.protocols.resonance.brainstorm import is_for_silence
from dissensus.protocols.resonance.claustrum import check_encoder
from dissensus.protocols.resonance.setups import validated
from dissensus.sessions import Session
from dissensus.store.ledger import Entry, Ledger
from dissensus.text.encoders import Encoder, encoder_name

VERSION = 1
_KEPT = 256  # Sessions in memory. Any other is replayed from the ledger when it is next used.


class _Opened(msgspec.Struct):
    version: int
    encoder: str
    setup: Setup


@dataclass
class _Live:
    machine: Brainstorm
    last: Entry


class Brainstorms:
    """The brainstorms of a ledger, by id. Threads may share it."""

    def __init__(self, ledger: Ledger, encoder: Encoder | None = None) -> None:
        self._ledger, self._encoder = ledger, encoder
        self._live: OrderedDict[str, _Live] = OrderedDict()

    def __contains__(self, id: str) -> bool:
        return self._ledger.find(_key(id, "opened")) is not None

    def open(self, id: str, setup: Setup) -> None:
        """Begin a session. With the same setup as before, this does nothing."""
        if not isinstance(id, str) or not 0 < len(id) <= 200:
            raise InputError("a brainstorm's id must be a text of 1 to 200 characters")
        machine = Brainstorm(setup, encoder=self._encoder)  # A bad setup leaves no entry.
        opened = _Opened(VERSION, encoder_name(self._encoder), machine.setup)
        entry = self._ledger.append("resonance.opened", id, opened, _key(id, "opened"))
        if self._setup(entry) != machine.setup:
            raise ConflictError(f"the brainstorm {id!r} exists, with another setup")

    def requests(self, id: str) -> list[Request]:
        with self._current(id) as live:
            return live.machine.requests()

    def recordings(self, id: str) -> list[Session]:
        with self._current(id) as live:
            return live.machine.recordings()

    def result(self, id: str) -> Result | None:
        """The result as it was recorded, or None while the session goes on."""
        self._opening(id)
        entry = self._ledger.find(_key(id, "ended"))
        return None if entry is None else entry.read(Result)

    def submit(self, id: str, reply: Reply) -> None:
        """Take a reply and record it. The same one again counts once; another is refused."""
        if isinstance(reply, Reply) and isinstance(reply.to, str) and is_for_silence(reply.to):
            with self._current(id) as live:
                if live.machine.awaits(reply.to):  # A retry cannot be told from a late one.
                    live.machine.submit(reply)
            return
        reply = validated(reply, Reply)
        key = _key(id, f"reply {reply.to}")
        with self._current(id) as live:
            if earlier := self._ledger.find(key):
                if earlier.read(Reply) != reply:
                    raise ConflictError(f"{reply.to} already has another reply")
                return
            if live.machine.is_silent and not live.machine.awaits(reply.to):
                # Silence may have passed in another process. Try that on a copy.
                live = self._replayed(id)
                live.machine.restore(reply)
            else:
                live.machine.submit(reply)
            del self._live[id]  # Should the ledger fail now, the machine would be ahead of it.
            live.last = self._ledger.append("resonance.replied", id, reply, key)
            if result := live.machine.result:
                live.last = self._ledger.append("resonance.ended", id, result, _key(id, "ended"))
            self._live[id] = live

    @contextmanager
    def _current(self, id: str) -> Iterator[_Live]:
        with self._ledger.transaction():
            live = self._live.pop(id, None)
            if live is None or not self._ledger.holds(live.last):
                live = self._replayed(id)
            self._live[id] = self._caught_up(id, live)
            if len(self._live) > _KEPT:
                self._live.popitem(last=False)
            yield live

    def _replayed(self, id: str) -> _Live:
        entry = self._opening(id)
        return self._caught_up(
            id, _Live(Brainstorm(self._setup(entry), encoder=self._encoder), entry)
        )

    def _caught_up(self, id: str, live: _Live) -> _Live:
        for entry in self._ledger.entries(id, "resonance.replied", after=live.last.seq):
            live.machine.restore(entry.read(Reply))
            live.last = entry
        return live

    def _opening(self, id: str) -> Entry:
        if (entry := self._ledger.find(_key(id, "opened"))) is None:
            raise NotFoundError(f"there is no brainstorm {id!r} in {self._ledger.path}")
        return entry

    def _setup(self, entry: Entry) -> Setup:
        try:
            check_version(entry.data.get("version"), VERSION)
        except InputError as error:
            raise InputError(f"the brainstorm {entry.subject!r} cannot be read: {error}") from None
        opened = entry.read(_Opened)
        check_encoder(opened.encoder, self._encoder)
        return opened.setup


def _key(id: str, what: str) -> str:
    return f"resonance {id!r} {what}"
