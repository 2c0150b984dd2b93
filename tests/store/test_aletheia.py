import pytest

import dissensus as ds
from dissensus.store.aletheia import Aletheia
from dissensus.store.ledger import Ledger


@pytest.fixture
def ledger():
    with Ledger(":memory:") as ledger:
        yield ledger


@pytest.fixture
def aletheia(ledger):
    return Aletheia(ledger)


def recorded(aletheia, answers, **options):
    paths = [{"answer": answer, "confidence": 0.9} for answer in answers]
    return aletheia.record(ds.verify(paths), **options).id


def test_calibration_counts_each_level_of_agreement(aletheia):
    unanimous = [recorded(aletheia, "444") for _ in range(5)]
    for id in unanimous[:3]:
        aletheia.resolve(id, "confirmed")
    aletheia.resolve(unanimous[3], "disconfirmed", finding="It is 5.")
    recorded(aletheia, "445")
    aletheia.resolve(recorded(aletheia, "456"), "disconfirmed", finding="It is 7.")
    top, middle, bottom = aletheia.calibration()
    assert (top.agreeing, top.paths, top.recorded, top.open) == (3, 3, 5, 1)
    assert (top.correct.count, top.correct.total, top.confidence) == (3, 4, pytest.approx(0.9))
    assert (middle.agreeing, middle.verified, middle.correct) == (2, True, None)
    assert (bottom.agreeing, bottom.verified, bottom.correct.count) == (1, False, 0)


def test_a_run_that_stopped_early_stays_out_of_calibration(aletheia):
    aletheia.resolve(recorded(aletheia, "444", complete=False), "confirmed")
    assert (len(aletheia.records()), aletheia.calibration()) == (1, [])


def test_superseding_a_wrong_verdict_does_not_hide_it(aletheia):
    wrong, right = recorded(aletheia, "444"), recorded(aletheia, "555")
    aletheia.resolve(wrong, "disconfirmed", finding="It is 5.")
    record = aletheia.resolve(wrong, "superseded", successor=right)
    assert (record.status, record.finding, record.successor) == ("superseded", "It is 5.", right)
    assert record == aletheia[wrong]
    [level] = aletheia.calibration()
    assert (level.superseded, level.correct.count, level.correct.total) == (1, 0, 1)


def test_a_correction_is_a_new_entry_and_a_repeat_is_none(aletheia, ledger):
    id = recorded(aletheia, "444", key="run")
    assert recorded(aletheia, "444", key="run") == id
    aletheia.resolve(id, "confirmed")
    aletheia.resolve(id, "confirmed")
    assert aletheia.resolve(id, "disconfirmed", finding="It is 5.").correct is False
    assert ledger.head().seq == 3
    with pytest.raises(ds.InputError, match="a different verdict"):
        recorded(aletheia, "555", key="run")


@pytest.mark.parametrize(
    ("id", "outcome", "details", "cause"),
    [
        ("verdict-9", "confirmed", {}, "has no verdict 'verdict-9'"),
        ("verdict-1", "right", {}, "must be one of"),
        ("verdict-1", "disconfirmed", {"finding": " "}, "give the finding"),
        ("verdict-1", "superseded", {}, "has a successor if"),
        ("verdict-1", "confirmed", {"successor": "verdict-2"}, "has a successor if"),
        ("verdict-1", "superseded", {"successor": "verdict-9"}, "has no verdict 'verdict-9'"),
        ("verdict-1", "superseded", {"successor": "verdict-1"}, "by itself"),
        ("verdict-2", "superseded", {"successor": "verdict-1"}, "by what it replaced"),
        ("verdict-3", "confirmed", {}, "no claim to judge"),
    ],
)
def test_a_senseless_resolution_is_refused(aletheia, ledger, id, outcome, details, cause):
    aletheia.resolve(recorded(aletheia, "444"), "superseded", successor=recorded(aletheia, "555"))
    id = id.replace("verdict-3", aletheia.record(ds.verify([None, None])).id)
    head = ledger.head()
    with pytest.raises(ds.InputError, match=cause):
        aletheia.resolve(id, outcome, **details)
    assert ledger.head() == head


def test_a_record_that_could_not_be_read_back_is_never_written():
    with Ledger(":memory:") as ledger:
        with pytest.raises(ds.InputError, match=r"got `int` - at `\$.question`"):
            Aletheia(ledger).record(ds.verify(["4", "4"]), 5)
        assert Aletheia(ledger).records() == []
