import msgspec
import numpy as np
import pytest

import dissensus as ds
from dissensus.protocols.synthesis import (
    Config,
    Constitution,
    Decision,
    Decline,
    Opposition,
    Synthesis,
    SynthesisSession,
    Thresholds,
    measure_thresholds,
    play,
)
from dissensus.protocols.synthesis.thresholds import MEASURED, sample_rounds
from tests.protocols.synthesis.scenes import PRINCIPLES

TEXT = Constitution.from_principles(PRINCIPLES)
PROPOSAL, OPPOSITION, SYNTHESIS, RESTATED = sample_rounds()[0]


class Crowded:
    """An encoder that puts all texts close together, as some models do."""

    def encode(self, texts):
        return ds.encode(texts) + 0.125


def debate(syntheses, constitution=TEXT, **options):
    session = SynthesisSession("Ship it?", constitution, PROPOSAL, **options)
    for synthesis in syntheses:
        session.send(Opposition(OPPOSITION))
        session.send(synthesis)
    return session


@pytest.mark.parametrize("encoder", [None, Crowded()])
def test_a_debate_converges_on_its_own_words(encoder):
    constitution = Constitution.from_principles(PRINCIPLES, encoder)
    replies = [Synthesis(text, "Ship on Monday") for text in (SYNTHESIS, RESTATED, RESTATED)]
    result = debate(replies, constitution).result
    assert (result.outcome, result.consensus.text) == ("converged", RESTATED)


def test_thresholds_follow_the_encoder_unless_they_are_given():
    assert debate([], config=Config(max_rounds=3)).state.thresholds == MEASURED["hashing-1"]
    assert debate([], config=Config(thresholds=Thresholds())).state.thresholds == Thresholds()
    crowded = Constitution.from_principles(PRINCIPLES, Crowded()).thresholds
    assert crowded.cone > 0.7
    assert crowded.deadlock < 0.3
    with pytest.raises(ds.InputError, match="10 or more rounds"):
        measure_thresholds(sample_rounds()[:3], TEXT)


def test_a_forced_result_takes_the_words_with_most_weight_behind_them():
    claims = ["yes", "no", "yes", "yes", "no", "yes", "no"]
    replies = [Synthesis(f"{SYNTHESIS} Round {n}.", claim) for n, claim in enumerate(claims)]
    result = debate(replies).result
    assert (result.outcome, result.consensus.text) == ("forced", replies[5].position)


@pytest.mark.parametrize(("restated", "projected"), [(PRINCIPLES[0], False), ("Zebras!", True)])
def test_an_opposition_outside_the_cone_is_restated_once(restated, projected):
    session = debate([], config=Config(thresholds=Thresholds(cone=0.3, deadlock=2)))
    session.send(Opposition("Bananas."))
    request = session.request
    assert (request.need, request.restate, request.opposition.text) == (
        "opposition",
        True,
        "Bananas.",
    )
    session.send(Opposition(restated))
    assert ds.cosine(session.request.opposition.vector, TEXT.center) > 0.2999
    session.send(Synthesis(SYNTHESIS))
    [played] = session.state.rounds
    assert (played.opposition, played.projected) == (restated, projected)


def test_a_witness_needs_the_encoder_only_to_write():
    saved = debate([Decline()], Constitution.from_principles(PRINCIPLES, Crowded())).dumps()
    amendment = Decision("ada", "amend", "safer", SYNTHESIS)
    with pytest.raises(ds.InputError, match="needs the session's encoder"):
        SynthesisSession.loads(saved).send(amendment)
    with pytest.raises(ds.InputError, match="not 'other'"):
        SynthesisSession.loads(saved, type("Other", (Crowded,), {"name": "other"})())
    session = SynthesisSession.loads(saved, Crowded())
    session.send(amendment)
    assert session.result.consensus.text == SYNTHESIS
    session = SynthesisSession.loads(saved)
    session.send(Decision("ada", "accept_opposer", "safer"))
    assert session.result.consensus.text == OPPOSITION


@pytest.mark.parametrize("reply", [" ", "\ud800", "x" * 100_001, np.ones(256)], ids=range(4))
def test_a_text_session_takes_only_real_text(reply):
    with pytest.raises(ds.InputError, match="the opposition"):
        debate([]).send(Opposition(reply))


def test_vector_agents_cannot_play_text():
    with pytest.raises(ds.InputError, match="takes text"):
        play(debate([]), np.ones(256))


def test_the_shipped_thresholds_are_the_measured_ones(shared_data):
    from benchmarks import synthesis_thresholds as script

    lines = (shared_data / "debates.jsonl").read_text().splitlines()
    rounds = [four for line in lines for four in script.rounds_of(msgspec.json.decode(line))]
    constitutions = [Constitution.from_principles(each) for each in script.PRINCIPLES]
    assert script.measured(rounds, constitutions) == MEASURED["hashing-1"]
