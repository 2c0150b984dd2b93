"""The Claustrum's false alarms, catches, effect on ideas, and replay speed beside antropy.

    python benchmarks/resonance.py [quality] [ideas] [speed] [sessions]

The peer takes minutes on all 100,000 sessions, so it runs on a sample and is scaled.
"""

import itertools
import os
import subprocess
import sys
import tempfile
import time

import antropy
import numpy as np

from dissensus.protocols.resonance import (
    Attack,
    Brainstorm,
    Card,
    Claustrum,
    Proposal,
    Reply,
    Setup,
    replay,
)
from dissensus.protocols.resonance.simulation import simulate
from dissensus.rates import Rate

ROUNDS = 20


def healthy(rng, sessions, agents, fresh):
    """An output is a new idea with the chance `fresh`, and otherwise repeats any earlier output."""
    length = ROUNDS * agents
    symbols = np.tile(np.arange(length, dtype=np.int32), (sessions, 1))
    for place in range(1, length):
        repeating = np.flatnonzero(rng.random(sessions) >= fresh)
        symbols[repeating, place] = symbols[repeating, rng.integers(place, size=len(repeating))]
    return symbols.reshape(sessions, ROUNDS, agents)


def collapsed(rng, symbols, start, unheard=True):
    """From round `start` on, every output is one of three ideas: new ones, or the first three."""
    symbols[:, start - 1 :] = 10_000 * unheard + rng.integers(3, size=symbols[:, start - 1 :].shape)
    return symbols


def scattered(symbols):
    return Rate.of(int((replay(symbols) == "scatter").any(axis=1).sum()), len(symbols))


def quality(rng, sessions=10_000):
    print("Healthy sessions scattered (target: at most 1%)")
    for agents in (7, 9):
        for fresh in (0.9, 0.8, 0.7, 0.6, 0.5):
            rate = scattered(healthy(rng, sessions, agents, fresh))
            print(f"  {agents} agents, {fresh:.0%} new: {rate}")
    print("Collapses scattered, after rounds that are 70% new (target: 90% for rounds 1 to 9)")
    for agents, unheard in itertools.product((7, 9), (False, True)):
        rates = [
            scattered(collapsed(rng, healthy(rng, sessions, agents, 0.7), start, unheard))
            for start in range(1, 13)
        ]
        early = Rate.of(sum(rate.count for rate in rates[:9]), 9 * sessions)
        print(f"  {agents} agents, onto three {'new' if unheard else 'earlier'} ideas: {early}")
        print("    from rounds 1 to 12:", *(f"{rate.count / sessions:.1%}" for rate in rates))
    print("Collapses of round 9, 7 agents, onto new ideas, by how new the earlier rounds were")
    for fresh in (0.7, 0.8, 0.9):
        print(f"  {fresh:.0%}: {scattered(collapsed(rng, healthy(rng, sessions, 7, fresh), 9))}")
    print("Scattered by the live Claustrum, which also weighs novelty: 7 agents, 70% new")
    early = [collapsed(rng, healthy(rng, 100, 7, 0.7), start) for start in range(1, 10)]
    cases = {"healthy": healthy(rng, 900, 7, 0.7), "collapsed": np.concatenate(early)}
    for name, symbols in cases.items():
        print(f"  {name}: {Rate.of(sum(scattered_live(rng, s) for s in symbols), len(symbols))}")


def scattered_live(rng, session):
    """Each idea is a vector with a cosine of about 0.5 to the others, as on one topic."""
    numbers = np.unique(session, return_inverse=True)[1].reshape(session.shape)
    vectors = rng.normal(size=(numbers.max() + 1, 128)) + rng.normal(size=128)
    claustrum = Claustrum()
    while claustrum.phase not in ("scatter", "ended"):
        claustrum.observe(vectors[numbers[claustrum.round - 1]])
    return claustrum.phase == "scatter"


def ideas(rng):
    print("Distinct ideas at the end, ungoverned and governed (target: more when governed)")
    cases = [(c, 0.25) for c in (0.5, 0.8, 0.9, 0.95, 1)] + [(0.95, 0), (0.95, 0.5), (0.95, 0.75)]
    for coupling, stubbornness in cases:
        found = simulate(coupling=coupling, stubbornness=stubbornness)
        last = found.rounds[-1]
        print(
            f"  coupling {coupling}, stubbornness {stubbornness}: {last.ungoverned:.1f} and "
            f"{last.governed:.1f}, gain {found.gain}, while speaking {found.gain_while_speaking}"
        )


