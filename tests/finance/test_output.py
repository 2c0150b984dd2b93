import html
import json
import random
from datetime import date, timedelta
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from dissensus import finance
from dissensus.errors import InputError

NAMES = ["=1+1", "<script>alert(1)</script>", "a|b *c* [d](e)", "http://example.com", "<r>x</r>"]


@pytest.fixture
def result(sheets):
    rows = "".join(f"{name},Revenue,{n}.25,1\n" for n, name in enumerate(NAMES))
    return finance.variance(sheets("account,category,actual,budget\n" + rows))


def test_text_stays_text_in_a_workbook(result, tmp_path):
    openpyxl = pytest.importorskip("openpyxl")
    pytest.importorskip("xlsxwriter")
    finance.write(result, tmp_path / "out.xlsx")
    book = openpyxl.load_workbook(tmp_path / "out.xlsx")
    cells = [cell for sheet in book for row in sheet for cell in row]
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)
    assert {cell.value.strip() for cell in book["Lines"]["C"][1:]} == set(NAMES)
    assert [c.value for c in book["Figures"][2]] == [
        "Revenue",
        11.25,
        None,
        None,
        "sum of revenue lines, actual",
        "table.csv:2-6",
    ]


@pytest.mark.parametrize("name", ["out.html", "out.md"])
def test_text_stays_text_in_a_page(result, tmp_path, name):
    finance.write(result, tmp_path / name)
    page = (tmp_path / name).read_text()
    page = MarkdownIt().enable("table").render(page) if name.endswith("md") else page
    assert "<script" not in page
    assert all(f">{html.escape(text)}<" in page for text in NAMES)


def test_a_saved_result_opens_as_it_was(result, tmp_path):
    finance.write(result, tmp_path / "out.json")
    assert finance.Result.load(tmp_path / "out.json") == result
    (tmp_path / "out.json").write_text('{"version": 2}')
    with pytest.raises(InputError, match="version 2"):
        finance.Result.load(tmp_path / "out.json")


def test_format_1_still_opens():
    result = finance.Result.load(Path(__file__).with_name("result-format-1.json"))
    assert result["npv"].text == "267,946.18"


def test_the_command(run_cli, docs, tmp_path):
    source = tmp_path / "case.json"
    source.write_text('{"title": "\\u001b[2J[red]", "investment": 5}')
    assert "?[2J[red]" in run_cli("finance", "committee", source).stdout
    refused = run_cli("finance", "committee", source, "--out", source)
    assert (refused.returncode, "one of the inputs" in refused.stderr) == (2, True)
    done = run_cli(
        "finance", "variance", docs / "march.csv", "--json", "--set", "top=1", "--decimal", "point"
    )
    assert json.loads(done.stdout)["figures"][-2]["name"] == "driver_1"


def test_the_solver_prints_nothing_into_the_json(run_cli, tmp_path):
    """These invoices lead HiGHS, in SciPy 1.17, past a stray printf."""
    pytest.importorskip("scipy")
    rng = random.Random(1)
    cents = [int(rng.lognormvariate(7, 1.3) * 100) + 100 for _ in range(100)]
    rows = [f"V{c},{date(2027, 3, 31) - timedelta(rng.randint(1, 150) - 1)},{c}" for c in cents]
    (tmp_path / "ap.csv").write_text("\n".join(["vendor,due date,amount", *rows]))
    given = ("--as-of", "2027-03-01", "--cash", sum(cents) * 2 // 5, "--time-limit", 60)
    printed = run_cli("finance", "payables", tmp_path, "--json", *given).stdout
    assert json.loads(printed)["figures"][-1]["remark"] == "proved best"


@pytest.mark.parametrize(
    ("engine", "names", "settings"),
    [
        ("cash", "cash", {}),
        ("saas", "history.csv assumptions.csv", {}),
        ("board", "metrics.csv", {}),
        ("payables", "invoices.csv", {"cash": "10000 EUR"}),
        ("impact", "history.csv", {"price_change": "5%"}),
        ("kpi", "actuals.csv budget.csv", {}),
        ("committee", "proposal.json", {}),
    ],
)
def test_each_example_in_each_format(docs, tmp_path, engine, names, settings):
    pytest.importorskip("xlsxwriter")
    result = getattr(finance, engine)(finance.read(*(docs / n for n in names.split())), **settings)
    for suffix in ("xlsx", "md", "html", "json"):
        finance.write(result, tmp_path / f"out.{suffix}")
    assert finance.Result.load(tmp_path / "out.json") == result
    assert all(figure.text in (tmp_path / "out.html").read_text() for figure in result.figures)
    entries = finance.evidence(result)
    assert len({entry.id for entry in entries}) == len(entries) > 1
