"""Customers, MRR, costs, cash and runway, month by month."""

from collections.abc import Sequence

from dissensus.finance.engines.history import Month, fit, read_history
from dissensus.finance.engines.model import (
    CASH_DRIVERS,
    COST_DRIVERS,
    REVENUE_DRIVERS,
    RUNWAY,
    SETTINGS,
    Model,
    Step,
    build_model,
)
from dissensus.finance.reading.sheets import Sheet
from dissensus.finance.result import Field, Result, Row, cite, ratio, rounded, total
from dissensus.finance.workpaper import Workpaper, exact

_HELD_OUT = 6
_FIELDS = (
    Field("Month"),
    Field("Customers", "count", "the month before's x (1 - churn) + new customers"),
    Field("MRR", "money", "customers x ARPA x (1 + ARPA growth)^month"),
    Field("COGS", "money", "MRR x (1 - gross margin)"),
    Field("Opex", "money", "opex x (1 + opex growth)^month + CAC x new customers"),
    Field("EBITDA", "money", "MRR - COGS - opex"),
    Field("Cash", "money", "the month before's + EBITDA"),
)


@exact
def saas(sheets: Sequence[Sheet] = (), **settings: object) -> Result:
    """A 24-month model of a subscription business, fitted to its history if that is given."""
    paper = Workpaper(sheets, SETTINGS, settings)
    history = read_history(paper)
    model = build_model(paper, history)
    count = paper.settings["months"]
    steps = model.run(count)
    _figures(paper, model, steps)
    _backtest(paper, history)

    needs = ((), (), ("gross_margin",), ("opex",), COST_DRIVERS, CASH_DRIVERS)
    known = [not model.lacking(*names) for names in needs]
    sources, rows = cite(model.places()), []
    for number, step in enumerate(steps, 1):
        month = str(history[-1].period.shifted(number) if history else number)
        cells = (rounded(value) if ok else None for value, ok in zip(step, known, strict=True))
        rows.append(Row((month, *cells), sources))
    paper.schedule("Months", _FIELDS, rows, chart="Cash" if known[-1] else "MRR")
    return paper.result(
        "saas", f"SaaS model for {count} months" + f" from {rows[0].cells[0]}" * bool(history)
    )


def _figures(paper: Workpaper, model: Model, steps: list[Step]) -> None:
    last, when = steps[-1], f"in month {len(steps)}"
    sources = cite(model.places(*REVENUE_DRIVERS, "arpa_growth"))
    paper.figure(
        "ending_customers",
        f"Customers {when}",
        rounded(last.customers),
        "count",
        _FIELDS[1].formula,
        sources,
    )
    paper.figure("ending_mrr", f"MRR {when}", last.mrr, "money", _FIELDS[2].formula, sources)
    paper.figure("ending_arr", f"ARR {when}", last.mrr * 12, "money", "MRR x 12", sources)
    paper.figure(
        "total_revenue",
        "Total revenue",
        total(s.mrr for s in steps),
        "money",
        "sum of each month's MRR",
        sources,
    )

    sources, costless, cashless = (
        cite(model.places()),
        model.lacking(*COST_DRIVERS),
        model.lacking(*CASH_DRIVERS),
    )
    costs = total(step.cogs + step.opex for step in steps)
    losses = [number for number, step in enumerate(steps, 1) if step.ebitda < 0]
    even = None if last.ebitda < 0 else max(losses, default=0) + 1
    lowest = min(step.cash for step in steps)
    paper.figure(
        "total_costs",
        "Total costs",
        None if costless else costs,
        "money",
        "sum of each month's COGS + opex",
        sources,
        unless=costless,
    )
    paper.figure(
        "break_even",
        "Break-even month",
        None if costless else even,
        "count",
        "first month from which EBITDA stays at or above zero",
        sources,
        unless=costless or f"still at a loss {when}",
    )
    paper.figure(
        "ending_cash",
        f"Cash {when}",
        None if cashless else last.cash,
        "money",
        "opening cash + sum of EBITDA",
        sources,
        unless=cashless,
    )
    paper.figure(
        "lowest_cash",
        "Lowest cash",
        None if cashless else lowest,
        "money",
        "least cash of any month",
        sources,
        None if cashless else lowest >= 0,
        unless=cashless,
    )
    paper.figure(
        "runway",
        "Runway",
        None if cashless else model.runway(steps),
        "months",
        RUNWAY,
        sources,
        unless=cashless or f"cash lasts past month {len(steps)}",
    )


def _backtest(paper: Workpaper, history: list[Month]) -> None:
    """How the same fit would have done on months that it had not seen."""
    if len(history) < 2 * _HELD_OUT:
        return
    last = history[-1]
    seen = [m for m in history if last.period.ordinal - m.period.ordinal >= _HELD_OUT]
    model = Model(fit(seen, paper.settings["fit_months"]))
    ahead = last.period.ordinal - seen[-1].period.ordinal
    if ahead <= 2 * _HELD_OUT and not model.lacking(*REVENUE_DRIVERS):
        error = ratio(model.run(ahead)[-1].mrr - last.mrr, last.mrr)
        formula = f"MRR for {last.period} as fitted up to {seen[-1].period} / actual - 1"
        paper.figure(
            "backtest_error",
            "Backtest error",
            error,
            "rate",
            formula,
            cite(model.places() + last.places),
            unless="no MRR",
        )
