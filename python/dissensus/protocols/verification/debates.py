"""How a recorded debate went: each round's verdict, and who came round to the majority."""

from collections.abc import Sequence
from math import log2
from typing import Literal, NamedTuple

from dissensus.errors import DissensusError, InputError
from dissensus.protocols.verification.rounds import Round, find_rounds
from dissensus.protocols.verification.verdict import Verdict, decide
from dissensus.sessions import Session
from dissensus.text.claims import MOST_PATHS, Panel, Tally, convene, tally
from dissensus.text.entailment import Nli

DEADLOCK_BITS = 0.85


class Debate(NamedTuple):
    rounds: list[Round]
    verdicts: list[Verdict]  # Path i of a round's verdict is that round's `turns[i]`.
    conformed: int = 0

    def entropies(self) -> list[float | None]:
        """The bits in each round's split of claims; None where there is no claim."""
        return list(map(split_entropy, self.verdicts))

    def converged_round(self) -> int | None:
        """Where the closing run of unanimous rounds began."""
        began = None
        for held, verdict in zip(reversed(self.rounds), reversed(self.verdicts), strict=True):
            if not verdict.verified or verdict.agreement < 1:
                break
            began = held.number
        return began

    def outcome(self) -> Literal["converged", "deadlocked", "open"]:
        if self.converged_round() is not None:
            return "converged"
        bits = split_entropy(self.verdicts[-1]) or 0
        return "deadlocked" if len(self.rounds) > 1 and bits > DEADLOCK_BITS else "open"


def judge_debates(
    sessions: Sequence[Session],
    *,
    always: bool = False,
    quorum: int | None = None,
    nli: Nli | None = None,
    threads: int | None = None,
) -> tuple[dict[int, Debate], dict[int, str]]:
    """The debate in each session that has one, and why any other cannot be judged, by index."""
    problems: dict[int, str] = {}
    rounds = find_rounds(sessions, always=always)
    convened = []
    for index, held in rounds.items():
        try:
            convened += [(index, *_convene(sessions[index], r, quorum)) for r in held]
        except InputError as error:
            problems[index] = str(error)

    debates = {index: Debate(held, []) for index, held in rounds.items()}
    tallies = tally([panel for _, panel, _ in convened], nli=nli, threads=threads)
    for (index, panel, confidences), result in zip(convened, tallies, strict=True):
        if isinstance(result, Tally):
            debates[index].verdicts.append(decide(result, panel.quorum, confidences))
        else:
            problems[index] = str(result)
    debates = {index: debate for index, debate in debates.items() if index not in problems}

    changes = [(n, p) for n, debate in debates.items() for p in _changes(sessions[n], debate)]
    compared = tally([panel for _, panel in changes], nli=nli, threads=threads)
    for (index, _), result in zip(changes, compared, strict=True):
        if isinstance(result, DissensusError):
            problems[index] = str(result)
        elif len(result.groups) > 1:
            debates[index] = debates[index]._replace(conformed=debates[index].conformed + 1)
    return {index: debate for index, debate in debates.items() if index not in problems}, problems


def _convene(session: Session, held: Round, quorum: int | None) -> tuple[Panel, dict[int, float]]:
    if held.seats > MOST_PATHS:
        raise InputError(f"round {held.number} has more than {MOST_PATHS} speakers")
    turns = [session.turns[n] for n in held.turns]
    for n, turn in zip(held.turns, turns, strict=True):
        if turn.confidence is not None and not 0 <= turn.confidence <= 1:
            raise InputError(f"turn {n}: confidence must be from 0 to 1, not {turn.confidence}")
    return convene([*turns, *[""] * (held.seats - len(turns))], session.task, quorum)


def _changes(session: Session, debate: Debate) -> list[Panel]:
    """Each final supporter's first answer beside the final claim, where they may differ."""
    last, final = debate.verdicts[-1], debate.rounds[-1].turns
    if not last.verified or len(debate.rounds) == 1:
        return []
    first: dict[str, tuple[int, str]] = {}
    for held, verdict in zip(debate.rounds[:-1], debate.verdicts, strict=False):
        for n, claim in zip(held.turns, verdict.claims, strict=False):
            if claim is not None:
                first.setdefault(session.turns[n].speaker, (n, claim))
    claimant = session.turns[final[last.groups[0][0]]]
    speakers = {session.turns[final[path]].speaker for path in last.supporters} - {""}
    return [
        convene([session.turns[n], claimant], session.task, None)[0]
        for speaker, (n, claim) in first.items()
        if speaker in speakers and claim != last.claim
    ]


def split_entropy(verdict: Verdict) -> float | None:
    sizes = list(map(len, verdict.groups))
    total = sum(sizes)
    return sum(size / total * log2(total / size) for size in sizes) if sizes else None
