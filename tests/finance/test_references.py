"""Each engine against its slow reference, on seeded random tables."""

import random
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction

import pytest

from dissensus import finance
from dissensus.finance.engines.knapsack import choose
from dissensus.finance.reading.sheets import Sheet
from tests.finance import reference

START = date(2026, 3, 10)


@pytest.fixture(params=range(8))
def rng(request):
    return random.Random(request.param)


@pytest.fixture
def scipy():
    pytest.importorskip("scipy")


def sheet(name, header, rows):
    return Sheet(name, [header.split(","), *([str(cell) for cell in row] for row in rows)])


def money(rng, most=10**7):
    return Decimal(rng.randrange(1, most)).scaleb(-2)


def cited(figure):
    runs = [run.split("-") for run in figure.sources[0].partition(":")[2].split(",")]
    return [row for run in runs for row in range(int(run[0]), int(run[-1]) + 1)]


def test_variance(rng):
    kinds = ["Revenue", "COGS", "OPEX"]
    rows = [
        (
            f"2026-0{rng.randint(1, 3)}",
            f"A{rng.randrange(9)}",
            rng.choice(kinds),
            money(rng),
            money(rng),
        )
        for _ in range(90)
    ]
    result = finance.variance([sheet("t", "period,account,category,actual,budget", rows)], top=1)
    march = [row for row in rows if row[0] == "2026-03"]
    assert result["ebitda"].value == reference.profit((r[2], r[3]) for r in march)
    assert result["ebitda_budget"].value == reference.profit((r[2], r[4]) for r in march)
    assert result["cogs"].value == sum(rows[row - 2][3] for row in cited(result["cogs"]))
    effects = [
        reference.profit((r[2], r[3] - r[4]) for r in march if r[1:3] == key)
        for key in {row[1:3] for row in march}
    ]
    top = max(effects, key=abs)
    assert (abs(result["driver_1"].value), result["driver_1"].favourable) == (abs(top), top > 0)


def test_cash(rng):
    def flows(count, first, last, party):
        days = (START + timedelta(rng.randint(first, last)) for _ in range(count))
        return [(day, f"{party}{n % 3}", 8 * rng.randrange(1, 10**6)) for n, day in enumerate(days)]

    sales, bills = flows(60, -90, -1, "Shop"), flows(20, -20, 120, "Vendor")
    payroll, outflows = flows(9, -20, 120, "Staff"), flows(20, -20, 120, "Other") + bills[:7]
    tables = {"sales": sales, "ap": bills, "payroll": payroll, "outflows": outflows}
    given = [sheet(name, "date,vendor,amount", rows) for name, rows in tables.items()]
    result = finance.cash(given, as_of=START, opening_cash=10**7, minimum=5 * 10**6)
    expected = reference.closings(10**7, START, *tables.values())
    assert result.schedule("Weeks").column("Closing") == expected
    assert result["low_cash_weeks"].value == sum(cash < 5 * 10**6 for cash in expected)


def drivers(rng):
    whole = {
        "customers": 900,
        "arpa": 200,
        "new_customers": 50,
        "opex": 10**5,
        "cac": 900,
        "opening_cash": 10**6,
    }
    rates = {"churn": 50, "arpa_growth": 20, "opex_growth": 20, "gross_margin": 900}
    given = {name: Decimal(rng.randrange(1, most)) for name, most in whole.items()}
    given |= {name: Decimal(rng.randrange(most)) / 1000 for name, most in rates.items()}
    return given, {name: Fraction(value) for name, value in given.items()}


def test_saas(rng):
    given, exact = drivers(rng)
    result = finance.saas(**given)
    expected = [reference.saas_cash(exact, month) for month in range(1, 25)]
    cash = result.schedule("Months").column("Cash")
    assert list(map(float, cash)) == pytest.approx(list(map(float, expected)), abs=0.36)
    broke = next((month for month, left in enumerate(expected) if left < 0), None)
    assert broke is None is result["runway"].value or broke <= result["runway"].value <= broke + 1


def test_impact(rng):
    given, exact = drivers(rng)
    result = finance.impact(**given, price_change="7%", churn_change="1%", hires=3, hire_cost=900)
    after = reference.saas_cash(exact, 24, Fraction(7, 100), Fraction(1, 100), 2700)
    expected = after - reference.saas_cash(exact, 24)
    assert float(result["change_in_cash"].value) == pytest.approx(float(expected), abs=0.72)
    assert result["cash_from_hiring"].value == -2700 * 24


