from datetime import date, datetime
from decimal import Decimal, localcontext

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dissensus import finance
from dissensus.errors import InputError
from dissensus.finance.reading.dates import read_date, read_period
from dissensus.finance.reading.numbers import read_number

HEADER = "period;account;category;actual;budget\n"


def revenue(*cells, header=HEADER):
    return header + "".join(f"2026-03;Line {n};Revenue;{c};1\n" for n, c in enumerate(cells))


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("1,234,567.89", "1234567.89"),
        ("1.234.567,89", "1234567.89"),
        ("1\u202f234,5", "1234.5"),
        ("1'234.50", "1234.5"),
        ("12,34,567", "1234567"),
        ("0,125", "0.125"),
        ("$ (1,200.00)", "-1200"),
        ("(€12,5)", "-12.5"),
        ("500-", "-500"),
        ("−7", "-7"),
        ("USD 12", "12"),
        ("$ -", "0"),
        ("1.5E+03", "1500"),
        ("2.5m", "2500000"),
        ("１２", "12"),
    ],
)
def test_spellings_of_a_number(sheets, cell, value):
    result = finance.variance(sheets(revenue(cell, "5000")))
    assert result["revenue"].value == Decimal(value) + 5000


@pytest.mark.parametrize(
    "cell",
    [
        "about 5",
        "#REF!",
        "NaN",
        "inf",
        "1e99",
        "1,2,3",
        "(5",
        "--5",
        "5%",
        "5 CR",
        "n/a",
        "",
        ".",
        "1 2",
    ],
)
def test_what_is_no_amount_names_its_cell(sheets, cell):
    with pytest.raises(InputError, match=r"table.csv, cell D3 \('actual'\)"):
        finance.variance(sheets(revenue("1", cell)))


@given(st.integers(-(10**14), 10**14), st.sampled_from([",.", ".,", " ,", "'."]))
def test_a_formatted_amount_reads_back(cents, marks):
    amount = Decimal(cents).scaleb(-2)
    text = f"{amount:,}".translate(str.maketrans(",.", marks))
    assert set(read_number(text)[:2]) - {None} == {amount}


@given(st.text("0123456789.,-/() %$ekQy٣²T:", max_size=12))
def test_no_cell_crashes_a_parser(text):
    assert all(len(read(text)) >= 2 for read in (read_number, read_date, read_period))


def test_an_ambiguous_number_needs_proof_or_an_option(sheets):
    with pytest.raises(InputError, match=r"D2.*may be 1.234 or 1234.*--decimal"):
        finance.variance(sheets(revenue("1.234")))
    assert finance.variance(sheets(revenue("1.234", "0,5")))["revenue"].value == Decimal("1234.5")
    assert finance.variance(sheets(revenue("1.234"), {"decimal": "comma"}))["revenue"].value == 1234
    with pytest.raises(InputError, match=r"D3.*same way as '0.5'"):
        finance.variance(sheets(revenue("0.5", "0,5")))


def test_between_commas_a_comma_groups_and_a_point_is_still_doubtful(sheets):
    table = 'account,category,actual,budget\nA,Revenue,"{}",1\n'
    assert finance.variance(sheets(table.format("65,000")))["revenue"].value == 65000
    with pytest.raises(InputError, match="C2"):
        finance.variance(sheets(table.format("65.000")))


@pytest.mark.parametrize(
    "cell",
    [
        "2026-03-04",
        "2026/3/4",
        "04.03.2026",
        "4 Mar 2026",
        "4-Mar-26",
        "March 4th, 2026",
        "20260304",
        "46085",
        46085.0,
        "2026-03-04T23:00:00Z",
        datetime(2026, 3, 4, 5),
    ],
)
def test_spellings_of_a_date(cell):
    assert set(read_date(cell)) - {None} == {date(2026, 3, 4)}


