import json
import os
from pathlib import Path

from dissensus import _core

FORMAT_1 = Path(__file__).with_name("bench-format-1.json")


def test_bench_prints_json_and_compares_with_an_older_run(run_cli):
    result = run_cli("bench", "--only", "cosine_matrix", "--json", "--compare", FORMAT_1)
    run = json.loads(result.stdout)
    first, old = run["results"][0], json.loads(FORMAT_1.read_text())["results"][0]
    assert (run["level"], first["threads"], list(first["peers"])) == (_core.level(), 1, ["NumPy"])
    assert 0 < first["error"] < 1e-5
    assert f"{old['seconds'] / first['seconds']:.2f}x" in result.stderr


def test_bench_refuses_before_it_starts(run_cli, examples):
    for arguments, message in [
        (["--compare", examples / "loop.jsonl"], "is not the output of `dissensus bench --json`"),
        (["--only", "sorting"], "no workload"),
    ]:
        result = run_cli("bench", *arguments)
        assert (result.returncode, message in result.stderr) == (2, True)


def test_info_shows_the_level_that_the_environment_picks(run_cli):
    assert f"instruction set  {_core.level()} " in run_cli("info").stdout
    result = run_cli("info", env=os.environ | {"DISSENSUS_ISA": "baseline"})
    assert "instruction set  baseline " in result.stdout
    result = run_cli("info", env=os.environ | {"DISSENSUS_ISA": "mmx"})
    assert result.returncode == 2
    assert "DISSENSUS_ISA: this CPU has no instruction level 'mmx'" in result.stderr
