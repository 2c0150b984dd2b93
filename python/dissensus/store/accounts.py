"""Balances, reputations and witness records, as a ledger has them."""

from typing import Any, Generic, TypeVar

import msgspec

from dissensus.protocols.synthesis.economy import Economy, Granted, Reversed, Settled, Staked
from dissensus.protocols.synthesis.witnesses import Docketed, Overturned, Reviewed, Witnesses
from dissensus.store.folds import Fold
from dissensus.store.ledger import Entry, Ledger, LedgerError

VERSION = 1
_RECORDS_A_CHECKPOINT = 500
_CHECKPOINT_BYTES_A_RECORD = 100  # Large checkpoints are rarer, so the file still grows linearly.

T = TypeVar("T", Economy, Witnesses)


class Book(Generic[T]):
    """A total of tagged records, each stored as the event `family.tag`.

    Now and then the total itself goes into the chain, and readers start from the last one. Threads
    that share a book must hold the ledger's lock.
    """

    def __init__(
        self, ledger: Ledger, family: str, total: type[T], records: list[type[msgspec.Struct]]
    ) -> None:
        self._type: type[T] = total
        self._checkpoint = f"{family}.checkpoint"
        self._events = {kind: f"{family}.{kind.__struct_config__.tag}" for kind in records}
        self._kinds: dict[str, Any] = {event: kind for kind, event in self._events.items()}
        self._fold = Fold(ledger, family, self._apply, self._start, checkpoint=self._checkpoint)
        self._start()

    def read(self) -> T:
        """The total so far. It is the book's own object: do not change it."""
        with self._fold.reading():
            return self._total

    def add(self, subject: str, record: msgspec.Struct, key: str | None = None) -> None:
        """Append a record, in the transaction whose `read` it was worked out from."""
        self._fold.append(self._events[type(record)], subject, record, key)
        if self._until_checkpoint <= 0:
            self._fold.append(self._checkpoint, "", {"version": VERSION, "total": self._total})

    def _apply(self, entry: Entry) -> None:
        if entry.event == self._checkpoint:
            self._start(entry.read(self._type, VERSION, "total"))
        elif kind := self._kinds.get(entry.event):
            self._total.apply(entry.subject, entry.read(kind))
            self._until_checkpoint -= 1
        else:
            raise LedgerError(f"entry {entry.seq} is {entry.event}, unknown to this version")

    def _start(self, total: T | None = None) -> None:
        self._total: T = total or self._type()
        size = len(msgspec.json.encode(self._total))
        self._until_checkpoint: int = _RECORDS_A_CHECKPOINT + size // _CHECKPOINT_BYTES_A_RECORD


def economy_book(ledger: Ledger) -> Book[Economy]:
    return Book(ledger, "economy", Economy, [Granted, Staked, Settled, Reversed])


def witness_book(ledger: Ledger) -> Book[Witnesses]:
    return Book(ledger, "witness", Witnesses, [Docketed, Reviewed, Overturned])


def read_economy(ledger: Ledger) -> Economy:
    """`balances`, `reputation(agent)`, `reserve`, `fees`, `escrow` and `granted`."""
    return economy_book(ledger).read()


def read_witnesses(ledger: Ledger) -> Witnesses:
    """`standing(name, now)` and `lean(name)`, for each name in `reviews`."""
    return witness_book(ledger).read()
