"""`dissensus verify`."""

from collections import Counter
from contextlib import nullcontext
from enum import StrEnum
from itertools import islice
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from dissensus.cli import options
from dissensus.cli.terminal import FAIL_ON_MATCHED, UNREADABLE_INPUT, say, say_json
from dissensus.errors import InputError

if TYPE_CHECKING:
    from dissensus.logs import Entry
    from dissensus.protocols.verification import Verdict
    from dissensus.sessions import Session
    from dissensus.store.ledger import Ledger

_SESSIONS_AT_ONCE = 1024


class Finding(StrEnum):
    UNKNOWN = "unknown"


class _Judged(NamedTuple):
    session: "Session"
    verdict: "Verdict"  # Its last round's.
    turns: list[int]  # The turns that were that round's paths.


def verify(
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PATH]...", help="Logs with a session for each question."),
    ] = None,
    answer: Annotated[
        list[str] | None,
        typer.Option("--answer", "-a", metavar="TEXT", help="One path's reply. Repeat it."),
    ] = None,
    question: Annotated[
        str | None, typer.Option("--question", "-q", metavar="TEXT", help="What was asked.")
    ] = None,
    quorum: Annotated[
        int | None, typer.Option(min=1, help="Paths that must agree. By default, a majority.")
    ] = None,
    as_json: options.AsJson = False,
    fail_on: Annotated[
        Finding | None, typer.Option(help="Exit with status 3 if any verdict is this.")
    ] = None,
    ledger: Annotated[
        str | None, typer.Option(metavar="FILE", help="Record each verdict in this ledger.")
    ] = None,
    nli: options.Nli = False,
    nli_model: options.NliModel = None,
    format: options.Format = None,
    turns: options.TurnsField = None,
    speaker: options.SpeakerField = None,
    text: options.TextField = None,
    session: options.SessionField = None,
) -> None:
    """Say whether several answers really agree, and why."""
    from dissensus.logs import Entry, Layout, read
    from dissensus.sessions import Session, Turn
    from dissensus.store.ledger import Ledger

    if bool(paths) == bool(answer):
        raise InputError("give either log files, or each path's reply with --answer")
    if answer:
        given = Session(turns=[Turn(text=reply) for reply in answer])
        entries = iter([Entry("--answer", given)])
    else:
        layout = Layout(format=format, turns=turns, speaker=speaker, text=text, session=session)
        entries = read(paths, layout)

    counts: Counter[str] = Counter()
    with nullcontext() if ledger is None else Ledger(ledger) as book:
        while batch := list(islice(entries, _SESSIONS_AT_ONCE)):
            judged = _judged(batch, question, quorum, nli_model or nli)
            ids = _recorded(judged, book) if book else [None] * len(judged)
            for one, record_id in zip(judged, ids, strict=True):
                counts["verified" if one.verdict.verified else "unknown"] += 1
                _show(one, record_id, as_json)
            counts["error"] += len(batch) - len(judged)
    if counts.total() > 1 and not as_json:
        typer.echo(f"\n{counts['verified']:,} of {counts.total():,} verified")
    if fail_on and counts[fail_on]:
        raise typer.Exit(FAIL_ON_MATCHED)
    if counts["error"]:
        raise typer.Exit(UNREADABLE_INPUT)


def _judged(
    batch: list["Entry"], question: str | None, quorum: int | None, nli: bool | str
) -> list[_Judged]:
    """The sessions that have a verdict. Why the others have none goes to standard error."""
    from msgspec.structs import replace

    from dissensus.protocols.verification.debates import judge_debates

    sessions = [replace(e.session, task=question or e.session.task) for e in batch]
    debates, problems = judge_debates(sessions, always=True, quorum=quorum, nli=nli)
    judged = []
    for index, entry in enumerate(batch):
        if debate := debates.get(index):
            judged.append(_Judged(sessions[index], debate.verdicts[-1], debate.rounds[-1].turns))
        else:
            cause = problems.get(index) or entry.hint or "no messages to verify"
            say(entry.error or f"{entry.source}: {cause}", err=True)
    return judged


def _recorded(judged: list[_Judged], ledger: "Ledger") -> list[str]:
    from dissensus.canonical import content_hash
    from dissensus.store.aletheia import Aletheia

    aletheia = Aletheia(ledger)
    with ledger.transaction():
        # A log that is verified twice must not count twice in the calibration.
        return [
            aletheia.record(
                verdict, session.task, key=content_hash([session.id, session.task, verdict])
            ).id
            for session, verdict, _ in judged
        ]


def _show(judged: _Judged, record_id: str | None, as_json: bool) -> None:
    from msgspec.structs import asdict

    name, verdict = judged.session.id, judged.verdict
    if as_json:
        recorded = {"record": record_id} if record_id else {}
        say_json({"session_id": name, **asdict(verdict), "turns": judged.turns, **recorded})
        return
    for line in (f"{name}: " * bool(name) + verdict.explain()).splitlines():
        say(line)
    if record_id:
        say(f"  recorded as {record_id}")
