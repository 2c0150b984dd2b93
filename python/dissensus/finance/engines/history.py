"""A subscription business's past months, and the drivers fitted to them."""

from collections import defaultdict
from decimal import Decimal
from typing import NamedTuple

from dissensus.errors import InputError
from dissensus.finance.reading.dates import Period
from dissensus.finance.reading.tables import Place, Schema, Table, some
from dissensus.finance.result import total
from dissensus.finance.workpaper import Workpaper

HISTORY = Schema(
    {
        "month": "period,date",
        "mrr": "mrr actual,ending mrr,mrr,monthly recurring revenue",
        "customer": "customer id,customer name,account id",
        "start": "customers start,starting customers,opening customers",
        "new": "new customers,customers added",
        "churned": "churned customers,lost customers",
        "customers": "customers end,ending customers,closing customers,customers",
        "cogs": "cost of revenue,cost of sales",
        "opex": "operating expenses",
        "cash": "cash balance,closing cash,ending cash",
    },
    required=("month", "mrr"),
    amounts=("mrr", "start", "new", "churned", "customers", "cogs", "opex", "cash"),
    dates=("month",),
    anchors=("month",),
    identity="month",
)
_COUNTS, _MONEY = ("start", "new", "churned", "customers"), ("cogs", "opex", "cash")


class Month(NamedTuple):
    period: Period
    places: list[Place]
    mrr: Decimal
    start: int | None = None
    new: int | None = None
    churned: int | None = None
    customers: int | None = None
    cogs: Decimal | None = None
    opex: Decimal | None = None
    cash: Decimal | None = None


class Fitted(NamedTuple):
    value: Decimal
    formula: str
    places: list[Place]


def months_of(table: Table) -> list[Period]:
    periods = table["month"].filled(table["month"].periods())
    for at, period in enumerate(periods):
        if period.per_year != 12:
            table["month"].refuse(at, "is not a month")
    return periods


def note_gaps(paper: Workpaper, name: str, periods: list[Period]) -> None:
    present, first = set(periods), min(periods)
    span = (first.shifted(step) for step in range(max(periods).ordinal - first.ordinal))
    if missing := [period for period in span if period not in present]:
        paper.notes.append(f"{name} has no row for {some(missing)}.")


def read_history(paper: Workpaper) -> list[Month]:
    """In order of time. There may be none."""
    tables = paper.tables(HISTORY)
    paper.one_currency(tables, "mrr", *_MONEY)
    paper.close()
    if not tables:
        return []
    if len(tables) > 1:
        raise InputError(f"give one history, not {some([t.sheet.name for t in tables])}")
    [table] = tables
    months = _by_customer(table) if "customer" in table else _by_month(paper, table)
    note_gaps(paper, table.sheet.name, [month.period for month in months])
    return months


def _by_month(paper: Workpaper, table: Table) -> list[Month]:
    periods = months_of(table)
    table["month"].refuse_repeats(periods, "is a second row for that month")
    counts = [
        table[name].filled(table[name].counts()) if name in table else table[name].counts()
        for name in _COUNTS
    ]
    money = [table[name].money() for name in _MONEY]
    places = [[place] for place in table.places()]
    months: list[Month] = []
    unbalanced, broken = [], []
    for month in sorted(map(Month, periods, places, table.amounts("mrr"), *counts, *money)):
        follows = months and months[-1].period == month.period.shifted(-1)
        before = months[-1].customers if follows else None
        start, new, churned, end = month[3:7]
        if start is None:
            start = before
        elif before not in (None, start):
            broken.append(month.period)
        if start is not None and new is not None and churned is not None:
            if end is None:
                end = start + new - churned
            elif end != start + new - churned:
                unbalanced.append(month.period)
        elif start is not None and end is not None and new is not None:
            churned = max(start + new - end, 0)
        elif start is not None and end is not None and churned is not None:
            new = max(end - start + churned, 0)
        months.append(month._replace(start=start, new=new, churned=churned, customers=end))
    if unbalanced:
        paper.notes.append(f"Customers do not add up from start to end in {some(unbalanced)}.")
    if broken:
        paper.notes.append(f"Customers at the start are not the prior end in {some(broken)}.")
    return months


def _by_customer(table: Table) -> list[Month]:
    """Months from a row for each customer and month. A customer with no MRR has left."""
    names = [name.casefold() for name in table["customer"].names()]
    paying: dict[Period, dict[str, Decimal]] = defaultdict(dict)
    places: dict[Period, list[Place]] = defaultdict(list)
    rows = zip(months_of(table), names, table.amounts("mrr"), table.places(), strict=True)
    for period, name, mrr, place in rows:
        paying[period][name] = paying[period].get(name, 0) + mrr
        places[period].append(place)
    active = {when: {name for name in book if book[name] > 0} for when, book in paying.items()}
    months = []
    for period in sorted(paying):
        now, before = active[period], active.get(period.shifted(-1))
        month = Month(period, places[period], total(paying[period].values()), customers=len(now))
        if before is not None:
            new, churned = len(now - before), len(before - now)
            month = month._replace(start=len(before), new=new, churned=churned)
        months.append(month)
    return months


def fit(months: list[Month], window: int) -> dict[str, Fitted]:
    """Each driver that the last `window` months can tell."""
    if not months:
        return {}
    last = months[-1]
    recent = [month for month in months if last.period.ordinal - month.period.ordinal < window]
    fitted = {}

    def put(name: str, value: Decimal | int, formula: str, used: list[Month]) -> None:
        span = f"{used[0].period}" + f" to {used[-1].period}" * (len(used) > 1)
        places = [place for month in used for place in month.places]
        fitted[name] = Fitted(Decimal(value), f"{formula}, {span}", places)

    if last.customers:
        put("customers", last.customers, "customers at the end", [last])
        put("arpa", last.mrr / last.customers, "MRR / customers at the end", [last])
        priced = [month for month in recent if month.customers and month.mrr > 0]
        if len(priced) > 1 and priced[-1] is last:
            first = priced[0]
            rise = fitted["arpa"].value * (first.customers or 0) / first.mrr
            growth = rise ** (Decimal(1) / (last.period.ordinal - first.period.ordinal)) - 1
            put("arpa_growth", growth, "compound monthly growth of ARPA", [first, last])
    if used := [month for month in recent if month.new is not None]:
        mean = Decimal(sum(m.new or 0 for m in used)) / len(used)
        put("new_customers", mean, "mean of new customers", used)
    if used := [month for month in recent if month.start and month.churned is not None]:
        churn = Decimal(sum(m.churned or 0 for m in used)) / sum(m.start or 0 for m in used)
        put("churn", churn, "sum of churned / sum of customers at the start", used)
    if used := [month for month in recent if month.cogs is not None and month.mrr > 0]:
        margin = 1 - abs(total(m.cogs or Decimal(0) for m in used)) / total(m.mrr for m in used)
        put("gross_margin", margin, "1 - sum of COGS / sum of MRR", used)
    if last.opex is not None:
        put("opex", abs(last.opex), "opex", [last])
    if last.cash is not None:
        put("opening_cash", last.cash, "cash", [last])
    return fitted