@pytest.mark.parametrize(
    ("cell", "period"),
    [
        ("Sep-23", "2023-09"),
        ("9/2023", "2023-09"),
        ("202309", "2023-09"),
        ("Q3 FY23", "2023-Q3"),
        ("FY2023", "2023"),
        (2023.0, "2023"),
        ("2023-13", "None"),
        ("March", "None"),
    ],
)
def test_spellings_of_a_period(cell, period):
    assert str(read_period(cell)[0]) == period


def test_an_ambiguous_date_needs_proof_or_an_option(sheets):
    table = "vendor,invoice date,due date,amount\nA,{},02/03/2026,5\n"

    def due(*arguments):
        return finance.payables(sheets(*arguments)).schedule("Invoices").column("Due")

    with pytest.raises(InputError, match=r"C2.*2026-03-02 or 2026-02-03.*--dates"):
        due(table.format("01/02/2026"))
    assert due(table.format("31/01/2026")) == ["2026-03-02"]
    assert due(table.format("01/02/2026"), {"dates": "month-first"}) == ["2026-02-03"]


def test_sums_are_exact_whatever_the_callers_precision(sheets):
    with localcontext(prec=3):
        result = finance.variance(sheets(revenue("99999999999999.01", "0.1", "0.2")))
    assert result["revenue"].value == Decimal("99999999999999.31")
    assert b"99999999999999.31" in result.to_json()


def test_the_decimal_option_settles_a_typed_amount_only_if_it_is_unclear(sheets):
    table = sheets("vendor;due;amount\nA;2026-03-01;0,5\n", {"decimal": "comma"})
    for typed, value in (("1.250", 1250), ("12.5", 12.5)):
        result = finance.payables(table, as_of="2026-03-01", cash=typed)
        assert result["cash_available"].value == value


def test_a_columns_own_name_comes_before_its_synonyms(sheets):
    header = "date,period,line,account,type,category,actual,plan,budget\n"
    result = finance.variance(sheets(header + "2026-04-02,2026-03,1,A,Invoice,Revenue,5,4,3\n"))
    assert (result.title[-7:], result["revenue_variance"].value) == ("2026-03", 2)
    assert "table.csv: columns in no figure: date, line, type, plan." in result.notes


def test_a_file_as_saved(sheets):
    result = finance.variance(
        sheets(
            "\ufeffAcme GmbH\r\nin thousands\r\n\r\n"
            " Budget ;ACTUAL (EUR);Account Name;Category;Month;\r\n"
            ";;Income;;;\r\n1,5;2,5;Licences;revenue;31.03.2026;\r\n;;;;;\r\n"
            "(1,0);(0,5);Rent;OPEX.;31.03.2026;\r\n0,5;2,0;Total;;;\r\n"
        )
    )
    assert (result["ebitda"].text, result["ebitda_budget"].value) == ("2,000 EUR", 500)
    assert result["ebitda"].sources == ("table.csv:6,8",)
    assert len(result.notes) == 4


@pytest.mark.parametrize(
    ("title", "scale"),
    [
        *(
            (t, 1)
            for t in ("Budget in March", "(M&A) plan", "Mars Inc", "(MM/DD/YYYY)", "Goal $5m")
        ),
        *((t, 10**3) for t in ("$000s", "USD '000", "kEUR", "($ in thousands)")),
        *((t, 10**6) for t in ("€m", "USD millions", "in Mio. EUR")),
    ],
)
def test_the_scale_in_a_title(sheets, title, scale):
    assert finance.variance(sheets(f"{title}\n{revenue(7)}"))["revenue"].value == 7 * scale


@pytest.mark.parametrize(
    "row",
    [
        "2026-03;Total revenue;Revenue;30;2",
        "Total;;;30;2",
        "Total;;;31;2",
        ";;;30;2",
        "2026-03;EBITDA;;30;2",
    ],
)
def test_a_total_row_is_not_counted(sheets, row):
    result = finance.variance(sheets(revenue(10, 20) + row))
    assert result["revenue"].value == 30
    assert any("row 4" in note and "left out" in note for note in result.notes)


