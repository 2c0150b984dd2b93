"""Monitors that outlast their process, in a SQLite file of their own.

A session is a snapshot of its monitor and the turns since. Memory holds only the monitors that were
used lately, and the others are rebuilt from the file when their next turn comes.
"""

import os
import sqlite3
import sys
import time
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Raw, msgpack

from dissensus.errors import ConflictError, DissensusError, InputError, NotFoundError
from dissensus.files import check_version
from dissensus.monitor import Monitor, Profile
from dissensus.sessions import Kind

VERSION = 1

_APPLICATION_ID = int.from_bytes(b"dsLV")
_SCHEMA = f"""
    BEGIN;
    CREATE TABLE sessions (
        id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, profile BLOB NOT NULL,
        saved_turns INTEGER NOT NULL, monitor BLOB NOT NULL
    );
    CREATE TABLE turns (
        session INTEGER NOT NULL, number INTEGER NOT NULL, key TEXT NOT NULL, turn BLOB NOT NULL
    );
    CREATE INDEX by_session ON turns (session, number);
    CREATE TABLE receipts (
        session INTEGER, key TEXT, digest BLOB NOT NULL, reading BLOB NOT NULL,
        PRIMARY KEY (session, key)
    ) WITHOUT ROWID;
    PRAGMA application_id = {_APPLICATION_ID};
    PRAGMA user_version = {VERSION};
    COMMIT;
"""
# A snapshot takes about as long as replaying this much.
_REPLAY_TURNS, _REPLAY_BYTES = 128, 1_000_000
_OVERHEAD = 6000  # Bytes of Python objects and allocator slack around each monitor.


class TooManySessionsError(InputError):
    """No more sessions may be open at once."""


class LiveTurn(msgspec.Struct, frozen=True, gc=False, forbid_unknown_fields=True):
    """The arguments of `Monitor.observe`. Only `id` can tell a retry from an agent that repeats
    itself, so it is required.
    """

    id: Annotated[str, Meta(min_length=1, max_length=256)] | int
    speaker: str = ""
    text: str | None = None
    kind: Kind = "message"
    embedding: Annotated[list[float], Meta(min_length=1, max_length=16_384)] | None = None


@dataclass(slots=True)
class _Resident:
    id: int
    monitor: Monitor
    size: int = 0
    unsaved_turns: int = 0
    unsaved_bytes: int = 0

    def took(self, turn: bytes) -> None:
        self.unsaved_turns += 1
        self.unsaved_bytes += len(turn)


