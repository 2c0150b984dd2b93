from pathlib import Path

import pytest

from dissensus import finance


@pytest.fixture(scope="session")
def docs():
    """The small, made-up tables that the manual uses."""
    return Path(__file__).parents[2] / "docs" / "finance"


@pytest.fixture
def samples(shared_data):
    return shared_data / "finance"


@pytest.fixture
def sheets(tmp_path):
    """Write each text as a CSV file named for its keyword, and read them all."""

    def write(text=None, conventions=None, **named):
        paths = []
        for name, content in ({"table": text} if text else named).items():
            paths.append(tmp_path / f"{name}.csv")
            paths[-1].write_text(content, "utf-8")
        return finance.read(*paths, **conventions or {})

    return write
