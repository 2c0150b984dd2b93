"""All that the page shows of one session. Its size is bounded, whatever the session's."""

from collections.abc import Sequence
from math import log2
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dissensus import kernels
from dissensus.analysis.report.answers import Grid, answer_grid
from dissensus.analysis.report.excerpt import Line, Trace, clip, excerpt, first_sayings
from dissensus.analysis.report.timeline import Axis, Lane, Values, arcs, bars, lane, line, shade
from dissensus.analysis.rows import Settings
from dissensus.monitor import Profile
from dissensus.protocols.verification.debates import Debate, judge_debates
from dissensus.sessions import Session, Turn
from dissensus.text.encoders import Encoder, encode_with

if TYPE_CHECKING:
    from dissensus.analysis.report.territory import Territory

_TASK_CHARS = 1000
_RECENT_MESSAGES = 12  # Whoever has been silent for longer is not compared with the rest.
_LZ_WINDOW = 64


class Detail(NamedTuple):
    task: str
    axis: Axis
    arcs: str
    shade: str  # The columns whose score reaches the alarm level.
    lanes: dict[str, Lane]
    answers: Grid | None
    lines: dict[int, Line]
    territory: "Territory | None"


def alarm_level(settings: Settings) -> float:
    profile = settings.profile
    return (profile if isinstance(profile, Profile) else Profile.default()).threshold


def describe(session: Session, row: pa.RecordBatch, settings: Settings) -> Detail:
    """`row` is the session's one row of results, whose status is `ok`."""

    def per_turn(column: str) -> NDArray[Any]:
        return np.asarray(row[column].flatten().fill_null(-1))

    turns, axis = session.turns, Axis(len(session.turns))
    scores, novelty = per_turn("turn_scores"), per_turn("turn_novelty")
    judged = np.array([turn.kind != "prompt" for turn in turns])
    level = np.float32(alarm_level(settings))
    trace = Trace(novelty, scores >= level, first_sayings(per_turn("turn_repeats"), novelty))

    debate = None
    if row["verdict"][0].is_valid:  # The row has the claims, but not who agreed in each round.
        debate = judge_debates([session], nli=settings.nli)[0].get(0)
    if debate:
        bits, voices = _split_of_answers(debate, axis)
    else:
        bits, voices = _split_of_wording(turns, axis, settings.encoder)

    land = None
    if settings.protocol and row["phases"][0].is_valid:
        from dissensus.analysis.report.territory import territory  # It loads Numba.

        land = territory(session, row, settings.encoder)

    all_new = axis.highest(np.minimum(np.cumsum(judged), _LZ_WINDOW))
    alarm, peak = row["stuck_at"][0].as_py(), int(scores.argmax())
    return Detail(
        task=clip(session.task or "", _TASK_CHARS),
        axis=axis,
        arcs=arcs(axis, trace.firsts),
        shade=shade(axis.highest(trace.alarming)),
        lanes={
            "score": lane(line, axis.highest(scores), 1, guide=np.full(axis.columns, level)),
            "novelty": lane(bars, axis.mean(np.where(judged, novelty, np.nan)), 1),
            "lz": lane(line, axis.mean(per_turn("lz")), all_new[-1], guide=all_new, digits=0),
            "disagreement": lane(bars, bits, log2(max(2, voices))),
        },
        answers=debate and answer_grid(turns, debate),
        lines=excerpt(turns, trace, peak if alarm is None else alarm, peak),
        territory=land,
    )


def _split_of_answers(debate: Debate, axis: Axis) -> tuple[Values, int]:
    """Each round's bits, at the turns that vote in it; and the most voters."""
    bits = np.full(axis.turns, np.nan)
    for held, entropy in zip(debate.rounds, debate.entropies(), strict=True):
        bits[held.turns] = np.nan if entropy is None else entropy
    return axis.mean(bits), max(len(held.turns) for held in debate.rounds)


def _split_of_wording(
    turns: Sequence[Turn], axis: Axis, encoder: Encoder | None
) -> tuple[Values, int]:
    """The bits among the speakers' latest messages at the end of each column; and the most voices.

    A column in which nobody speaks has none.
    """
    messages = [n for n, t in enumerate(turns) if t.kind == "message"]
    supplied = [n for n in messages if turns[n].embedding is not None]
    written = [n for n in messages if (text := turns[n].text) and not text.isspace()]
    by_embedding = len(supplied) >= len(written)  # Vectors of two encoders cannot be compared.
    spoken = supplied if by_embedding else written
    column_ends = {number // axis.step: end for end, number in enumerate(spoken, 1)}
    panels = {}
    for column, end in column_ends.items():
        latest = {turns[n].speaker: n for n in spoken[max(0, end - _RECENT_MESSAGES) : end]}
        if len(latest) > 1:
            panels[column] = list(latest.values())

    bits = np.full(axis.columns, np.nan)
    if needed := sorted(set().union(*panels.values())):
        if by_embedding:
            vectors = np.array([turns[number].embedding for number in needed])
        else:
            texts = [turns[number].text or "" for number in needed]
            vectors = kernels.encode(texts) if encoder is None else encode_with(encoder, texts)
        vector_of = dict(zip(needed, vectors, strict=True))
        for column, panel in panels.items():
            bits[column] = kernels.disagreement(*(vector_of[number] for number in panel))
    return bits, max(map(len, panels.values()), default=0)
