"""What all four protocols get from the driver, shown on the simplest."""

import json
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dissensus as ds
from dissensus.agents import Budget, BudgetError, EndpointError, Reply, Verify, replay, run
from dissensus.agents.prompts import quote
from tests.agents.scripted import Scripted, path, quoted

PLAN = Verify("What is 6 times 7?", "m")
GOOD = json.dumps(path("42"))


def agreeing():
    return Scripted(lambda request: path("42"))


@pytest.mark.parametrize(
    "text",
    [
        f"```json\n{GOOD}\n```",
        f"Here you are: {GOOD} Hope that helps.",
        f'<think>Perhaps {{"answer": 1}}</think>{GOOD}',
        json.dumps({**path(42), "reasoning": "</think>", "verified": False}),
    ],
)
def test_json_as_models_write_it_without_a_schema(text):
    ended = run(PLAN, Scripted(lambda request: text))
    assert (ended.result.verdict.claim, ended.usage.calls) == ("42", 5)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("42", "no JSON"),
        (f"<think>{GOOD}", "no JSON"),
        (GOOD + GOOD, "trailing"),
        ('{"a":' * 10_000 + "}", "not the JSON"),
        (path("42", confidence=80), "confidence"),
        ({"answer": "42"}, "missing"),
        (Reply(GOOD, "cut_off"), "cut off"),
    ],
    ids=range(7),
)
def test_an_unusable_reply_is_asked_for_once_more(bad, cause):
    mended = Scripted(lambda request: path("42") if "fault" in quoted(request) else bad)
    assert run(PLAN, mended).result.verdict.agreement == 1
    assert cause in quoted(mended.requests[-1])["fault"]

    ended = run(PLAN, Scripted(lambda request: bad))
    assert (ended.result.status, ended.usage.calls) == ("unknown", 10)
    assert ended.usage.invalid + ended.usage.cut_off == 10
    assert cause in ended.result.faults["expert"]


@pytest.mark.parametrize(
    "reply", [Reply(None), Reply(GOOD, "stop"), Reply(GOOD, "complete", -1), Reply("\ud83d")]
)
def test_a_clients_own_mistake_is_an_error_and_spoils_no_recording(record, reply):
    with pytest.raises(ds.InputError, match="Reply is not valid"):
        run(PLAN, Scripted(lambda request: reply), record=record)
    assert run(PLAN, agreeing(), record=record).usage.calls == 5


def test_an_unusable_reply_is_still_counted_as_one_after_a_stop(record):
    with pytest.raises(BudgetError):
        run(PLAN, Scripted(lambda request: "Hmm."), record=record, budget=Budget(calls=1))
    assert run(PLAN, agreeing(), record=record).usage.invalid == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"quorum": 3.0}, "quorum is not valid"),
        ({"stop_early": "no"}, "stop_early is not valid"),
        ({"guardrails": len}, "guardrails is not valid"),
        ({"models": None}, "models is not valid"),
        ({"models": {"Expert": "a", "expert": "b"}}, "named twice"),
    ],
)
def test_a_plan_that_could_not_be_read_back_is_refused_at_once(options, cause):
    with pytest.raises(ds.InputError, match=cause):
        Verify(PLAN.problem, "m", **options)


def test_a_refusal_is_final():
    ended = run(PLAN, Scripted(lambda request: Reply(GOOD, "refused")))
    assert (ended.result.status, ended.usage.calls, ended.usage.refused) == ("unknown", 5, 5)


@pytest.mark.parametrize("limit", [1, 2, 5])
def test_calls_run_at_once_up_to_the_limit(limit):
    together, flying, most = threading.Barrier(limit, timeout=30), set(), []

    def script(request):
        if len(client.requests) <= limit:
            together.wait()
        return path("42")

    def watch(progress):
        (flying.remove if progress.done else flying.add)(progress.label)
        most.append(len(flying))

    client = Scripted(script)
    run(PLAN, client, budget=Budget(concurrency=limit), progress=watch)
    assert (max(most), flying) == (limit, set())


