"""Deciding what each record of a log is: sessions, one turn of a session, or spans."""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Iterator
from itertools import count, groupby
from typing import Any

from msgspec import json
from msgspec.structs import replace

from dissensus.errors import InputError
from dissensus.logs import shapes
from dissensus.logs.documents import parse
from dissensus.logs.entries import Entry, Layout, empty, failed
from dissensus.logs.fields import Record, as_name, get, known, meanings
from dissensus.logs.formats import inspect_ai, spans, traces
from dissensus.logs.formats.chat import Transcript
from dissensus.logs.gather import Gatherer, Group
from dissensus.logs.messages import add_message, is_message
from dissensus.sessions import Session, Turn

# What the gatherer's keys begin with.
_TRACE, _NAMED, _UNNAMED, _BLANK, _FAILED = range(5)
_ID = re.compile(r"(^|[ _.-])(id|Id|ID)$|[a-z]Id$")

# A record, where it stands, and what to call its session if it has no id.
Placed = tuple[Any, str, str]


class Records:
    """Makes entries of one file's records.

    A whole session passes straight through. Single turns and spans are gathered until a whole
    session follows or the file ends.
    """

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._native = layout in (Layout(), Layout(format="dissensus"))
        self._gatherer: Gatherer | None = None
        self._session_of_trace: dict[Hashable, Hashable] = {}
        self._any_named = False
        self._is_table = False
        self._failures = count()

    def add_json(self, text: bytes, source: str, name: str, array: int = 0) -> Iterable[Entry]:
        if self._native and self._gatherer is None and (session := shapes.native_session(text)):
            named = session if session.id else replace(session, id=name)
            return (Entry(source, named, size=len(text)),)
        try:
            return self.add(parse(text), source, name, array)
        except InputError as error:
            return self.fail(source, error, name)

    def add(self, value: Any, source: str, name: str, array: int = 0) -> Iterator[Entry]:
        """`name` is for a session without an id; `array` tells one list of turns from the next."""
        try:
            entries = self._entries(value, source, name, array)
        except InputError as error:
            yield from self.fail(source, error, self._id(value) or name)
            return
        if entries:
            yield from self.finish()
            yield from entries

    def add_row(self, row: Record, source: str) -> Iterable[Entry]:
        """A table with a text column has a turn in every row, which spares looking at each."""
        self._is_table = True
        found = meanings(tuple(row))
        if self._layout.turns or "turns" in found or "text" not in found:
            return self.add(row, source, source)
        self._gather(self._turn_key(row, 0), (row, source, source))
        return ()

    def fail(self, source: str, cause: object, id: str | None = None) -> Iterator[Entry]:
        entry = failed(source, cause, id)
        if self._gatherer is None:
            yield entry
        else:  # It waits too, so that rows keep their order.
            self._gatherer.add((_FAILED, next(self._failures)), entry)

    def finish(self) -> Iterator[Entry]:
        gatherer, self._gatherer = self._gatherer, None
        if gatherer is None:
            return
        try:
            for key, group in gatherer.groups(self._session_of_trace):
                yield from self._gathered(key, group)
        finally:
            gatherer.close()
            self._session_of_trace.clear()

    def _entries(self, value: Any, source: str, name: str, array: int) -> list[Entry]:
        layout = self._layout
        if isinstance(value, list) and not layout.turns:
            return [self._session({}, value, source, name)]
        if not isinstance(value, dict):
            raise InputError(shapes.advice(value))
        if layout.turns:
            return self._sessions(list(shapes.at_path(value, layout.turns)), source, name)
        if layout.format != "otel" and (messages := shapes.messages_in(value)) is not None:
            if shapes.sessions_in(value) is None:
                return [self._session(value, messages, source, name)]
        elif layout.format == "otel" or (layout.format is None and spans.holds_spans(value)):
            self._gather_spans(value, source)
            return []
        if inspect_ai.is_log(value):
            samples = value.get("samples")
            if not isinstance(samples, list) or not samples:
                return [empty(source, inspect_ai.NO_SAMPLES, name)]
            return self._wrapped(list(map(inspect_ai.session, samples)), source, name)
        if (inner := shapes.sessions_in(value)) is not None:
            return self._wrapped(inner, source, name)
        if shapes.broken_list(value) or not is_message(value, layout):
            raise InputError(f"not a known kind of log: {shapes.advice(value)}")
        self._gather(self._turn_key(value, array), (value, source, name))
        return []

    def _wrapped(self, records: list[Any], source: str, name: str) -> list[Entry]:
        found = [(r, shapes.messages_in(r) if isinstance(r, dict) else None) for r in records]
        return self._sessions(found, source, name)

    def _sessions(self, found: list[tuple[Any, Any]], source: str, name: str) -> list[Entry]:
        entries = []
        for index, (record, messages) in enumerate(found):
            own_name = f"{name}#{index}" if len(found) > 1 else name
            if messages is None:
                entries.append(failed(source, shapes.advice(record), self._id(record) or own_name))
            else:
                entries.append(self._session(record, messages, source, own_name))
        return entries

    def _id(self, record: Any) -> str:
        return shapes.session_id(record, self._layout) if isinstance(record, dict) else ""

    def _session(self, record: Record, messages: list[Any], source: str, name: str) -> Entry:
        placed = [(message, source, name) for message in messages]
        return self._entry(record, placed, source, self._id(record) or name)

    def _entry(self, record: Record, messages: list[Placed], source: str, id: str) -> Entry:
        transcript = Transcript()
        for index, (message, place, _) in enumerate(messages):
            try:
                add_message(transcript, message, self._layout)
            except InputError as error:
                return failed(place, f"turn {index}: {error}", id)
        turns = _spelled_alike(transcript.turns) if self._is_table else transcript.turns
        task = known(record, "task")
        session = Session(id=id, task=task if isinstance(task, str) else None, turns=turns)
        return Entry(source, session, label=get(record, self._layout.label))

    def _gather(self, key: Hashable, item: Any) -> None:
        if self._gatherer is None:
            self._gatherer = Gatherer()
        self._gatherer.add(key, item)

    def _turn_key(self, message: Record, array: int) -> tuple[int, str | int]:
        path = self._layout.session
        if not path and "session" not in meanings(tuple(message)):
            return _UNNAMED, array
        session = as_name(get(message, path) if path else known(message, "session"))
        self._any_named = self._any_named or bool(session)
        return (_NAMED, session) if session else (_BLANK, array)

    def _gather_spans(self, record: Record, source: str) -> None:
        if not spans.holds_spans(record):
            raise InputError(f"found no spans: {shapes.advice(record)}")
        for span in spans.spans_in(record, self._layout.session):
            key = _TRACE, span.trace
            self._gather(key, (json.encode(span), source, ""))  # Turns are slow to pickle.
            if span.session:
                self._session_of_trace.setdefault(key, (_TRACE, span.session))

    def _gathered(self, key: Any, group: Group) -> Iterator[Entry]:
        kind, given = key
        if kind == _FAILED:
            yield group.first()
            return
        try:
            items = group.items()
        except InputError as error:
            yield failed(group.first()[1], error, given if isinstance(given, str) else None)
            return
        source, name = items[0][1:]
        if kind == _TRACE:
            yield _trace_entry(items, source, given)
        elif kind == _BLANK and (self._any_named or self._layout.session):
            yield failed(source, f"this turn names no session ({len(items)} in all do not)")
        else:
            named = {given: items} if kind == _NAMED else _by_repeated_id(items)
            for id, rows in (named or {name.removesuffix("#0"): items}).items():
                yield self._entry(rows[0][0], _in_order(rows), rows[0][1], id)


