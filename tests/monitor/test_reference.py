"""The core against a slow, obvious reference, and batches against live monitors."""

import json
import random

import numpy as np
import pytest

import dissensus as ds
from dissensus.analysis.stuck import stuck_columns

from .cases import HEALTHY, STUCK
from .cases.script import as_session, as_turns, talk, watch
from .reference import Reference

CASES = [*HEALTHY.values(), *(turns for _, turns in STUCK.values())]
SPACED = [turns for turns in CASES if all(max(t[1] or " ") < "\u0590" for t in turns)]


def spliced(seed, cases=SPACED):
    """Pieces of many cases, some said again, for several times the length of the horizon."""
    rng, turns = random.Random(seed), []
    while len(turns) < 250:
        source = rng.choice([*cases, *[turns[-80:]] * 20]) or [("system", "Be brief.", "prompt")]
        start = rng.randrange(len(source))
        turns += source[start : start + rng.randint(1, 12)]
        turns += [("system", "Be brief.", "prompt")] * (rng.random() < 0.1)
    return turns


def assert_as_reference(turns):
    reference = Reference()
    vectors = ds.encode([text for _, text, _ in turns])
    for turn, vector, seen in zip(turns, vectors, watch(turns), strict=True):
        stuck, score, novelty, *rest = reference.observe(*turn, vector)
        assert (seen.score, seen.novelty) == pytest.approx((score, novelty), abs=1e-5), turn
        assert [seen.stuck, seen.symbol, seen.lz, seen.repeats] == [stuck, *rest], turn


@pytest.mark.heavy
def test_made_up_sessions():
    for turns in SPACED:
        assert_as_reference(turns)


@pytest.mark.parametrize("seed", range(8))
def test_sessions_longer_than_the_horizon(seed):
    assert_as_reference(spliced(seed))


@pytest.mark.heavy
def test_recorded_sessions(shared_data):
    for line in (shared_data / "stuck.jsonl").read_text().splitlines()[::16]:
        turns = as_turns(json.loads(line))
        assert_as_reference([(s, t.encode("ascii", "replace").decode(), k) for s, t, k in turns])


def test_turns_with_more_terms_than_a_counter_or_a_table_holds():
    rng = random.Random(0)
    words = ["".join(rng.choices("bcdfghjk", k=7)) for _ in range(3000)]
    sizes = [254, 255, 256, 2500, 1023, 1024, 1025, 3, 3000]
    assert_as_reference(talk("a b", *(" ".join(rng.sample(words, size)) for size in sizes)))


@pytest.mark.heavy
def test_stamps_among_random_neighbours():
    rng = random.Random(0)
    keys = "id req_id reqId valid attempt at eta time elapsed_s as-of checked_at bytes".split()
    keys += ["", "t", "round", "retry_count", "sleep", "Mar", "ready in"]
    gaps, tails = (
        [" ", ": ", "=", '": "', "#", "("],
        ["", "s", " ms", " left", " min ago", "s to go", "%", ")"],
    )
    shapes = ["{0}", "1{0}:30", "10:0{0}:15", "170000000{0}", "abcdef0{0}", "req_{0}", "k{1}"]
    shapes += [
        "a{0}b7cd",
        "2025-03-0{0} 10:00",
        "10:00:00,{0}",
        "2m{0}",
        "call_{0}",
        "20250301_10000{0}",
    ]
    for _ in range(1500):
        frame = rng.choice(["", "Job ", "Still ", "Thanks ", "Saved "]) + "".join(
            map(rng.choice, [keys, gaps, shapes, tails])
        )
        kind = rng.choice(["message", "tool_call", "tool_result"])
        assert_as_reference([("a", frame.format(i, "xy"[i]), kind) for i in range(2)])


def test_symbols_and_lz_are_those_of_the_kernels():
    turns = [turn for turn in spliced(1) if turn[2] != "prompt"]
    seen = watch(turns)
    symbols = np.array([s.symbol for s in seen])
    assert list(symbols[:64]) == list(ds.symbolize(ds.encode([t[1] for t in turns[:64]])))
    assert [s.lz for s in seen] == list(ds.rolling_lz76(symbols))


@pytest.mark.parametrize("threads", [1, 3])
def test_a_batch_equals_live_monitors(threads):
    sessions = [*CASES, [], *(spliced(seed, CASES) for seed in range(4))]
    columns, errors = stuck_columns([as_session(turns) for turns in sessions], threads=threads)
    assert errors == {}
    for index, turns in enumerate(sessions):
        row = {name: column[index].as_py() for name, column in columns.items()}
        seen = watch(turns)
        alarms = list({s.alarm.turn: s.alarm for s in seen if s.stuck}.values())
        stuck_until = max((s.turn + 1 for s in seen if s.stuck), default=len(seen))
        assert row == {
            "stuck": bool(alarms),
            "stuck_score": max((s.score for s in seen), default=0),
            "stuck_at": alarms[0].turn if alarms else None,
            "stuck_kind": alarms[0].kind if alarms else None,
            "reason": alarms[0].reason if alarms else None,
            "recovered_at": stuck_until if stuck_until < len(seen) else None,
            "wasted_turns": sum(a.wasted_turns for a in alarms) if alarms else None,
            "wasted_chars": sum(a.wasted_chars for a in alarms) if alarms else None,
            "turn_scores": [s.score for s in seen],
            "turn_novelty": [s.novelty for s in seen],
            "turn_repeats": [min(s.repeats, default=None) for s in seen],
            "symbols": [s.symbol for s in seen],
            "lz": [s.lz for s in seen],
        }
