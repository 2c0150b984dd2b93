"""`dissensus finance`: one command for each engine, and the results as `--evidence`."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from inspect import Parameter, Signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dissensus.cli import options
from dissensus.cli.terminal import say
from dissensus.errors import InputError

if TYPE_CHECKING:
    from dissensus.finance import Result
    from dissensus.protocols.hardening.context import ContextEntry

finance = typer.Typer(no_args_is_help=True, help="Turn a company's tables into evidence.")


def _option(metavar: str, help: str, kind: Any = str, *flags: str) -> Any:
    option = typer.Option(*flags, metavar=metavar, help=help)
    return Annotated[kind | None, option]


_PERIOD = _option("PERIOD", "Such as 2026-03. By default, the latest.")
# Each engine's summary, and the settings that have an option of their own.
_ENGINES: dict[str, tuple[str, dict[str, Any]]] = {
    "variance": (
        "Actual against budget, with drivers and materiality.",
        {
            "period": _PERIOD,
            "materiality": _option("RATE", "Of a line's budget. By default, 5%."),
            "minimum": _option("AMOUNT", "The least that is material."),
        },
    ),
    "cash": (
        "A 13-week cash forecast, with low weeks flagged.",
        {
            "as_of": _option("DATE", "The forecast's first day."),
            "opening_cash": _option("AMOUNT", "In place of a table."),
            "minimum": _option("AMOUNT", "Flag weeks that close below this."),
        },
    ),
    "saas": ("A 24-month model of customers, MRR, costs, cash and runway.", {}),
    "board": ("A board report of highlights, risks and actions.", {}),
    "payables": (
        "Ageing, and which invoices to pay with the cash available.",
        {
            "cash": _option("AMOUNT", "Such as '50000 EUR'. One a currency.", list[str]),
            "as_of": _option("DATE", "By default, the last invoice date."),
            "horizon": _option("DAYS", "Pay what is due within. By default, 30."),
            "time_limit": _option("SECONDS", "For the search. By default, 10."),
        },
    ),
    "impact": (
        "What price, churn, hiring or payment terms do to cash.",
        {
            "price_change": _option("RATE", "Such as 5% or -10%."),
            "churn_change": _option("RATE", "Points a month, such as -0.5%."),
            "hires": _option("COUNT", "People added, or let go."),
            "hire_cost": _option("AMOUNT", "One person's monthly cost."),
            "customer_days": _option("DAYS", "Days later that customers pay."),
            "supplier_days": _option("DAYS", "Days later that you pay suppliers."),
        },
    ),
    "kpi": ("ARR, margins, retention and the Rule of 40, against budget.", {"period": _PERIOD}),
    "committee": (
        "NPV, IRR, payback, a weighted score and evidence gaps.",
        {"discount_rate": _option("RATE", "Yearly, such as 10%.")},
    ),
}
_CONVENTIONS = {
    "decimal": _option("point|comma", "The decimal mark, for 1.234."),
    "dates": _option("day-first|month-first", "The order, for 01/02/2026."),
    "rates": _option("fractions|percent", "What a rate without a % sign is."),
    "duplicates": _option("keep|drop", "Whether a repeated row counts."),
}
_INPUTS = typer.Argument(metavar="INPUT", help="CSV, xlsx or JSON files, or folders of them.")
_SHARED = {
    "inputs": Annotated[list[str] | None, _INPUTS],
    "pairs": _option("NAME=VALUE", "Any setting. Repeat it.", list[str], "--set"),
    "as_json": options.AsJson,
    "out": _option("FILE", "Also write a .xlsx, .md, .html or .json file.", Path),
}

_RESULT = "A finance result saved as JSON, or ENGINE:INPUT,INPUT. Repeat it."
Evidence = Annotated[list[str] | None, typer.Option("--evidence", metavar="RESULT", help=_RESULT)]


def read_evidence(given: list[str] | None) -> list["ContextEntry"]:
    """The context entries for each `--evidence`."""
    entries: dict[str, ContextEntry] = {}
    for text in given or ():
        from dissensus.finance import Result, evidence

        engine, _, inputs = text.partition(":")
        if engine in _ENGINES and inputs:
            result = _run(engine, [inputs] if Path(inputs).exists() else inputs.split(","), {})
        elif text.lower().endswith(".json"):
            result = Result.load(text)
            if changed := [source.path for source in result.inputs if source.has_changed()]:
                raise InputError(f"{changed[0]} has changed since {text} was made; make it again")
        else:
            raise InputError(
                f"--evidence {text!r}: give a result saved with --out FILE.json, or ENGINE:INPUT, "
                f"where the engine is one of {', '.join(_ENGINES)}"
            )
        entries |= {entry.id: entry for entry in evidence(result)}
    return list(entries.values())


def _run(engine: str, inputs: list[str], given: dict[str, Any]) -> "Result":
    from dissensus import finance as engines

    sheets = engines.read(*inputs, **{name: given.pop(name, None) for name in _CONVENTIONS})
    with _solver_silenced():
        result: Result = getattr(engines, engine)(sheets, **given)
    return result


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


def _add_command(engine: str, summary: str, own: dict[str, Any]) -> None:
    def command(**given: Any) -> None:
        from dissensus.finance import write
        from dissensus.finance.output.text import lines

        gc.disable()  # A large table is millions of small objects, and none of them is garbage.
        inputs, pairs, as_json, out = map(given.pop, _SHARED)
        for pair in pairs or ():
            name, _, value = pair.partition("=")
            if not value or name in ("sheets", *_CONVENTIONS):
                raise InputError(f"--set takes a setting as NAME=VALUE, not {pair!r}")
            earlier = given.get(name) or []
            given[name] = [earlier, value] if isinstance(earlier, str) else [*earlier, value]
        result = _run(engine, inputs or [], given)
        if out:
            write(result, out)
        if as_json:
            typer.echo(result.to_json())
        else:
            for line in (*lines(result), *(("", f"Wrote {out}") if out else ())):
                say(line)

    parameters = [
        Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in (own | _SHARED | _CONVENTIONS).items()
    ]
    command.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    finance.command(engine, help=summary)(command)


for _engine, _described in _ENGINES.items():
    _add_command(_engine, *_described)
