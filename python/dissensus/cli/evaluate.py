"""`dissensus evaluate`."""

import gc
import os
import sys
from contextlib import ExitStack
from enum import StrEnum
from typing import Annotated

import typer

from dissensus.cli import options
from dissensus.cli.terminal import FAIL_ON_MATCHED, UNREADABLE_INPUT


class Finding(StrEnum):
    STUCK = "stuck"
    UNKNOWN = "unknown"
    DEADLOCKED = "deadlocked"
    NO_CONTENT = "no_content"


class Protocol(StrEnum):
    RESONANCE = "resonance"


def evaluate(
    paths: options.Paths,
    out: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="Write a row per session: a .parquet, .jsonl or .csv file, or DIR/ for Parquet "
            "parts that a second run resumes.",
        ),
    ] = None,
    report: Annotated[
        str | None,
        typer.Option(metavar="FILE.html", help="Write a page that shows the worst sessions."),
    ] = None,
    fail_on: Annotated[
        list[Finding] | None,
        typer.Option(help="Exit with status 3 if any session is like this. May be repeated."),
    ] = None,
    protocol: Annotated[
        Protocol | None,
        typer.Option(
            help="Also say how this protocol would have run the sessions that have rounds."
        ),
    ] = None,
    encoder: options.EncoderName = None,
    profile: Annotated[
        str | None, typer.Option(metavar="FILE", help="Thresholds from dissensus calibrate.")
    ] = None,
    codebook: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="Take symbols from this codebook, which is created or extended, and list the "
            "ideas that recur across sessions.",
        ),
    ] = None,
    nli: options.Nli = False,
    nli_model: options.NliModel = None,
    threads: Annotated[int | None, typer.Option(min=1, help="By default, every core.")] = None,
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Run on the Dask cluster with this scheduler."),
    ] = None,
    format: options.Format = None,
    turns: options.TurnsField = None,
    speaker: options.SpeakerField = None,
    text: options.TextField = None,
    session: options.SessionField = None,
) -> None:
    """Find the sessions that got stuck, and those that agreed."""
    if not (encoder or nli or nli_model):
        # Nothing here multiplies matrices, yet NumPy's BLAS threads would spin as it loads.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from dissensus.analysis.evaluate import Consumer
    from dissensus.analysis.ideas import Ideas
    from dissensus.analysis.outputs import refuse_clashes
    from dissensus.analysis.rows import Settings
    from dissensus.analysis.runs import run
    from dissensus.cli.summary import Summary
    from dissensus.logs import Layout
    from dissensus.logs.sources import find_sources
    from dissensus.text.encoders import load_encoder

    _leave_pandas_unloaded()
    gc.set_threshold(100_000)  # Sessions hold no cycles; looking for some took a fifth of a run.
    layout = Layout(format=format, turns=turns, speaker=speaker, text=text, session=session)
    sources = find_sources(paths)
    refuse_clashes(sources, out=out, report=report, codebook=codebook, profile=profile)
    settings = Settings(
        layout=layout,
        encoder=load_encoder(encoder) if encoder else None,
        profile=profile,
        nli=nli_model or nli,
        threads=threads,
        protocol=protocol.value if protocol else None,
    )
    ideas = Ideas(codebook, settings) if codebook else None
    summary = Summary(ideas)
    consumers: list[Consumer] = [summary.add]

    with ExitStack() as stack:
        if report is not None:
            from dissensus.analysis.report import reporting

            consumers.append(stack.enter_context(reporting(report, sources, settings)))
        total_bytes = sum(source.length for source in sources)
        run(
            sources,
            settings,
            consumers,
            out=out,
            scheduler=scheduler,
            ideas=ideas,
            progress=stack.enter_context(options.progress_bar(total_bytes or None)),
        )

    summary.show(out, report)
    if any(summary.counts[finding] for finding in fail_on or ()):
        raise typer.Exit(FAIL_ON_MATCHED)
    if summary.counts["error"]:
        raise typer.Exit(UNREADABLE_INPUT)


def _leave_pandas_unloaded() -> None:
    """PyArrow imports pandas, once, to see if a list is a Series: a third of a small run's time."""
    import pyarrow as pa

    class Refusal:
        def find_spec(self, name: str, *_: object) -> None:
            if name == "pandas":
                raise ImportError(name)

    sys.meta_path.insert(0, refusal := Refusal())
    pa.array([0])
    sys.meta_path.remove(refusal)
