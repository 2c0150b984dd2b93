import json
from pathlib import Path

import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from dissensus.protocols.hardening.outcome import synthesize
from dissensus.protocols.hardening.statement import Consequence, Contribution, Quote, Why
from dissensus.protocols.hardening.workflow import Action

FINANCE = Contribution(
    "Finance",
    "Invest in two phases",
    produces=["budget"],
    constraints=["Runway is 18 months", "No debt"],
    whys=[Why(f"Why F{n}?", f"Reason {n}") for n in range(4)],
    consequences=[Consequence("Financial", "Payback in 14 months")],
    actions=[Action("LAUNCH", "Launch", "GTM", ["budget", "dpia"], ["revenue"])],
)
STRATEGY = Contribution(
    "Strategy",
    "Invest, in two phases",
    whys=[Why("Why again?", "reason 0."), *(Why(f"Why S{n}?", f"Cause {n}") for n in range(3))],
)
COMPLIANCE = Contribution(
    "Compliance",
    "Do not invest",
    whys=[Why("Why not?", "No DPIA")],
    consequences=[Consequence("cultural", "Relief")],
    actions=[
        Action("EXECUTE", "Cancel the project"),
        Action("RESEARCH", "Map the data", outputs=["map"]),
        Action("REVIEW", "Assess privacy", inputs=["map"], outputs=["dpia"]),
    ],
    dissents=True,
)
OUTCOME = synthesize(
    "Invest $4M?",
    [FINANCE, STRATEGY, COMPLIANCE],
    claim="Invest in two phases",
    state="LOCKED",
    vulnerability="Demand is unproven",
)

FRAGMENTS = [*"\\`*_[]()<>|~#&$!:-+=.\"'{}@;a1 \n\t\r\x1b\x9b\u202e\u2028\xa0é"]
HOSTILE = st.lists(st.sampled_from([*FRAGMENTS, "amp;", "<b>", "http://", "1. "]), min_size=1)


def saying(text):
    """An outcome with `text` in every place where an agent or a user has a say."""
    said = Contribution(
        text,
        text,
        [text],
        [text],
        [Why(text, text)],
        [Consequence(text, text)],
        [Action("BUILD", text, text, [text], [text])],
    )
    return synthesize(text, [said], claim=text, state="LOCKED", vulnerability=text)


def test_the_statement_is_made_of_what_was_said():
    statement = OUTCOME.statement
    assert statement.supporters == ("Finance", "Strategy")
    assert statement.tension == (
        Quote("dissent", "Do not invest", "Compliance"),
        Quote("key vulnerability", "Demand is unproven", ""),
        Quote("constraint", "Runway is 18 months", "Finance"),
    )
    assert [why.label[4:6] for why in statement.whys] == ["F0", "F1", "F2", "S0", "S1"]
    assert statement.consequences == (Quote("financial", "Payback in 14 months", "Finance"),)


def test_a_dissenters_steps_run_only_where_the_agreed_ones_need_them():
    steps = [step.description for step in OUTCOME.workflow.steps]
    assert steps == ["Map the data", "Assess privacy", "Launch"]


def test_nothing_is_made_up():
    said = [Contribution("Ann", "Yes", dissents=True), Contribution("Bo", "No", dissents=True)]
    outcome = synthesize("Should I adopt a cat?", said, claim=None, state="EXPLORING")
    assert [quote.text for quote in outcome.statement.tension] == ["Yes", "No"]
    assert (outcome.statement.whys, outcome.statement.consequences) == ((), ())
    page = outcome.to_markdown()
    for admission in "This is a draft", "have not agreed", "gave none", "proposed no steps":
        assert admission in page


def test_version_1_of_the_export():
    assert OUTCOME.to_json() == Path(__file__).with_name("outcome-1.json").read_text()


@given(HOSTILE.map("".join).filter(str.strip))
@example("# Approved")
@example("---")
@example("1) x")
@example("[a](http://b) ![c](d) <script> `e` **f** _g_ ~~h~~ &lt; a\\|b\\")
def test_text_stays_text_in_markdown(text):
    def parsed(text):
        tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"])
        return tokens.parse(saying(text).to_markdown())

    tokens, plain = parsed(text), parsed("zzz")
    assert [token.type for token in tokens] == [token.type for token in plain]
    shown = "".join(c if c.isprintable() else "\ufffd" for c in " ".join(text.split()))
    for token, model in zip(tokens, plain, strict=True):
        children = token.children or []
        assert {child.type for child in children} <= {"text"}
        seen = "".join(child.content for child in children)
        assert seen.lower() == model.content.replace("zzz", shown).lower()


@given(HOSTILE.map("".join).filter(str.strip))
@example("!!python/object/apply:print [1]")
@example("\x85\ufeff😀")
def test_json_and_yaml_hold_the_same_text(text):
    outcome = saying(text)
    document = json.loads(outcome.to_json())
    assert document == yaml.safe_load(outcome.to_yaml())
    assert document["statement"]["entry_point"] == text
    assert not {"\x1b", "\x9b", "\u202e"} & set(outcome.to_json() + outcome.to_yaml())


@pytest.mark.parametrize("text", ["no", "y", "1e3", "0o7", "2027-01-02", "null"])
def test_yaml_quotes_what_another_reader_would_convert(text):
    assert f'entry_point: "{text}"' in saying(text).to_yaml()
