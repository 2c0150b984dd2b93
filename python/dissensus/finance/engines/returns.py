"""NPV, IRR and payback of a table of cash flows."""

from collections import defaultdict
from decimal import Decimal
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from dissensus.errors import InputError, import_extra
from dissensus.finance.reading.tables import Place, Schema, Table, some
from dissensus.finance.result import rounded, shown, total
from dissensus.finance.workpaper import Workpaper

CASH_FLOWS = Schema(
    {
        "date": "",
        "month": "",
        "quarter": "",
        "year": "period",
        "amount": "net cash flow,cash flow,cash flows,amount",
    },
    required=("date|month|quarter|year", "amount"),
    amounts=("amount",),
    dates=("date", "month", "quarter", "year"),
    anchors=("date", "month", "quarter", "year"),
)
_PER_YEAR = {"month": 12, "quarter": 4, "year": 1}
_MOST_YEARS = 100
# From -99% to 100,000% a year, as the logarithm of 1 + rate.
_SEARCHED = np.linspace(np.log(0.01), np.log(1001), 2000)


class Flows(NamedTuple):
    amounts: dict[int, Decimal]
    """The net flow at each step, in order, counted from the first."""
    per_year: int
    places: list[Place]

    @property
    def outlay(self) -> Decimal:
        """The most that is ever out of pocket."""
        return 0 - min(accumulate(self.amounts.values(), initial=Decimal(0)))

    def npv(self, rate: Decimal) -> Decimal:
        factor = (1 + rate) ** (Decimal(1) / self.per_year)
        return rounded(total(amount / factor**step for step, amount in self.amounts.items()))

    def irrs(self) -> list[Decimal]:
        """Each yearly rate at which the NPV changes sign."""
        years = np.array(list(self.amounts)) / self.per_year
        amounts = np.array(list(self.amounts.values()), float)

        def worth(force: float) -> float:
            exponents = -force * years
            return float(amounts @ np.exp(exponents - exponents.max()))  # Scaled, not to overflow.

        signs = [(force, value > 0) for force in _SEARCHED if (value := worth(force))]
        solve = import_extra("scipy.optimize", "finance").brentq
        roots = [solve(worth, a, b) for (a, up), (b, now) in pairwise(signs) if up != now]
        return [rounded(Decimal(np.expm1(root)), 6) for root in roots]

    def payback(self) -> Decimal | None:
        """Months until the running sum is at or above zero for good."""
        running, paid = Decimal(0), Decimal(0)
        for step, amount in self.amounts.items():
            if running < 0 <= running + amount:
                paid = step - 1 - running / amount  # It comes in evenly over its own step.
            running += amount
        return rounded(paid * 12 / self.per_year) if running >= 0 else None


def read_flows(paper: Workpaper) -> Flows | None:
    """From a table, or from a list of yearly amounts among the settings."""
    tables = paper.tables(CASH_FLOWS)
    paper.one_currency(tables, "amount")
    listed = paper.settings["cash_flows"]
    if len(tables) + bool(listed) > 1:
        raise InputError("give one set of cash flows")
    if tables:
        amounts, places = tables[0].amounts("amount"), tables[0].places()
        steps, per_year = _steps(tables[0])
    elif listed:
        amounts, places = listed, paper.settings.places("cash_flows")
        steps, per_year = list(range(len(listed))), 1
    else:
        return None
    investment, spent = paper.settings["investment"], -total(a for a in amounts if a < 0)
    if spent and investment and spent < investment:
        raise InputError(
            f"the investment is {shown(investment)}, but the cash flows spend only {shown(spent)}; "
            "put all of it among them"
        )
    # Flows numbered from 1 are a step away, and the investment is what happens today.
    adds_investment = not spent
    first = 0 if min(steps) == 1 and adds_investment else min(steps)
    if adds_investment and (first or not investment):
        raise InputError("the cash flows hold no outlay; add the investment as a negative flow")
    if max(steps) - first > _MOST_YEARS * per_year:
        raise InputError(f"the cash flows span more than {_MOST_YEARS} years")
    if adds_investment and not tables:
        steps = [step + 1 for step in steps]
    net: dict[int, Decimal] = defaultdict(Decimal)
    for step, amount in zip(steps, amounts, strict=True):
        net[step - first] += amount
    if adds_investment:
        net[0] -= investment
        places = places + paper.settings.places("investment")
        paper.notes.append("The cash flows hold no outlay, so the investment is put first.")
    if per_year < 365 and (gaps := [step for step in range(max(net)) if step not in net]):
        paper.notes.append(f"No cash flow is given for step {some(gaps)}; it counts as zero.")
    return Flows(dict(sorted(net.items())), per_year, places)


def _steps(table: Table) -> tuple[list[int], int]:
    """When each flow falls, in steps, and how many steps make a year."""
    name, *coarser = (name for name in CASH_FLOWS.dates if name in table)
    column = table[name]
    if name == "date":
        return [day.toordinal() for day in column.filled(column.dates())], 365
    texts = [text.lower().removeprefix(name).strip().removesuffix(".0") for text in column.texts()]
    if all(text.isascii() and text.isdigit() and len(text) < 4 for text in texts):
        if coarser:
            raise InputError(
                f"{table.sheet.name} has both {name} and {coarser[0]} columns; "
                "keep one, numbered from the start"
            )
        return [int(text) for text in texts], _PER_YEAR[name]
    periods = column.filled(column.periods())
    for at, period in enumerate(periods):
        if period.per_year != periods[0].per_year:
            column.refuse(at, f"is not a period of the same length as {periods[0]}")
    return [period.ordinal for period in periods], periods[0].per_year