def test_kpi(rng):
    months = [f"{2025 + n // 12}-{n % 12 + 1:02}" for n in range(14)]
    rows = [(m, segment, *(money(rng) for _ in range(6))) for m in months for segment in "AB"]
    rng.shuffle(rows)
    result = finance.kpi([sheet("t", "month,segment,MRR,revenue,COGS,S&M,R&D,G&A", rows)])

    def summed(month, column):
        return sum(Fraction(row[column]) for row in rows if row[0] == month)

    ebitda = summed("2026-02", 3) - sum(summed("2026-02", column) for column in range(4, 8))
    rule = summed("2026-02", 2) / summed("2025-02", 2) - 1 + ebitda / summed("2026-02", 3)
    assert (result["ebitda"].value, result["arr"].value) == (ebitda, 12 * summed("2026-02", 2))
    assert float(result["rule_of_40"].value) == pytest.approx(float(rule), abs=1e-6)
    assert len(cited(result["rule_of_40"])) == 4


def test_board(rng):
    higher = ["ARR", "Cost savings", "LTV/CAC", "Runway", "Net revenue retention", "Cash"]
    lower = ["Cash burn", "Revenue churn", "Cost of revenue", "CAC payback", "DSO", "S&M"]
    rows = [(name, money(rng), money(rng)) for name in higher + lower]
    result = finance.board([sheet("t", "metric,actual,plan", rows)])
    good = [name for name, actual, plan in rows if (actual > plan) == (name in higher)]
    assert [line.partition(" is ")[0] for line in result.findings["Highlights"]] == good
    assert len(result.findings["Risks"]) == len(rows) - len(good)


def test_committee(rng, scipy):
    flows = [-rng.randrange(10**5, 10**6), *(rng.randrange(10**4, 3 * 10**5) for _ in range(5))]
    result = finance.committee([sheet("t", "year,cash flow", enumerate(flows))], discount_rate="9%")
    assert result["npv"].value == round(reference.npv(Fraction(9, 100), flows), 2)
    irr, step = Fraction(result["irr"].value), Fraction(1, 10**6)
    assert reference.npv(irr - step, flows) > 0 > reference.npv(irr + step, flows)
    days, months = reference.payback_days(flows), result["payback"].value
    assert days is None is months or float(months) == pytest.approx(days / 30, abs=0.04)


def test_payables(rng, scipy):
    rows = [(n, "V", START + timedelta(rng.randint(-100, 30)), money(rng)) for n in range(11)]
    cash = round(sum(row[3] for row in rows) * rng.randint(1, 9) / 10, 2)
    result = finance.payables(
        [sheet("t", "invoice,vendor,due,amount", rows)], as_of=START, cash=cash
    )
    weights = [31 + (START - row[2]).days for row in rows]
    paid = [int(r.cells[0]) for r in result.schedule("Invoices").rows if r.cells[-1] == "pay"]
    best = reference.best_worth([row[3] for row in rows], weights, cash)
    assert sum(rows[n][3] * weights[n] for n in paid) == best
    assert result["cash_left"].value == cash - sum(rows[n][3] for n in paid) >= 0
    edges = [(-999, 0), (1, 30), (31, 60), (61, 90), (91, 999)]
    aged = [sum(r[3] for r in rows if a <= (START - r[2]).days <= b) for a, b in edges]
    assert result.schedule("Ageing").column("Amount") == aged


@pytest.mark.parametrize("size", [10, 10**4, 10**8, 10**11])
def test_the_optimiser_a_cent_short_of_a_good_choice(rng, scipy, size):
    for _ in range(3):
        costs = [rng.randint(1, size) for _ in range(9)]
        weights = [rng.randint(30, 33) for _ in costs]
        capacity = sum(rng.sample(costs, 4)) - rng.randint(0, 1)
        choice = choose(costs, weights, capacity, 10)
        assert sum(costs[i] for i in choice.chosen) <= capacity
        assert choice.value == choice.bound == reference.best_worth(costs, weights, capacity)


def test_the_optimiser_on_more_bills_than_can_be_enumerated(rng, scipy):
    costs = [rng.randint(20, 90) for _ in range(120)]
    weights = [rng.randint(1, rng.choice([2, 40])) for _ in costs]
    choice = choose(costs, weights, 3001, 10)
    assert choice.value == choice.bound == reference.best_worth_by_table(costs, weights, 3001)


def test_out_of_time_the_plan_fits_and_says_so(docs, scipy):
    result = finance.payables(finance.read(docs / "invoices.csv"), cash="10000 EUR", time_limit=0)
    assert (result["to_pay_in_eur"].value, result["optimality_gap_in_eur"].remark) == (
        6000,
        "not proved best",
    )
