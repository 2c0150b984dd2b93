"""What the hardening protocol itself costs in CPU time, with agents that answer at once.

python -m benchmarks.hardening
"""

import functools
import itertools
import random
import resource
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import msgspec

from dissensus.protocols import hardening as h
from dissensus.protocols.hardening.figures import unmatched
from dissensus.protocols.hardening.screening import screen
from dissensus.sandbox import Sandbox
from dissensus.store.decisions import Decisions
from dissensus.store.ledger import Ledger

RECORDING = Path(__file__).parent.parent / "examples" / "enterprise-tier.toml"
DECISIONS = 200


def cpu_time():
    """Of this process and its children. It leaves out the disk's wait for each commit."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def show(name, work, repeat=5):
    best = min(timeit.repeat(work, timer=cpu_time, number=1, repeat=repeat))
    print(f"{name:<58}{best * 1e3:9.2f} ms")


def lock(store, recording):
    proposal, roles, evidence = recording.proposal, recording.roles, recording.evidence
    decision = store.open(proposal, roles, evidence=evidence, recording=recording.note)
    packet = store.run(decision.id, recording.panel()).packet
    echo = f"{packet.render()}\n[{packet.route}] [{packet.payload_id}] CONFIRMED"
    store.apply(decision.id, h.Echoed(echo))
    decision = store.apply(decision.id, h.Validated("auditor", h.Validation("CONFIRM", "Sound.")))
    assert decision.state == "LOCKED"
    return decision


def decisions(path):
    recording = h.Recording.from_dict(msgspec.toml.decode(RECORDING.read_bytes()))
    with Ledger(path) as ledger:
        store = Decisions(ledger)
        show("the recording, from proposal to lock, on disk", lambda: lock(store, recording))
        with ledger.transaction():
            decision = [lock(store, recording) for _ in range(DECISIONS)][-1]
        show(f"the same, after {DECISIONS} others", lambda: lock(store, recording))
        events = [step.event for step in decision.history]
        show(
            "its 10 steps in the machine alone",
            lambda: functools.reduce(h.advance, events, None),
        )
        show("reading it back from the ledger", lambda: Decisions(ledger).get(decision.id))
        show(f"listing {DECISIONS} decisions, first time", lambda: Decisions(ledger).list())
        show("listing them again", store.list)
    command = [sys.executable, "-m", "dissensus", "harden", "show", decision.id, "--ledger", path]
    show("dissensus harden show, whole process", lambda: subprocess.check_output(command))


def figures(count):
    rng = random.Random(0)
    values = [rng.randrange(10**5, 10**8) for _ in range(count)]
    found = tuple(h.Figure(f"cash in week {n}", value, "USD") for n, value in enumerate(values))
    evidence = [h.ContextEntry("evidence", "The forecast.", figures=found)]
    claim = f"Cash falls to ${values[-1] / 1e6:.3f}M, and later to $12."
    assert unmatched(claim, evidence) == ["$12"]
    show(f"a claim against {count:,} figures", lambda: unmatched(claim, evidence))
    fresh = ([msgspec.structs.replace(evidence[0], id=str(n))] for n in itertools.count())
    show("  the first time that they are cited", lambda: unmatched(claim, next(fresh)), repeat=2)


def sandbox():
    def run():
        assert screen("```python\nprint(6 * 7)\n```", Sandbox()).passed

    show("trying a line of code in the sandbox", run)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        decisions(Path(folder) / "decisions.db")
    figures(100)
    figures(1000)
    sandbox()
