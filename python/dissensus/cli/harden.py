"""`dissensus harden`: a decision's life, one process a step."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dissensus.cli import options
from dissensus.cli.finance import Evidence, read_evidence
from dissensus.cli.terminal import FAIL_ON_MATCHED, say, say_json, say_table
from dissensus.errors import InputError

if TYPE_CHECKING:
    from dissensus.protocols.hardening import Decision, Event, Panel
    from dissensus.store.decisions import Decisions

harden = typer.Typer(no_args_is_help=True, help="Take a decision from its proposal to its lock.")

Id = Annotated[str, typer.Argument(help="The decision's id.")]
By = Annotated[str, typer.Option(metavar="NAME", help="Who is acting.")]
Step = Annotated[
    int | None, typer.Option(help="The step that you saw. If it has moved on, you are refused.")
]
Score = Annotated[int | None, typer.Option(min=0, max=100, help="The foundation's new score.")]
Packets = Annotated[
    Path, typer.Option(metavar="FOLDER", exists=True, file_okay=False, help="Where packets go.")
]
RecordingPath = Annotated[
    Path | None, typer.Option("--recording", metavar="FILE", help="Replay the agents in this file.")
]
PanelName = Annotated[
    str | None, typer.Option("--panel", metavar="MODULE:NAME", help="A Panel in your own code.")
]
CurrentState = Annotated[str | None, typer.Option(metavar="TEXT", help="How things stand.")]
GoalState = Annotated[str | None, typer.Option(metavar="TEXT", help="How they should stand.")]
Scope = Annotated[str | None, typer.Option(metavar="TEXT", help="What is in, and what is out.")]
Stakes = Annotated[str | None, typer.Option(metavar="TEXT", help="Why it is worth deciding.")]
Domain = Annotated[
    str | None, typer.Option(metavar="NAME", help="Sets the floor: finance, defi, general...")
]
_HERE = Path()


class Format(StrEnum):
    MARKDOWN = "markdown"
    JSON = "json"
    YAML = "yaml"


@harden.command()
def start(
    problem: Annotated[str | None, typer.Argument(help="The question to decide.")] = None,
    proposal: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The proposal, roles and evidence.")
    ] = None,
    current_state: CurrentState = None,
    goal_state: GoalState = None,
    scope: Scope = None,
    stakes: Stakes = None,
    domain: Domain = None,
    results: Evidence = None,
    recording: RecordingPath = None,
    panel: PanelName = None,
    id: Annotated[str | None, typer.Option(help="A name for it. By default, a random one.")] = None,
    packets: Packets = _HERE,
    ledger: options.LedgerPath = options.DEFAULT_LEDGER,
    as_json: options.AsJson = False,
) -> None:
    """Open a decision. Without --recording or --panel, people answer its packets."""
    from dissensus.cli import harden_files as files

    seated, replayed = files.read_panel(recording, panel)
    case = files.read_case(proposal, replayed)
    stated = case.proposal_with(
        problem=problem,
        current_state=current_state,
        goal_state=goal_state,
        scope=scope,
        stakes=stakes,
        domain=domain,
    )
    if replayed:
        replayed.check(stated)
    roles = case.roles_with(seated if panel else None)
    evidence = [*case.evidence, *read_evidence(results)]
    with _opened(ledger, create=True) as store:
        note = replayed.note if replayed else ""
        decision = store.open(stated, roles, evidence=evidence, id=id, recording=note)
        if seated:
            decision = _run(store, decision.id, seated)
        _report(store, decision, packets, as_json)


@harden.command()
def receive(
    id: Id,
    reply: Annotated[Path, typer.Argument(help="The packet that came back.")],
    packets: Packets = _HERE,
    ledger: options.LedgerPath = options.DEFAULT_LEDGER,
    as_json: options.AsJson = False,
) -> None:
    """Take in the partner's echo, or a person's reply."""
    from dissensus.cli.harden_files import read_reply

    event, step = read_reply(reply, id)
    _apply(id, event, step, packets, ledger, as_json)


@harden.command()
def validate(
    id: Id,
    by: By,
    confirm: Annotated[str | None, typer.Option(metavar="WHY", help="Lock it.")] = None,
    reject: Annotated[
        str | None, typer.Option(metavar="WHAT", help="Send it back; say what would change that.")
    ] = None,
    step: Step = None,
    packets: Packets = _HERE,
    ledger: options.LedgerPath = options.DEFAULT_LEDGER,
    as_json: options.AsJson = False,
) -> None:
    """Give a third party's verdict."""
    from dissensus.protocols.hardening import Validated, Validation

    if (confirm is None) == (reject is None):
        raise InputError("give either --confirm or --reject, with your reason")
    ruling = Validation("REJECT" if confirm is None else "CONFIRM", confirm or reject or "")
    _apply(id, Validated(by, ruling), step, packets, ledger, as_json)


