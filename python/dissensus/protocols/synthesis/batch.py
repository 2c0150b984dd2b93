"""Many sessions at once: played by the built-in agents, or replayed from recorded rounds."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from dissensus import _core
from dissensus.errors import InputError
from dissensus.kernels import cosine, disagreement, project
from dissensus.kernels.arrays import Array, Floats, as_floats, as_length
from dissensus.protocols.synthesis import agents
from dissensus.protocols.synthesis.config import (
    DEADLOCK,
    DEFAULTS,
    NEUTRAL,
    OPEN,
    Config,
    Thresholds,
    check_range,
    check_type,
)
from dissensus.protocols.synthesis.positions import RIM, align, unit

Rows: TypeAlias = NDArray[np.int64]

_OUTCOMES = np.array(["open", "converged", "forced", "selah", "selah"])  # By verdict.
_BLOCK = 2000  # Sessions in step with one another: enough to hide Python, few enough for the cache.
_BLOCK_COMPONENTS = 2**18  # The same, for sessions on their full vectors.
_NEAR = 0.1  # So near the plane of centre and soul, what lies across it needs float64.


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
    session is played on two cosines, and its whole vector is read and written but once.
    """
    from dissensus.protocols.synthesis import rules  # Numba loads only when it is needed.

    check_range("reputation", reputation, 0, 1)
    rows, axis = _checked({"proposals": proposals}, center, ("n", "d"))
    batch, soul = _Batch(rows, config), agents.soul_vector(len(axis), seed)
    cone, soul_along = batch.thresholds.cone, cosine(soul, axis)
    setting = agents.TILT, agents.pull(reputation), cone, soul_along
    exact_axes = np.array([axis, soul])
    axes, blended = exact_axes.astype(batch.dtype), exact_axes[::-1].astype(batch.dtype)
    unsure = np.zeros(len(rows), bool)

    def on_cosines(block: slice) -> None:
        part, sessions = rows[block], np.arange(*block.indices(len(rows)))
        cosines = np.empty((len(part), 2))
        along, toward_soul = cosines.T
        along[:], toward_soul[:] = (cosine(part, each, threads=1) for each in axes)
        if (blank := np.isnan(along)).any():
            raise InputError(f"proposals[{sessions[blank][0]}] is zero or not finite")
        across = (1 - along**2) * (1 - soul_along**2) - (toward_soul - along * soul_along) ** 2
        if (near := across < _NEAR**2).any():
            cosines[near] = cosine(part[near, None], exact_axes, threads=1)

        # The agents never hear a verdict, so they can play ahead. But deadlocks come in the first
        # round, and the sessions that it stops play no further.
        batch.judge(sessions, *_core.play_rounds(cosines, 1, *setting)[:3])
        live = np.flatnonzero(batch.verdicts[block] < DEADLOCK)
        played = _core.play_rounds(cosines[live], config.max_rounds, *setting)
        weights = batch.judge(sessions[live], *played[:3])
        ends = np.zeros((4, len(part)))
        ends[:, live] = rules.weighted_sums(weights, played[3:])
        _core.blend(part, blended, ends[:3], batch.consensus[block])
        # A sum is no longer than its weights together, so the others are surely inside the cone.
        unsure[sessions[live]] = ends[3, live] < (max(cone, 0) + 2 * RIM) * weights.sum(0)
        unsure[block] |= batch.verdicts[block] == OPEN

    def on_vectors(block: slice) -> None:
        sessions = again[block]
        positions = np.empty((config.max_rounds + 1, len(sessions), len(axis)))
        proposed, opposed, synthesized = positions[:-1], np.empty_like(positions[1:]), positions[1:]
        proposed[0] = unit(rows[sessions].astype(np.float64))
        for n in range(config.max_rounds):
            opposed[n] = agents.oppose(proposed[n], axis, soul, cone)
            synthesized[n] = agents.synthesize(proposed[n], opposed[n], axis, reputation)
        entropy = disagreement(proposed, opposed, synthesized, threads=1)
        likeness, nearness = (cosine(proposed, each, threads=1) for each in (opposed, synthesized))
        weights = batch.judge(sessions, entropy, likeness, 1 - nearness)
        batch.consensus[sessions] = batch.conclude(weights, synthesized, axis)

    _in_blocks(on_cosines, len(rows), _BLOCK, threads)
    again = np.flatnonzero(unsure)
    _in_blocks(on_vectors, len(again), batch.full_block, threads)
    return batch.result()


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
    *records, axis = _checked(named, center, ("n", "rounds", "d"))
    batch = _Batch(records[0], config)
    axis = axis.astype(batch.dtype)

    def judge_block(block: slice) -> None:
        sessions = np.arange(*block.indices(len(batch.rounds)))
        played = [record[block, : config.max_rounds].swapaxes(0, 1) for record in records]
        proposed, spoken, synthesized = (each.astype(batch.dtype, copy=False) for each in played)
        opposed = project(spoken, axis, batch.thresholds.cone, threads=1)
        entropy = disagreement(proposed, opposed, synthesized, threads=1)
        gaps = np.isnan(entropy)
        if not (padding := np.all([np.isnan(each[gaps]).all(1) for each in played], axis=0)).all():
            index, session = np.argwhere(gaps)[padding.argmin()]
            where = f"session {sessions[session]}, round {index + 1}"
            raise InputError(f"{where} has a vector that is zero or not finite")
        if (resumed := gaps[:-1] & ~gaps[1:]).any():
            index, session = np.argwhere(resumed)[0]
            raise InputError(f"session {sessions[session]} lacks round {index + 1}, but goes on")
        likeness = np.maximum(*(cosine(proposed, each, threads=1) for each in (spoken, opposed)))
        shift = 1 - cosine(proposed, synthesized, threads=1)
        # A record's proposal need not be the last synthesis, and a jump between them is no calm.
        shift[1:] = np.maximum(shift[1:], 1 - cosine(synthesized[:-1], synthesized[1:], threads=1))
        units = unit(synthesized.reshape(-1, len(axis))).reshape(synthesized.shape)
        units[gaps] = 0
        weights = batch.judge(sessions, entropy, likeness, shift)
        batch.consensus[block] = batch.conclude(weights.astype(batch.dtype), units, axis)

    _in_blocks(judge_block, len(batch.rounds), batch.full_block, threads)
    return batch.result()


