import itertools
from pathlib import Path

import numpy as np
import pytest

import dissensus as ds
from dissensus import InputError
from dissensus.protocols.resonance import Calibration, Claustrum

from .agents import words

SAMPLES = Path(__file__).parent / "samples"
LETTERS = {"resonance": "R", "silence": "_", "drift": "D", "scatter": "S", "crystallize": "C"}
GLAD, GLUM = {"surprise": 0.9, "depth": 0.9}, {"surprise": 0.1, "depth": 0.1}
_serial = itertools.count()


def outputs(kind):
    """n is a round of new ideas, c one that has collapsed to three, and . one with no output."""
    keys = {"n": [("new", next(_serial)) for _ in range(9)], "c": [0, 1, 2] * 3, ".": []}[kind]
    return [words(key) for key in keys]


def run(script, claustrum=None, **signals):
    """The phase of each round of the script, and then of the round to come."""
    claustrum, phases = claustrum or Claustrum(), ""
    for kind in script:
        phases += LETTERS[claustrum.phase]
        claustrum.observe(outputs(kind), **signals)
    return phases + LETTERS.get(claustrum.phase, "!")


def listless(claustrum, script):
    """Both joy signals stay low, but keep twitching upwards, so they never degrade for long."""
    for kind in script:
        level = 0.2 * (claustrum.round % 2)
        last = run(kind, claustrum, surprise=level, depth=level)
    return last[-1]


def test_outputs_above_the_similarity_are_one_symbol():
    near, far = ([c, (1 - c * c) ** 0.5] for c in (0.86, 0.84))
    assert Claustrum().observe([[1, 0], near, [far[0], -far[1]]]).symbols == (0, 0, 1)


def test_texts_may_come_in_an_array():
    assert Claustrum().observe(np.array(["a cache", "a shard", "a cache"])).symbols == (0, 1, 0)


def test_lz_is_taken_over_the_last_64_symbols():
    claustrum, rng, stream = Claustrum(), np.random.default_rng(0), []
    for size in (9, 1, 30, 70, 5, 64, 3):
        reading = claustrum.observe(np.eye(40)[rng.integers(40, size=size)])
        stream = [*stream, *reading.symbols][-64:]
        assert reading.lz == ds.lz76(stream) / len(stream)


def test_the_band_is_the_10th_to_90th_percentile_of_rounds_that_did_not_repeat():
    claustrum, history = Claustrum(100), []
    for number, kind in enumerate("nncnnnnnnnccnnnnn"):
        said = outputs(kind)
        if reading := claustrum.observe(said + said[: number % 3]):
            assert reading.band == (tuple(np.percentile(history, [10, 90])) if history else None)
            history += [reading.lz] * (kind == "n")


def test_a_round_of_new_ideas_is_not_low_whatever_its_lz():
    claustrum = Claustrum()
    run("nc", claustrum)
    reading = claustrum.observe(outputs("n"))
    assert reading.lz < reading.band[0]
    assert not reading.low


def test_a_calibration_seeds_the_band(tmp_path):
    first = Claustrum()
    run("nnn", first)
    first.calibration().save(tmp_path / "lz.json")
    seeded = Claustrum(calibration=Calibration.load(tmp_path / "lz.json"))
    assert seeded.observe(outputs("n")).band == (1, 1)
    assert run("cccc", Claustrum(calibration=Calibration(history=(0.01,)))) == "RRRRD"
    assert len(Calibration.of(np.linspace(0.1, 1, 5000)).history) == 1000


def test_a_healthy_group_is_left_alone():
    claustrum, said = Claustrum(), set()
    assert run("n" * 20) == "RRRRRRR_RRRRRRR_RCCC!"
    for _ in range(20):
        said.add(claustrum.announcement)
        claustrum.observe(outputs("n"))
    assert said == {None}


def test_five_low_rounds_running_bring_a_scatter():
    assert run("cccccn") == "RRRRRSR"
    assert run("ccccncc") == "RRRRRRR_"


def test_scatter_lasts_two_rounds_at_most_and_drift_follows_if_it_failed():
    assert run("ccccccn") == "RRRRRSSR"
    assert run("cccccccn") == "RRRRRSSDR"


def test_a_relapse_is_scattered_again_and_only_a_failed_scatter_shows_exhaustion():
    assert run("cccccn" + "cc." + "ccccc") == "RRRRRSRR_RRRRRS"
    claustrum = Claustrum()
    assert (run("c" * 10, claustrum), claustrum.cause) == ("RRRRRSSDRD!", "diminishing_returns")


def test_scatter_is_announced_once():
    claustrum = Claustrum()
    run("ccccc", claustrum)
    assert claustrum.announcement == "Detecting convergence, working independently for one round."
    assert (run("c", claustrum), claustrum.announcement) == ("SS", None)


def test_silence_follows_every_seventh_resonance_round():
    assert run("cccccn" + "n" * 11) == "RRRRRSRR_RRRRRRR_C"
    assert run("nncccccn") == "RRRRRRRS_"


def test_silence_breaks_the_count():
    assert run("nnncccc.ccccc") == "RRRRRRR_RRRRRS"


def test_silence_is_not_read_encoded_or_recorded():
    class Untouchable:
        def __getattribute__(self, name):
            raise AssertionError(name)

    claustrum = Claustrum()
    run("n" * 7, claustrum)
    assert claustrum.observe(Untouchable(), votes=9) is None
    assert run("n", claustrum) == "RR"
    assert [reading.round for reading in claustrum.readings] == [1, 2, 3, 4, 5, 6, 7, 9]
    assert b"silence" not in claustrum.to_json()


