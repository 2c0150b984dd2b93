"""Measures every kernel workload, and rewrites the tables and the chart of docs/performance.md.

python -m benchmarks.performance_page [targets] [wide]
"""

import re
import sys
from pathlib import Path

import matplotlib.pyplot as plt
from msgspec.structs import replace

from benchmarks.real_turns import REAL_TURNS
from dissensus import _core
from dissensus.bench.contest import OURS, Contest
from dissensus.bench.measure import best_times, measure, run
from dissensus.bench.results import duration
from dissensus.bench.workloads import TARGETS, WIDE

PAGE = Path(__file__).parent.parent / "docs" / "performance.md"
ROUNDS = 3


def at_both_levels(workloads, bandwidth):
    """Each result, and the same with our level forced to AVX2, if this CPU has that."""
    for workload in workloads:
        contest = Contest(workload)
        for result in measure(contest, ROUNDS, bandwidth):
            level = _core.level()
            _core.use_level("avx2" if "avx2" in _core.supported_levels() else level)
            with contest.calls(result.threads) as calls:
                seconds = best_times({OURS: calls[OURS]}, ROUNDS)[OURS]
            _core.use_level(level)
            yield result, replace(result, seconds=seconds)


def table(header, rows):
    rule = ["---", *["--:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])


def ratio(value):
    return f"{value:.2f}x" if value < 10 else f"{value:.0f}x"


def machine(measured):
    versions = ", ".join(f"{name} {version}" for name, version in measured.versions.items())
    rates = (f"{rate / 1e9:.1f} GB/s on {n}" for n, rate in measured.bytes_per_second.items())
    return (
        f"- CPU: {measured.cpu}, at the `{measured.level}` level.\n"
        f"- Memory reads, by number of threads: {', '.join(rates)}.\n- Versions: {versions}."
    )


def target_rows(pairs):
    for r, avx2 in pairs:
        aims = []
        for peer, aim in r.targets.items():
            verdict = ", **missed**" if r.speedup(peer) < aim else ""
            aims.append(f"{peer} {ratio(r.speedup(peer))} ({aim:.3g}x{verdict})")
        best = f"{r.best_peer} {ratio(r.speedup(r.best_peer))}"
        share = "" if r.bandwidth_share is None else f"{r.bandwidth_share:.0%}"
        forced = ", ".join(ratio(avx2.speedup(peer)) for peer in r.targets)
        yield r.workload, str(r.threads), duration(r.seconds), ", ".join(aims), forced, best, share


def over_best_peer(result):
    speedup = result.speedup(result.best_peer)
    return f"**{ratio(speedup)}**" if speedup < 0.95 else ratio(speedup)


def wide_rows(pairs):
    for r, avx2 in pairs:
        cells = (
            "" if peer not in r.peers else ratio(r.speedup(peer)) for peer in ("NumPy", "Numba")
        )
        best = f"{r.best_peer} {over_best_peer(r)}"
        yield r.workload, duration(r.seconds), *cells, best, over_best_peer(avx2)


def draw(results):
    results = [r for r in results if r.threads == 1][::-1]
    speedups = [r.speedup(r.best_peer) for r in results]
    figure, axes = plt.subplots(figsize=(9, 5), layout="constrained")
    colours = ["#2a6f97" if speedup >= 1 else "#c8553d" for speedup in speedups]
    axes.barh([r.workload for r in results], [s - 1 for s in speedups], 0.6, 1, color=colours)
    for row, (r, speedup) in enumerate(zip(results, speedups, strict=True)):
        axes.text(max(1, speedup) * 1.1, row, f"{ratio(speedup)} {r.best_peer}", va="center")
    axes.set(xscale="log", xlim=(0.25, 4000), xlabel="Speed-up over the best peer, on one thread")
    axes.set_xticks([1, 10, 100, 1000], ["1x", "10x", "100x", "1000x"])
    axes.axvline(1, color="#555", linewidth=0.8)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.tick_params(left=False)
    figure.savefig(PAGE.with_suffix(".png"), dpi=100)


def rewrite(name, body):
    pattern = rf"(?s)(<!-- {name} -->\n).*?(\n<!-- end -->)"
    PAGE.write_text(re.sub(pattern, rf"\1\n{body}\n\2", PAGE.read_text()))


def main(sections):
    empty = run([], ROUNDS, sorted({1, _core.available_threads()}))
    if "targets" in sections:
        pairs = list(at_both_levels([*TARGETS, REAL_TURNS], empty.bytes_per_second))
        header = ["Workload", "Threads", "Time", "Speed-up (target)", "AVX2", "Best peer", "Memory"]
        rewrite("machine", machine(empty))
        rewrite("targets", table(header, target_rows(pairs)))
        draw([result for result, _ in pairs])
    if "wide" in sections:
        pairs = at_both_levels(WIDE, {1: empty.bytes_per_second[1]})
        header = ["Workload", "Time", "NumPy", "Numba", "Best peer", "AVX2"]
        rewrite("wide", table(header, wide_rows(pairs)))


if __name__ == "__main__":
    main(sys.argv[1:] or ["targets", "wide"])
