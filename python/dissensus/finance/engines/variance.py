"""Actual against budget."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from dissensus.errors import InputError
from dissensus.finance.reading.dates import Period
from dissensus.finance.reading.headings import plain
from dissensus.finance.reading.settings import Setting
from dissensus.finance.reading.sheets import Sheet
from dissensus.finance.reading.tables import Place, Schema, Table, rows_named
from dissensus.finance.result import Field, Result, Row, cite, ratio, shown, total
from dissensus.finance.workpaper import Workpaper, exact, keys_of, some

LINES = Schema(
    {
        "period": "month,fiscal period,quarter,date,period end,month end",
        "year": "fiscal year,fy",
        "entity": "company,legal entity,subsidiary",
        "department": "dept,cost center,cost centre",
        "account": "account name,gl account,line item,line,item",
        "category": "account category,account type,type",
        "actual": "actuals,actual amount",
        "budget": "plan,budgeted,budget amount",
        "currency": "ccy",
    },
    required=("account", "category", "actual", "budget"),
    amounts=("actual", "budget"),
    dates=("period",),
    anchors=("category",),
)
SETTINGS = {
    "period": Setting("period"),
    "materiality": Setting("rate", Decimal("0.05"), within=(0, 100)),
    "minimum": Setting("money", Decimal(0)),
    "top": Setting("count", 5),
}
_KINDS = {
    "revenue": "revenue,revenues,sales,income,turnover,net revenue,net sales,operating revenue",
    "cogs": "cogs,cos,cost of sales,cost of revenue,cost of goods sold,direct costs,direct cost",
    "opex": "opex,expense,expenses,operating expense,operating expenses,operating costs,overhead,"
    "overheads,sg&a,g&a,r&d,s&m,sales & marketing,marketing,payroll",
    "other income": "other income,interest income,non-operating income",
    "other cost": "other expense,other expenses,depreciation,amortization,amortisation,d&a,"
    "interest,interest expense,tax,taxes,income tax,capex",
}
_KIND_OF = {plain(name): kind for kind, names in _KINDS.items() for name in names.split(",")}
_INCOME = ("revenue", "other income")
_DERIVED = {"grossprofit", "grossmargin", "ebitda", "ebit", "operatingprofit", "operatingincome"}
_DERIVED |= {"netincome", "netprofit", "netloss", "profitbeforetax"}
_TOTALS = (
    ("revenue", "Revenue", {"revenue": 1}, "sum of revenue lines"),
    ("cogs", "COGS", {"cogs": 1}, "sum of COGS lines"),
    ("gross_profit", "Gross profit", {"revenue": 1, "cogs": -1}, "revenue - COGS"),
    ("opex", "Opex", {"opex": 1}, "sum of opex lines"),
    ("ebitda", "EBITDA", {"revenue": 1, "cogs": -1, "opex": -1}, "revenue - COGS - opex"),
)

_Key = tuple[str, str, str, str]


@dataclass(slots=True)
class _Line:
    names: tuple[str, str, str]
    kind: str
    actual: Decimal = Decimal(0)
    budget: Decimal = Decimal(0)
    places: list[Place] = field(default_factory=list)

    @property
    def effect(self) -> Decimal:
        """On profit."""
        return self.actual - self.budget if self.kind in _INCOME else self.budget - self.actual


@exact
def variance(sheets: Sequence[Sheet], **settings: object) -> Result:
    """Actual against budget for one period, with its top drivers and what is material."""
    paper = Workpaper(sheets, SETTINGS, settings)
    tables = [_without_derived(paper, table) for table in paper.required(LINES)]
    period, tables = _in_period(paper, tables)
    paper.one_currency(tables, "actual", "budget")
    lines = _lines(paper, tables)
    _check(paper, lines)
    _totals(paper, lines)
    _drivers(paper, lines)
    return paper.result("variance", "Actual against budget" + f", {period}" * bool(period))


def _without_derived(paper: Workpaper, table: Table) -> Table:
    accounts = keys_of(table["account"].texts())
    if derived := [table.rows[at] for at, name in enumerate(accounts) if name in _DERIVED]:
        paper.notes.append(f"{rows_named(table.sheet, derived)}: a derived line, so left out.")
    return table.only([at for at, name in enumerate(accounts) if name not in _DERIVED])


def _periods(table: Table) -> list[Period]:
    column = table["period" if "period" in table else "year"]
    return column.filled(column.periods())


def _in_period(paper: Workpaper, tables: list[Table]) -> tuple[Period | None, list[Table]]:
    """The chosen period, or the latest that has actuals, and each table's rows for it."""
    chosen: Period | None = paper.settings["period"]
    if undated := [t for t in tables if "period" not in t and "year" not in t]:
        if chosen or len(tables) > 1:
            raise InputError(f"{undated[0].sheet.name} has no period column")
        paper.notes.append("There is no period column, so all rows are taken as one period.")
        return None, tables
    periods = [_periods(table) for table in tables]
    present = sorted({period for column in periods for period in column})
    if chosen is None:
        if len({period.per_year for period in present}) > 1:
            raise InputError(f"the periods differ in length ({some(present)}); give --period")
        booked = {
            period
            for table, column in zip(tables, periods, strict=True)
            for period, actual in zip(column, table["actual"].numbers(), strict=True)
            if actual
        }
        if not booked:
            raise InputError(f"{tables[0].sheet.name} has no actuals")
        chosen = max(booked)
        if later := [period for period in present if period > chosen]:
            paper.notes.append(f"No actuals yet for {some(later)}.")
    elif chosen not in present:
        raise InputError(f"no rows for {chosen}; the periods are {some(present[::-1])}")

    kept, before = [], chosen.shifted(-1)
    accounts: dict[Period, dict[str, str]] = {chosen: {}, before: {}}
    for table, column in zip(tables, periods, strict=True):
        kept.append(table.only([at for at, period in enumerate(column) if period == chosen]))
        names = table["account"].texts()
        for period, key, name in zip(column, keys_of(names), names, strict=True):
            if period in accounts:
                accounts[period][key] = name
    if gone := [name for key, name in accounts[before].items() if key not in accounts[chosen]]:
        paper.notes.append(
            f"In {before} but not in {chosen}, which may be incomplete: {some(gone)}."
        )
    return chosen, kept


