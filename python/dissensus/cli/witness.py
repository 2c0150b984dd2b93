"""`dissensus witness`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dissensus.cli.options import DEFAULT_LEDGER, AsJson, EncoderName, LedgerPath
from dissensus.cli.terminal import counted, say, say_json, say_table
from dissensus.errors import InputError

if TYPE_CHECKING:
    from dissensus.protocols.synthesis import Position, SynthesisSession
    from dissensus.protocols.synthesis.state import Selah
    from dissensus.store.ledger import Ledger
    from dissensus.store.synthesis import SynthesisStore

witness = typer.Typer(help="List and decide the synthesis tasks that wait for a person.")

TaskId = Annotated[str, typer.Argument(metavar="ID", help="The task.")]
Name = Annotated[str, typer.Option("--as", metavar="NAME", prompt="Your name", help="Who you are.")]
Limit = Annotated[int, typer.Option(min=1, help="How many to list, longest wait first.")]
_LISTED = 20


@contextmanager
def _opened(path: Path, encoder: str | None = None) -> Iterator[tuple["SynthesisStore", "Ledger"]]:
    from dissensus.store.ledger import Ledger
    from dissensus.store.synthesis import SynthesisStore
    from dissensus.text.encoders import load_encoder

    with Ledger(path, create=False) as ledger:
        yield SynthesisStore(ledger, load_encoder(encoder) if encoder else None), ledger


@witness.callback(invoke_without_command=True)
def by_default(context: typer.Context, path: LedgerPath = DEFAULT_LEDGER) -> None:
    if not context.invoked_subcommand:
        list_waiting(path=path)
    elif (source := context.get_parameter_source("path")) and source.name == "COMMANDLINE":
        raise InputError(f"put --ledger after {context.invoked_subcommand}")


@witness.command("list")
def list_waiting(
    limit: Limit = _LISTED, as_json: AsJson = False, path: LedgerPath = DEFAULT_LEDGER
) -> None:
    """List the tasks that wait for a witness. This is the default."""
    with _opened(path) as (store, _):
        ids = store.waiting()
        states = {id: store.load(id).state for id in ids[:limit]}
    rows = [(id, s.selah.cause, _votes(s.selah), s.task) for id, s in states.items() if s.selah]
    if as_json:
        for id, state in states.items():
            say_json({"id": id, "task": state.task, "turn": state.turn, "selah": state.selah})
    elif rows:
        say_table(["Id", "Cause", "Votes", "Task"], [(*r[:3], _line(r[3])) for r in rows])
        if len(ids) > limit:
            say(f"and {len(ids) - limit:,} more")
    else:
        say("No task waits for a witness.")


@witness.command()
def show(
    id: TaskId,
    precedents: Annotated[
        int, typer.Option(min=0, metavar="N", help="Add the nearest earlier consensuses.")
    ] = 0,
    path: LedgerPath = DEFAULT_LEDGER,
) -> None:
    """Print a task with its entropy history and positions."""
    from dissensus.store.lattice import Lattice

    with _opened(path) as (store, ledger):
        session = store.load(id)
        _describe(id, session)
        if precedents and (candidate := session.state.candidate):
            near = Lattice(ledger).nearest(candidate, session.state.encoder, precedents + 1)
            rows = [
                (p.id, f"{p.similarity:.2f}", p.consensus.outcome, _line(p.consensus.task))
                for p in near
                if p.id != id
            ]
            say("")
            say_table(["Precedent", "Cosine", "Outcome", "Task"], rows[:precedents])


@witness.command()
def decide(
    id: TaskId,
    action: Annotated[
        str | None,
        typer.Argument(
            help="adjust, accept_synthesis, accept_proposer, accept_opposer, amend or "
            "reject_round. Without it, the task is shown and you are asked."
        ),
    ] = None,
    *,
    name: Name,
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help="Why.")] = None,
    position: Annotated[
        str | None,
        typer.Option(
            metavar="TEXT",
            help="The amendment, or what to adjust toward. For vectors, a JSON list or .npy file.",
        ),
    ] = None,
    panel: Annotated[bool, typer.Option("--panel", help="Put the task to a panel.")] = False,
    turn: Annotated[
        int | None, typer.Option(help="The turn that you were shown. A later one is refused.")
    ] = None,
    encoder: EncoderName = None,
    path: LedgerPath = DEFAULT_LEDGER,
) -> None:
    """Decide a waiting task, or vote on its panel."""
    from dissensus.protocols.synthesis import Action, Decision

    with _opened(path, encoder) as (store, _):
        store.waiting()
        session = store.load(id)
        request = session.request
        if not request.selah:
            raise InputError(f"{id!r} does not wait for a witness: its stage is {request.need}")
        if not action:
            _describe(id, session)
            action = typer.prompt("Action")
            if action.strip().lower() == Action.AMEND and position is None:
                position = typer.prompt("Amendment")
        if (action := action.strip().lower().replace("-", "_")) not in request.actions:
            raise InputError(
                f"{action!r} is not possible: choose from {', '.join(request.actions)}"
            )
        given = position if position is None or session.state.encoder else _vector(position)
        decision = Decision(
            name, Action(action), reason or typer.prompt("Reason"), given, None, panel
        )
        standing = store.standing(name, session.state.topic)
        session = store.send(id, decision, turn=request.turn if turn is None else turn)
    if standing.why:
        say(f"{name} decides on a panel only: {standing.why}.")
    _say_status(id, session)


@witness.command()
def flag(
    id: TaskId,
    name: Name,
    reason: Annotated[str, typer.Option(metavar="TEXT", prompt=True, help="What is wrong.")],
    path: LedgerPath = DEFAULT_LEDGER,
) -> None:
    """Call a witness to a finished round or a result."""
    from dissensus.protocols.synthesis import Flag

    with _opened(path) as (store, _):
        _say_status(id, store.send(id, Flag(name, reason), turn=store.load(id).state.turn))


@witness.command()
def records(as_json: AsJson = False, path: LedgerPath = DEFAULT_LEDGER) -> None:
    """Print each witness's last 90 days, with any sign of bias."""
    from msgspec.structs import asdict

    from dissensus.protocols.synthesis.witnesses import ONE_WAY
    from dissensus.store.accounts import read_witnesses

    with _opened(path) as (_, ledger):
        known, now = read_witnesses(ledger), ledger.clock().timestamp()
    rows = []
    for name in sorted(known.reviews):
        one, lean = known.standing(name, now), known.lean(name)
        notes = [one.why] if one.why else []
        notes += [f"panels only on {topic}" for topic in one.crowded_topics]
        if lean is not None and lean > ONE_WAY:
            notes.append(f"steps point one way (mean cosine {lean:.2f})")
        counts = one.resolutions, one.overturns, one.today
        rows.append((one.name, f"{one.reputation:.2f}", *counts, one.seat, "; ".join(notes)))
        if as_json:
            say_json({**asdict(one), "lean": lean})
    if not as_json:
        say_table(
            ["Witness", "Reputation", "Reviews", "Overturned", "Today", "Seat", "Notes"], rows
        )


