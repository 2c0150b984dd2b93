"""Keeps something in memory in step with the ledger entries that it is the sum of."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from dissensus.store.ledger import Entry, Ledger


class Fold:
    """`apply` sees each entry of an event or a protocol once and in order, whoever appended it.

    If a transaction undoes an entry that was applied, `reset` is called and reading starts again.
    It starts at the last entry of the event `checkpoint`, if there is one.
    """

    def __init__(
        self,
        ledger: Ledger,
        event: str,
        apply: Callable[[Entry], None],
        reset: Callable[[], None],
        *,
        subject: str | None = None,
        checkpoint: str | None = None,
    ) -> None:
        self._ledger, self._event, self._subject = ledger, event, subject
        self._apply, self._reset, self._checkpoint = apply, reset, checkpoint
        self._last: Entry | None = None

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Be up to date, and keep other threads out."""
        with self._ledger.lock:
            self._catch_up()
            yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Keep other processes out too. Most of the catching up is done before that."""
        with self.reading(), self._ledger.transaction():
            self._catch_up()
            yield

    def append(self, event: str, subject: str, data: object, key: str | None = None) -> None:
        """Add an entry and apply it, in the transaction in which the fold last caught up."""
        self._take(self._ledger.append(event, subject, data, key))

    def _catch_up(self) -> None:
        if self._last and not self._ledger.holds(self._last):
            self._start_again()
        if not self._last and self._checkpoint:
            self._take(self._ledger.last(self._subject, self._checkpoint))
        after = self._last.seq if self._last else 0
        for entry in self._ledger.entries(self._subject, self._event, after):
            self._take(entry)

    def _take(self, entry: Entry | None) -> None:
        # An append with a key that is known gives the old entry, which must not count again.
        if not entry or (self._last and entry.seq <= self._last.seq):
            return
        try:
            self._apply(entry)
            self._last = entry
        except BaseException:  # Ctrl-C may have left it half applied.
            self._start_again()
            raise

    def _start_again(self) -> None:
        self._last = None
        self._reset()
