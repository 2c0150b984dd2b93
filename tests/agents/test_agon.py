from itertools import product

import pytest

import dissensus as ds
from dissensus.agents import Verify, recorded_plan, replay, run
from dissensus.agents.agon import LENSES
from dissensus.store.aletheia import Aletheia
from tests.agents.scripted import Scripted, path

QUESTION = "What is the capital of Australia?"


def answering(*answers):
    by_lens = dict(zip(LENSES, answers, strict=True))
    return Scripted(lambda request: path(by_lens[request.role]))


def test_five_isolated_paths_then_the_quorum_and_aletheia(record, ledger):
    client = answering("Canberra", "canberra.", "Sydney", None, "Canberra")
    plan = Verify(QUESTION, "small", {"expert": "large"})
    ended = run(plan, client, record=record, ledger=ledger)
    verdict = ended.result.verdict
    assert (verdict.claim, verdict.supporters) == ("Canberra", [0, 1, 4])
    assert verdict.sovereign_gap == pytest.approx(0.8 - 0.6)
    assert [request.user for request in client.requests] == [QUESTION] * 5
    assert len({request.system for request in client.requests}) == 5
    assert ended.usage.calls_by_model == {"small": 4, "large": 1}
    assert Aletheia(ledger)[ended.result.record].claim == "Canberra"

    [row] = ds.evaluate([record]).to_pylist()
    assert (row["claim"], row["supporters"]) == (verdict.claim, verdict.supporters)


def test_the_schema_is_one_that_strict_servers_take():
    client = answering(*"abcde")
    run(Verify(QUESTION, "m"), client)
    schema = client.requests[0].schema
    assert (schema["type"], schema["additionalProperties"]) == ("object", False)
    assert schema["required"] == ["reasoning", "answer", "confidence"]
    assert schema["properties"]["answer"]["anyOf"] == [{"type": "string"}, {"type": "null"}]


@pytest.mark.parametrize(
    ("answers", "calls", "status"),
    [("11122", 3, "verified"), ("12112", 4, "verified"), ([None] * 5, 3, "unknown")],
)
def test_an_early_stop_stays_out_of_calibration(ledger, answers, calls, status):
    ended = run(Verify("How many?", "m", stop_early=True), answering(*answers), ledger=ledger)
    assert (ended.usage.calls, ended.result.status) == (calls, status)
    assert Aletheia(ledger).calibration() == []
    run(Verify("How many?", "m", stop_early=True), answering(*"12121"), ledger=ledger)
    assert [level.recorded for level in Aletheia(ledger).calibration()] == [1]


@pytest.mark.parametrize("quorum", [2, 3, 4])
def test_stopping_early_never_changes_the_outcome(quorum):
    names = ["Jackson", "Janet Jackson", "Michael Jackson", None]
    plan = Verify("Who sang it?", "m", quorum=quorum, stop_early=True)
    for answers in list(product(names, repeat=5))[::7]:
        whole = ds.verify(answers, plan.problem, quorum)
        assert run(plan, answering(*answers)).result.verdict.verified == whole.verified, answers


def test_guardrails_veto_and_a_replay_needs_none_of_them(record, ledger):
    def unanimous(verdict):
        return None if verdict.agreement == 1 else "a path dissents"

    plan = Verify("How many?", "m", guardrails=[unanimous])
    ended = run(plan, answering(*"11112"), record=record, ledger=ledger)
    assert ended.result.verdict.reason == "vetoed by unanimous: a path dissents"
    assert not Aletheia(ledger).records()[0].verified
    assert replay(record).result == ended.result

    doubtful = run(Verify("How many?", "m", min_confidence=0.9), answering(*"11111"))
    assert doubtful.result.status == "unknown"


def test_a_resumed_run_cannot_lose_its_guardrails(record):
    with pytest.raises(ZeroDivisionError):
        run(Verify("?", "m", guardrails=[lambda _: 1 / 0]), answering(*"11111"), record=record)
    with pytest.raises(ds.InputError, match="guardrail <lambda>"):
        run(recorded_plan(record), answering(*"11111"), record=record)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"problem": " "}, "blank"),
        ({"problem": "\udcff"}, "Unicode"),
        ({"problem": "x" * 200_001}, "at most"),
        ({"models": {"sceptic": "m"}}, "they are skeptic, expert"),
        ({"quorum": 6}, "from 1 to 5"),
        ({"min_confidence": float("nan")}, "from 0 to 1"),
        ({"stop_early": True, "min_confidence": 0.5}, "cannot stop early"),
    ],
)
def test_a_bad_plan_costs_nothing(settings, cause):
    with pytest.raises(ds.InputError, match=cause):
        run(Verify(**{"problem": QUESTION, "model": "m", **settings}), None)