class LiveSessions:
    """One process owns the file, and one thread at a time may call.

    Changes are on disk once `commit` returns. A call that raises `DissensusError` has changed
    nothing; after any other error, call `rollback`.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        max_sessions: int,
        idle_seconds: float,
        resident_bytes: int,
        *,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._max_sessions, self._idle_seconds = max_sessions, idle_seconds
        self._resident_bytes, self._clock = resident_bytes, clock
        # Both have the session that was used longest ago first.
        self._last_used: OrderedDict[str, float] = OrderedDict()
        self._residents: OrderedDict[str, _Resident] = OrderedDict()
        self._size = 0
        self._db = _connect(Path(path))
        self.rollback()

    def __len__(self) -> int:
        return len(self._last_used)

    @property
    def has_changes(self) -> bool:
        return self._db.in_transaction

    def open(self, name: str, profile: Profile | None = None) -> bool:
        """Whether the session is new. Opening it again changes nothing."""
        settings = msgpack.encode(profile)
        if name in self._last_used:
            self._use(name)
            query = "SELECT 1 FROM sessions WHERE name = ? AND profile = ?"
            if not self._db.execute(query, (name, settings)).fetchone():
                raise ConflictError(f"session {name!r} is already open with another profile")
            return False
        if len(self) >= self._max_sessions:
            raise TooManySessionsError(
                f"{len(self):,} sessions are open, which is the limit: close those that have ended"
            )
        state = msgpack.encode(Monitor(profile=profile).to_dict())
        self._db.execute("INSERT INTO sessions VALUES (NULL, ?, ?, 0, ?)", (name, settings, state))
        self._last_used[name] = self._clock()
        return True

    def observe(self, name: str, turn: LiveTurn) -> Raw:
        """The `Observation` as JSON. A turn that comes again gets the one that it got before."""
        self._use(name)
        session = self._residents.get(name) or self._load(name)
        self._residents.move_to_end(name)
        key = f"{turn.kind}:{turn.id}"  # A call and its result often share an id.
        arguments = (turn.speaker, turn.text, turn.kind, turn.embedding)
        stored = msgpack.encode(arguments)
        digest = blake2b(stored, digest_size=8).digest()
        query = "SELECT digest, reading FROM receipts WHERE session = ? AND key = ?"
        if receipt := self._db.execute(query, (session.id, key)).fetchone():
            if receipt[0] != digest:
                raise ConflictError(f"the id {turn.id!r} was used for another {turn.kind}")
            return Raw(receipt[1])

        seen = session.monitor.observe(*arguments)
        reading = msgspec.json.encode(seen)
        run = self._db.execute
        run("INSERT INTO turns VALUES (?, ?, ?, ?)", (session.id, seen.turn, key, stored))
        run("INSERT INTO receipts VALUES (?, ?, ?, ?)", (session.id, key, digest, reading))
        session.took(stored)
        if session.unsaved_turns >= _REPLAY_TURNS or session.unsaved_bytes >= _REPLAY_BYTES:
            self._save(session, seen.turn + 1)
        self._weigh(session)
        return Raw(reading)

    def latest(self, name: str) -> Raw | None:
        """The last turn's `Observation` as JSON, if there has been a turn."""
        self._use(name)
        query = """
            SELECT reading FROM turns JOIN receipts USING (session, key)
            WHERE session = (SELECT id FROM sessions WHERE name = ?) ORDER BY number DESC LIMIT 1
        """
        row = self._db.execute(query, (name,)).fetchone()
        return Raw(row[0]) if row else None

    def delete(self, name: str) -> None:
        self._use(name)
        for table in "turns", "receipts":
            self._db.execute(
                f"DELETE FROM {table} WHERE session = (SELECT id FROM sessions WHERE name = ?)",
                (name,),
            )
        self._db.execute("DELETE FROM sessions WHERE name = ?", (name,))
        del self._last_used[name]
        if session := self._residents.pop(name, None):
            self._size -= session.size

    def expire_one(self) -> bool:
        """Delete a session that has been idle for too long, if there is one."""
        oldest = next(iter(self._last_used), None)
        if oldest is None or self._clock() - self._last_used[oldest] < self._idle_seconds:
            return False
        self.delete(oldest)
        return True

    def commit(self) -> None:
        self._db.commit()

    def rollback(self) -> None:
        """Go back to what is on disk. Idle times start again, as they do in a new process."""
        self._residents.clear()
        self._size = 0
        self._db.rollback()
        names = [name for (name,) in self._db.execute("SELECT name FROM sessions")]
        self._last_used = OrderedDict.fromkeys(names, self._clock())

    def close(self) -> None:
        self._db.close()

    def _use(self, name: str) -> None:
        if name not in self._last_used:
            raise NotFoundError(f"no session {name!r} is open; it may have expired")
        self._last_used[name] = self._clock()
        self._last_used.move_to_end(name)

    def _load(self, name: str) -> _Resident:
        query = "SELECT id, saved_turns, monitor FROM sessions WHERE name = ?"
        row_id, saved_turns, state = self._db.execute(query, (name,)).fetchone()
        query = "SELECT number, turn FROM turns WHERE session = ? AND number >= ? ORDER BY number"
        try:
            monitor = Monitor.from_dict(msgpack.decode(state))
            session = _Resident(row_id, monitor)
            for number, stored in self._db.execute(query, (row_id, saved_turns)).fetchall():
                if monitor.observe(*msgpack.decode(stored)).turn != number:
                    raise InputError(f"a turn before turn {number} is missing")
                session.took(stored)
        except (msgspec.DecodeError, InputError) as error:
            raise DissensusError(f"session {name!r} is damaged on disk: {error}") from None
        self._residents[name] = session
        self._weigh(session)
        return session

    def _save(self, session: _Resident, turns: int) -> None:
        state = msgpack.encode(session.monitor.to_dict())
        update = "UPDATE sessions SET saved_turns = ?, monitor = ? WHERE id = ?"
        self._db.execute(update, (turns, state, session.id))
        # The last turn stays, to lead to the latest reading.
        delete = "DELETE FROM turns WHERE session = ? AND number < ?"
        self._db.execute(delete, (session.id, turns - 1))
        session.unsaved_turns = session.unsaved_bytes = 0

    def _weigh(self, session: _Resident) -> None:
        before, session.size = session.size, sys.getsizeof(session.monitor) + _OVERHEAD
        self._size += session.size - before
        while self._size > self._resident_bytes and len(self._residents) > 1:
            self._size -= self._residents.popitem(last=False)[1].size


def _connect(path: Path) -> sqlite3.Connection:
    os.close(os.open(path, os.O_RDWR | os.O_CREAT, 0o600))  # It holds transcripts.
    db = sqlite3.connect(path.absolute(), timeout=0, check_same_thread=False)
    try:
        # Monitors in memory are right only if nobody else writes.
        db.execute("PRAGMA locking_mode = EXCLUSIVE")
        db.execute("PRAGMA synchronous = FULL")
        if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
            db.executescript(_SCHEMA)
        if db.execute("PRAGMA application_id").fetchone() != (_APPLICATION_ID,):
            raise InputError("it is another database")
        check_version(db.execute("PRAGMA user_version").fetchone()[0], VERSION)
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("PRAGMA cache_size = -64000")
    except (sqlite3.Error, InputError) as error:
        db.close()
        busy = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
        cause = "another server is using it" if busy else error
        raise InputError(f"cannot keep live sessions in {path}: {cause}") from None
    return db
