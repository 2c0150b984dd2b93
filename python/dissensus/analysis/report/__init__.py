"""The HTML report of a run: one offline file, of bounded size however large the run is."""

from dissensus.analysis.report.page import reporting

__all__ = ["reporting"]
