import json
import math

import pyarrow as pa
import pytest

import dissensus as ds
from dissensus.analysis import evaluate as pipeline
from dissensus.analysis.rows import Settings

BASE_COLUMNS = {"session_id", "source", "turns", "speakers", "status", "error"}


def test_the_examples_are_what_they_say(examples):
    debate, loop, meeting = ds.evaluate(examples).to_pylist()
    assert [row["stuck"] for row in (debate, loop, meeting)] == [False, True, False]
    assert (debate["verdict"], debate["claim"], debate["conformed"]) == ("verified", "48", 1)
    assert (meeting["turns"], meeting["speakers"], meeting["verdict"]) == (10, 4, None)


@pytest.mark.parametrize(
    ("turns", "status", "cause"),
    [
        ([], "no_content", ""),
        ([{"text": "Be brief.", "kind": "prompt"}, {"text": " "}], "no_content", ""),
        ("broken", "error", "not a list"),
        ([{"embedding": [1, 0]}, {"embedding": [0, 0]}], "error", "turn 1"),
        ([{"embedding": [1, 0]}, {"embedding": [1, math.nan]}], "error", "turn 1"),
        ([{"embedding": [1, 0]}, {"embedding": [1, 0, 0]}], "error", "3"),
    ],
)
def test_missing_or_bad_data_has_no_verdict(examples, tmp_path, turns, status, cause):
    loop = (examples / "loop.jsonl").read_text()
    (tmp_path / "log").write_text(loop + json.dumps({"turns": turns}) + "\n" + loop)
    before, row, after = ds.evaluate(tmp_path / "log").to_pylist()
    assert row["status"] == status
    assert cause in (row["error"] or "").removeprefix(row["source"])
    assert (row["error"] or "").startswith(f"{tmp_path}/log:2: ") == (status == "error")
    assert {name for name, value in row.items() if value is not None} <= BASE_COLUMNS
    assert before["stuck"]
    assert before | {"source": ""} == after | {"source": ""}


def test_no_input_gives_the_same_columns(examples):
    assert ds.evaluate([]).schema == ds.evaluate(examples).schema


@pytest.mark.parametrize("threads", [1, 2, 9])
def test_batches_and_threads_change_nothing(examples, monkeypatch, threads):
    records = [json.loads(path.read_text()) for path in examples.glob("*.jsonl")] * 9 + [{}]
    whole = ds.evaluate(records)
    monkeypatch.setattr(pipeline, "BATCH_BYTES", 3000)
    batches = list(pipeline.evaluate_batches(records, Settings(threads=threads)))
    assert len(batches) > 9
    assert pa.Table.from_batches([batch.rows for batch in batches]).equals(whole)
    assert [s.id for batch in batches for s in batch.sessions] == whole["session_id"].to_pylist()


def test_input_is_read_only_a_little_ahead(monkeypatch):
    monkeypatch.setattr(pipeline, "BATCH_BYTES", 1)
    source = iter([ds.Session(turns=[ds.Turn(text="a")])] * 100)
    next(pipeline.evaluate_batches(source, Settings(threads=2)))
    assert len(list(source)) > 90
