import multiprocessing
import os
from decimal import Decimal
from pathlib import Path

import msgspec
import pytest

from dissensus.errors import ConflictError, InputError
from dissensus.protocols import hardening as h
from dissensus.protocols.hardening.workflow import WorkflowError
from dissensus.store.decisions import Decisions
from dissensus.store.ledger import Ledger
from tests.protocols.hardening import parties as p

BUILD = h.Action("BUILD", "Fit it out.", inputs=("budget_envelope",), outputs=("office",))
LAUNCH = h.Action("LAUNCH", "Move in.", inputs=("office",))


def agree(store, recommendation="Open it."):
    agents = [p.Agent(recommendation, actions=actions) for actions in [(LAUNCH,), (BUILD,), ()]]
    store.run("office", p.panel(*agents, validator=None))


def lock(store):
    store.open(p.PROPOSAL, h.ROLES, evidence=[p.EVIDENCE], id="office")
    agree(store)
    store.apply("office", p.CONFIRM)
    return store


@pytest.fixture
def store():
    with Ledger(":memory:") as ledger:
        yield lock(Decisions(ledger))


class Handlers(dict):
    def __init__(self):
        super().__init__(BUILD=self.handle, LAUNCH=self.handle)
        self.calls = []

    def handle(self, step, inputs):
        self.calls.append((step.id, inputs.get("office")))
        return dict.fromkeys(step.outputs, Decimal("2.50"))


@pytest.fixture
def handlers():
    return Handlers()


def test_it_runs_once(store, handlers):
    assert store.run_workflow("office", handlers) == {"S01": {"office": "2.50"}, "S02": {}}
    with pytest.raises(WorkflowError, match="CONVERGED"):
        store.run_workflow("office", handlers)
    assert handlers.calls == [("S01", None), ("S02", "2.50")]
    assert "its workflow has run" in store.get("office").outcome().to_markdown()


def test_a_lost_lock_stops_it_and_a_new_one_goes_on_from_there(store, handlers):
    def find_asbestos(step, inputs):
        store.apply("office", h.Flagged("Ada", ("Asbestos.",)))
        return {"office": "unsafe"}

    with pytest.raises(WorkflowError, match="stopped before S02"):
        store.run_workflow("office", handlers | {"BUILD": find_asbestos})
    store.apply("office", h.Reviewed("Ada", "Removed.", (1,)))
    with pytest.raises(WorkflowError, match="PROVISIONAL_LOCK"):
        store.run_workflow("office", handlers)
    store.apply("office", p.CONFIRM)
    store.run_workflow("office", handlers)
    assert handlers.calls == [("S02", "unsafe")]


def test_another_agreement_starts_afresh(store, handlers):
    def replace_the_plan(step, inputs):
        store.apply("office", h.Flagged("Ada", score=0))
        store.apply("office", h.Reviewed("Ada", "My mistake.", score=80))
        store.apply("office", p.REJECT)
        agree(store, "Rent it.")
        store.apply("office", p.CONFIRM)
        return {"office": "the old plan's"}

    with pytest.raises(WorkflowError, match="locked on another agreement"):
        store.run_workflow("office", handlers | {"BUILD": replace_the_plan})
    store.run_workflow("office", handlers)
    assert handlers.calls == [("S01", None), ("S02", "2.50")]


def test_a_second_caller_is_refused(store, handlers):
    def launch(step, inputs):
        with pytest.raises(ConflictError, match=r"has been running since .* is at S02"):
            Decisions(store.ledger).run_workflow("office", handlers)

    store.run_workflow("office", handlers | {"LAUNCH": launch})
    assert (handlers.calls, store.get("office").state) == ([("S01", None)], "CONVERGED")


def test_a_displaced_run_takes_no_further_step(store, handlers):
    def build(step, inputs):
        with pytest.raises(WorkflowError, match="ZeroDivisionError"):
            store.run_workflow("office", handlers | {"BUILD": lambda *_: 1 / 0}, take_over=True)
        return {"office": "late"}

    with pytest.raises(WorkflowError, match=r"stopped before S02.*another run"):
        store.run_workflow("office", handlers | {"BUILD": build})
    assert handlers.calls == []


def die_in_the_second_step(path):
    with Ledger(path) as ledger:
        lock(Decisions(ledger)).run_workflow("office", Handlers() | {"S02": lambda *_: os._exit(9)})


def test_after_a_crash_no_finished_step_is_repeated(tmp_path, handlers):
    path = tmp_path / "ledger.db"
    process = multiprocessing.get_context("fork").Process(
        target=die_in_the_second_step, args=[path]
    )
    process.start()
    process.join()
    with Ledger(path) as ledger:
        with pytest.raises(ConflictError, match="take_over"):
            Decisions(ledger).run_workflow("office", handlers)
        Decisions(ledger).run_workflow("office", handlers, take_over=True)
    assert (process.exitcode, handlers.calls) == (9, [("S02", "2.50")])


def test_a_step_may_be_done_by_hand(store, handlers):
    head = store.ledger.head()
    with pytest.raises(InputError, match="S01 must give the outputs"):
        store.run_workflow("office", handlers, done={"S01": {}})
    assert store.ledger.head() == head
    with pytest.raises(WorkflowError, match=r"S01 failed.*JSON"):
        store.run_workflow("office", handlers | {"BUILD": lambda *_: {"office": object()}})
    store.run_workflow("office", handlers, done={"S01": {"office": "rented"}})
    assert handlers.calls == [("S02", "rented")]


def test_the_first_format_still_opens(handlers):
    with Ledger(":memory:") as ledger:
        for line in (Path(__file__).parent / "samples/workflow-1.jsonl").read_bytes().splitlines():
            ledger.append(*msgspec.json.decode(line))
        Decisions(ledger).run_workflow("office", handlers)
    assert handlers.calls == [("S02", "2.50")]
