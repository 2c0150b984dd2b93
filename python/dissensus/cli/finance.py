"""`dissensus finance`: one command for each engine."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dissensus.cli import options
from dissensus.cli.terminal import say
from dissensus.errors import InputError

if TYPE_CHECKING:
    from dissensus.protocols.hardening.context import ContextEntry

finance = typer.Typer(no_args_is_help=True, help="Turn a company's tables into evidence.")


class DecimalMark(StrEnum):
    POINT = "point"
    COMMA = "comma"


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


class RateForm(StrEnum):
    FRACTIONS = "fractions"
    PERCENT = "percent"


class Repeats(StrEnum):
    KEEP = "keep"
    DROP = "drop"


def _option(metavar: str, help: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, show_default=False)


def _unclear(help: str) -> Any:
    return typer.Option(help=help, rich_help_panel="Where a file is ambiguous")


_INPUTS = typer.Argument(metavar="INPUT...", help="CSV, xlsx or JSON files, or folders of them.")
Inputs = Annotated[list[str], _INPUTS]
AnyInputs = Annotated[list[str] | None, _INPUTS]
Out = Annotated[Path | None, _option("FILE", "Also write a .xlsx, .md, .html or .json file.")]
Set = Annotated[list[str] | None, _option("NAME=VALUE", "Any setting. Repeat it.", "--set")]
Period = Annotated[str | None, _option("PERIOD", "Such as 2026-03. By default, the latest.")]
Marks = Annotated[DecimalMark | None, _unclear("The decimal mark, for 1.234.")]
Dates = Annotated[DateOrder | None, _unclear("The order, for 01/02/2026.")]
Rates = Annotated[RateForm | None, _unclear("What a rate without a % sign is.")]
Duplicates = Annotated[Repeats | None, _unclear("Whether a repeated row counts.")]


Evidence = Annotated[
    list[str] | None,
    _option(
        "RESULT", "A finance result saved as JSON, or ENGINE:INPUT,INPUT. Repeat it.", "--evidence"
    ),
]


@contextmanager
def _solver_silenced() -> Iterator[None]:
    """HiGHS prints stray lines from C, which would land in the middle of --json."""
    import ctypes

    stdout = os.dup(1)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 1)
        yield
    finally:
        ctypes.CDLL(None).fflush(None)
        os.dup2(stdout, 1)
        os.close(stdout)


def read_evidence(given: list[str] | None) -> list["ContextEntry"]:
    """The context entries for each `--evidence`."""
    if not given:
        return []
    from dissensus import finance as engines

    names = [
        command.callback.__name__ for command in finance.registered_commands if command.callback
    ]
    entries: dict[str, ContextEntry] = {}
    for text in given:
        engine, _, inputs = text.partition(":")
        if engine in names and inputs:
            paths = [inputs] if Path(inputs).exists() else inputs.split(",")
            with _solver_silenced():
                result = getattr(engines, engine)(engines.read(*paths))
        elif text.lower().endswith(".json"):
            result = engines.Result.load(text)
        else:
            raise InputError(
                f"--evidence {text!r}: give a result saved with --out FILE.json, or ENGINE:INPUT, "
                f"where the engine is one of {', '.join(names)}"
            )
        entries |= {entry.id: entry for entry in engines.evidence(result)}
    return list(entries.values())


def _run(context: typer.Context) -> None:
    """Each option that is not about reading or writing is a setting of the engine."""
    from dissensus import finance as engines
    from dissensus.finance.output.text import lines

    gc.disable()  # A large table is millions of small objects, and none of them is garbage.
    given = {name: value for name, value in context.params.items() if value not in (None, ())}
    inputs, out, as_json = given.pop("inputs", ()), given.pop("out", None), given.pop("as_json")
    unclear = given.keys() & {"decimal", "dates", "rates", "duplicates"}
    sheets = engines.read(*inputs, **{name: str(given.pop(name)) for name in unclear})
    for pair in given.pop("settings", ()):
        name, _, value = pair.partition("=")
        if not value or name == "sheets":
            raise InputError(f"--set takes a setting as NAME=VALUE, not {pair!r}")
        earlier = given.get(name, ())
        given[name] = [earlier, value] if isinstance(earlier, str) else [*earlier, value]
    with _solver_silenced():
        result = getattr(engines, str(context.info_name))(sheets, **given)
    if out:
        engines.write(result, out)
    if as_json:
        typer.echo(result.to_json())
        return
    for line in lines(result):
        say(line)
    if out:
        say("")
        say(f"Wrote {out}")


@finance.command()
def variance(
    context: typer.Context,
    inputs: Inputs,
    period: Period = None,
    materiality: Annotated[
        str | None, _option("RATE", "Of a line's budget. By default, 5%.")
    ] = None,
    minimum: Annotated[str | None, _option("AMOUNT", "The least that is material.")] = None,
    settings: Set = None,
    as_json: options.AsJson = False,
    out: Out = None,
    decimal: Marks = None,
    dates: Dates = None,
    rates: Rates = None,
    duplicates: Duplicates = None,
) -> None:
    """Actual against budget, with the top drivers and what is material."""
    _run(context)


@finance.command()
def cash(
    context: typer.Context,
    inputs: Inputs,
    as_of: Annotated[str | None, _option("DATE", "The forecast's first day.")] = None,
    opening_cash: Annotated[str | None, _option("AMOUNT", "In place of a table.")] = None,
    minimum: Annotated[str | None, _option("AMOUNT", "Flag weeks that close below this.")] = None,
    settings: Set = None,
    as_json: options.AsJson = False,
    out: Out = None,
    decimal: Marks = None,
    dates: Dates = None,
    duplicates: Duplicates = None,
) -> None:
    """A 13-week cash forecast, with low weeks flagged."""
    _run(context)


@finance.command()
def saas(
    context: typer.Context,
    inputs: AnyInputs = None,
    settings: Set = None,
    as_json: options.AsJson = False,
    out: Out = None,
    decimal: Marks = None,
    dates: Dates = None,
    rates: Rates = None,
    duplicates: Duplicates = None,
) -> None:
    """A 24-month model of customers, MRR, costs, cash and runway."""
    _run(context)


@finance.command()
def board(
    context: typer.Context,
    inputs: Inputs,
    settings: Set = None,
    as_json: options.AsJson = False,
    out: Out = None,
    decimal: Marks = None,
    dates: Dates = None,
    rates: Rates = None,
    duplicates: Duplicates = None,
) -> None:
    """A board report of highlights, risks and actions."""
    _run(context)


@finance.command()
def payables(
    context: typer.Context,
    inputs: Inputs,
    cash: Annotated[
        list[str] | None, _option("AMOUNT", "Such as '50000 EUR'. One a currency.")
    ] = None,
    as_of: Annotated[str | None, _option("DATE", "By default, the last invoice date.")] = None,
    horizon: Annotated[
        str | None, _option("DAYS", "Pay what is due within. By default, 30.")
    ] = None,
    time_limit: Annotated[str | None, _option("SECONDS", "For the search. By default, 10.")] = None,
    settings: Set = None,
    as_json: options.AsJson = False,
    out: Out = None,
    decimal: Marks = None,
    dates: Dates = None,
    duplicates: Duplicates = None,
) -> None:
    """Ageing, and which invoices to pay with the cash available."""
    _run(context)


@finance.command()
def impact(
    context: typer.Context,
    inputs: AnyInputs = None,
    price_change: Annotated[str | None, _option("RATE", "Such as 5% or -10%.")] = None,
    churn_change: Annotated[str | None, _option("RATE", "Points a month, such as -0.5%.")] = None,
    hires: Annotated[str | None, _option("COUNT", "People added, or let go.")] = None,
    hire_cost: Annotated[str | None, _option("AMOUNT", "One person's monthly cost.")] = None,
    customer_days: Annotated[str | None, _option("DAYS", "Days later that customers pay.")] = None,
    supplier_days: Annotated[
        str | None, _option("DAYS", "Days later that you pay suppliers.")
    ] = None,
    settings: Set = None,
    as_json: options.AsJson = False,
    out: Out = None,
    decimal: Marks = None,
    dates: Dates = None,
    rates: Rates = None,
    duplicates: Duplicates = None,
) -> None:
    """What changes in price, churn, hiring or payment terms do to cash."""
    _run(context)


@finance.command()
def kpi(
    context: typer.Context,
    inputs: Inputs,
    period: Period = None,
    settings: Set = None,
    as_json: options.AsJson = False,
    out: Out = None,
    decimal: Marks = None,
    dates: Dates = None,
    rates: Rates = None,
    duplicates: Duplicates = None,
) -> None:
    """ARR, margins, retention and the Rule of 40, against budget."""
    _run(context)


@finance.command()
def committee(
    context: typer.Context,
    inputs: AnyInputs = None,
    discount_rate: Annotated[str | None, _option("RATE", "Yearly, such as 10%.")] = None,
    settings: Set = None,
    as_json: options.AsJson = False,
    out: Out = None,
    decimal: Marks = None,
    dates: Dates = None,
    rates: Rates = None,
    duplicates: Duplicates = None,
) -> None:
    """NPV, IRR, payback, a weighted score, and the gaps in the evidence."""
    _run(context)
