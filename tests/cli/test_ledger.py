import json
import shutil

import pytest

from dissensus.store.accounts import economy_book
from dissensus.store.ledger import Ledger
from tests.store.test_ledger import tamper


@pytest.fixture
def path(tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DISSENSUS_LEDGER", raising=False)
    shutil.copy(request.config.rootpath / "tests/store/ledger-1.db", "dissensus.db")
    return tmp_path / "dissensus.db"


def test_verify_prints_the_head_and_notices_a_cut_tail(run_cli, path):
    head = run_cli("ledger", "verify").stdout.split()[-1]
    assert run_cli("ledger", "verify", "--expect", head).returncode == 0
    tamper(path, "DELETE FROM entries WHERE seq = 5")
    result = run_cli("ledger", "verify", "--expect", head)
    assert (result.returncode, result.stdout) == (1, "")
    assert "none of its 4 entries is the expected head" in result.stderr


def test_a_missing_ledger_is_neither_sound_nor_created(run_cli, path, monkeypatch):
    monkeypatch.setenv("DISSENSUS_LEDGER", "typo.db")
    result = run_cli("ledger", "verify")
    assert (result.returncode, result.stderr) == (2, "dissensus: there is no ledger at typo.db\n")
    assert not path.with_name("typo.db").exists()


def test_show_keeps_text_as_text(run_cli, path):
    with Ledger(path) as ledger:
        ledger.append("test.said", "\x1b[2J", "[bold]\u202e")
    summary, entries = run_cli("ledger", "show"), run_cli("ledger", "show", "--event", "test")
    assert "aletheia.verdict   2" in summary.stdout
    assert entries.stdout.endswith('test.said  ?[2J\n  "[bold]?"\n')
    assert "\x1b" not in summary.stdout
    assert run_cli("ledger", "show", "nobody").returncode == 2


def test_show_gives_balances_and_reputations(run_cli, path):
    with Ledger(path) as ledger, ledger.transaction():
        fold = economy_book(ledger)
        fold.add("ada", fold.read().grant("ada", 1200))
    assert "ada    1,200    0.50      0.50     0.50\nOf 1,200" in run_cli("ledger", "show").stdout


def test_export_replaces_neither_the_ledger_nor_a_good_export(run_cli, path):
    out = path.with_name("chain.jsonl")
    assert "is the ledger itself" in run_cli("ledger", "export", "--out", path).stderr
    run_cli("ledger", "export", "--out", out)
    tamper(path, "DELETE FROM entries WHERE seq = 2")
    assert "entry 3 does not follow" in run_cli("ledger", "export", "--out", out).stderr
    links = map(json.loads, out.read_text().splitlines())
    assert [link["entry"]["seq"] for link in links] == [1, 2, 3, 4, 5]


def test_a_log_verified_twice_is_recorded_once(run_cli, tmp_path, examples):
    arguments = ["verify", examples / "debate.jsonl", "--json", "--ledger", tmp_path / "new.db"]
    records = [json.loads(run_cli(*arguments).stdout)["record"] for _ in range(2)]
    assert records == ["verdict-1", "verdict-1"]
