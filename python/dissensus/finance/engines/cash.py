"""A weekly forecast of cash."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta
from decimal import Decimal

from dissensus.errors import InputError
from dissensus.finance.engines.flows import SPENDING, Flow, read_cash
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
    "jitter": Setting("number"),
}
_SALES_WEEKS, _FEWEST_SALES_WEEKS = 8, 4


@exact
def cash(sheets: Sequence[Sheet], **settings: object) -> Result:
    """Cash week by week, from opening cash, sales, payables, payroll and other outflows."""
    paper = Workpaper(sheets, SETTINGS, settings)
    opening, flows = read_cash(paper)
    start: date | None = paper.settings["as_of"]
    if start is None:
        raise InputError(
            "give the first day of the forecast with --as-of, or as AsOfDate in settings"
        )
    if paper.settings["jitter"]:
        paper.notes.append("The jitter setting is not used: the forecast is deterministic.")
    weekly = {role: _by_week(paper, role, flows[role], start) for role in flows}
    weekly["run rate"] = _run_rate(paper, flows["sales"], start)
    _forecast(paper, start, opening, weekly)
    return paper.result("cash", f"Cash forecast for {paper.settings['weeks']} weeks from {start}")


_Weeks = list[tuple[Decimal, list[Place]]]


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
    for group, what in (
        (past, f"before {start}, {fate}"),
        (later, "after the last week, left out"),
    ):
        if group:
            amount = shown(total(flow.amount for flow in group), "money")
            paper.notes.append(f"{role.capitalize()} of {amount} dated {what}.")
    last = max((at for at, week in enumerate(weeks) if week), default=-1)
    if role == "payroll" and flows and not later and len(weeks) - last > 5:
        paper.notes.append(
            f"No payroll is listed after week {last + 1}, so later cash may be overstated."
        )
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
        sources = cite(flow.place for flow in used)
        formula = f"sales of the {span} weeks before {start} / {span}"
        paper.figure(
            "weekly_sales", "Weekly sales run rate", weeks[-1][0], "money", formula, sources
        )
        if empty := span - len({week for week, _ in numbered if -span <= week < 0}):
            paper.notes.append(
                f"{empty} of the last {span} weeks have no sales, and count as zero."
            )
    elif sales and (last := max(listed_until.values()) + 1) < count:
        paper.notes.append(
            f"There are no sales from week {last + 1}, and too little recent history "
            "for a run rate (see sales_weeks)."
        )
    return weeks


def _forecast(
    paper: Workpaper, start: date, opening: tuple[Decimal, list[Place]], weekly: dict[str, _Weeks]
) -> None:
    balance, minimum = opening[0], paper.settings["minimum"]
    order = ("sales", "run rate", *SPENDING)
    rows, closings = [], []
    for week in range(paper.settings["weeks"]):
        sales, expected, *spent = (weekly[role][week][0] for role in order)
        net = sales + expected - total(spent)
        closings.append(balance + net)
        flag = "negative" if closings[-1] < 0 else "low" if closings[-1] < minimum else ""
        cells = (
            week + 1,
            str(start + timedelta(7 * week)),
            balance,
            sales + expected,
            *spent,
            net,
            closings[-1],
            flag,
        )
        rows.append(Row(cells, cite(place for role in order for place in weekly[role][week][1])))
        balance += net

    def places(*roles: str) -> list[Place]:
        return [place for role in roles for _, week in weekly[role] for place in week]

    paper.figure(
        "opening_cash", "Opening cash", opening[0], "money", "sum of the accounts", cite(opening[1])
    )
    for name, label, roles, formula in (
        (
            "receipts",
            "Receipts",
            order[:2],
            "dated sales + run rate after a channel's last dated sale",
        ),
        ("payables", "Payables", ["payables"], "sum of unpaid bills due by the last week"),
        ("payroll", "Payroll", ["payroll"], "sum of payroll dated in the forecast"),
        (
            "outflows",
            "Other outflows",
            ["outflows"],
            "sum of outflows dated in the forecast, less those listed elsewhere",
        ),
    ):
        amount = total(amount for role in roles for amount, _ in weekly[role])
        paper.figure(
            name, label, amount, "money", formula, paper.cite_settings("as_of", rows=places(*roles))
        )
    sources = paper.cite_settings("as_of", "minimum", rows=opening[1] + places(*order))
    lowest = min(closings)
    low = [week for week, closing in enumerate(closings, 1) if closing < max(minimum, 0)]
    formula = "opening cash + receipts - payables - payroll - other outflows"
    paper.figure("closing_cash", "Closing cash", balance, "money", formula, sources)
    paper.figure(
        "net_cash_flow",
        "Net cash flow",
        balance - opening[0],
        "money",
        "closing cash - opening cash",
        sources,
    )
    verdict = False if low else None  # No low week is no praise: tables may be missing.
    when = f"week {closings.index(lowest) + 1}"
    paper.figure(
        "lowest_cash",
        "Lowest cash",
        lowest,
        "money",
        "least closing cash of any week",
        sources,
        verdict,
        when,
    )
    rule = f"closing cash < {shown(max(minimum, 0), 'money')}"
    paper.figure(
        "low_weeks", "Low-cash weeks", len(low), "count", f"weeks with {rule}", sources, verdict
    )
    paper.find(
        "Low cash",
        *(
            f"Week {w}, from {rows[w - 1].cells[1]}, closes at {shown(closings[w - 1], 'money')}."
            for w in low
        ),
    )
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
