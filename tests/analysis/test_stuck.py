import json
import re

import pytest

import dissensus as ds


@pytest.mark.parametrize(
    ("embedding", "fault"),
    [
        ([0, 0], "is all zeros"),
        ([1, 2, 3], "has shape (3,), but earlier ones have shape (2,)"),
    ],
)
def test_a_bad_embedding_is_one_error_row(tmp_path, embedding, fault):
    loop = {"turns": [{"embedding": [1, 0]}] * 6}
    bad = {"turns": [*loop["turns"], {"embedding": embedding}]}
    path = tmp_path / "log.jsonl"
    path.write_text("".join(json.dumps(record) + "\n" for record in (loop, bad, loop)))
    rows = ds.evaluate(path).to_pydict()
    assert rows["stuck"] == [True, None, True]
    assert rows["turn_scores"][1] is None
    assert rows["error"] == [None, f"{path}:2: turn 6: the embedding {fault}", None]


@pytest.mark.parametrize("embedding", [[float("nan"), 1.0], [[1.0, 2.0]], ["a"], []])
def test_a_bad_embedding_in_memory_is_never_healthy(embedding):
    good = ds.Session(turns=[ds.Turn(text="Hello")])
    bad = ds.Session(turns=[*good.turns, ds.Turn(text="Hello", embedding=embedding)])
    rows = ds.evaluate([bad, good]).to_pydict()
    assert rows["status"] == ["error", "ok"]
    assert re.search("turn 1: .*embedding", rows["error"][0])
    assert rows["turn_scores"] == [None, [0]]
