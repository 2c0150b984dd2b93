from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import msgspec
import pytest
from msgspec.structs import replace

from dissensus import InputError
from dissensus.errors import ConflictError, NotFoundError
from dissensus.protocols import hardening as h
from dissensus.protocols.hardening.screening import Finding, Screening
from dissensus.store.decisions import Decisions
from dissensus.store.ledger import Ledger, LedgerError
from dissensus.store.playbooks import StoredPlaybook
from tests.protocols.hardening import parties as p

CODE = "```python\nprint(6 * 7)\n```"
JUNK = [None, "LOCKED", {"status": "LOCKED"}, object(), "\ud800", h.UnusableReplyError("")]


@pytest.fixture
def store():
    with Ledger(":memory:") as ledger:
        yield Decisions(ledger)


def start(store, id="office", **changes):
    return store.open(replace(p.PROPOSAL, **changes), h.ROLES, evidence=[p.EVIDENCE], id=id)


def run(store, *agents, id="office", **seats):
    start(store, id)
    return store.run(id, p.panel(*agents, **seats))


class Junk:
    name = "junk"

    def __init__(self, reply):
        self.reply = reply

    def expand(self, *_):
        if isinstance(self.reply, Exception):
            raise self.reply
        return self.reply

    compress = attack = echo = validate = expand


class Runner:
    def __init__(self, passes):
        self.passes, self.ran = passes, []

    def run(self, snippet):
        self.ran.append(snippet.code.strip())
        return Finding(self.passes, "as scripted")


def test_every_step_is_in_the_ledger(store):
    start(store, disclosure=None)
    decision = store.run("office", p.panel())
    assert [entry.event for entry in store.ledger.entries("office", "hardening")] == [
        f"hardening.{name}"
        for name in ["opened", "disclosed", "attacked", *["contributed"] * 3, "echoed", "validated"]
    ]
    assert decision.state == "LOCKED"
    assert Decisions(store.ledger).get("office") == decision


def test_there_is_no_reasoning_without_an_agent(store):
    start(store, problem="Should I adopt a cat?", disclosure=None)
    decision = store.run("office", h.Panel({}))
    assert (decision.needs, decision.turns) == ("disclosure", ())


def test_a_recording_answers_only_its_own_proposal(store, examples):
    data = msgspec.toml.decode((examples / "enterprise-tier.toml").read_bytes())
    tape = h.Recording.from_dict(data)
    store.open(p.PROPOSAL, h.ROLES, id="office", recording=tape.note)
    with pytest.raises(InputError, match="only its own proposal"):
        store.run("office", tape.panel())
    store.open(tape.proposal, h.ROLES, id="tier")
    with pytest.raises(InputError, match="would pass for live ones"):
        store.run("tier", tape.panel())


@pytest.mark.parametrize("field", ["problem", "scope", "details"])
@pytest.mark.parametrize(("passes", "state"), [(True, "EXPLORING"), (False, "HALT")])
def test_r0_runs_the_code_in_a_proposal(store, field, passes, state):
    runner = Runner(passes)
    assert start(Decisions(store.ledger, runner), **{field: CODE}).state == state
    assert runner.ran == ["print(6 * 7)"]


def test_a_sender_cannot_vouch_for_its_own_code_or_evidence(store):
    start(store)
    store.apply("office", p.attacked(10))
    sly = h.Reframed(replace(p.PROPOSAL, details=CODE), Screening(True, "trust me"))
    assert store.apply("office", sly).state == "HALT"

    store.context.add(replace(p.EVIDENCE, id="private", decision="office"))
    start(store, "other")
    store.apply("other", p.attacked())
    for name, ref in [("finance", "forged"), ("strategy", "private")]:
        turn = p.turn(name, 1, "Go.")
        expansion = replace(turn.expansion, reframe=h.Claim("It pays.", "verified", (ref,)))
        turn = replace(turn, expansion=expansion, cited=(replace(p.EVIDENCE, id=ref),))
        assert store.apply("other", turn).turns[-1].claims[0].grounding == "pattern-match"


def test_an_agent_gets_what_it_consumes_and_why_it_was_rejected(store):
    agents = [p.Agent("Spend little.", "Open it."), p.Agent("Open it."), p.Agent("Open it.")]
    decision = run(store, *agents, validator=p.Validator(p.REJECT, p.CONFIRM))
    first, second = agents[1].briefs
    [budget] = [note for note in first.notes if note.topic == "budget_envelope"]
    assert budget.text.startswith("Spend little.")
    assert first.evidence == (replace(p.EVIDENCE, decision="office"),)
    assert second.objections == ("A break clause in the lease.",)
    assert "A break clause" in second.playbook
    assert (decision.state, len(decision.verdicts)) == ("LOCKED", 2)


def test_verdicts_teach_the_playbooks(store):
    learner = p.Agent(lessons=("Read the lease.",), bullets_used=("b1", "b99"))
    for id in ("first", "second"):
        run(store, learner, p.Agent(), p.Agent(), id=id)
    store.apply("first", h.Flagged("Ada", score=0))
    store.apply("first", h.Reviewed("Ada", "My mistake.", score=80))
    store.apply("first", p.CONFIRM)  # The same agreement teaches nothing more.
    [bullet] = StoredPlaybook(store.ledger, "finance").bullets
    assert (bullet.text, bullet.helpful) == ("Read the lease.", 2)


