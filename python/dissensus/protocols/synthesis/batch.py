"""Many sessions at once: played by the built-in agents, or replayed from recorded rounds."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from dissensus import _core
from dissensus.errors import InputError
from dissensus.kernels import cosine, disagreement, project
from dissensus.kernels.arrays import Array, Floats, as_floats, as_length
from dissensus.protocols.synthesis import agents, rules
from dissensus.protocols.synthesis.config import DEFAULTS, NEUTRAL, Config, Thresholds, check_range
from dissensus.protocols.synthesis.positions import align, unit

Rows: TypeAlias = NDArray[np.int64]
# Given a round's index, the sessions still open and their last syntheses: its three positions.
Moves: TypeAlias = Callable[[int, Rows, Floats], tuple[Floats, Floats, Floats]]

_OUTCOMES = np.array(["open", "converged", "forced", "selah", "selah"])  # By verdict.
_BLOCK = 4096  # Sessions in step with one another: enough to hide Python, few enough for the cache.
_THIN = 0.1  # With less than this off the plane of centre and soul, a third axis is mostly noise.


@dataclass(frozen=True)
class BatchResult:
    """A row for each session. One that did not end has NaN for its consensus and confidence."""

    consensus: Floats  # (n, d) unit vectors.
    confidence: NDArray[np.float64]
    entropy: NDArray[np.float64]  # (n, max_rounds), with NaN after the last round.
    rounds: NDArray[np.int64]
    outcome: NDArray[np.str_]


def run_batch(
    proposals: Array,
    center: Array,
    seed: int = 0,
    threads: int | None = None,
    *,
    config: Config = DEFAULTS,
    reputation: float = NEUTRAL,
) -> BatchResult:
    """Run a session on each row. `seed` picks the opposer; `reputation` is the synthesizer's.

    The built-in agents only ever blend the proposal, the centre and the opposer's soul. So a
    session is played on three coordinates, and its full vectors are read once and written once.
    """
    check_range("reputation", reputation, 0, 1)
    rows, center = _checked({"proposals": proposals}, center, "(n, d)")
    loop = _Loop(rows, config)
    soul = agents.soul_vector(len(center), seed)
    soul_along = float(soul @ center)
    soul_across = np.sqrt(max(0.0, 1 - soul_along**2))
    # Two axes serve all sessions. A fourth coordinate of zero fills the kernels' vectors.
    flat = len(center) < 3 or soul_across < _THIN
    axes = np.array([center, center if flat else unit(soul - soul_along * center)], loop.dtype)
    small_center, small_soul = np.array([[1, 0, 0, 0], [soul_along, soul_across, 0, 0]])

    def play(sessions: Rows, opening: Floats, center: Floats, soul: Floats) -> Floats:
        def moves(_: int, __: Rows, proposals: Floats) -> tuple[Floats, Floats, Floats]:
            opposed = agents.oppose(proposals, center, soul, loop.thresholds.cone)
            return proposals, opposed, agents.synthesize(proposals, opposed, center, reputation)

        return loop.run(sessions, opening, center, moves, config.max_rounds)

    def run_block(block: slice, sessions: Rows) -> None:
        small = np.zeros((len(sessions), 4))
        for i in range(2):
            small[:, i] = cosine(rows[block], axes[i], threads=1)
        _refuse_blanks("proposals", small[:, 0], sessions)
        small[:, 2] = np.sqrt(np.maximum(0, 1 - small[:, 0] ** 2 - small[:, 1] ** 2))
        thin = flat | (small[:, 2] < _THIN)

        small = small[~thin]
        ends = play(sessions[~thin], small, small_center, small_soul)
        weights = np.zeros((len(sessions), 3))
        own = ends[:, 2] / small[:, 2]  # The third axis is what the other two leave of a proposal.
        weights[~thin] = np.column_stack([own, ends[:, :2] - own[:, None] * small[:, :2]])
        _core.blend(rows[block], axes, weights, loop.consensus[block])
        if thin.any():
            whole = unit(rows[block][thin].astype(np.float64))
            loop.consensus[sessions[thin]] = play(sessions[thin], whole, center, soul)

    return loop.over_blocks(run_block, _BLOCK, threads)


def replay(
    proposals: Array,
    oppositions: Array,
    syntheses: Array,
    center: Array,
    threads: int | None = None,
    *,
    config: Config = DEFAULTS,
) -> BatchResult:
    """Judge recorded rounds, each (n, rounds, d). A record that stops before its end is `open`.

    A round whose three vectors are all NaN ends a record that is shorter than the others.
    """
    named = {"proposals": proposals, "oppositions": oppositions, "syntheses": syntheses}
    *records, center = _checked(named, center, "(n, rounds, d)")
    loop = _Loop(records[0], config)
    axis, recorded = center.astype(loop.dtype), min(records[0].shape[1], config.max_rounds)

    def moves(index: int, sessions: Rows, _: Floats) -> tuple[Floats, Floats, Floats]:
        proposed, opposed, synthesized = (unit(record[sessions, index]) for record in records)
        blank = np.isnan([proposed[:, 0], opposed[:, 0], synthesized[:, 0]]).any(axis=0)
        for session in sessions[blank]:
            if not all(np.isnan(record[session, index]).all() for record in records):
                where = f"session {session}, round {index + 1}"
                raise InputError(f"{where} has a vector that is zero or not finite")
        return proposed, opposed, synthesized

    def run_block(block: slice, sessions: Rows) -> None:
        nothing = np.zeros((len(sessions), len(axis)), loop.dtype)
        loop.consensus[block] = loop.run(sessions, nothing, axis, moves, recorded, stray=True)

    return loop.over_blocks(run_block, max(16, 2**16 // len(axis)), threads)


class _Loop:
    """The tables of a batch, and the loop that fills them."""

    def __init__(self, rows: Floats, config: Config) -> None:
        count = len(rows)
        self.dtype = np.promote_types(rows.dtype, np.float32)
        self.thresholds = config.thresholds or Thresholds()
        self.limits = rules.limits(config, self.thresholds)
        self.consensus = np.empty((count, rows.shape[-1]), self.dtype)
        self.verdicts, calms, rounds = np.zeros((3, count), np.int64)
        entropy, confidence = np.full((count, config.max_rounds), np.nan), np.full(count, np.nan)
        self.tables = self.verdicts, calms, rounds, entropy, confidence

    def over_blocks(
        self, work: Callable[[slice, Rows], None], size: int, threads: int | None
    ) -> BatchResult:
        sessions = np.arange(len(self.verdicts))
        blocks = [slice(start, start + size) for start in range(0, len(sessions), size)]
        workers = _core.available_threads() if threads is None else as_length("threads", threads)
        with ThreadPoolExecutor(workers) as pool:
            spread = pool.map if min(workers, len(blocks)) > 1 else map
            list(spread(lambda block: work(block, sessions[block]), blocks))
        _, _, rounds, entropy, confidence = self.tables
        return BatchResult(self.consensus, confidence, entropy, rounds, _OUTCOMES[self.verdicts])

    def run(
        self,
        sessions: Rows,
        current: Floats,
        center: Floats,
        moves: Moves,
        rounds: int,
        *,
        stray: bool = False,
    ) -> Floats:
        """Each session's consensus. With `stray`, oppositions may lie outside the cone."""
        ends, total = np.full_like(current, np.nan), np.zeros_like(current)
        live = np.arange(len(sessions))
        for index in range(rounds):
            if not len(live):
                break
            playing = sessions[live]
            proposed, opposed, current = moves(index, playing, current)
            measures = np.empty((3, len(live)))
            measures[1] = cosine(proposed, opposed, threads=1)
            if stray:
                opposed = project(opposed, center, self.thresholds.cone, threads=1)
                np.maximum(measures[1], cosine(proposed, opposed, threads=1), out=measures[1])
            measures[0] = disagreement(proposed, opposed, current, threads=1)
            measures[2] = cosine(proposed, current, threads=1)
            weights = rules.judge_many(self.limits, index + 1, playing, measures, self.tables)
            total += weights * current

            verdicts = self.verdicts[playing]
            if (going := (verdicts == rules.OPEN) & ~np.isnan(measures[0])).all():
                continue
            for verdict, vectors in ((rules.CONVERGED, current), (rules.FORCED, total)):
                ended = np.flatnonzero(verdicts == verdict)
                ends[live[ended]] = align(vectors.take(ended, 0), center, self.thresholds)[0]
            live, current, total = (a.compress(going, 0) for a in (live, current, total))
        return ends


def _checked(named: dict[str, Array], center: Array, shape: str) -> list[Floats]:
    """The arrays, then the centre as a float64 unit vector."""
    arrays, [axis] = as_floats(dict(named)), as_floats({"center": center})
    if axis.ndim != 1 or not len(axis):
        raise InputError(f"center must be one vector, not of shape {axis.shape}")
    wanted = (*arrays[0].shape[:-1], len(axis))
    for name, array in zip(named, arrays, strict=True):
        if array.shape != wanted or array.ndim != shape.count(",") + 1:
            raise InputError(f"{name} must have shape {shape} with d = {len(axis)}: {array.shape}")
    if np.isnan(axis := unit(axis.astype(np.float64))).any():
        raise InputError("center has no direction: it is zero or not finite")
    return [*arrays, axis]


def _refuse_blanks(name: str, cosines: Floats, sessions: Rows) -> None:
    if (blank := np.isnan(cosines)).any():
        row = sessions[blank.argmax()]
        raise InputError(f"{name}[{row}] has no direction: it is zero or not finite")
