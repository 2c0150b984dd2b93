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
    steps = model.run(paper.settings["months"])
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
    since = f", from {rows[0].cells[0]}" * bool(history)
    return paper.result("saas", f"SaaS model{since}")


def _figures(paper: Workpaper, model: Model, steps: list[Step]) -> None:
    last, when = steps[-1], f"month {len(steps)}"
    figure = paper.citing(model.places(*REVENUE_DRIVERS, "arpa_growth"))
    figure("Ending customers", rounded(last.customers), _FIELDS[1].formula, "count", remark=when)
    figure("Ending MRR", last.mrr, _FIELDS[2].formula, remark=when)
    figure("Ending ARR", last.mrr * 12, "MRR x 12", remark=when)
    figure("Total revenue", total(step.mrr for step in steps), "sum of each month's MRR")

    figure = paper.citing(model.places(), needs=model.lacking(*COST_DRIVERS))
    figure("Total costs", total(s.cogs + s.opex for s in steps), "sum of each month's COGS + opex")
    losses = [number for number, step in enumerate(steps, 1) if step.ebitda < 0]
    even = None if last.ebitda < 0 else max(losses, default=0) + 1
    formula = "first month from which EBITDA stays at or above zero"
    figure("Break-even month", even, formula, "count", unless=f"still at a loss in {when}")

    figure = paper.citing(model.places(), needs=model.lacking(*CASH_DRIVERS))
    lowest = min(step.cash for step in steps)
    figure("Ending cash", last.cash, "opening cash + sum of EBITDA", remark=when)
    figure("Lowest cash", lowest, "least cash of any month", good=lowest >= 0)
    figure("Runway", model.runway(steps), RUNWAY, "months", unless=f"cash lasts past {when}")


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
        figure = paper.citing(model.places() + last.places)
        figure("Backtest error", error, formula, "rate", unless="no MRR")
