"""Each test shows why one formula of the source is not used as printed, and what replaces it."""

import json

import numpy as np
import pytest

import dissensus as ds
from benchmarks.synthesis_thresholds import PRINCIPLES as PRINCIPLE_SETS
from dissensus.protocols.synthesis import (
    Config,
    Constitution,
    Decision,
    Decline,
    Opposition,
    Roles,
    Synthesis,
    SynthesisSession,
    soul_vector,
)
from dissensus.protocols.synthesis.economy import Economy
from tests.protocols.synthesis import reference
from tests.protocols.synthesis.scenes import (
    CENTER,
    PRINCIPLES,
    at,
    converged,
    play_round,
    proposals,
    started,
)


def printed_entropy(p, c, s):
    return ds.softmax_entropy(1 - np.stack([ds.cosine(p, c), ds.cosine(p, s), ds.cosine(c, s)], -1))


def test_the_printed_entropy_deadlocks_every_round():
    assert printed_entropy(*np.random.default_rng(0).standard_normal((3, 5000, 2))).min() > 1.27
    assert printed_entropy(CENTER, CENTER, CENTER) == pytest.approx(np.log2(3))
    assert ds.disagreement(CENTER, CENTER, CENTER) == 0
    assert ds.disagreement(*np.eye(3)) == pytest.approx(np.log2(3))


def test_the_printed_confidence_can_be_negative():
    assert 1 - printed_entropy(at(15), at(-30), at(15)) < 0
    assert 1 - ds.disagreement(*np.eye(3)) < 0  # So it is with our entropy, unless that is scaled.
    assert 0 < converged().result.confidence < 1


def test_the_printed_projection_shortens_the_opposition():
    opposition, normal = 2 * at(120), at(np.degrees(np.arccos(0.6)) + 90)
    printed = opposition - (opposition @ normal) * normal
    assert np.linalg.norm(printed) < 0.8
    session = started()
    session.send(Opposition(opposition))
    assert session.request.opposition.vector == pytest.approx(2 * reference.unit(printed))


def test_the_printed_synthesis_loss_deadlocks():
    rows, center = proposals(40, 32)
    soul = soul_vector(32)
    assert {reference.run(row, center, soul, sign=-1)[0] for row in rows} == {"selah"}
    assert "converged" in {reference.run(row, center, soul)[0] for row in rows}


def test_the_printed_payout_makes_nutrients_from_nothing():
    economy = Economy()
    for name in Roles().names:
        economy.apply("", economy.grant(name, 300))
    economy.apply("t", stake := economy.stake(Roles(), 1, Config()))
    assert stake.burn - economy.escrow == 400  # The source pays out the whole burn.
    economy.apply("t", economy.settle(stake, converged().result, Config()))
    assert sum(economy.balances.values()) + economy.reserve + economy.fees == 900


def test_the_printed_bound_lets_one_witness_replace_the_candidate():
    candidate = soul_vector(256)
    assert ds.cosine(candidate, candidate - 0.3 * np.sign(candidate)) < -0.5
    for signs in [-np.sign(candidate), *np.random.default_rng(0).choice([-1, 1], (20, 256))]:
        session = SynthesisSession("t", Constitution(candidate), candidate)
        session.send(Opposition(candidate))
        session.send(Decline())
        session.send(Decision("ada", "adjust", "so", step=signs * session.request.bound))
        assert ds.cosine(candidate, session.request.proposal.vector) > np.cos(np.radians(17.5))


def test_the_printed_last_round_overwrites_a_convergence():
    session, path = started(0), [40, 0, 40, 0, 0, 0, 0]
    for synthesis in path:
        play_round(session, -35, synthesis)
    assert ds.cosine(np.mean([at(degrees) for degrees in path], 0), at(0)) < 0.99
    assert (session.result.outcome, len(session.state.rounds)) == ("converged", 7)
    assert session.result.consensus.vector == pytest.approx(at(0))


def test_the_printed_cone_holds_no_real_text(shared_data):
    lines = (shared_data / "debates.jsonl").read_text().splitlines()
    texts = [turn["text"] for line in lines for turn in json.loads(line)["turns"]]
    constitution = Constitution.from_principles(PRINCIPLE_SETS[0])
    nearness = ds.cosine(ds.encode(texts), constitution.center)
    assert nearness.max() < 0.6
    assert np.mean(nearness >= constitution.thresholds.cone) > 0.9


def test_vectors_alone_would_converge_on_a_contradiction():
    approve, refuse = (
        f"We {verb} the refund for the lost parcel." for verb in ("approve", "do not approve")
    )
    outcomes = []
    for path in ([approve, refuse, approve], [approve] * 3):
        session = SynthesisSession("Refund?", Constitution.from_principles(PRINCIPLES), approve)
        for synthesis in path:
            session.send(Opposition("The courier has a signature for the parcel."))
            session.send(Synthesis(synthesis))
        assert session.state.calm == 3
        outcomes.append(session.result and session.result.outcome)
    assert outcomes == [None, "converged"]
