"""Starting, resuming and replaying a run."""

import math
import secrets
from collections.abc import Callable
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from dissensus.agents.client import Client
from dissensus.agents.driver import Driver, Progress
from dissensus.agents.plan import Plan, as_json, plan_type
from dissensus.agents.recording import FilePath, Recording, Tape, exclusively
from dissensus.agents.usage import Budget, Usage
from dissensus.errors import InputError
from dissensus.sessions import Session
from dissensus.store.ledger import IN_MEMORY, Ledger


class Run(NamedTuple):
    """`result` is the protocol's own. Each kind has a `status`, and can `explain()` itself."""

    id: str
    result: Any
    sessions: list[Session]  # One, unless a brainstorm had several groups.
    usage: Usage


def run(
    plan: Plan,
    client: Client,
    *,
    record: FilePath | None = None,
    ledger: Ledger | None = None,
    budget: Budget | None = None,
    progress: Callable[[Progress], object] | None = None,
    id: str | None = None,
) -> Run:
    """Run a protocol, writing each call to the file `record` as it finishes.

    If that file holds a run of this plan, the run goes on from where it stopped. That takes its
    ledger too, which by default lies beside the recording, with the suffix .db added. A new run
    is known there as `id`, which must not have been used; by default one is made up.
    """
    settings = as_json(plan)
    with ExitStack() as stack:
        if record is not None:
            stack.enter_context(exclusively(record))
        recording = (record and _begun(record, settings)) or Recording(
            id=id or new_id(plan), task=plan.problem, run=Tape(plan=settings)
        )
        driver = Driver(recording, record, client, plan.model_of, budget or Budget(), progress)
        driver.save()  # A file that cannot be written should be found out before anything is paid.
        ledger = ledger or stack.enter_context(Ledger(f"{record}.db" if record else IN_MEMORY))
        ended = _play(plan, driver, ledger)
        recording.run.result = as_json(ended.result)
        driver.save()
        return ended


def recorded_plan(record: FilePath) -> Plan:
    """The plan to pass to `run`, to resume the run in this file."""
    return _plan_of(Recording.load(record), record)


def replay(record: FilePath) -> Run:
    """Put the recorded replies through the protocol again, with no model and no ledger.

    It is an error if that does not give the recorded result.
    """
    recording = Recording.load(record)
    plan = _plan_of(recording, record)
    if recording.run.result is None:
        raise InputError(f"the run in {record} did not finish: resume it first")
    with Ledger(IN_MEMORY) as ledger:
        ended = _play(plan, Driver(recording, None, None, plan.model_of, Budget()), ledger)
    same_turns = ended.sessions[0].turns == recording.turns
    if not (same_turns and _alike(as_json(ended.result), recording.run.result)):
        raise InputError(
            f"the replies in {record} do not lead to the result that it records: "
            "it was edited, or made under other rules"
        )
    return ended


def new_id(plan: Plan) -> str:
    protocol = type(plan).__struct_config__.tag
    return f"{protocol}-{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"


def _begun(record: FilePath, settings: dict[str, Any]) -> Recording | None:
    """The run of this plan that is in the file. Another is refused, unless it never got a reply."""
    if not Path(record).exists() or not Path(record).stat().st_size:
        return None
    recording = Recording.load(record)
    earlier, tape = as_json(_plan_of(recording, record)), recording.run
    changed = [name for name in settings if settings[name] != earlier.get(name)]
    if changed and (tape.calls or tape.steps or tape.result):
        raise InputError(f"{record} holds a run with another {changed[0]}")
    return None if changed else recording


def _play(plan: Plan, driver: Driver, ledger: Ledger) -> Run:
    result = plan.play(driver, ledger)
    return Run(driver.id, result, driver.sessions(), driver.usage)


def _plan_of(recording: Recording, record: FilePath) -> Plan:
    try:
        return msgspec.convert(recording.run.plan, plan_type(recording.run.plan.get("protocol")))
    except (msgspec.ValidationError, InputError) as error:
        raise InputError(f"{record} does not hold a usable plan: {error}") from None


def _alike(a: Any, b: Any) -> bool:
    """Equal, but for the last digits of a cosine, which depend on the processor."""
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(_alike(a[key], b[key]) for key in a)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(_alike, a, b))
    if isinstance(a, float) and isinstance(b, float):
        return math.isclose(a, b, rel_tol=1e-4, abs_tol=1e-4)
    return bool(a == b)
