from math import log2

import numpy as np
import pytest

import dissensus as ds
from dissensus.analysis.evaluate import evaluate_batches
from dissensus.analysis.report import answers, excerpt, timeline
from dissensus.analysis.report.detail import describe
from dissensus.analysis.rows import Settings
from tests.analysis.report.made_up import debate, healthy, looping


def detail_of(record, **settings):
    (batch,) = evaluate_batches([record], Settings(**settings))
    return describe(batch.sessions[0], batch.rows, Settings(**settings))


def readings(detail, name):
    return [float(value) if value else None for value in detail.lanes[name].readings.split(",")]


def test_the_timeline_shows_what_a_live_monitor_sees():
    record = looping()
    monitor, detail = ds.Monitor(), detail_of(record)
    seen = [monitor.observe(**turn) for turn in record["turns"]]
    for name in ("score", "novelty", "lz"):
        assert readings(detail, name) == pytest.approx([getattr(o, name) for o in seen], abs=0.006)
    assert [line.alarming for line in detail.lines.values()] == [o.stuck for o in seen]


def test_disagreement_is_in_answers_if_there_are_any():
    detail = detail_of(debate("123", "111"))
    assert readings(detail, "disagreement") == [round(log2(3), 2)] * 3 + [0] * 3
    assert [(r.verified, r.agreeing) for r in detail.answers.rounds] == [(False, 1), (True, 3)]
    assert detail.answers.speakers[1] == ("p1", [(1, "2", False), (4, "1", True)])


def test_disagreement_is_otherwise_among_the_latest_messages():
    record = healthy()
    bits = ds.disagreement(*ds.encode([turn["text"] for turn in record["turns"]]))
    assert readings(detail_of(record), "disagreement") == [None, pytest.approx(bits, abs=0.006)]

    class Alike:
        def encode(self, texts):
            return np.ones((len(texts), 4))

    assert readings(detail_of(record, encoder=Alike()), "disagreement") == [None, 0]


def test_a_speaker_who_has_left_no_longer_disagrees():
    turns = [{"speaker": "gone", "embedding": [0.0, 1.0]}]
    turns += [{"speaker": s, "embedding": [1.0, 0.0]} for s in "ab" * 10]
    bits = readings(detail_of({"turns": turns}), "disagreement")
    assert (bits[1], bits[-1]) == (1, 0)


def test_a_repeat_is_followed_back_through_copies_but_not_through_loose_likenesses():
    repeats, novelty = np.array([-1, 0, 1, 2, 3, -1]), np.array([1, 0.4, 0, 0, 0.1, 0])
    assert excerpt.first_sayings(repeats, novelty).tolist() == [-1, 0, 1, 1, 1, -1]


def test_a_long_session_keeps_its_ends_its_alarm_and_the_first_sayings():
    record = looping(20_000)
    record["turns"][:0] = [{"kind": "tool_call", "text": f"open({n})"} for n in range(1000)]
    detail = detail_of(record)
    assert len(detail.lines) <= excerpt.MOST_TURNS
    assert len(readings(detail, "lz")) <= timeline.MOST_COLUMNS
    assert {0, ds.evaluate([record])["stuck_at"][0].as_py()} < detail.lines.keys()
    assert detail.lines[20_999].first_said == 1001
    assert detail.lines[1001].echoes == 9999


def test_a_huge_turn_loses_its_middle_and_costs_the_others_nothing():
    record = healthy()
    huge = "start " + "filler " * 300_000 + "finish"
    record["turns"].append({"speaker": "a", "text": huge})
    *short, long = detail_of(record).lines.values()
    assert [line.text for line in short] == [turn["text"] for turn in record["turns"][:2]]
    assert (long.text[:5], long.ending[-6:]) == ("start", "finish")
    assert len(long.text + long.ending) == len(huge) - long.chars_cut <= excerpt.MOST_CHARS


def test_a_large_debate_keeps_its_first_and_last_rounds():
    grid = detail_of(debate(*["1" * 25] * 14)).answers
    assert [r.number for r in grid.rounds] == [0, *range(5, 14)]
    assert (len(grid.speakers), grid.speakers_cut, grid.rounds_cut) == (answers.MOST_SPEAKERS, 5, 4)