def _rows(table: Table) -> Iterator[tuple[_Key, tuple[str, str, str]]]:
    categories = keys_of(table["category"].texts())
    if unknown := [at for at, category in enumerate(categories) if category not in _KIND_OF]:
        table["category"].refuse(unknown[0], f"is not a category; use {', '.join(_KINDS)}")
    entity, department, account = (table[n].texts() for n in ("entity", "department", "account"))
    table["account"].filled([name or None for name in account])
    kinds = [_KIND_OF[category] for category in categories]
    keys = zip(keys_of(entity), keys_of(department), keys_of(account), kinds, strict=True)
    return zip(keys, zip(entity, department, account, strict=True), strict=True)


def _lines(paper: Workpaper, tables: list[Table]) -> list[_Line]:
    lines: dict[_Key, _Line] = {}
    for table in tables:
        amounts = (table.amounts("actual"), table.amounts("budget"), table.places())
        for (key, names), actual, budget, place in zip(_rows(table), *amounts, strict=True):
            line = lines.get(key) or lines.setdefault(key, _Line(names, key[3]))
            if line.places and line.places[0][0] != place[0]:
                raise InputError(
                    f"{names[2]!r} is in both {line.places[0][0]} and {place[0]}; give only one "
                    "(book.xlsx#Name picks a sheet), or tell them apart by an entity column"
                )
            line.actual += actual
            line.budget += budget
            line.places.append(place)
    if split := [line.names[2] for line in lines.values() if len(line.places) > 1]:
        paper.notes.append(f"Several rows were added up for {some(split)}.")
    return list(lines.values())


def _check(paper: Workpaper, lines: list[_Line]) -> None:
    """Put right a ledger's signs, and catch a parent account listed beside its children."""
    for side, name in ((True, "Revenue is"), (False, "Costs are")):
        group = [line for line in lines if (line.kind in _INCOME) == side]
        actual, budget = total(x.actual for x in group), total(x.budget for x in group)
        if budget < 0 and actual <= 0:
            paper.notes.append(f"{name} written as negative, so the signs were reversed.")
            for line in group:
                line.actual, line.budget = -line.actual, -line.budget
        elif budget > 0 > actual and all(x.actual <= 0 for x in group) and len(group) > 1:
            raise InputError(f"{name.lower()} negative in the actuals and positive in the budget")
    for kind in _KINDS:
        group = [line for line in lines if line.kind == kind]
        half = total(x.actual for x in group) / 2, total(x.budget for x in group) / 2
        for line in group if len(group) > 1 and any(half) else ():
            if (line.actual, line.budget) == half:
                said = f"{cite(line.places)[0]}: {line.names[2]!r} equals the other {kind} together"
                if _KIND_OF.get(plain(line.names[2])) == kind or "all" in map(plain, line.names):
                    raise InputError(f"{said}, so it reads like their total; delete it")
                if len(group) > 2:
                    paper.notes.append(f"{said}. It was counted; delete it if it is their total.")
    kinds = {line.kind for line in lines}
    if lacking := [kind for kind in ("revenue", "cogs", "opex") if kind not in kinds]:
        paper.notes.append(f"There are no {' or '.join(lacking)} lines; profit is without them.")


