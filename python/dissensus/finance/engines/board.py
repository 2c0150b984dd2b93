"""A board report: highlights, risks and actions."""

from collections.abc import Sequence
from decimal import Decimal

from dissensus.finance.engines.metrics import METRICS, Metric, read_metrics
from dissensus.finance.reading.settings import Setting
from dissensus.finance.reading.sheets import Sheet
from dissensus.finance.reading.tables import some
from dissensus.finance.result import VERDICTS, Field, Result, Row, cite, ratio, shown
from dissensus.finance.workpaper import Workpaper, exact

_NARRATIVE = ("goals", "drivers", "risks", "actions", "strategic_updates", "outlook")
SETTINGS = {
    "company": Setting("text", others="company name"),
    "period": Setting("text", others="quarter label,quarter"),
    "materiality": Setting("rate", Decimal("0.05"), within=(0, 100)),
    **{name: Setting("text", others=f"top {name},key {name}", many=True) for name in _NARRATIVE},
}
_COMPARED = {True: "better than", False: "worse than", None: "against"}


@exact
def board(sheets: Sequence[Sheet], **settings: object) -> Result:
    """Judge each metric against plan and the prior period, and set out what needs attention."""
    paper = Workpaper(sheets, SETTINGS, settings)
    metrics = [metric for table in paper.required(METRICS) for metric in read_metrics(table)]
    trends = [metric for metric in metrics if metric.period]
    headline = [metric for metric in metrics if not metric.period] or _latest(trends)
    paper.findings |= {"Highlights": [], "Risks": [], "Actions": []}
    for metric in headline:
        _report(paper, metric)
    if unjudged := [metric.name for metric in headline if metric.higher is None]:
        advice = "Say higher or lower in a column named better."
        paper.notes.append(f"Not judged: {some(unjudged)}. {advice}")
    for name in _NARRATIVE:
        paper.find(name.replace("_", " ").capitalize(), *paper.settings[name])
    if trends:
        fields = [*map(Field, ("Series", "Period", "Unit"))]
        fields += [Field("Actual", "number"), Field("Plan", "number"), Field("Against plan")]
        paper.schedule("Trends", fields, map(_row, trends))
    about = ", ".join(filter(None, (paper.settings["company"], paper.settings["period"])))
    return paper.result("board", "Board report" + f": {about}" * bool(about))


def _latest(trends: list[Metric]) -> list[Metric]:
    """Each series' last point: by its period, or by its row if that is a label such as Q3."""
    last = {metric.name: metric for metric in trends}
    last |= {metric.name: metric for metric in sorted(trends, key=lambda m: m.order or ())}
    return [metric._replace(name=f"{name}, {metric.period}") for name, metric in last.items()]


def _row(m: Metric) -> Row:
    cells = (m.name, m.period, m.currency or m.unit, m.actual, m.plan, VERDICTS[m.beats(m.plan)])
    return Row(cells, cite([m.place]))


def _report(paper: Workpaper, metric: Metric) -> None:
    def text(value: Decimal) -> str:
        return shown(value, unit, metric.currency)

    name, actual, unit, paper.currency = metric.name, metric.actual, metric.unit, metric.currency
    figure = paper.citing([metric.place])
    figure(name, actual, "as stated", unit)
    sentence = f"{name} is {text(actual)}"
    for side, other in (("plan", metric.plan), ("prior", metric.prior)):
        if other is not None:
            good = metric.beats(other)
            figure(f"{name} {side}", other, "as stated", unit)
            figure(f"{name} against {side}", actual - other, f"actual - {side}", unit, good=good)
            verdict = "level with" if other == actual else _COMPARED[good]
            sentence += f", {verdict} {side} ({text(other)})"
    good = metric.beats(metric.prior if metric.plan is None else metric.plan)
    heading = "Other metrics" if good is None else "Highlights" if good else "Risks"
    paper.find(heading, f"{sentence}. {metric.commentary}".strip())
    if good is False and metric.plan is not None:
        gap = abs(actual - metric.plan)
        if gap >= paper.settings["materiality"] * abs(metric.plan):
            share = ratio(gap, abs(metric.plan))
            size = text(gap) + f" ({shown(share, 'rate')} of plan)" * (share is not None)
            paper.find("Actions", f"Close the gap of {size} in {name}.")
