import os

import pytest

from dissensus.store.ledger import Ledger
from tests.agents.scripted import Server


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch, tmp_path):
    """A developer's own key, host and ledger stay out of the tests."""
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "DISSENSUS_LEDGER")):
            monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def server():
    pytest.importorskip("openai")
    with Server() as server:
        yield server


@pytest.fixture
def ledger(tmp_path):
    with Ledger(tmp_path / "dissensus.db") as ledger:
        yield ledger


@pytest.fixture
def record(tmp_path):
    return tmp_path / "run.jsonl"
