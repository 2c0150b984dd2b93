"""Reading the logs that people already have."""

from dissensus.logs.entries import Entry, Layout
from dissensus.logs.reader import read

__all__ = ["Entry", "Layout", "read"]
