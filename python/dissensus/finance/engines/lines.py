"""A table of actuals and budgets, as the profit and loss lines of one period."""

import re
from dataclasses import dataclass
from decimal import Decimal

from dissensus.errors import InputError
from dissensus.finance.reading.columns import synonyms
from dissensus.finance.reading.dates import Period
from dissensus.finance.reading.headings import plain
from dissensus.finance.reading.tables import Place, Schema, Table, rows_named, some
from dissensus.finance.result import cite, total
from dissensus.finance.workpaper import Workpaper

LINES = Schema(
    {
        "period": "fiscal period,month,quarter,period end,month end,date",
        "year": "fiscal year,fy",
        "entity": "company,legal entity,subsidiary",
        "department": "dept,cost center,cost centre",
        "account": "account name,account,gl account,line item,line,item",
        "category": "account type,category,account category,type",
        "actual": "actuals,actual amount",
        "budget": "budget amount,budgeted,plan",
    },
    required=("account", "category", "actual", "budget"),
    amounts=("actual", "budget"),
    dates=("period",),
    anchors=("category",),
)
INCOME = ("revenue", "other income")
_KINDS = {
    "revenue": "revenue,revenues,sales,income,turnover,net revenue,net sales,operating revenue",
    "cogs": "cogs,cos,cost of sales,cost of revenue,cost of goods sold,direct costs,direct cost",
    "opex": "opex,expense,expenses,operating expense,operating expenses,operating costs,overhead,"
    "overheads,sg&a,g&a,r&d,s&m,sales & marketing,marketing,payroll",
    "other income": "other income,interest income,non-operating income",
    "other cost": "other cost,other costs,other expense,other expenses,depreciation,amortization,"
    "amortisation,d&a,interest,interest expense,tax,taxes,income tax,capex",
}
_KIND_OF = synonyms(_KINDS)
_DERIVED = {"grossprofit", "grossmargin", "ebitda", "ebit", "operatingprofit", "operatingincome"}
_DERIVED |= {"netincome", "netprofit", "netloss", "profitbeforetax"}
# Ledgers list these among the expenses, but EBITDA is before them. Amortised commissions are not.
_BELOW_EBITDA = re.compile(
    r"(?!.*commission)(.*(depreciation|amorti[sz]ation|interestexpense|incometax|corporationtax)"
    r"|(loan|bank|net)?interest|d(and)?a$)"
)


@dataclass(slots=True)
class Line:
    names: tuple[str, str, str]
    """Its entity, department and account."""
    kind: str
    actual: Decimal
    budget: Decimal
    places: list[Place]


def read_lines(paper: Workpaper) -> tuple[Period | None, list[Line]]:
    tables = [_without_derived(paper, table) for table in paper.required(LINES)]
    period, tables = _in_period(paper, tables)
    paper.one_currency(tables, "actual", "budget")
    lines: dict[tuple[str, ...], Line] = {}
    for table in tables:
        _add(lines, table)
    if split := [line.names[2] for line in lines.values() if len(line.places) > 1]:
        paper.notes.append(f"Several rows were added up for {some(split)}.")
    for kind in _KINDS:
        _check_for_a_parent(paper, kind, [line for line in lines.values() if line.kind == kind])
    _right_signs(paper, list(lines.values()))
    moved = []
    for (*_, account, kind), line in lines.items():
        if kind in ("cogs", "opex") and _BELOW_EBITDA.match(account):
            line.kind = "other cost"
            moved.append(line.names[2])
    if moved:
        paper.notes.append(f"Taken as other costs, which EBITDA is before: {some(moved)}.")
    return period, list(lines.values())


def _without_derived(paper: Workpaper, table: Table) -> Table:
    accounts = table["account"].folded()
    if derived := [table.rows[at] for at, name in enumerate(accounts) if name in _DERIVED]:
        paper.notes.append(f"{rows_named(table.sheet, derived)}: a derived line, so left out.")
    return table.where(name not in _DERIVED for name in accounts)


