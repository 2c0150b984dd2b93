"""`run_batch` and `replay` beside vectorised NumPy: python benchmarks/synthesis_batch.py"""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from time import perf_counter, process_time

import numpy as np
from threadpoolctl import threadpool_limits

from dissensus.protocols.synthesis import replay, run_batch, soul_vector

SESSIONS, DIM = 100_000, 256
NUMPY_BLOCK = 512  # Blocks that stay in the cache make NumPy quicker than whole arrays do.
OUTCOMES = np.array(["forced", "converged", "selah"])


def dots(a, b):
    return np.einsum("ij,ij->i", a, b)


def unit(rows):
    rows /= np.sqrt(dots(rows, rows))[:, None]
    return rows


def project(units, center, cone):
    along = units @ center
    own = np.where(along < cone, np.sqrt((1 - cone**2) / np.maximum(1 - along**2, 1e-12)), 1)
    units *= own[:, None]
    units += np.where(along < cone, cone - own * along, 0)[:, None] * center
    return units


def numpy_block(rows, center, soul):
    """The same rules in float32, in place where it can be, and dropping sessions as they end."""
    proposals, live = unit(rows.copy()), np.arange(len(rows))
    consensus, total = np.full_like(rows, np.nan), np.zeros_like(rows)
    entropy, outcome = np.full((len(rows), 7), np.nan), np.zeros(len(rows), int)
    calm, confidence = np.zeros(len(rows), int), np.full(len(rows), np.nan)
    for index in range(7):
        opposed = project(unit(0.3 * soul - proposals), center, 0.6)
        blend = proposals + opposed
        blend += center
        blend = unit(blend)
        pc, ps, cs = dots(proposals, opposed), dots(proposals, blend), dots(opposed, blend)
        a, b, c = np.clip([pc, ps, cs], 0, 1)
        entropy[live, index] = bits = -np.log2((1 + a + b) * (1 + a + c) * (1 + b + c) / 27) / 3
        total += (1 - bits / np.float32(np.log2(3)))[:, None] * blend
        calm = np.where(1 - ps < 0.1, calm + 1, 0)
        selah = (bits > 0.85) | (pc > 0.85)
        converged = (calm >= 3) & ~selah
        outcome[live[selah]], outcome[live[converged]] = 2, 1
        consensus[live[converged]] = blend[converged]
        going = ~(selah | converged)
        ended = live[~selah if index == 6 else converged]
        confidence[ended] = 1 - entropy[ended, max(0, index - 2) : index + 1].mean(1) / np.log2(3)
        proposals = blend
        if not going.all():
            live, proposals, total, calm = live[going], blend[going], total[going], calm[going]
        if not len(live):
            break
    consensus[live] = unit(total)
    strays = consensus @ center < 0.6
    consensus[strays] = project(consensus[strays], center, 0.7)
    return consensus, confidence, entropy, outcome


def with_numpy(rows, center, threads, size=NUMPY_BLOCK):
    work = partial(numpy_block, center=center, soul=soul_vector(DIM).astype(np.float32))
    with ThreadPoolExecutor(threads) as pool, threadpool_limits(1):
        parts = pool.map(work, (rows[i : i + size] for i in range(0, len(rows), size)))
        return [np.concatenate(column) for column in zip(*parts, strict=True)]


def best(calls, threads=1, rounds=5):
    clock = process_time if threads == 1 else perf_counter  # CPU time ignores other processes.
    times = [[] for _ in calls]
    for _ in range(rounds):
        for call, taken in zip(calls, times, strict=True):
            start = clock()
            call()
            taken.append(clock() - start)
    return [min(taken) for taken in times]


def main():
    rng = np.random.default_rng(1)
    center = unit(rng.standard_normal((1, DIM), np.float32))[0]
    noise = unit(rng.standard_normal((SESSIONS, DIM), np.float32))
    mixed = center + rng.uniform(0, 3, (SESSIONS, 1)).astype(np.float32) * noise
    print("| Proposals | Threads | `run_batch` | NumPy, whole arrays | NumPy, in blocks |")
    print("|---|--:|--:|--:|--:|")
    for name, rows in [("0 to 72 degrees off the centre", mixed), ("random", noise)]:
        ours, (consensus, _, entropy, outcome) = (
            run_batch(rows, center),
            with_numpy(rows, center, 2),
        )
        same = (ours.outcome == OUTCOMES[outcome]) & (ours.rounds == np.isfinite(entropy).sum(1))
        assert same.mean() > 0.9999  # Float32 settles a few near calls the other way.
        np.testing.assert_allclose(ours.consensus[same], consensus[same], atol=1e-3)
        for threads in (1, 2):
            time, *peers = best(
                [
                    partial(run_batch, rows, center, threads=threads),
                    partial(with_numpy, rows, center, threads, SESSIONS // threads),
                    partial(with_numpy, rows, center, threads),
                ],
                threads,
            )
            cells = " | ".join(f"{peer * 1e3:,.0f} ms ({peer / time:.1f}x)" for peer in peers)
            print(f"| {name} | {threads} | {time * 1e3:.0f} ms | {cells} |")

    for count in (SESSIONS // 10, SESSIONS):
        tracemalloc.start()
        run_batch(mixed[:count], center, threads=1)
        print(f"{count:,} sessions: peak {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB")
        tracemalloc.stop()
    records = np.split((center + 0.3 * noise)[: SESSIONS // 21 * 21].reshape(-1, 7, DIM), 3)
    records[1] = records[1] + noise[0]
    [time] = best([partial(replay, *records, center, threads=1)])
    print(f"replay: {time / (7 * len(records[0])) * 1e6:.1f} us a recorded round")


if __name__ == "__main__":
    main()
