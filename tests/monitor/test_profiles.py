import pickle

import numpy as np
import pytest

import dissensus as ds

from .cases import POINTS
from .cases.script import as_session, first_alarm, talk, watch
from .test_live import LOOP, SAMPLES


class OneIdea:
    """To this encoder every text means the same."""

    name = "one idea"

    def encode(self, texts):
        return np.ones((len(texts), 8))


def test_the_committed_profile_still_opens_and_saves_the_same(tmp_path):
    profile = ds.Profile.load(SAMPLES / "profile-1.json")
    assert profile == ds.Profile(encoder="hashing-1", threshold=0.8, similarity=0.85)
    assert pickle.loads(pickle.dumps(profile)) == profile
    profile.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text() == (SAMPLES / "profile-1.json").read_text()


def test_a_higher_threshold_waits_longer_live_and_in_batch():
    turn = first_alarm(LOOP, profile=SAMPLES / "profile-1.json").turn
    assert turn > first_alarm(LOOP).turn
    rows = ds.evaluate(as_session(LOOP), profile=SAMPLES / "profile-1.json")
    assert rows["stuck_at"].to_pylist() == [turn]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "truncated"),
        ("[]", "object"),
        ('{"threshold": 0.5}', "no version"),
        ('{"version": 2}', "version 2"),
        ('{"version": 1, "encoder": "e", "threshold": 0.5}', "similarity"),
        ('{"version": 1, "encoder": "e", "threshold": 57, "similarity": 0.9}', "at most 1"),
    ],
)
def test_a_broken_profile_names_its_file_and_fault(tmp_path, text, message):
    (tmp_path / "p.json").write_text(text)
    with pytest.raises(ds.InputError, match=rf"p\.json.*{message}"):
        ds.Monitor(profile=tmp_path / "p.json")


@pytest.mark.parametrize("use", [ds.Monitor, lambda **k: ds.evaluate(as_session(LOOP), **k)])
def test_a_profile_for_another_encoder_is_refused(use):
    with pytest.raises(ds.InputError, match="'one idea', not 'hashing-1'"):
        use(profile=ds.Profile.default(OneIdea()))
    with pytest.raises(ds.InputError, match="'hashing-1', not 'one idea'"):
        use(profile=ds.Profile.default(), encoder=OneIdea())


def test_a_profile_admits_only_the_vectors_that_it_was_made_for():
    with pytest.raises(ds.InputError, match="made for the built-in encoder"):
        ds.Monitor(profile=ds.Profile.default()).observe("a", "hi", embedding=[1, 2])
    profile = ds.Profile(encoder="supplied embeddings", dimension=3, threshold=0.5, similarity=0.9)
    monitor = ds.Monitor(profile=profile)
    with pytest.raises(ds.InputError, match=r"shape \(2,\), but .* shape \(3,\)"):
        monitor.observe("a", "hi", embedding=[1, 2])
    with pytest.raises(ds.InputError, match="is missing"):
        monitor.observe("a", "hi")
    assert monitor.observe("a", "hi", embedding=[1, 2, 3]).turn == 0


def test_an_encoder_finds_rewording_that_shares_no_words():
    turns = [*talk("a b", *POINTS), ("system", "Be brief.", "prompt"), *talk("a", "")]
    seen = watch(turns, encoder=OneIdea())
    assert first_alarm(turns) is None
    assert seen[len(POINTS) - 1].kind == "reworded"
    rows = ds.evaluate(as_session(turns), encoder=OneIdea())
    assert rows["turn_scores"].to_pylist() == [[s.score for s in seen]]


def test_an_encoder_of_the_wrong_shape_is_refused():
    class Flat(OneIdea):
        def encode(self, texts):
            return np.ones(8)

    with pytest.raises(ds.InputError, match=r"shape \(8,\), not \(1, d\)"):
        ds.Monitor(encoder=Flat()).observe("a", "hi")


@pytest.mark.parametrize("field", [{"version": 9}, {"dimension": 0}, {"dimension": 10**30}])
def test_a_profile_made_in_python_is_checked_like_a_file(field):
    with pytest.raises(ds.InputError, match=next(iter(field))):
        ds.Profile(encoder="e", threshold=0.5, similarity=0.9, **field)


@pytest.mark.parametrize("encoder", ["all-MiniLM-L6-v2", len])
def test_what_is_no_encoder_is_refused(encoder):
    with pytest.raises(ds.InputError, match=r"an object with \.encode"):
        ds.Monitor(encoder=encoder).observe("a", "Hello")
