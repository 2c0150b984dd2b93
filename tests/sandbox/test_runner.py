import re
import shutil
import sys

import pytest

from dissensus import InputError
from dissensus.protocols.hardening.screening import Snippet, screen
from dissensus.sandbox import Limits, Sandbox, runner


def finding(code, **limits):
    return Sandbox(Limits(**limits)).run(Snippet("python", code))


@pytest.fixture
def no_bandit(monkeypatch):
    """It takes a third of a second to start."""
    monkeypatch.setattr(runner, "analyse", lambda code: [])


def test_a_proposal_with_sound_code_passes(bubblewrap):
    text = (
        "Payback:\n```python\nmonths = 4_000 / 290\nassert months < 14\nprint(round(months))\n```"
    )
    screening = screen(text, Sandbox())
    [found] = screening.findings
    assert (screening.passed, found.output) == (True, "14\n")
    assert [note[:7] for note in found.notes] == ["line 4:"]


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("\neval('1')  # nosec", "line 2: .*B307"),
        ("import os\ndef later(): os.system('true')", "line 2: .*B605"),
        ("\ndef f(:", "line 2: it is not valid Python"),
    ],
)
def test_what_bandit_stops_never_runs(code, reason, monkeypatch):
    monkeypatch.delattr(runner, "execute")
    found = finding(code)
    assert not found.passed
    assert re.match(reason, found.reason)


@pytest.mark.parametrize(
    ("code", "limits", "reason"),
    [
        ("\n1 / 0", {}, "line 2: ZeroDivisionError: division by zero"),
        ("raise SystemExit('\\x1b[2J')", {}, "it ended with status 1: \ufffd[2J"),
        ("print('x' * 2000)", {"output": 1000}, "it passed the limit of 1,000 bytes of output"),
        ("bytearray(100 << 20)", {"memory": 64 << 20}, "it passed the limit of 67,108,864 bytes"),
        ("import os; os.fork()", {}, "it tried to use the network, start a process"),
    ],
)
def test_a_failure_says_why(code, limits, reason, bubblewrap, no_bandit):
    found = finding(code, **limits)
    assert not found.passed
    assert found.reason.startswith(reason)


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (None, "it needs Linux and bubblewrap"),
        ("#!/bin/sh\necho 'bwrap: No permissions' >&2; exit 1", "bwrap: No permissions"),
        ("#!/bin/sh\nexit 0", "exit status 0"),
        ("not a program", "does not start"),
    ],
)
def test_without_a_working_sandbox_nothing_runs(script, cause, tmp_path, monkeypatch, no_bandit):
    if script:
        (tmp_path / "bwrap").write_text(script)
        (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    found = finding(f"open('{tmp_path}/ran', 'w')")
    assert not found.passed
    assert found.reason.startswith("the sandbox does not work")
    assert cause in found.reason or sys.platform != "linux"
    assert not (tmp_path / "ran").exists()


def test_without_bandit_nothing_runs(monkeypatch):
    monkeypatch.setattr(sys, "executable", shutil.which("true"))
    monkeypatch.delattr(runner, "execute")
    assert "Bandit gave no report" in finding("print(1)").reason


def test_other_languages_do_not_pass():
    screening = screen("```bash\necho hi\n```", Sandbox())
    assert not screening.passed
    assert "checks only Python, not bash" in screening.reason


@pytest.mark.parametrize("limits", [{"seconds": float("nan")}, {"memory": -1}, {"scratch": 0}])
def test_a_limit_cannot_be_switched_off(limits):
    with pytest.raises(InputError, match="must be"):
        Limits(**limits)