def _totals(paper: Workpaper, lines: list[_Line]) -> None:
    sums = {}
    for name, label, signs, formula in _TOTALS:
        group = [line for line in lines if line.kind in signs]
        if not group:
            continue
        sources = cite(place for line in group for place in line.places)
        actual = total(signs[line.kind] * line.actual for line in group)
        budget = total(signs[line.kind] * line.budget for line in group)
        change = actual - budget
        good = (change > 0) == ("revenue" in signs) if change else None
        sums[name] = actual, budget, sources
        paper.figure(name, label, actual, "money", f"{formula}, actual", sources)
        paper.figure(
            f"{name}_budget", f"{label} budget", budget, "money", f"{formula}, budget", sources
        )
        paper.figure(
            f"{name}_variance",
            f"{label} variance",
            change,
            "money",
            "actual - budget",
            sources,
            good,
        )
        share, formula = ratio(change, abs(budget)), "(actual - budget) / |budget|"
        paper.figure(
            f"{name}_variance_rate",
            f"{label} variance rate",
            share,
            "rate",
            formula,
            sources,
            good,
            unless="no budget",
        )
    if "revenue" in sums:
        for name, label, top in (
            ("gross_margin", "Gross margin", "gross_profit"),
            ("ebitda_margin", "EBITDA margin", "ebitda"),
        ):
            margin, formula = (
                ratio(sums[top][0], sums["revenue"][0]),
                f"{top.replace('_', ' ')} / revenue",
            )
            paper.figure(name, label, margin, "rate", formula, sums[top][2], unless="no revenue")


def _drivers(paper: Workpaper, lines: list[_Line]) -> None:
    share, least = paper.settings["materiality"], paper.settings["minimum"]
    rule = f"|variance| >= {shown(share, 'rate')} of |budget|" + f" and >= {least:,}" * bool(least)
    lines.sort(key=lambda line: (-abs(line.effect), line.names, line.kind))
    rows, material = [], []
    for line in lines:
        change = line.actual - line.budget
        matters = change != 0 and abs(change) >= max(share * abs(line.budget), least)
        verdict = "on budget" if not change else "favourable" if line.effect > 0 else "unfavourable"
        amounts = (line.actual, line.budget, change, ratio(change, abs(line.budget)))
        cells = (*line.names, line.kind, *amounts, verdict, "yes" if matters else "no")
        rows.append(Row(cells, cite(line.places)))
        if matters:
            material.append(line)
    sources = cite(place for line in lines for place in line.places)
    paper.figure("material_lines", "Material lines", len(material), "count", rule, sources)
    varied = [at for at in (0, 1) if len({line.names[at] for line in lines}) > 1]
    for rank, (line, row) in enumerate(zip(lines[: paper.settings["top"]], rows, strict=False), 1):
        if line.effect:
            within = ", ".join(filter(None, (line.names[at] for at in varied)))
            label = f"{line.names[2]} variance" + f" ({within})" * bool(within)
            remark = f"driver {rank}" + ", material" * (row.cells[-1] == "yes")
            change, good = line.actual - line.budget, line.effect > 0
            paper.figure(
                f"driver_{rank}",
                label,
                change,
                "money",
                "actual - budget",
                row.sources,
                good,
                remark,
            )
    fields = [Field(name) for name in ("Entity", "Department", "Account", "Category")]
    fields += [
        Field("Actual", "money"),
        Field("Budget", "money"),
        Field("Variance", "money", "actual - budget"),
        Field("Rate", "rate", "variance / |budget|"),
        Field("Verdict", "text", "favourable if income is above budget, or a cost below"),
        Field("Material", "text", rule),
    ]
    paper.schedule("Lines", fields, rows)
