import base64
import copy
import json
import pickle
import random
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from operator import attrgetter
from pathlib import Path

import numpy as np
import pytest

import dissensus as ds
from dissensus.monitor import live

from .cases import PLANS, POINTS
from .cases.script import first_alarm, talk, watch
from .test_reference import CASES, spliced

SAMPLES = Path(__file__).parent / "samples"
LOOP = talk("a b", *POINTS[:2] * 5)


def after(turns, **options):
    monitor = ds.Monitor(**options)
    for turn in turns:
        monitor.observe(*turn)
    return monitor


def test_an_alarm_counts_what_is_spent_after_it():
    seen = watch(LOOP)
    raised = first_alarm(LOOP)
    assert (raised.wasted_turns, raised.wasted_chars) == (0, 0)
    spent = LOOP[raised.turn + 1 :]
    assert seen[-1].alarm.wasted_turns == len(spent)
    assert seen[-1].alarm.wasted_chars == sum(len(text) for _, text, _ in spent)
    assert (seen[-1].kind, seen[-1].reason) == ("verbatim", raised.reason)
    assert seen[-1].repeats == (1, 3, 5, 7)


def test_an_alarm_clears_on_recovery_and_can_return():
    seen = watch(LOOP + talk("a b", *POINTS[2:6], *[""] * 4))[len(LOOP) - 1 :]
    assert [s.stuck for s in seen] == [True, True, *[False] * 6, True]
    assert (seen[2].kind, seen[2].reason, seen[2].alarm) == (None, None, None)
    assert seen[-1].kind == "blank"


def test_prompts_are_numbered_but_not_judged():
    prompt = ("system", POINTS[0], "prompt")
    seen = watch([turn for said in LOOP for turn in (prompt, said)])
    assert [s.score for s in seen[1::2]] == [s.score for s in watch(LOOP)]
    assert seen[-1].repeats == (3, 7, 11, 15)
    assert first_alarm([prompt] * 20) is None


def test_a_turn_delivered_twice_counts_once():
    monitor = ds.Monitor()
    for number, (turn, expected) in enumerate(zip(LOOP, watch(LOOP), strict=True)):
        assert monitor.observe(*turn, id=number) == expected
        assert monitor.observe(*turn, id=number) == expected
        assert monitor.observe(*LOOP[0], id=0) == expected


def test_a_call_and_its_result_may_share_an_id():
    monitor = ds.Monitor()
    monitor.observe("agent", "ls", "tool_call", id="c1")
    assert monitor.observe("ls", "a.txt", "tool_result", id="c1").turn == 1


def test_only_the_latest_ids_are_kept(monkeypatch):
    monkeypatch.setattr(live, "REMEMBERED_IDS", 3)
    monitor = ds.Monitor()
    turns = [monitor.observe("a", "hello", id=id).turn for id in "abcdba"]
    assert turns == [0, 1, 2, 3, 3, 4]


def test_its_size_counts_the_words_that_it_remembers():
    def size(words):
        turns = (("a", " ".join(f"w{turn}x{n}" for n in range(words))) for turn in range(64))
        return sys.getsizeof(after(turns))

    assert size(1000) - size(10) > 64 * 990 * 16  # A slot in the index for each.
    assert size(10) < 200_000


