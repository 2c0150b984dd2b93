import datetime
import itertools
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dissensus as ds
from tests.text.pairs import read_pairs

PAIRS = read_pairs("pairs.txt") + read_pairs("user_pairs.txt")


@pytest.mark.parametrize("topic", dict.fromkeys(pair.topic for pair in PAIRS))
def test_labelled_pairs_in_both_orders(topic):
    wrong = [
        pair
        for pair in PAIRS
        for a, b in [(pair.a, pair.b), (pair.b, pair.a)]
        if pair.topic == topic
        and ds.equivalent(a, b, pair.question, symbolic=False) != pair.equivalent
    ]
    assert wrong == []


def test_fresh_pairs_are_rarely_merged_wrongly():
    different = [pair for pair in read_pairs("fresh_pairs.txt") if not pair.equivalent]
    merged = [p for p in different if ds.equivalent(p.a, p.b, p.question, symbolic=False)]
    assert len(merged) <= 0.03 * len(different), merged


@pytest.mark.parametrize(
    ("reply", "question", "claim"),
    [
        ("So the answer is **$1,250**.", None, "$1,250"),
        ("It was won by Wilhelm Röntgen in 1901 [3].", "Who won the prize?", "Wilhelm Röntgen"),
        ("It was won by Wilhelm Röntgen in 1901 [3].", "When was it won?", "1901"),
        ("I'd go with Jupiter.", "Which?\nA. Mars\nB. Jupiter", "B"),
        ("True, I think.", None, "yes"),
        (r"Thus $\boxed{\frac{x}{2}}$.", None, r"\frac{x}{2}"),
        ('{"answer": "caf\\u00e9"}', None, "café"),
        ("<think>It is 4", None, None),
        ("lone \ud800 surrogate", None, "lone ? surrogate"),
    ],
)
def test_the_claim_that_is_shown(reply, question, claim):
    assert ds.verify([reply], question).claims == [claim]


@pytest.mark.parametrize(
    ("a", "b", "objection"),
    [
        ("5", "6", "another number"),
        ("4 May 2020", "5 May 2020", "another date"),
        ("York", "New York", "another name"),
        ("It is raining hard.", "It is not raining hard.", "denies"),
        ("Prices will rise.", "Prices will fall.", "opposite"),
        ("The dog bit the man.", "The man bit the dog.", "other roles"),
    ],
)
def test_why_two_claims_differ(a, b, objection):
    assert objection in "".join(filter(None, ds.verify([a, b]).objections))


@pytest.mark.parametrize("form", ["{}", "{} km", "{}%", "It costs ${} now."])
def test_no_two_round_numbers_match(form):
    numbers = {Decimal(digits).scaleb(power) for digits in range(-3, 14) for power in range(-2, 5)}
    pairs = list(itertools.combinations([form.format(f"{n:f}") for n in numbers], 2))
    verdicts = ds.verify_batch(pairs, symbolic=False)
    assert [pair for pair, verdict in zip(pairs, verdicts, strict=True) if verdict.verified] == []


FRACTIONS = st.builds(Fraction, st.integers(-(10**18), 10**18), st.sampled_from([1, 3, 8, 1000]))


@given(FRACTIONS, st.sampled_from([0, 0, 1, Fraction(1, 1000)]), st.integers(1, 9))
def test_numbers_match_exactly_when_fractions_do(number, offset, factor):
    other = number + offset
    written = f"{other.numerator * factor:,}/{other.denominator * factor}"
    assert ds.equivalent(str(number), written, symbolic=False) == (offset == 0)


DATE_FORMS = st.sampled_from(["%Y-%m-%d", "%B %d, %Y", "%d %b %Y", "%A, %d %B %Y", "%d-%b-%Y"])


@given(
    st.dates(datetime.date(1000, 1, 1), datetime.date(2999, 1, 1)),
    st.sampled_from([0, 0, 1, 31, 365]),
    DATE_FORMS,
    DATE_FORMS | st.just("%m/%d/%Y"),
)
def test_dates_match_exactly_when_days_do(day, offset, form, other_form):
    other = (day + datetime.timedelta(offset)).strftime(other_form)
    same = ds.equivalent(day.strftime(form), other, "What is the date in MM/DD/YYYY?")
    assert same == (offset == 0)


WORDS = sorted({word for pair in PAIRS for word in (pair.a + " " + pair.b).split(" ")})
REPLIES = st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=12).map(" ".join)


@given(st.lists(REPLIES, min_size=1, max_size=4), st.none() | REPLIES)
def test_any_text_agrees_with_itself_and_order_never_matters(replies, question):
    paths = [replies[0], *replies]
    verdict = ds.verify(paths, question, symbolic=False)
    assert verdict.claim == ds.verify(paths[::-1], question, symbolic=False).claim
    same = ds.equivalent(paths[0], paths[1], question, symbolic=False)
    assert same == (verdict.claims[0] is not None)


def test_the_end_of_a_long_reply_still_counts():
    opening = "The plan has many parts and " * 20_000
    assert ds.equivalent(opening + "it works.", opening + "it works")
    assert not ds.equivalent(opening + "it works.", opening + "it fails.")
