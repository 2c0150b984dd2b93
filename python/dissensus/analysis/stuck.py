"""The columns of `evaluate` that say whether a session got stuck."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from dissensus import _core
from dissensus.monitor import detector
from dissensus.monitor.alarms import read_alarm
from dissensus.monitor.profiles import ProfileLike, checked_profile
from dissensus.sessions import Session
from dissensus.text.encoders import Encoder

_ALARM_FIELDS = [
    pa.field("stuck_at", pa.int32()),
    pa.field("stuck_kind", pa.string()),
    pa.field("reason", pa.string()),
    pa.field("recovered_at", pa.int32()),
    pa.field("wasted_turns", pa.int32()),
    pa.field("wasted_chars", pa.int64()),
]
FIELDS = [
    pa.field("stuck", pa.bool_()),
    pa.field("stuck_score", pa.float32()),
    *_ALARM_FIELDS,
    pa.field("turn_scores", pa.list_(pa.float32())),
    pa.field("turn_novelty", pa.list_(pa.float32())),
    pa.field("turn_repeats", pa.list_(pa.int32())),
    pa.field("symbols", pa.list_(pa.int32())),
    pa.field("lz", pa.list_(pa.int32())),
]


def stuck_columns(
    sessions: Sequence[Session],
    *,
    encoder: Encoder | None = None,
    profile: ProfileLike | None = None,
    threads: int | None = None,
) -> tuple[dict[str, pa.Array], dict[int, str]]:
    """The columns of `FIELDS`, and why the sessions at some indexes cannot be judged."""
    settings = detector.settings(checked_profile(profile, encoder), encoder)
    arrays, alarms, errors = _core.follow_sessions(
        detector.embedded(sessions, encoder), detector.lexicon(), settings, threads
    )
    stuck = np.zeros(len(sessions), bool)
    stuck[list(alarms)] = True
    columns = {"stuck": pa.array(stuck), "stuck_score": pa.array(arrays["peaks"])}

    # Few sessions are stuck, so their values are gathered first and then spread among nulls.
    rows = []
    for raw, recovered in alarms.values():
        a = read_alarm(raw)
        recovered_at = None if recovered < 0 else recovered
        rows.append((a.turn, a.kind, a.reason, recovered_at, a.wasted_turns, a.wasted_chars))
    places = pa.array(np.cumsum(stuck) - 1, mask=~stuck)
    for index, field in enumerate(_ALARM_FIELDS):
        columns[field.name] = pa.array([row[index] for row in rows], field.type).take(places)

    offsets = pa.array(arrays["offsets"], pa.int32())
    for name, values in {
        "turn_scores": pa.array(arrays["scores"]),
        "turn_novelty": pa.array(arrays["novelty"]),
        "turn_repeats": pa.array(arrays["repeats"], mask=arrays["repeats"] < 0),
        "symbols": pa.array(arrays["symbols"]),
        "lz": pa.array(arrays["lz"]),
    }.items():
        columns[name] = pa.ListArray.from_arrays(offsets, values)
    return columns, errors
