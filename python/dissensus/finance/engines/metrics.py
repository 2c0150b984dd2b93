"""A table of metrics, each with its unit and the way that is better."""

import re
from collections import defaultdict
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from dissensus.finance.engines.kpi import RETENTION
from dissensus.finance.reading.columns import rates, synonyms
from dissensus.finance.reading.dates import Period, read_period
from dissensus.finance.reading.headings import Heading, read_heading, words
from dissensus.finance.reading.numbers import common_currency
from dissensus.finance.reading.tables import Place, Schema, Table
from dissensus.finance.result import Unit

_SIDES = ("actual", "plan", "prior")
METRICS = Schema(
    {
        "metric": "kpi,measure,name",
        "period": "quarter,month,label,labels",
        "actual": "actuals",
        "plan": "budget,target",
        "prior": "prior period,previous,last quarter",
        "unit": "units",
        "better": "direction,better when",
        "commentary": "comment,comments",
    },
    required=("metric", "actual"),
    amounts=_SIDES,
    identity="metric",
)
_BETTER = synonyms({True: "higher,higher is better", False: "lower,lower is better", None: ""})
_UNITS: dict[str, Unit] = {"months": "months", "days": "days", "x": "multiple", "count": "count"}
_RETAINED = re.compile(r"\b(nrr|ndr|grr|retention)\b", re.I)

# The head noun decides: "revenue churn" and "cost of revenue" are bad, "cost savings" are good.
_ASIDES = re.compile(r"\(.*|/.*|^(number|months|days) of |\b(of|per|to|from|on|in|by|as)\b.*", re.I)
_TAIL = r"s?( (growth|rate|ratio|multiple|trend|balance|count|score|period|[km]|usd|eur|\W))*$"
_HIGHER = re.compile(
    r"\b(^growth|yo ?y growth|arr|mrr|revenue|sales|booking|billing|margin|profit|ebit(da)?|income|"
    r"cash|cash flow|fcf|nrr|grr|ndr|retention|customer|user|pipeline|nps|csat|arpa|arpu|acv|rule|"
    r"magic number|win|conversion|uptime|saving|ltv|clv|runway|coverage|profit (and )?loss)" + _TAIL
)
_LOWER = re.compile(
    r"\b(churned|lost|overdue)\b|\b(burn|churn|attrition|cost|cogs|expense|opex|spend|cac|payback|"
    r"dso|sales outstanding|debt|loss|losses|downtime|incident|defect|refund|contraction|dilution|"
    r"leverage|concentration|complaint|cancellation|outflow|cycle|s m|r d|g a)" + _TAIL
)
_EITHER = re.compile(r"\b(deferred|unbilled|restricted|unpaid|inactive|risk)\b")


class Metric(NamedTuple):
    name: str
    period: str
    order: Period | None
    """The period, if every row's can be read as one."""
    actual: Decimal
    plan: Decimal | None
    prior: Decimal | None
    unit: Unit
    currency: str | None
    higher: bool | None
    commentary: str
    place: Place

    def beats(self, other: Decimal | None) -> bool | None:
        if other is None or self.higher is None or other == self.actual:
            return None
        return (self.actual > other) == self.higher


def read_metrics(table: Table) -> list[Metric]:
    names, periods = table["metric"].names(), table["period"].texts()
    table["metric"].refuse_repeats(zip(names, periods, strict=True), "is listed twice")
    dated = all(any(read_period(cell)) for cell in set(table["period"].cells) - {""})
    order = table["period"].periods() if dated else [None] * len(table)
    units = [_unit(name, unit) for name, unit in zip(names, table["unit"].texts(), strict=True)]
    values, is_rate = _values(table, names, units)
    better = table["better"].choices(_BETTER, "is neither higher nor lower")
    signs = list(zip(*map(table.currencies, _SIDES), strict=True))
    headed = [table[side].heading.scale for side in _SIDES]
    commentary, places, metrics = table["commentary"].texts(), table.places(), []
    for at, unit in enumerate(units):
        kind = "rate" if is_rate[at] else _UNITS.get(unit.name, "number")
        currency = unit.currency or (None if unit.name else next(filter(None, signs[at]), None))
        if is_rate[at]:
            currency, scales = None, [1] * len(_SIDES)
        else:
            # A table "in thousands" says so of its money, and not of its headcount.
            scales = headed if currency and unit.scale == 1 else [unit.scale] * len(_SIDES)
        if currency:
            kind = "money"
            if not all(common_currency(currency, sign) for sign in signs[at] if sign):
                table["actual"].refuse(at, "is compared with an amount in another currency")
        actual, plan, prior = (v and v * s for v, s in zip(values[at], scales, strict=True))
        assert actual is not None
        higher = _direction(names[at], actual < 0) if better[at] is None else better[at]
        figures = (actual, plan, prior, kind, currency, higher, commentary[at], places[at])
        metrics.append(Metric(names[at], periods[at], order[at], *figures))
    return metrics


@lru_cache(maxsize=4096)
def _unit(name: str, text: str) -> Heading:
    """From the unit's cell, or from a name such as "ARR (EUR m)"."""
    unit, named = read_heading(text), read_heading(name)
    scale = named.scale if named.currency and unit.scale == 1 else unit.scale
    currency = unit.currency or named.currency
    return Heading(unit.name, currency, scale, unit.percent or named.percent)


def _values(
    table: Table, names: list[str], units: list[Heading]
) -> tuple[dict[int, tuple[Decimal | None, ...]], list[bool]]:
    """Rates and amounts share the columns, so each kind is read on its own."""
    cells = table["actual"].cells
    is_rate = [unit.percent or "%" in str(cell) for unit, cell in zip(units, cells, strict=True)]
    kinds: dict[int, list[int]] = defaultdict(list)
    for at, name in enumerate(names):
        kinds[is_rate[at] and (RETENTION if _RETAINED.search(name) else 1)].append(at)
    values: dict[int, tuple[Decimal | None, ...]] = {}
    for bound, rows in kinds.items():
        columns = [table[side].only(rows) for side in _SIDES]
        read = rates(columns, bound) if bound else [column.numbers() for column in columns]
        columns[0].filled(read[0])
        values |= zip(rows, zip(*read, strict=True), strict=True)
    return values, is_rate


@lru_cache(maxsize=4096)
def _direction(name: str, negative: bool) -> bool | None:
    text = " ".join(words(_ASIDES.sub("", name)))
    if _EITHER.search(text):
        return None
    if _LOWER.search(text) and not text.startswith("profit"):
        return None if negative else False  # A burn of -2.4 may be a cost, or cash coming in.
    return True if _HIGHER.search(text) else None
