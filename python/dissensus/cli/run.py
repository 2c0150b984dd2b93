"""`dissensus run`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from dissensus.cli import harden as decisions
from dissensus.cli import options
from dissensus.cli.finance import Evidence, read_evidence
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


class Groups(StrEnum):
    ONE = "1"
    THREE = "3"
    AUTO = "auto"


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
def synthesis(
    problem: Problem,
    model: Model,
    settings: Settings,
    role_model: RoleModels = None,
    record: Record = None,
    principle: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="Of the constitution, in place of ours. Repeatable."),
    ] = None,
    proposal: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Start from this, not from the proposer's.")
    ] = None,
    rounds: Annotated[int, typer.Option(min=1, help="After these, an average is forced.")] = 7,
    owner: Annotated[
        str | None, typer.Option(metavar="NAME", help="Whose task it is; they may not witness it.")
    ] = None,
    encoder: options.EncoderName = None,
) -> None:
    """Have a proposer, an opposer and a synthesizer argue. A deadlock pauses for a witness."""
    from dissensus.agents.synthesis import PRINCIPLES, Synthesis

    plan = Synthesis(
        problem,
        model,
        _models(role_model),
        principles=principle or PRINCIPLES,
        proposal=proposal,
        rounds=rounds,
        owner=owner,
        encoder=encoder,
    )
    carry_out(plan, record, settings)


@run.command()
@with_settings
def brainstorm(
    problem: Problem,
    model: Model,
    settings: Settings,
    role_model: RoleModels = None,
    record: Record = None,
    aspect: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="What a good idea should cover. Repeatable."),
    ] = None,
    history: Annotated[
        str, typer.Option(metavar="TEXT", help="What the Historian knows of the field.")
    ] = "",
    rounds: Annotated[int, typer.Option(help="The most for each group.")] = 20,
    groups: Annotated[
        Groups, typer.Option(help="With auto, a group that does not converge splits in three.")
    ] = Groups.ONE,
    encoder: options.EncoderName = None,
) -> None:
    """Have seven roles brainstorm under the Claustrum."""
    from dissensus.agents import Brainstorm

    count: Any = groups.value if groups == Groups.AUTO else int(groups)
    plan = Brainstorm(
        problem,
        model,
        _models(role_model),
        aspects=aspect or (),
        history=history,
        rounds=rounds,
        groups=count,
        encoder=encoder,
    )
    carry_out(plan, record, settings)


@run.command()
@with_settings
def harden(
    model: Model,
    settings: Settings,
    problem: Annotated[
        str | None, typer.Argument(metavar="PROBLEM", help="The question to decide.")
    ] = None,
    role_model: RoleModels = None,
    record: Record = None,
    proposal: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The proposal, roles and evidence.")
    ] = None,
    current_state: decisions.CurrentState = None,
    goal_state: decisions.GoalState = None,
    scope: decisions.Scope = None,
    stakes: decisions.Stakes = None,
    domain: decisions.Domain = None,
    results: Evidence = None,
) -> None:
    """Take a decision past agents, an adversary and a validator."""
    from msgspec.structs import asdict

    from dissensus.agents import Harden
    from dissensus.cli.harden_files import read_case

    if problem is None and proposal is None:
        raise InputError("give the problem, or a --proposal that states it")
    case = read_case(proposal, None)
    stated = case.proposal_with(
        problem=problem,
        current_state=current_state,
        goal_state=goal_state,
        scope=scope,
        stakes=stakes,
        domain=domain,
    )
    plan = Harden(
        model=model,
        models=_models(role_model),
        agents=case.roles_with(None),
        evidence=[*case.evidence, *read_evidence(results)],
        **asdict(stated),
    )
    carry_out(plan, record, settings)


@run.command()
@with_settings
def resume(record: Recorded, settings: Settings) -> None:
    """Go on with a run. Finished calls are not paid for again."""
    from dissensus.agents import recorded_plan

    carry_out(recorded_plan(record), record, settings)


@run.command()
def replay(record: Recorded, as_json: options.AsJson = False) -> None:
    """Put a run's replies through its protocol again, offline."""
    from dissensus import agents

    show(agents.replay(record), record, as_json)


def _models(pairs: list[str] | None) -> dict[str, str]:
    models: dict[str, str] = {}
    for pair in pairs or ():
        role, _, model = pair.partition("=")
        if not model:
            raise InputError(f"--role-model takes ROLE=NAME, not {pair!r}")
        if models.setdefault(role, model) != model:
            raise InputError(f"--role-model gives the {role} two models")
    return models
