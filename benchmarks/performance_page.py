"""Measures every kernel, or those named, and rewrites their rows in docs/performance.md.

python -m benchmarks.performance_page [KERNEL...]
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

# These wait for memory, as their peers do, so that close results take more rounds to settle.
ROUNDS = dict.fromkeys(["cosine", "cosine_matrix", "disagreement", "project"], 11)


def at_both_levels(workloads, bandwidth):
    """Each result, and the same with our level forced to AVX2, if this CPU has that."""
    for workload in workloads:
        contest, rounds = Contest(workload), ROUNDS.get(workload.kernel, 3)
        for result in measure(contest, rounds, bandwidth):
            level = _core.level()
            _core.use_level("avx2" if "avx2" in _core.supported_levels() else level)
            with contest.calls(result.threads) as calls:
                seconds = best_times({OURS: calls[OURS]}, rounds)[OURS]
            _core.use_level(level)
            yield result, replace(result, seconds=seconds)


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


def draw(rows):
    best = {row[0]: row[-2].split() for row in reversed(rows) if row[1] == "1"}
    speedups = [float(speedup.removesuffix("x")) for _, speedup in best.values()]
    figure, axes = plt.subplots(figsize=(9, 5), layout="constrained")
    colours = ["#2a6f97" if speedup >= 1 else "#c8553d" for speedup in speedups]
    axes.barh(list(best), [s - 1 for s in speedups], 0.6, 1, color=colours)
    for row, ((peer, _), speedup) in enumerate(zip(best.values(), speedups, strict=True)):
        axes.text(max(1, speedup) * 1.1, row, f"{ratio(speedup)} {peer}", va="center")
    axes.set(xscale="log", xlim=(0.25, 4000), xlabel="Speed-up over the best peer, on one thread")
    axes.set_xticks([1, 10, 100, 1000], ["1x", "10x", "100x", "1000x"])
    axes.axvline(1, color="#555", linewidth=0.8)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.tick_params(left=False)
    figure.savefig(PAGE.with_suffix(".png"), dpi=100)


def section(name):
    return re.search(rf"(?s)(?<=<!-- {name} -->\n).*?(?=\n<!-- end -->)", PAGE.read_text())


def rewrite(name, body):
    old = section(name)
    PAGE.write_text(f"{old.string[: old.start()]}\n{body}\n{old.string[old.end() :]}")


def update_table(name, workloads, measured):
    """Gives the table's rows. Workloads that were not measured keep the ones they had."""
    header, rule, *old = (line[2:-2].split(" | ") for line in section(name)[0].strip().split("\n"))
    rows = []
    for workload in workloads:
        new = [row for row in measured if row[0] == workload.name]
        rows += new or [row for row in old if row[0] == workload.name]
    rewrite(name, "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows]))
    return rows


def main(kernels):
    empty = run([], 0, sorted({1, _core.available_threads()}))
    rewrite("machine", machine(empty))

    def measured(workloads, threads):
        chosen = [workload for workload in workloads if not kernels or workload.kernel in kernels]
        return at_both_levels(chosen, {n: empty.bytes_per_second[n] for n in threads})

    targets = [*TARGETS, REAL_TURNS]
    rows = list(target_rows(measured(targets, empty.bytes_per_second)))
    draw(update_table("targets", targets, rows))
    update_table("wide", WIDE, list(wide_rows(measured(WIDE, [1]))))


if __name__ == "__main__":
    main(sys.argv[1:])
