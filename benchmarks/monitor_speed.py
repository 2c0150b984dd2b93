"""How long the stuck detector takes, live and in batch.

python -m benchmarks.monitor_speed SESSIONS.jsonl
"""

import random
import sys
import time
from pathlib import Path

import msgspec
import numpy as np

import dissensus as ds
from benchmarks.monitor_quality import seen_words
from dissensus.analysis.stuck import stuck_columns

TURN_BYTES = 1000


def best_of(rounds, work):
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def live(sessions):
    """Turns cut from real text at random places, each with words that never came up before."""
    rng = random.Random(0)
    corpus = " ".join(turn.text for session in sessions for turn in session.turns)

    def times(monitor, first, count):
        taken = []
        for number in range(first, first + count):
            start = rng.randrange(len(corpus) - TURN_BYTES)
            text = f"Step {number} of run{number}: {corpus[start : start + TURN_BYTES]}"[
                :TURN_BYTES
            ]
            before = time.perf_counter()
            monitor.observe("agent", text, id=number)
            taken.append(time.perf_counter() - before)
        return taken

    early = [times(ds.Monitor(), 0, 11)[-1] for _ in range(1000)]
    late = times(monitor := ds.Monitor(), 0, 101_000)[-1000:]
    for name, taken in ("turn 10", early), ("turn 100,000", late):
        mean, (median, high) = np.mean(taken) * 1e6, np.percentile(taken, [50, 99]) * 1e6
        print(
            f"observe at {name}: mean {mean:.1f} us, median {median:.1f}, 99th centile {high:.1f}"
        )
    print(f"Monitor(): {best_of(1000, ds.Monitor) * 1e6:.1f} us")
    seconds = best_of(20, lambda: ds.Monitor.from_dict(monitor.to_dict()))
    size = len(msgspec.json.encode(monitor.to_dict()))
    print(f"save and restore at turn 100,000: {seconds * 1e3:.1f} ms, {size / 1e3:.0f} kB")


def batch(name, sessions):
    size = sum(len(turn.text.encode()) for session in sessions for turn in session.turns) / 1e6
    for threads in 1, None:
        seconds = best_of(5, lambda threads=threads: stuck_columns(sessions, threads=threads))
        print(
            f"{name}, {threads or 'all'} threads: {size / seconds:.0f} MB/s, "
            f"{len(sessions) / seconds:,.0f} sessions/s"
        )


def main(path):
    lines = Path(path).read_bytes().splitlines()
    sessions = [msgspec.json.decode(line, type=ds.Session) for line in lines]
    live(sessions)
    batch("real sessions", sessions * 10)
    turns = [turn for session in sessions for turn in session.turns]
    batch("one long session", [ds.Session(turns=turns * 10)])
    short = [turn for turn in turns if len(turn.text) < 100]
    batch("two short turns", [ds.Session(turns=random.sample(short, 2)) for _ in range(200_000)])

    plain = [[(turn.speaker, turn.text, turn.kind) for turn in s.turns] for s in sessions]
    seconds = best_of(3, lambda: list(map(seen_words, plain)))
    size = sum(len(turn.text.encode()) for turn in turns) / 1e6
    print(f"real sessions, seen words in plain Python: {size / seconds:.0f} MB/s")


if __name__ == "__main__":
    main(sys.argv[1])