class _Batch:
    """The result in the making. Measures and vectors here have the round as their first axis."""

    def __init__(self, rows: Floats, config: Config) -> None:
        from dissensus.protocols.synthesis import rules

        check_type("config", config, Config)
        count, dim = len(rows), rows.shape[-1]
        self.dtype = np.promote_types(rows.dtype, np.float32)
        self.thresholds = config.thresholds or Thresholds()
        self.full_block = 1 + _BLOCK_COMPONENTS // (dim * config.max_rounds)
        self.consensus = np.empty((count, dim), self.dtype)
        self.verdicts, self.rounds = np.empty((2, count), np.int64)
        self.confidence = np.empty(count)
        self.entropy = np.empty((count, config.max_rounds))
        out = self.verdicts, self.rounds, self.confidence, self.entropy
        self._judge = partial(rules.judge_records, rules.limits(config, self.thresholds), out)

    def result(self) -> BatchResult:
        outcome = _OUTCOMES.take(self.verdicts)
        return BatchResult(self.consensus, self.confidence, self.entropy, self.rounds, outcome)

    def judge(self, sessions: Rows, *measures: Floats) -> NDArray[np.float64]:
        """Enter the verdicts that entropies, likenesses and shifts give, and return the weights."""
        return self._judge(sessions, *(np.ascontiguousarray(each, np.float64) for each in measures))

    def conclude(self, weights: Floats, syntheses: Floats, axis: Floats) -> Floats:
        """A session that did not end has no weights, and their sum has no direction."""
        return align(np.einsum("rn,rnd->nd", weights, syntheses), axis, self.thresholds)[0]


def _in_blocks(work: Callable[[slice], None], count: int, size: int, threads: int | None) -> None:
    blocks = [slice(start, start + size) for start in range(0, count, size)]
    workers = _core.available_threads() if threads is None else as_length("threads", threads)
    with ThreadPoolExecutor(workers) as pool:
        list((pool.map if min(workers, len(blocks)) > 1 else map)(work, blocks))


def _checked(named: dict[str, Array], center: Array, axes: tuple[str, ...]) -> list[Floats]:
    """The arrays, then the centre as a float64 unit vector."""
    arrays, [axis] = as_floats(dict(named)), as_floats({"center": center})
    if axis.ndim != 1 or not len(axis):
        raise InputError(f"center must be one vector, not of shape {axis.shape}")
    for name, array in zip(named, arrays, strict=True):
        if array.shape != (*arrays[0].shape[:-1], len(axis)) or array.ndim != len(axes):
            shape = f"({', '.join(axes)}) with d = {len(axis)}"
            raise InputError(f"{name} must have the shape {shape}, not {array.shape}")
    if np.isnan(axis := unit(axis.astype(np.float64))).any():
        raise InputError("center is zero or not finite")
    return [*arrays, axis]
