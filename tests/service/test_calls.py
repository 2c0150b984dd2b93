import json
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier, Event

import msgspec
import numpy as np
import pytest

import dissensus as ds
from dissensus.service import calls
from tests.service.conftest import refusal

rng = np.random.default_rng(0)
A, B = rng.normal(size=(2, 5, 8)).tolist()
MANY = rng.normal(size=(40, 20, 8)).tolist()  # Enough for a worker.
ANSWERS = ["The answer is 0.5", {"answer": "1/2", "confidence": 0.9}, 0.5, 2, None]


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("cosine", {"a": A[0], "b": B[0]}),
        ("cosine", {"a": MANY, "b": B[0]}),
        ("cosine_matrix", {"a": A, "b": B[:2]}),
        ("project", {"x": A, "center": B[0], "min_cosine": 0.8}),
        ("entropy", {"weights": [[1, 1, 2], [0, 1, 0]]}),
        ("softmax_entropy", {"logits": A}),
        ("symbolize", {"vectors": A + A, "threshold": 0.5, "offsets": [0, 7, 10]}),
        ("symbolize", {"vectors": MANY}),
        ("lz76", {"symbols": "1001111011000010"}),
        ("rolling_lz76", {"symbols": [1, 2, 1, 2, 2**70, 1], "window": 4, "step": 2}),
        ("encode", {"texts": ["Ship it", "", "出荷する"]}),
        ("equivalent", {"a": "50%", "b": 0.5}),
    ],
)
def test_results_equal_those_of_python(client, name, arguments):
    expected = np.asarray(getattr(ds, name)(**arguments)).tolist()
    assert client.post(f"/v1/{name}", json=arguments).json() == {"result": expected}


def test_a_row_without_a_direction_gives_null(client):
    positions = [[[1, 0], [0, 0]], [[0, 1], [0, 1]]]
    response = client.post("/v1/disagreement", json={"positions": positions})
    assert response.json() == {"result": [1.0, None]}


@pytest.mark.parametrize("options", [{}, {"quorum": 4, "question": "How much?", "symbolic": False}])
def test_verify_gives_the_fields_of_a_verdict(client, options):
    expected = msgspec.to_builtins(ds.verify(ANSWERS, **options))
    assert client.post("/v1/verify", json={"answers": ANSWERS, **options}).json() == expected


def test_verify_batch(client):
    answers = [ANSWERS, ["yes", "no"]]
    expected = msgspec.to_builtins(ds.verify_batch(answers))
    assert client.post("/v1/verify_batch", json={"answers": answers}).json()["result"] == expected


@pytest.mark.parametrize("copies", [0, 1, 40])
def test_evaluate_gives_the_rows_of_python(client, examples, copies):
    sessions = [json.loads(path.read_text()) for path in sorted(examples.glob("*.jsonl"))]
    sessions += [[{"role": "assistant", "content": "Hello"}], {"turns": [{"round": "x"}]}]
    sessions *= copies
    rows = client.post("/v1/evaluate", json={"sessions": sessions}).json()["rows"]
    assert rows == ds.evaluate(iter(sessions)).to_pylist()
    assert [row["stuck"] for row in rows] == [False, True, False, False, None] * copies


def test_evaluate_under_a_protocol(client):
    turns = [{"speaker": s, "round": n, "text": "One idea"} for n in range(6) for s in "abcdefg"]
    arguments = {"sessions": [{"turns": turns}], "protocol": "resonance"}
    rows = client.post("/v1/evaluate", json=arguments).json()["rows"]
    assert rows == ds.evaluate({"turns": turns}, protocol="resonance").to_pylist()


def test_no_request_can_name_a_file(client, examples, tmp_path):
    ds.Profile.default().save(profile := tmp_path / "profile.json")
    paths = [str(examples / "loop.jsonl"), [str(examples / "loop.jsonl")]]
    response = client.post("/v1/evaluate", json={"sessions": paths})
    assert response.json()["rows"][0]["status"] == "error"
    assert "invoice-export" not in response.text
    for field in "profile", "nli", "encoder", "sessions":
        response = client.post("/v1/evaluate", json={"sessions": [], field: str(profile)})
        assert response.status_code == 422


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("cosine", {"a": [[[1]]] * 5000, "b": [[1]] * 5000}),
        ("cosine_matrix", {"a": [[1]] * 5000, "b": [[1]] * 5000}),
        ("disagreement", {"positions": [[[[1]]] * 5000, [[1]] * 5000]}),
        ("project", {"x": [[[1, 1]]] * 3000, "center": [[1, 1]] * 3000}),
        ("encode", {"texts": [""] * 70_000}),
    ],
)
def test_a_small_request_cannot_ask_for_a_huge_result(client, name, arguments):
    status, detail = refusal(client.post(f"/v1/{name}", json=arguments))
    assert status == 413
    assert "the limit is 4,194,304" in detail


@pytest.mark.parametrize(
    ("name", "quick", "slow"),
    [
        ("verify", {"answers": [1] * 9}, {"answers": [1] * 999}),
        ("verify_batch", {"answers": [[1, 2]] * 9}, {"answers": [[]] * 999}),
        ("equivalent", {"a": 1, "b": 1}, {"a": 1, "b": 1, "nli": True}),
        ("evaluate", {"sessions": [{}] * 9}, {"sessions": [{}] * 999}),
        ("rolling_lz76", {"symbols": "01"}, {"symbols": "01" * 9999, "window": 9999}),
    ],
)
def test_a_short_request_for_much_work_goes_to_a_worker(name, quick, slow):
    assert calls.parse(name, json.dumps(quick).encode()).is_quick()
    assert not calls.parse(name, json.dumps(slow).encode()).is_quick()


def test_a_missing_extra_is_named(client):
    body = {"a": "The cat sat on the mat.", "b": "A feline rested there.", "nli": True}
    status, detail = refusal(client.post("/v1/equivalent", json=body))
    assert status == 422
    assert "the semantic extra" in detail


def test_a_workers_refusal_reaches_the_client(client):
    status, detail = refusal(client.post("/v1/cosine", json={"a": MANY, "b": [1, 2]}))
    assert status == 422
    assert "8" in detail


def test_small_requests_pass_large_ones_that_hold_every_worker(client):
    with ThreadPoolExecutor(3) as pool:
        gate = Event()
        sent = Barrier(4)

        def slowly():
            yield b'{"weights": [1, 1]'.ljust(70_000)
            sent.wait()
            gate.wait()
            yield b"}"

        large = [pool.submit(client.post, "/v1/entropy", content=slowly()) for _ in range(3)]
        sent.wait()
        try:
            assert client.post("/v1/entropy", json={"weights": [1]}).json() == {"result": 0}
        finally:
            gate.set()
        assert [request.result().json() for request in large] == [{"result": 1}] * 3
