import json


def test_answers_on_the_command_line(run_cli):
    replies = ["-a", "Canberra", "-a", "It is Canberra.", "-a", "\x1b[2JSydney"]
    result = run_cli("verify", "-q", "What is the capital of Australia?", *replies)
    assert result.returncode == 0
    assert result.stdout.splitlines()[:2] == [
        "verified: 2 of 3 paths agree, and the quorum is 2",
        "  paths 0, 1: 'Canberra'",
    ]
    assert "\x1b" not in result.stdout
    assert run_cli("verify", *replies, "--quorum", 3, "--fail-on", "unknown").returncode == 3


def test_a_log_with_a_bad_line(run_cli, tmp_path):
    turns = [{"speaker": s, "text": t} for s, t in [("user", "2+2?"), ("a", "4"), ("b", "four")]]
    log = tmp_path / "log.jsonl"
    log.write_text(json.dumps({"id": "sum", "turns": turns}) + "\n{broken\n")
    result = run_cli("verify", log, "--json")
    found = json.loads(result.stdout)
    assert (found["session_id"], found["claim"], found["turns"]) == ("sum", "4", [1, 2])
    assert result.returncode == 1
    assert "log.jsonl:2" in result.stderr


def test_nothing_to_verify_is_wrong_usage(run_cli):
    result = run_cli("verify")
    assert result.returncode == 2
    assert "--answer" in result.stderr
