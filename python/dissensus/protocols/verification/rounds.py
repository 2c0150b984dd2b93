"""Who votes in each round of a recorded session."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from dissensus import _core
from dissensus.sessions import Session, Turn
from dissensus.text.claims import MOST_PATHS

# They run the session, and are not among its paths unless they give an answer.
_HOSTS = frozenset(
    {"user", "human", "system", "admin", "moderator", "orchestrator", "manager", "host", "judge"}
)


class Round(NamedTuple):
    number: int
    turns: list[int]  # One for each speaker who votes in it.
    seats: int  # M. A speaker who has dropped out keeps a seat, and supports nothing.


def find_rounds(sessions: Sequence[Session], *, always: bool = False) -> dict[int, list[Round]]:
    """The rounds of each session that has answers in it, by the session's index.

    With `always`, any other session is one round, of each speaker's last message. This runs over
    every turn of a log, so it looks no closer at a session than it must.
    """
    turns = [turn for session in sessions for turn in session.turns]
    texts = [turn.text or "" if turn.kind == "message" else "" for turn in turns]
    marked = [n for n, t in enumerate(turns) if t.round is not None or t.answer is not None]
    stated = _core.find_stated_answers(texts)
    starts = list(accumulate((len(session.turns) for session in sessions), initial=0))

    answering: dict[int, set[int]] = {n: set() for n in range(len(sessions))} if always else {}
    for n in marked:
        index = bisect_right(starts, n) - 1
        found = answering.setdefault(index, set())
        if turns[n].answer is not None:
            found.add(n - starts[index])
    for n in stated:
        index = bisect_right(starts, n) - 1
        answering.setdefault(index, set()).add(n - starts[index])
    rounds = {n: _rounds(sessions[n].turns, answering[n], always) for n in sorted(answering)}
    return {index: found for index, found in rounds.items() if found}


def _rounds(turns: list[Turn], answering: set[int], always: bool) -> list[Round]:
    # Turns without a speaker are taken as separate paths.
    speakers = {
        n: turn.speaker or n
        for n, turn in enumerate(turns)
        if (turn.kind == "message" and (n in answering or turn.speaker.lower() not in _HOSTS))
        or (turn.answer is not None and turn.kind != "prompt")
    }
    numbered: dict[int, dict[str | int, int]] = {}
    for n, speaker in speakers.items():
        if (number := turns[n].round) is not None:
            votes = numbered.setdefault(number, {})
            if n in answering or votes.get(speaker) not in answering:
                votes[speaker] = n
    if numbered:
        numbers = sorted(numbered)
        seats = accumulate((len(numbered[number]) for number in numbers), max)
        return [
            Round(k, sorted(numbered[k].values()), m) for k, m in zip(numbers, seats, strict=True)
        ]

    # With no rounds given, round k holds each speaker's k-th answer, and the last their last.
    answers: dict[str | int, list[int]] = {}
    for n in sorted(answering & speakers.keys()):
        answers.setdefault(speakers[n], []).append(n)
    declared = any(turns[n].answer is not None for n in answering)
    if len(answers) < 2 and not declared and not always:
        return []
    # Whoever only talks is a path too: leaving them out could make a minority look unanimous.
    talkers = {speaker: [n] for n, speaker in speakers.items() if speaker not in answers}
    paths = [*answers.values(), *talkers.values()]
    # So many paths that nobody asked for are a long transcript without names, and no panel.
    if not paths or (len(paths) > MOST_PATHS and not declared and not always):
        return []
    ballots: list[list[int]] = [[] for _ in range(max(map(len, paths)) - 1)]
    for said in paths:
        for ballot, n in zip(ballots, said, strict=False):
            ballot.append(n)
    ballots.append([said[-1] for said in paths])
    return [Round(k, sorted(ballot), len(paths)) for k, ballot in enumerate(ballots)]
