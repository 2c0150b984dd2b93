"""`evaluate --codebook`."""

import json

import pytest

import dissensus as ds
from dissensus.analysis.evaluate import evaluate_batches
from dissensus.analysis.ideas import Ideas
from dissensus.analysis.rows import Settings

PLAN, RISK, OTHER = "Cache the index on disk", "The cache may go stale", "Buy a faster machine"


def session(*texts):
    return {"turns": [text if isinstance(text, dict) else {"text": text} for text in texts]}


@pytest.fixture
def evaluate(tmp_path, run_cli):
    def run(*sessions, out="rows.jsonl"):
        (tmp_path / "in.jsonl").write_text("".join(json.dumps(s) + "\n" for s in sessions))
        result = run_cli("evaluate", "in.jsonl", "--codebook", "ideas", "--out", out, cwd=tmp_path)
        lines = [] if result.returncode == 2 else (tmp_path / out).read_text().splitlines()
        return result, [json.loads(line)["symbols"] for line in lines]

    return run


def test_symbols_hold_across_sessions_and_runs(evaluate):
    prompt = {"text": "Be brief", "kind": "prompt"}
    result, symbols = evaluate(
        session(prompt, PLAN, RISK, PLAN), session(), session(prompt, OTHER, " ... ", RISK.upper())
    )
    assert symbols == [[-1, 0, 1, 0], None, [-1, 2, -1, 1]]
    assert "1 of the codebook's 3 ideas; 3 added by this run" in result.stdout
    assert f"2 sessions, symbol 1: {RISK}" in result.stdout

    result, symbols = evaluate(session("Do nothing at all", OTHER))
    assert symbols == [[3, 2]]
    assert "0 of the codebook's 4 ideas; 1 added by this run" in result.stdout


def test_a_refused_run_leaves_the_codebook_as_it_was(evaluate, tmp_path):
    evaluate(session(PLAN))
    saved = (tmp_path / "ideas").read_bytes()
    for sessions, out, message in [
        ([session({"embedding": [1.0] * 256})], "x.jsonl", "made for the encoder 'hashing-1'"),
        ([session(RISK), session({"embedding": [1, 0]})], "x.jsonl", "one kind of vector"),
        ([session(RISK)], "parts/", "--out must be a file"),
        ([session(RISK)], "ideas", "must be somewhere else"),
    ]:
        result, _ = evaluate(*sessions, out=out)
        assert (result.returncode, message in result.stderr) == (2, True), result.stderr
    assert (tmp_path / "ideas").read_bytes() == saved
    assert not (tmp_path / "x.jsonl").exists()


def test_another_runs_ideas_are_not_overwritten(tmp_path):
    path = tmp_path / "ideas"
    first, second = Ideas(path, Settings()), Ideas(path, Settings())
    list(first.follow(evaluate_batches([session(PLAN, RISK)], Settings())))
    with pytest.raises(ds.InputError, match="another run changed"):
        list(second.follow(evaluate_batches([session(OTHER)], Settings())))
    assert len(ds.Codebook.load(path)) == 2
