"""A context that lives in the ledger."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from dissensus.protocols.hardening.context.engine import DAY, Context
from dissensus.protocols.hardening.context.entries import Change
from dissensus.protocols.hardening.context.memory import Memory
from dissensus.store.folds import Fold
from dissensus.store.ledger import Entry, Ledger
from dissensus.text.encoders import Encoder

VERSION = 1
_EVENT = "context.changed"


class StoredContext(Context):
    """Every process that opens the ledger sees the same entries, reads and promotions.

    Vectors are not stored, so each process may bring its own encoder. `clock` defaults to the
    ledger's.
    """

    def __init__(
        self,
        ledger: Ledger,
        encoder: Encoder | None = None,
        ttl: float = DAY,
        clock: Callable[[], float] | None = None,
    ) -> None:
        super().__init__(encoder, ttl, clock or (lambda: ledger.clock().timestamp()))
        self._fold = Fold(ledger, _EVENT, self._apply_entry, self._forget)

    @contextmanager
    def _reading(self) -> Iterator[float]:
        with self._fold.reading():
            yield self._now()

    @contextmanager
    def _writing(self) -> Iterator[float]:
        with self._fold.writing():
            yield self._now()

    def _commit(self, change: Change) -> None:
        self._fold.append(_EVENT, "context", {"version": VERSION, "change": change})

    def _apply_entry(self, entry: Entry) -> None:
        super()._commit(entry.read(Change, VERSION, "change"))

    def _forget(self) -> None:
        self._memory = Memory(self._encoder)
