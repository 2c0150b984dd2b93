"""Whatever a record holds, reading gives entries and never an exception."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dissensus import InputError, Session, Turn
from dissensus.logs import read
from tests.logs.test_formats import SAMPLES

RECORDS = [
    json.JSONDecoder().raw_decode(path.read_text())[0] for path in sorted(SAMPLES.glob("*.json*"))
]
ODD_VALUES = [None, True, 1, 1.5, "", "x", "[", [], [None], [[1]], ["x"], {}, {"x": 1}, [{}]]


def damaged(value, random):
    if not value or not isinstance(value, dict | list) or random.random() < 0.1:
        return random.choice(ODD_VALUES)
    copy = value.copy()
    key = random.choice(list(value) if isinstance(value, dict) else range(len(value)))
    copy[key] = damaged(value[key], random)
    return copy


@settings(max_examples=30)
@given(st.randoms(use_true_random=True))
def test_damaged_records_never_raise(random):
    for record in RECORDS * 5:
        value = damaged(record, random)
        for entry in read([[value]] if isinstance(value, str) else [[value], value]):
            assert isinstance(entry.session.id, str)
            assert all(isinstance(turn.text, str) for turn in entry.session.turns)


def test_inputs_of_every_kind_keep_their_order(examples):
    session = Session(turns=[Turn(text="a")])
    inputs = iter([session, examples / "loop.jsonl", {"id": "d", "turns": []}])
    assert [entry.session.id for entry in read(inputs)] == ["<memory>:0", "invoice-export", "d"]


def test_a_turn_in_memory_needs_text_or_an_embedding():
    [entry] = read(Session(turns=[Turn(text="a"), Turn(speaker="b")]))
    assert entry.error.startswith("<memory>:0: turn 1: no text")


def test_objects_in_memory_are_read_as_their_json_would_be():
    turns = (Turn(speaker=3, embedding=np.ones(2, np.float32)),)
    fine, broken = read([{"id": np.int64(7), "turns": turns}, {"id": "\ud83d", "turns": []}])
    assert fine.session == Session(id="7", turns=[Turn(speaker="3", embedding=[1, 1])])
    assert "surrogates" in broken.error


@pytest.mark.parametrize("inputs", [None, 3, b"{}"])
def test_what_is_no_input_is_refused(inputs):
    with pytest.raises(InputError, match="expected paths"):
        list(read(inputs))
