import random
import re
from pathlib import Path

import pytest

from dissensus import InputError
from dissensus.protocols.diagrams import mermaid
from dissensus.protocols.resonance import (
    TRANSITIONS,
    Answer,
    Attack,
    Brainstorm,
    Proposal,
    Reply,
    Setup,
)

from .agents import card, erratic, finish, start, to_round

HERE = Path(__file__).parent
DOCS = HERE.parents[2] / "docs"


@pytest.mark.parametrize(("seed", "groups"), [(0, 1), (1, 1), (2, 1), (3, 3), (4, "auto")])
def test_erratic_agents_reach_an_ending_that_replays(seed, groups):
    rng, session = random.Random(seed), start(groups=groups)
    while requests := session.requests():
        for request in rng.sample(requests, len(requests)):
            try:
                session.submit(erratic(request, rng))
            except InputError:
                session.submit(Reply(request.id, "plain text is always legal"))
    assert Brainstorm.from_json(session.to_json()).result == session.result


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"to": "0.1.resonance.engineer"}, "does not await"),
        ({"ideas": (Proposal("x", (99,)),)}, "no idea 99"),
        ({"attacks": (Attack(-1, "x"),)}, "no idea -1"),
        ({"attacks": (Attack(0, "x", fatal=True),)}, "only the Falsifier"),
        ({"answers": (Answer(0, "x"),)}, "no question 0"),
        ({"cards": (card(),)}, "needs the number of an idea"),
        ({"vote": "accept"}, "vote is not allowed"),
        ({"text": 7}, "cannot be used"),
        ({"text": "\ud800"}, "cannot be used"),
        ({"text": "x" * 20_001}, "length <= 20000"),
    ],
)
def test_an_illegal_reply_is_refused_and_changes_nothing(parts, message):
    session = to_round(start(), 2)
    before = session.to_json(), session.requests()
    with pytest.raises(InputError, match=message):
        session.submit(Reply(**{"to": "0.2.resonance.engineer"} | parts))
    assert (session.to_json(), session.requests()) == before


@pytest.mark.parametrize(
    "options",
    [
        {"problem": " "},
        {"groups": 2},
        {"aspects": "cost"},
        {"aspects": None},
        {"aspects": ("cost", " ")},
        {"similarity": 2},
        {"similarity": 1},
    ],
)
def test_a_bad_setup_is_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        Brainstorm(Setup(**{"problem": "Why?"} | options))


@pytest.mark.parametrize("round", [8, 9, 10])
def test_it_resumes_on_either_side_of_silence(round):
    session = to_round(start(rounds=11), round)
    copy = Brainstorm.from_json(session.to_json())
    assert copy.requests() == session.requests()
    assert finish(copy) == finish(session)


def test_a_session_that_is_reloaded_after_every_reply_gets_through_silence():
    session = to_round(start(), 8)
    for request in session.requests():
        session.submit(Reply(request.id, "a thought"))
        session = Brainstorm.from_json(session.to_json())
    assert session.requests() == to_round(start(), 9).requests()


def test_a_saved_session_that_skips_a_round_is_refused():
    saved = start().to_json().replace(b'"steps":[]', b'"steps":[[0,2]]')
    with pytest.raises(InputError, match="damaged: group 0 cannot go on to round 2"):
        Brainstorm.from_json(saved)


def test_a_session_of_version_1_still_opens():
    session = Brainstorm.from_json((HERE / "samples" / "brainstorm-1.json").read_bytes())
    assert session.requests() == to_round(start(), 2).requests()


def test_the_page_holds_the_current_diagram():
    moves = [(old, label, new) for old, row in TRANSITIONS.items() for label, new in row.items()]
    assert mermaid(moves) in (DOCS / "resonance-sessions.md").read_text()


def test_every_rule_on_the_checklist_names_a_test_that_exists():
    rows = re.findall(r"^\| [^|]+ \| (.*) \|$", (HERE / "RULES.md").read_text(), re.MULTILINE)
    tests = "".join(path.read_text() for path in HERE.glob("test_*.py"))
    assert [row for row in rows if row != "Test" and f"def {row.strip('`')}(" not in tests] == []
    assert len(rows) > 50
