"""The list of commands, and the one place where errors become messages.

Command modules import the library inside their functions, which keeps `--help` quick.
"""

import sys

import typer

from dissensus.cli.bench import bench
from dissensus.cli.calibrate import calibrate
from dissensus.cli.evaluate import evaluate
from dissensus.cli.finance import finance
from dissensus.cli.harden import harden
from dissensus.cli.info import info
from dissensus.cli.ledger import ledger
from dissensus.cli.mcp import mcp
from dissensus.cli.run import run
from dissensus.cli.serve import serve
from dissensus.cli.simulate import simulate
from dissensus.cli.terminal import USAGE_ERROR
from dissensus.cli.verify import verify
from dissensus.cli.witness import witness
from dissensus.errors import DissensusError

# Help is plain, since loading Rich to draw it would double the time that it takes.
app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(evaluate)
app.command()(calibrate)
app.command()(verify)
app.add_typer(run, name="run")
app.add_typer(harden, name="harden")
app.add_typer(finance, name="finance")
app.add_typer(witness, name="witness")
app.add_typer(ledger, name="ledger")
app.add_typer(simulate, name="simulate")
app.command()(serve)
app.command()(mcp)
app.command()(bench)
app.command()(info)


@app.callback()
def dissensus() -> None:
    """Tell whether a group of AI agents is stuck, and whether it really agreed."""


def main() -> None:
    try:
        app()
    except (DissensusError, OSError) as error:
        print(f"dissensus: {error}", file=sys.stderr)
        sys.exit(USAGE_ERROR)
