"""The answers of a debate, as a grid of speakers and rounds."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from dissensus.analysis.report.excerpt import NAME_CHARS, clip
from dissensus.protocols.verification.debates import Debate
from dissensus.sessions import Turn

MOST_ROUNDS = 10
MOST_SPEAKERS = 20
_CLAIM_CHARS = 90


class Answer(NamedTuple):
    turn: int
    claim: str | None
    supports: bool  # Whether it is part of its round's verified majority.


class Round(NamedTuple):
    number: int
    verified: bool
    agreeing: int
    voters: int
    quorum: int


class Grid(NamedTuple):
    rounds: list[Round]
    speakers: list[tuple[str, list[Answer | None]]]
    rounds_cut: int
    speakers_cut: int


def answer_grid(turns: Sequence[Turn], debate: Debate) -> Grid:
    """The first round and the last few."""
    count = len(debate.rounds)
    kept = [0, *range(max(1, count - MOST_ROUNDS + 1), count)]
    rounds = []
    rows: dict[tuple[str, int], list[Answer | None]] = {}
    for column, index in enumerate(kept):
        held, verdict = debate.rounds[index], debate.verdicts[index]
        agreeing = max(map(len, verdict.groups), default=0)
        rounds.append(Round(held.number, verdict.verified, agreeing, held.seats, verdict.quorum))
        namesakes: Counter[str] = Counter()  # Turns without a speaker each get a row.
        for path, (number, claim) in enumerate(zip(held.turns, verdict.claims, strict=False)):
            speaker = turns[number].speaker
            namesakes[speaker] += 1
            row = rows.setdefault((speaker, namesakes[speaker]), [None] * len(kept))
            row[column] = Answer(
                number, claim and clip(claim, _CLAIM_CHARS), path in verdict.supporters
            )
    speakers = [(clip(name, NAME_CHARS), row) for (name, _), row in rows.items()][:MOST_SPEAKERS]
    return Grid(rounds, speakers, count - len(kept), len(rows) - len(speakers))