def test_threads_that_deliver_the_same_turns_count_them_once():
    monitor = ds.Monitor()
    with ThreadPoolExecutor(4) as pool:
        seen = list(pool.map(lambda i: monitor.observe("a", f"step {i}", id=i // 4), range(800)))
    assert max(s.turn for s in seen) == 199


def test_eight_threads_on_separate_monitors_give_the_results_of_one():
    sessions = [spliced(seed) for seed in range(32)]
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)  # Or each session would be over before the next began.
    try:
        with ThreadPoolExecutor(8) as pool:
            together = list(pool.map(watch, sessions))
    finally:
        sys.setswitchinterval(interval)
    assert together == [watch(turns) for turns in sessions]
    assert any(seen.stuck for session in together for seen in session)


@pytest.mark.parametrize(
    ("turn", "message"),
    [
        ({"speaker": None, "text": "hi"}, "turn 1: speaker must be a str, not NoneType"),
        ({"text": b"hi"}, "turn 1: text must be a str, not bytes"),
        ({}, "turn 1 has no text and no embedding"),
        ({"text": "hi", "kind": "tool"}, "turn 1: kind must be .* not 'tool'"),
        ({"embedding": [0.0, 0.0]}, "turn 1: the embedding is all zeros"),
        ({"text": "hi", "embedding": [1.0, np.nan]}, "turn 1: the embedding holds NaN"),
        ({"embedding": [np.inf, 1]}, "NaN or infinity"),
        ({"embedding": [1, 2, 3]}, r"shape \(3,\), but earlier ones have shape \(2,\)"),
        ({"embedding": [[1, 2]]}, r"shape \(1, 2\), but needs shape \(d,\)"),
        ({"text": "hi", "embedding": []}, r"shape \(0,\)"),
        ({"embedding": ["a", "b"]}, "array of numbers"),
    ],
)
def test_a_bad_turn_is_refused_and_changes_nothing(turn, message):
    monitor = ds.Monitor()
    monitor.observe("a", embedding=[1.0, 0.0])
    before = monitor.to_dict()
    with pytest.raises(ds.InputError, match=message):
        monitor.observe(**{"speaker": "a", "id": 7} | turn)
    assert monitor.to_dict() == before


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_embeddings_alone_show_a_loop(scale):
    rng = np.random.default_rng(0)
    ideas = rng.normal(size=(20, 64))
    vectors = ideas[[*range(20), *[18, 19] * 3]] + 0.1 * rng.normal(size=(26, 64))
    monitor = ds.Monitor()
    seen = [monitor.observe("a", embedding=vector * scale) for vector in vectors]
    assert not any(s.score for s in seen[:20])
    assert (seen[-1].kind, seen[-1].repeats) == ("reworded", (19, 21, 23))


@pytest.mark.parametrize("text", ["\ud800", "\0", "`" * 7, "1" * 5000, "id=", "🙂 12:00:00", "é:"])
def test_odd_text_is_just_text(text):
    for kind in ("message", "tool_call", "tool_result"):
        assert watch([("a", text, kind)] * 7)[-1].stuck


@pytest.mark.parametrize("cut", [0, 1, 30, 64, 65, 200])
def test_a_restored_monitor_goes_on_as_the_original(cut):
    turns = spliced(cut, CASES)
    monitor = ds.Monitor.from_dict(json.loads(json.dumps(after(turns[:cut]).to_dict())))
    assert [monitor.observe(*turn) for turn in turns[cut:]] == watch(turns)[cut:]


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))])
def test_a_copy_keeps_the_profile_and_the_ids(clone):
    monitor = after(LOOP, profile=ds.Profile(encoder="hashing-1", threshold=1, similarity=0.9))
    seen = monitor.observe(*LOOP[0], id="x")
    twin = clone(monitor)
    assert twin.observe(*LOOP[0], id="x") == seen
    assert not twin.observe(*LOOP[1]).stuck
    assert monitor.observe(*LOOP[0], id="x") == seen


def test_the_committed_state_still_opens():
    monitor = ds.Monitor.from_dict(json.loads((SAMPLES / "state-1.json").read_text()))
    turns = talk("planner critic", *PLANS)
    resumed = [monitor.observe(*turn) for turn in turns[4:]]
    # Scores also carry how the rules of the day judged the saved turns.
    facts = attrgetter("turn", "novelty", "repeats", "symbol", "lz")
    assert list(map(facts, resumed)) == list(map(facts, watch(turns)[4:]))
    assert resumed[-1].kind == "reworded"


def test_the_state_does_not_grow_with_the_session():
    rng = random.Random(0)
    turns = talk("a b", *(" ".join(f"w{rng.random()}" for _ in range(9)) for _ in range(3000)))
    short, long = (len(json.dumps(after(turns[:n]).to_dict())) for n in (100, 3000))
    assert long < 1.1 * short


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "version 2"),
        ({"encoder": "other"}, "saved with the encoder 'other'"),
        ({"memory": "AAAA"}, "cannot be restored"),
        ({"ids": 3}, "ids"),
    ],
)
def test_a_state_that_does_not_fit_is_refused(change, message):
    with pytest.raises(ds.InputError, match=message):
        ds.Monitor.from_dict(after(LOOP).to_dict() | change)


def test_a_cut_off_state_is_refused_and_a_garbled_one_is_harmless():
    state = after(LOOP).to_dict()
    memory = zlib.decompress(base64.b64decode(state["memory"]))

    def restore(damaged):
        packed = base64.b64encode(zlib.compress(damaged)).decode()
        return ds.Monitor.from_dict(state | {"memory": packed})

    for at in range(0, len(memory), 13):
        with pytest.raises(ds.InputError, match="damaged"):
            restore(memory[:at])
        with suppress(ds.InputError):
            restore(memory[:at] + b"\xff" + memory[at + 1 :]).observe(*LOOP[0])
