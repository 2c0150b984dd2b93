"""A simulated population in four charts."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from dissensus.analysis.population import Report
from dissensus.errors import InputError, import_extra
from dissensus.files import replacing

_FORMATS = ("png", "svg", "pdf")
_BLUE = "#2a6fb0"


@contextmanager
def plotting(path: Path) -> Iterator[Callable[[Report], None]]:
    """Yield a function that draws a report. Whatever stops that shows now, before a long run."""
    if (format := path.suffix[1:].lower()) not in _FORMATS:
        raise InputError(f"{path} must end in .png, .svg or .pdf")
    figure = import_extra("matplotlib.figure", "plot").Figure((10, 7), layout="constrained")
    with replacing(path) as file:
        yield lambda report: _draw(figure, report)
        figure.savefig(file, format=format)


def _draw(figure: Any, report: Report) -> None:
    outcomes, entropy, balances, reputations = charts = figure.subplots(2, 2).flatten()
    outcomes.bar_label(outcomes.bar(*zip(*report.outcomes.items(), strict=True), color=_BLUE))
    outcomes.margins(y=0.1)
    outcomes.set(title="Outcomes", ylabel="tasks")

    rounds = range(1, len(report.entropy_by_round) + 1)
    entropy.plot(rounds, report.entropy_by_round, "o-", color=_BLUE)
    entropy.set(title="Mean entropy", xlabel="round", ylabel="bits", ylim=(0, None))

    tasks, amounts = zip(*report.history, strict=True)
    least, low, median, high, most = np.quantile(amounts, [0, 0.25, 0.5, 0.75, 1], axis=1)
    balances.fill_between(tasks, least, most, color=_BLUE, alpha=0.15, lw=0, label="all agents")
    balances.fill_between(tasks, low, high, color=_BLUE, alpha=0.3, lw=0, label="middle half")
    balances.plot(tasks, median, color=_BLUE, label="median")
    balances.set(title="Balances", xlabel="tasks", ylabel="nutrients", ylim=(0, None))
    balances.legend(frameon=False)

    roles = ["proposer", "opposer", "synthesizer"]
    by_role = np.array(list(report.reputations.values()))
    reputations.boxplot(by_role, tick_labels=roles, medianprops={"color": _BLUE})
    reputations.set(title="Reputations at the end", ylim=(0, 1))
    for chart in charts:
        chart.spines[["top", "right"]].set_visible(False)
