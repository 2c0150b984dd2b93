"""`dissensus evaluate`."""

from contextlib import ExitStack
from enum import StrEnum
from typing import Annotated

import typer

from dissensus.cli import options

UNREADABLE_INPUT = 1
FAIL_ON_MATCHED = 3


class Finding(StrEnum):
    STUCK = "stuck"
    UNKNOWN = "unknown"
    DEADLOCKED = "deadlocked"
    NO_CONTENT = "no_content"


def evaluate(
    paths: options.Paths,
    out: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Write a row per session: .parquet, .jsonl or .csv."),
    ] = None,
    fail_on: Annotated[
        list[Finding] | None,
        typer.Option(help="Exit with status 3 if any session is like this. May be repeated."),
    ] = None,
    nli: options.Nli = False,
    nli_model: options.NliModel = None,
    threads: Annotated[int | None, typer.Option(min=1, help="By default, every core.")] = None,
    format: options.Format = None,
    turns: options.TurnsField = None,
    speaker: options.SpeakerField = None,
    text: options.TextField = None,
    session: options.SessionField = None,
) -> None:
    """Find the recorded sessions that went round in circles, and those that really agreed."""
    from dissensus.analysis.evaluate import Consumer, evaluate_batches
    from dissensus.analysis.outputs import refuse_overwrite, writing
    from dissensus.analysis.rows import Settings
    from dissensus.cli.summary import Summary
    from dissensus.logs import Layout
    from dissensus.logs.sources import find_sources

    layout = Layout(format=format, turns=turns, speaker=speaker, text=text, session=session)
    sources = find_sources(paths)
    settings = Settings(layout=layout, nli=nli_model or nli, threads=threads)
    summary = Summary()
    consumers: list[Consumer] = [summary.add]

    with ExitStack() as stack:
        if out is not None:
            refuse_overwrite(out, sources)
            write = stack.enter_context(writing(out))
            consumers.append(lambda batch: write(batch.rows))
        total = sum(source.length for source in sources) or None
        progress = stack.enter_context(options.progress_bar(total))
        for batch in evaluate_batches(sources, settings, progress):
            for consume in consumers:
                consume(batch)

    summary.show(out)
    if any(summary.counts[finding] for finding in fail_on or ()):
        raise typer.Exit(FAIL_ON_MATCHED)
    if summary.counts["error"]:
        raise typer.Exit(UNREADABLE_INPUT)
