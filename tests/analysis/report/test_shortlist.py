import random

import pytest

from dissensus.analysis.evaluate import Batch, evaluate_batches
from dissensus.analysis.report import shortlist
from dissensus.analysis.report.findings import find
from dissensus.analysis.rows import Settings
from tests.analysis.report.made_up import EMPTY, debate, healthy, looping


@pytest.fixture(autouse=True)
def little_room(monkeypatch):
    monkeypatch.setattr(shortlist, "MOST_LISTED", 24)
    monkeypatch.setattr(shortlist, "MOST_DETAILED", 8)


def listed(records, batch_size):
    (whole,) = evaluate_batches(records, Settings())
    kept = shortlist.Shortlist(Settings())
    for start in range(0, len(records), batch_size):
        sessions = whole.sessions[start : start + batch_size]
        rows = whole.rows.slice(start, batch_size)
        kept.add(Batch(rows, lambda sessions=sessions: sessions), find(rows))
    return kept.finish()


@pytest.mark.parametrize("seed", range(5))
def test_choosing_as_the_run_goes_by_gives_what_choosing_at_its_end_does(seed):
    rng = random.Random(seed)
    kinds = [healthy(), EMPTY, debate("123"), debate("112", "111"), *map(looping, range(8, 30))]
    records = [record for _ in range(15) for record in [rng.choice(kinds)] * rng.randrange(1, 12)]
    at_the_end, *streamed = (
        [(e.number, e.detail, e.alike) for e in listed(records, size)] for size in (1000, 7, 1)
    )
    assert len(at_the_end) == 24
    assert sum(detail is not None for _, detail, _ in at_the_end) == 8
    assert streamed == [at_the_end, at_the_end]


def test_the_costliest_loops_are_detailed_and_a_rare_finding_keeps_its_place():
    entries = listed([*map(looping, range(10, 70)), EMPTY, debate("123")], 5)
    detailed = [e.row["turns"] for e in entries if e.detail and "stuck" in e.findings]
    assert detailed == list(range(69, 62, -1))
    assert entries[0].findings == ["no_content"]
    assert entries[-1].findings[0] == "unknown"
    assert entries[-1].detail


def test_a_common_error_hides_neither_a_rare_one_nor_a_loop():
    zero = {"turns": [{"embedding": [0.0, 0.0]}]}
    ragged = {"turns": [{"embedding": [1.0, 0.0]}, {"embedding": [1.0]}]}
    entries = listed([*[zero] * 50, ragged, looping()], 10)
    assert [(e.number, e.alike) for e in entries[:4]] == [(0, 49), (50, 0), (51, 0), (1, 0)]


def test_sessions_are_not_read_again_for_a_batch_that_adds_nothing():
    (batch,) = evaluate_batches([looping()] * 30, Settings())
    kept = shortlist.Shortlist(Settings())
    kept.add(batch, find(batch.rows))
    kept.add(Batch(batch.rows, lambda: pytest.fail("read again")), find(batch.rows))
    assert [entry.number for entry in kept.finish()] == list(range(24))
