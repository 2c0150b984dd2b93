import random
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dissensus.protocols.hardening import ContextEntry, Figure
from dissensus.protocols.hardening.amounts import amounts
from dissensus.protocols.hardening.figures import _matches, _Numbers, unmatched

BOOKS = ContextEntry(
    "evidence",
    "Accounts for 2026-03. Churn fell 5%, and we closed 46 deals. Revenue was $1.5M.",
    figures=(
        Figure("revenue", 1_465_000, "USD"),
        Figure("revenue budget", 1_420_000, "USD"),
        Figure("EBITDA", 33_000, "USD"),
        Figure("EBITDA variance", -37_000, "USD"),
        Figure("cash shortfall", 8_250, "EUR"),
        Figure("Rule of 40", "55.66", "%"),
        Figure("gross margin", "0.725"),
        Figure("runway", 18, "months"),
    ),
)

RIGHT = """
Revenue was 1,465,000.
Revenue was $1.465M.
Revenue was USD 1.465 million.
Revenue was 1465k.
Revenue was 1 465 000 dollars.
Revenue was 1.465e6.
Revenue was $1.47M.
Revenue was $1.5M.
Revenue was about $1,500,000.
Revenue was over $1.4M.
Revenue was just under $1.5M.
Revenue ($1.465M) beat its budget ($1.42M).
Revenue was $1,465,000 against $1,420,000, and EBITDA $33K.
Revenue was $1.465M vs $1.42M.
Revenue was $1.465M against a budget of $1.42M.
We lost 46 deals.
Revenue for Mar 2026 was $1.465M.
May we note that revenue was $1.465M?
We took in $1.465M.
The EBITDA variance was -$37,000.
The EBITDA variance was $−37K.
The EBITDA variance was ($37,000).
EBITDA was $37,000 below budget.
EBITDA missed its budget by $37K.
EBITDA fell to $33,000.
There is a cash shortfall of €8,250.
The Rule of 40 is 55.7%.
The Rule of 40 stands at 56 percent.
Gross margin is 72.5%.
Gross margin is 0.725.
Gross margin is 7,250 bps.
We have an 18-month runway.
We have eighteen months of runway.
Churn was down 5% in March 2026.
In 2026-03 we closed forty-six deals.
Q3 and FY26 need SOC2, which is one more cost.
"""

# Each claim, then the numbers in it that are wrong.
WRONG = """
Revenue was $1.456M. | $1.456M
Revenue was $1.465B. | $1.465B
Revenue was $1,465. | $1,465
Revenue was $1.4M. | $1.4M
Revenue was $1,420,000. | $1,420,000
The revenue budget was $1,465,000. | $1,465,000
Revenue was $1M. | $1M
Revenue was $1,500,000. | $1,500,000
Revenue was €1.465M. | €1.465M
Revenue was -$1.465M. | -$1.465M
Revenue was over $1.5M. | $1.5M
Revenue was under $1.4M. | $1.4M
Revenue was over $1. | $1
Revenue was 1,465M. | 1,465M
Revenue was 1,5M. | 1,5M
Revenue was USD2M. | USD2M
Revenue was two million. | two million
Revenue was half a million. | million
Revenue was $1.465M and EBITDA $70,000. | $70,000
Revenue was $33,000 and EBITDA $1.465M. | $33,000 | $1.465M
EBITDA was $1,465,000. | $1,465,000
EBITDA was ($33,000). | $33,000
We lost $33,000. | $33,000
EBITDA was a loss of $33,000. | $33,000
The EBITDA variance was $37,000. | $37,000
EBITDA beat its budget by $37K. | $37K
The Rule of 40 is 55.6%. | 55.6%
The Rule of 40 is 0.557%. | 0.557%
The Rule of 40 is $55.66. | $55.66
Gross margin is 0.725%. | 0.725%
We have 18 weeks of runway. | 18 weeks
We have 18% of runway. | 18%
Churn rose 5%. | 5%
We closed 46% of deals. | 46%
We made $46. | $46
We have 40 months. | 40 months
Revenue was 40. | 40
Revenue was not $1.465M. | not $1.465M
Net margin is 72.5%. | 72.5%
EBITDA missed its $70,000 budget by $37K. | $70,000
We closed 3 deals. | 3
Revenue for 2026-04 was $1.465M. | 2026-04
Revenue for 2025 was $1.465M. | 2025
Revenue in April was $1.465M. | April
Revenue was 46. | 46
The Rule of 40 is 40. | 40
"""


