"""The published vectors of CHP v1.0, through the adapter that its runner would start."""

import json
import subprocess
import sys
from pathlib import Path

ADAPTER = Path(__file__).parents[2] / "chp_adapter.py"


def cases(folder):
    """(op, args, expected) for every vector. A section that is not known here is an error."""

    def read(name):
        sections = json.loads((folder / f"{name}.json").read_text())
        return {key: value for key, value in sections.items() if key not in ("spec", "note")}

    assert len(list(folder.iterdir())) == 3
    [vectors] = read("canonicalization").values()
    for vector in vectors:
        yield "canonical_json", {"payload": vector["input"]}, vector["canonical"]
        yield "content_hash", {"payload": vector["input"]}, vector["sha256"]

    chain, final = read("audit-ledger").values()
    assert [link["prev_sig"] for link in chain] + [final] == ["", *(c["sig"] for c in chain)]
    for link in chain:
        yield "chain_hash", {"prev_sig": link["prev_sig"], "entry": link["entry"]}, link["sig"]

    profile = read("profile-a-deliberation")
    for vector in profile.pop("foundation_floors"):
        yield "foundation_floor", {"domain": vector["domain"]}, vector["floor"]
    sent = profile.pop("payload_envelope")
    rendered, tag = sent["rendered"], {key: sent[key] for key in ("route", "payload_id")}
    tampered = rendered.replace("END_PAYLOAD [RX] [AB12CD]", "END_PAYLOAD [RX] [ZZ99ZZ]")
    yield "validate_payload_envelope", {"rendered": rendered}, sent["valid"]
    yield "validate_payload_envelope", {"rendered": tampered}, sent["tampered_footer_valid"]
    for id, expected in [("AB12CD", "echo_confirmed"), ("ZZ99ZZ", "echo_wrong_id")]:
        yield "payload_echo_confirmed", {**tag, "echo": f"[RX] [{id}] CONFIRMED"}, sent[expected]
    for section, vectors in profile.items():
        for vector in vectors:
            args = {key: vector[key] for key in vector.keys() - {"name", "expected"}}
            op = "next_round" if section == "round_progression" else section
            yield op, args.get("input", args), vector["expected"]


def ask(requests):
    lines = "".join(f"{json.dumps(request)}\n" for request in requests)
    output = subprocess.check_output([sys.executable, ADAPTER], input=lines, text=True)
    return [json.loads(line) for line in output.splitlines()]


def test_every_vector_passes(shared_data):
    vectors = list(cases(shared_data / "chp"))
    answers = ask({"op": op, "args": args} for op, args, _ in vectors)
    assert answers == [{"ok": True, "result": expected} for *_, expected in vectors]
    assert len(vectors) == 55


def test_a_bad_request_gets_an_error_and_the_next_an_answer():
    bad, good = ask(
        [{"op": "lock", "args": {}}, {"op": "foundation_floor", "args": {"domain": ""}}]
    )
    assert (bad["ok"], good) == (False, {"ok": True, "result": 70})
