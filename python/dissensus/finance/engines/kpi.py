"""ARR, margins, retention and the Rule of 40, against budget."""

from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from dissensus.errors import InputError
from dissensus.finance.engines.history import months_of, note_gaps
from dissensus.finance.reading.columns import rates
from dissensus.finance.reading.dates import Period
from dissensus.finance.reading.settings import Setting
from dissensus.finance.reading.sheets import Sheet
from dissensus.finance.reading.tables import Place, Schema, Table, some
from dissensus.finance.result import Field, Result, Row, Unit, cite, ratio, shown, total
from dissensus.finance.workpaper import Workpaper, exact

_DEPARTMENTS = ("sales_marketing", "research", "general")
_COSTS = ("cogs", *_DEPARTMENTS, "opex")
_SUMMED = ("mrr", "revenue", *_COSTS)
MONTHS = Schema(
    {
        "month": "period,date",
        "segment": "entity,product,region,business unit",
        "mrr": "ending mrr,mrr,monthly recurring revenue",
        "revenue": "total revenue,net revenue,revenue",
        "cogs": "cost of revenue,cost of sales,cost of goods sold",
        "sales_marketing": "s&m",
        "research": "r&d,research & development",
        "general": "g&a,general & administrative",
        "opex": "total opex,total operating expenses,opex,operating expenses",
        "cac": "",
        "ltv": "clv",
        "nrr": "net revenue retention,net retention,ndr",
        "grr": "gross revenue retention,gross retention",
        "magic_number": "",
        "growth": "yoy growth,growth yoy,yoy",
    },
    required=("month", "mrr"),
    amounts=(*_SUMMED, "cac", "ltv", "magic_number"),
    dates=("month",),
    rates=("nrr", "grr", "growth"),
    anchors=("month",),
    identity="month",
)
SETTINGS = {"period": Setting("period")}
RETENTION = 3  # A bare 1.15 is 115%.

# Each metric's label, unit and formula, and whether higher is better.
_METRICS: dict[str, tuple[str, Unit, str, bool]] = {
    "mrr": ("MRR", "money", "as stated", True),
    "arr": ("ARR", "money", "MRR x 12", True),
    "revenue": ("Revenue", "money", "as stated", True),
    "gross_margin": ("Gross margin", "rate", "(revenue - COGS) / revenue", True),
    "opex": ("Opex", "money", "S&M + R&D + G&A, or the opex column", False),
    "ebitda": ("EBITDA", "money", "revenue - COGS - opex", True),
    "ebitda_margin": ("EBITDA margin", "rate", "EBITDA / revenue", True),
    "mrr_growth": ("Monthly MRR growth", "rate", "MRR / the month before's - 1", True),
    "growth": ("YoY growth", "rate", "as stated, or else MRR / MRR a year before - 1", True),
    "rule_of_40": ("Rule of 40", "rate", "YoY growth + EBITDA margin", True),
    "nrr": ("NRR", "rate", "as stated", True),
    "grr": ("GRR", "rate", "as stated", True),
    "cac": ("CAC", "money", "as stated", False),
    "ltv_to_cac": ("LTV to CAC", "multiple", "LTV / CAC", True),
    "magic_number": ("Magic number", "number", "as stated", True),
}
_WHOLE = {"all", "consolidated", "group", "overall"}
_TRACKED = ("mrr", "arr", "gross_margin", "ebitda", "nrr", "grr", "rule_of_40")

_Values = dict[str, Decimal | None]


class _Month(NamedTuple):
    values: _Values
    places: list[Place]


@exact
def kpi(sheets: Sequence[Sheet], **settings: object) -> Result:
    """One month's SaaS metrics against budget, with their course over the months."""
    paper = Workpaper(sheets, SETTINGS, settings)
    tables = paper.required(MONTHS)
    paper.one_currency(tables, *_SUMMED, "cac", "ltv")
    actuals, budget = (_months(paper, table) for table in _sides(paper, tables))
    if not actuals:
        raise InputError(f"{tables[0].sheet.name} has no month with an MRR")
    period = paper.settings["period"] or max(actuals)
    if period not in actuals:
        raise InputError(f"no actuals for {period}; the months are {some(sorted(actuals)[::-1])}")
    if period not in budget:
        paper.notes.append(f"There is no budget for {period}, so nothing is compared.")
    now, plan = _metrics(actuals, period), _metrics(budget, period)
    for name, (label, unit, formula, higher) in _METRICS.items():
        value, target = now[name], plan[name]
        own, planned = _places(actuals, period, name), _places(budget, period, name)
        paper.citing(own)(label, value, formula, unit, unless="its cells are missing")
        if value is not None and target is not None:
            good = (value > target) == higher if value != target else None
            paper.citing(planned)(f"{label} budget", target, formula, unit)
            figure = paper.citing(own + planned)
            figure(f"{label} variance", value - target, "actual - budget", unit, good=good)
    computed, stated = _growth(actuals, period, 12), actuals[period].values["growth"]
    if computed is not None and stated is not None and abs(computed - stated) > Decimal("0.01"):
        paper.notes.append(
            f"YoY growth is stated as {shown(stated, 'rate')}, "
            f"but MRR grew {shown(computed, 'rate')}."
        )

    rows = []
    for month in sorted(month for month in actuals if month <= period):
        now, plan = _metrics(actuals, month), _metrics(budget, month)
        places = _places(actuals, month, "growth") + _places(budget, month, "growth")
        cells = (str(month), *(now[name] for name in _TRACKED), plan["mrr"], plan["ebitda"])
        rows.append(Row(cells, cite(places)))
    fields = [Field(*_METRICS[name][:3]) for name in _TRACKED]
    fields += [Field("MRR budget", "money"), Field("EBITDA budget", "money")]
    paper.schedule("Months", [Field("Month"), *fields], rows, chart="MRR")
    return paper.result("kpi", f"SaaS KPIs, {period}")


