"""Eight engines that turn a company's own tables into evidence. They need the `finance` extra."""

from dissensus.finance.citable import evidence
from dissensus.finance.engines.board import board
from dissensus.finance.engines.cash import cash
from dissensus.finance.engines.committee import committee
from dissensus.finance.engines.impact import impact
from dissensus.finance.engines.kpi import kpi
from dissensus.finance.engines.payables import payables
from dissensus.finance.engines.saas import saas
from dissensus.finance.engines.variance import variance
from dissensus.finance.output import write
from dissensus.finance.reading.sheets import read
from dissensus.finance.result import Figure, Result

__all__ = [
    "Figure",
    "Result",
    "board",
    "cash",
    "committee",
    "evidence",
    "impact",
    "kpi",
    "payables",
    "read",
    "saas",
    "variance",
    "write",
]
