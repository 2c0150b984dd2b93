import json
import math
import random
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dissensus as ds
from dissensus.protocols.diagrams import mermaid
from dissensus.protocols.verification.verdict import MOVES

SPELLINGS = {
    "18": ["18", "A: 18", r"\boxed{18}", "eighteen", "The answer is $18.00."],
    "half": ["1/2", "0.5", r"\frac{1}{2}"],
    "Paris": ["Paris", "It's Paris.", '{"answer": "paris"}'],
    None: ["", "I don't know.", None, TimeoutError("late")],
}
MEANINGS = [(meaning, reply) for meaning, replies in SPELLINGS.items() for reply in replies]


@given(st.lists(st.sampled_from(MEANINGS), max_size=9), st.none() | st.integers(1, 5))
def test_counts_as_the_rule_says(paths, quorum):
    meanings = [meaning for meaning, _ in paths]
    needed = quorum or max(2, len(paths) // 2 + 1)
    reaching = [m for m in set(meanings) - {None} if meanings.count(m) >= needed]
    expected = [n for n, m in enumerate(meanings) if [m] == reaching]

    verdict = ds.verify([reply for _, reply in paths], quorum=quorum)

    assert verdict.supporters == expected
    assert verdict.verified == bool(verdict) == bool(expected)
    assert verdict.claim in ([verdict.claims[n] for n in expected] or [None])


@pytest.mark.parametrize(
    ("question", "answers", "claim"),
    [
        ("Who?", ["Jackson", "Janet Jackson", "Janet Jackson", "Michael Jackson"], "Jackson"),
        ("Who?", ["Jackson", "Janet Jackson", "Michael Jackson"], None),
        ("Who?", ["Jackson", *["Janet Jackson", "Michael Jackson"] * 2], None),
        ("Where?", ["Paris", "Paris, Texas", "Paris, France"], None),
        ("When?", ["1989", "9 November 1989", "3 June 1989"], None),
        (None, ["5", "5 km", "5 miles"], None),
        (None, ["1/2", "0.5", "50%", "7"], "0.5"),
    ],
)
def test_a_vague_claim_joins_no_conflicting_paths_in_any_order(question, answers, claim):
    assert {ds.verify(order, question).claim for order in permutations(answers)} == {claim}


def test_unknown_explains_itself():
    verdict = ds.verify(["5 km", "5000 m", "5 miles", "No idea."])
    assert str(verdict) == "[UNKNOWN]"
    assert verdict.explain().splitlines() == [
        "[UNKNOWN]: 2 of 4 paths agree, and the quorum is 3",
        "  paths 0, 1: '5 km'",
        "  path 2: '5 miles' (gives another unit)",
        "  path 3: no answer",
    ]


@pytest.mark.parametrize(
    ("path", "confidence"),
    [
        ("7", None),
        ({"result": "7", "confidence": 0.8}, 0.8),
        (ds.Turn(text="7. Confidence: 0.1", confidence=0.8), 0.8),
        ("Answer: 7\n**Confidence:** 80%", 0.8),
        ("7 (confidence 8/10)", 0.8),
        ("7. I am 80% sure.", 0.8),
        ('{"answer": 7, "confidence": 0.8}', 0.8),
        ("7, with a 95% confidence interval of 6 to 8", None),
        ("7. Confidence: 8", None),
        ("<think>confidence: 0.2</think>7", None),
        ({"text": "7", "logprobs": [math.log(0.4), math.log(0.9)]}, 0.6),
        ({"text": "7", "logprobs": {"content": [{"token": "7", "logprob": -1.0}]}}, 1 / math.e),
    ],
)
def test_sovereign_gap_is_confidence_less_agreement(path, confidence):
    gap = ds.verify([path, "1", "2", "3"]).sovereign_gap
    assert gap == (confidence and pytest.approx(confidence - 0.25))


def test_guardrails_veto_but_never_upgrade():
    seen = []

    def unanimous(verdict):
        return None if verdict.agreement == 1 else "someone dissents"

    checks = [unanimous, seen.append, lambda _: True]
    assert ds.verify(["4", "4"], guardrails=checks).verified
    vetoed = ds.verify(["4", "4", "5"], guardrails=checks)
    assert (vetoed.claim, vetoed.supporters) == (None, [])
    assert vetoed.reason == "vetoed by unanimous: someone dissents"
    assert not ds.verify(["4", "5"], guardrails=checks)
    assert not ds.verify(["4", "4"], guardrails=[lambda _: False])
    assert [verdict.agreement for verdict in seen] == [1, 2 / 3, 0.5]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ds.verify("18"), "list of paths"),
        (lambda: ds.verify(["1", b"1"]), "path 1: expected text"),
        (lambda: ds.verify([{"reply": "1"}]), "one of the keys"),
        (lambda: ds.verify([{"text": "1", "confidence": 90}]), "from 0 to 1"),
        (lambda: ds.verify([{"text": "1", "confidence": math.nan}]), "from 0 to 1"),
        (lambda: ds.verify([{"text": "1", "logprobs": [0.5]}]), "0 or less"),
        (lambda: ds.verify(["1"], quorum=0), "quorum"),
        (lambda: ds.verify(["1"], quorum=0.6), "quorum"),
        (lambda: ds.verify(["1"], 3), "question must be text"),
        (lambda: ds.verify(["1"] * 1025), "at most 1024"),
        (lambda: ds.verify(["1"], guardrails=[lambda _: 0.5]), "must return"),
        (lambda: ds.verify_batch([["1"], "1"]), "question 1: answers must be"),
        (lambda: ds.verify_batch([["1"]], ["a", "b"]), "2 questions"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(ds.InputError, match=message):
        call()


def test_batch_and_threads_change_nothing():
    pick = random.Random(0)
    panels = [[reply for _, reply in pick.choices(MEANINGS, k=5)] for _ in range(500)]
    with ThreadPoolExecutor(4) as pool:
        assert ds.verify_batch(panels, threads=2) == list(pool.map(ds.verify, panels))


def test_the_page_holds_the_current_diagram(examples):
    moves = [(state, event, following) for (state, event), following in MOVES.items()]
    assert mermaid(moves) in (examples.parent / "docs" / "verification.md").read_text()


@pytest.mark.parametrize(
    "wrap", [lambda r: {"result": r}, lambda r: {"answer": [r]}, lambda r: json.dumps({"plan": r})]
)
def test_a_record_is_compared_whole_and_in_any_order(wrap):
    records = [{"x": 1, "y": 2}, {"x": 3, "y": 2}, {"y": 2, "x": 1}]
    verdict = ds.verify(map(wrap, records), "Which point is it?")
    assert verdict.supporters == [0, 2]
    assert '{"x":1,"y":2}' in verdict.claim


def test_a_long_transcript_without_names_is_no_panel():
    turns = [{"text": f"The answer is {n}."} for n in range(1100)]
    [row] = ds.evaluate({"turns": turns}).to_pylist()
    assert (row["status"], row["verdict"]) == ("ok", None)
