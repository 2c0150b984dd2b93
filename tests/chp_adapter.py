"""Answers the CHP v1.0 conformance runner: a line of {"op", "args"} in, a line of JSON out."""

import json
import sys

import msgspec

from dissensus import canonical
from dissensus.protocols.hardening import packets, rules

OPS = {
    "canonical_json": lambda payload: canonical.canonical_json(payload).decode(),
    "content_hash": lambda payload: canonical.content_hash(payload),
    "chain_hash": canonical.chain_hash,
    "r0_gate": rules.r0_gate,
    "foundation_floor": rules.foundation_floor,
    "foundation_verdict": rules.foundation_verdict,
    "phase_gate": rules.phase_gate,
    "next_round": lambda phase, round: rules.next_round(phase, round)._asdict(),
    "model_parity": rules.model_parity,
    "accuracy_guard": lambda state=None, **findings: rules.accuracy_guard(**findings),
    "validate_payload_envelope": packets.validate_payload_envelope,
    "payload_echo_confirmed": packets.payload_echo_confirmed,
}


def answer(line):
    try:
        request = json.loads(line)
        return {"ok": True, "result": msgspec.to_builtins(OPS[request["op"]](**request["args"]))}
    except (KeyError, TypeError, ValueError) as error:
        return {"ok": False, "error": f"{type(error).__name__}: {error}"}


if __name__ == "__main__":
    for line in filter(bytes.strip, sys.stdin.buffer):
        print(json.dumps(answer(line)), flush=True)
