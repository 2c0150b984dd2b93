"""A board report: highlights, risks and actions."""

import re
from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from dissensus.finance.engines.kpi import RETENTION
from dissensus.finance.reading.columns import rates
from dissensus.finance.reading.headings import read_heading, words
from dissensus.finance.reading.settings import Setting
from dissensus.finance.reading.sheets import Sheet
from dissensus.finance.reading.tables import Schema, Table
from dissensus.finance.result import Field, Result, Row, Unit, cite, ratio, shown
from dissensus.finance.workpaper import Workpaper, exact, keys_of, some

METRICS = Schema(
    {
        "name": "metric,kpi,measure",
        "label": "labels,period,quarter,month",
        "actual": "actuals",
        "plan": "budget,target",
        "prior": "prior period,previous,last quarter",
        "unit": "units",
        "better": "direction,better when",
        "commentary": "comment,comments",
    },
    required=("name", "actual"),
    amounts=("actual", "plan", "prior"),
    identity="name",
)
_NARRATIVE = {
    "goals": "",
    "drivers": "top drivers",
    "risks": "top risks,key risks,risk",
    "actions": "top actions,action",
    "strategic_updates": "",
    "outlook": "",
}
SETTINGS = {
    "company": Setting("text", others="company name"),
    "period": Setting("text", others="quarter label,quarter"),
    "meeting": Setting("date", others="board meeting date"),
    "business_model": Setting("text"),
    "leadership_notes": Setting("text", many=True),  # For the author, and not for the board.
    "materiality": Setting("rate", Decimal("0.05"), within=(0, 100)),
    **{name: Setting("text", others=others, many=True) for name, others in _NARRATIVE.items()},
}
# The first that matches decides: "cost savings" and "LTV/CAC" are good, "revenue churn" is not.
_DIRECTIONS = [
    (re.compile(rf"\b({names})s?\b"), higher)
    for names, higher in (
        ("saving|reduction|ltv|clv|runway|coverage|recovery|recovered|avoided", True),
        (
            "burn|churn|churned|attrition|cost|cogs|expense|opex|spend|cac|payback|dso|debt|loss|"
            "lost|overdue|outstanding|downtime|incident|defect|refund|contraction|dilution|"
            "leverage|concentration|complaint|discount|sales cycle|time to|s m|r d|g a",
            False,
        ),
        ("marketing|tax|turnover|deferred|payable|receivable|commission", None),
        (
            "arr|mrr|revenue|sales|booking|billing|margin|profit|ebitda|ebit|income|cash|fcf|nrr|"
            "grr|ndr|retention|growth|customer|user|pipeline|nps|csat|arpa|arpu|acv|rule of 40|"
            "magic number|win rate|conversion|uptime",
            True,
        ),
    )
]
_BETTER = {"higher": True, "up": True, "high": True, "lower": False, "down": False, "low": False}
_UNITS: dict[str, Unit] = {"months": "months", "days": "days", "x": "multiple", "count": "count"}
_RETAINED = re.compile(r"\b(nrr|ndr|grr|retention)\b", re.I)
_SIDES = ("actual", "plan", "prior")


class _Metric(NamedTuple):
    name: str
    label: str
    actual: Decimal
    plan: Decimal | None
    prior: Decimal | None
    unit: Unit
    currency: str | None
    higher: bool | None
    commentary: str
    sources: tuple[str, ...]

    def beats(self, other: Decimal | None) -> bool | None:
        if other is None or self.higher is None or other == self.actual:
            return None
        return (self.actual > other) == self.higher

    def text(self, value: Decimal | None) -> str:
        return shown(value, self.unit) + f" {self.currency}" * (
            value is not None and bool(self.currency)
        )


@exact
def board(sheets: Sequence[Sheet], **settings: object) -> Result:
    """Judge each metric against plan and the prior period, and set out what needs attention."""
    paper = Workpaper(sheets, SETTINGS, settings)
    metrics = [metric for table in paper.required(METRICS) for metric in _metrics(table)]
    series = defaultdict(list)
    for metric in metrics:
        series[metric.name, bool(metric.label)].append(metric)
    headline = [points[0] for (_, trend), points in series.items() if not trend]
    if not headline:  # With only series, each one's last point is the news.
        headline = [
            points[-1]._replace(name=f"{points[-1].name}, {points[-1].label}")
            for points in series.values()
        ]
    paper.findings |= {"Highlights": [], "Risks": [], "Actions": []}
    for metric in headline:
        _report(paper, metric)
    if unjudged := [metric.name for metric in headline if metric.higher is None]:
        paper.notes.append(
            f"Not judged: {some(unjudged)}. Say higher or lower in a column named better."
        )
    for name in _NARRATIVE:
        paper.find(name.replace("_", " ").capitalize(), *paper.settings[name])
    paper.findings = {heading: lines for heading, lines in paper.findings.items() if lines}

    rows = [
        Row(
            (
                m.name,
                m.label,
                m.unit if m.currency is None else m.currency,
                m.actual,
                m.plan,
                _VERDICTS[m.beats(m.plan)],
            ),
            m.sources,
        )
        for m in metrics
        if m.label
    ]
    if rows:
        fields = [
            Field("Series"),
            Field("Period"),
            Field("Unit"),
            Field("Actual", "number"),
            Field("Plan", "number"),
        ]
        paper.schedule(
            "Trends",
            [*fields, Field("Against plan")],
            rows,
            "Actual" if len({r.cells[0] for r in rows}) == 1 else None,
        )
    about = ", ".join(filter(None, (paper.settings["company"], paper.settings["period"])))
    return paper.result("board", "Board report" + f": {about}" * bool(about))


