"""What the driver adds to the models' own time: python -m benchmarks.model_driver

The replies are random words that fit each schema, from the tests' stand-ins for a model.
"""

import tempfile
import time
from pathlib import Path
from random import Random

from dissensus import agents
from tests.agents.scripted import Server, babbling, completion, filled

PROBLEM = "Should the clinic book its patients online?"
PLANS = [
    agents.Verify(PROBLEM, "m"),
    agents.Synthesis(PROBLEM, "m"),
    agents.Harden(PROBLEM, "m"),
    agents.Brainstorm(PROBLEM, "m"),
    agents.Brainstorm(PROBLEM, "m", groups=3),
]
BUDGET = agents.Budget(calls=5000)


def cpu(action, *arguments, **options):
    start = time.process_time()
    return action(*arguments, **options), 1e3 * (time.process_time() - start)


def slow_reply(body):
    time.sleep(1)
    return completion(filled(body["response_format"]["json_schema"]["schema"], Random(0)))


def main(folder):
    for number, plan in enumerate(PLANS):
        agents.run(plan, babbling(), budget=BUDGET)  # Loads what loads on first use.
        record = folder / f"{number}.jsonl"
        ended, live = cpu(agents.run, plan, babbling(), record=record, budget=BUDGET)
        _, replayed = cpu(agents.replay, record)
        calls = ended.usage.calls
        print(
            f"{type(plan).__name__}: {calls} calls, {live / calls:.1f} ms of CPU each; "
            f"{record.stat().st_size / 1e3:.0f} kB, replayed in {replayed:.0f} ms"
        )
    with Server() as server, agents.Endpoint(server.url) as endpoint:
        server.responses = [slow_reply]
        for concurrency in (1, 5):
            start = time.perf_counter()
            agents.run(PLANS[0], endpoint, budget=agents.Budget(concurrency=concurrency))
            print(f"Five 1 s replies, {concurrency} at once: {time.perf_counter() - start:.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
