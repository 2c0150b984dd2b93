import csv
import json
import os
import pty
import subprocess
import sys

import pyarrow.parquet as pq
import pytest

import dissensus as ds

GOOD = '{"id": "a", "turns": [{"speaker": "x", "text": "hello"}]}\n'


def test_the_command_writes_what_the_function_returns(run_cli, examples, tmp_path):
    result = run_cli("evaluate", examples, "--out", tmp_path / "rows.parquet")
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.startswith("3 sessions, 30 turns\n")
    assert pq.read_table(tmp_path / "rows.parquet").equals(ds.evaluate(examples))


def test_a_broken_record_gives_status_1_and_the_rest_is_written(run_cli, tmp_path):
    out = tmp_path / "rows.jsonl"
    result = run_cli("evaluate", "-", "--out", out, input=GOOD + "{oops\n" + GOOD)
    assert result.returncode == 1
    assert "<stdin>:2: " in result.stderr
    rows = [json.loads(line) for line in out.read_text().splitlines()]
    assert [row["status"] for row in rows] == ["ok", "error", "ok"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.jsonl"], "missing.jsonl: no such file"),
        (["log.jsonl", "--out", "rows.xlsx"], ".parquet, .jsonl or .csv"),
        (["log.jsonl", "--out", "link.jsonl"], "one of the inputs"),
        (["log.jsonl", "--format", "yaml"], "unknown format"),
    ],
)
def test_wrong_usage_gives_status_2_and_touches_nothing(run_cli, tmp_path, arguments, message):
    (tmp_path / "log.jsonl").write_text(GOOD)
    (tmp_path / "link.jsonl").symlink_to("log.jsonl")
    result = run_cli("evaluate", *arguments, cwd=tmp_path)
    assert result.returncode == 2
    assert message in result.stderr
    assert (tmp_path / "log.jsonl").read_text() == GOOD
    assert len(list(tmp_path.iterdir())) == 2


def test_a_redirected_input_is_not_overwritten(run_cli, tmp_path):
    log = tmp_path / "log.jsonl"
    log.write_text(GOOD)
    with log.open() as stdin:
        assert run_cli("evaluate", "-", "--out", log, stdin=stdin).returncode == 2
    assert log.read_text() == GOOD


def test_csv_holds_no_formula(run_cli, tmp_path):
    names = ["=1+1", "+a", "-a", "@a", " =a", "-5", "plain"]
    log = "".join(json.dumps({"id": name, "turns": []}) + "\n" for name in names)
    result = run_cli(
        "evaluate", "-", "--out", tmp_path / "r.csv", "--fail-on=no_content", input=log
    )
    assert result.returncode == 3
    with (tmp_path / "r.csv").open(newline="") as file:
        written = [row["session_id"] for row in csv.DictReader(file)]
    assert written == ["'=1+1", "'+a", "'-a", "'@a", "' =a", "-5", "plain"]


def test_the_summary_shows_the_turns_of_the_loop(run_cli, examples):
    result = run_cli("evaluate", examples, "--fail-on", "stuck")
    assert result.returncode == 3
    [row] = ds.evaluate(examples / "loop.jsonl").to_pylist()
    assert (
        f"invoice-export ({examples}/loop.jsonl:1): stuck at turn {row['stuck_at']}"
        in result.stdout
    )
    assert result.stdout.count("browser: I clicked Export") >= 2
    assert "slow-checkout" not in result.stdout
    assert run_cli("evaluate", examples / "meeting.jsonl", "--fail-on", "stuck").returncode == 0


def test_text_from_logs_cannot_steer_the_terminal(run_cli):
    hostile = "\x1b[2J\u202e[bold]é the same words once more[/bold]"
    log = json.dumps({"id": hostile, "turns": [{"speaker": hostile, "text": hostile}] * 12})
    result = run_cli("evaluate", "-", input=log, env={**os.environ, "PYTHONIOENCODING": "ascii"})
    assert "?[2J?[bold]? the same words once more[/bold]" in result.stdout
    assert "\x1b" not in result.stdout


def test_a_profile_changes_the_verdict_and_a_folder_notices(run_cli, examples, tmp_path):
    profile, out = tmp_path / "profile.json", f"{tmp_path}/out/"
    ds.Profile(encoder="hashing-1", threshold=1, similarity=0.85).save(profile)
    assert "0 stuck" in run_cli("evaluate", examples, "--profile", profile, "--out", out).stdout
    again = run_cli("evaluate", examples, "--out", out)
    assert again.returncode == 2
    assert "--profile flag differs" in again.stderr


def test_a_terminal_gets_a_progress_bar(examples):
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "dissensus", "evaluate", examples]
    subprocess.run(
        command, stdout=subprocess.DEVNULL, stderr=terminal, env={**os.environ, "TERM": "xterm"}
    )
    os.close(terminal)
    with os.fdopen(screen, "rb", buffering=0) as shown:
        assert b" kB" in shown.read(4096)