def peer(session, frugal=False):
    """The same rules in a loop. A frugal one takes the percentile only when a round repeats."""
    phases, stream, seen, history = [], [], set(), []
    phase, resonated, low_run = "resonance", 0, 0
    for played, outputs in enumerate(session.tolist(), 1):
        phases.append(phase)
        repeating = False
        if phase == "silence":
            resonated = low_run = 0
        elif phase != "crystallize":
            resonated += phase == "resonance"
            repeating = 2 * len(set(outputs) - seen) < len(outputs)
            seen.update(outputs)
            stream = (stream + outputs)[-64:]
            lz = antropy.lziv_complexity(np.array(stream, np.int64)) / len(stream)
            floor = np.percentile(history, 10) if history and (repeating or not frugal) else np.inf
            low_run = low_run + 1 if repeating and lz < floor and phase != "scatter" else 0
            history += [] if repeating else [lz]
        if played >= ROUNDS - 3:
            phase = "crystallize"
        elif low_run >= 5:
            phase = "scatter"
        elif resonated == 7:
            phase = "silence"
        elif phase == "scatter" and repeating:
            phase = "drift" if phases[-2] == "scatter" else "scatter"
        else:
            phase = "resonance"
    return phases


def speed(rng, sessions=100_000, peer_sessions=1000):
    symbols = healthy(rng, sessions, 9, 0.7)
    for start in range(1, 11):  # A tenth of the sessions collapse.
        collapsed(rng, symbols[start::100], start)
    sample = symbols[:peer_sessions]
    assert [peer(session) for session in sample[:300]] == replay(sample[:300]).tolist()
    runs = {
        "replay, 1 thread": (lambda: replay(symbols, threads=1), 1),
        "replay, all threads": (lambda: replay(symbols), 1),
        "peer": (lambda: [peer(session) for session in sample], sessions / len(sample)),
        "frugal peer": (lambda: [peer(s, frugal=True) for s in sample], sessions / len(sample)),
    }
    best = dict.fromkeys(runs, np.inf)
    for _ in range(3):
        for name, (run, scale) in runs.items():
            began = time.perf_counter()
            run()
            best[name] = min(best[name], scale * (time.perf_counter() - began))
    print(f"{sessions:,} sessions of {ROUNDS} rounds and 9 agents (target: 100x the peer)")
    for name, seconds in best.items():
        print(f"  {name}: {seconds:.3f} s")
    for name, threads in itertools.product(("peer", "frugal peer"), ("1 thread", "all threads")):
        print(f"  {threads} against the {name}: {best[name] / best[f'replay, {threads}']:.0f}x")


def brainstorm(rng, count):
    """The seconds spent in the library, if each reply has `count` ideas and as many attacks."""

    def text():
        return " ".join(f"w{word}" for word in rng.integers(5000, size=100).tolist())

    session, spent = Brainstorm(Setup("Cut the water that the city loses. Keep bills low.")), 0
    while session.result is None:
        began = time.perf_counter()
        requests = session.requests()
        spent += time.perf_counter() - began
        for request in requests:
            parts = {
                "ideas": tuple(Proposal(text()) for _ in range(count)),
                "attacks": tuple(Attack(n, text()) for n in range(count * (request.round > 1))),
                "cards": (Card(*"abcdef"),) * (request.stage == "cards"),
            }
            reply = Reply(request.id, **{m: parts[m] for m in request.moves if m in parts})
            began = time.perf_counter()
            session.submit(reply)
            spent += time.perf_counter() - began
    return spent


def sessions(rng):
    program = "from dissensus.protocols.resonance import replay; replay([[[0]]])"
    with tempfile.TemporaryDirectory() as cache:
        for name in ("compiling", "cached"):
            began = time.perf_counter()
            environment = os.environ | {"NUMBA_CACHE_DIR": cache}
            subprocess.run([sys.executable, "-c", program], env=environment, check=True)
            print(f"A process with one call, {name}: {time.perf_counter() - began:.1f} s")
    for count in (1, 10):
        seconds = min(brainstorm(rng, count) for _ in range(3))
        print(f"A whole brainstorm, {count} of each in a reply: {seconds:.3f} s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (quality, ideas, speed, sessions)}
    for name in sys.argv[1:] or parts:
        parts[name](np.random.default_rng(0))