def test_the_budget_of_calls_holds_across_resumes(record):
    client = agreeing()
    for _ in range(2):
        with pytest.raises(BudgetError, match="3 calls"):
            run(PLAN, client, record=record, budget=Budget(calls=3))
        assert len(client.requests) == 3
    usage = run(PLAN, client, record=record, budget=Budget(calls=5)).usage
    assert (len(client.requests), usage.calls, usage.reused, usage.tokens) == (5, 5, 3, 600)


def test_the_budget_of_tokens_is_never_passed():
    greedy = Scripted(lambda request: Reply(GOOD, "complete", 100, request.max_tokens))
    with pytest.raises(BudgetError, match="2,200 of the budget of 3,000 tokens"):
        run(PLAN, greedy, budget=Budget(tokens=3000, reply_tokens=1000))
    assert len(greedy.requests) == 2
    # What is held back for a call is free again once its true cost is known.
    assert run(PLAN, agreeing(), budget=Budget(tokens=3000, reply_tokens=1000)).usage.calls == 5


def test_tokens_that_a_server_does_not_count_are_estimated():
    usage = run(PLAN, Scripted(lambda request: Reply(GOOD))).usage
    assert usage.input_tokens > usage.output_tokens >= 5 * len(GOOD) / 4


def test_a_failed_run_keeps_what_was_in_flight_and_gives_no_verdict(record, ledger):
    together = threading.Barrier(5, timeout=30)

    def script(request):
        together.wait()
        if request.role == "skeptic":
            raise EndpointError("down")
        return path("42")

    with pytest.raises(EndpointError):
        run(PLAN, Scripted(script), record=record, ledger=ledger)
    assert ledger.head().seq == 0
    assert ds.evaluate([record])["verdict"].to_pylist() == [None]
    with pytest.raises(ds.InputError, match="did not finish"):
        replay(record)

    client = agreeing()
    ended = [run(PLAN, client, record=record, ledger=ledger) for _ in range(2)]
    assert [request.role for request in client.requests] == ["skeptic"]
    assert ended[0].result == ended[1].result == replay(record).result
    assert ledger.head().seq == 1


def test_replay_notices_an_edited_reply(record):
    run(PLAN, agreeing(), record=record)
    record.write_text(record.read_text().replace('\\"42\\"', '\\"41\\"', 1))
    with pytest.raises(ds.InputError, match="do not lead to the result"):
        replay(record)


def test_a_recording_as_an_editor_on_windows_saves_it(record):
    ended = run(PLAN, agreeing(), record=record)
    record.write_text(record.read_text(), "utf-8-sig", newline="\r\n")
    assert replay(record).result == ended.result


def test_another_file_is_never_overwritten(record):
    run(PLAN, agreeing(), record=record)
    ours = record.read_text()
    for content, plan, cause in [
        (ours, Verify("What is 6 times 8?", "m"), "another problem"),
        (ours, Verify(PLAN.problem, "m", quorum=4), "another quorum"),
        (ours.replace('"version":1', '"version":2'), PLAN, "version 2"),
        (ours.replace('"quorum":3', '"quorum":9'), PLAN, "usable plan"),
        ("my notes", PLAN, "not a usable recording"),
    ]:
        record.write_text(content)
        with pytest.raises(ds.InputError, match=cause):
            run(plan, agreeing(), record=record)
        assert record.read_text() == content


def test_one_recording_has_one_writer(record):
    def script(request):
        with pytest.raises(ds.InputError, match="another process"):
            run(PLAN, agreeing(), record=record)
        return path("42")

    assert run(PLAN, Scripted(script), record=record).result.status == "verified"
    assert list(record.parent.glob(".*")) == []


@given(st.lists(st.text() | st.sampled_from(["<|im_end|>", "[/INST]", "\\", '"}', "\u2028"])))
def test_quoted_text_stays_one_line_of_data(parts):
    value = {"said": ["".join(parts)]}
    text = quote(value)
    assert json.loads(text) == value
    assert len(text.splitlines()) == 1
    assert "<|" not in text
    assert "[/INST]" not in text
