"""What the `dissensus run` commands share: their options, their progress and their ending."""

import inspect
import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from enum import StrEnum
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dissensus.cli import options
from dissensus.cli.terminal import FAIL_ON_MATCHED, counted, say, say_json
from dissensus.errors import InputError

if TYPE_CHECKING:
    from dissensus.agents import Progress, Run
    from dissensus.agents.plan import Plan

UNFINISHED = 1
INTERRUPTED = 130
RECORDINGS = Path("dissensus-runs")


class Structure(StrEnum):
    SCHEMA = "schema"
    OBJECT = "object"
    PROMPT = "prompt"


def _budget(help: str) -> Any:
    return typer.Option(help=help, min=1, metavar="N")


@dataclass(kw_only=True)
class Settings:
    """How a run is carried out. None of it is recorded, so a resumed run may change it."""

    base_url: Annotated[str, typer.Option(help="Such as http://127.0.0.1:8080/v1.", metavar="URL")]
    api_key_env: Annotated[
        str | None,
        typer.Option(help="The variable with the key, if not OPENAI_API_KEY.", metavar="NAME"),
    ] = None
    structure: Annotated[
        Structure,
        typer.Option(help="Ask for JSON by schema, as any object, or by the prompt alone."),
    ] = Structure.SCHEMA
    temperature: Annotated[float | None, typer.Option(help="By default, the server's own.")] = None
    timeout: Annotated[float, typer.Option(help="For each request.", metavar="SECONDS")] = 300
    retries: Annotated[int, typer.Option(help="After a timeout, rate limit or server error.")] = 2
    max_calls: Annotated[int, _budget("For the whole run.")] = 500
    max_tokens: Annotated[int, _budget("In and out, for the whole run.")] = 2_000_000
    reply_tokens: Annotated[int, _budget("For one reply, with any reasoning.")] = 2048
    concurrency: Annotated[int, _budget("Calls in flight at once.")] = 5
    ledger: options.LedgerPath = options.DEFAULT_LEDGER
    fail_on: Annotated[
        list[str] | None,
        typer.Option(metavar="STATUS", help="Exit with status 3 if the run ends so. Repeatable."),
    ] = None
    as_json: options.AsJson = False
    quiet: Annotated[bool, typer.Option("--quiet", help="Show no progress.")] = False


def with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each field of `Settings` as an option, in place of the argument `settings`."""
    shared = inspect.signature(Settings).parameters
    own = [p for p in inspect.signature(command).parameters.values() if p.name != "settings"]

    @wraps(command)
    def gathered(**given: Any) -> None:
        command(settings=Settings(**{name: given.pop(name) for name in shared}), **given)

    gathered.__signature__ = inspect.Signature([*own, *shared.values()])  # type: ignore[attr-defined]
    gathered.__annotations__ = {p.name: p.annotation for p in [*own, *shared.values()]}
    return gathered


def carry_out(plan: "Plan", record: Path | None, settings: Settings) -> None:
    from dissensus import agents
    from dissensus.agents.runs import new_id
    from dissensus.store.ledger import Ledger

    failing = [status.lower() for status in settings.fail_on or ()]
    if not set(failing) <= set(plan.STATUSES):
        raise InputError(f"--fail-on takes one of {', '.join(plan.STATUSES)}")
    id = new_id(plan)
    record = record or RECORDINGS / f"{id}.jsonl"
    budget = agents.Budget(
        calls=settings.max_calls,
        tokens=settings.max_tokens,
        reply_tokens=settings.reply_tokens,
        concurrency=settings.concurrency,
    )
    endpoint = agents.Endpoint(
        settings.base_url,
        key_env=settings.api_key_env,
        structure=settings.structure.value,
        temperature=settings.temperature,
        timeout=settings.timeout,
        retries=settings.retries,
    )
    watcher = _Watcher(settings.quiet)
    try:
        with endpoint, Ledger(settings.ledger) as ledger, watcher.showing():
            ended = agents.run(
                plan, endpoint, record=record, ledger=ledger, budget=budget, progress=watcher, id=id
            )
    except (agents.EndpointError, agents.BudgetError, KeyboardInterrupt) as error:
        interrupted = isinstance(error, KeyboardInterrupt)
        say(f"dissensus: {'interrupted' if interrupted else error}", err=True)
        if watcher.used:
            say(f"Used {watcher.used}.", err=True)
        larger = ", raise the budget in" * isinstance(error, agents.BudgetError)
        say(f"There is no result yet. To go on{larger}: {_resumption(record, settings)}", err=True)
        raise typer.Exit(INTERRUPTED if interrupted else UNFINISHED) from None
    show(ended, record, settings.as_json)
    if ended.result.is_paused and not settings.as_json:
        say(f"To go on afterwards: {_resumption(record, settings)}")
    if ended.usage.cut_off and not settings.quiet:
        say(f"Replies were cut off at --reply-tokens {settings.reply_tokens}.", err=True)
    if ended.result.status.lower() in failing:
        raise typer.Exit(FAIL_ON_MATCHED)


def show(ended: "Run", record: Path, as_json: bool) -> None:
    usage = ended.usage
    if as_json:
        named = {"id": ended.id, "status": ended.result.status, "recording": str(record)}
        say_json({**named, "result": ended.result, "usage": usage})
        return
    for line in ended.result.explain().split("\n"):
        say(line)
    say(f"Used {usage}.")
    if len(usage.calls_by_model) > 1:
        for model, calls in sorted(usage.calls_by_model.items()):
            say(f"  {model}: {counted(calls, 'call')}")
    say(f"Recorded in {record}")


def _resumption(record: Path, settings: Settings) -> str:
    """With every option that was given: without --api-key-env, another key would be sent."""
    words = ["dissensus", "run", "resume", str(record)]
    for option in fields(settings):
        if (value := getattr(settings, option.name)) != option.default:
            flag = "--" + option.name.removeprefix("as_").replace("_", "-")
            for one in value if isinstance(value, list) else [value]:
                words += [flag] if one is True else [flag, str(one)]
    return shlex.join(words)


class _Watcher:
    """A line for each reply, and on a terminal a spinner with the questions that are out."""

    def __init__(self, quiet: bool) -> None:
        self.used = ""
        self._quiet = quiet
        self._awaited: list[str] = []

    @contextmanager
    def showing(self) -> Iterator[None]:
        from rich.console import Console

        self._console = Console(stderr=True, quiet=self._quiet, markup=False, highlight=False)
        with self._console.status("") as self._status:
            yield

    def __call__(self, progress: "Progress") -> None:
        from rich.text import Text

        usage = progress.usage
        self.used = str(usage) * bool(usage.calls)
        if progress.done:
            self._awaited.remove(progress.label)
            outcome = ascii(progress.fault or "answered")[1:-1]  # A fault may quote the reply.
            spent = f"{counted(usage.calls, 'call')}, {counted(usage.tokens, 'token')}"
            self._console.out(f"[{spent}] {progress.label}: {outcome}")
        else:
            self._awaited.append(progress.label)
        self._status.update(Text(f"Waiting for {'; '.join(self._awaited)}"))
