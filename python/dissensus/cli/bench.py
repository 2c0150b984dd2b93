"""`dissensus bench`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from rich.table import Table

    from dissensus.bench.results import Run


class Suite(StrEnum):
    QUICK = "quick"
    TARGETS = "targets"
    WIDE = "wide"


class Device(StrEnum):
    CPU = "cpu"
    CUDA = "cuda"


def bench(
    json: Annotated[bool, typer.Option("--json", help="Print every figure as JSON.")] = False,
    compare: Annotated[
        Path | None, typer.Option(metavar="OLD.json", help="Show the change since that run.")
    ] = None,
    suite: Annotated[
        Suite, typer.Option(help="quick takes under a minute; the others take several.")
    ] = Suite.QUICK,
    only: Annotated[
        str, typer.Option(metavar="TEXT", help="Run the workloads whose name holds this text.")
    ] = "",
    device: Annotated[
        Device, typer.Option(help="cuda times the GPU kernels beside CuPy and PyTorch.")
    ] = Device.CPU,
) -> None:
    """Time each kernel beside NumPy and any installed peer."""
    import msgspec
    from rich.console import Console
    from rich.progress import track

    from dissensus import _core
    from dissensus.bench.measure import run
    from dissensus.bench.results import load_run
    from dissensus.bench.workloads import GPU_SUITES, SUITES
    from dissensus.errors import InputError

    old = load_run(compare) if compare else None
    suites = SUITES if device == Device.CPU else GPU_SUITES
    workloads = [workload for workload in suites[suite] if only in workload.name]
    if not workloads:
        raise InputError(f"no workload of the {suite} suite has {only!r} in its name")
    errors = Console(stderr=True)
    # A bar that redraws itself would take time from the calls being timed.
    shown = track(
        workloads,
        "Timing",
        auto_refresh=False,
        console=errors,
        transient=True,
        disable=not errors.is_terminal,
    )
    rounds = 3 if suite == Suite.QUICK else 5
    if device == Device.CPU:
        new = run(shown, rounds, sorted({1, _core.available_threads()}))
    else:
        from dissensus.bench import cuda

        new = cuda.run(shown, rounds)

    if json:
        sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(new)) + b"\n")
    if old or not json:
        console = Console(stderr=json, highlight=False, markup=False)
        if not console.is_terminal:
            console.width = 200
        console.print(f"{new.cpu}, {new.level}. {_bandwidth(new)}.\n")
        console.print(_table(new, old))


def _bandwidth(run: "Run") -> str:
    if run.on_gpu:
        return f"A copy reads and writes {run.bytes_per_second[0] / 1e9:.0f} GB/s"
    speeds = (f"{rate / 1e9:.1f} GB/s on {n}" for n, rate in run.bytes_per_second.items())
    return f"Memory reads, by threads: {', '.join(speeds)}"


def _table(new: "Run", old: "Run | None") -> "Table":
    from rich.table import Column, Table

    from dissensus.bench.results import duration

    plain = "CuPy" if new.on_gpu else "NumPy"
    headers = ["Threads", "Time", f"vs {plain}", "vs best peer", "Error", "Memory"]
    headers += ["vs old"] if old else []
    columns = [Column(header, justify="right", no_wrap=True) for header in headers]
    table = Table("Workload", *columns, box=None, pad_edge=False, collapse_padding=True)
    before = {(r.workload, r.threads): r.seconds for r in old.results} if old else {}
    for result in new.results:
        best, earlier = result.best_peer, before.get((result.workload, result.threads))
        table.add_row(
            result.workload,
            str(result.threads or "GPU"),
            duration(result.seconds),
            f"{result.speedup(plain):.1f}x" if plain in result.peers else "",
            f"{best} {result.speedup(best):.1f}x" if best else "",
            "" if result.error is None else f"{result.error:.1g}",
            "" if result.bandwidth_share is None else f"{result.bandwidth_share:.0%}",
            *([f"{earlier / result.seconds:.2f}x"] if earlier else []),
        )
    return table
