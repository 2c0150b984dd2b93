"""How the synthesis thresholds treat a real model's debates.

    python benchmarks/model_debates.py FOLDER --model NAME --base-url URL   # Records them.
    python benchmarks/model_debates.py FOLDER [--encoder NAME]              # Judges them.

The debates are recorded with thresholds that stop nothing, so that any others can be tried on the
same replies. An opposition that would have been sent back is taken as restated in the same words.
"""

import argparse
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace

import dissensus as ds
from dissensus import agents
from dissensus.agents.recording import Recording
from dissensus.agents.synthesis import PRINCIPLES
from dissensus.protocols import synthesis as loop
from dissensus.text.encoders import load_encoder

PROBLEMS = [
    "Should our town close its main street to cars?",
    "Should a small company move to a four-day week?",
    "Should schools ban phones in class?",
    "Should we rewrite our billing system or repair it?",
    "Should the library open on Sundays?",
    "Should a hospital let software read X-rays without a doctor?",
    "Should the city make its buses free?",
    "Should our shop raise its prices by ten percent?",
]
ROUNDS = 3  # The fewest in which a debate can converge.
OPEN = loop.Thresholds(cone=-1, realign=-1, stability=0, deadlock=2, hollow=1)


class Committed(agents.Endpoint):
    """A small model often declines to recommend, which ends a debate before a round is measured."""

    def complete(self, request):
        fields = {name: {"type": "string"} for name in request.schema["properties"]}
        return super().complete(replace(request, schema=request.schema | {"properties": fields}))


def record(folder, model, base_url):
    budget = agents.Budget(reply_tokens=200)

    def debate(number):
        plan = agents.Synthesis(PROBLEMS[number], model, rounds=ROUNDS, thresholds=OPEN)
        ended = agents.run(plan, endpoint, record=folder / f"{number:02}.jsonl", budget=budget)
        print(f"{plan.problem} {ended.result.status}; {ended.usage}", flush=True)

    with Committed(base_url, timeout=3600) as endpoint, ThreadPoolExecutor(4) as pool:
        list(pool.map(debate, range(len(PROBLEMS))))


def judged(recording, constitution, config):
    """The session that these replies make, as far as they take it."""
    session = loop.SynthesisSession(recording.task, constitution, config=config)
    for step in recording.run.steps:
        event = msgspec.json.decode(step, type=dict[str, loop.Event])["event"]
        if not session.request.agent:
            break
        session.send(event)
        if session.request.restate and isinstance(event, loop.Opposition):
            session.send(event)
    return session


def judge(folder, encoder):
    recordings = [Recording.load(path) for path in sorted(folder.glob("*.jsonl"))]
    constitution = loop.Constitution.from_principles(PRINCIPLES, encoder)
    print(f"{len(recordings)} debates; {constitution.encoder_name}: {constitution.thresholds}")
    for name, thresholds in [("encoder's", constitution.thresholds), ("vector", loop.Thresholds())]:
        config = loop.Config(max_rounds=ROUNDS, thresholds=thresholds)
        sessions = [judged(recording, constitution, config) for recording in recordings]
        ends = Counter(
            str(s.result.outcome if s.result else s.state.selah and s.state.selah.cause)
            for s in sessions
        )
        rounds = [held for session in sessions for held in session.state.rounds]
        turned = sum(held.projected for held in rounds)
        print(f"  with the {name} thresholds: {dict(ends)}; {turned} of {len(rounds)} restated")

    whole = [
        judged(r, constitution, loop.Config(max_rounds=ROUNDS, thresholds=OPEN)) for r in recordings
    ]
    embed = encoder.encode if encoder else ds.encode
    rounds = [held for session in whole for held in session.state.rounds]
    oppositions = embed([held.opposition for held in rounds])
    for name, values in [
        ("entropy", [held.entropy for held in rounds]),
        ("shift", [held.shift for held in rounds]),
        ("opposition to centre", ds.cosine(oppositions, constitution.center)),
    ]:
        spread = np.percentile(values, [5, 50, 95, 100]).round(3)
        print(f"  {name} in {len(rounds)} rounds, at 5%, 50%, 95% and most: {spread}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    for option in ("--model", "--base-url", "--encoder"):
        parser.add_argument(option)
    given = parser.parse_args()
    if given.model:
        record(given.folder, given.model, given.base_url)
    judge(given.folder, given.encoder and load_encoder(given.encoder))
