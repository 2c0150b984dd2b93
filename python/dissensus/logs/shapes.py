"""Finding the sessions in a record, and saying what to try when there are none."""

import re
from collections.abc import Iterator
from operator import attrgetter
from typing import Any

import msgspec

from dissensus.errors import InputError
from dissensus.logs.documents import parse
from dissensus.logs.entries import Layout
from dissensus.logs.fields import Record, as_name, as_text, get, known, listed, meanings
from dissensus.logs.formats import autogen, langchain
from dissensus.logs.messages import is_message
from dissensus.sessions import Session

_decode_session = msgspec.json.Decoder(Session).decode
_decode_outline = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_text, _embedding = attrgetter("text"), attrgetter("embedding")
_JSON_LIST = re.compile(r"\[\s*[{\]]")
_IDS = ("id", "session", "task_id")


def native_session(text: bytes) -> Session | None:
    """The session, if `text` is in our own format to the letter. No Python runs per turn."""
    if text.find(b'"turns"') < 0:
        return None
    try:
        session = _decode_session(text)
    except ValueError:
        return None
    turns = session.turns
    if not all(map(_text, turns)) and None in map(_text, turns) and None in map(_embedding, turns):
        return None
    unnamed = turns and not turns[0].speaker
    if session.id and not unnamed:
        return session
    # The speaker or the id may go by another name.
    outline = _decode_outline(text)
    if unnamed:
        first = msgspec.json.decode(outline["turns"], type=list[msgspec.Raw])[0]
        if "speaker" in meanings(tuple(_decode_outline(first))):
            return None
    return session if session.id or meanings(tuple(outline)).keys().isdisjoint(_IDS) else None


def session_id(record: Record, layout: Layout) -> str:
    if layout.session:
        return as_name(get(record, layout.session))
    for meaning in _IDS:
        if not isinstance(value := known(record, meaning), list | dict | None):
            return as_name(value)
    return langchain.thread_id(record)


def messages_in(record: Record) -> list[Any] | None:
    """The turns of a record that is a whole session in a known format."""
    values = [_unpacked(record[key]) for key in meanings(tuple(record)).get("turns", ())]
    if lists := [value for value in values if isinstance(value, list)]:
        return next(filter(None, lists), [])
    saved = autogen.saved_messages(record)
    return langchain.saved_messages(record) if saved is None else saved


def _unpacked(value: Any) -> Any:
    """A table's cell holds a list as JSON text."""
    return parse(value) if isinstance(value, str) and _JSON_LIST.match(value) else value


def broken_list(record: Record) -> str | None:
    """The key that should hold the turns, if it holds neither them nor a count of them."""
    for key in record.keys() & {"turns", "messages"}:
        if not isinstance(record[key], list) and not as_name(record[key]).isdecimal():
            return key
    return None


def sessions_in(record: Record) -> list[Any] | None:
    """The sessions of a record that only wraps a list of them."""
    for key in ("sessions", "conversations", "data"):
        inner = record.get(key)
        if isinstance(inner, list) and inner and isinstance(inner[0], dict):
            return inner if messages_in(inner[0]) is not None else None
    return None


def at_path(record: Any, path: str) -> Iterator[tuple[Record, list[Any]]]:
    """Each list at `path`, with the record that holds it. A list on the way means several."""
    value = _unpacked(get(record, path))
    if isinstance(value, list):
        yield record, value
        return
    steps = path.split(".")
    for cut in range(1, len(steps)):
        if isinstance(holders := get(record, ".".join(steps[:cut])), list):
            for holder in holders:
                yield from at_path(holder, ".".join(steps[cut:]))
            return
    raise InputError(f"--turns: no list at {path!r}; {advice(record)}")


def advice(record: Any) -> str:
    """The keys of a record of unknown shape, and the flags that might read it."""
    if not isinstance(record, dict):
        return f"expected an object, found {as_text(record)[:40] or 'null'}"
    found = f"found the keys {listed(record)}"
    if key := broken_list(record):
        return f"{key!r} is not a list; {found}"
    for path, turn in _lists_of_objects(record, depth=3):
        return f"{found}, and in {path!r} {listed(turn)}; try --turns {path}{_flags(turn)}"
    return (
        f"{found}; name the list of turns with --turns, or, if each record is one turn, "
        f"try{_flags(record)} --session FIELD"
    )


def _lists_of_objects(record: Record, depth: int) -> Iterator[tuple[str, Record]]:
    for key, value in record.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            yield key, value[0]
        elif isinstance(value, dict) and depth > 1:
            yield from (
                (f"{key}.{path}", turn) for path, turn in _lists_of_objects(value, depth - 1)
            )


def _flags(turn: Record) -> str:
    if is_message(turn, Layout()):
        return ""
    found = meanings(tuple(turn))
    return "".join(f" --{flag} {found.get(flag, ['FIELD'])[0]}" for flag in ("speaker", "text"))
