"""A result as one web page, with no script and nothing to fetch."""

from decimal import Decimal
from typing import NamedTuple

import jinja2

from dissensus.finance.output import layout
from dissensus.finance.result import Result, Schedule, shown

_MOST_BARS = 60


class _Bar(NamedTuple):
    label: str
    text: str
    top: float
    height: float
    """Both are in hundredths of the chart's height."""
    negative: bool


def html(result: Result) -> bytes:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = templates.get_template("page.html")
    return page.render(result=result, layout=layout, bars=_bars).encode()


def _bars(schedule: Schedule) -> list[_Bar]:
    if schedule.chart is None:
        return []
    labels = schedule.column(schedule.fields[0].name)[-_MOST_BARS:]
    values = [Decimal(value or 0) for value in schedule.column(schedule.chart)[-_MOST_BARS:]]
    high, low = max([Decimal(0), *values]), min([Decimal(0), *values])
    scale = 100 / float(high - low or 1)
    zero = Decimal(0)
    return [
        _Bar(
            str(label),
            shown(v),
            float(high - max(v, zero)) * scale,
            float(abs(v)) * scale,
            v < 0,
        )
        for label, v in zip(labels, values, strict=True)
    ]
