"""The Claustrum's false alarms, catches, effect on ideas, and replay speed beside antropy.

    python benchmarks/resonance.py [--peer-sessions 1000]

The peer takes minutes on all 100,000 sessions, so by default it runs on a sample and is scaled.
"""

import argparse
import itertools
import time

import antropy
import numpy as np

from dissensus.protocols.resonance import replay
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


def ideas():
    print("Distinct ideas at the end, ungoverned and governed (target: more when governed)")
    cases = [(c, 0.25) for c in (0.5, 0.8, 0.9, 0.95, 1)] + [(0.95, 0), (0.95, 0.5), (0.95, 0.75)]
    for coupling, stubbornness in cases:
        found = simulate(coupling=coupling, stubbornness=stubbornness)
        last, (low, high) = found.rounds[-1], found.interval
        print(
            f"  coupling {coupling}, stubbornness {stubbornness}: {last.ungoverned:.1f} and "
            f"{last.governed:.1f}, gain {found.gain:+.2f} ({low:+.2f} to {high:+.2f})"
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


def speed(rng, peer_sessions, sessions=100_000):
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
    for name in ("peer", "frugal peer"):
        print(f"  1 thread against the {name}: {best[name] / best['replay, 1 thread']:.0f}x")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-sessions", type=int, default=1000)
    peer_sessions, rng = parser.parse_args().peer_sessions, np.random.default_rng(0)
    quality(rng)
    ideas()
    speed(rng, peer_sessions)
