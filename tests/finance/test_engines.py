from decimal import Decimal

import pytest

from dissensus import finance
from dissensus.errors import InputError

DRIVERS = {"customers": 100, "arpa": 300, "new_customers": 10, "churn": "2%", "gross_margin": "80%"}
LINES = "period,account,category,actual,budget\n"
INVOICES = "invoice,vendor,due date,amount,currency,status\n"


def values(result, *names):
    return [result[name].value for name in names]


def noted(result, text):
    return any(text in note for note in result.notes)


def test_the_public_samples(samples):
    pytest.importorskip("scipy")

    def run(engine, *names, **settings):
        result = engine(finance.read(*(samples / name for name in names)), **settings)
        assert all(figure.formula and figure.sources for figure in result.figures)
        return result

    result = run(finance.variance, "variance_studio_sample.csv")
    assert values(result, "revenue", "revenue_budget") == [1_465_000, 1_420_000]
    assert values(result, "ebitda", "ebitda_budget") == [33_000, 70_000]
    result = run(finance.kpi, "saas_dashboard_budget.csv", "saas_dashboard_actuals.csv")
    assert values(result, "mrr", "ebitda") == [408_000, 108_900]
    assert result["rule_of_40"].text == "55.7%"
    result = run(finance.cash, "cash_13w")
    assert values(result, "other_outflows", "closing_cash") == [136_000, 1_574_625]
    assert run(finance.payables, "ap_invoices_sample.csv", cash=200_000)["to_pay"].value == 198_500
    assert run(finance.board, "board_report_sample.json")["burn_against_plan"].favourable is False
    assert run(finance.saas, "saas_mrr_history.csv")["runway"].value is None
    assert (
        run(finance.impact, "saas_mrr_history.csv", hires=1, hire_cost=5)["change_in_cash"].value
        == -120
    )
    assert run(finance.committee, "investment_committee_sample.json")["score"].value == 81.75


def test_the_latest_period_is_the_latest_with_actuals(sheets):
    table = sheets(
        LINES
        + "Dec-25,A,Revenue,1,1\nDec-25,B,Opex,1,1\nJan-26,A,Revenue,2,1\nFeb-26,A,Revenue,,1\n"
    )
    result = finance.variance(table)
    assert result["revenue"].value == 2
    assert noted(result, "In 2025-12 but not in 2026-01")
    assert finance.variance(table, period="2025-12")["revenue"].value == 1
    with pytest.raises(InputError, match=r"cell D5.*is blank"):
        finance.variance(table, period="2026-02")
    with pytest.raises(InputError, match="no rows for 2026-04"):
        finance.variance(table, period="2026-04")


def test_ebitda_leaves_out_tax_and_unbudgeted_spending_is_material(sheets):
    result = finance.variance(
        sheets(LINES + "2026,A,Sales,100,99\n2026,B,Tax,9,9\n2026,C,Opex,1,0\n")
    )
    assert values(result, "ebitda", "opex_variance_rate", "material_lines") == [99, None, 1]
    with pytest.raises(InputError, match=r"C2.*not a category"):
        finance.variance(sheets(LINES + "2026,A,Assets,1,1\n"))


def test_ebitda_is_before_depreciation_and_interest_even_among_the_expenses(sheets):
    costs = ["Depreciation - IT", "Interest", "Pinterest", "Amortization of commissions"]
    rows = "".join(f"2026,{name},Expenses,{10**n},1\n" for n, name in enumerate(costs))
    result = finance.variance(sheets(LINES + "2026,A,Sales,5000,1\n" + rows))
    assert values(result, "opex", "ebitda") == [1100, 3900]


def test_without_costs_there_is_no_profit(sheets):
    result = finance.variance(sheets(LINES + "2026,A,Sales,100,90\n"))
    assert values(result, "revenue", "gross_profit", "ebitda") == [100, None, None]
    assert result["ebitda"].remark == "no opex lines"


def test_each_kind_of_line_has_its_own_sign(sheets):
    table = LINES + "2026,A,Sales,100,90\n2026,B,COGS,(10),(10)\n2026,C,Opex,{},30\n"
    assert finance.variance(sheets(table.format(30)))["ebitda"].value == 60
    with pytest.raises(InputError, match=r"table\.csv:4: opex has one sign"):
        finance.variance(sheets(table.format(-30)))


