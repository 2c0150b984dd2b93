import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dissensus as ds
from dissensus.protocols.diagrams import mermaid
from dissensus.protocols.synthesis import (
    TRANSITIONS,
    Action,
    Config,
    Decision,
    Decline,
    Flag,
    Opposition,
    Proposal,
    Roles,
    Synthesis,
    SynthesisSession,
    Thresholds,
    Tick,
    Unparseable,
)
from tests.protocols.synthesis import reference
from tests.protocols.synthesis.scenes import (
    CENTER,
    VECTORS,
    at,
    converged,
    deadlocked,
    play_round,
    started,
)

HERE = Path(__file__).parent
angles = st.integers(-180, 180).map(at)
witnesses = st.sampled_from("abcdefg")
events = st.one_of(
    st.builds(Proposal, angles),
    st.builds(Opposition, angles),
    st.builds(Synthesis, angles),
    st.sampled_from([Decline(), Unparseable(), Tick(), Flag("x", "doubt")]),
    st.builds(Decision, witnesses, st.sampled_from(Action), st.just("so"), panel=st.booleans()),
    st.builds(Decision, witnesses, st.sampled_from(["adjust", "amend"]), st.just("so"), angles),
)


def test_it_asks_each_role_in_turn():
    session = SynthesisSession("Which way?", VECTORS, roles=Roles("p", "o", "s"))
    asked = []
    for event in (Proposal(at(20)), Opposition(at(-30)), Synthesis(at(5)), Tick()):
        request = session.request
        asked.append((request.need, request.agent, request.round))
        session.send(event)
    assert asked == [
        ("proposal", "p", 1),
        ("opposition", "o", 1),
        ("synthesis", "s", 1),
        ("opposition", "o", 2),
    ]
    assert request.proposal.vector == pytest.approx(at(5))
    assert request.opposition is None


def test_three_calm_rounds_converge():
    result = converged().result
    entropies = [reference.disagreement(at(p), at(-30), at(15)) for p in (20, 15, 15)]
    assert result.outcome == "converged"
    assert result.consensus.vector == pytest.approx(at(15))
    assert result.confidence == pytest.approx(1 - np.mean(entropies) / np.log2(3))


def test_a_restless_loop_takes_the_weighted_average():
    session, path = started(0), [40, 0, 40, 0, 45, 0, 30]
    for synthesis in path:
        play_round(session, -35, synthesis)
    weights = [1 - played.entropy / np.log2(3) for played in session.state.rounds]
    average = reference.unit(np.dot(weights, [at(degrees) for degrees in path]))
    assert session.result.outcome == "forced"
    assert session.result.consensus.vector == pytest.approx(average, abs=1e-6)


def test_a_consensus_outside_the_cone_is_realigned():
    session = started(60)
    for _ in range(3):
        play_round(session, 20, 60)
    assert session.result.realigned
    assert ds.cosine(session.result.consensus.vector, CENTER) == pytest.approx(0.7)


@pytest.mark.parametrize(
    ("cause", "script"),
    [
        ("deadlock", [Opposition(at(-50)), Synthesis(at(130))]),
        ("hollow", [Opposition(at(35)), Synthesis(at(30))]),
        ("hollow", [Opposition(at(120)), Synthesis(at(45))]),  # Only once it is projected.
        ("declined", [Opposition(at(-30)), Decline("no basis")]),
        ("unparseable", [Opposition(at(-30)), Unparseable(), Unparseable()]),
        ("unparseable", [Unparseable(), Unparseable()]),
        ("flagged", [Opposition(at(-30)), Synthesis(at(15)), Flag("ada", "wrong")]),
    ],
)
def test_what_calls_a_witness(cause, script):
    session = started(30)
    for event in script:
        assert session.request.need != "witness"
        session.send(event)
    assert (session.request.need, session.request.selah.cause) == ("witness", cause)


def test_each_reply_gets_its_own_retry():
    session = started()
    for event in (Unparseable(), Opposition(at(-30)), Unparseable()):
        session.send(event)
    assert (session.request.need, session.request.retry) == ("synthesis", True)


