import json

import pytest

from dissensus.analysis.report import reporting
from dissensus.analysis.rows import Settings
from dissensus.analysis.runs import run
from dissensus.logs.sources import find_sources


@pytest.fixture
def make_report(tmp_path):
    """Write a report on records (or on lines, taken as they are), and return its path."""

    def make(records, **settings):
        log, page = tmp_path / "log.jsonl", tmp_path / "report.html"
        log.write_text(
            "".join((r if isinstance(r, str) else json.dumps(r)) + "\n" for r in records)
        )
        sources, settings = find_sources([log]), Settings(**settings)
        with reporting(page, sources, settings) as consumer:
            run(sources, settings, [consumer])
        return page

    return make
