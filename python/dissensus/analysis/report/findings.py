"""What can be found of a session, and how often each thing was found in a run."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Masks = dict[str, NDArray[np.bool_]]


class Finding(NamedTuple):
    label: str
    column: str
    value: str | bool
    share: int  # Its weight when the page has too little room for all sessions.


# The gravest first. A session may have several; the first of them decides its place on the page.
FINDINGS = {
    "error": Finding("Unreadable", "status", "error", 2),
    "no_content": Finding("Empty", "status", "no_content", 2),
    "stuck": Finding("Stuck", "stuck", True, 8),
    "scattered": Finding("Groupthink", "scattered", True, 8),
    "deadlocked": Finding("Deadlocked", "debate", "deadlocked", 2),
    "unknown": Finding("No verified answer", "verdict", "unknown", 2),
    "verified": Finding("Verified", "verdict", "verified", 1),
    "no_alarm": Finding("No alarm", "stuck", False, 1),
}
UNJUDGED = ("error", "no_content")


def find(rows: pa.RecordBatch) -> Masks:
    """For each finding, the rows that have it. A protocol's column may be absent."""
    import pyarrow.compute as pc

    return {
        name: np.asarray(pc.equal(rows[finding.column], finding.value).fill_null(False))
        for name, finding in FINDINGS.items()
        if finding.column in rows.schema.names
    }


def numbers(rows: pa.RecordBatch, column: str, missing: float = 0) -> NDArray[Any]:
    return np.asarray(rows[column].fill_null(missing))


class Census:
    """Totals over every session of a run, whether or not the page lists it."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.loops: Counter[str] = Counter()

    def add(self, rows: pa.RecordBatch, masks: Masks) -> None:
        self.counts.update({name: int(mask.sum()) for name, mask in masks.items()})
        self.counts.update({c: int(numbers(rows, c).sum()) for c in ("turns", "wasted_turns")})
        self.counts.update(sessions=len(rows), yielded=int((numbers(rows, "conformed") > 0).sum()))
        if "scattered" in masks:
            self.counts.update(governed=len(rows) - rows["scattered"].null_count)
        self.loops.update(rows["stuck_kind"].drop_null().to_pylist())
