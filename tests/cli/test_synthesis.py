import json

import pytest
from typer.testing import CliRunner

import dissensus as ds
from dissensus.analysis.population import gini
from dissensus.cli.app import app
from dissensus.protocols.synthesis import Constitution, Decline, Opposition, Roles
from dissensus.store.ledger import Ledger
from dissensus.store.synthesis import SynthesisStore
from tests.protocols.synthesis.scenes import PRINCIPLES

SMALL = ["simulate", "synthesis", "--tasks", "60", "--agents", "5", "--dim", "16"]


def dissensus(*arguments, **options):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False, **options)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture(autouse=True)
def declined(tmp_path, monkeypatch):
    """The default ledger, with one text session that waits."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DISSENSUS_LEDGER", raising=False)
    with Ledger("dissensus.db") as ledger:
        store, constitution = SynthesisStore(ledger), Constitution.from_principles(PRINCIPLES)
        store.open("t", "Ship?", constitution, "Ship [red]it\x1b[2J", roles=Roles(), importance=0)
        store.send("t", Opposition("Protect the customers.\nConsensus"), turn=0)
        store.send("t", Decline("too little is known"), turn=1)


def test_a_simulation_accounts_for_every_task_and_nutrient():
    report = json.loads(printed := dissensus(*SMALL, "--json"))
    assert printed == dissensus(*SMALL, "--json") != dissensus(*SMALL, "--json", "--seed", 1)
    assert sum(report["outcomes"].values()) == 60
    assert all(report["outcomes"][outcome] for outcome in ("converged", "forced", "refused"))
    others = sum(report[name] for name in ("witness_pay", "reserve", "fees", "escrow"))
    assert sum(report["balances"].values()) + others == report["granted"] == 5000
    assert "60 refused for want of a stake" in dissensus(*SMALL, "--grant", 0)
    assert (gini([5, 5]), gini([0, 0, 0, 8]), gini([0, 0])) == (0, 0.75, 0)


def test_a_simulation_keeps_out_of_a_real_ledger():
    with pytest.raises(ds.InputError, match="has entries already"):
        dissensus(*SMALL, "--ledger", "dissensus.db")


def test_a_plot(tmp_path):
    pytest.importorskip("matplotlib")
    with pytest.raises(ds.InputError, match="must end in"):
        dissensus(*SMALL, "--plot", "run.txt")
    dissensus(*SMALL, "--plot", "run.svg")
    assert "Reputations at the end" in (tmp_path / "run.svg").read_text()


def test_a_witness_is_shown_the_task_as_text_and_asked():
    assert dissensus("witness").split("\n")[1].split()[:2] == ["t", "declined"]
    shown = dissensus("witness", "decide", "t", input="Ada\namend\nWait a week.\nsafer\n")
    assert "    Ship [red]it?[2J\n" in shown
    assert "\nConsensus" not in shown
    assert "t is decided" in shown
    assert "Consensus\n    Wait a week.\n" in dissensus("witness", "show", "t")
    assert dissensus("witness") == "No task waits for a witness.\n"
    with pytest.raises(ds.InputError, match="does not wait"):
        dissensus("witness", "decide", "t", "reject_round", "--as", "Bo", "--reason", "no")


def test_a_panel_a_flag_and_the_records():
    def decide(name, action, *more):
        return dissensus("witness", "decide", "t", action, "--as", name, "--reason", "so", *more)

    with pytest.raises(ds.InputError, match="has moved on"):
        decide("a", "accept_opposer", "--turn", 1)
    assert decide("a", "accept-opposer", "--panel") == "t waits for 2 more votes.\n"
    decide("b", "accept_opposer")
    decide("c", "reject_round")
    dissensus("witness", "flag", "t", "--as", "x", "--reason", "doubt")
    assert "t is rejected" in decide("d", "reject_round")
    records = map(json.loads, dissensus("witness", "records", "--json").splitlines())
    assert [one["overturns"] for one in records] == [1, 1, 0, 0]


def test_a_simulated_deadlock_takes_a_vector():
    dissensus(*SMALL, "--witnesses", 0, "--ledger", "run.db")
    id = json.loads(dissensus("witness", "list", "--json", "--limit", 1, "--ledger", "run.db"))[
        "id"
    ]
    assert "Precedent" in dissensus("witness", "show", id, "--precedents", 2, "--ledger", "run.db")
    with pytest.raises(ds.InputError, match="put --ledger after show"):
        dissensus("witness", "--ledger", "run.db", "show", id)
    decide = ["witness", "decide", id, "amend", "--as", "a", "--reason", "so", "--ledger", "run.db"]
    with pytest.raises(ds.InputError, match="a JSON list"):
        dissensus(*decide, "--position", "words")
    assert "is decided" in dissensus(*decide, "--position", [1] * 16)
