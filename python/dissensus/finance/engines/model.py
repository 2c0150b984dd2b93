"""The monthly model of a subscription business, which `saas` and `impact` share."""

from decimal import Decimal
from typing import NamedTuple

from dissensus.errors import InputError
from dissensus.finance.engines.history import Fitted, Month, fit
from dissensus.finance.reading.settings import Setting
from dissensus.finance.reading.tables import Place
from dissensus.finance.result import Unit, rounded
from dissensus.finance.workpaper import Workpaper

_ANY = (0, 1e15)
MONTHLY = Decimal("0.2")  # A bare 0.5 is likelier to mean 0.5% a month than 50%.
SETTINGS = {
    "customers": Setting("number", others="starting customers", within=_ANY),
    "arpa": Setting("money", others="arpu", within=_ANY),
    "new_customers": Setting("number", others="new customers per month", within=_ANY),
    "churn": Setting(
        "rate", others="churn rate,monthly churn", within=(0, 1), fraction_below=MONTHLY
    ),
    "arpa_growth": Setting("rate", within=(-0.5, 0.5), fraction_below=MONTHLY),
    "gross_margin": Setting("rate", within=(-10, 1)),
    "opex": Setting("money", others="monthly opex", within=_ANY),
    "opex_growth": Setting("rate", within=(-0.5, 0.5), fraction_below=MONTHLY),
    "cac": Setting("money", within=_ANY),
    "opening_cash": Setting("money", others="cash,starting cash"),
    "months": Setting("count", 24, within=(1, 120)),
    "fit_months": Setting("count", 12, within=(1, 120)),
}
_DRIVERS: dict[str, tuple[str, Unit]] = {
    "customers": ("Starting customers", "count"),
    "arpa": ("Starting ARPA", "money"),
    "new_customers": ("New customers a month", "count"),
    "churn": ("Monthly churn", "rate"),
    "arpa_growth": ("Monthly ARPA growth", "rate"),
    "gross_margin": ("Gross margin", "rate"),
    "opex": ("Starting monthly opex", "money"),
    "opex_growth": ("Monthly opex growth", "rate"),
    "cac": ("CAC", "money"),
    "opening_cash": ("Opening cash", "money"),
}
REVENUE_DRIVERS = ("customers", "arpa", "new_customers", "churn")
COST_DRIVERS = ("gross_margin", "opex")
CASH_DRIVERS = (*COST_DRIVERS, "opening_cash")
_DAYS_IN_MONTH = 30
_ZERO = Decimal(0)


class Change(NamedTuple):
    """What differs from the month `start` on."""

    start: int = 1
    price_change: Decimal = _ZERO
    churn_change: Decimal = _ZERO
    hires: Decimal = _ZERO
    """What they cost together in a month."""
    customer_days: Decimal = _ZERO
    supplier_days: Decimal = _ZERO


class Step(NamedTuple):
    customers: Decimal
    mrr: Decimal
    cogs: Decimal
    opex: Decimal
    ebitda: Decimal
    cash: Decimal


class Model:
    """Drivers that are not known count as zero; callers hide what depends on them."""

    def __init__(self, drivers: dict[str, Fitted]) -> None:
        self.drivers = drivers

    def __getitem__(self, name: str) -> Decimal:
        return self.drivers[name].value if name in self.drivers else _ZERO

    def lacking(self, *names: str) -> str:
        """Empty if all these drivers are known, or else a remark that names the others."""
        missing = [name for name in names if name not in self.drivers]
        return f"needs {', '.join(missing)}" if missing else ""

    def places(self, *names: str) -> list[Place]:
        chosen = (driver for name, driver in self.drivers.items() if name in names or not names)
        return [place for driver in chosen for place in driver.places]

    def run(self, months: int, change: Change | None = None) -> list[Step]:
        customers, arpa, overhead = self["customers"], self["arpa"], self["opex"]
        cash, steps = self["opening_cash"], []
        for month in range(1, months + 1):
            now = change if change and month >= change.start else Change()
            customers = customers * (1 - self["churn"] - now.churn_change) + self["new_customers"]
            arpa *= 1 + self["arpa_growth"]
            overhead *= 1 + self["opex_growth"]
            mrr = rounded(customers * arpa * (1 + now.price_change))
            # A customer costs as much to serve whatever the price.
            serving = 0 if self.lacking("gross_margin") else 1 - self["gross_margin"]
            cogs = rounded(customers * arpa * serving)
            opex = rounded(overhead + self["cac"] * self["new_customers"] + now.hires)
            cash += mrr - cogs - opex
            if month == now.start:
                held = cogs * now.supplier_days - mrr * now.customer_days
                cash += rounded(held / _DAYS_IN_MONTH)
            if mrr > 10**18 or opex > 10**18:
                raise InputError(f"the model passes 10^18 in month {month}; check its growth rates")
            steps.append(Step(customers, mrr, cogs, opex, mrr - cogs - opex, cash))
        return steps

    def runway(self, steps: list[Step]) -> Decimal | None:
        """Months until cash first falls below zero, or None if it never does."""
        before = self["opening_cash"]
        for passed, step in enumerate(steps):
            if before < 0:
                return _ZERO
            if step.cash < 0:
                return rounded(passed + before / (before - step.cash))
            before = step.cash
        return None


RUNWAY = "months until cash falls below zero, interpolated within the month"


def build_model(paper: Workpaper, history: list[Month]) -> Model:
    """Fit what the history tells, let settings take its place, and report each driver."""
    drivers = fit(history, paper.settings["fit_months"])
    for name in _DRIVERS:
        if (value := paper.settings[name]) is not None:
            drivers[name] = Fitted(value, "an assumption, as given", paper.settings.places(name))
    model = Model(drivers)
    if lacking := model.lacking(*REVENUE_DRIVERS):
        raise InputError(f"the model {lacking}: give a history with them, or --set NAME=VALUE")
    if model["churn"] > 1 or model["arpa"] < 0:
        raise InputError("the history gives a churn above 100% or an MRR below zero")
    for name, (label, unit) in _DRIVERS.items():
        if driver := drivers.get(name):
            value = rounded(driver.value, 6 if unit == "rate" else 2)
            paper.citing(driver.places)(label, value, driver.formula, unit)
    if lacking := model.lacking(*CASH_DRIVERS):
        paper.notes.append(f"Cash {lacking}. Nothing is assumed; use --set NAME=VALUE.")
    return model
