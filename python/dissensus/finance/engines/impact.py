"""What a change of price, churn, hiring or payment terms does to cash."""

from collections.abc import Sequence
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
# Each lever's name in a label, and what it does to cash.
_LEVERS = {
    "price_change": ("price", "MRR x price change, each month"),
    "churn_change": ("churn", "gross profit of the customers kept or lost"),
    "hires": ("hiring", "-hires x monthly cost, each month"),
    "customer_days": ("customer terms", "-MRR x days / 30, once"),
    "supplier_days": ("supplier terms", "COGS x days / 30, once"),
}
_FIELDS = (
    Field("Month"),
    *(Field(name, "money") for name in ("MRR before", "MRR after", "Cash before", "Cash after")),
    Field("Change in cash", "money", "cash after - cash before"),
)


@exact
def impact(sheets: Sequence[Sheet] = (), **settings: object) -> Result:
    """Run the `saas` model with and without the changes, and with each change alone."""
    paper = Workpaper(sheets, SETTINGS, settings)
    history = read_history(paper)
    model = build_model(paper, history)
    paper.figures.clear()  # The drivers are saas's to report.
    levers = _levers(paper, model)
    months, start = paper.settings["months"], paper.settings["start_month"]
    before, after = model.run(months), model.run(months, Change(start, **levers))
    figure, when = paper.citing(model.places(), *SETTINGS), f"month {months}"

    def change(label: str, value: Decimal, formula: str) -> None:
        figure(label, value, formula, good=value > 0 if value else None, remark=f"by {when}")

    rest = after[-1].cash - before[-1].cash
    change("Change in cash", rest, "cash with the changes - cash without")
    for name, value in levers.items():
        effect = model.run(months, Change(start, **{name: value}))[-1].cash - before[-1].cash
        change(f"Cash from {_LEVERS[name][0]}", effect, _LEVERS[name][1])
        rest -= effect
    if len(levers) > 1:
        change("Cash from their interaction", rest, "change in cash - sum of each change alone")
    change("Change in MRR", after[-1].mrr - before[-1].mrr, "MRR with the changes - MRR without")
    cashless = model.lacking(*CASH_DRIVERS)
    balance = paper.citing(model.places(), *SETTINGS, needs=cashless)
    for case, steps in (("without the changes", before), ("with the changes", after)):
        balance(f"Cash {case}", steps[-1].cash, "opening cash + each month's net", remark=when)
        lasts = f"cash lasts past {when}"
        balance(f"Runway {case}", model.runway(steps), RUNWAY, "months", unless=lasts)

    rows = []
    for number, (old, new) in enumerate(zip(before, after, strict=True), 1):
        month = str(history[-1].period.shifted(number) if history else number)
        balances = (None, None) if cashless else (old.cash, new.cash)
        rows.append(Row((month, old.mrr, new.mrr, *balances, new.cash - old.cash), figure.sources))
    paper.schedule("Months", _FIELDS, rows, chart="Change in cash")
    return paper.result("impact", "Impact on cash")


def _levers(paper: Workpaper, model: Model) -> dict[str, Decimal]:
    settings = paper.settings
    given = {name: settings[name] for name in _LEVERS if name in settings}
    if not given:
        raise InputError(f"name a change: --{', --'.join(_LEVERS).replace('_', '-')}")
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
    return given
