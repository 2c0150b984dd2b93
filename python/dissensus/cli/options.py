"""The arguments that several commands share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from sys import stderr
from typing import Annotated, Any

import typer


def _reading(flag: str, help: str, metavar: str = "FIELD") -> Any:
    return typer.Option(flag, help=help, metavar=metavar)


Paths = Annotated[
    list[str],
    typer.Argument(
        metavar="PATH...", help="Log files, folders, globs, URLs, or - for standard input."
    ),
]
EncoderName = Annotated[
    str | None,
    typer.Option(
        "--encoder",
        metavar="NAME",
        help="A sentence-transformers model, by name or folder, in place of the built-in encoder.",
    ),
]
Format = Annotated[
    str | None,
    _reading(
        "--format",
        "Read as dissensus, openai, anthropic, autogen, ag2, langchain, crewai, sharegpt, "
        "inspect, otel, csv or parquet. By default the content decides.",
        "NAME",
    ),
]
TurnsField = Annotated[str | None, _reading("--turns", "The list of turns, such as run.steps.")]
SpeakerField = Annotated[str | None, _reading("--speaker", "Who spoke, in each turn.")]
TextField = Annotated[str | None, _reading("--text", "What was said, in each turn.")]
SessionField = Annotated[str | None, _reading("--session", "The id of the session.")]
Nli = Annotated[
    bool,
    typer.Option("--nli", help="Let a model match claims that the rules cannot (semantic extra)."),
]
NliModel = Annotated[
    str | None, typer.Option(metavar="NAME", help="As --nli, with this cross-encoder.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, an object a line.")]
LedgerPath = Annotated[
    Path,
    typer.Option("--ledger", envvar="DISSENSUS_LEDGER", metavar="FILE", help="The ledger file."),
]
DEFAULT_LEDGER = Path("dissensus.db")


@contextmanager
def progress_bar(total_bytes: int | None) -> Iterator[Callable[[int], object]]:
    """Yield a function that is told of bytes read. The bar shows only on a terminal."""
    if not stderr.isatty():
        yield lambda count: None
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.SpinnerColumn(),
        progress.BarColumn(),
        progress.DownloadColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=total_bytes)
        yield lambda count: bar.advance(task, count)
