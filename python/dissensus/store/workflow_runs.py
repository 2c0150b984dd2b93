"""Runs of a locked decision's workflow: one at a time, with each finished step in the ledger."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import msgspec

from dissensus.errors import ConflictError
from dissensus.protocols.hardening.decision import Decision
from dissensus.protocols.hardening.rules import State
from dissensus.protocols.hardening.workflow import Done, Handler, Step, checked_outputs
from dissensus.store.ledger import Entry, Ledger

VERSION = 1
_FAMILY = "workflow"
_STARTED, _STEPPED, _STOPPED = (f"{_FAMILY}.{name}" for name in ("started", "stepped", "stopped"))


class _Progress(msgspec.Struct, frozen=True):
    version: int
    packet: str  # Another agreement has another workflow, whose steps reuse these ids.
    done: Done


class WorkflowRun:
    """`current` reads the decision afresh, since another process may undo its lock."""

    def __init__(
        self,
        ledger: Ledger,
        current: Callable[[], Decision],
        handlers: Mapping[str, Handler],
        inputs: Mapping[str, Any],
    ) -> None:
        self._ledger, self._current = ledger, current
        self._handlers, self._inputs = handlers, inputs
        decision = current()
        self._id, self._packet = decision.id, _packet_id(decision)
        self._workflow = decision.outcome().workflow
        self._start: Entry | None = None

    @property
    def state(self) -> str:
        """LOCKED only while the lock is on this agreement, and this run has not been displaced."""
        now = self._current()
        if now.state != State.LOCKED:
            return now.state
        if _packet_id(now) != self._packet:
            return "locked on another agreement"
        return "in the hands of another run" if self._is_displaced() else now.state

    def execute(self, done: Done, take_over: bool, complete: Callable[[], object]) -> Done:
        finished = self._claim(done, take_over)
        try:
            handlers = {key: partial(self._step, call) for key, call in self._handlers.items()}
            finished = self._workflow.run(handlers, self, self._inputs, finished)
            with self._ledger.transaction():
                if (state := self.state) != State.LOCKED:
                    raise ConflictError(f"the workflow has run, but {self._id} is now {state}")
                complete()
            return finished
        finally:
            with self._ledger.transaction():
                if not self._is_displaced():
                    self._append(_STOPPED, {})

    def _claim(self, done: Done, take_over: bool) -> Done:
        """Become the one run. Returns what needs no doing again."""
        with self._ledger.transaction():
            finished: Done = {}
            running = None
            for entry in self._ledger.entries(self._id, _FAMILY):
                if (progress := entry.read(_Progress, VERSION)).packet == self._packet:
                    finished |= progress.done
                if entry.event != _STEPPED:
                    running = entry if entry.event == _STARTED else None
            self._workflow.check(self._handlers, self, self._inputs, finished | done)
            if running and not take_over:
                due = [step.id for step in self._workflow.steps if step.id not in finished]
                raise ConflictError(
                    f"the workflow of {self._id} has been running since {running.time:%F %T} UTC, "
                    f"and is at {due[0] if due else 'its end'}. If that process has died, pass "
                    "take_over=True"
                )
            self._start = self._append(_STARTED, done)
            return finished | self._start.read(_Progress).done

    def _step(self, handler: Handler, step: Step, inputs: dict[str, Any]) -> dict[str, Any]:
        """Later steps get the outputs as they were stored, as they would in a later run."""
        entry = self._append(_STEPPED, {step.id: checked_outputs(step, handler(step, inputs))})
        return entry.read(_Progress, VERSION).done[step.id]

    def _is_displaced(self) -> bool:
        return self._start is not None and self._ledger.last(self._id, _STARTED) != self._start

    def _append(self, event: str, done: Done) -> Entry:
        return self._ledger.append(event, self._id, _Progress(VERSION, self._packet, done))


def _packet_id(decision: Decision) -> str:
    return decision.packet.payload_id if decision.packet else ""
