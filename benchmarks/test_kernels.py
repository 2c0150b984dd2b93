"""Each kernel beside its peers, on the workloads of `dissensus bench`.

make bench TESTS="-k 'targets and rolling'"
"""

from functools import lru_cache

import pytest

from benchmarks.real_turns import REAL_TURNS
from dissensus import _core
from dissensus.bench.contest import OURS, Contest
from dissensus.bench.peers import PEERS
from dissensus.bench.workloads import TARGETS, WIDE

CASES = [
    pytest.param(workload, threads, name, id=f"{suite}: {workload.name}: {threads}: {name}")
    for suite, workloads in {"targets": [*TARGETS, REAL_TURNS], "wide": WIDE}.items()
    for workload in workloads
    for threads in sorted({1, _core.available_threads()})
    for name in [OURS, *PEERS[workload.kernel]]
]

# Some inputs take gigabytes, so only the current one is kept.
contest_for = lru_cache(maxsize=1)(Contest)


@pytest.mark.benchmark(max_time=0.3, min_rounds=3)
@pytest.mark.parametrize(("workload", "threads", "name"), CASES)
def test_kernel(benchmark, workload, threads, name):
    try:
        contest = contest_for(workload)
    except FileNotFoundError:
        pytest.skip("needs the public data sets in ../shared/data")
    if contest.small and threads > 1:
        pytest.skip("small inputs are timed on one thread")
    with contest.calls(threads) as calls:
        if name not in calls:
            pytest.skip("the peer is not installed, or cannot take this input")
        calls[name]()  # Compiles, if it has to.
        benchmark.group = f"{workload.name}; threads: {threads}"
        benchmark(calls[name])