def test_a_bill_counts_once_unless_the_parties_differ(sheets):
    tables = sheets(
        ap="date,vendor,amount\n2026-03-02,,5\n2026-03-03,A,70\n",
        outflows="date,vendor,amount,status\n2026-03-02,B,5,\n2026-03-03,B,70,\n"
        "2026-03-04,C,1,Void\n",
    )
    result = finance.cash(tables, as_of="2026-03-01", opening_cash=0)
    assert values(result, "payables", "other_outflows") == [75, 70]
    assert noted(result, "Alike, but both counted: outflows.csv:3 and ap.csv:3")


def test_dated_sales_replace_the_run_rate(sheets):
    sales = "date,amount\n2026-02-01,400\n2026-03-02,7\n"
    result = finance.cash(sheets(sales=sales), as_of="2026-03-01", opening_cash=0, weeks=3)
    assert result.schedule("Weeks").column("Receipts") == [7, 100, 100]


def test_payroll_that_is_also_an_outflow_counts_once(sheets):
    tables = sheets(
        payroll="date,amount\n2026-03-02,50\n",
        outflows="date,category,amount\n2026-03-02,Payroll,(50)\n2026-03-02,Rent,(50)\n",
    )
    result = finance.cash(tables, as_of="2026-03-01", opening_cash=60)
    assert values(result, "closing_cash", "low_cash_weeks") == [-40, 13]


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"misc": "date,amount\n2026-03-02,5\n"}, "name it for one of"),
        ({"sales": "date,amount\n2026-03-02,5\n"}, "give the opening cash"),
        ({"opening": "ACCOUNT,AMOUNTUSD\nA,5\nB,\n"}, "B3.*is blank"),
        ({"opening": "amount\n5\n", "payroll": "date,amount\n2026-03-02,\n"}, "B2.*is blank"),
        ({"opening": "amount\n5\n", "payroll": "date,amount\n"}, "payroll.csv has no rows"),
        ({"opening": "date,amount\n2026-02-20,5\n"}, "A2.*not the forecast's first day"),
        ({"opening": "account,amount\nA,5\na,6\n"}, "two opening balances"),
        ({"opening": "account,amount USD\nA,5\n", "ap": "date,amount EUR\n2026-03-02,5\n"}, "EUR"),
    ],
)
def test_cash_refuses(sheets, tables, message):
    with pytest.raises(InputError, match=message):
        finance.cash(sheets(**tables), as_of="2026-03-01")


def test_the_fit(docs):
    result = finance.saas(finance.read(docs / "history.csv"), arpa=90)
    assert values(result, "monthly_churn", "new_customers_a_month", "starting_arpa") == [
        Decimal("0.02"),
        30,
        90,
    ]
    assert (result["runway"].value, result["ending_cash"].value) == (None, None)
    assert result["runway"].remark == "needs gross_margin, opex, opening_cash"


def test_a_history_by_customer_with_a_missing_month(sheets):
    rows = "2026-01,A,10\n2026-01,B,10\n2026-02,A,10\n2026-02,C,10\n2026-04,D,10\n"
    result = finance.saas(sheets("month,customer,mrr\n" + rows))
    assert values(result, "monthly_churn", "new_customers_a_month", "starting_customers") == [
        Decimal("0.5"),
        1,
        1,
    ]
    assert noted(result, "no row for 2026-03")


def test_a_change_of_terms_moves_cash_once():
    result = finance.impact(**DRIVERS, customer_days=15, supplier_days=30, start_month=2)
    mrr = result.schedule("Months").column("MRR before")[1]
    assert result.schedule("Months").column("Change in cash") == [0] + [mrr / 5 - mrr / 2] * 23


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({}, "name a change"),
        ({"hires": 2}, "hire-cost"),
        ({"churn_change": "-3%"}, "in points"),
        ({"churn_change": 0.5}, "may be 0.5% or 50%"),
    ],
)
def test_impact_refuses(change, message):
    with pytest.raises(InputError, match=message):
        finance.impact(**DRIVERS, **change)


