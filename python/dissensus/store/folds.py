"""A value that is the sum of one family of ledger entries, kept current without rereading them."""

from typing import Any, Generic, Protocol, TypeVar

import msgspec

from dissensus.errors import InputError
from dissensus.files import check_version
from dissensus.store.ledger import Entry, Ledger

VERSION = 1
_RECORDS_A_CHECKPOINT = 500
_CHECKPOINT_BYTES_A_RECORD = 100  # Large checkpoints are rarer, so the file still grows linearly.


class Total(Protocol):
    def apply(self, subject: str, record: Any, /) -> None: ...


T = TypeVar("T", bound=Total)


class Fold(Generic[T]):
    """Now and then the total itself goes into the chain, and readers start from the last one.

    `records` are tagged structs; each is stored as the event `family.tag`. Threads that share a
    fold must use it inside a transaction.
    """

    def __init__(
        self, ledger: Ledger, family: str, total: type[T], records: list[type[msgspec.Struct]]
    ) -> None:
        self._ledger, self._family, self._type = ledger, family, total
        self._checkpoint = f"{family}.checkpoint"
        self._events = {kind: f"{family}.{kind.__struct_config__.tag}" for kind in records}
        self._kinds = {event: kind for kind, event in self._events.items()}
        self._total = total()
        self._last: Entry | None = None
        self._until_checkpoint = 0

    def read(self) -> T:
        """The total of all entries so far. It is the fold's own object: do not change it."""
        if not self._last or not self._ledger.holds(self._last):
            self._start_from(self._ledger.last(event=self._checkpoint))
        after = self._last.seq if self._last else 0
        for entry in self._ledger.entries(event=self._family, after=after):
            if entry.event == self._checkpoint:
                self._start_from(entry)
            elif kind := self._kinds.get(entry.event):
                self._apply(entry, entry.read(kind))
            else:
                raise InputError(f"entry {entry.seq} is {entry.event}, unknown to this version")
        return self._total

    def add(self, subject: str, record: msgspec.Struct, key: str | None = None) -> None:
        """Append a record, in the transaction whose `read` it was worked out from."""
        self._apply(self._ledger.append(self._events[type(record)], subject, record, key), record)
        if self._until_checkpoint <= 0:
            data = {"version": VERSION, "total": self._total}
            self._start_from(self._ledger.append(self._checkpoint, "", data))

    def _apply(self, entry: Entry, record: object) -> None:
        self._total.apply(entry.subject, record)
        self._last = entry
        self._until_checkpoint -= 1

    def _start_from(self, checkpoint: Entry | None) -> None:
        total = self._type()
        if checkpoint:
            try:
                check_version(checkpoint.data.get("version"), VERSION)
                total = msgspec.convert(checkpoint.data["total"], self._type)
            except (msgspec.ValidationError, InputError) as error:
                raise InputError(f"cannot read entry {checkpoint.seq}: {error}") from None
        self._total, self._last = total, checkpoint
        size = len(msgspec.json.encode(total))
        self._until_checkpoint = _RECORDS_A_CHECKPOINT + size // _CHECKPOINT_BYTES_A_RECORD
