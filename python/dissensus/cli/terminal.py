"""How every command prints, and the status that it ends with."""

import sys
from collections.abc import Iterable, Sequence

import typer

UNREADABLE_INPUT = 1
USAGE_ERROR = 2
FAIL_ON_MATCHED = 3


def say(text: str, *, err: bool = False) -> None:
    """Print users' text as text: no escape code or direction mark reaches the terminal."""
    shown = "".join(c if c.isprintable() else "?" for c in text)
    encoding = (sys.stderr if err else sys.stdout).encoding
    typer.echo(shown.encode(encoding, "replace").decode(encoding), err=err)


def heading(text: str, *, err: bool = False) -> None:
    typer.secho(text, bold=True, err=err)


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or f'{noun}s'}"


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns that are never wrapped or cut, so that a pipe gets every cell whole."""
    lines = [header, *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        say("  ".join(map(str.ljust, line, widths)).rstrip())


def say_json(value: object) -> None:
    """One line of JSON."""
    import msgspec

    typer.echo(msgspec.json.encode(value))
