"""Exact and approximate search among a million leaders: python -m benchmarks.codebook"""

from time import perf_counter

import numpy as np

import dissensus as ds
from dissensus.kernels.codebook import FORMAT, _Header

LEADERS, QUERIES, DIM = 1_000_000, 8192, 256


def timed(call, *arguments):
    start = perf_counter()
    return call(*arguments, threads=1), perf_counter() - start


def main():
    rng = np.random.default_rng(0)
    print("| Leaders | Exact | Approximate | Building the index | Symbols changed |")
    print("|---|--:|--:|--:|--:|")
    for name, shared in [("unrelated", 0), ("alike (median cosine 0.76)", 0.76)]:
        leaders = rng.standard_normal((LEADERS, DIM), np.float32)
        leaders *= (1 - shared) ** 0.5
        leaders += shared**0.5 * rng.choice(np.float32([-1, 1]), DIM)
        # Each query restates a leader, at a cosine of about 0.92.
        queries = leaders[rng.choice(LEADERS, QUERIES, replace=False)]
        queries += 0.425 * rng.standard_normal(queries.shape, np.float32)

        runs = []
        for approximate in (False, True):
            codebook = ds.Codebook._restored(_Header(FORMAT, DIM, 0.85, None, approximate), leaders)
            _, first_call = timed(codebook.assign, leaders[:1])
            runs.append((*timed(codebook.assign, queries), first_call))
        (exact, exact_time, _), (found, time, building) = runs
        print(
            f"| {name} | {exact_time / QUERIES * 1e6:.0f} us | {time / QUERIES * 1e6:.0f} us "
            f"| {building:.0f} s | {np.mean(exact != found):.1%} |"
        )


if __name__ == "__main__":
    main()