_VERDICTS = {True: "favourable", False: "unfavourable", None: ""}


def _metrics(table: Table) -> list[_Metric]:
    names = table["name"].filled([name or None for name in table["name"].texts()])
    labels, units = table["label"].texts(), [read_heading(u) for u in table["unit"].texts()]
    first: dict[tuple[str, str], int] = {}
    for at, key in enumerate(zip(keys_of(names), labels, strict=True)):
        if first.setdefault(key, at) != at:
            table["name"].refuse(at, "is listed twice")
    # Rates and amounts share the columns, so each kind is read on its own.
    kinds: dict[int, list[int]] = defaultdict(list)
    for at, (name, unit, cell) in enumerate(zip(names, units, table["actual"].cells, strict=True)):
        is_rate = unit.percent or "%" in name or str(cell).endswith("%")
        kinds[is_rate and (RETENTION if _RETAINED.search(name) else 1)].append(at)
    values: dict[int, tuple[Decimal | None, ...]] = {}
    for bound, rows in kinds.items():
        columns = [table[side].only(rows) for side in _SIDES]
        read = rates(columns, bound) if bound else [column.numbers() for column in columns]
        columns[0].filled(read[0])
        values |= zip(rows, zip(*read, strict=True), strict=True)

    headed = [table[side].heading.scale for side in _SIDES]
    amounts, metrics = set(kinds[0]), []
    signs = zip(*(table[side].currencies() for side in _SIDES), strict=True)
    rest = zip(
        signs,
        keys_of(table["better"].texts()),
        table["commentary"].texts(),
        table.places(),
        strict=True,
    )
    for at, (currencies, better, commentary, place) in enumerate(rest):
        unit, named = units[at], read_heading(names[at])
        currency = unit.currency or named.currency or (None if unit.name else currencies[0])
        kind = (
            "rate"
            if at not in amounts
            else "money"
            if currency
            else _UNITS.get(unit.name, "number")
        )
        if kind == "money" and len({currency, *currencies} - {None, "$"}) > 1:
            table["actual"].refuse(at, "is compared with an amount in another currency")
        scale = 1 if kind == "rate" else max(unit.scale, named.scale if named.currency else 1)
        scales = headed if kind == "money" and scale == 1 else [scale] * len(_SIDES)
        actual, plan, prior = (v and _scaled(v, s) for v, s in zip(values[at], scales, strict=True))
        assert actual is not None
        if better and better.removesuffix("isbetter") not in _BETTER:
            table["better"].refuse(at, "is neither higher nor lower")
        higher = (
            _BETTER[better.removesuffix("isbetter")]
            if better
            else _direction(names[at], actual < 0)
        )
        currency = currency if kind == "money" else None
        metrics.append(
            _Metric(
                names[at],
                labels[at],
                actual,
                plan,
                prior,
                kind,
                currency,
                higher,
                commentary,
                cite([place]),
            )
        )
    return metrics


def _scaled(value: Decimal, scale: int) -> Decimal:
    full = value * scale
    return Decimal(int(full)) if full % 1 == 0 else full


@lru_cache(maxsize=4096)
def _direction(name: str, negative: bool) -> bool | None:
    text = " ".join(words(name))
    higher = next((higher for names, higher in _DIRECTIONS if names.search(text)), None)
    # A burn of -2.4 may be a cost in brackets, or cash coming in.
    return None if higher is False and negative else higher


def _report(paper: Workpaper, metric: _Metric) -> None:
    name, paper.currency = "_".join(words(metric.name)), metric.currency
    paper.figure(name, metric.name, metric.actual, metric.unit, "as stated", metric.sources)
    compared = []
    for side, other in (("plan", metric.plan), ("prior", metric.prior)):
        if other is not None:
            good = metric.beats(other)
            paper.figure(
                f"{name}_{side}",
                f"{metric.name} {side}",
                other,
                metric.unit,
                "as stated",
                metric.sources,
            )
            paper.figure(
                f"{name}_against_{side}",
                f"{metric.name} against {side}",
                metric.actual - other,
                metric.unit,
                f"actual - {side}",
                metric.sources,
                good,
            )
            verdict = (
                "level with"
                if other == metric.actual
                else {True: "better than", False: "worse than", None: "against"}[good]
            )
            compared.append(f"{verdict} {side} ({metric.text(other)})")
    sentence = f"{metric.name} is {metric.text(metric.actual)}" + "".join(
        f", {part}" for part in compared
    )
    yardstick = metric.prior if metric.plan is None else metric.plan
    good = metric.beats(yardstick)
    heading = "Other metrics" if good is None else "Highlights" if good else "Risks"
    paper.find(heading, f"{sentence}. {metric.commentary}".strip())
    if good is False and metric.plan is not None:
        gap = abs(metric.actual - metric.plan)
        if gap >= paper.settings["materiality"] * abs(metric.plan):
            share = ratio(gap, abs(metric.plan))
            size = metric.text(gap) + f" ({shown(share, 'rate')} of plan)" * (share is not None)
            paper.find("Actions", f"Close the gap of {size} in {metric.name}.")
