"""A batch of sessions in, a row of results for each out."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from operator import attrgetter
from typing import Any

import msgspec
import pyarrow as pa

from dissensus.analysis import agreement, resonance, stuck
from dissensus.errors import InputError
from dissensus.kernels.arrays import as_length
from dissensus.logs import Entry, Layout
from dissensus.monitor import detector
from dissensus.monitor.profiles import ProfileLike, checked_profile
from dissensus.sessions import Session
from dissensus.text.encoders import Encoder, encoder_name

# Columns with an entry per session, and why the sessions at some indexes cannot be judged.
Findings = tuple[dict[str, pa.Array], dict[int, str]]
_speaker = attrgetter("speaker")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Everything but the input that a run depends on."""

    layout: Layout = field(default_factory=Layout)
    encoder: Encoder | None = None
    profile: ProfileLike | None = None
    nli: Any = None
    threads: int | None = None
    protocol: str | None = None

    def __post_init__(self) -> None:
        if self.protocol not in (None, *PROTOCOLS):
            raise InputError(f"protocol must be {' or '.join(PROTOCOLS)}, not {self.protocol!r}")
        if self.threads is not None:
            as_length("threads", self.threads)
        # Loaded here, so that a bad one fails before any work and workers need no copy of its file.
        object.__setattr__(self, "profile", checked_profile(self.profile, self.encoder))

    def fingerprint(self) -> dict[str, Any]:
        """What the rows depend on. Threads do not count."""
        flags = {name: value for name, value in asdict(self.layout).items() if name != "label"}
        flags["encoder"] = encoder_name(self.encoder)
        flags["profile"] = msgspec.to_builtins(self.profile)
        flags["nli"] = self.nli or None
        flags["protocol"] = self.protocol
        return {f"--{name} flag": value for name, value in flags.items()}

    @property
    def schema(self) -> pa.Schema:
        return pa.schema([*SCHEMA, *PROTOCOLS[self.protocol][0]]) if self.protocol else SCHEMA


# Each analysis: its columns, and how to call it.
Analysis = tuple[list[pa.Field], Callable[[Sequence[Session], Settings], Findings]]
ANALYSES: list[Analysis] = [
    (
        stuck.FIELDS,
        lambda sessions, s: stuck.stuck_columns(
            sessions, encoder=s.encoder, profile=s.profile, threads=s.threads
        ),
    ),
    (
        agreement.FIELDS,
        lambda sessions, s: agreement.agreement_columns(sessions, nli=s.nli, threads=s.threads),
    ),
]
# These run only when they are asked for, and their columns follow those of SCHEMA.
PROTOCOLS: dict[str, Analysis] = {
    "resonance": (
        resonance.FIELDS,
        lambda sessions, s: resonance.resonance_columns(sessions, threads=s.threads),
    ),
}

SCHEMA = pa.schema(
    [
        pa.field("session_id", pa.string()),
        pa.field("source", pa.string()),
        pa.field("turns", pa.int32()),
        pa.field("speakers", pa.int32()),
        pa.field("status", pa.string()),
        pa.field("error", pa.string()),
        *(column for columns, _ in ANALYSES for column in columns),
    ]
)


def result_rows(entries: Sequence[Entry], settings: Settings) -> pa.RecordBatch:
    errors = [entry.error or entry.hint for entry in entries]
    statuses = [
        "error" if entry.error else "ok" if has_content(entry.session) else "no_content"
        for entry in entries
    ]
    judged = [row for row, status in enumerate(statuses) if status == "ok"]
    sessions: Sequence[Session] = [entries[row].session for row in judged]
    analyses = ANALYSES
    if settings.protocol:
        analyses = [*ANALYSES, PROTOCOLS[settings.protocol]]
        sessions = detector.embedded(sessions, settings.encoder)  # Once, for all that need it.

    columns: dict[str, Any] = {}
    for _, analyse in analyses:
        found, problems = analyse(sessions, settings)
        columns |= found
        for index, problem in problems.items():
            row = judged[index]
            if statuses[row] == "ok":
                statuses[row], errors[row] = "error", f"{entries[row].source}: {problem}"

    if statuses.count("ok") < len(entries):  # Every verdict is null unless the row is ok.
        places = {row: index for index, row in enumerate(judged) if statuses[row] == "ok"}
        indexes = pa.array(map(places.get, range(len(entries))), pa.int32())
        columns = {name: column.take(indexes) for name, column in columns.items()}

    turns = [None if entry.error else entry.session.turns for entry in entries]
    columns |= {
        "session_id": [entry.session.id for entry in entries],
        "source": [entry.source for entry in entries],
        "turns": [None if t is None else len(t) for t in turns],
        "speakers": [None if t is None else len(set(map(_speaker, t))) for t in turns],
        "status": statuses,
        "error": errors,
    }
    return pa.RecordBatch.from_pydict(columns, settings.schema)


def has_content(session: Session) -> bool:
    for turn in session.turns:
        if turn.kind != "prompt" and (
            turn.embedding is not None or (turn.text and not turn.text.isspace())
        ):
            return True
    return False
