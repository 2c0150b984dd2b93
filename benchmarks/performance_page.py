"""Measures every kernel workload, and rewrites the tables and the chart of docs/performance.md.

python -m benchmarks.performance_page
"""

import re
from pathlib import Path

import matplotlib.pyplot as plt

from benchmarks.real_turns import REAL_TURNS
from dissensus import _core
from dissensus.bench.measure import run
from dissensus.bench.results import duration
from dissensus.bench.workloads import TARGETS, WIDE

PAGE = Path(__file__).parent.parent / "docs" / "performance.md"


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


def target_rows(results):
    for r in results:
        aims = []
        for peer, aim in r.targets.items():
            verdict = ", **missed**" if r.speedup(peer) < aim else ""
            aims.append(f"{peer} {ratio(r.speedup(peer))} ({aim:.3g}x{verdict})")
        best = f"{r.best_peer} {ratio(r.speedup(r.best_peer))}"
        share = "" if r.bandwidth_share is None else f"{r.bandwidth_share:.0%}"
        yield r.workload, str(r.threads), duration(r.seconds), ", ".join(aims), best, share


def wide_rows(results):
    for r in results:
        cells = (
            "" if peer not in r.peers else ratio(r.speedup(peer)) for peer in ("NumPy", "Numba")
        )
        best = ratio(r.speedup(r.best_peer))
        best = f"**{best}**" if r.speedup(r.best_peer) < 0.95 else best
        yield r.workload, duration(r.seconds), *cells, f"{r.best_peer} {best}"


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


def main():
    targets = run([*TARGETS, REAL_TURNS], 3, sorted({1, _core.available_threads()}))
    wide = run(WIDE, 3, [1])
    draw(targets.results)
    target_header = ["Workload", "Threads", "Time", "Speed-up (target)", "Best peer", "Memory"]
    sections = {
        "machine": machine(targets),
        "targets": table(target_header, target_rows(targets.results)),
        "wide": table(["Workload", "Time", "NumPy", "Numba", "Best peer"], wide_rows(wide.results)),
    }
    text = PAGE.read_text()
    for name, body in sections.items():
        text = re.sub(rf"(?s)(<!-- {name} -->\n).*?(\n<!-- end -->)", rf"\1\n{body}\n\2", text)
    PAGE.write_text(text)


if __name__ == "__main__":
    main()
