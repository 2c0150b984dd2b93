"""`dissensus simulate resonance`."""

from typing import Annotated

import typer

from dissensus.cli import options
from dissensus.cli.terminal import say, say_json, say_table


def resonance(
    sessions: Annotated[int, typer.Option(min=2, help="Groups in each arm.")] = 2000,
    agents: Annotated[int, typer.Option(min=2, help="Agents in each group.")] = 7,
    coupling: Annotated[
        float,
        typer.Option(min=0, max=1, help="The chance of copying another agent, from round 6 on."),
    ] = 0.95,
    stubbornness: Annotated[
        float, typer.Option(min=0, max=1, help="The chance of keeping one's own idea in a Scatter.")
    ] = 0.25,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same run.")] = 0,
    as_json: options.AsJson = False,
) -> None:
    """Run copying agents with and without governance."""
    from dissensus.protocols.resonance.simulation import simulate

    found = simulate(sessions, agents, coupling, stubbornness, seed)
    if as_json:
        say_json(found)
        return
    say(f"Distinct ideas so far: the mean of {sessions:,} groups of {agents:,} agents")
    say_table(
        ("round", "coupling", "ungoverned", "governed", "in Scatter"),
        (
            (
                r.round,
                f"{r.coupling:.2f}",
                f"{r.ungoverned:.1f}",
                f"{r.governed:.1f}",
                f"{r.scattering:.0%}",
            )
            for r in found.rounds
        ),
    )
    say(f"Scattered at least once: {found.scattered}")
    say(f"Ideas gained by governance: {found.gain}")
    say(f"Leaving out the rounds of Silence and Crystallize: {found.gain_while_speaking}")
