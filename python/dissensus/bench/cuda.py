"""Runs workloads on a GPU, with the input already there."""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from importlib import import_module
from time import perf_counter
from typing import Any

import numpy as np

from dissensus import kernels
from dissensus.bench import plain_cuda
from dissensus.bench.contest import OURS, Contest
from dissensus.bench.measure import BEYOND_CACHE, versions
from dissensus.bench.peers import Call
from dissensus.bench.results import FORMAT, Result, Run
from dissensus.bench.workloads import Workload
from dissensus.errors import DissensusError
from dissensus.kernels.cuda.launch import cupy

COPIED_BYTES = 1 << 30
PACKAGES = "dissensus numpy cupy-cuda12x cupy-cuda13x torch"


def run(workloads: Iterable[Workload], rounds: int) -> Run:
    try:
        gpu = cupy.cuda.runtime.getDeviceProperties(cupy.cuda.Device().id)
    except RuntimeError as error:
        raise DissensusError(f"--device cuda needs an NVIDIA GPU and its driver: {error}") from None
    bandwidth, peers = _copy_bandwidth(), {"CuPy": cupy}
    with suppress(ImportError):
        if (torch := import_module("torch")).cuda.is_available():
            peers["PyTorch"] = torch
    results = [_measure(Contest(workload), peers, rounds, bandwidth) for workload in workloads]
    level = f"sm_{gpu['major']}{gpu['minor']}"
    return Run(FORMAT, gpu["name"].decode(), level, versions(PACKAGES), {0: bandwidth}, results)


def _measure(contest: Contest, peers: dict[str, Any], rounds: int, bandwidth: float) -> Result:
    workload, kernel = contest.workload, getattr(kernels, contest.workload.kernel)
    arguments = [cupy.asarray(x) if isinstance(x, np.ndarray) else x for x in contest.arguments]
    calls: dict[str, Call] = {OURS: partial(kernel, *arguments)}
    if plain := getattr(plain_cuda, workload.kernel, None):
        for name, xp in peers.items():
            calls[name] = partial(plain, xp, *map(xp.from_dlpack, arguments))

    found, expected = cupy.asnumpy(calls[OURS]()), kernel(*contest.arguments)
    error = (
        np.mean(found != expected) if found.dtype.kind == "i" else np.abs(found - expected).max()
    )
    times = _best_times(calls, rounds)
    seconds, moved = times.pop(OURS), contest.moved_bytes
    share = moved / seconds / bandwidth if moved > BEYOND_CACHE else None
    return Result(workload.name, 0, seconds, times, dict(workload.targets), float(error), share)


def _copy_bandwidth() -> float:
    source = cupy.arange(COPIED_BYTES // 8)
    copy = partial(cupy.copyto, cupy.empty(source.shape, source.dtype), source)
    return 2 * COPIED_BYTES / _best_times({"copy": copy}, 5)["copy"]


def _best_times(calls: dict[str, Call], rounds: int) -> dict[str, float]:
    """Seconds a call, when calls follow one another for long enough to hide the last one's wait."""
    for call in calls.values():
        call()  # Compiles it, and fills the memory pool.
    best = {name: _time(call, 1) for name, call in calls.items()}
    for _ in range(rounds):
        for name, call in calls.items():
            best[name] = min(best[name], _time(call, max(1, int(0.02 / best[name]))))
    return best


def _time(call: Call, repeats: int) -> float:
    cupy.cuda.runtime.deviceSynchronize()
    start = perf_counter()
    for _ in range(repeats):
        call()
    cupy.cuda.runtime.deviceSynchronize()
    return (perf_counter() - start) / repeats
