import msgspec
import pytest
from msgspec.structs import asdict, replace

import dissensus as ds
from dissensus.agents import Harden, recorded_plan, replay, run
from dissensus.protocols import hardening as h
from dissensus.store.decisions import Decisions
from tests.agents.scripted import Scripted, babbling, crashing, quoted
from tests.protocols.hardening import parties

PLAN = Harden(
    model="m",
    models={"validator": "other"},
    evidence=[parties.EVIDENCE],
    **asdict(parties.PROPOSAL),
)


def seated(**changes):
    """Replies by the first field of their form."""

    def script(request):
        tag = quoted(request).get("packet", "").partition("\n")[0].removeprefix("BEGIN_PAYLOAD ")
        replies = {
            "current_state": dict.fromkeys(request.schema["properties"], "As the problem says."),
            "reframe": parties.expansion(),
            "integrate": parties.compression("Open it in Leeds."),
            "attacks": {"attacks": ["It may not."], "score": 80},
            "text": {"text": f"{quoted(request).get('packet')}\n{tag} CONFIRMED"},
            "verdict": parties.CONFIRM.validation,
        }
        return msgspec.to_builtins((replies | changes)[next(iter(request.schema["properties"]))])

    return Scripted(script)


def test_a_decision_is_locked_by_a_separate_validator(record, ledger):
    client = seated()
    ended = run(PLAN, client, record=record, ledger=ledger)
    assert (ended.result.status, ended.result.claim) == ("LOCKED", "Open it in Leeds")
    assert [request.role for request in client.requests] == [
        "adversary",
        *["finance"] * 2,
        *["strategy"] * 2,
        *["compliance"] * 2,
        "adversary",
        "validator",
    ]
    assert "attacks (list of string, exactly 1)" in client.requests[0].system
    assert ended.usage.calls_by_model == {"m": 8, "other": 1}
    assert quoted(client.requests[1])["evidence"][0]["figures"][0]["value"] == "1465000"
    assert quoted(client.requests[3])["latest_turns"][0]["claims"][0]["id"].startswith("finance/")
    assert not any("Leeds" in request.system for request in client.requests)
    assert Decisions(ledger).get(ended.id).state == h.State.LOCKED
    assert replay(record).result == ended.result
    assert ds.evaluate([record])["claim"].to_pylist() == [ended.result.claim]


@pytest.mark.parametrize(
    ("changes", "status"),
    [
        ({"reframe": "Let me think."}, "UNRESOLVED"),
        ({"integrate": {"state": "LOCKED"}}, "UNRESOLVED"),
        ({"attacks": {"attacks": ["One.", "Too many."], "score": 80}}, "UNRESOLVED"),
        ({"attacks": {"attacks": ["It will not."], "score": 20}}, "REFRAME_REQUIRED"),
        ({"text": {"text": "[RX] [ABCDEF] CONFIRMED"}}, "PROVISIONAL"),
        ({"verdict": {"verdict": "LOCKED", "reason": "I say so."}}, "PROVISIONAL_LOCK"),
    ],
)
def test_bad_replies_never_lock(changes, status):
    assert run(PLAN, seated(**changes)).result.status == status


def test_resuming_asks_a_failed_party_again(record, ledger):
    run(PLAN, seated(verdict="Looks fine!"), record=record, ledger=ledger)
    client = seated()
    ended = run(recorded_plan(record), client, record=record, ledger=ledger)
    assert (ended.result.status, len(client.requests)) == ("LOCKED", 1)


def test_a_persons_review_is_taken_up_and_recorded(record, ledger):
    attack = {"attacks": ["It may not."], "score": 80, "blind_spots": ["Nobody read the lease."]}
    paused = run(PLAN, seated(attacks=attack), record=record, ledger=ledger).result
    assert (paused.needs, paused.findings) == ("review", attack["blind_spots"])
    Decisions(ledger).apply(paused.decision, h.Reviewed("counsel", "I read it.", (1,)))
    ended = run(PLAN, seated(), record=record, ledger=ledger)
    assert ended.result.status == "LOCKED"
    assert replay(record).result == ended.result


def test_a_model_drafts_only_what_the_gate_lacks(ledger):
    plan = replace(PLAN, scope="", stakes=" ")
    ended = run(plan, seated(), ledger=ledger)
    stored = Decisions(ledger).get(ended.id).proposal
    assert stored.scope == "Drafted by a model: As the problem says."
    assert stored.goal_state == PLAN.goal_state
    assert (ended.result.status, list(ended.result.drafted)) == ("LOCKED", ["scope", "stakes"])
    blank = dict.fromkeys(["current_state", "goal_state", "scope", "stakes"])
    halted = run(plan, seated(current_state=blank))
    assert (halted.result.status, halted.usage.calls) == ("HALT", 1)


def test_babble_that_fits_the_schemas_ends_unresolved(record):
    ended = run(replace(PLAN, disclosure=None), babbling(), record=record)
    assert ended.result.status == "UNRESOLVED"
    assert replay(record).result == ended.result


def test_a_far_weaker_adversary_is_refused_before_any_call():
    plan = replace(PLAN, models={"adversary": "tiny"}, tiers={"m": "frontier", "tiny": "small"})
    with pytest.raises(ds.InputError, match="cannot attack"):
        run(plan, Scripted(None))


def test_a_crash_anywhere_costs_no_call(record, ledger, monkeypatch):
    client = seated()
    ended = crashing(monkeypatch, lambda: run(PLAN, client, record=record, ledger=ledger))
    assert (ended.result.status, len(client.requests)) == ("LOCKED", 9)
    assert replay(record).result == ended.result
