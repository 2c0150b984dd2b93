"""`dissensus simulate`: one command for each protocol that has built-in agents."""

import typer

simulate = typer.Typer(no_args_is_help=True, help="Run a protocol on simulated agents.")
