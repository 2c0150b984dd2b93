"""Keeps an object in memory in step with the ledger entries that it is folded from."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

import msgspec

from dissensus.errors import InputError
from dissensus.files import check_version
from dissensus.store.ledger import Entry, Ledger, LedgerError

VERSION = 1

T = TypeVar("T")


class Journal(Generic[T]):
    """The changes of one subject. `apply` sees each once and in order, whichever process made it.

    If a transaction undoes a change that was applied, `reset` is called and all are read again.
    """

    def __init__(
        self,
        ledger: Ledger,
        event: str,
        subject: str,
        kind: type[T],
        apply: Callable[[T], None],
        reset: Callable[[], None],
    ) -> None:
        self._ledger, self._event, self._subject = ledger, event, subject
        self._kind, self._apply, self._reset = kind, apply, reset
        self._last: Entry | None = None

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Be up to date, and keep other threads out."""
        # A lock of our own could deadlock with a caller who is inside a transaction already.
        with self._ledger._lock:
            self._catch_up()
            yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Keep other processes out too. Most of the catching up is done before that."""
        with self.reading(), self._ledger.transaction():
            self._catch_up()
            yield

    def append(self, change: T, key: str | None = None) -> None:
        data = {"version": VERSION, "change": change}
        self._take(self._ledger.append(self._event, self._subject, data, key), change)

    def _read(self, entry: Entry) -> T:
        try:
            check_version(entry.data.get("version"), VERSION)
            return msgspec.convert(entry.data.get("change"), self._kind)
        except (InputError, msgspec.ValidationError) as error:
            where = f"entry {entry.seq} of {self._ledger.path}"
            raise LedgerError(f"{where} is not a usable {self._event}: {error}") from None

    def _catch_up(self) -> None:
        if self._last and not self._ledger.holds(self._last):
            self._start_again()
        after = self._last.seq if self._last else 0
        for entry in self._ledger.entries(self._subject, self._event, after):
            self._take(entry, self._read(entry))

    def _take(self, entry: Entry, change: T) -> None:
        try:
            self._apply(change)
        except BaseException:  # Ctrl-C may have left it half applied.
            self._start_again()
            raise
        self._last = entry

    def _start_again(self) -> None:
        self._last = None
        self._reset()
