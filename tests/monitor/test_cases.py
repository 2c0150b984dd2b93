"""The kinds of case that the detector must get right, at its defaults."""

import json
import re

import pytest

import dissensus as ds

from .cases import HEALTHY, PLANS, POINTS, STUCK
from .cases.plain import chat, digest, exchange, guid, tools
from .cases.script import as_turns, first_alarm, talk, use, watch

# docs/monitor-accuracy.md lists these.
MISSED = {
    "thanks in Chinese",
    "polling, with opaque ids",
    "polling, stamped in the call",
    "a plan reworded in Chinese",
    "a refusal, whatever is asked",
}
STAMPS = """t={i}|ts=100{i}|at 10:0{i}|at {i}am|id={i}|(id {hex})|request #{i}|{uuid}|poll_count={i}
(try {i}/20)|after {i} seconds|T+{i}s|updated_at=100{i}|on 2024-05-0{i}|{i} Mar 2025 10:00:00 GMT
20250301_100{i}00|pid 400{i}|call_{i}|{i}th attempt""".replace("\n", "|").split("|")
AMOUNTS = """{}%|{}/30|position {} in queue|requests={}|about {} minutes to go|ready in {}s
at {} rows|estimated time: {}s|{}s/60s encoded|{} seconds of video""".replace("\n", "|").split("|")
ITEMS = ["order id={i}", "order {uuid}", "commit {hex}", "REQ-10{i}", "the logs for 2024-05-0{i}"]


def fill(form, i):
    return form.format(i=i, hex=digest(i), uuid=guid(i))


@pytest.fixture(scope="module")
def recorded(shared_data):
    with (shared_data / "stuck.jsonl").open() as lines:
        records = [json.loads(line) for line in lines]
    return lambda group: [as_turns(r) for r in records if r["label"]["group"] == group]


@pytest.mark.parametrize("name", [n for n in STUCK if n not in MISSED])
def test_a_loop_raises_an_alarm_of_its_kind(name):
    kinds, turns = STUCK[name]
    alarm = first_alarm(turns)
    assert alarm.kind in kinds.split()
    assert len(alarm.turns) >= 3
    assert max(alarm.turns + alarm.sources) <= alarm.turn
    assert re.match(rf"Turns {alarm.turns[0]}\b.*\b{alarm.turns[-1]}\b", alarm.reason)


def test_the_known_misses_are_still_missed():
    assert {name for name, (_, turns) in STUCK.items() if not first_alarm(turns)} == MISSED


@pytest.mark.parametrize("name", HEALTHY)
def test_healthy_repetition_raises_none(name):
    assert first_alarm(HEALTHY[name]) is None


@pytest.mark.parametrize("name", ["one call on many numbers", "polling, in messages"])
def test_a_loop_after_healthy_repetition_is_still_caught(name):
    work = HEALTHY[name]
    assert 0 <= first_alarm(work + work[-2:] * 6).turn - len(work) < 8


def test_a_reason_cites_the_loop_and_its_sources():
    alarm = first_alarm(talk("a b", *POINTS[:4], *POINTS[2:4] * 3))
    assert alarm.reason == "Turns 4 to 7 repeat turns 2 and 3 word for word."


def test_a_result_that_denies_an_error_is_not_one():
    turns = use("status", {}, {"state": "queued", "error": None, "failed": 0}) * 5
    assert first_alarm(turns).kind == "polling"


@pytest.mark.parametrize(
    ("frame", "kind"),
    [("retry {}", "tool_call"), ("run_retry({})", "tool_call"), ("Please check {}", "message")],
)
def test_a_number_after_a_verb_is_an_item_and_not_a_counter(frame, kind):
    assert first_alarm([("agent", frame.format(i), kind) for i in range(12)]) is None


@pytest.mark.parametrize("stamp", STAMPS)
@pytest.mark.parametrize("status", ["Job 7 is running", "Error: connection refused"])
def test_a_standstill_is_one_whatever_its_stamp(status, stamp):
    reports = [f"{status} {fill(stamp, i)}" for i in range(1, 10)]
    pairs = [("Check job 7.", report) for report in reports]
    assert all(map(first_alarm, [tools(pairs), exchange(pairs), talk("agent", *reports)]))


@pytest.mark.parametrize("amount", AMOUNTS)
def test_an_amount_in_a_status_is_progress(amount):
    reports = [f"Still running, {amount.format(30 - i)}" for i in range(12)]
    pairs = [("Is it done?", report) for report in reports]
    assert not any(map(first_alarm, [tools(pairs), exchange(pairs), talk("agent", *reports)]))


@pytest.mark.parametrize("item", ITEMS)
def test_an_id_in_finished_work_is_an_item(item):
    items = [fill(item, i) for i in range(1, 10)]
    asked = [("Next, please.", f"Processed {item}.") for item in items]
    acknowledged = [(f"Archive {item}", "Done.") for item in items]
    assert not any(map(first_alarm, [tools(asked), exchange(asked), exchange(acknowledged)]))


@pytest.mark.parametrize(
    "between",
    [lambda i: chat([f"Checking again ({i})..."]), lambda i: tools([(f"sleep({i})", "")])],
)
def test_counting_or_backing_off_between_polls_is_no_progress(between):
    assert first_alarm([t for i in range(8) for t in between(i) + tools([("status()", "pending")])])


def test_one_result_for_different_requests_is_no_poll_when_calls_are_not_logged():
    orders = "Mute Ada|Ban Bo|Invite Cy|Promote Di|Warn Ed|Greet Flo|Tag Gus|Page Hal".split("|")
    turns = [t for order in orders for t in [*talk("agent", order), ("api", "ok", "tool_result")]]
    assert first_alarm(turns) is None


def test_scores_do_not_depend_on_position():
    loop = talk("a b", *PLANS)
    work = [turn for i in range(500) for turn in use("step", {"n": i}, "ok")]
    assert [s.score for s in watch(work + loop)[len(work) :]] == [s.score for s in watch(loop)]


def test_recorded_sessions(recorded):
    def flagged(group):
        return sum(first_alarm(turns) is not None for turns in recorded(group))

    assert flagged("healthy") <= 0.03 * len(recorded("healthy"))
    assert flagged("looping") >= 0.7 * len(recorded("looping"))


def test_a_panel_that_answers_in_three_rounds_is_seldom_flagged(shared_data):
    rows = ds.evaluate(shared_data / "debates.jsonl")
    assert sum(rows["stuck"].to_pylist()) <= 0.1 * len(rows)


@pytest.mark.parametrize("period", [1, 2, 3, 4, 5])
def test_every_verbatim_collapse_is_caught_within_six_turns(recorded, period):
    for turns in recorded("healthy"):
        for cut in (max(period, len(turns) // 2), len(turns)):
            assert watch(turns[:cut] + (turns[cut - period : cut] * 6)[:6])[-1].stuck


def test_saying_one_turn_again_or_summing_up_is_no_loop(recorded):
    for turns in recorded("healthy"):
        if first_alarm(turns) is None:
            summary = " ".join(text[:300] for _, text, kind in turns if kind == "message")
            assert first_alarm(turns + turns[-2:-1]) is None
            assert first_alarm(turns + talk("chair", summary)) is None