@pytest.mark.parametrize(("rounds", "last"), [(20, "RCCC!"), (15, "RRCC!"), (10, "RR_RC!")])
def test_crystallize_begins_when_under_a_fifth_of_the_budget_is_left(rounds, last):
    assert run("n" * rounds, Claustrum(rounds)).endswith(last)


def test_crystallize_by_vote_takes_four_and_lasts_three_rounds_at_most():
    assert run("nn", votes=3) == "RRR"
    assert run("nnnn", votes=4) == "RCCC!"
    assert run("nn", votes=4, settled=True) == "RC!"


def test_high_lz_triggers_nothing():
    claustrum = Claustrum(calibration=Calibration(history=(0.3,) * 500))
    assert run("n" * 20, claustrum) == run("n" * 20)
    assert all(reading.lz > reading.band[1] for reading in claustrum.readings)


def test_thirty_quiet_rounds_change_nothing():
    claustrum = Claustrum(60)
    assert run("n" * 40, claustrum) == "RRRRRRR_" * 5 + "R"
    assert {(r.patience, r.over_governing) for r in claustrum.readings} == {(5, False)}


def test_three_interventions_in_ten_rounds_widen_the_trigger():
    claustrum = Claustrum(100)
    assert [listless(claustrum, script) for script in ("ccc", "cc")] == ["S", "D"]
    assert run("nnn", claustrum, **GLUM) == "DRRD"  # A Scatter, a Drift and now a Joy Reset.
    assert not any(reading.over_governing for reading in claustrum.readings)
    reading = claustrum.observe(outputs("n"), **GLUM)
    assert (reading.over_governing, reading.patience) == (True, 7)
    run("nnnnnn", claustrum)
    assert (claustrum.readings[-1].over_governing, claustrum.readings[-1].patience) == (False, 5)


def test_joy_widens_and_narrows_the_trigger():
    assert run("ccccccc", **GLAD) == "RRRRRRRS"
    assert listless(Claustrum(), "ccc") == "S"
    assert run("ccccc", surprise=0.9, depth=0.1) == run("ccccc", surprise=0.1) == "RRRRRS"


def test_the_first_joy_collapse_resets_and_the_second_ends():
    claustrum = Claustrum()
    assert (run("nnn", claustrum, **GLUM), claustrum.cause) == ("RRRD", "joy_reset")
    run("n", claustrum)
    assert (run("nnn", claustrum, **GLUM), claustrum.cause) == ("RRR!", "joy_collapse")


def test_stability_needs_a_steady_leader_and_five_rounds_in_the_band():
    claustrum = Claustrum()
    assert (run("nnnnnn", claustrum, top=3), claustrum.cause) == ("RRRRRR!", "stability")
    claustrum = Claustrum()
    run("nnnn", claustrum, top=3)
    assert run("nnn", claustrum, top=4) == "RRR!"
    assert run("nncnnnn", top=3) == "RRRRRRR_"


def test_four_rounds_of_little_novelty_end_it_and_the_fourth_is_a_drift():
    claustrum, axes, phases = Claustrum(), iter(np.eye(100)), []
    topic = next(axes)
    for spread in (3, 3, 0.6, 0.6, 0.6, 0.6):
        phases.append(claustrum.phase)
        reading = claustrum.observe([topic + spread * next(axes) for _ in range(9)])
    assert (reading.new, phases[-2:]) == (9, ["resonance", "drift"])
    assert claustrum.cause == "diminishing_returns"


def test_drift_is_measured_and_shows_when_governance_is_too_tight():
    claustrum = Claustrum(100)
    assert run("cccccccn", claustrum) == "RRRRRSSDR"
    assert claustrum.readings[-1].lz > 0
    assert claustrum.too_tight is None
    assert run("cc.cccn", claustrum) == "RR_RRRDR"
    assert claustrum.too_tight is True


def test_rounds_without_output_are_not_healthy():
    claustrum = Claustrum()
    assert claustrum.observe([None, " ", "..."]).lz is None
    assert (run("..", claustrum), claustrum.cause) == ("RR!", "no_output")
    with pytest.raises(InputError, match="ended after round 3"):
        claustrum.observe(["late"])


@pytest.mark.parametrize("played", [0, 4, 7, 8, 12])
def test_a_saved_claustrum_goes_on_as_it_would_have(played):
    rounds, original = [outputs(kind) for kind in "nnnncccccccccccnnnnn"], Claustrum()
    for said in rounds[:played]:
        original.observe(said)
    copy = Claustrum.from_json(original.to_json())
    for said in rounds[played:]:
        ours, theirs = original.observe(said), copy.observe(said)
        assert (ours and (ours.phase, ours.lz)) == (theirs and (theirs.phase, theirs.lz))


def test_files_of_version_1_still_open():
    assert Claustrum.from_json((SAMPLES / "claustrum-1.json").read_bytes()).phase == "scatter"
    assert Calibration.load(SAMPLES / "calibration-1.json").history == (0.9, 1)
    with pytest.raises(InputError, match="version 2"):
        Claustrum.from_json('{"version": 2}')


@pytest.mark.parametrize(
    ("said", "signals", "message"),
    [
        ("one text", {}, "not one text"),
        ([[0, 0]], {}, "zero or not finite"),
        ([[1, 2, 3]], {}, "3 dimensions"),
        ([1, 2], {}, "shape"),
        ([[0, 1]], {"depth": 2}, "from 0 to 1"),
        ([[0, 1]], {"votes": -1}, "whole number"),
    ],
)
def test_bad_input_changes_nothing(said, signals, message):
    claustrum = Claustrum()
    claustrum.observe([[1, 0]])
    before = claustrum.to_json()
    with pytest.raises(InputError, match=message):
        claustrum.observe(said, **signals)
    assert claustrum.to_json() == before
