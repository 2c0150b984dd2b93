"""Runs workloads: the best of several interleaved rounds, so that drift favours nobody."""

import platform
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib import metadata
from pathlib import Path
from timeit import timeit

import numpy as np
from threadpoolctl import threadpool_limits

from dissensus import _core
from dissensus.bench.contest import OURS, Contest, together
from dissensus.bench.peers import Call
from dissensus.bench.results import FORMAT, Result, Run
from dissensus.bench.workloads import Workload

BEYOND_CACHE = 100 << 20
PACKAGES = "dissensus numpy numba faiss-cpu antropy jax numkong pydivsufsort scikit-learn simsimd"


def run(workloads: Iterable[Workload], rounds: int, threads: Iterable[int]) -> Run:
    bandwidth = {count: memory_bandwidth(count) for count in threads}
    results = [r for workload in workloads for r in measure(Contest(workload), rounds, bandwidth)]
    return Run(FORMAT, _cpu_name(), _core.level(), versions(PACKAGES), bandwidth, results)


def versions(packages: str) -> dict[str, str]:
    installed = {d.name.lower().replace("_", "-"): d for d in metadata.distributions()}
    found = {name: installed[name].version for name in packages.split() if name in installed}
    return found | {"python": platform.python_version()}


def best_times(calls: dict[str, Call], rounds: int) -> dict[str, float]:
    """Seconds a call. Quick calls are repeated until a round lasts a few milliseconds."""
    best = {name: timeit(call, number=1) for name, call in calls.items()}
    for _ in range(rounds):
        for name, call in calls.items():
            repeats = max(1, int(5e-3 / best[name]))
            best[name] = min(best[name], timeit(call, number=repeats) / repeats)
    return best


def memory_bandwidth(threads: int) -> float:
    """Bytes a second that NumPy reads from arrays too large for any cache."""
    parts = np.ones((threads, 2, (64 << 20) // threads), np.float32)
    with ThreadPoolExecutor(threads) as pool, threadpool_limits(1):
        ways: dict[str, list[Call]] = {
            "one stream": [part.max for part in parts],
            "two streams": [partial(np.dot, *part) for part in parts],
        }
        times = best_times({way: partial(together, pool, calls) for way, calls in ways.items()}, 5)
    return parts.nbytes / min(times.values())


def measure(contest: Contest, rounds: int, bandwidth: dict[int, float]) -> Iterator[Result]:
    workload, moved, error = contest.workload, contest.moved_bytes, contest.error()
    for threads in [min(bandwidth)] if contest.small else bandwidth:
        with contest.calls(threads) as calls:
            peers = best_times(calls, rounds)
        seconds = peers.pop(OURS)
        share = moved / seconds / bandwidth[threads] if moved > BEYOND_CACHE else None
        yield Result(workload.name, threads, seconds, peers, dict(workload.targets), error, share)


def _cpu_name() -> str:
    info = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return found[1] if found else platform.machine()
