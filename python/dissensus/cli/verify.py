"""`dissensus verify`."""

from collections import Counter
from collections.abc import Iterator
from enum import StrEnum
from itertools import islice
from typing import TYPE_CHECKING, Annotated

import typer

from dissensus.cli import options
from dissensus.cli.evaluate import FAIL_ON_MATCHED, UNREADABLE_INPUT
from dissensus.errors import InputError

if TYPE_CHECKING:
    from dissensus.logs import Entry
    from dissensus.protocols.verification import Verdict

_SESSIONS_AT_ONCE = 1024


class Finding(StrEnum):
    UNKNOWN = "unknown"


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
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON object a line.")] = False,
    fail_on: Annotated[
        Finding | None, typer.Option(help="Exit with status 3 if any verdict is this.")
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
    import msgspec

    from dissensus.cli.summary import say
    from dissensus.logs import Entry, Layout, read
    from dissensus.sessions import Session, Turn

    if bool(paths) == bool(answer):
        raise InputError("give either log files, or each path's reply with --answer")
    if answer:
        given = Session(turns=[Turn(text=reply) for reply in answer])
        entries = iter([Entry("--answer", given)])
    else:
        layout = Layout(format=format, turns=turns, speaker=speaker, text=text, session=session)
        entries = read(paths, layout)

    counts: Counter[str] = Counter()
    for name, verdict, voters in _verdicts(entries, question, quorum, nli_model or nli):
        if isinstance(verdict, str):
            counts["error"] += 1
            say(verdict, err=True)
            continue
        counts["verified" if verdict.verified else "unknown"] += 1
        if as_json:
            row = {"session_id": name, **msgspec.structs.asdict(verdict), "turns": voters}
            typer.echo(msgspec.json.encode(row))
        else:
            for line in (f"{name}: " * bool(name) + verdict.explain()).splitlines():
                say(line)
    if counts.total() > 1 and not as_json:
        typer.echo(f"\n{counts['verified']:,} of {counts.total():,} verified")
    if fail_on and counts[fail_on]:
        raise typer.Exit(FAIL_ON_MATCHED)
    if counts["error"]:
        raise typer.Exit(UNREADABLE_INPUT)


def _verdicts(
    entries: Iterator["Entry"], question: str | None, quorum: int | None, nli: bool | str
) -> Iterator[tuple[str | None, "Verdict | str", list[int]]]:
    """Each session's id, its last verdict or an error, and the turns that were its paths."""
    from msgspec.structs import replace

    from dissensus.protocols.verification.debates import judge_debates

    while batch := list(islice(entries, _SESSIONS_AT_ONCE)):
        sessions = [replace(e.session, task=question or e.session.task) for e in batch]
        debates, problems = judge_debates(sessions, always=True, quorum=quorum, nli=nli)
        for index, entry in enumerate(batch):
            if debate := debates.get(index):
                yield entry.session.id, debate.verdicts[-1], debate.rounds[-1].turns
            else:
                cause = problems.get(index) or entry.hint or "no messages to verify"
                yield entry.session.id, entry.error or f"{entry.source}: {cause}", []