def test_currencies_are_never_added(sheets):
    table = sheets(INVOICES + "1,A,2026-03-01,5,EUR,open\n2,A,2026-03-01,7,usd,Open\n")
    result = finance.payables(table, as_of="2026-03-01", cash=["€100", "6 USD"])
    assert values(result, "to_pay_in_eur", "to_pay_in_usd", "deferred_in_usd") == [5, 0, 7]
    assert all(f.currency for f in result.figures if f.unit == "money")
    with pytest.raises(InputError, match="must name one currency"):
        finance.payables(table, as_of="2026-03-01", cash=100)


def test_a_currency_is_found_under_any_heading_or_in_the_title(sheets):
    def owed(*arguments, **named):
        result = finance.payables(sheets(*arguments, **named), as_of="2026-03-01")
        return values(result, "open_payables_in_eur", "open_payables_in_usd")

    assert owed("vendor,due,amount,Währung\nA,2026-03-01,5,EUR\nB,2026-03-01,7,USD\n") == [5, 7]
    table = "{}\nvendor,due,amount\nA,2026-03-01,{}\n"
    assert owed(de=table.format("All amounts in EUR", 5), us=table.format("USD", 7)) == [5, 7]
    with pytest.raises(InputError, match=r"us\.csv, row 3: say its currency"):
        owed(de=table.format("Bills (EUR)", 5), us=table.format("Bills", 7))


@pytest.mark.parametrize(
    ("heading", "paid", "unpaid"),
    [("Payment status", "Paid", "Unpaid"), ("Paid on", "2026-03-01", "")],
)
def test_other_ways_to_mark_an_invoice_paid(sheets, heading, paid, unpaid):
    table = f"vendor,due,amount,{heading}\nA,2026-03-01,5,{paid}\nB,2026-03-01,7,{unpaid}\n"
    assert finance.payables(sheets(table), as_of="2026-03-01", cash=99)["to_pay"].value == 7


def test_only_open_invoices_are_paid_and_each_once(sheets):
    rows = ["1,A,2026-03-01,1,,Open"] * 2 + [
        "2,A,2026-03-01,20,,Paid",
        "3,A,2026-03-01,300,,On hold",
        "4,A,2026-09-01,4000,,Open",
    ]
    result = finance.payables(sheets(INVOICES + "\n".join(rows)), as_of="2026-03-01", cash=9999)
    assert values(result, "open_payables", "to_pay") == [4301, 1]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,a,2026-03-01,6,EUR,Open", "also in table.csv, row 3"),
        ("2,A,,6,EUR,Open", "C4.*give the due date"),
        ("2,A,2026-03-01,6,,Open", "row 4: say its currency; other rows are in EUR and USD"),
        ("2,A,2026-03-01,$6,EUR,Open", "its row says EUR"),
        ("2,A,2026-03-01,6,EUR,Partial", "amount paid"),
        ("2,A,2026-03-01,6,EUR,Maybe", "not a status"),
    ],
)
def test_payables_refuses(sheets, row, message):
    table = INVOICES + "0,B,2026-03-01,5,USD,Open\n1,A,2026-03-01,5,EUR,Open\n" + row
    with pytest.raises(InputError, match=message):
        finance.payables(sheets(table), as_of="2026-03-01")


def test_kpis_that_lack_their_cells_have_no_value(sheets):
    table = "month,mrr,revenue,cogs,S&M,R&D,G&A\n2026-01,5,5,1,1,1,1\n"
    table += "2026-03,9,9,1,1,,1\n2026-04,,,,,,\n"
    result = finance.kpi(sheets(table))
    assert values(result, "mrr", "ebitda", "monthly_mrr_growth", "rule_of_40") == [
        9,
        None,
        None,
        None,
    ]
    assert noted(result, "no row for 2026-02")
    with pytest.raises(InputError, match="second row for that month"):
        finance.kpi(sheets(table + "2026-03,8,9,1,1,1,1"))