@harden.command()
def show(
    id: Annotated[str | None, typer.Argument(help="Without it, list the decisions.")] = None,
    outcome: Annotated[
        Format | None, typer.Option(help="Print the Statement and the Workflow, in this format.")
    ] = None,
    claims: Annotated[bool, typer.Option("--claims", help="Add each claim's grounding.")] = False,
    locked: Annotated[
        bool, typer.Option("--require-lock", help="Exit with status 3 unless it is LOCKED.")
    ] = False,
    ledger: options.LedgerPath = options.DEFAULT_LEDGER,
    as_json: options.AsJson = False,
) -> None:
    """Print where a decision stands, and how it got there."""
    from dissensus.cli import harden_view as view

    with _opened(ledger) as store:
        if id is None:
            if outcome or claims or locked:
                raise InputError("--outcome, --claims and --require-lock need a decision's id")
            rows = store.list()
            if as_json:
                say_json(rows)
            else:
                say_table(["id", "state", "problem"], [(r.id, r.state, r.problem) for r in rows])
            return
        decision = store.get(id)
        if outcome:
            typer.echo(getattr(decision.outcome(), f"to_{outcome}")().encode(), nl=False)
        elif as_json:
            say_json(view.as_record(decision))
        else:
            view.report(decision, store.related(id), history=True, claims=claims)
    if locked and decision.state != "LOCKED":
        raise typer.Exit(FAIL_ON_MATCHED)


@harden.command()
def resume(
    id: Id,
    proposal: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A new proposal, for REFRAME_REQUIRED.")
    ] = None,
    results: Evidence = None,
    recording: RecordingPath = None,
    panel: PanelName = None,
    packets: Packets = _HERE,
    ledger: options.LedgerPath = options.DEFAULT_LEDGER,
    as_json: options.AsJson = False,
) -> None:
    """Go on after a rejection, a reframing or a crash."""
    from dissensus.cli import harden_files as files

    seated, _ = files.read_panel(recording, panel)
    with _opened(ledger) as store:
        decision = store.get(id)
        if seated:
            seated.check(decision)
        if proposal or results:
            case = files.read_case(proposal, None)
            if case.roles not in (None, decision.roles):
                raise InputError(f"{proposal}: a reframing cannot change the roles")
            stated = case.proposal_with() if proposal else decision.proposal
            evidence = [*case.evidence, *read_evidence(results)]
            decision = store.reframe(id, stated, evidence=evidence)
        if seated:
            decision = _run(store, id, seated)
        _report(store, decision, packets, as_json)


@harden.command()
def flag(
    id: Id,
    by: By,
    vulnerability: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="A flaw in it. Repeat it.")
    ] = None,
    blind_spot: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="What nobody examined. Repeat it.")
    ] = None,
    score: Score = None,
    step: Step = None,
    ledger: options.LedgerPath = options.DEFAULT_LEDGER,
    as_json: options.AsJson = False,
) -> None:
    """Open a finding or lower the score. That undoes a lock."""
    from dissensus.protocols.hardening import Flagged

    event = Flagged(by, tuple(vulnerability or ()), tuple(blind_spot or ()), score)
    _apply(id, event, step, None, ledger, as_json)


@harden.command()
def review(
    id: Id,
    by: By,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="What you checked.")],
    close: Annotated[
        list[int] | None, typer.Option(metavar="NUMBER", help="A finding to close. Repeat it.")
    ] = None,
    score: Score = None,
    step: Step = None,
    ledger: options.LedgerPath = options.DEFAULT_LEDGER,
    as_json: options.AsJson = False,
) -> None:
    """As a person, close findings and rescore a held decision."""
    from dissensus.protocols.hardening import Reviewed

    _apply(id, Reviewed(by, reason, tuple(close or ()), score), step, None, ledger, as_json)


@contextmanager
def _opened(path: Path, create: bool = False) -> Iterator["Decisions"]:
    from dissensus.sandbox import Sandbox
    from dissensus.store.decisions import Decisions
    from dissensus.store.ledger import Ledger

    with Ledger(path, create) as ledger:
        yield Decisions(ledger, Sandbox())


def _run(store: "Decisions", id: str, panel: "Panel") -> "Decision":
    try:
        return store.run(id, panel)
    except BaseException:
        say(
            f"Decision {id} is saved at step {store.get(id).step}; `harden resume` goes on.",
            err=True,
        )
        raise


def _apply(
    id: str, event: "Event", step: int | None, packets: Path | None, ledger: Path, as_json: bool
) -> None:
    with _opened(ledger) as store:
        _report(store, store.apply(id, event, step), packets, as_json)


def _report(store: "Decisions", decision: "Decision", packets: Path | None, as_json: bool) -> None:
    from dissensus.cli import harden_view as view
    from dissensus.cli.harden_files import write_packet
    from dissensus.protocols.hardening import Contributed

    written = write_packet(store, decision, packets) if packets else None
    if as_json:
        say_json(view.as_record(decision) | {"packet_file": written and str(written)})
    else:
        spoke = isinstance(decision.history[-1].event, Contributed)
        view.report(decision, agents=spoke, packet=written)
    if decision.state in ("HALT", "UNRESOLVED"):
        raise typer.Exit(FAIL_ON_MATCHED)