def _sides(paper: Workpaper, tables: list[Table]) -> tuple[Table, Table | None]:
    """The actuals and the budget: by their names, or else in that order."""

    def leaning(table: Table) -> int:
        sheet = table.sheet
        return sheet.named(("budget", "plan", "target")) - sheet.named(("actual", "actuals"))

    tables = sorted(tables, key=leaning)
    names = [table.sheet.name for table in tables]
    if len(tables) > 2 or leaning(tables[0]) > 0 or (len(tables) == 2 and leaning(tables[1]) < 0):
        raise InputError(f"give one table of actuals and at most one budget, not {some(names)}")
    if len(tables) == 2 and leaning(tables[0]) == leaning(tables[1]):
        paper.notes.append(f"{names[0]} is taken as the actuals, and {names[1]} as the budget.")
    return tables[0], tables[1] if len(tables) > 1 else None


def _months(paper: Workpaper, table: Table | None) -> dict[Period, _Month]:
    if table is None:
        return {}
    # Months to come are often laid out already, with blanks or zeros.
    booked = zip(table["mrr"].numbers(), table["revenue"].numbers(), strict=True)
    table = table.where(map(any, booked))
    columns, periods = _columns(paper, table), months_of(table)
    keys = zip(periods, table["segment"].folded(), strict=True)
    table["month"].refuse_repeats(keys, "is a second row for that month")
    groups: dict[Period, list[int]] = defaultdict(list)
    for at, month in enumerate(periods):
        groups[month].append(at)
    if groups:
        note_gaps(paper, table.sheet.name, list(groups))
    if len(set(map(len, groups.values()))) > 1:
        paper.notes.append(f"{table.sheet.name}: some months lack segments that others have.")
    places, months = table.places(), {}
    for month, group in groups.items():
        values: _Values = {}
        for name, column in columns.items():
            cells = [cell for at in group if (cell := column[at]) is not None]
            # A ratio of segments cannot be added up.
            whole = len(cells) == len(group) and (name in _SUMMED or len(cells) == 1)
            values[name] = total(cells) if whole else None
        months[month] = _Month(values, [places[at] for at in group])
    if any(len(group) > 1 for group in groups.values()):
        for at, segment in enumerate(table["segment"].folded()):
            if segment in _WHOLE:
                table["segment"].refuse(at, "reads like the total of the others; delete its rows")
    return months


def _columns(paper: Workpaper, table: Table) -> dict[str, Sequence[Decimal | None]]:
    columns: dict[str, Sequence[Decimal | None]] = {}
    columns |= {name: table[name].money() for name in (*_SUMMED, "cac", "ltv")}
    columns["mrr"], columns["magic_number"] = table.amounts("mrr"), table["magic_number"].numbers()
    [columns["growth"]] = rates([table["growth"]])
    for name, most in (("nrr", RETENTION), ("grr", 1)):
        [columns[name]] = rates([table[name]], RETENTION)
        for at, value in enumerate(columns[name]):
            if value is not None and not Decimal("0.1") < value <= most:
                table[name].refuse(at, f"reads as {shown(value, 'rate')}: no {name.upper()}")
    for name in _COSTS:
        if total(filter(None, columns[name])) < 0:
            paper.notes.append(f"{table.sheet.name}: {name} is negative, and taken as a cost.")
            columns[name] = [value and -value for value in columns[name]]
    return columns


def _growth(months: dict[Period, _Month], period: Period, back: int) -> Decimal | None:
    before = months.get(period.shifted(-back))
    grown = before and ratio(months[period].values["mrr"], before.values["mrr"])
    return grown - 1 if isinstance(grown, Decimal) else None


def _metrics(months: dict[Period, _Month], period: Period) -> _Values:
    if period not in months:
        return dict.fromkeys(_METRICS)
    v = dict(months[period].values)

    def net(plus: Sequence[str], minus: Sequence[str] = ()) -> Decimal | None:
        if any(v[name] is None for name in (*plus, *minus)):
            return None
        return total(filter(None, map(v.get, plus))) - total(filter(None, map(v.get, minus)))

    v["arr"] = v["mrr"] and v["mrr"] * 12
    v["gross_margin"] = ratio(net(["revenue"], ["cogs"]), v["revenue"])
    if v["opex"] is None:
        v["opex"] = net(_DEPARTMENTS)
    v["ebitda"] = net(["revenue"], ["cogs", "opex"])
    v["ebitda_margin"] = ratio(v["ebitda"], v["revenue"])
    v["mrr_growth"] = _growth(months, period, 1)
    if v["growth"] is None:
        v["growth"] = _growth(months, period, 12)
    v["rule_of_40"] = net(["growth", "ebitda_margin"])
    v["ltv_to_cac"] = ratio(v["ltv"], v["cac"])
    return v


def _places(months: dict[Period, _Month], period: Period, metric: str) -> list[Place]:
    if period not in months:
        return []
    used = [period]
    if metric == "mrr_growth":
        used.append(period.shifted(-1))
    elif metric in ("growth", "rule_of_40") and months[period].values["growth"] is None:
        used.append(period.shifted(-12))
    return [place for month in used if month in months for place in months[month].places]
