"""Aletheia: each verdict, what later became of it, and what agreement has been worth so far."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from statistics import fmean
from typing import Literal, get_args

import msgspec
from msgspec.structs import asdict, replace

from dissensus.errors import ConflictError, InputError, NotFoundError
from dissensus.protocols.verification import Verdict
from dissensus.rates import Rate
from dissensus.store.ledger import Entry, Ledger

Outcome = Literal["confirmed", "disconfirmed", "superseded"]

_VERDICT, _RESOLVED, _GAP = "aletheia.verdict", "aletheia.resolved", "aletheia.gap"


class _Stated(msgspec.Struct, frozen=True, kw_only=True):
    question: str | None
    verified: bool
    claim: str | None
    agreeing: int
    paths: int
    quorum: int
    confidence: float | None
    sovereign_gap: float | None
    reason: str
    complete: bool


class Record(_Stated, frozen=True, kw_only=True):
    """`claim` is the largest group's even if it was not verified, and is what `correct` judges.

    A later verdict may supersede this one. `correct` then stands, so no mistake can be hidden.
    """

    id: str
    time: datetime
    status: Literal["open"] | Outcome = "open"
    correct: bool | None = None
    finding: str | None = None
    successor: str | None = None


class _Resolution(msgspec.Struct, frozen=True):
    outcome: Outcome
    finding: str | None
    successor: str | None


class Level(msgspec.Struct, frozen=True):
    """The verdicts in which `agreeing` of `paths` agreed.

    `correct` counts those that were checked, and is None until one is. `confidence` is the mean
    that the checked ones stated.
    """

    agreeing: int
    paths: int
    verified: bool
    recorded: int
    open: int
    superseded: int
    correct: Rate | None
    confidence: float | None


class Aletheia:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def record(
        self,
        verdict: Verdict,
        question: str | None = None,
        *,
        key: str | None = None,
        complete: bool = True,
    ) -> Record:
        """Keep a verdict. With a `key`, a retry counts once.

        One that is not `complete`, because its paths were stopped early, stays out of calibration.
        """
        leaders = verdict.groups[0] if verdict.groups else []
        stated = _Stated(
            question=question,
            verified=verdict.verified,
            claim=verdict.claims[leaders[0]] if leaders else None,
            agreeing=len(leaders),
            paths=len(verdict.claims),
            quorum=verdict.quorum,
            confidence=verdict.confidence,
            sovereign_gap=verdict.sovereign_gap,
            reason=verdict.reason,
            complete=complete,
        )
        entry = self._append(_VERDICT, "verdict", stated, key)
        if entry.read(_Stated) != stated:
            raise ConflictError(f"the key {key!r} belongs to {entry.subject}, a different verdict")
        return self[entry.subject]

    def resolve(
        self, id: str, outcome: Outcome, *, finding: str | None = None, successor: str | None = None
    ) -> Record:
        """Say what became of a verdict's claim. A later call corrects an earlier one."""
        if outcome not in get_args(Outcome):
            raise InputError(f"outcome must be one of {', '.join(get_args(Outcome))}: {outcome!r}")
        if outcome == "disconfirmed" and not (finding or "").strip():
            raise InputError(f"to disconfirm {id}, give the finding: what turned out to be true")
        if (outcome == "superseded") != (successor is not None):
            raise InputError("a verdict has a successor if it is superseded, and only then")
        resolution = _Resolution(outcome, finding, successor)
        with self._ledger.transaction():
            record = self[id]
            if record.claim is None and outcome != "superseded":
                raise InputError(f"{id} has no claim to judge: {record.reason}")
            heir = successor
            while heir is not None:
                if heir == id:
                    raise InputError(f"{id} cannot be superseded by itself or by what it replaced")
                heir = self[heir].successor
            if (resolved := _resolved(record, resolution)) != record:
                self._ledger.append(_RESOLVED, id, resolution)
        return resolved

    def log_gap(self, description: str, severity: str) -> Entry:
        """Note a gap between confidence and knowledge that no verdict shows."""
        if not description.strip() or not severity.strip():
            raise InputError("a gap needs a description and a severity")
        return self._append(_GAP, "gap", {"description": description, "severity": severity}, None)

    def __getitem__(self, id: str) -> Record:
        if records := _records(self._ledger.entries(str(id), "aletheia")):
            return records[0]
        raise NotFoundError(f"{self._ledger.path} has no verdict {id!r}; ids look like verdict-12")

    def records(self) -> list[Record]:
        return _records(self._ledger.entries(event="aletheia"))

    def calibration(self) -> list[Level]:
        """How often the leading claim held at each level of agreement, the highest first."""
        levels = defaultdict(list)
        for record in self.records():
            if record.complete and record.claim is not None:
                levels[record.agreeing, record.paths, record.verified].append(record)
        ranked = sorted(levels, key=lambda level: (level[0] / level[1], *level), reverse=True)
        return [_level(*level, levels[level]) for level in ranked]

    def _append(self, event: str, noun: str, data: object, key: str | None) -> Entry:
        with self._ledger.transaction():
            subject = f"{noun}-{self._ledger.head().seq + 1}"
            return self._ledger.append(event, subject, data, f"{event}:{key}" if key else None)


def _records(entries: Iterable[Entry]) -> list[Record]:
    records = {}
    for entry in entries:
        id = entry.subject
        if entry.event == _VERDICT:
            records[id] = Record(id=id, time=entry.time, **asdict(entry.read(_Stated)))
        elif entry.event == _RESOLVED:
            if id not in records:
                raise InputError(f"entry {entry.seq} resolves {id}, which is not in the ledger")
            records[id] = _resolved(records[id], entry.read(_Resolution))
    return list(records.values())


def _resolved(record: Record, resolution: _Resolution) -> Record:
    outcome, finding = resolution.outcome, resolution.finding
    if outcome == "superseded":
        finding = finding or record.finding
        return replace(record, status=outcome, finding=finding, successor=resolution.successor)
    status = "superseded" if record.successor else outcome
    return replace(record, status=status, finding=finding, correct=outcome == "confirmed")


def _level(agreeing: int, paths: int, verified: bool, records: list[Record]) -> Level:
    checked = [record for record in records if record.correct is not None]
    stated = [record.confidence for record in checked if record.confidence is not None]
    right = sum(record.correct is True for record in checked)
    return Level(
        agreeing,
        paths,
        verified,
        recorded=len(records),
        open=sum(record.status == "open" for record in records),
        superseded=sum(record.status == "superseded" for record in records),
        correct=Rate.of(right, len(checked)) if checked else None,
        confidence=fmean(stated) if stated else None,
    )
