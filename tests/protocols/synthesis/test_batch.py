from dataclasses import astuple

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import dissensus as ds
from dissensus.protocols.synthesis import (
    Config,
    Constitution,
    Opposition,
    Synthesis,
    SynthesisSession,
    Thresholds,
    play,
    replay,
    run_batch,
    soul_vector,
)
from tests.protocols.synthesis import reference
from tests.protocols.synthesis.scenes import proposals


def assert_same_as_live(batch, row, session):
    result, entropies = session.result, [played.entropy for played in session.state.rounds]
    unfinished = "selah" if session.state.selah else "open"
    assert batch.outcome[row] == (result.outcome if result else unfinished)
    assert_allclose(batch.entropy[row, : batch.rounds[row]], entropies, atol=1e-4)
    assert np.isnan(batch.entropy[row, batch.rounds[row] :]).all()
    assert_allclose(batch.confidence[row], result.confidence if result else np.nan, atol=1e-4)
    assert_allclose(batch.consensus[row], result.consensus.vector if result else np.nan, atol=1e-4)


@pytest.mark.parametrize("dim", [2, 3, 4, 17, 256])
@pytest.mark.parametrize(("dtype", "error"), [("e", 1e-3), ("f", 1e-3), ("d", 1e-9)])
def test_it_matches_the_reference(dim, dtype, error):
    rows, center = proposals(25, dim)
    rows, soul = rows.astype(dtype), soul_vector(dim, 5)
    rows[:3] = center, -center, center + soul  # These lie in the plane of centre and soul.
    rows[3:6] = center + np.array([[0.005], [0.02], [0.08]]) * np.roll(
        center, 1
    )  # And these near it.
    batch = run_batch(rows, center, seed=5)
    for i, row in enumerate(rows):
        outcome, entropies, consensus, confidence = reference.run(row, center, soul)
        assert batch.outcome[i] == outcome
        assert_allclose(batch.entropy[i, : batch.rounds[i]], entropies, atol=error)
        assert_allclose(batch.consensus[i], consensus, atol=error)
        assert_allclose(batch.confidence[i], confidence, atol=error)


def test_all_three_outcomes_occur_and_every_consensus_is_in_the_cone():
    rows, center = proposals(2000, 256)
    batch = run_batch(rows.astype("f"), center)
    assert set(batch.outcome) == {"converged", "forced", "selah"}
    ended = batch.outcome != "selah"
    assert (ds.cosine(batch.consensus[ended], center) >= 0.6).all()
    assert np.isnan(batch.consensus[~ended]).all()


def test_a_session_gives_the_same_bits_in_any_batch():
    rows, center = proposals(2100, 24)
    rows = rows.astype("f")
    whole = astuple(run_batch(rows, center, threads=2))
    for part in (slice(0, 1), slice(1998, 2003), slice(2099, None), slice(None, None, -1)):
        for a, b in zip(whole, astuple(run_batch(rows[part], center, threads=1)), strict=True):
            assert_array_equal(a[part], b)


@pytest.mark.parametrize("dim", [1, 2, 64])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"reputation": 1},
        {"config": Config(max_rounds=1, thresholds=Thresholds(cone=-0.2))},
        {"config": Config(max_rounds=2, thresholds=Thresholds(cone=0.9, realign=0.95, hollow=1))},
    ],
)
def test_a_live_session_gives_the_same_result(dim, options):
    rows, center = proposals(20, dim)
    batch = run_batch(rows, center, seed=2, **options)
    for i, row in enumerate(rows):
        session = SynthesisSession("t", Constitution(center), row, **options)
        play(session, soul_vector(dim, 2))
        assert_same_as_live(batch, i, session)


def test_replay_agrees_with_live_sessions():
    rng, center = np.random.default_rng(0), np.ones(8)
    scales = rng.uniform(0.1, 0.9, (2, 80, 1, 1))
    path = (
        center + 1.5 * rng.standard_normal((80, 1, 8)) + scales[0] * rng.standard_normal((80, 8, 8))
    )
    opposed = center + 2 * scales[1] * rng.standard_normal((80, 7, 8))
    records = [path[:, :-1].copy(), opposed, path[:, 1:].copy()]
    for record in records:
        record[::5, 2:] = np.nan
    batch = replay(*records, center)
    assert set(batch.outcome) == {"converged", "forced", "selah", "open"}
    for i, (opening, oppositions, syntheses) in enumerate(zip(*records, strict=True)):
        session = SynthesisSession("t", Constitution(center), opening[0])
        for opposition, synthesis in zip(oppositions, syntheses, strict=True):
            if session.request.need == "opposition" and not np.isnan(opposition[0]):
                session.send(Opposition(opposition))
                session.send(Synthesis(synthesis))
        assert_same_as_live(batch, i, session)


def test_a_record_that_jumps_between_rounds_does_not_converge():
    said, opposed = [[[1, 0.2], [1, 0.9], [1, -0.5]]], [[[1, -1], [1, -1], [1, 1]]]
    assert replay(said, opposed, said, [1, 0]).outcome == ["open"]


def test_an_aim_along_the_axis_is_played_on_whole_vectors():
    center, soul = np.eye(8)[0], soul_vector(8)
    across = 0.3 * (soul - soul[0] * center)
    row = across + np.sqrt(1 - across @ across) * center + 1e-5 * np.eye(8)[1]
    batch = run_batch([row], center)
    outcome, entropies, consensus, _ = reference.run(row, center, soul)
    assert batch.outcome == [outcome]
    assert_allclose(batch.entropy[0, : len(entropies)], entropies, atol=1e-9)
    assert_allclose(batch.consensus[0], consensus, atol=1e-9)


def test_empty_and_extreme_input():
    assert run_batch(np.empty((0, 5)), np.ones(5)).consensus.shape == (0, 5)
    assert list(replay(*np.empty((3, 2, 0, 5)), np.ones(5)).outcome) == ["open", "open"]
    rows, center = proposals(30, 16)
    plain = run_batch(rows, center)
    for scale in (1e30, 1e-30):
        scaled = run_batch((rows * scale).astype("f"), center * scale)
        assert_allclose(scaled.consensus, plain.consensus, atol=1e-4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: run_batch([[1, 0], [0, 0]], [1, 0]), r"proposals\[1\] is zero"),
        (lambda: run_batch([[1, 0]], [0, 0]), "center is zero"),
        (lambda: run_batch([1, 0], [1, 0]), r"shape \(n, d\)"),
        (lambda: run_batch([[1, 0, 0]], [1, 0]), "with d = 2"),
        (lambda: run_batch([[1, 0]], [1, 0], seed=-1), "seed"),
        (lambda: run_batch([[1, 0]], [1, 0], threads=0), "threads"),
        (lambda: run_batch([[1, 0]], [1, 0], config={}), r"config must be Config\(...\)"),
        (lambda: replay(*[[[[np.nan] * 2, [1, 0]]]] * 3, [1, 0]), "session 0 lacks round 1"),
        (lambda: replay([[[1, 0]]], [[[np.nan, 0]]], [[[1, 0]]], [1, 0]), "session 0, round 1"),
    ],
)
def test_bad_input_names_its_place(call, message):
    with pytest.raises(ds.InputError, match=message):
        call()
