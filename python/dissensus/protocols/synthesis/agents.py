"""The built-in vector agents: a workload for simulations and benchmarks, not a source of advice.

`oppose` and `synthesize` take one unit vector or many rows of them, in any dimension.
"""

import numpy as np

from dissensus.kernels import project
from dissensus.kernels.arrays import Floats
from dissensus.protocols.synthesis.config import check_range
from dissensus.protocols.synthesis.events import Opposition, Synthesis
from dissensus.protocols.synthesis.positions import unit
from dissensus.protocols.synthesis.session import SynthesisSession
from dissensus.protocols.synthesis.state import Stage

TILT = 0.3


def soul_vector(dim: int, seed: int = 0) -> Floats:
    """An agent's own unit vector."""
    check_range("seed", seed.item() if isinstance(seed, np.integer) else seed, 0, 2**64, whole=True)
    # A stream of its own, or a caller's first draw from the same seed would be this very vector.
    return unit(np.random.default_rng([seed, *b"soul"]).standard_normal(dim))


def oppose(proposals: Floats, center: Floats, soul: Floats, cone: float) -> Floats:
    """The point of the cone farthest from the proposal, with the aim tilted by the soul."""
    return project(unit(TILT * soul - proposals), center, cone, threads=1)


def synthesize(proposals: Floats, oppositions: Floats, center: Floats, reputation: float) -> Floats:
    """Close to both sides and to the centre. A trusted synthesizer leans less on the centre."""
    alpha = 0.4 + 0.2 * reputation
    blend = proposals + oppositions
    blend += (1 - alpha) / alpha * center
    return unit(blend)


def play(session: SynthesisSession, soul: Floats, *, now: float | None = None) -> None:
    """Answer for the opposer and the synthesizer until the session ends or needs someone else."""
    center, soul = session.state.center.vector, soul.astype(np.float32, copy=False)
    while (state := session.state).candidate:
        proposal = unit(state.candidate.vector)
        if state.stage == Stage.OPPOSITION:
            opposition = oppose(proposal, center, soul, state.thresholds.cone)
            session.send(Opposition(opposition), now=now)
        elif state.stage == Stage.SYNTHESIS and state.opposition:
            blend = synthesize(proposal, unit(state.opposition.vector), center, state.reputation)
            session.send(Synthesis(blend), now=now)
        else:
            return