def test_a_consolidated_segment_is_not_added_to_its_parts(sheets):
    table = "month,segment,mrr\n2026-01,EU,5\n2026-01,US,7\n2026-01,Consolidated,12\n"
    with pytest.raises(InputError, match=r"B4.*total of the others"):
        finance.kpi(sheets(table))


@pytest.mark.parametrize("cells", ["1.15,0.29", "115,29", "115%,29%"])
def test_spellings_of_a_rate(sheets, cells):
    result = finance.kpi(sheets(f"month,mrr,NRR %,YoY growth\n2026-01,5,{cells}\n"))
    assert values(result, "nrr", "yoy_growth") == [Decimal("1.15"), Decimal("0.29")]


def test_an_ambiguous_rate(sheets):
    table = "month,mrr,YoY growth\n2026-01,5,1.5\n"
    with pytest.raises(InputError, match=r"C2.*1.5% or 150%"):
        finance.kpi(sheets(table))
    assert finance.kpi(sheets(table, {"rates": "fractions"}))["yoy_growth"].text == "150.0%"


def test_the_board_guesses_no_direction(sheets):
    table = "metric,actual,plan,better\nHeadcount,9,8,\nBurn,-3,-2,\nBacklog,9,8,lower\n"
    result = finance.board(sheets(table))
    assert noted(result, "Not judged: Headcount, Burn")
    assert result.findings["Actions"] == ("Close the gap of 1 (12.5% of plan) in Backlog.",)


@pytest.mark.parametrize(
    ("names", "good"),
    [
        ("Net income (loss);Win/loss ratio;Profit and loss;EMEA revenue growth;YoY growth", True),
        ("Rule of 40;Magic number;Cash on hand;Free cash flow;Months of runway;NRR %", True),
        ("Cash conversion cycle;Cost growth;Churned ARR;Debt/EBITDA;Burn multiple;Net loss", False),
        ("Days sales outstanding;Number of incidents;Cash outflow;Cost per customer", False),
        ("Customer tickets;Revenue at risk;Deferred revenue;Sales headcount;Cash used", None),
    ],
)
def test_whether_more_is_better(sheets, names, good):
    rows = "".join(f"{name},90,80\n" for name in names.split(";"))
    result = finance.board(sheets("metric,actual,plan\n" + rows))
    assert {f.label: f.favourable for f in result.figures[2::3]} == {
        f"{name} against plan": good for name in names.split(";")
    }


def test_the_board_reports_the_latest_period_wherever_its_row_is(sheets):
    result = finance.board(sheets("metric,period,actual\nARR,Q1 2027,9\nARR,Q4 2026,5\n"))
    assert [(figure.label, figure.value) for figure in result.figures] == [("ARR, Q1 2027", 9)]


@pytest.mark.parametrize(
    ("proposal", "message"),
    [
        ({"cash_flows": [-50, 400, 400], "investment": 1000}, "spend only 50"),
        ({"cash_flows": [400, 400]}, "no outlay"),
    ],
)
def test_returns_never_leave_out_the_investment(proposal, message):
    with pytest.raises(InputError, match=message):
        finance.committee(**proposal, discount_rate="10%")


def test_two_irrs_are_no_irr():
    pytest.importorskip("scipy")
    result = finance.committee(cash_flows=[-100, 230, -132], discount_rate="5%")
    assert (result["irr"].value, result["irr"].remark) == (
        None,
        "NPV is zero at each of 10.0%, 20.0%",
    )
    assert result["payback"].value is None
    assert result.findings["Recommendation"] == ("Decline: the NPV is negative.",)


@pytest.mark.parametrize(
    "table",
    [
        "date,amount\n2027-01-01,-100\n2028-01-01,121\n",
        "month,amount\n0,-100\n12,121\n",
        "year,amount\n2027,-100\n2028,121\n",
        "year,amount\nYear 1,121\n",
    ],
)
def test_ways_to_time_cash_flows(sheets, table):
    pytest.importorskip("scipy")
    result = finance.committee(sheets(table), discount_rate="10%", investment=100)
    assert values(result, "npv", "irr") == [10, Decimal("0.21")]


def test_what_is_not_known_earns_no_points():
    result = finance.committee(investment=5, strategic_fit=10)
    assert values(result, "score", "evidence_gaps") == [15, 10]
