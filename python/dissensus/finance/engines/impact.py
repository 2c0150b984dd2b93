"""What a change of price, churn, hiring or payment terms does to cash."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from dissensus.errors import InputError
from dissensus.finance.engines import model as base
from dissensus.finance.engines.history import read_history
from dissensus.finance.engines.model import CASH_DRIVERS, RUNWAY, Change, Model, build_model
from dissensus.finance.reading.settings import Setting
from dissensus.finance.reading.sheets import Sheet
from dissensus.finance.result import Field, Result, Row, shown
from dissensus.finance.workpaper import Workpaper, exact

_DAYS = (-365, 365)
SETTINGS = base.SETTINGS | {
    "price_change": Setting("rate", within=(-1, 10)),
    "churn_change": Setting("rate", within=(-1, 1), fraction_below=Decimal("0.1")),
    "hires": Setting("number", within=(-1e6, 1e6)),
    "hire_cost": Setting("money", within=(0, 1e15)),
    "customer_days": Setting("number", within=_DAYS),
    "supplier_days": Setting("number", within=_DAYS),
    "start_month": Setting("count", 1, within=(1, 120)),
}
# Each lever's field of Change, its name in a label, and what it does.
_LEVERS = {
    "price_change": ("price", "the price change", "MRR x price change, each month"),
    "churn_change": ("churn", "the churn change", "gross profit of the customers kept or lost"),
    "hires": ("payroll", "hiring", "-hires x monthly cost, each month"),
    "customer_days": ("customer_days", "customer terms", "-MRR x days / 30, once"),
    "supplier_days": ("supplier_days", "supplier terms", "COGS x days / 30, once"),
}


@exact
def impact(sheets: Sequence[Sheet] = (), **settings: object) -> Result:
    """Run the `saas` model with and without the changes, and with each change alone."""
    paper = Workpaper(sheets, SETTINGS, settings)
    history = read_history(paper)
    model = build_model(paper, history)
    paper.figures.clear()  # The drivers are saas's to report.
    levers = _levers(paper, model)
    months, start = paper.settings["months"], Change(paper.settings["start_month"])
    before = model.run(months)
    after = model.run(months, replace(start, **levers))  # type: ignore[arg-type]
    sources = paper.cite_settings(*SETTINGS, rows=model.places())

    def change(name: str, label: str, value: Decimal, formula: str) -> None:
        paper.figure(name, label, value, "money", formula, sources, value > 0 if value else None)

    together = rest = after[-1].cash - before[-1].cash
    change(
        "cash_change",
        f"Change in cash by month {months}",
        together,
        "cash with the changes - cash without",
    )
    for field, label, formula in _LEVERS.values():
        if field in levers:
            alone = model.run(months, replace(start, **{field: levers[field]}))  # type: ignore[arg-type]
            rest -= (effect := alone[-1].cash - before[-1].cash)
            change(f"{field}_effect", f"Cash from {label}", effect, formula)
    if len(levers) > 1:
        change(
            "interaction",
            "Cash from their interaction",
            rest,
            "change in cash - sum of each change alone",
        )
    change(
        "mrr_change",
        f"Change in MRR in month {months}",
        after[-1].mrr - before[-1].mrr,
        "MRR with the changes - MRR without",
    )
    cashless = model.lacking(*CASH_DRIVERS)
    for name, label, steps in (
        ("base", "without the changes", before),
        ("scenario", "with the changes", after),
    ):
        cash, runway = (None, None) if cashless else (steps[-1].cash, model.runway(steps))
        paper.figure(
            f"{name}_cash",
            f"Cash {label}",
            cash,
            "money",
            f"cash in month {months}",
            sources,
            unless=cashless,
        )
        paper.figure(
            f"{name}_runway",
            f"Runway {label}",
            runway,
            "months",
            RUNWAY,
            sources,
            unless=cashless or f"cash lasts past month {months}",
        )

    rows = []
    for number, (old, new) in enumerate(zip(before, after, strict=True), 1):
        month = str(history[-1].period.shifted(number) if history else number)
        balances = (None, None) if cashless else (old.cash, new.cash)
        rows.append(Row((month, old.mrr, new.mrr, *balances, new.cash - old.cash), sources))
    fields = [
        Field(name, "money", "the saas model")
        for name in ("MRR before", "MRR after", "Cash before", "Cash after")
    ]
    fields = [Field("Month"), *fields, Field("Change in cash", "money", "cash after - cash before")]
    paper.schedule("Months", fields, rows, chart="Change in cash")
    return paper.result("impact", f"Impact on cash over {months} months")


def _levers(paper: Workpaper, model: Model) -> dict[str, Decimal]:
    settings = paper.settings
    given = {name: settings[name] for name in _LEVERS if settings[name] is not None}
    if not given:
        raise InputError(
            f"name a change: {', '.join('--' + name.replace('_', '-') for name in _LEVERS)}"
        )
    if settings["start_month"] > settings["months"]:
        raise InputError(f"start_month is past the model's {settings['months']} months")
    for name in given.keys() & {"churn_change", "supplier_days"}:
        if lacking := model.lacking("gross_margin"):
            raise InputError(f"{name} {lacking}: give it with --set gross_margin=RATE")
    if not 0 <= model["churn"] + given.get("churn_change", 0) <= 1:
        raise InputError(
            f"churn_change is in points, added to a churn of {shown(model['churn'], 'rate')}; "
            "the sum must be from 0% to 100%"
        )
    said = [
        f"{name.replace('_', ' ')} {shown(value, 'rate' if 'change' in name else 'number')}"
        for name, value in given.items()
    ]
    paper.find("Changes", f"From month {settings['start_month']}: {', '.join(said)}.")
    if "hires" in given:
        if settings["hire_cost"] is None:
            raise InputError("hires needs the monthly cost of one: give it with --hire-cost")
        given["hires"] *= settings["hire_cost"]
    return {_LEVERS[name][0]: value for name, value in given.items()}
