"""Finding a field by its path, or by any of the names that people give it."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import msgspec

Record = dict[str, Any]

# In order of preference.
SYNONYMS = {
    "session": (
        "session session_id conversation_id conversation conv_id thread_id thread chat_id chat "
        "dialogue_id dialog_id dialogue debate_id meeting_id episode_id episode run_id run trace_id"
    ),
    "speaker": (
        "speaker speaker_name speaker_id agent agent_name agent_id author author_name sender "
        "participant from name role source actor user"
    ),
    "text": "text content message utterance message_text body msg response output value",
    "role": "role",
    "kind": "kind",
    "round": "round round_id round_number",
    "answer": "answer",
    "confidence": "confidence",
    "embedding": "embedding",
    "task": "task question",
    "position": "turn turn_index turn_idx turn_number turn_id seq sequence step index",
    "id": "id",
    "task_id": "task_id question_id sample_id uuid",
    "turns": (
        "turns messages conversations conversation history chat_history traj trajectory "
        "transcript dialogue"
    ),
}


def plain_name(name: object) -> str:
    """`Session ID`, `sessionId` and `session_id` are one name."""
    return re.sub(r"[\W_]+", "", str(name)).casefold()


_PLAIN_SYNONYMS = {
    meaning: [plain_name(name) for name in names.split()] for meaning, names in SYNONYMS.items()
}


@lru_cache(maxsize=1024)
def meanings(keys: tuple[str, ...]) -> dict[str, list[str]]:
    """For each meaning in SYNONYMS that some of `keys` may have, those keys, likeliest first."""
    spelled = {plain_name(key): key for key in reversed(keys)}
    found = {
        meaning: [spelled[name] for name in names if name in spelled]
        for meaning, names in _PLAIN_SYNONYMS.items()
    }
    return {meaning: names for meaning, names in found.items() if names}


def known(record: Record, meaning: str) -> Any:
    """The first value that `record` has under a name with that meaning."""
    for key in meanings(tuple(record)).get(meaning, ()):
        if record[key] is not None and record[key] != "":
            return record[key]
    return None


def find(value: Any, path: str) -> Any:
    """The value at a dotted path. Raises KeyError if there is none."""
    if isinstance(value, dict):
        if path in value:  # Flattened tables have dots in their column names.
            return value[path]
        head, _, rest = path.partition(".")
        if rest and head in value:
            return find(value[head], rest)
        for key in value:
            if plain_name(key) == plain_name(path):
                return value[key]
    raise KeyError(path)


def get(value: Any, path: str | None) -> Any:
    try:
        return None if path is None else find(value, path)
    except KeyError:
        return None


def as_text(value: Any) -> str:
    """Text as it is, and anything else as JSON."""
    if value is None or isinstance(value, str):
        return value or ""
    return msgspec.json.encode(value, enc_hook=str, order="deterministic").decode()


def as_name(value: Any) -> str:
    """An id or a speaker, which tables often hold as numbers, dates or UUIDs."""
    if isinstance(value, str):
        return value.strip()
    return as_text(value) if isinstance(value, dict | list | None) else str(value)


def listed(keys: Iterable[object], most: int = 12) -> str:
    names = [repr(str(key)[:40]) for key in keys]
    return ", ".join(names[:most]) + (", ..." if len(names) > most else "") or "none"
