"""Adding, finding and routing entries."""

import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from hashlib import sha256

import msgspec
import numpy as np
from msgspec.structs import replace

from dissensus.errors import InputError
from dissensus.kernels.arrays import as_length
from dissensus.protocols.hardening.context.entries import (
    Change,
    ContextEntry,
    Hit,
    Kind,
    check_kind,
)
from dissensus.protocols.hardening.context.memory import PROMOTING_IMPORTANCE, Memory, scope
from dissensus.protocols.hardening.context.relevance import UNRELATED, Query
from dissensus.protocols.hardening.fields import as_tuple, check_text
from dissensus.protocols.hardening.wording import repeats
from dissensus.text.encoders import Encoder

DAY = 24 * 3600.0
RELATED = 0.2


class Context:
    """Shared memory for a group of agents. Threads may share it.

    An entry stays for `ttl` seconds, unless it is promoted to long-term memory.
    """

    def __init__(
        self,
        encoder: Encoder | None = None,
        ttl: float = DAY,
        clock: Callable[[], float] = time.time,
    ) -> None:
        if not isinstance(ttl, int | float) or not 0 < ttl < math.inf:
            raise InputError(f"ttl must be a positive number of seconds, not {ttl!r}")
        self._encoder, self._ttl, self._clock = encoder, ttl, clock
        self._memory = Memory(encoder)
        self._lock = threading.RLock()

    def __len__(self) -> int:
        with self._reading() as now:
            return int(np.count_nonzero(self._memory.live(now)))

    def add(self, entry: ContextEntry) -> ContextEntry:
        """Returns the entry with its id or, for a near duplicate, the earlier one."""
        return self.add_all([entry])[0]

    def add_all(self, entries: Iterable[ContextEntry]) -> list[ContextEntry]:
        """`add` for each, as one change: after an error, none has been added."""
        offered = as_tuple("entries", entries, ContextEntry)
        with self._writing() as now:
            return self._admit(offered, now)

    def publish(
        self, agent: str, produces: Iterable[str], text: str, decision: str = ""
    ) -> list[ContextEntry]:
        """Offer `text` under each topic, in place of what the agent last published there."""
        check_text("agent", agent, required=True)
        drafts = [
            ContextEntry("event", text, "", agent, topic, decision, PROMOTING_IMPORTANCE)
            for topic in as_tuple("produces", produces, str)
        ]
        offered = [replace(draft, id=_content_id(draft, "out")) for draft in drafts]
        with self._writing() as now:
            memory = self._memory
            earlier = [
                old.id
                for new in offered
                for row in memory.of_topic(new.topic, decision, now)
                if (old := memory.entries[row]).source == agent
                and old.id != new.id
                and old.id == _content_id(old, "out")
            ]
            return self._admit(offered, now, earlier)

    def get(self, id: str) -> ContextEntry | None:
        """The entry with this id, unless it has expired. This does not count as a read."""
        with self._reading() as now:
            return self._entry(id, now)

    def entries(self, kind: Kind | None = None, decision: str | None = None) -> list[ContextEntry]:
        """Oldest first. `decision` leaves out the entries of other decisions."""
        if kind is not None:
            check_kind(kind)
        with self._reading() as now:
            rows = np.flatnonzero(self._memory.live(now, kind, decision))
            return [self._memory.entries[row] for row in rows]

    def is_long_term(self, id: str) -> bool:
        with self._reading() as now:
            row = self._memory.row(id, now)
            return row is not None and self._memory.is_long_term(row)

    def search(
        self, query: str, k: int = 8, kind: Kind | None = None, *, read: bool = True
    ) -> list[Hit]:
        """The `k` best entries that have to do with the query. Each counts as read.

        With `read=False` nothing changes, so a durable context need not wait for the disk.
        """
        if kind is not None:
            check_kind(kind)
        k, asked = as_length("k", k), self._prepare(query)
        with self._writing() if read else self._reading() as now:
            relevance = self._memory.score(asked, self._memory.live(now, kind))
            hits = self._memory.best(relevance, now, k)
            return self._read(hits, now) if read else hits

    def route(
        self, query: str, consumes: Iterable[str], decision: str = "", k: int = 8
    ) -> list[Hit]:
        """What one agent is shown: all that it consumes, then the `k` best of the rest."""
        topics = as_tuple("consumes", consumes, str)
        k, asked = as_length("k", k), self._prepare(query)
        with self._writing() as now:
            memory = self._memory
            places = {(topic, owner) for topic in topics for owner in (decision, "")}
            rows = [row for place in places for row in memory.of_topic(*place, now)]
            consumed = np.array(rows, np.intp)
            relevance = memory.score(asked, memory.live(now, decision=decision))
            # A consumed entry is shown however little it has to do with the query.
            hits = memory.ranked(consumed, np.maximum(relevance[consumed], 0), now, len(rows))
            relevance[consumed] = UNRELATED
            hits += memory.best(relevance, now, k)
            return self._read(hits, now)

    def related(self, problem: str, k: int = 3, exclude: str = "") -> list[Hit]:
        """Earlier decisions on a like problem, but for the decision `exclude`. Not a read."""
        k, asked = as_length("k", k), self._prepare(problem)
        with self._reading() as now:
            among = self._memory.live(now, "decision")
            if exclude:
                among &= ~self._memory.of_decision(exclude)
            relevance = self._memory.score(asked, among)
            relevance[relevance < RELATED] = UNRELATED
            return self._memory.best(relevance, now, k)

    # A durable context overrides these three.

    @contextmanager
    def _reading(self) -> Iterator[float]:
        with self._lock:
            yield self._now()

    @contextmanager
    def _writing(self) -> Iterator[float]:
        with self._reading() as now:
            yield now

    def _commit(self, change: Change) -> None:
        self._memory.apply(change)

    def _now(self) -> float:
        """Never before the latest change, whose writer may have forgotten what had expired."""
        return max(float(self._clock()), self._memory.time)

    def _prepare(self, query: str) -> Query:
        """An encoder may be slow, so it runs before other writers are shut out."""
        check_text("the query", query, required=True)
        with self._reading():
            self._memory.relevance.catch_up(self._memory.entries)
            return self._memory.relevance.query(query)

    def _read(self, hits: list[Hit], now: float) -> list[Hit]:
        if hits:
            self._commit(Change(now, now + self._ttl, read=[hit.entry.id for hit in hits]))
        return hits

    def _entry(self, name: str, now: float) -> ContextEntry | None:
        row = self._memory.row(name, now)
        return None if row is None else self._memory.entries[row]

    def _admit(
        self, offered: Iterable[ContextEntry], now: float, replaced: Iterable[str] = ()
    ) -> list[ContextEntry]:
        added: dict[str, ContextEntry] = {}
        kept, repeated = [], []
        for draft in offered:
            entry = draft if draft.id else replace(draft, id=_content_id(draft, draft.kind))
            earlier = added.get(entry.id) or self._entry(entry.id, now)
            if earlier:
                _check_unchanged(earlier, entry)
            # An entry with an id of the caller's is kept whatever it says, for it will be cited.
            if not earlier and not draft.id:
                earlier = self._repeated_by(entry, added, now)
            elif not earlier:
                self._memory.finder(scope(entry)).add(entry.id, entry.text)
            if earlier:
                repeated.append(replace(entry, id=earlier.id))
            else:
                added[entry.id] = entry
            kept.append(earlier or entry)
        if kept:
            self._commit(Change(now, now + self._ttl, [*added.values()], repeated, [], [*replaced]))
        return kept

    def _repeated_by(
        self, entry: ContextEntry, added: dict[str, ContextEntry], now: float
    ) -> ContextEntry | None:
        within = scope(entry)
        # The finder also knows entries that were dropped, or have expired since.
        for name in self._memory.finder(within).add(entry.id, entry.text):
            other = added.get(name) or self._entry(name, now)
            if other and scope(other) == within and repeats(other.text, entry.text, self._encoder):
                return other
        return None


def _content_id(entry: ContextEntry, prefix: str) -> str:
    content = (entry.text, entry.source, entry.topic, entry.decision, entry.figures)
    return f"{prefix}-{sha256(msgspec.json.encode(content)).hexdigest()[:16]}"


def _check_unchanged(earlier: ContextEntry, entry: ContextEntry) -> None:
    fields = ("kind", "text", "source", "topic", "decision", "figures")
    if changed := [name for name in fields if getattr(earlier, name) != getattr(entry, name)]:
        raise InputError(
            f"the id {entry.id!r} is taken by another entry, which differs in its "
            f"{' and '.join(changed)}: what may have been cited cannot change, so use a new id"
        )
