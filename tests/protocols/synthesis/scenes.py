"""Sessions at known stages. Positions lie on a circle, so many degrees from the centre."""

import numpy as np

from dissensus.protocols.synthesis import Constitution, Opposition, Synthesis, SynthesisSession

CENTER = np.array([1.0, 0, 0])
VECTORS = Constitution(CENTER)
PRINCIPLES = ["Protect the customers.", "Keep the service reliable."]


def at(degrees):
    return np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees)), 0])


def started(degrees=20, **options):
    return SynthesisSession("Which way?", VECTORS, at(degrees), **options)


def play_round(session, opposition, synthesis):
    session.send(Opposition(at(opposition)))
    session.send(Synthesis(at(synthesis)))
    return session


def converged(**options):
    session = started(**options)
    for _ in range(3):
        play_round(session, -30, 15)
    return session


def deadlocked(**options):
    return play_round(started(100, **options), -50, 10)


def proposals(count, dim, seed=0):
    """A centre, and rows from on it to far outside its cone."""
    rng = np.random.default_rng(seed)
    center = rng.standard_normal(dim)
    return center + rng.uniform(0, 3, (count, 1)) * rng.standard_normal((count, dim)), center