def _in_period(paper: Workpaper, tables: list[Table]) -> tuple[Period | None, list[Table]]:
    """The chosen period, or the latest that has actuals, and each table's rows for it."""
    chosen: Period | None = paper.settings["period"]
    if undated := [t for t in tables if "period" not in t and "year" not in t]:
        if chosen or len(tables) > 1:
            raise InputError(f"{undated[0].sheet.name} has no period column")
        paper.notes.append("There is no period column, so all rows are taken as one period.")
        return None, tables
    columns = [table["period" if "period" in table else "year"] for table in tables]
    periods = [column.filled(column.periods()) for column in columns]
    present = sorted({period for column in periods for period in column}, reverse=True)

    def rows_in(wanted: Period) -> list[Table]:
        return [t.where(p == wanted for p in ps) for t, ps in zip(tables, periods, strict=True)]

    if chosen is None:
        if len({period.per_year for period in present}) > 1:
            raise InputError(f"the periods differ in length ({some(present)}); give --period")
        booked = (p for p in present if any(any(t["actual"].numbers()) for t in rows_in(p)))
        if (chosen := next(booked, None)) is None:
            raise InputError(f"{tables[0].sheet.name} has no actuals")
        if later := present[: present.index(chosen)]:
            paper.notes.append(f"No actuals yet for {some(later[::-1])}.")
    elif chosen not in present:
        raise InputError(f"no rows for {chosen}; the periods are {some(present)}")

    kept, before = rows_in(chosen), chosen.shifted(-1)
    if earlier := {plain(n): n for table in rows_in(before) for n in table["account"].texts()}:
        now = {plain(name) for table in kept for name in table["account"].texts()}
        if gone := [name for key, name in earlier.items() if key not in now]:
            paper.notes.append(f"In {before} but not in {chosen}, so maybe missing: {some(gone)}.")
    return chosen, kept


def _add(lines: dict[tuple[str, ...], Line], table: Table) -> None:
    kinds = table["category"].choices(_KIND_OF, f"is not a category; use {', '.join(_KINDS)}")
    entity, department, account = table["entity"], table["department"], table["account"]
    keys = zip(entity.folded(), department.folded(), account.folded(), kinds, strict=True)
    names = zip(entity.texts(), department.texts(), account.names(), strict=True)
    places = ([place] for place in table.places())
    rows = map(Line, names, kinds, table.amounts("actual"), table.amounts("budget"), places)
    for key, row in zip(keys, rows, strict=True):
        if (line := lines.setdefault(key, row)) is row:
            continue
        if (other := line.places[0][0]) != table.sheet.name:
            raise InputError(
                f"{row.names[2]!r} is in both {other} and {table.sheet.name}; give only one "
                "(book.xlsx#Name picks a sheet), or tell them apart by an entity column"
            )
        line.actual += row.actual
        line.budget += row.budget
        line.places += row.places


def _sums(lines: list[Line]) -> tuple[Decimal, Decimal]:
    return total(line.actual for line in lines), total(line.budget for line in lines)


def _check_for_a_parent(paper: Workpaper, kind: str, lines: list[Line]) -> None:
    """Catch a parent account that is listed beside its children."""
    half = tuple(amount / 2 for amount in _sums(lines))
    for line in lines if len(lines) > 1 and any(half) else ():
        if (line.actual, line.budget) == half:
            said = f"{cite(line.places)[0]}: {line.names[2]!r} equals the other {kind} together"
            keys = {plain(name) for name in line.names}
            if _KIND_OF.get(plain(line.names[2])) == kind or keys & {"all", "consolidated"}:
                raise InputError(f"{said}, so it reads like their total; delete it")
            if len(lines) > 2:
                paper.notes.append(f"{said}. It was counted; delete it if it is their total.")


def _right_signs(paper: Workpaper, lines: list[Line]) -> None:
    """Ledgers write revenue as negative, and reports often costs. The other kinds follow suit."""
    for kind, *others in (INCOME, ("cogs",), ("opex", "other cost")):
        group = [line for line in lines if line.kind == kind]
        actual, budget = _sums(group)
        if actual * budget < 0 and all(x.actual * actual >= 0 <= x.budget * budget for x in group):
            raise InputError(
                f"{cite(group[0].places)[0]}: {kind} has one sign in the actuals and the other "
                "in the budget; write both as positive"
            )
        if max(actual, budget) <= 0 and actual + budget < 0:
            paper.notes.append(f"The {kind} lines are negative, so their signs were reversed.")
            for line in group + [line for line in lines if line.kind in others]:
                line.actual, line.budget = -line.actual, -line.budget
