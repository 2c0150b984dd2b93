"""`dissensus run`."""

from pathlib import Path
from typing import Annotated

import typer

from dissensus.cli import options
from dissensus.cli.running import Settings, carry_out, show, with_settings
from dissensus.errors import InputError

run = typer.Typer(no_args_is_help=True, help="Run a protocol with language models (llm extra).")

Problem = Annotated[str, typer.Argument(metavar="PROBLEM", help="What the models are to work on.")]
Model = Annotated[str, typer.Option(metavar="NAME", help="The model, as the server knows it.")]
RoleModels = Annotated[
    list[str] | None,
    typer.Option(metavar="ROLE=NAME", help="Another model for one role. Repeatable."),
]
Record = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Where to record. If this run is there already, it resumes."),
]
Recorded = Annotated[Path, typer.Argument(metavar="FILE", help="The recording of a run.")]


@run.command()
@with_settings
def verify(
    problem: Problem,
    model: Model,
    settings: Settings,
    role_model: RoleModels = None,
    record: Record = None,
    quorum: Annotated[int, typer.Option(help="Of the five paths, how many must agree.")] = 3,
    min_confidence: Annotated[
        float | None, typer.Option(help="A guardrail: veto a lower mean confidence.")
    ] = None,
    stop_early: Annotated[
        bool,
        typer.Option("--stop-early", help="Ask no more once the outcome cannot change."),
    ] = False,
) -> None:
    """Ask five isolated paths, and answer only if a quorum agrees."""
    from dissensus.agents import Verify

    plan = Verify(
        problem,
        model,
        _models(role_model),
        quorum=quorum,
        min_confidence=min_confidence,
        stop_early=stop_early,
    )
    carry_out(plan, record, settings)


@run.command()
@with_settings
def resume(record: Recorded, settings: Settings) -> None:
    """Go on with a run, without paying again for the calls that finished."""
    from dissensus.agents import recorded_plan

    carry_out(recorded_plan(record), record, settings)


@run.command()
def replay(record: Recorded, as_json: options.AsJson = False) -> None:
    """Put a run's replies through its protocol again, offline, and check the result."""
    from dissensus import agents

    show(agents.replay(record), record, as_json)


def _models(pairs: list[str] | None) -> dict[str, str]:
    models: dict[str, str] = {}
    for pair in pairs or ():
        role, _, model = pair.partition("=")
        role = role.strip().lower().replace(" ", "_").replace("-", "_")
        if not model:
            raise InputError(f"--role-model takes ROLE=NAME, not {pair!r}")
        if models.setdefault(role, model) != model:
            raise InputError(f"--role-model gives the {role} two models")
    return models
