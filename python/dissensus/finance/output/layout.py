"""What the formats share: a result's parts as rows of text."""

from collections.abc import Sequence

from dissensus.finance.result import VERDICTS, Figure, Schedule, shown

ROWS_ON_A_PAGE = 1000


def verdict(figure: Figure) -> str:
    return ", ".join(filter(None, (VERDICTS[figure.favourable], figure.remark)))


def listed(sources: Sequence[str], most: int = 120) -> str:
    """A long list of rows is cut between two of them. The JSON always has them all."""
    cut = (s if len(s) <= most else s[:most].rpartition(",")[0] + ",..." for s in sources)
    return "; ".join(cut)


def cells(schedule: Schedule, most: int) -> list[list[str]]:
    return [
        [shown(cell, field.unit) for cell, field in zip(row.cells, schedule.fields, strict=True)]
        for row in schedule.rows[:most]
    ]


def left_out(schedule: Schedule, most: int) -> str:
    more = len(schedule.rows) - most
    return f"{more:,} more rows are in the .xlsx and JSON results." if more > 0 else ""
