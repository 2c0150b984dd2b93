"""From a list of messages, in any known format, to turns."""

from collections.abc import Callable
from typing import Any

import msgspec
from msgspec.structs import replace

from dissensus.errors import InputError
from dissensus.logs.documents import parse
from dissensus.logs.entries import Layout
from dissensus.logs.fields import Record, as_name, as_text, find, get, known, listed, meanings
from dissensus.logs.formats import ag2, autogen, chat, crewai, langchain, sharegpt
from dissensus.sessions import Kind, RoundNumber, Turn

# Each gives the message in chat form, an empty one if it is no turn, or None if it is not theirs.
_TRANSLATORS: dict[str, Callable[[Record], Record | None]] = {
    "openai": chat.translate,
    "langchain": langchain.translate,
    "autogen": autogen.translate,
    "ag2": lambda message: chat.translate(message) or ag2.translate(message),
    "sharegpt": sharegpt.translate,
    "crewai": crewai.translate,
}
# A message in any of those formats has one of these keys.
_MARKS = frozenset({"role", "type", "call_id", "from", "task_name"})
_FAMILIES = {"anthropic": "openai", "inspect": "openai"}
_DETAILS: dict[str, tuple[Any, str]] = {
    "kind": (Kind, "message, tool_call, tool_result or prompt"),
    "round": (RoundNumber, "a whole number"),
    "answer": (str, "text"),
    "confidence": (float, "a number such as 0.9"),
    "embedding": (list[float], "a list of numbers"),
}
_MISSING = frozenset({"", "na", "n/a", "null", "none"})


def translated(message: Record, layout: Layout) -> Record | None:
    if layout.text or layout.format == "dissensus":
        return None
    if layout.format and (forced := _TRANSLATORS.get(_FAMILIES.get(layout.format, layout.format))):
        if (found := forced(message)) is None:
            raise InputError(f"not a message in the {layout.format} format: {_keys(message)}")
        return found
    for translate in () if _MARKS.isdisjoint(message) else _TRANSLATORS.values():
        if (found := translate(message)) is not None:
            return found
    return None


def is_message(record: Record, layout: Layout) -> bool:
    """Whether a record that stands alone is one turn."""
    if layout.text or translated(record, layout) is not None:
        return True
    found = meanings(tuple(record))
    placed = layout.speaker or layout.session or "speaker" in found or "session" in found
    return bool(placed) and ("text" in found or "embedding" in found)


def add_message(transcript: chat.Transcript, message: Any, layout: Layout) -> None:
    if isinstance(message, str):
        transcript.turns.append(Turn(text=message))
        return
    if not isinstance(message, dict):
        raise InputError(f"expected an object or text, found {as_text(message)[:40] or 'null'}")
    turns, first = transcript.turns, len(transcript.turns)
    found = meanings(tuple(message))
    if (as_chat := translated(message, layout)) is None:
        turns.append(_plain_turn(message, layout, found))
    elif as_chat:
        if layout.speaker and (speaker := get(message, layout.speaker)) is not None:
            as_chat = {**as_chat, "speaker": speaker}
        transcript.add(as_chat)
    if len(turns) > first and not found.keys().isdisjoint(_DETAILS):
        ours = as_chat is None and not layout.text
        turns[first] = replace(turns[first], **_details(message, ours=ours))
    if len(turns) > first and turns[first].text is None and turns[first].embedding is None:
        raise InputError(f"it has neither text nor embedding: {_keys(message)}")


def _plain_turn(message: Record, layout: Layout, found: dict[str, list[str]]) -> Turn:
    text: Any
    if layout.text:
        text = as_text(_named(message, "text", layout.text))
    elif "text" in found:
        text = next((message[key] for key in found["text"] if message[key] is not None), None)
        if not isinstance(text, str | None):
            raise InputError(f"{as_text(text)[:40]} is not text")
    elif "embedding" in found:
        text = None
    else:
        raise InputError(f"no text: {_keys(message)}; name the fields with --text and --speaker")
    if layout.speaker:
        speaker = _named(message, "speaker", layout.speaker)
    else:
        speaker = known(message, "speaker")
    role = as_name(known(message, "role")).lower() if "role" in found else ""
    return Turn(speaker=as_name(speaker), text=text, kind=chat.ROLE_KINDS.get(role, "message"))


def _named(message: Record, flag: str, path: str) -> Any:
    try:
        return find(message, path)
    except KeyError:
        raise InputError(f"--{flag}: no field {path!r}: {_keys(message)}") from None


def _details(message: Record, *, ours: bool) -> Record:
    """The optional fields of a turn, which a CSV file holds as text.

    In another format, a `kind` or `round` that does not fit ours means something else.
    """
    details = {}
    for name, (type_, expected) in _DETAILS.items():
        value = known(message, name)
        if value is None or (
            name != "answer" and isinstance(value, str) and value.strip().lower() in _MISSING
        ):
            continue
        try:
            details[name] = msgspec.convert(_respelled(name, value), type_, strict=False)
        except (msgspec.ValidationError, InputError):
            if ours or name == "embedding":
                shown = as_text(value)[:40]
                raise InputError(f"{name} cannot be {shown!r}; it is {expected}") from None
    return details


def _respelled(name: str, value: Any) -> Any:
    if name == "embedding":
        return parse(value) if isinstance(value, str) else value
    if name == "confidence":
        return as_name(value).replace(",", ".")
    return as_name(value).lower() if name == "kind" else as_name(value)


def _keys(message: Record) -> str:
    return f"found the keys {listed(message)}"
