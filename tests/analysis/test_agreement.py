import json
from collections import Counter

import pytest

import dissensus as ds
from dissensus.analysis.agreement import FIELDS


def row(*turns, **session):
    return ds.evaluate([{"turns": list(turns), **session}]).to_pylist()[0]


def debate(*rounds):
    """Each round is a string of letters, one for each speaker; a dot is a refusal."""
    return row(
        {"kind": "prompt", "text": "Answer: A, B or C"},
        *(
            {"speaker": f"s{n}", "round": number, "text": "No idea." if c == "." else f"({c})"}
            for number, letters in enumerate(rounds, 1)
            for n, c in enumerate(letters)
        ),
    )


def test_every_column_of_a_debate():
    found = debate("ABC", "BBB", "BBA", "BBB", "BBB")
    assert {field.name: found[field.name] for field in FIELDS} == {
        "verdict": "verified",
        "claim": "B",
        "supporters": [13, 14, 15],
        "sovereign_gap": None,
        "first_verdict": "unknown",
        "first_claim": None,
        "debate": "converged",
        "converged_round": 4,
        "round_entropy": pytest.approx([1.585, 0, 0.918, 0, 0], abs=1e-3),
        "turn_claims": [None, *"ABCBBBBBABBBBBB"],
        "conformed": 2,
    }


@pytest.mark.parametrize(
    ("rounds", "verdict", "outcome"),
    [
        (["AAA"], "verified", "converged"),
        (["ABC"], "unknown", "open"),
        (["AAABB", "AAABB"], "verified", "deadlocked"),
        (["AAABB", "AAAAB"], "verified", "open"),
        (["AAA", "AA."], "verified", "open"),
        (["AAA", "..."], "unknown", "open"),
        (["AABBC", "AA"], "unknown", "open"),
        (["A", "A"], "unknown", "open"),
    ],
)
def test_outcomes(rounds, verdict, outcome):
    found = debate(*rounds)
    assert (found["verdict"], found["debate"]) == (verdict, outcome)


def test_a_speaker_votes_once_a_round():
    turns = [{"speaker": s, "round": 0, "text": t} for s, t in ["a4", "a4", "a4", "b5", "c6"]]
    assert row(*turns)["verdict"] == "unknown"


def test_rewording_an_answer_is_not_conforming():
    said = [("a", "1/2"), ("b", "0.7"), ("a", "0.5"), ("b", "0.5")]
    turns = [{"speaker": s, "text": "Let me see.", "answer": answer} for s, answer in said]
    assert row(*turns)["conformed"] == 1


def test_stated_answers_make_rounds_of_their_own():
    said = [
        ("user", "What is 6 times 7?"),
        ("a", "Final answer: 42. Confidence: 0.9"),
        ("b", "Ça va 🙂 THE ANSWER IS 41"),
        ("b", r"I slipped: \boxed{42}"),
        ("a", "Thanks!"),
    ]
    found = row(*({"speaker": speaker, "text": text} for speaker, text in said))
    assert (found["claim"], found["supporters"], found["first_verdict"]) == (
        "42",
        [1, 3],
        "unknown",
    )
    assert found["turn_claims"] == [None, "42", "41", "42", None]
    assert found["sovereign_gap"] == pytest.approx(-0.1)


def test_speakers_who_give_no_answer_still_count():
    said = zip("abcde", ["Answer: 4"] * 2 + ["I don't know."] * 3, strict=True)
    assert row(*({"speaker": s, "text": text} for s, text in said))["verdict"] == "unknown"


@pytest.mark.parametrize(
    "texts",
    [
        ["Shall we meet?", "I will answer later."],
        ["The answer is 4.", "Thanks."],
        ["#### Plan\nFirst we read.", "#### Notes\nThen we write."],
        ["<think>The answer is 4</think>Hello", "<think>The answer is 4</think>Hello"],
    ],
)
def test_sessions_without_answers_are_null(texts):
    found = row(*({"speaker": s, "text": text} for s, text in zip("ab", texts, strict=True)))
    assert found["status"] == "ok"
    assert {found[field.name] for field in FIELDS} == {None}


def test_real_debates_match_their_labels(shared_data):
    path = shared_data / "debates.jsonl"
    for line, found in zip(
        path.read_text().splitlines(), ds.evaluate(path).to_pylist(), strict=True
    ):
        answers = json.loads(line)["label"]["answers"]
        [(leader, votes)] = Counter(answers[-5:]).most_common(1)
        assert found["turn_claims"] == answers
        assert found["claim"] == (leader if votes >= 3 else None)