def test_a_related_decision_is_shown_as_it_stands_now(store):
    run(store)
    start(store, "next", problem="Should we open a third office?")
    assert "LOCKED: Open it in Leeds" in store.brief("next").related[0].text
    store.apply("office", h.Flagged("Ada", ("The landlord is bankrupt.",)))
    assert "REQUIRES_HUMAN_VERIFICATION" in store.brief("next").related[0].text


@pytest.mark.parametrize("reply", JUNK)
def test_junk_ends_honestly(store, reply):
    junk = Junk(reply)
    assert run(store, p.Agent(), Junk(reply), Junk(reply), id="a").state == "UNRESOLVED"
    assert run(store, p.Agent(), junk, p.Agent(), id="b").state == "LOCKED"
    assert run(store, adversary=junk, id="c").state == "UNRESOLVED"
    assert run(store, partner=junk, id="d").state == "PROVISIONAL"
    assert run(store, validator=junk, id="e").state == "PROVISIONAL_LOCK"
    start(store, "f", disclosure=None)
    assert store.run("f", p.panel(junk, p.Agent(), p.Agent())).state == "UNRESOLVED"


def test_an_outage_is_no_verdict_and_the_run_resumes(store):
    first = p.Agent()
    with pytest.raises(ConnectionError):
        run(store, first, Junk(ConnectionError()), p.Agent())
    assert store.get("office").speaker == h.STRATEGY
    assert run(store, first, p.Agent(), p.Agent()).state == "LOCKED"
    assert len(first.briefs) == 1


def test_one_party_cannot_take_two_seats(store):
    agent, adversary = p.Agent(), p.Adversary()
    with pytest.raises(InputError, match="cannot be the validator"):
        run(store, p.Agent(), agent, p.Agent(), validator=agent)
    with pytest.raises(InputError, match="cannot be the validator"):
        run(store, adversary=adversary, validator=adversary)
    assert agent.briefs == []


def test_a_retry_counts_once_and_a_stale_verdict_not_at_all(store):
    seen = run(store, validator=None).step
    rejected = store.apply("office", p.REJECT, seen)
    assert store.apply("office", p.REJECT, seen) == rejected == start(store)
    assert store.run("office", p.panel(validator=None)).state == "PROVISIONAL_LOCK"
    with pytest.raises(ConflictError, match=f"answers step {seen}"):
        store.apply("office", p.CONFIRM, seen)
    with pytest.raises(ConflictError, match="is taken"):
        start(store, scope="Another.")


def test_of_rival_verdicts_one_counts(tmp_path):
    with Ledger(tmp_path / "l.db") as ledger:
        seen = run(Decisions(ledger), validator=None).step

    def validate(number):
        with Ledger(tmp_path / "l.db") as ledger:
            try:
                return Decisions(ledger).apply("office", replace(p.CONFIRM, by=f"v{number}"), seen)
            except ConflictError:
                return None

    with ThreadPoolExecutor(4) as pool:
        assert len(list(filter(None, pool.map(validate, range(4))))) == 1


def test_a_step_that_was_rolled_back_is_forgotten(store):
    run(store, validator=None)

    def confirm_and_fail():
        with store.ledger.transaction():
            store.apply("office", p.CONFIRM)
            assert store.list(h.State.LOCKED)
            raise KeyError

    with pytest.raises(KeyError):
        confirm_and_fail()
    assert store.get("office").state == "PROVISIONAL_LOCK"
    assert [(s.id, s.step) for s in store.list(h.State.PROVISIONAL_LOCK)] == [("office", 6)]


def test_an_entry_cannot_name_its_state_either(store):
    start(store)
    forged = {"version": 1, "event": p.attacked(), "state": "LOCKED", "reason": ""}
    store.ledger.append("hardening.attacked", "office", forged)
    with pytest.raises(LedgerError, match="not to LOCKED"):
        store.get("office")


def test_later_rules_do_not_rewrite_a_stored_decision(store, monkeypatch):
    decision = run(store)
    monkeypatch.setattr("dissensus.protocols.hardening.mesh.unmatched", lambda *_: ["all of it"])
    assert Decisions(store.ledger).get("office") == decision == h.load(h.save(decision))
    assert run(store, id="later").state == "REQUIRES_HUMAN_VERIFICATION"


def test_evidence_outlasts_a_slow_decision(store):
    start(store)
    later = store.ledger.clock() + timedelta(days=90)
    store.ledger.clock = lambda: later
    assert [entry.id for entry in store.brief("office").evidence] == ["books"]


def test_each_decision_has_its_own_evidence_beside_what_is_shared(store):
    start(store)
    lower = replace(p.EVIDENCE, figures=(h.Figure("revenue", 900_000, "USD"),))
    store.context.add(h.ContextEntry("evidence", "We should open a second office.", id="shared"))
    store.open(p.PROPOSAL, h.ROLES, evidence=[lower], id="next")
    store.open(p.PROPOSAL, h.ROLES, id="bare")
    assert [entry.id for entry in store.brief("bare").evidence] == ["shared"]
    states = [store.run(id, p.panel()).state for id in ("office", "next", "bare")]
    assert states == ["LOCKED", *["REQUIRES_HUMAN_VERIFICATION"] * 2]


def test_bad_ids(store):
    with pytest.raises(InputError, match="an id has"):
        start(store, "../office")
    with pytest.raises(NotFoundError):
        store.get("office")


def test_the_first_format_still_opens(store):
    for line in (Path(__file__).parent / "samples" / "decision-1.jsonl").read_bytes().splitlines():
        store.ledger.append(*msgspec.json.decode(line))
    assert store.get("tier").state == "LOCKED"
