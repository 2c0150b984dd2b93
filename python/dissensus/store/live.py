"""Monitors that outlast their process, in a SQLite file of their own.

A session is a snapshot of its monitor and the turns since. Memory holds only the monitors that were
used lately, and the others are rebuilt from the file when their next turn comes. A snapshot turns
the turns before it into receipts, which have no text and serve only to answer a retry.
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
        saved_turns INTEGER NOT NULL DEFAULT 0, monitor BLOB
    );
    CREATE TABLE turns (
        id INTEGER PRIMARY KEY, session INTEGER NOT NULL, key TEXT NOT NULL,
        number INTEGER NOT NULL, reading BLOB NOT NULL, turn BLOB NOT NULL, UNIQUE (session, key)
    );
    CREATE TABLE receipts (
        session INTEGER, key TEXT, digest BLOB NOT NULL, reading BLOB NOT NULL,
        PRIMARY KEY (session, key)
    ) WITHOUT ROWID;
    PRAGMA application_id = {_APPLICATION_ID};
    PRAGMA user_version = {VERSION};
    COMMIT;
"""
_EARLIER = """
    SELECT digest(turn), reading FROM turns WHERE session = ?1 AND key = ?2
    UNION ALL SELECT digest, reading FROM receipts WHERE session = ?1 AND key = ?2
"""
# Turns between snapshots. A session that had to be rebuilt is likely to be rebuilt again.
_UNSAVED_TURNS, _UNSAVED_AFTER_REBUILDING = 128, 16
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
    saved_turns: int
    size: int = 0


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
        Monitor(profile=profile)  # Refuses a profile that it cannot use.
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
        self._db.execute("INSERT INTO sessions (name, profile) VALUES (?, ?)", (name, settings))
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
        for digest, reading in self._db.execute(_EARLIER, (session.id, key)).fetchall():
            if digest != _digest(stored):
                raise ConflictError(f"the id {turn.id!r} was used for another {turn.kind}")
            return Raw(reading)

        seen = session.monitor.observe(*arguments)
        reading = msgspec.json.encode(seen)
        row = session.id, key, seen.turn, reading, stored
        self._db.execute("INSERT INTO turns VALUES (NULL, ?, ?, ?, ?, ?)", row)
        if seen.turn + 1 - session.saved_turns >= _UNSAVED_TURNS:
            self._save(session, seen.turn + 1)
        self._weigh(session)
        return Raw(reading)

    def latest(self, name: str) -> Raw | None:
        """The last turn's `Observation` as JSON, if there has been a turn."""
        self._use(name)
        query = """
            SELECT reading FROM turns WHERE id = (
                SELECT max(id) FROM turns WHERE session = (SELECT id FROM sessions WHERE name = ?)
            )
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
        query = "SELECT id, profile, saved_turns, monitor FROM sessions WHERE name = ?"
        row_id, profile, turns, state = self._db.execute(query, (name,)).fetchone()
        query = "SELECT number, turn FROM turns WHERE session = ? AND number >= ? ORDER BY id"
        try:
            if state is None:
                monitor = Monitor(profile=msgpack.decode(profile, type=Profile | None))
            else:
                monitor = Monitor.from_dict(msgpack.decode(state))
            session = _Resident(row_id, monitor, turns)
            for number, stored in self._db.execute(query, (row_id, turns)).fetchall():
                if monitor.observe(*msgpack.decode(stored)).turn != number:
                    raise InputError(f"a turn before turn {number} is missing")
                turns += 1
        except (msgspec.DecodeError, InputError) as error:
            raise DissensusError(f"session {name!r} is damaged on disk: {error}") from None
        if turns - session.saved_turns >= _UNSAVED_AFTER_REBUILDING:
            self._save(session, turns)
        self._residents[name] = session
        self._weigh(session)
        return session

    def _save(self, session: _Resident, turns: int) -> None:
        run, state = self._db.execute, msgpack.encode(session.monitor.to_dict())
        update = "UPDATE sessions SET saved_turns = ?, monitor = ? WHERE id = ?"
        run(update, (turns, state, session.id))
        # The last turn stays, for the latest reading.
        older, values = "FROM turns WHERE session = ? AND number < ?", (session.id, turns - 1)
        run(f"INSERT INTO receipts SELECT session, key, digest(turn), reading {older}", values)
        run(f"DELETE {older}", values)
        session.saved_turns = turns

    def _weigh(self, session: _Resident) -> None:
        before, session.size = session.size, sys.getsizeof(session.monitor) + _OVERHEAD
        self._size += session.size - before
        while self._size > self._resident_bytes and len(self._residents) > 1:
            self._size -= self._residents.popitem(last=False)[1].size


def _digest(turn: bytes) -> bytes:
    return blake2b(turn, digest_size=8).digest()


def _connect(path: Path) -> sqlite3.Connection:
    os.close(os.open(path, os.O_RDWR | os.O_CREAT, 0o600))  # It holds transcripts.
    db = sqlite3.connect(path.absolute(), timeout=0, check_same_thread=False)
    db.create_function("digest", 1, _digest, deterministic=True)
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
        db.execute("PRAGMA secure_delete = ON")  # Text that was deleted is gone from the file.
    except (sqlite3.Error, InputError) as error:
        db.close()
        busy = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
        cause = "another server is using it" if busy else error
        raise InputError(f"cannot keep live sessions in {path}: {cause}") from None
    return db
