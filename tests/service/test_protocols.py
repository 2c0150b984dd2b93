from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest

from dissensus.protocols import synthesis
from dissensus.protocols.resonance import Reply
from dissensus.store.accounts import read_economy
from dissensus.store.ledger import Ledger
from tests.protocols.resonance import agents
from tests.service.conftest import refusal
from tests.service.drivers import RECORDING, ROLES, ok, send, step, to_selah, to_validation

CONFIRM = {"verdict": "CONFIRM", "reason": "The figures hold."}


def test_a_synthesis_ends_as_it_does_in_python_and_pays_once(serve, tmp_path):
    client = serve(f"--ledger={tmp_path}/ledger.db")
    opening = {"task": "Pick a heading", "center": [1, 0, 0], "proposal": [1, 0.7, 0]}
    assert client.put("/v1/synthesis/a", json=opening | {"roles": ROLES}).status_code == 422
    for agent in [*ROLES.values()] * 2:
        ok(client.put(f"/v1/grants/{agent}", json={"agent": agent, "amount": 1000}))
    view = ok(client.put("/v1/synthesis/a", json=opening))
    local = synthesis.SynthesisSession("t", synthesis.Constitution([1, 0, 0]), [1, 0.7, 0])
    while not view["result"]:
        need = view["request"]["need"]
        position = {"opposition": [1, -0.6, 0], "synthesis": [1, 0.1, 0]}[need]
        view, again = (ok(send(client, "a", view, need, position=position)) for _ in range(2))
        assert again == view
        local.send(getattr(synthesis, need.title())(position))
    assert view["result"]["outcome"] == local.result.outcome == "converged"
    assert view["result"]["consensus"] == local.result.consensus.vector.tolist()
    assert view["entropy"] == [held.entropy for held in local.state.rounds]
    with Ledger(tmp_path / "ledger.db") as ledger:
        assert read_economy(ledger).granted == 3000
        assert ledger.counts()["economy.settled"] == 1
    assert str(tmp_path) not in client.get("/v1/synthesis/b").text


def test_of_witnesses_who_race_one_decides(client):
    view = to_selah(client, "race")

    def decide(witness):
        decision = {"witness": witness, "action": "accept_proposer", "reason": "It is sound."}
        return send(client, "race", view, "decision", **decision).status_code

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(decide, "abcdef")) == [200] + [409] * 5
    assert "race" not in ok(client.get("/v1/waiting"))["synthesis"]


def test_a_brainstorm_ends_as_it_does_in_python(client):
    local = agents.start(rounds=9)
    view = ok(client.put("/v1/brainstorms/b", json={"problem": agents.PROBLEM, "rounds": 9}))
    while requests := local.requests():
        assert [r["prompt"] for r in view["requests"]] == [r.prompt() for r in requests]
        reply = {"to": requests[0].id, **agents.fresh(requests[0])}
        local.submit(Reply(**reply))
        view = ok(client.post("/v1/brainstorms/b/replies", json=reply))
    assert view["result"] == msgspec.json.decode(msgspec.json.encode(local.result))
    assert ok(client.post("/v1/brainstorms/b/replies", json=reply)) == view
    assert client.post("/v1/brainstorms/b/replies", json=reply | {"text": "No."}).status_code == 409
    assert client.put("/v1/brainstorms/b", json={"problem": "Another"}).status_code == 409


def test_a_decision_locks_only_on_an_outsiders_word(client):
    view = to_validation(client, "tier")
    assert (view["state"], view["needs"]) == ("PROVISIONAL_LOCK", "validation")
    assert len(ok(client.post("/v1/decisions/tier/brief"))["turns"]) == 3
    insider = step(client, "tier", view, "validated", by="Finance", validation=CONFIRM)
    assert insider.status_code == 422
    for by, status in ("auditor", 200), ("auditor", 200), ("another", 409):
        response = step(client, "tier", view, "validated", by=by, validation=CONFIRM)
        assert response.status_code == status
    assert ok(client.get("/v1/decisions/tier/outcome"))["state"] == "LOCKED"


def test_a_weak_proposal_can_be_reframed(client):
    view = ok(client.put("/v1/decisions/weak", json={"proposal": RECORDING["proposal"]}))
    attack = RECORDING["attack"] | {"score": 10}
    view = ok(step(client, "weak", view, "attacked", by="adversary", attack=attack))
    assert view["needs"] == "reframing"
    proposal = RECORDING["proposal"] | {"problem": "Should we invest $1M in a pilot?"}
    assert ok(step(client, "weak", view, "reframed", proposal=proposal))["needs"] == "attack"


def test_acknowledged_decisions_survive_a_kill(serve):
    client = serve()
    waiting, provisional = to_selah(client, "s"), to_validation(client, "d")
    to_selah(client, "left")
    decision = {"witness": "w", "action": "amend", "reason": "Safer.", "position": "Try a month."}
    decided = ok(send(client, "s", waiting, "decision", **decision))
    locked = ok(step(client, "d", provisional, "validated", by="w", validation=CONFIRM))
    client.process.kill()
    client.process.wait()

    client = serve()
    assert ok(client.get("/v1/waiting")) == {"synthesis": ["left"], "decisions": []}
    assert ok(client.get("/v1/decisions/d")) == locked
    assert ok(client.get("/v1/synthesis/s")) == decided
    assert ok(send(client, "s", waiting, "decision", **decision)) == decided
    assert decided["result"]["consensus"] == "Try a month."


@pytest.mark.parametrize("kind", ["synthesis", "brainstorms", "decisions"])
def test_an_unknown_name_is_404(client, kind):
    status, detail = refusal(client.get(f"/v1/{kind}/nobody"))
    assert status == 404
    assert "'nobody'" in detail
