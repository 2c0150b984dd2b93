"""The agreement and debate columns of `evaluate`."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from dissensus.protocols.verification.debates import Debate, judge_debates
from dissensus.sessions import Session
from dissensus.text.entailment import Nli

FIELDS = [
    pa.field("verdict", pa.string()),
    pa.field("claim", pa.string()),
    pa.field("supporters", pa.list_(pa.int32())),
    pa.field("sovereign_gap", pa.float64()),
    pa.field("first_verdict", pa.string()),
    pa.field("first_claim", pa.string()),
    pa.field("debate", pa.string()),
    pa.field("converged_round", pa.int64()),
    pa.field("round_entropy", pa.list_(pa.float64())),
    pa.field("turn_claims", pa.list_(pa.string())),
    pa.field("conformed", pa.int32()),
]


def agreement_columns(
    sessions: Sequence[Session], *, nli: Nli | None = None, threads: int | None = None
) -> tuple[dict[str, pa.Array], dict[int, str]]:
    """A column for each of FIELDS, null where a session has no answers; and the problems found."""
    debates, problems = judge_debates(sessions, nli=nli, threads=threads)
    if not debates:
        return {field.name: pa.nulls(len(sessions), field.type) for field in FIELDS}, problems
    rows: list[tuple[Any, ...] | None] = [None] * len(sessions)
    for index, debate in debates.items():
        rows[index] = _row(debate, len(sessions[index].turns))
    columns = pa.array(rows, pa.struct(FIELDS)).flatten()
    return {field.name: column for field, column in zip(FIELDS, columns, strict=True)}, problems


def _row(debate: Debate, turns: int) -> tuple[Any, ...]:
    claims: list[str | None] = [None] * turns
    for held, verdict in zip(debate.rounds, debate.verdicts, strict=True):
        for n, claim in zip(held.turns, verdict.claims, strict=False):
            claims[n] = claim
    first, last = debate.verdicts[0], debate.verdicts[-1]
    return (
        "verified" if last.verified else "unknown",
        last.claim,
        [debate.rounds[-1].turns[path] for path in last.supporters],
        last.sovereign_gap,
        "verified" if first.verified else "unknown",
        first.claim,
        debate.outcome(),
        debate.converged_round(),
        debate.entropies(),
        claims,
        debate.conformed,
    )
