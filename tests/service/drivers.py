"""Clients that take sessions to where a person is needed."""

import tomllib

from tests.conftest import ROOT

RECORDING = tomllib.loads((ROOT / "examples" / "enterprise-tier.toml").read_text())
PRINCIPLES = ["Do not put patients at risk.", "Spend the budget where it helps most patients."]
ROLES = {"proposer": "planner", "opposer": "critic", "synthesizer": "editor"}


def ok(response):
    assert response.is_success, response.text
    return response.json()


def send(client, name, view, type, **fields):
    body = {"turn": view["request"]["turn"], "event": {"type": type, **fields}}
    return client.post(f"/v1/synthesis/{name}/events", json=body)


def to_selah(client, name, text=None):
    """One round of text, after which the synthesizer declines. `text` replaces all that is said."""
    opening = {
        "task": text or "Should the clinic open on Sundays?",
        "principles": PRINCIPLES,
        "proposal": text or "Open on Sundays, since that helps most patients who work.",
        "roles": ROLES,
        "importance": 0,
        "owner": "the owner",
        "topic": text,
        "config": {"thresholds": {"cone": -1, "deadlock": 1.6, "hollow": 1}},
    }
    view = ok(client.put(f"/v1/synthesis/{name}", json=opening))
    for type, field, said in [
        ("opposition", "position", "Tired nurses put patients at risk. Spend the budget on staff."),
        ("synthesis", "position", "Open on Sunday mornings, and spend the budget on more nurses."),
        ("opposition", "position", "The budget cannot pay for more nurses this year."),
        ("decline", "reason", "The two budgets cannot both be right."),
    ]:
        view = ok(send(client, name, view, type, **{field: text or said}))
    assert view["request"]["need"] == "witness"
    return view


def to_deadlock(client, name):
    """Vectors that differ more with each round."""
    opening = {"task": "Pick a heading", "center": [1, 0, 0], "proposal": [1, 0.8, 0]}
    view = ok(client.put(f"/v1/synthesis/{name}", json=opening | {"roles": ROLES, "importance": 0}))
    for opposition, synthesis in ([1, -0.5, 0], [1, 0.5, 0]), ([1, -1.2, 0], [0.1, 0, 1]):
        view = ok(send(client, name, view, "opposition", position=opposition))
        view = ok(send(client, name, view, "synthesis", position=synthesis))
    assert view["request"]["selah"]["cause"] == "deadlock"
    return view


def step(client, name, view, type, **fields):
    body = {"step": view["step"], "event": {"type": type, **fields}}
    return client.post(f"/v1/decisions/{name}/events", json=body)


def to_validation(client, name, problem=None, **findings):
    proposal = RECORDING["proposal"] | ({"problem": problem} if problem else {})
    opening = {"proposal": proposal, "evidence": RECORDING["evidence"]}
    view = ok(client.put(f"/v1/decisions/{name}", json=opening))
    attack = RECORDING["attack"] | findings
    view = ok(step(client, name, view, "attacked", by="adversary", attack=attack))
    for turn in RECORDING["turns"]:
        view = ok(step(client, name, view, "contributed", **turn))
    tag = view["packet"].splitlines()[0].removeprefix("BEGIN_PAYLOAD ")
    return ok(step(client, name, view, "echoed", reply=f"{view['packet']}\n{tag} CONFIRMED"))