def _trace_entry(items: list[Placed], source: str, id: str) -> Entry:
    trace = []
    for text, place, _ in items:
        trace.append(span := json.decode(text, type=traces.Span))
        if span.problem:
            return failed(place, span.problem, id)
    if turns := traces.conversation(trace):
        return Entry(source, Session(id=id, turns=turns))
    return empty(source, traces.NO_CONTENT, id)


def _spelled_alike(turns: list[Turn]) -> list[Turn]:
    """People type into tables, and "Critic" beside "critic" must not become a second vote."""
    firsts: dict[str, str] = {}
    spelling = {
        name: firsts.setdefault(unicodedata.normalize("NFKC", name).casefold().strip(". "), name)
        for name in dict.fromkeys(turn.speaker for turn in turns)
    }
    if len(firsts) == len(spelling):
        return turns
    return [replace(turn, speaker=spelling[turn.speaker]) for turn in turns]


def _by_repeated_id(rows: list[Placed]) -> dict[str, list[Placed]]:
    """Rows with no session field, by a field such as `id` or `game_id` that several share."""
    first = rows[0][0]
    if "type" in first:  # Libraries' typed messages share an id when they are parts of one reply.
        return {}
    for key in first:
        if not _ID.search(key) or key in meanings(tuple(first)).get("speaker", ()):
            continue
        ids = [as_name(row[0].get(key)) for row in rows]
        distinct = len(set(ids))
        together = key.lower() == "id" or distinct == len(list(groupby(ids)))
        if all(ids) and 1 < distinct < len(rows) and together:
            sessions: dict[str, list[Placed]] = {}
            for id, row in zip(ids, rows, strict=True):
                sessions.setdefault(id, []).append(row)
            return sessions
    return {}


def _in_order(rows: list[Placed]) -> list[Placed]:
    """A table's rows come in any order; a column that numbers the turns settles it."""
    if known(rows[0][0], "position") is None:
        return rows
    positions = [as_name(known(row[0], "position")) for row in rows]
    if all(map(str.isdecimal, positions)) and len(set(positions)) == len(rows):
        numbered = sorted(zip(positions, rows, strict=True), key=lambda pair: pair[0].zfill(20))
        return [row for _, row in numbered]
    return rows