def _describe(id: str, session: "SynthesisSession") -> None:
    state, request = session.state, session.request
    _say_text(f"Task {id}, turn {state.turn}", state.task)
    if state.principles:
        _say_text("Principles", "\n".join(state.principles))
    if state.rounds:
        history = ", ".join(f"{played.entropy:.2f}" for played in state.rounds)
        _say_text("Entropy", f"{history} (deadlock above {state.thresholds.deadlock:g})")
    for title, position in [
        (f"Proposer ({state.roles.proposer})", state.proposal),
        (f"Opposer ({state.roles.opposer})", state.opposition),
        (f"Synthesizer ({state.roles.synthesizer})", state.synthesis),
        ("Consensus", state.result and state.result.consensus),
    ]:
        if position:
            _say_text(title, position.text or _placed(position, state.center))
    for selah in (*state.breaks, *filter(None, [state.selah])):
        votes = [f"{vote.witness}, {vote.action}: {vote.reason}" for vote in selah.votes]
        _say_text(f"Selah: {selah.cause}", "\n".join([selah.detail, *votes]))
    _say_status(id, session)
    if request.actions:
        say(f"Choose from {', '.join(request.actions)}.")


def _say_status(id: str, session: "SynthesisSession") -> None:
    if result := session.result:
        realigned = " Its vector was brought back into the cone." * result.realigned
        say(f"{id} is {result.outcome}, with confidence {result.confidence:.2f}.{realigned}")
    elif (selah := session.state.selah) and selah.seats > 1:
        say(f"{id} waits for {counted(selah.seats - len(selah.votes), 'more vote')}.")
    else:
        say(f"{id} waits for {'a witness' if selah else f'its next {session.state.stage}'}.")


def _say_text(title: str, text: str) -> None:
    """Indented, so that no agent's words can pass for a heading."""
    say(title)
    for line in text.splitlines():
        say(f"    {line}")


def _placed(position: "Position", center: "Position") -> str:
    from dissensus.kernels import cosine

    return f"a vector with a cosine of {cosine(position.vector, center.vector):.2f} to the centre"


def _votes(selah: "Selah") -> str:
    return f"{len(selah.votes)} of {selah.seats}"


def _line(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= 60 else f"{line[:57]}..."


def _vector(given: str) -> object:
    import msgspec
    import numpy as np

    try:
        return np.load(given) if given.endswith(".npy") else msgspec.json.decode(given)
    except (msgspec.DecodeError, ValueError, EOFError, RecursionError) as error:
        raise InputError(f"--position must be a JSON list or a .npy file here: {error}") from None
