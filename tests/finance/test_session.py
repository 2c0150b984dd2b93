"""The CFO session: tables become evidence, and claims that cite it are checked."""

import json
import re
from types import SimpleNamespace

import msgspec
import pytest
from msgspec.structs import replace
from typer.testing import CliRunner

from dissensus import finance
from dissensus.cli.app import app
from dissensus.cli.finance import read_evidence
from dissensus.errors import InputError
from dissensus.protocols import hardening as h
from dissensus.protocols.hardening.figures import unmatched
from dissensus.store.decisions import Decisions
from dissensus.store.ledger import Ledger
from tests.agents.scripted import Server, completion, quoted
from tests.protocols.hardening import parties

# What is claimed, the figures cited, and whether they bear it out.
CLAIMS = [
    ("Revenue was $331,000.", ["revenue"], True),
    ("Revenue was 331k against a budget of 330k.", ["revenue", "revenue_budget"], True),
    ("EBITDA was 46,649.50 in March 2027.", ["ebitda"], True),
    ("EBITDA missed its budget by 4,350.50.", ["ebitda_variance"], True),
    ("Gross margin was 81.5%.", ["gross_margin"], True),
    ("Revenue was $313,000.", ["revenue"], False),
    ("Revenue was 330,000.", ["revenue"], False),
    ("Revenue was 330,000.", ["revenue_budget"], False),
    ("EBITDA was 331,000.", ["revenue"], False),
    ("EBITDA beat its budget by 4,350.50.", ["ebitda_variance"], False),
    ("Gross margin was 85%.", ["gross_margin"], False),
]


def command(*arguments):
    done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    return done.stdout


class Citing(parties.Agent):
    """Opens with one claim about the variance report's figures."""

    def __init__(self, text, names):
        super().__init__()
        self.text, self.names = text, names

    def expand(self, problem, brief):
        run = next(e.id for e in brief.evidence if e.id.endswith(".revenue")).rpartition(".")[0]
        claim = h.Claim(self.text, "verified", tuple(f"{run}.{n}" for n in self.names), id="fact")
        return replace(super().expand(problem, brief), constraints=(claim,))


RIGHT = parties.panel(*(Citing(*CLAIMS[0][:2]) for _ in h.ROLES))
WRONG = parties.panel(*(Citing(*CLAIMS[5][:2]) for _ in h.ROLES))


@pytest.mark.parametrize(("text", "names", "right"), CLAIMS)
def test_a_claim_holds_only_if_its_number_does(docs, text, names, right):
    entries = finance.evidence(finance.variance(finance.read(docs / "march.csv")))
    cited = [entry for entry in entries if entry.id.partition(".")[2] in names]
    assert len(cited) == len(names)
    assert (unmatched(text, cited) == []) == right


@pytest.mark.parametrize(
    ("text", "name", "right"),
    [
        ("There are 13 low-cash weeks.", "low_cash_weeks", False),
        ("Closing cash is 2,027.", "closing_cash", False),
        ("Closing cash is 51,000 after 13 weeks.", "closing_cash", True),
        ("Opening cash is 51,000.", "closing_cash", False),
    ],
)
def test_a_number_in_passing_is_not_the_figure(docs, text, name, right):
    entries = finance.evidence(finance.cash(finance.read(docs / "cash")))
    [cited] = [entry for entry in entries if entry.id.endswith(f".{name}")]
    assert (unmatched(text, [cited]) == []) == right


def test_ids_follow_the_data_and_unknown_figures_cannot_be_cited(docs):
    def ids(**settings):
        result = finance.saas(finance.read(docs / "history.csv"), **settings)
        return {entry.id for entry in finance.evidence(result)}

    assert ids() == ids()
    assert ids().isdisjoint(ids(churn="3%"))
    assert not any(id.endswith(".runway") for id in ids())


@pytest.mark.parametrize(("panel", "locks"), [("RIGHT", True), ("WRONG", False)])
def test_from_tables_to_a_lock(docs, tmp_path, panel, locks):
    forecast = finance.cash(finance.read(docs / "cash"))
    finance.write(forecast, tmp_path / "cash.json")
    (tmp_path / "case.json").write_bytes(msgspec.json.encode({"proposal": parties.PROPOSAL}))
    started = command(
        *("harden", "start", "--proposal", tmp_path / "case.json", "--id", "office", "--json"),
        *("--evidence", f"variance:{docs / 'march.csv'}", "--evidence", tmp_path / "cash.json"),
        *("--panel", f"tests.finance.test_session:{panel}"),
        *("--ledger", tmp_path / "cfo.db", "--packets", tmp_path),
    )
    assert (json.loads(started)["state"] == "LOCKED") == locks
    assert ("does not bear out $313,000" in started) != locks

    with Ledger(tmp_path / "cfo.db") as ledger:
        trail = msgspec.json.encode([entry.data for entry in ledger.entries()]).decode()
        assert Decisions(ledger).get("office").turns
    closing = forecast["closing_cash"]
    assert all(source.sha256 in trail for source in forecast.inputs)
    assert all(text in trail for text in (closing.formula, "march.csv:3-4", "counted once"))


@pytest.mark.parametrize(("claim", "locks"), [(CLAIMS[0][0], True), (CLAIMS[5][0], False)])
def test_models_lock_only_on_the_right_number(docs, tmp_path, claim, locks):
    pytest.importorskip("openai")

    def reply(body):
        form = next(iter(body["response_format"]["json_schema"]["schema"]["properties"]))
        asked = body["messages"][-1]["content"]
        ids = re.findall(r'"(variance-\w+\.revenue)"', asked)
        fact = h.Claim(claim, "verified", tuple(ids[:1]), id="fact")
        packet = quoted(SimpleNamespace(user=asked)).get("packet", "")
        tag = packet.partition("\n")[0].removeprefix("BEGIN_PAYLOAD ")
        replies = {
            "reframe": replace(parties.expansion(), constraints=(fact,)),
            "integrate": parties.compression("Open it in Leeds."),
            "attacks": {"attacks": ["It may not."], "score": 80},
            "text": {"text": f"{packet}\n{tag} CONFIRMED"},
            "verdict": parties.CONFIRM.validation,
        }
        return completion(msgspec.to_builtins(replies[form]))

    (tmp_path / "case.json").write_bytes(msgspec.json.encode({"proposal": parties.PROPOSAL}))
    with Server() as server:
        server.responses = [reply]
        done = command(
            *("run", "harden", "--proposal", tmp_path / "case.json", "--json"),
            *("--record", tmp_path / "run.jsonl", "--ledger", tmp_path / "cfo.db"),
            *("--evidence", f"variance:{docs / 'march.csv'}"),
            *("--model", "m", "--role-model", "validator=other", "--base-url", server.url),
        )
    assert (json.loads(done)["status"] == "LOCKED") == locks
    with Ledger(tmp_path / "cfo.db") as ledger:
        trail = msgspec.json.encode([entry.data for entry in ledger.entries()]).decode()
    assert "march.csv:3-4" in trail


def test_a_result_is_refused_once_its_tables_have_changed(sheets, tmp_path):
    table = "account,category,actual,budget\nA,Revenue,{},1\n"
    finance.write(finance.variance(sheets(table.format(5))), saved := tmp_path / "saved.json")
    assert read_evidence([str(saved)])[1].figures[0].value == 5
    sheets(table.format(6))
    with pytest.raises(InputError, match=r"table\.csv has changed since"):
        read_evidence([str(saved)])


def test_a_table_is_no_result(docs):
    with pytest.raises(InputError, match="ENGINE:INPUT"):
        read_evidence([str(docs / "march.csv")])
