"""`dissensus simulate synthesis`."""

from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from dissensus.cli.options import AsJson
from dissensus.cli.terminal import counted, say, say_json, say_table

if TYPE_CHECKING:
    from dissensus.analysis.population import Report


def synthesis(
    tasks: Annotated[int, typer.Option(min=1, max=10**6, help="Tasks to run.")] = 500,
    agents: Annotated[int, typer.Option(min=3, max=10**4, help="Agents in the lottery.")] = 20,
    witnesses: Annotated[
        int, typer.Option(min=0, max=100, help="With none, deadlocked tasks are left waiting.")
    ] = 3,
    dim: Annotated[int, typer.Option(min=2, max=4096, help="Dimensions of a vector.")] = 256,
    grant: Annotated[
        int | None,
        typer.Option(
            min=0,
            max=10**9,
            help="Each agent's nutrients; a stake is 300. By default, it grows with the tasks.",
        ),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same run.")] = 0,
    ledger: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Keep the run in this new ledger.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw it as PNG, SVG or PDF (plot extra).")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run a population of vector agents through many synthesis tasks."""
    from dissensus.analysis.population import simulate
    from dissensus.analysis.population_plot import plotting

    with plotting(plot) if plot else nullcontext() as draw, TemporaryDirectory() as scratch:
        report = simulate(
            ledger or Path(scratch, "simulated.db"),
            tasks=tasks,
            agents=agents,
            witnesses=witnesses,
            dim=dim,
            grant=grant,
            seed=seed,
        )
        if draw:
            draw(report)
    if as_json:
        say_json(report)
        return
    _summarise(report)
    if written := [str(path) for path in (ledger, plot) if path]:
        say("")
        say(f"Wrote {' and '.join(written)}")


def _summarise(report: "Report") -> None:
    from dissensus.analysis.population import spread

    meanings = {"waiting": "waiting for a witness", "refused": "refused for want of a stake"}
    say(f"{counted(sum(report.outcomes.values()), 'task')}, {len(report.balances):,} agents")
    for outcome, count in report.outcomes.items():
        say(f"  {count:,} {meanings.get(outcome, outcome)}")
    say(f"{counted(report.breaks, 'Selah break')}, {report.panels:,} before a panel")
    if report.entropy_by_round:
        say("Mean entropy by round: " + " ".join(f"{e:.2f}" for e in report.entropy_by_round))

    roles = zip(*report.reputations.values(), strict=True)
    spreads = {
        "balance": spread(list(report.balances.values())),
        "confidence": report.confidence,
        **{
            f"reputation as {role}": spread(values)
            for role, values in zip(("proposer", "opposer", "synthesizer"), roles, strict=True)
        },
    }
    say("")
    say_table(
        ["", "Least", "Median", "Most"],
        [
            (name, *(f"{value:,.{0 if name == 'balance' else 2}f}" for value in values))
            for name, values in spreads.items()
            if values
        ],
    )
    say("")
    say(f"Gini coefficient of balances: {report.gini:.2f}")
    say(
        f"{report.granted:,} nutrients = {sum(report.balances.values()):,} agents + "
        f"{report.witness_pay:,} witnesses + {report.reserve:,} reserve + {report.fees:,} fees + "
        f"{report.escrow:,} staked"
    )
