"""The one workload that is not synthetic, and so is not shipped with `dissensus bench`."""

import json
from pathlib import Path

from dissensus.bench.workloads import Workload

SESSIONS = Path(__file__).parent.parent.parent / "shared" / "data" / "stuck.jsonl"


def real_turns():
    with SESSIONS.open("rb") as lines:
        return ([turn["text"] for line in lines for turn in json.loads(line)["turns"]],)


REAL_TURNS = Workload("encode", "real turns", real_turns, {"scikit-learn": 25})