@pytest.mark.parametrize("line", [*RIGHT.strip().splitlines(), *WRONG.strip().splitlines()])
def test_stated_numbers(line):
    claim, *wrong = line.split(" | ")
    assert unmatched(claim, [BOOKS]) == wrong


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [
        ("Revenue", "Sales were", "EBITDA was"),
        ("Revenue", "Revenue beat its budget at", "The revenue budget was"),
        ("Revenue budget", "Budgeted revenue was", "Revenue was"),
        ("EBITDA variance", "EBITDA beat its budget by", "EBITDA was"),
        ("Closing cash", "Ending cash is", "Opening cash is"),
        ("NRR", "NRR is", "GRR is"),
        ("yearly rent", "Annual rent is", "Monthly rent is"),
    ],
)
def test_a_lone_figure_is_not_taken_for_another(name, right, wrong):
    evidence = [ContextEntry("evidence", f"{name}: $500.", figures=(Figure(name, 500, "USD"),))]
    assert unmatched(f"{right} $500.", evidence) == []
    assert unmatched(f"{wrong} $500.", evidence) == ["$500"]


def test_a_number_in_passing_does_not_stand_in_for_a_figure():
    text = "A model of 24 months. Runway: 3.3 months. The runway shrank by 2 months."
    evidence = [ContextEntry("evidence", text, figures=(Figure("Runway", "3.3", "months"),))]
    assert unmatched("Runway is 24 months.", evidence) == ["24 months"]
    assert unmatched("Runway is 3.3 months in the model of 24 months.", evidence) == []
    assert unmatched("Our runway shrank by 2 months.", evidence) == []
    rule = ContextEntry("evidence", "Rule of 40: 55.7%", figures=[Figure("Rule of 40", 55.7, "%")])
    assert unmatched("Our Rule of 40 score is 40.", [rule]) == ["40"]


@given(st.integers(20_000, 10**12), st.sampled_from("KMB"), st.integers(0, 3), st.integers(-3, 3))
def test_rounding_is_right_to_the_last_stated_digit(value, suffix, places, slip):
    scale, digit = 1000 ** ("KMB".index(suffix) + 1), Decimal(1).scaleb(-places)
    stated = abs((Decimal(value) / scale).quantize(digit) + slip * digit)
    error = abs(stated * scale - value)
    right = error <= digit * scale / 2 and error * 20 <= value
    evidence = ContextEntry("evidence", "Books.", figures=(Figure("cash", value, "USD"),))
    assert (unmatched(f"We hold ${stated:,f}{suffix}.", [evidence]) == []) == right


@given(st.text("0123456789$€.,-() eMk%_'٣²", max_size=40))
def test_evidence_bears_out_its_own_words(text):
    assert unmatched(f"It is {text}", [ContextEntry("evidence", f"It is {text}")]) == []


def test_the_index_finds_what_comparing_every_number_finds():
    rng = random.Random(0)
    forms = ["${}", "-{}", "{}%", "over {}", "under {}%", "about {}", "({})", "{}k", "1,{}"]

    def some(count):
        values = (round(rng.lognormvariate(1, 2.5), rng.randint(0, 3)) for _ in range(count))
        return list(amounts("; ".join(rng.choice(forms).format(value) for value in values)))

    known = [(amount, frozenset([str(n)])) for n, amount in enumerate(some(300))]
    index, found = _Numbers(known), 0
    for stated in some(300):
        expected = {name for actual, name in known if _matches(stated, actual)}
        assert set(index.names_of(stated)) == expected
        found += len(expected)
    assert found > 100


@pytest.mark.parametrize(
    ("claim", "holds"),
    [
        ("Opex missed its budget by $52K.", True),
        ("Opex was $52K worse than budget.", True),
        ("Opex beat its budget by $52K.", False),
        ("Opex was $52K better than budget.", False),
        ("Revenue beat its budget by $45K.", True),
        ("Revenue was $45K behind budget.", False),
        ("Marketing beat its budget by $9K.", False),
        ("Marketing was $9K above budget.", True),
    ],
)
def test_an_overspend_beats_no_budget(claim, holds):
    changes = {"opex": 52_000, "revenue": 45_000, "marketing": 9_000}
    figures = [Figure(f"{name} variance", value, "USD") for name, value in changes.items()]
    assert (unmatched(claim, [ContextEntry("evidence", "March", figures=figures)]) == []) == holds
