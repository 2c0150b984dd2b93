import json

import numpy as np
import pytest

import dissensus as ds
from dissensus.analysis import thresholds
from tests.monitor.cases import POINTS

LOOP = {"id": "loop", "turns": [{"text": POINTS[0]}] * 8, "review": {"stuck": "Yes"}}
WORK = {"turns": [{"text": point} for point in POINTS], "review": {"stuck": False}}


def one_topic(rng, stuck=False):
    """Embeddings with a cosine near 0.96 between different ideas, and 0.998 within one."""
    ideas = 5 + rng.normal(size=(12, 96))
    vectors = ideas[[0, 1] * 6] if stuck else ideas
    noisy = vectors + 0.2 * rng.normal(size=vectors.shape)
    return {"turns": [{"embedding": row} for row in noisy.tolist()], "stuck": stuck}


def write(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.mark.parametrize(("size", "rate"), [(99, 0.01), (250, 0.01), (60, 0.1)])
def test_new_sessions_are_flagged_no_more_often_than_asked(size, rate):
    rng = np.random.default_rng(0)
    fits = [thresholds.fit(rng.uniform(0.5, 0.9, (size, 1)), rate)[1] for _ in range(2000)]
    true_rate = np.mean((0.9 - np.array(fits)) / 0.4)
    assert 0.6 * rate < true_rate <= rate


def test_the_interval_is_wilsons():
    rate = thresholds.rate_of(np.arange(100) < 10)
    assert (rate.low, rate.high) == pytest.approx((0.0552, 0.1744), abs=1e-4)


def test_it_fits_an_encoder_that_defeats_the_default():
    rng = np.random.default_rng(0)
    records = [one_topic(rng, stuck=i < 10) for i in range(50)]
    result = ds.calibrate(records, false_alarm_rate=0.05, label="stuck")
    assert result.default_false_alarms.count == 40
    assert result.false_alarms.count <= 2
    assert result.caught.count == 10
    rows = ds.evaluate([one_topic(rng), one_topic(rng, True), WORK], profile=result.profile)
    assert rows["stuck"].to_pylist() == [False, True, None]


def test_labels_are_read_only_when_named():
    records = [WORK] * 20 + [LOOP, {"turns": WORK["turns"]}]
    labelled = ds.calibrate(records, false_alarm_rate=0.05, label="review.stuck")
    assert (labelled.false_alarms.total, labelled.caught.count) == (20, 1)
    assert labelled.profile.threshold == thresholds.LOWEST_THRESHOLD
    assert "for want of a label: 1." in labelled.warnings[0]

    unlabelled = ds.calibrate(records, false_alarm_rate=0.05)
    assert (unlabelled.false_alarms.total, unlabelled.caught) == (22, None)
    assert unlabelled.profile.threshold > 0.8
    assert "Look at loop;" in unlabelled.warnings[-1]


def test_it_says_when_the_data_is_thin():
    with pytest.raises(ds.InputError, match=r"at least 99 healthy sessions, and there are 98\."):
        ds.calibrate([WORK] * 98)
    assert "too little data to be sure" in ds.calibrate([WORK] * 99).warnings[0]
    assert ds.calibrate([WORK] * 200).warnings == []


@pytest.mark.parametrize("rate", [0, 1, -0.1, float("nan")])
def test_a_rate_that_is_no_small_share_is_refused(rate):
    with pytest.raises(ds.InputError, match=r"0\.01 means 1%"):
        ds.calibrate([WORK], false_alarm_rate=rate)


def test_the_command_writes_a_profile_that_evaluate_takes(run_cli, tmp_path):
    log, out = write(tmp_path / "log.jsonl", [WORK] * 99 + [LOOP, 7]), tmp_path / "profile.json"
    result = run_cli("calibrate", log, "--label", "review.stuck", "--out", out)
    assert result.returncode == 1
    assert "log.jsonl:101" in result.stderr
    assert "healthy sessions flagged  0 of 99, 0.0% (0.0% to 3.7%)" in result.stdout
    assert "stuck at turn" in run_cli("evaluate", log, "--profile", out).stdout


def test_the_command_writes_nothing_from_too_little_or_over_its_input(run_cli, tmp_path):
    log = write(tmp_path / "log.jsonl", [WORK])
    result = run_cli("calibrate", log, "--out", tmp_path / "profile.json")
    assert (result.returncode, list(tmp_path.iterdir())) == (2, [log])
    assert "too little data" in result.stderr
    assert "one of the inputs" in run_cli("calibrate", log, "--out", log).stderr
