"""The examples in docs/harden-command.md cover a whole life, with a process for each step."""

import json
from functools import partial

import msgspec
import pytest
from typer.testing import CliRunner

from dissensus import InputError
from dissensus.cli.app import app
from dissensus.protocols import hardening as h
from dissensus.store.decisions import Decisions
from dissensus.store.ledger import Ledger
from tests.protocols.hardening import parties as p
from tests.sandbox.conftest import bubblewrap  # noqa: F401

PANEL = """
from tests.protocols.hardening import parties
panel = parties.panel(validator=None)
"""


@pytest.fixture
def harden(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)  # Undone afterwards, with what --panel adds.
    monkeypatch.delenv("DISSENSUS_LEDGER", raising=False)
    case = {"proposal": p.PROPOSAL, "evidence": [p.EVIDENCE]}
    (tmp_path / "case.json").write_bytes(b"\xef\xbb\xbf" + msgspec.json.encode(case))

    def run(*arguments, error=None):
        invoke = partial(CliRunner().invoke, app, catch_exceptions=False)
        command = ["harden", *map(str, arguments), "--json"]
        if error is None:
            return json.loads(invoke(command).stdout)
        with pytest.raises(InputError, match=error):
            invoke(command)
        return None

    return run


def filled(path, reply):
    path.write_bytes(msgspec.json.encode(json.loads(path.read_text()) | {"reply": reply}))
    return path


def test_people_answer_packets(harden, tmp_path):
    shown = harden("start", "--proposal", "case.json", "--id", "office")
    packet = tmp_path / shown["packet_file"]
    harden("receive", "office", packet, error="reply.by is blank")
    shown = harden("receive", "office", filled(packet, p.attacked()))
    assert harden("receive", "office", packet)["step"] == shown["step"]  # It counts once.
    packet = tmp_path / shown["packet_file"]
    assert json.loads(packet.read_text())["brief"]["role"]["name"] == "finance"
    shown = harden("receive", "office", filled(packet, p.turn("finance", 1, "Go.")))
    assert shown["turns"][0]["claims"][1]["grounding"] == "verified"


def test_a_half_filled_packet_is_not_overwritten(harden, tmp_path):
    draft = tmp_path / harden("start", "--proposal", "case.json", "--id", "office")["packet_file"]
    draft.write_text("my draft")
    assert harden("resume", "office")["packet_file"] == "office-1.1.packet.json"
    assert draft.read_text() == "my draft"


def test_the_callers_own_panel_and_a_lock_that_is_lost(harden, run_cli, tmp_path):
    (tmp_path / "mine.py").write_text(PANEL)
    harden("start", "--proposal", "case.json", "--panel", "mine:panel", "--id", "office")
    harden("validate", "office", "--by", "Finance", "--confirm", "Fine.", error="the proposer")
    assert harden("validate", "office", "--by", "Ada", "--confirm", "Fine.")["state"] == "LOCKED"
    harden("flag", "office", "--by", "Bo", "--vulnerability", "Damp\x1b[2J [red]walls.")
    shown = run_cli("harden", "show", "office", "--require-lock")
    assert shown.returncode == 3
    assert "1. vulnerability: Damp?[2J [red]walls." in shown.stdout
    shown = harden("review", "office", "--by", "Cy", "--reason", "Dried.", "--close", 1)
    assert shown["state"] == "PROVISIONAL_LOCK"


def test_reframing(harden, tmp_path):
    with Ledger("dissensus.db") as ledger:
        store = Decisions(ledger)
        store.apply(store.open(p.PROPOSAL, h.ROLES, id="office").id, p.attacked(10))
    assert harden("resume", "office", "--proposal", "case.json")["needs"] == "attack"


def test_the_recording_is_judged_afresh_and_says_what_it_is(harden, examples):
    recording = "--recording", examples / "enterprise-tier.toml"
    harden("start", "Should I adopt a cat?", *recording, error="only its own proposal")
    shown = harden("start", *recording)
    assert "language model" in shown["recording"]
    downgrades = [c["downgrade"] for turn in shown["turns"] for c in turn["claims"]]
    assert list(filter(None, downgrades)) == ["the evidence does not bear out 9 months"]
    assert harden("start", *recording, "--domain", "finance")["state"] == "REFRAME_REQUIRED"


@pytest.mark.usefixtures("bubblewrap")
def test_r0_calls_the_real_sandbox(harden):
    start = "start", "--proposal", "case.json", "--scope"
    reason = harden(*start, "```python\nprint(1 / 0)\n```")["reason"]
    assert reason.endswith("in scope failed: line 2: ZeroDivisionError: division by zero")


def test_a_misspelt_field_is_named(harden, tmp_path):
    (tmp_path / "bad.toml").write_text('[proposal]\nproblem = "Buy?"\ndomian = "finance"\n')
    harden("start", "--proposal", "bad.toml", error="unknown field `domian`")
    assert not (tmp_path / "dissensus.db").exists()


def test_the_exit_status_tells_a_script_what_it_may_do(harden):
    def status(*arguments):
        return CliRunner().invoke(app, ["harden", *arguments]).exit_code

    assert status("start", "Should I adopt a cat?") == 3  # It halts.
    with Ledger("dissensus.db") as ledger:
        store = Decisions(ledger)
        store.open(p.PROPOSAL, h.ROLES, evidence=[p.EVIDENCE], id="office")
        store.run("office", p.panel())
        assert status("show", "office", "--require-lock") == 0
        store.run_workflow("office", {})
        assert status("show", "office", "--require-lock") == 3  # Or it would be done twice.
