"""The built-in vector agents: a workload for simulations and benchmarks, not a source of advice."""

import numpy as np

from dissensus.errors import InputError
from dissensus.kernels import project
from dissensus.kernels.arrays import Array, Floats
from dissensus.protocols.synthesis.config import check_range
from dissensus.protocols.synthesis.events import Opposition, Synthesis
from dissensus.protocols.synthesis.positions import as_direction, unit
from dissensus.protocols.synthesis.session import SynthesisSession
from dissensus.protocols.synthesis.state import Stage

TILT = 0.3


def soul_vector(dim: int, seed: int = 0) -> Floats:
    """An agent's own unit vector."""
    check_range("dim", dim, 1, 2**24, whole=True)
    check_range("seed", seed, 0, 2**64, whole=True)
    # A stream of its own, or a caller's first draw from the same seed would be this very vector.
    return unit(np.random.default_rng([seed, *b"soul"]).standard_normal(dim))


def pull(reputation: float) -> float:
    """The centre's weight in a synthesis, where each side has 1. It falls as reputation rises."""
    alpha = 0.4 + 0.2 * reputation
    return (1 - alpha) / alpha


def oppose(proposals: Floats, center: Floats, soul: Floats, cone: float) -> Floats:
    """The point of the cone nearest to an aim away from each proposal. All have length 1."""
    return project(unit(TILT * soul - proposals), center, cone, threads=1)


def synthesize(proposals: Floats, oppositions: Floats, center: Floats, reputation: float) -> Floats:
    """Close to both sides, and drawn to the centre."""
    return unit(proposals + oppositions + pull(reputation) * center)


def play(session: SynthesisSession, soul: Array, *, now: float | None = None) -> None:
    """Answer for the opposer and the synthesizer until the session ends or needs someone else."""
    if session.state.encoder:
        raise InputError("the built-in agents answer with vectors, and this session takes text")
    center = _exact(session.state.center.vector)
    tilt = _exact(as_direction("the soul", soul, len(center)))
    while (state := session.state).stage in (Stage.OPPOSITION, Stage.SYNTHESIS):
        assert state.candidate
        proposal = _exact(state.candidate.vector)
        if state.stage == Stage.SYNTHESIS and state.opposition:
            opposition = _exact(state.opposition.vector)
            answer = synthesize(proposal, opposition, center, state.reputation)
            session.send(Synthesis(answer), now=now)
        else:
            answer = oppose(proposal, center, tilt, state.thresholds.cone)
            session.send(Opposition(answer), now=now)


def _exact(vector: Floats) -> Floats:
    return unit(vector.astype(np.float64))