def test_agents_have_thirty_minutes_and_a_late_reply_is_kept():
    session = started(now=0)
    session.send(Tick(), now=1799)
    assert session.request.need == "opposition"
    session.send(Opposition(at(-30)), now=1800)
    assert session.request.selah.cause == "timeout"
    assert "accept_opposer" in session.request.actions
    session.send(Decision("ada", "adjust", "go on"), now=90_000)
    session.send(Opposition(at(-30)), now=91_799)
    assert session.request.need == "synthesis"


@pytest.mark.parametrize(
    ("event", "message"),
    [
        (Synthesis(at(0)), "the stage is opposition"),
        (Opposition([1, 0]), "of 3 dimensions"),
        (Opposition([0, 0, 0]), "no direction"),
        (Opposition([1, np.nan, 0]), "no direction"),
        (Opposition([1e300, 0, 0]), "not finite in float32"),
        (Opposition("words"), "from_principles"),
        (Opposition(None), "must be an array"),
        (Flag("ada", "early"), "no round has finished"),
        ("opposition", "takes events"),
    ],
)
def test_a_bad_event_is_refused_and_changes_nothing(event, message):
    session = started()
    before = session.state
    with pytest.raises(ds.InputError, match=message):
        session.send(event)
    assert session.state is before


@pytest.mark.parametrize(
    "make",
    [
        lambda: Config(max_rounds=0),
        lambda: Config(max_rounds=2.5),
        lambda: Config(labour=(50, 50, 50, 50)),
        lambda: Config(stake=51),
        lambda: Thresholds(cone=0.8),
        lambda: Thresholds(deadlock=float("nan")),
        lambda: Roles("a", "a", "b"),
    ],
)
def test_impossible_settings_are_refused(make):
    with pytest.raises(ds.InputError):
        make()


def test_settings_may_be_numpy_numbers():
    config = Config(max_rounds=np.int64(3), thresholds=Thresholds(cone=np.float32(0.5)))
    assert SynthesisSession.loads(started(config=config).dumps()).state.config == config


@given(st.lists(events, min_size=30, max_size=90))
def test_any_history_stays_in_the_cone_and_survives_saving(history):
    session, resumed = (SynthesisSession("t", VECTORS, now=0) for _ in range(2))
    for minute, event in enumerate(history):
        before = session.state
        try:
            session.send(event, now=60 * minute)
        except ds.InputError:
            assert session.state is before
            continue
        resumed = SynthesisSession.loads(resumed.dumps())
        resumed.send(event, now=60 * minute)
        assert resumed.state == session.state
        if (result := session.result) and result.consensus:
            assert reference.cosine(np.float64(result.consensus.vector), CENTER) >= 0.6
            assert 0 <= result.confidence <= 1


def test_another_process_resumes_a_waiting_session():
    program = """
import sys
from dissensus.protocols.synthesis import Decision, SynthesisSession
session = SynthesisSession.loads(sys.stdin.read())
session.send(Decision("ada", "accept_synthesis", "sound"))
sys.stdout.buffer.write(session.dumps())
"""
    saved = subprocess.check_output([sys.executable, "-c", program], input=deadlocked().dumps())
    assert SynthesisSession.loads(saved).result.consensus.vector == pytest.approx(at(10))


def test_the_committed_sample_opens():
    session = SynthesisSession.loads((HERE / "samples" / "session-1.json").read_bytes())
    session.send(Decision("bo", "accept_synthesis", "sound"))
    session.send(Decision("cy", "reject_round", "unsound"))
    assert session.result.witnesses == ("ada", "bo")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "version 2"),
        ({"selah": None}, "lacks what the stage witness"),
        ({"opposition": None}, "lacks what the stage witness"),
        ({"proposal": {"data": "AACAPw=="}}, "3 dimensions"),
        ({"center": {"data": "AA=="}}, "not a saved"),
    ],
)
def test_a_damaged_save_is_refused(change, message):
    with pytest.raises(ds.InputError, match=message):
        SynthesisSession.loads(json.dumps(json.loads(deadlocked().dumps()) | change))


def test_the_page_has_the_current_diagram():
    moves = [
        (stage, event, following)
        for stage, events in TRANSITIONS.items()
        for event, stages in events.items()
        for following in stages
    ]
    assert mermaid(moves) in (HERE.parents[2] / "docs" / "synthesis.md").read_text()
