"""A weekly forecast of cash."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta
from decimal import Decimal

from dissensus.errors import InputError
from dissensus.finance.engines.flows import Flow, read_cash
from dissensus.finance.reading.settings import Setting
from dissensus.finance.reading.sheets import Sheet
from dissensus.finance.reading.tables import Place
from dissensus.finance.result import Field, Result, Row, cite, rounded, shown, total
from dissensus.finance.workpaper import Workpaper, exact

SETTINGS = {
    "as_of": Setting("date", others="as of date,start date"),
    "weeks": Setting("count", 13, "horizon weeks", (1, 156)),
    "minimum": Setting("money", Decimal(0), "min cash warning,minimum cash,min cash"),
    "opening_cash": Setting("money"),
    "sales_weeks": Setting("count", None, within=(0, 104)),
}
_SALES_WEEKS, _FEWEST_SALES_WEEKS = 8, 4
_TOTALS = {
    "Receipts": (("sales", "run rate"), "dated sales + run rate after a channel's last dated sale"),
    "Payables": (("payables",), "sum of unpaid bills due by the last week"),
    "Payroll": (("payroll",), "sum of payroll dated in the forecast"),
    "Other outflows": (("outflows",), "sum of those dated in the forecast and in no other table"),
}

_Weeks = list[tuple[Decimal, list[Place]]]


@exact
def cash(sheets: Sequence[Sheet], **settings: object) -> Result:
    """Cash week by week, from opening cash, sales, payables, payroll and other outflows."""
    paper = Workpaper(sheets, SETTINGS, settings)
    start: date | None = paper.settings["as_of"]
    if start is None:
        raise InputError("give the forecast's first day with --as-of, or as AsOfDate in settings")
    opening, flows = read_cash(paper, start)
    weekly = {role: _by_week(paper, role, flows[role], start) for role in flows}
    weekly["run rate"] = _run_rate(paper, flows["sales"], start)
    _forecast(paper, start, opening, weekly)
    return paper.result("cash", f"Cash forecast, from {start}")


def _by_week(paper: Workpaper, role: str, flows: list[Flow], start: date) -> _Weeks:
    weeks: list[list[Flow]] = [[] for _ in range(paper.settings["weeks"])]
    past, later = [], []
    for flow in flows:
        week = (flow.day - start).days // 7
        if week < 0:
            past.append(flow)
        elif week >= len(weeks):
            later.append(flow)
        else:
            weeks[week].append(flow)
    if role == "payables":
        weeks[0] += past
    fate = "overdue, so paid in week 1" if role == "payables" else "taken to be in the opening cash"
    outside = {f"before {start}, {fate}": past, "after the last week, left out": later}
    for what, group in outside.items():
        if group:
            amount = shown(total(flow.amount for flow in group))
            paper.notes.append(f"{role.capitalize()} of {amount} dated {what}.")
    last = max((at for at, week in enumerate(weeks) if week), default=-1)
    if role == "payroll" and flows and not later and len(weeks) - last > 5:
        paper.notes.append(f"No payroll is listed after week {last + 1}, so cash may be too high.")
    return [(total(flow.amount for flow in week), [flow.place for flow in week]) for week in weeks]


def _run_rate(paper: Workpaper, sales: list[Flow], start: date) -> _Weeks:
    """Each channel's recent weekly mean, for the weeks after its last dated sale."""
    count, span = paper.settings["weeks"], paper.settings["sales_weeks"]
    numbered = [((flow.day - start).days // 7, flow) for flow in sales]
    history = -min((week for week, _ in numbered), default=0)
    if span is None:
        span = min(history, _SALES_WEEKS) if history >= _FEWEST_SALES_WEEKS else 0
    recent: dict[str, list[Flow]] = defaultdict(list)
    listed_until: dict[str, int] = {}
    for week, flow in numbered:
        listed_until[flow.party] = max(week, listed_until.get(flow.party, -1))
        if -span <= week < 0:
            recent[flow.party].append(flow)
    starting: list[list[Flow]] = [[] for _ in range(count)]
    for party, flows in recent.items():
        if (first := listed_until[party] + 1) < count:
            starting[first] += flows
    weeks: _Weeks = []
    used: list[Flow] = []
    for flows in starting:
        if flows or not weeks:
            used += flows
            mean = rounded(total(flow.amount for flow in used) / max(span, 1))
            latest = mean, [flow.place for flow in used]
        weeks.append(latest)
    if used:
        formula = f"sales of the {span} weeks before {start} / {span}"
        paper.citing(weeks[-1][1])("Weekly sales run rate", weeks[-1][0], formula)
        if empty := span - len({week for week, _ in numbered if -span <= week < 0}):
            paper.notes.append(f"{empty} of the last {span} weeks count as zero: no sales.")
    elif sales and (last := max(listed_until.values()) + 1) < count:
        paper.notes.append(
            f"There are no sales from week {last + 1}, and too little recent history "
            "for a run rate (see sales_weeks)."
        )
    return weeks


def _forecast(
    paper: Workpaper, start: date, opening: tuple[Decimal, list[Place]], weekly: dict[str, _Weeks]
) -> None:
    balance, floor = opening[0], max(paper.settings["minimum"], 0)
    rows, closings, low = [], [], []
    for week in range(paper.settings["weeks"]):
        day = str(start + timedelta(7 * week))
        amounts = [total(weekly[role][week][0] for role in roles) for roles, _ in _TOTALS.values()]
        net = amounts[0] - total(amounts[1:])
        closings.append(closing := balance + net)
        flag = "negative" if closing < 0 else "low" if closing < floor else ""
        if flag:
            low.append(f"Week {week + 1}, from {day}, closes at {shown(closing)}.")
        sources = cite(place for weeks in weekly.values() for place in weeks[week][1])
        rows.append(Row((week + 1, day, balance, *amounts, net, closing, flag), sources))
        balance = closing

    paper.citing(opening[1])("Opening cash", opening[0], "sum of the accounts")
    used = list(opening[1])
    for label, (roles, formula) in _TOTALS.items():
        places = [place for role in roles for _, week in weekly[role] for place in week]
        amount = total(amount for role in roles for amount, _ in weekly[role])
        paper.citing(places, "as_of")(label, amount, formula)
        used += places
    figure, rule = paper.citing(used, "as_of", "minimum"), f"closing cash < {shown(floor)}"
    formula = "opening cash + receipts - payables - payroll - other outflows"
    figure("Closing cash", balance, formula, remark=f"after {len(closings)} weeks")
    figure("Net cash flow", balance - opening[0], "closing cash - opening cash")
    good = False if low else None  # No low week is no praise: tables may be missing.
    when = f"week {closings.index(min(closings)) + 1}"
    figure("Lowest cash", min(closings), "least closing cash of any week", good=good, remark=when)
    figure("Low-cash weeks", len(low), f"weeks with {rule}", "count", good=good)
    paper.find("Low cash", *low)
    fields = [
        Field("Week", "count"),
        Field("From"),
        Field("Opening", "money", "the week before's closing"),
        Field("Receipts", "money", "dated sales + run rate"),
        *(Field(name, "money") for name in ("Payables", "Payroll", "Other")),
        Field("Net", "money", "receipts - payables - payroll - other"),
        Field("Closing", "money", "opening + net"),
        Field("Flag", "text", rule),
    ]
    paper.schedule("Weeks", fields, rows, chart="Closing")
