"""One reasoning path, from whatever form the caller has it in."""

import math
from collections.abc import Mapping
from numbers import Number, Real
from statistics import fmean
from typing import Any, NamedTuple

import msgspec

from dissensus.errors import InputError
from dissensus.sessions import Turn

_TEXT_KEYS = ("text", "result", "content")
# Where a JSON reply keeps its answer, the likeliest first.
_ANSWER_KEYS = (
    *("final_answer", "finalanswer", "final answer", "answer", "choice", "verdict"),
    *("decision", "result", "label", "prediction", "response", "output"),
)


class Path(NamedTuple):
    text: str
    answer: str | None = None  # If given, it overrides what the text says.
    confidence: float | None = None


def read_path(given: object) -> Path:
    """Accept text, a number, a `Turn`, a mapping, or None or an exception for a failed path."""
    if isinstance(given, str):
        return Path(given, json_answer(given))
    if isinstance(given, Turn):
        return _path(given.text, given.answer, given.confidence)
    if given is None or isinstance(given, BaseException):
        return Path("")
    if isinstance(given, Number):
        return Path("", str(given))
    if not isinstance(given, Mapping):
        raise InputError(f"expected text, a number or a mapping, not {type(given).__name__}")
    if not any(key in given for key in (*_TEXT_KEYS, "answer")):
        raise InputError("a mapping needs one of the keys text, result, content or answer")
    text = next((given[key] for key in _TEXT_KEYS if given.get(key) is not None), None)
    confidence = given.get("confidence")
    if confidence is None and given.get("logprobs") is not None:
        confidence = _likelihood(given["logprobs"])
    return _path(text, given.get("answer"), confidence)


def json_answer(reply: str) -> str | None:
    """The answer in a reply that ends with a JSON object, bare or fenced."""
    if "}" not in reply[-16:]:
        return None
    spoken = reply.rpartition("</think>")[2]
    if "<think>" in spoken:
        return None
    try:
        fields = msgspec.json.decode(spoken[spoken.find("{") : spoken.rfind("}") + 1], type=dict)
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return None
    fields = {key.lower(): value for key, value in fields.items()}
    for key in _ANSWER_KEYS:
        if key in fields:
            answer, unit = _as_text(fields[key]), fields.get("unit") or fields.get("units")
            return f"{answer} {unit}" if answer and unit else answer
    if fields.get("error"):
        return ""
    if not spoken.lstrip().startswith(("{", "```")):
        return None
    # With no field marked as the answer, a lone field is read as prose and a record as a whole.
    if len(fields) == 1:
        [(name, value)] = fields.items()
        # A name of one letter would read as a choice.
        if len(name) > 1 and not _as_text(value).startswith("{"):
            return f"{name}: {value}"
    return _as_text(fields)


def _path(text: object, answer: object, confidence: object) -> Path:
    if confidence is not None and not (
        isinstance(confidence, Real) and 0 <= float(confidence) <= 1
    ):
        raise InputError(f"confidence must be a number from 0 to 1, not {confidence!r}")
    words = _as_text(text)
    stated = json_answer(words) if answer is None else _as_text(answer)
    return Path(words, stated, None if confidence is None else float(confidence))


def _as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, (list, tuple)):
        return ", ".join(_as_text(v) if isinstance(v, Mapping) else str(v) for v in value)
    if isinstance(value, Mapping):  # As JSON, a record is compared whole and in any order.
        try:
            record = msgspec.json.encode(dict(value), order="sorted", enc_hook=str)
        except (TypeError, ValueError, RecursionError) as error:
            raise InputError(f"a record must be JSON: {error}") from None
        return record.decode() if value else ""
    return "" if value is None else str(value)


def _likelihood(logprobs: Any) -> float | None:
    """The geometric mean of the tokens' probabilities, so that length does not count against it."""
    try:
        tokens = logprobs["content"] if isinstance(logprobs, Mapping) else logprobs
        values = [float(t["logprob"] if isinstance(t, Mapping) else t) for t in tokens]
    except (KeyError, TypeError, ValueError):
        raise InputError("logprobs must list numbers, or mappings with a logprob") from None
    if not all(value <= 0 for value in values):
        raise InputError("a log-probability must be 0 or less")
    return math.exp(fmean(values)) if values else None
