"""The ledger: one SQLite file of hash-chained entries, to which all four protocols append.

Balances, precedents and waiting decisions are folded from the entries and stored nowhere else, so
checking the chain checks them too.
"""

import os
import re
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

import msgspec

from dissensus.canonical import canonical_json
from dissensus.errors import InputError, NotFoundError
from dissensus.files import check_version
from dissensus.store.chain import BrokenChainError, Entry, LedgerError, Row

__all__ = ["BrokenChainError", "Entry", "Head", "Ledger", "LedgerError"]

VERSION = 1
IN_MEMORY = ":memory:"
MAX_ENTRY_BYTES = 64 * 2**20

_APPLICATION_ID = int.from_bytes(b"dsLG")
_WAIT_SECONDS = 60
_PAGE = 256  # Rows read under one lock, so that a slow reader never holds up a writer.
_EVENT = re.compile(r"[a-z_]+\.[a-z0-9_]+")
_FAMILY = "substr(event, 1, instr(event, '.') - 1)"
_REFUSE = "ON entries BEGIN SELECT raise(ABORT, 'the ledger is append-only'); END"
_SCHEMA = (
    """CREATE TABLE entries (
        seq INTEGER PRIMARY KEY, time TEXT NOT NULL, event TEXT NOT NULL, subject TEXT NOT NULL,
        key TEXT UNIQUE, data TEXT NOT NULL, prev_sig TEXT NOT NULL, sig TEXT NOT NULL
    )""",
    "CREATE INDEX by_subject ON entries (subject)",
    "CREATE INDEX by_event ON entries (event)",
    f"CREATE INDEX by_family ON entries ({_FAMILY})",
    f"CREATE TRIGGER no_update BEFORE UPDATE {_REFUSE}",
    f"CREATE TRIGGER no_delete BEFORE DELETE {_REFUSE}",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {VERSION}",
)


class Head(NamedTuple):
    """The number of entries, and the last one's signature. Both are falsy in an empty ledger."""

    seq: int
    sig: str


