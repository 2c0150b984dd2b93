from fractions import Fraction

import pytest

from dissensus.text.vocabulary import tables

# Dimensions that Pint does not have, or spells otherwise.
UNLIKE_PINT = {"ratio", "calendar", "dollar"}


def test_no_spelling_has_two_values():
    known = tables()
    units = [words for sizes in known["units"].values() for words in sizes.values()]
    for lists in (units, known["numbers"].values(), known["synonyms"], known["months"]):
        spellings = [word.strip() for words in lists for word in words.split(",")]
        assert sorted(spellings) == sorted(set(spellings))


@pytest.mark.peer
def test_unit_sizes_agree_with_pint():
    pint = pytest.importorskip("pint")
    registry = pint.UnitRegistry(non_int_type=Fraction)
    checked = 0
    for dimension, sizes in tables()["units"].items():
        if len(sizes) == 1 or dimension in UNLIKE_PINT:
            continue
        scales = set()
        for size, words in sizes.items():
            unit = registry(max(words.split(", "), key=len).replace("metric ton", "metric_ton"))
            scales.add(Fraction(unit.to_base_units().magnitude) / Fraction(size))
            checked += 1
        assert len(scales) == 1, dimension
    assert checked > 40
