"""An entry of the ledger, and how it is signed and checked."""

from datetime import datetime
from typing import Any, NamedTuple, TypeVar

import msgspec

from dissensus.canonical import link_hash
from dissensus.errors import DissensusError, InputError
from dissensus.files import check_version

T = TypeVar("T")


class LedgerError(DissensusError):
    """The ledger cannot be read or written. What it held before is still there."""


class BrokenChainError(LedgerError):
    """The ledger is not what was written: it was edited, cut short or damaged."""


class Entry(msgspec.Struct, frozen=True):
    """`seq` counts from 1. `sig` hashes this entry and, through `prev_sig`, every earlier one."""

    seq: int
    time: datetime
    event: str
    subject: str
    key: str | None
    data: Any
    prev_sig: str
    sig: str

    def read(self, kind: type[T], version: int | None = None, field: str | None = None) -> T:
        """The data, or a `field` of it, as its type. The data must state `version`, if given."""
        fields = self.data if isinstance(self.data, dict) else {}
        try:
            if version is not None:
                check_version(fields.get("version"), version)
            return msgspec.convert(fields.get(field) if field else self.data, kind)
        except (msgspec.ValidationError, InputError) as error:
            raise LedgerError(f"entry {self.seq} is not a usable {self.event}: {error}") from None


class Row(NamedTuple):
    """An entry as it is stored. Every column is hashed, so none can be changed unnoticed."""

    seq: int
    time: str
    event: str
    subject: str
    key: str | None
    data: str  # Canonical JSON.
    prev_sig: str
    sig: str

    def canonical(self) -> bytes:
        # With sorted keys, and no floats outside `data`, msgspec writes what RFC 8785 asks for.
        return msgspec.json.encode(
            {
                "data": msgspec.Raw(self.data),
                "event": self.event,
                "key": self.key,
                "seq": self.seq,
                "subject": self.subject,
                "time": self.time,
            }
        )

    def signed(self) -> "Row":
        return self._replace(sig=link_hash(self.prev_sig, self.canonical()))

    def is_intact(self) -> bool:
        # SQLite lets a damaged column hold a value of any type.
        typed = isinstance(self.data, str)
        return typed and link_hash(self.prev_sig, self.canonical()) == self.sig

    def exported(self) -> bytes:
        link = {"entry": msgspec.Raw(self.canonical()), "prev_sig": self.prev_sig, "sig": self.sig}
        return msgspec.json.encode(link) + b"\n"

    def entry(self) -> Entry:
        seq, time, event, subject, key, data, prev_sig, sig = self
        moment, decoded = datetime.fromisoformat(time), msgspec.json.decode(data)
        return Entry(seq, moment, event, subject, key, decoded, prev_sig, sig)