@pytest.mark.parametrize(
    "row", ["2026-03;Total revenue;Revenue;31;2", "2026-03;Revenue;Revenue;30;2"]
)
def test_a_doubtful_total_is_refused(sheets, row):
    with pytest.raises(InputError, match=r"4.*total"):
        finance.variance(sheets(revenue(10, 20) + row))


def test_a_vendor_called_total_is_data(sheets):
    table = "vendor,due date,amount\nA,2026-03-01,5\nTotal Energies,2026-03-02,5\n"
    assert finance.payables(sheets(table), as_of="2026-03-01")["open_payables"].value == 10


def test_a_repeated_row_needs_an_answer(sheets):
    table = revenue(10) + "2026-03;Line 0;Revenue;10;1\n"
    with pytest.raises(InputError, match="row 3 repeats row 2"):
        finance.variance(sheets(table))
    assert finance.variance(sheets(table, {"duplicates": "drop"}))["revenue"].value == 10
    assert finance.variance(sheets(table, {"duplicates": "keep"}))["revenue"].value == 20


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("account,category,actual,budget\nA,Revenue,1,200,900\n", "row 2 has more cells"),
        ("account,category,actual\nA,Revenue,1\n", "no column for budget"),
        ("account,category,actual,Actual,budget\nA,Revenue,1,2,3\n", "both head the actual"),
        ("account,category,actual,budget\n", "no rows below"),
        ('account,category,actual,budget\n"A,Revenue,1,2\n', "row 2: check its quotes"),
        (revenue("$5", "€5"), "D3.*is in EUR"),
        (" \n", "is empty"),
    ],
)
def test_a_broken_table(sheets, table, message):
    with pytest.raises(InputError, match=message):
        finance.variance(sheets(table))


def test_no_file_is_passed_over_or_read_twice(sheets, tmp_path):
    with pytest.raises(InputError, match=r"other.csv: no column"):
        finance.variance(sheets(lines=revenue(1), other="a,b\n1,2\n"))
    with pytest.raises(InputError, match="given twice"):
        finance.read(tmp_path, tmp_path / "lines.csv")


def test_a_workbook(tmp_path):
    xlsxwriter = pytest.importorskip("xlsxwriter")
    pytest.importorskip("python_calamine")
    path = tmp_path / "book.xlsx"
    with xlsxwriter.Workbook(path, {"default_date_format": "mmm-yy"}) as book:
        book.add_worksheet("Notes").write(0, 0, "Read me")
        for name in ("Good", "Broken"):
            sheet = book.add_worksheet(name)
            sheet.write_row("B3", HEADER.strip().split(";"))
            sheet.write_row("B4", [date(2026, 3, 1), 4000, "Revenue", 0.1 + 0.2, "1.200,50"])
        sheet.write_formula("E4", "=1/0", None, "#DIV/0!")
        sheet.hide()
    result = finance.variance(finance.read(path))
    assert result["revenue_variance"].value == Decimal("-1200.2")
    assert result["revenue"].sources == ("book.xlsx#Good:4",)
    with pytest.raises(InputError, match=r"book.xlsx#Broken, cell E4.*#DIV/0!"):
        finance.variance(finance.read(f"{path}#Broken"))
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(InputError, match="cannot be read as a workbook"):
        finance.read(path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"investment": 1, "investment": 2}', "appears twice"),
        ('{"investment": 1, "discount_rat": 0.1}', "is it discount_rate"),
        ('{"investment": 1, "discount_rate": 8}', "may be 8% or 800%"),
        ('{"investment": 1, "strategic_fit": 85}', "not between 0 and 10"),
        ('{"investment": NaN}', "key 'investment'"),
        ('{"cash_flows": [-5, null, 9]}', "has no value"),
        ('{"investment_usd": 1, "npv_eur": 1}', "one currency"),
    ],
)
def test_bad_settings(tmp_path, text, message):
    (tmp_path / "case.json").write_text(text)
    with pytest.raises(InputError, match=message):
        finance.committee(finance.read(tmp_path))
