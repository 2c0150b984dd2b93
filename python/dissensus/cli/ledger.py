"""`dissensus ledger`."""

import sys
from contextlib import nullcontext
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dissensus.cli.options import DEFAULT_LEDGER, AsJson, LedgerPath
from dissensus.cli.terminal import UNREADABLE_INPUT, counted, heading, say, say_json, say_table
from dissensus.errors import InputError

if TYPE_CHECKING:
    from dissensus.store.ledger import Ledger

ledger = typer.Typer(no_args_is_help=True, help="Check and read the ledger that protocols keep.")

_LATEST = 10


class Outcome(StrEnum):
    CONFIRMED = "confirmed"
    DISCONFIRMED = "disconfirmed"
    SUPERSEDED = "superseded"


def _opened(path: Path) -> "Ledger":
    from dissensus.store.ledger import Ledger

    return Ledger(path, create=False)


@ledger.command()
def verify(
    expect: Annotated[
        str | None,
        typer.Option(metavar="HASH", help="A head printed earlier. It shows a tail that was cut."),
    ] = None,
    path: LedgerPath = DEFAULT_LEDGER,
) -> None:
    """Recompute the hash chain and print its head. The exit status is 1 if it is broken."""
    from dissensus.store.ledger import BrokenChainError

    try:
        with _opened(path) as book:
            head = book.verify(expect)
    except BrokenChainError as error:
        say(f"dissensus: {error}", err=True)
        raise typer.Exit(UNREADABLE_INPUT) from None
    if not head.seq:
        say("The ledger is empty, and has no head.")
        return
    passed = "" if not expect or head.sig in expect.lower() else ", and has grown since that head"
    say(f"The chain of {counted(head.seq, 'entry', 'entries')} holds{passed}. Its head is")
    say(head.sig)


@ledger.command()
def show(
    subject: Annotated[
        str | None, typer.Argument(help="The id of a verdict, task, session or decision.")
    ] = None,
    event: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="An event such as aletheia.verdict, or just aletheia."),
    ] = None,
    as_json: AsJson = False,
    path: LedgerPath = DEFAULT_LEDGER,
) -> None:
    """Summarise the ledger, or print some of its entries."""
    import msgspec

    with _opened(path) as book:
        if subject is None and event is None and not as_json:
            _summarise(book)
            return
        entry = None
        for entry in book.entries(subject, event):
            if as_json:
                say_json(entry)
                continue
            say(f"{entry.seq}  {entry.time:%Y-%m-%d %H:%M:%S} UTC  {entry.event}  {entry.subject}")
            for line in msgspec.json.format(msgspec.json.encode(entry.data)).splitlines():
                say(f"  {line.decode()}")
    if entry is None and (subject or event):
        raise InputError(f"{path} has no entry for {' '.join(filter(None, [subject, event]))}")


def _summarise(book: "Ledger") -> None:
    counts = book.counts()
    say_table(["Event", "Entries"], [(event, f"{n:,}") for event, n in sorted(counts.items())])
    if "economy.granted" in counts:
        _show_accounts(book)
    heading("\nLatest")
    latest = book.entries(after=book.head().seq - _LATEST)
    rows = [(e.seq, f"{e.time:%Y-%m-%d %H:%M:%S}", e.event, e.subject) for e in latest]
    say_table(["Entry", "Time (UTC)", "Event", "Subject"], rows)


def _show_accounts(book: "Ledger") -> None:
    from dissensus.store.accounts import read_economy

    economy = read_economy(book)
    heading("\nNutrients, and reputation in each role")
    rows = [
        (agent, f"{balance:,}", *(f"{value:.2f}" for value in economy.reputation(agent)))
        for agent, balance in sorted(economy.balances.items())
    ]
    say_table(["Agent", "Balance", "Proposer", "Opposer", "Synthesizer"], rows)
    say(
        f"Of {economy.granted:,} granted, {economy.reserve:,} are in the reserve, "
        f"{economy.escrow:,} are at stake, and {economy.fees:,} went in fees."
    )


@ledger.command()
def export(
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="By default, standard output.")
    ] = None,
    path: LedgerPath = DEFAULT_LEDGER,
) -> None:
    """Write the chain as JSON Lines that any language can check."""
    from dissensus.files import replacing

    with _opened(path) as book:
        if out is not None and out.exists() and out.samefile(path):
            raise InputError(f"{out} is the ledger itself; export it somewhere else")
        with replacing(out) if out else nullcontext(sys.stdout.buffer) as file:
            file.writelines(row.exported() for row in book.chain())


@ledger.command()
def resolve(
    verdict: Annotated[str, typer.Argument(help="Its id, such as verdict-12.")],
    outcome: Annotated[Outcome, typer.Argument(case_sensitive=False)],
    finding: Annotated[
        str | None, typer.Option(metavar="TEXT", help="What turned out to be true.")
    ] = None,
    successor: Annotated[
        str | None, typer.Option(metavar="ID", help="The verdict that supersedes this one.")
    ] = None,
    path: LedgerPath = DEFAULT_LEDGER,
) -> None:
    """Record whether a verdict's leading claim turned out right."""
    from dissensus.store.aletheia import Aletheia

    with _opened(path) as book:
        record = Aletheia(book).resolve(
            verdict, outcome.value, finding=finding, successor=successor
        )
    if outcome == Outcome.SUPERSEDED:
        say(f"{record.id} is superseded by {record.successor}")
    else:
        say(f"{record.id}: {record.claim!r} was {'right' if record.correct else 'wrong'}")


@ledger.command()
def calibration(as_json: AsJson = False, path: LedgerPath = DEFAULT_LEDGER) -> None:
    """Say how often claims turned out right."""
    from dissensus.store.aletheia import Aletheia

    with _opened(path) as book:
        levels = Aletheia(book).calibration()
    if as_json:
        for level in levels:
            say_json(level)
    elif not levels:
        say("No verdict with a claim has been recorded.")
    else:
        say_table(
            ["Agreement", "Verdict", "Recorded", "Open", "Confidence", "Right (95% interval)"],
            [
                (
                    f"{level.agreeing} of {level.paths}",
                    "verified" if level.verified else "unknown",
                    f"{level.recorded:,}",
                    f"{level.open:,}",
                    "-" if level.confidence is None else f"{level.confidence:.0%}",
                    level.correct or "none checked",
                )
                for level in levels
            ],
        )
