import numpy as np
import pytest

import dissensus as ds
from dissensus.protocols.synthesis import Config, Decision, Decline, Flag, Opposition
from tests.protocols.synthesis import reference
from tests.protocols.synthesis.scenes import at, converged, deadlocked, play_round, started


def vote(session, *actions):
    for action in actions:
        name = f"witness-{len(session.state.selah.votes)}"
        session.send(Decision(name, action, "so", panel=True))
    return session


@pytest.mark.parametrize(
    ("action", "position", "degrees"),
    [
        ("accept_synthesis", None, 10),
        ("accept_opposer", None, -50),
        ("accept_proposer", None, np.degrees(np.arccos(0.7))),
        ("amend", at(-5), -5),
    ],
)
def test_a_decision_ends_the_session(action, position, degrees):
    session = deadlocked()
    session.send(Decision("ada", action, "so", position))
    assert (session.result.outcome, session.result.witnesses) == ("decided", ("ada",))
    assert session.result.consensus.vector == pytest.approx(at(degrees), abs=1e-6)


def test_a_rejection_has_no_consensus():
    result = vote(deadlocked(), *["reject_round"] * 3).result
    assert (result.outcome, result.consensus, result.confidence) == ("rejected", None, 0)


def test_a_step_moves_the_candidate_and_the_round_is_judged_again():
    session = deadlocked()
    center, step = session.state.center, np.array([0, session.request.bound, 0])
    session.send(Decision("ada", "adjust", "nearer the proposer", step=step), standing=0.8)
    [played], request = session.state.rounds, session.request
    assert request.proposal.vector == pytest.approx(at(10) + step)
    assert played.entropy == pytest.approx(reference.disagreement(at(100), at(-50), at(10) + step))
    assert played.unadjusted == pytest.approx(reference.disagreement(at(100), at(-50), at(10)))
    assert played.weight == pytest.approx(0.8 * (1 - played.entropy / np.log2(3)))
    assert (request.round, request.guidance) == (2, "nearer the proposer")
    assert session.state.center == center


def test_a_step_in_the_last_round_leads_to_the_forced_average():
    session = deadlocked(config=Config(max_rounds=1))
    session.send(Decision("ada", "adjust", "so", at(0)))
    assert (session.result.outcome, session.result.witnesses) == ("forced", ("ada",))


def test_after_a_decline_the_round_starts_again():
    session = started()
    session.send(Opposition(at(-30)))
    session.send(Decline())
    assert "accept_synthesis" not in session.request.actions
    session.send(Decision("ada", "adjust", "try again"))
    assert (session.request.need, session.request.round) == ("opposition", 1)


@pytest.mark.parametrize(
    ("decision", "message"),
    [
        (Decision("ada", "adjust", "so", step=[0, 0.18, 0]), r"step\[1\] is 0.18, beyond"),
        (Decision("ada", "adjust", "so", step=[0, 0, np.nan]), "beyond"),
        (Decision("ada", "adjust", " "), "the reason"),
        (Decision("ada", "amend", "so"), "amend needs"),
        (Decision("ada", "shrug", "so"), "choose from adjust"),
        (Decision("ada", "reject_round", "so", at(0)), "a position goes with"),
        (Decision("ada", "reject_round", "so", step=[0, 0, 0]), "a step goes with"),
        (Decision(" OLGA ", "reject_round", "so"), "their own task"),
        (Decision("opposer", "reject_round", "so"), "their own task"),
    ],
)
def test_a_bad_decision_is_refused(decision, message):
    with pytest.raises(ds.InputError, match=message):
        deadlocked(owner="Olga").send(decision)


def test_a_panel_hears_three_and_goes_by_majority():
    session = deadlocked()
    turn = session.request.turn
    vote(session, "accept_opposer", "accept_opposer")
    assert (session.result, session.request.turn) == (None, turn)
    with pytest.raises(ds.InputError, match="already voted"):
        session.send(Decision("Witness-0", "accept_opposer", "again"))
    session.send(Decision("ada", "reject_round", "I could decide alone"))
    assert session.result.action == "accept_opposer"
    assert session.result.witnesses == ("witness-0", "witness-1")


def test_a_split_panel_grows_to_five_and_then_gives_up():
    split = ["accept_opposer", "accept_proposer", "reject_round"]
    assert vote(deadlocked(), *split).request.selah.seats == 5
    agreed = vote(deadlocked(), *split, "accept_opposer", "accept_opposer")
    assert agreed.result.action == "accept_opposer"
    failed = vote(deadlocked(), *split, "accept_opposer", "reject_round")
    assert (failed.result.outcome, failed.result.consensus) == ("unresolvable", None)


def test_steps_are_averaged_but_different_amendments_are_no_majority():
    stepped, amended = deadlocked(), deadlocked()
    for name, size in (("a", 0.15), ("b", 0.03), ("c", -0.06)):
        stepped.send(Decision(name, "adjust", "so", step=[0, 0, size], panel=True))
        amended.send(Decision(name, "amend", "so", at(100 * size), panel=True))
    assert stepped.request.proposal.vector[2] == pytest.approx(0.04)
    assert amended.request.selah.seats == 5


def test_a_flagged_result_is_upheld_or_overturned():
    session = converged()
    first = session.result
    session.send(Flag("x", "doubt"))
    assert session.result is None
    assert "adjust" not in session.request.actions
    session.send(Decision("ada", "accept_synthesis", "it stands"))
    assert session.result is first

    session.send(Flag("x", "more doubt"))
    session.send(Decision("bo", "accept_opposer", "it falls"))
    assert session.result.witnesses == ("bo",)
    session.send(Flag("x", "appeal"))
    with pytest.raises(ds.InputError, match="their own decision"):
        session.send(Decision("bo", "accept_opposer", "I was right"))


def test_a_flag_between_rounds_restarts_the_count_of_calm_ones():
    session = play_round(play_round(started(), -30, 15), -30, 15)
    session.send(Flag("x", "doubt"))
    session.send(Decision("ada", "adjust", "look again"))
    assert play_round(session, -30, 15).result is None
