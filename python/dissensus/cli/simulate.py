"""`dissensus simulate`: one command for each protocol that has built-in agents."""

import typer

from dissensus.cli.population import synthesis
from dissensus.cli.resonance import resonance

simulate = typer.Typer(no_args_is_help=True, help="Run a protocol on simulated agents.")
simulate.command()(synthesis)
simulate.command()(resonance)
