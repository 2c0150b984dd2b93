"""Actual against budget."""

from collections.abc import Sequence
from decimal import Decimal

from dissensus.finance.engines.lines import INCOME, Line, read_lines
from dissensus.finance.reading.settings import Setting
from dissensus.finance.reading.sheets import Sheet
from dissensus.finance.result import Field, Result, Row, cite, ratio, shown, total
from dissensus.finance.workpaper import Workpaper, exact

SETTINGS = {
    "period": Setting("period"),
    "materiality": Setting("rate", Decimal("0.05"), within=(0, 100)),
    "minimum": Setting("money", Decimal(0)),
    "top": Setting("count", 5),
}
# Each total's formula, the kinds of line that it sums, and the kinds that it cannot do without.
_TOTALS = {
    "Revenue": ("sum of revenue lines", {"revenue": 1}, "revenue"),
    "COGS": ("sum of COGS lines", {"cogs": 1}, "cogs"),
    "Gross profit": ("revenue - COGS", {"revenue": 1, "cogs": -1}, "revenue cogs"),
    "Opex": ("sum of opex lines", {"opex": 1}, "opex"),
    "EBITDA": ("revenue - COGS - opex", {"revenue": 1, "cogs": -1, "opex": -1}, "revenue opex"),
}
_MARGINS = {"Gross profit": "Gross margin", "EBITDA": "EBITDA margin"}


@exact
def variance(sheets: Sequence[Sheet], **settings: object) -> Result:
    """Actual against budget for one period, with its top drivers and what is material."""
    paper = Workpaper(sheets, SETTINGS, settings)
    period, lines = read_lines(paper)
    _totals(paper, lines)
    _drivers(paper, lines)
    return paper.result("variance", "Actual against budget" + f", {period}" * bool(period))


def _totals(paper: Workpaper, lines: list[Line]) -> None:
    kinds = {line.kind for line in lines}
    revenue = total(line.actual for line in lines if line.kind == "revenue")
    for label, (formula, signs, needed) in _TOTALS.items():
        group = [line for line in lines if line.kind in signs]
        figure = paper.citing(place for line in group or lines for place in line.places)
        if lacking := [kind for kind in needed.split() if kind not in kinds]:
            figure(label, None, formula, unless=f"no {' or '.join(lacking)} lines")
            continue
        actual = total(signs[line.kind] * line.actual for line in group)
        budget = total(signs[line.kind] * line.budget for line in group)
        change = actual - budget
        good = (change > 0) == ("revenue" in signs) if change else None
        figure(label, actual, f"{formula}, actual")
        figure(f"{label} budget", budget, f"{formula}, budget")
        figure(f"{label} variance", change, "actual - budget", good=good)
        rate, formula = ratio(change, abs(budget)), "(actual - budget) / |budget|"
        figure(f"{label} variance rate", rate, formula, "rate", good=good, unless="no budget")
        if margin := _MARGINS.get(label):
            rate = ratio(actual, revenue)
            figure(margin, rate, f"{label} / revenue", "rate", unless="no revenue")


def _drivers(paper: Workpaper, lines: list[Line]) -> None:
    share, least = paper.settings["materiality"], paper.settings["minimum"]
    rule = f"|variance| >= {shown(share, 'rate')} of |budget|" + f" and >= {least:,}" * bool(least)
    every = paper.citing((p for line in lines for p in line.places), "materiality", "minimum")
    varied = [at for at in (0, 1) if len({line.names[at] for line in lines}) > 1]
    lines = sorted(lines, key=lambda line: abs(line.actual - line.budget), reverse=True)
    rows, count = [], 0
    for rank, line in enumerate(lines, 1):
        change = line.actual - line.budget
        good = (change > 0) == (line.kind in INCOME)
        material = change != 0 and abs(change) >= max(share * abs(line.budget), least)
        count += material
        verdict = "on budget" if not change else "favourable" if good else "unfavourable"
        amounts = (line.actual, line.budget, change, ratio(change, abs(line.budget)))
        cells = (*line.names, line.kind, *amounts, verdict, "yes" if material else "no")
        rows.append(Row(cells, cite(line.places)))
        if change and rank <= paper.settings["top"]:
            within = ", ".join(filter(None, (line.names[at] for at in varied)))
            label = f"{line.names[2]} variance" + f" ({within})" * bool(within)
            name, remark = f"driver_{rank}", f"driver {rank}" + ", material" * material
            figure = paper.citing(line.places)
            figure(label, change, "actual - budget", good=good, remark=remark, name=name)
    every("Material lines", count, rule, "count")
    fields = [
        *map(Field, ("Entity", "Department", "Account", "Category")),
        Field("Actual", "money"),
        Field("Budget", "money"),
        Field("Variance", "money", "actual - budget"),
        Field("Rate", "rate", "variance / |budget|"),
        Field("Verdict", "text", "favourable if income is above budget, or a cost below"),
        Field("Material", "text", rule),
    ]
    paper.schedule("Lines", fields, rows)
