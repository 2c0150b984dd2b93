import numpy as np
import pytest

from dissensus.protocols.synthesis import Position
from dissensus.protocols.synthesis.witnesses import DAY, Overturned, Reviewed, Witnesses


def record(reviews, overturns=0):
    """A review a day, with the last on day 100."""
    witnesses = Witnesses()
    for day in range(101 - reviews, 101):
        witnesses.apply("t", Reviewed("Ada", day * DAY, None, None))
    for _ in range(overturns):
        witnesses.apply("t", Overturned("ada", 100 * DAY))
    return witnesses


@pytest.mark.parametrize(
    ("reviews", "overturns", "seat"),
    [
        (0, 0, "alone"),
        (10, 6, "alone"),
        (10, 7, "panel"),
        (10, 8, "panel"),
        (10, 9, "none"),
        (0, 1, "none"),
    ],
)
def test_reputation_sets_the_seat(reviews, overturns, seat):
    assert record(reviews, overturns).standing("ADA", 100 * DAY).seat == seat


def test_a_record_lasts_ninety_days():
    witnesses = record(100, 1)
    assert witnesses.standing("ada", 100 * DAY).resolutions == 90
    assert witnesses.standing("ada", 189.5 * DAY).seat == "none"
    assert witnesses.standing("ada", 190 * DAY).seat == "alone"


def test_ten_reviews_in_a_day_are_the_limit():
    witnesses = Witnesses()
    for hour in range(10):
        assert witnesses.standing("ada", 3600 * hour).seat == "alone"
        witnesses.apply("t", Reviewed("ada", 3600 * hour, None, None))
    assert witnesses.standing("ada", DAY - 1).seat == "none"
    assert witnesses.standing("ada", DAY).seat == "alone"


def test_over_two_fifths_of_a_topic_means_panels():
    witnesses = Witnesses()
    for day, name in enumerate("aaaaabbbbc"):
        assert witnesses.standing("a", day * DAY, "tax").seat == "alone"
        witnesses.apply("t", Reviewed(name, day * DAY, "Tax", None))
    asked = [("a", "tax"), ("b", "tax"), ("a", "law"), ("a", None)]
    seats = [witnesses.standing(name, 10 * DAY, topic).seat for name, topic in asked]
    assert seats == ["panel", "alone", "alone", "alone"]


def test_steps_that_keep_pointing_one_way_show():
    witnesses, rng = Witnesses(), np.random.default_rng(0)
    for _ in range(5):
        assert witnesses.lean("biased") is None
        for name, bias in (("biased", 2), ("fair", 0)):
            witnesses.apply(
                "t", Reviewed(name, 0, None, Position.of(bias + rng.standard_normal(64)))
            )
    assert witnesses.lean("biased") > 0.7
    assert abs(witnesses.lean("fair")) < 0.2
