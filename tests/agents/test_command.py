"""`dissensus run`, against the scripted server."""

import json
import re
import shlex
import signal
import subprocess
import sys
from random import Random

import pytest
from typer.testing import CliRunner

from dissensus import InputError
from dissensus.cli.app import app
from tests.agents.scripted import completion, failure, filled, path

KEY = "sk-test-0123456789abcdef"


def command(*arguments):
    """In this process: the SDK takes a second to import."""
    return CliRunner().invoke(app, ["run", *map(str, arguments)], catch_exceptions=False)


def verify(server, *more):
    return ["verify", "What is 6 times 7?", "--model", "m", "--base-url", server.url, *more]


def test_a_run_and_its_replay(server, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server.responses = [completion(path(f"\x1b[2J [red] {KEY}")), completion(path("42"))]
    done = command(*verify(server, "--role-model", "Expert=large"))
    [record] = tmp_path.glob("dissensus-runs/*")
    assert done.exit_code == 0
    assert done.stdout.startswith("verified: 4 of 5 paths agree")
    assert "Used 5 calls, 500 tokens in and 100 out.\n  large: 1 call\n" in done.stdout
    assert "[5 calls, 600 tokens]" in done.stderr
    assert "\x1b" not in done.output
    assert server.headers[0]["authorization"] == f"Bearer {KEY}"
    stored = record.read_bytes() + (tmp_path / "dissensus.db").read_bytes()
    assert KEY.encode() not in stored + done.output.encode()

    monkeypatch.setitem(sys.modules, "openai", None)
    assert command("replay", record).stdout.partition("Used")[0] == done.stdout.partition("Used")[0]
    assert len(server.bodies) == 5


def test_fail_on_and_json(server):
    server.responses = [completion(path(None))]
    done = command(*verify(server, "--json", "--quiet", "--fail-on", "unknown"))
    assert (done.exit_code, json.loads(done.stdout)["status"], done.stderr) == (3, "unknown", "")
    with pytest.raises(InputError, match="one of verified, unknown"):
        command(*verify(server, "--fail-on", "selah"))


def test_a_failing_endpoint_is_an_error_that_says_how_to_go_on(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for another server")
    monkeypatch.setenv("OTHER_KEY", KEY)
    options = ["--api-key-env", "OTHER_KEY", "--structure", "object", "--reply-tokens", 99]
    server.responses = [*[completion(path("42"))] * 4, failure(503, "out of memory")]
    failed = command(*verify(server, *options, "--fail-on", "unknown", "--ledger", "my ledger.db"))
    assert (failed.exit_code, failed.stdout) == (1, "")
    assert "503 Service Unavailable: out of memory\nUsed 4 calls" in failed.stderr

    server.responses = [completion(path("42"))]
    resumed = command(*shlex.split(failed.stderr.partition("dissensus run ")[2]))
    assert "Used 5 calls (4 from the recording)" in resumed.stdout
    assert server.headers[-1]["authorization"] == f"Bearer {KEY}"
    assert server.bodies[-1]["max_tokens"] == 99


def test_a_pause_prints_the_commands_that_go_on(server, tmp_path):
    server.responses = [completion(None, refusal="No.")]
    paused = command("synthesis", "Why?", "--model", "m", "--base-url", server.url)
    [record] = tmp_path.glob("dissensus-runs/*")
    decide, resume = re.findall(r": dissensus (.*)", paused.stdout)
    assert decide == f"witness decide {record.stem}"
    CliRunner().invoke(app, [*decide.split(), "reject_round", "--as", "W", "--reason", "No."])
    assert command(*shlex.split(resume)[1:]).stdout.startswith("rejected")


def test_a_mistyped_model_can_be_put_right(server, record):
    server.responses = [failure(404, "no such model")]
    assert command(*verify(server, "--record", record, "--model", "n")).exit_code == 1
    server.responses = [completion(path("42"))]
    assert command(*verify(server, "--record", record)).exit_code == 0


def test_the_sdks_variable_does_not_stand_in_for_the_url(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    assert command("verify", "Why?", "--model", "m").exit_code == 2
    assert server.bodies == []


@pytest.mark.parametrize(("how", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_a_killed_run_pays_for_no_finished_call_again(server, record, how, status):
    def kill(body):
        process.send_signal(how)
        return server.never(body)

    server.responses = [*[completion(path("42"))] * 3, kill, completion(path("42"))]
    arguments = verify(server, "--record", str(record), "--concurrency", "1", "--quiet")
    with subprocess.Popen([sys.executable, "-m", "dissensus", "run", *arguments]) as process:
        assert process.wait(120) == status
    assert "Used 5 calls (3 from the recording)" in command(*arguments).stdout
    assert len(server.bodies) == 6


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["synthesis", "Why?", "--principle", "Be fair.", "--rounds", 1], "forced"),
        (["brainstorm", "Why not?", "--rounds", 5, "--aspect", "cost"], "chosen"),
        (["harden", "Should we?", "--domain", "finance"], "REFRAME_REQUIRED"),
    ],
    ids=["synthesis", "brainstorm", "harden"],
)
def test_the_other_protocols(server, record, arguments, status):
    def babble(body):
        schema = body["response_format"]["json_schema"]["schema"]
        reply = filled(schema, Random(str(body)))
        return completion(reply | {key: told[key] for key in told.keys() & reply.keys()})

    told = {"vote": "accept", "score": 90, "attacks": ["No."] if status.isupper() else []}
    told |= dict.fromkeys(["answer", "objection"], "It is \x1b[2J so.\nconverged")
    told["objection"] += " Yet it is not so for all of them."
    server.responses = [babble]
    given = [*arguments, "--model", "m", "--base-url", server.url, "--record", record]
    done = command(*given, "--fail-on", status)
    assert (done.exit_code, done.stdout[: len(status)]) == (3, status)
    assert "\x1b" not in done.stdout
    assert "\nconverged" not in done.stdout
    assert json.loads(command("replay", record, "--json").stdout)["status"] == status


def test_finance_results_reach_the_agents_as_evidence(server, examples):
    server.responses = [completion(None, refusal="No.")]
    result = examples.parent / "tests" / "finance" / "result-format-1.json"
    given = ["harden", "Build it?", "--evidence", result, "--model", "m", "--base-url", server.url]
    assert command(*given).stdout.startswith("HALT")
    assert "267946.18" in server.bodies[0]["messages"][1]["content"]
