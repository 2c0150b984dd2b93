import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dissensus as ds
from dissensus.protocols.hardening.wording import RepeatFinder, repeats

LONG = (
    "After a long review of the plan with finance, legal and sales, the board says that {} "
    "for the enterprise tier, as minuted by the secretary at the end of the spring meeting"
)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("the budget is approved", "THE BUDGET is approved!"),
        ("the budget is approved", "a budget is really approved"),
        ("the budget is approved", "the budget is formally approved"),
        ("we don't spend $4M", "we don’t spend $4M"),
    ],
)
def test_near_duplicates(a, b):
    assert repeats(LONG.format(a), LONG.format(b))
    assert repeats(LONG.format(b), LONG.format(a))


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("we spend $4M", "we spend $5M"),
        ("we spend $4M", "we spend €4M"),
        ("we spend 4", "we spend 4 million"),
        ("we spend 4", "we spend 4 monthly"),
        ("we spend 1.5", "we spend 1,5"),
        ("we spend .5", "we spend 5"),
        ("margin is 5%", "margin is -5%"),
        ("margin is 5", "margin is (5)"),
        ("margin is > 5", "margin is < 5"),
        ("margin = 5", "margin != 5"),
        ("we need 5 MB", "we need 5 Mb"),
        ("we hire engineers", "we hire three engineers"),
        ("we hire engineers", "we hire 3 engineers"),
        ("sales get 5 and legal 7", "legal get 5 and sales 7"),
        ("we should pay", "we should not pay"),
        ("we should pay", "we shouldn't pay"),
        ("we should pay", "we should never pay"),
        ("we pay", "we cannot pay"),
        ("there is money", "there is no money"),
        ("it is compliant", "it is non-compliant"),
        ("it is safe", "it is unsafe"),
        ("we ship with consent", "we ship without consent"),
        ("we hire, not buy", "we buy, not hire"),
        ("wir zahlen", "wir zahlen nicht"),
        ("мы платим", "мы не платим"),
        ("我们支付", "我们不支付"),
        ("the launch", "the launch cancelled"),
        ("revenue rose", "revenue fell"),
        ("Acme pays Globex", "Globex pays Acme"),
        ("customers pay", "German customers pay"),
    ],
)
def test_texts_that_a_cosine_would_merge_stay_apart(a, b):
    a, b = LONG.format(a), LONG.format(b)
    assert ds.cosine(*ds.encode([a, b])) > 0.85
    assert not repeats(a, b)
    assert not repeats(b, a)


def test_one_word_is_much_of_a_short_text():
    assert not repeats("Approve plan", "Approve plan later")


@given(st.lists(st.lists(st.sampled_from(["cash", "burn", "the", "not", "4"]), max_size=3)))
def test_the_finder_misses_no_repeat(middles):
    texts, finder = [LONG.format(" ".join(words)) for words in middles], RepeatFinder()
    for number, text in enumerate(texts):
        proposed = set(finder.add(str(number), text))
        assert {str(n) for n in range(number) if repeats(texts[n], text)} <= proposed


def test_no_labelled_pair_that_differs_is_merged(shared_data):
    pairs = map(json.loads, (shared_data / "claim-pairs.jsonl").read_bytes().splitlines())
    differing = [(p["a"], p["b"]) for p in pairs if not p["equivalent"] and p["a"] != p["b"]]
    assert len(differing) > 1000
    assert [pair for pair in differing if repeats(*pair)] == []
