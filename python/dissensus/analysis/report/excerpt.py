"""The part of a transcript that fits on the page."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dissensus.sessions import Turn

MOST_TURNS = 200
MOST_CHARS = 50_000
NAME_CHARS = 60

# Four times the first and once the second, and as many again that they repeat, fit MOST_TURNS.
_FEW = 9
_CITED = 64  # How far back an alarm looks.
# Control characters, direction overrides and lone surrogates could hide or disguise text.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


class Trace(NamedTuple):
    """What the monitor made of each turn."""

    novelty: NDArray[np.float32]
    alarming: NDArray[np.bool_]  # Whether the score reaches the alarm level.
    firsts: NDArray[np.intp]  # Where it was first said, or -1 if it repeats nothing.


class Line(NamedTuple):
    """One shown turn. A long one keeps its `text` and its `ending`, and loses what is between."""

    number: int
    speaker: str
    kind: str
    text: str | None
    chars_cut: int
    ending: str
    novelty: float
    alarming: bool
    first_said: int | None
    echoes: int  # How many later turns go back to this one.


def clip(text: str, limit: int) -> str:
    """Users' text, cut to length, with a visible stand-in for each unprintable character."""
    return _UNPRINTABLE.sub("\ufffd", text[:limit]) + "…" * (len(text) > limit)


def first_sayings(repeats: NDArray[np.int32], novelty: NDArray[np.float32]) -> NDArray[np.intp]:
    """The turn that each repeats, followed back beyond the monitor's horizon; -1 if none.

    The trail leads only through turns that added nothing. A chain of loose likenesses would end at
    something else.
    """
    origins = np.where((repeats >= 0) & (novelty == 0), repeats, np.arange(len(repeats)))
    while not np.array_equal(further := origins[origins], origins):
        origins = further
    return np.where(repeats < 0, -1, origins[repeats])


def excerpt(turns: Sequence[Turn], trace: Trace, focus: int, peak: int) -> dict[int, Line]:
    """All turns, or else the two ends, those near `focus` and `peak`, and what they repeat."""
    shown: Sequence[int] = range(len(turns))
    if len(turns) > MOST_TURNS:
        near = [
            *shown[:_FEW],
            *shown[max(0, focus - _CITED) : focus + _FEW],
            *shown[max(0, peak + 1 - _FEW) : peak + 1],
            *shown[-_FEW:],
        ]
        shown = sorted({*near, *trace.firsts[near].tolist()} - {-1})

    limit = _fair_length(len(turns[number].text or "") for number in shown)
    echoes = np.bincount(trace.firsts[trace.firsts >= 0], minlength=len(turns))
    lines = {}
    for number in shown:
        turn, first = turns[number], int(trace.firsts[number])
        text = turn.text or ""
        cut = max(0, len(text) - limit)
        head = limit * 3 // 4 if cut else limit  # Errors and final answers come at the end.
        lines[number] = Line(
            number=number,
            speaker=clip(turn.speaker, NAME_CHARS),
            kind=turn.kind,
            text=turn.text and clip(text[:head], limit),
            chars_cut=cut,
            ending=clip(text[head + cut :], limit),
            novelty=float(trace.novelty[number]),
            alarming=bool(trace.alarming[number]),
            first_said=None if first < 0 else first,
            echoes=int(echoes[number]),
        )
    return lines


def _fair_length(lengths: Iterable[int]) -> int:
    """The greatest length at which texts can be cut and still fit `MOST_CHARS` together."""
    waiting, room = sorted(lengths, reverse=True), MOST_CHARS
    while waiting and waiting[-1] * len(waiting) <= room:
        room -= waiting.pop()
    return room // len(waiting) if waiting else MOST_CHARS
