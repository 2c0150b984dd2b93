"""An alarm, and the sentence that explains it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

import msgspec

if TYPE_CHECKING:
    from dissensus._core import _Alarm

AlarmKind = Literal["verbatim", "reworded", "courtesy", "blank", "handoff", "error", "polling"]

# In the order of the core's `Loop`: what the cited turns do, and how to bring in their sources.
_SENTENCES: list[tuple[AlarmKind, str, str]] = [
    ("verbatim", "repeat {} word for word", ""),
    ("reworded", "say little that was not said in {}", ""),
    ("courtesy", "are only courtesies", ""),
    ("blank", "are blank or bring nothing new", ""),
    ("handoff", "pass the task back and forth", ", as in {}"),
    ("error", "try the same thing and get the same error", " as in {}"),
    ("polling", "ask the same thing and get the same result", " as in {}"),
]


class Alarm(msgspec.Struct, frozen=True):
    """Why a session is stuck, and what it has spent since.

    It was raised at `turn`. `turns` show the loop, and `sources` are the earlier turns that they
    repeat. The waste counts what came after `turn` with the alarm still standing.
    """

    kind: AlarmKind
    turn: int
    reason: str
    turns: tuple[int, ...]
    sources: tuple[int, ...]
    wasted_turns: int
    wasted_chars: int


def read_alarm(raw: "_Alarm") -> Alarm:
    loop, turn, turns, sources, wasted_turns, wasted_chars = raw
    kind, predicate, origin = _SENTENCES[loop]
    wording = predicate + origin if sources else predicate
    reason = f"{_cite(turns).capitalize()} {wording.format(_cite(sources) or 'earlier turns')}."
    return Alarm(kind, turn, reason, tuple(turns), tuple(sources), wasted_turns, wasted_chars)


def _cite(turns: Sequence[int]) -> str:
    """As in "turn 3", "turns 3, 5 and 7" or "turns 3 to 8"."""
    if len(turns) < 2:
        return f"turn {turns[0]}" if turns else ""
    if len(turns) > 2 and turns[-1] - turns[0] == len(turns) - 1:
        return f"turns {turns[0]} to {turns[-1]}"
    return f"turns {', '.join(map(str, turns[:-1]))} and {turns[-1]}"