class Ledger:
    """Open or create a ledger. Threads may share it; each process opens its own.

    An entry is on disk once `append` returns or, inside `transaction`, once that block ends.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        create: bool = True,
        *,
        clock: Callable[[], datetime] = lambda: datetime.now(UTC),
    ) -> None:
        self.path = os.fspath(path)
        self.clock = clock
        # What is folded from the entries is guarded by this lock too. A second lock could deadlock
        # with a caller who is inside a transaction already.
        self.lock = threading.RLock()
        self._depth = 0
        if not create and not Path(path).exists():
            raise NotFoundError(f"there is no ledger at {self.path}")
        # SQLite reads an empty name as a temporary file, and may read others as URIs.
        name = IN_MEMORY if self.path == IN_MEMORY else Path(path).absolute()
        try:
            self._db = sqlite3.connect(
                name, timeout=_WAIT_SECONDS, isolation_level=None, check_same_thread=False
            )
        except sqlite3.Error as error:
            raise LedgerError(f"cannot open the ledger {self.path}: {error}") from None
        # Damaged text then fails its hash, and the error can name the entry.
        self._db.text_factory = partial(str, encoding="utf-8", errors="replace")
        try:
            self._prepare(create)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self.lock:
            self._db.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Read and append with no other writer in between. An error undoes the block's entries."""
        with self.lock:
            nested = self._depth > 0
            self._run("SAVEPOINT part" if nested else "BEGIN IMMEDIATE")
            self._depth += 1
            try:
                yield
                self._run("RELEASE part" if nested else "COMMIT")
            except BaseException:
                if self._db.in_transaction:  # On a full disk SQLite has rolled back by itself.
                    for undo in ("ROLLBACK TO part", "RELEASE part") if nested else ("ROLLBACK",):
                        self._run(undo)
                raise
            finally:
                self._depth -= 1

    def append(self, event: str, subject: str, data: object, key: str | None = None) -> Entry:
        """Add an entry. If one has this `key` already, add nothing and return that one."""
        if not _EVENT.fullmatch(event):
            raise InputError(f"an event is named like 'protocol.what_happened', not {event!r}")
        if not isinstance(subject, str) or not isinstance(key, str | None):
            raise InputError(f"subject and key must be text, not {subject!r} and {key!r}")
        canonical_json(subject)  # Refuses a lone surrogate.
        body = canonical_json(data)
        if len(body) > MAX_ENTRY_BYTES:
            raise InputError(f"{event} takes {len(body):,} bytes; the limit is {MAX_ENTRY_BYTES:,}")
        if isinstance(data, msgspec.Struct):
            _check_readable(event, data, body)
        with self.transaction():
            if key is not None and (earlier := self.find(key)):
                return earlier
            head = self.head()
            time = self.clock().astimezone(UTC).isoformat(timespec="microseconds")
            row = Row(head.seq + 1, time, event, subject, key, body.decode(), head.sig, "").signed()
            self._run("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
        return row.entry()

    def entries(
        self, subject: str | None = None, event: str | None = None, after: int = 0
    ) -> Iterator[Entry]:
        """Entries in order. An `event` without a dot stands for all events of that protocol."""
        return map(Row.entry, self._rows(subject, event, after))

    def chain(self) -> Iterator[Row]:
        """Every entry in the form that was hashed, each checked against the one before it."""
        seq, sig = 0, ""
        for row in self._rows(None, None, after=-(2**63)):
            if (row.seq, row.prev_sig) != (seq + 1, sig):
                raise self._broken(f"entry {row.seq} does not follow entry {seq}")
            seq, sig = row.seq, row.sig
            yield row

    def last(self, subject: str | None = None, event: str | None = None) -> Entry | None:
        where, values = _matching(subject, event)
        rows = self._select(f"{where} ORDER BY seq DESC LIMIT 1", values)
        return rows[0].entry() if rows else None

    def find(self, key: str) -> Entry | None:
        rows = self._select("key = ?", (key,))
        return rows[0].entry() if rows else None

    def holds(self, entry: Entry) -> bool:
        """False if the entry was undone. A fold that has read it must then start again."""
        return self._run("SELECT sig FROM entries WHERE seq = ?", (entry.seq,)) == [(entry.sig,)]

    def counts(self) -> dict[str, int]:
        """The number of entries of each event."""
        return dict(self._run("SELECT event, count(*) FROM entries GROUP BY event"))

    def head(self) -> Head:
        rows = self._run("SELECT seq, sig FROM entries ORDER BY seq DESC LIMIT 1")
        return Head(*rows[0]) if rows else Head(0, "")

    def verify(self, expected: str | None = None) -> Head:
        """Recompute the whole chain and return its head, or raise `BrokenChainError`.

        A chain cannot show that its tail was cut, or that it was rewritten whole. `expected`, a
        head that was kept elsewhere, can: it must be the head, or an entry on the way to it.
        """
        unseen = expected and expected.strip().lower()
        if unseen is not None and not re.fullmatch("[0-9a-f]{64}", unseen):
            raise InputError(f"the expected head must be 64 hex digits, not {expected!r}")
        head = Head(0, "")
        for row in self.chain():
            head = Head(row.seq, row.sig)
            if row.sig == unseen:
                unseen = None
        if unseen:
            raise self._broken(f"none of its {head.seq:,} entries is the expected head {unseen}")
        # A damaged index would hide entries from queries while the chain stays whole.
        [(finding,)] = self._run("PRAGMA integrity_check(1)")
        if finding != "ok":
            raise self._broken(finding)
        return head

    def _prepare(self, create: bool) -> None:
        # WAL commits sooner, but keeps the latest entries in a second file, without which a copy
        # still verifies. Before SQLite 3.51.3 it can also lose a commit when two processes write.
        # So the rollback journal stays, and EXTRA makes its removal survive a power cut.
        self._run("PRAGMA synchronous = EXTRA")
        if create and self._is_blank():
            with self.transaction():
                if self._is_blank():  # Another process may have been quicker.
                    for statement in _SCHEMA:
                        self._run(statement)
        try:
            if self._run("PRAGMA application_id") != [(_APPLICATION_ID,)]:
                raise InputError("it is empty" if self._is_blank() else "it is another database")
            check_version(self._run("PRAGMA user_version")[0][0], VERSION)
        except InputError as error:
            raise InputError(f"{self.path} is not a usable ledger: {error}") from None

    def _is_blank(self) -> bool:
        return not self._run("SELECT 1 FROM sqlite_master LIMIT 1")

    def _rows(self, subject: str | None, event: str | None, after: int) -> Iterator[Row]:
        where, values = _matching(subject, event)
        query = f"{where} AND seq > ? ORDER BY seq LIMIT {_PAGE}"
        while True:
            page = self._select(query, (*values, after))
            yield from page
            if len(page) < _PAGE:
                return
            after = page[-1].seq

    def _select(self, where: str, values: Sequence[object]) -> list[Row]:
        """Rows are checked whenever they are read, so an edited one never counts."""
        rows = list(map(Row._make, self._run(f"SELECT * FROM entries WHERE {where}", values)))
        for row in rows:
            if not row.is_intact():
                raise self._broken(f"entry {row.seq} does not match its hash")
        return rows

    def _run(self, statement: str, values: Sequence[object] = ()) -> list[Any]:
        with self.lock:
            try:
                if self._depth and not self._db.in_transaction:
                    raise sqlite3.OperationalError("an earlier error undid this transaction")
                return self._db.execute(statement, values).fetchall()
            except UnicodeEncodeError as error:
                raise InputError(f"{error.object!r} is not valid Unicode") from None
            except UnicodeDecodeError:  # SQLite's own message quotes the damage.
                raise self._broken("its schema cannot be read") from None
            except sqlite3.Error as error:
                if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_CORRUPT:
                    raise self._broken(str(error)) from None
                raise LedgerError(f"cannot use the ledger {self.path}: {error}") from None

    def _broken(self, cause: str) -> BrokenChainError:
        return BrokenChainError(f"the ledger {self.path} was changed or damaged: {cause}")


def _check_readable(event: str, data: msgspec.Struct, body: bytes) -> None:
    """Nothing can be erased, so an entry that cannot be read back would stop every reader."""
    try:
        msgspec.json.decode(body, type=type(data))
    except msgspec.ValidationError as error:
        raise InputError(f"not a usable {event}: {error}") from None


def _matching(subject: str | None, event: str | None) -> tuple[str, list[str]]:
    tests = {}
    if subject is not None:
        tests["subject = ?"] = subject
    if event is not None:
        # A subject has few entries. The plus keeps SQLite from walking the event's index instead.
        tests[f"{'+' * len(tests)}{'event' if '.' in event else _FAMILY} = ?"] = event
    return " AND ".join(tests) or "true", list(tests.values())
