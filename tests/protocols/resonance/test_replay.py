import numpy as np
import pytest

from dissensus import InputError
from dissensus.protocols.resonance import TRANSITIONS, Claustrum, replay, rules
from dissensus.protocols.resonance.governors import Governors
from dissensus.protocols.resonance.simulation import simulate
from tests import reference


def sessions(count, agents, seed=0):
    """Each drifts in and out of repeating three ideas."""
    rng = np.random.default_rng(seed)
    shape = count, 20, agents
    moods = np.repeat(rng.choice([0.1, 0.5, 1, 1], (count, 5, 1)), 4, axis=1)
    return np.where(
        rng.random(shape) < moods, rng.integers(3, size=shape), rng.integers(1e15, size=shape)
    )


def slowly(session):
    phases, stream, history, low_run, resonated = ["resonance"], [], [], 0, 0
    for played, said in enumerate(session[:-1].tolist(), 1):
        phase, repeating = phases[-1], False
        if phase == "silence":
            low_run = resonated = 0
        else:
            resonated += phase == "resonance"
            repeating = len(set(said) - set(stream)) < len(said) / 2
            stream += said
            lz = reference.lz76(stream[-64:]) / len(stream[-64:])
            low = repeating and (not history or lz < np.percentile(history, 10))
            low_run = low_run + 1 if low and phase != "scatter" else 0
            history += [] if repeating else [lz]
        if played >= 17:
            phases.append("crystallize")
        elif low_run == 5:
            phases.append("scatter")
        elif resonated == 7:
            phases.append("silence")
        elif phase == "scatter" and repeating:
            phases.append("drift" if phases[-2] == "scatter" else "scatter")
        else:
            phases.append("resonance")
    return phases


@pytest.mark.parametrize("agents", [2, 9, 70])
def test_replay_matches_the_rules_written_slowly(agents):
    symbols = sessions(25, agents)
    assert replay(symbols).tolist() == [slowly(session) for session in symbols]


def test_small_symbols_give_the_phases_that_huge_ones_do():
    symbols = sessions(25, 9)
    small = np.array([np.unique(s, return_inverse=True)[1].reshape(s.shape) for s in symbols])
    symbols[:, ::3, 0] = small[:, ::3, 0] = -1
    assert (replay(small) == replay(symbols)).all()


def test_replay_runs_the_step_of_the_live_claustrum():
    symbols = sessions(8, 9, seed=1)
    for session, phases in zip(symbols, replay(symbols), strict=True):
        claustrum = Claustrum()
        vectors = np.eye(180)[np.unique(session, return_inverse=True)[1].reshape(20, 9)]
        for said, phase in zip(vectors, phases, strict=True):
            if claustrum.cause == "staleness":  # Novelty needs vectors, which replay has not.
                break
            assert claustrum.phase == phase
            claustrum.observe(said)
        assert claustrum.round > 8


def test_silence_slots_threads_and_neighbours_change_nothing():
    symbols = sessions(2500, 9)
    phases = replay(symbols, threads=1)
    assert set(phases.flat) == set(rules.PHASES) - {"ended"}
    symbols[phases == "silence"] = symbols[:, -8][(phases == "silence").nonzero()[0]]
    assert (replay(symbols, threads=2) == phases).all()
    assert (replay(symbols[::-7, :11]) == phases[::-7, :11]).all()


def test_rounds_past_the_budget_or_after_three_empty_ones_have_ended():
    assert (
        replay(np.arange(22).reshape(1, 22, 1))[0, 19:].tolist() == ["crystallize"] + ["ended"] * 2
    )
    for dtype in (np.int8, object):
        assert replay(np.full((1, 4, 3), -1, dtype)).tolist() == [["resonance"] * 3 + ["ended"]]
    assert replay(np.zeros((0, 20, 9), int)).shape == (0, 20)


@pytest.mark.parametrize(
    ("symbols", "options", "message"),
    [
        ([[1, 2]], {}, "shape"),
        ([[[0.5]]], {}, "integers"),
        ([[[1]]], {"rounds": 0}, "rounds"),
        ([[[1]]], {"threads": 0}, "threads"),
    ],
)
def test_bad_input_is_refused(symbols, options, message):
    with pytest.raises(InputError, match=message):
        replay(symbols, **options)


def test_every_move_that_the_step_makes_is_in_the_table():
    rng, moves = np.random.default_rng(0), set()
    stage = dict(enumerate(rules.PHASES)) | {rules.CRYSTALLIZE: "cards", rules.ENDED: "salvage"}
    for seed in range(60):
        symbols = np.unique(sessions(50, 5, seed) % 500, return_inverse=True)[1].astype(np.int32)
        symbols = symbols.reshape(50, 20, 5)
        governors, signals = Governors(50, int(rng.integers(4, 21))), rules.NO_SIGNALS.copy()
        governors.expect(500)
        for slot in range(20):
            if rng.random() < 0.3:
                joy = rng.choice([0, 0, 1])
                signals[0] = (
                    rng.choice([0, 1]),
                    joy,
                    joy,
                    rng.integers(-1, 1),
                    4 * (rng.random() < 0.1),
                    0,
                )
            before = governors.states["phase"].copy()
            governors.advance(
                symbols[:, slot].ravel(), np.arange(50)[:, None] * 5 + [0, 5], signals
            )
            moves |= set(
                zip(before, governors.states["cause"], governors.states["phase"], strict=True)
            )
    moves = {move for move in moves if move[0] < rules.CRYSTALLIZE}
    assert len(moves) > 25
    for old, cause, new in moves:
        assert TRANSITIONS[stage[old]][rules.CAUSES[cause] or "free"] == stage[new]


def test_scatter_pays_where_agents_copy_and_elsewhere_only_the_rests_cost():
    assert simulate(200).gain.low > 0
    free = simulate(200, coupling=0)
    assert (free.scattered.count, free.gain.mean, free.gain_while_speaking.mean) == (0, -5 * 7, 0)
    with pytest.raises(InputError, match="from 0 to 1"):
        simulate(coupling=float("nan"))
