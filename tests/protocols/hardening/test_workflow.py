from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dissensus import InputError
from dissensus.protocols.hardening.dependencies import dependencies
from dissensus.protocols.hardening.workflow import Action, WorkflowError, plan

PROPOSED = [
    ("Strategy", Action("LAUNCH", "Launch", "GTM", ["metrics", "risks"], ["revenue"])),
    ("Strategy", Action("VALIDATE", "Run a beta", "", ["mvp"], ["metrics"])),
    ("Finance", Action("BUILD", "Build", "Engineering", ["budget"], ["mvp"])),
]
WORKFLOW = plan(PROPOSED, {"budget": "Spend $4M", "risks": None, "unused": "x"})
INPUTS = {"risks": ["GDPR"]}


@pytest.fixture
def decision():
    return SimpleNamespace(state="LOCKED")


@pytest.fixture
def calls():
    return []


@pytest.fixture
def handlers(calls):
    def handle(step, inputs):
        calls.append((step.id, inputs))
        return dict.fromkeys(step.outputs, step.id)

    return dict.fromkeys(["BUILD", "VALIDATE", "LAUNCH"], handle)


def test_depends_on_is_inferred():
    assert [(s.id, s.type, s.owner, s.depends_on) for s in WORKFLOW.steps] == [
        ("S01", "BUILD", "Engineering", ()),
        ("S02", "VALIDATE", "Strategy", ("S01",)),
        ("S03", "LAUNCH", "GTM", ("S02",)),
    ]
    assert WORKFLOW.given == {"budget": "Spend $4M", "risks": None}


@given(st.lists(st.sets(st.integers(0, 9)), max_size=10), st.randoms(use_true_random=False))
def test_every_node_follows_just_what_it_consumes(needs, random):
    earlier = {str(n): {str(m) for m in wanted if m < n} for n, wanted in enumerate(needs)}
    names = random.sample(list(earlier), len(earlier))
    order = dependencies({name: ([name], earlier[name]) for name in names})
    assert {name: set(waits) for name, waits in order.items()} == earlier
    assert all(earlier[name] <= set(list(order)[:n]) for n, name in enumerate(order))


def test_a_cycle_names_who_waits_for_what():
    nodes = {"A": (["a"], ["b"]), "B": (["b"], ["c"]), "C": (["c"], ["a"]), "D": ([], ["a"])}
    with pytest.raises(InputError) as error:
        dependencies(nodes)
    assert str(error.value) == (
        "agents wait for each other in a cycle: "
        "'A' needs 'b' from 'B'; 'B' needs 'c' from 'C'; 'C' needs 'a' from 'A'"
    )


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (Action("REVIEW", "Read", inputs=["terms"]), "'Legal #1: Read' consumes 'terms', which no"),
        (Action("REVIEW", "Edit", "", ["x"], ["x"]), "'Legal #1: Edit' consumes 'x'"),
        (Action("BUILD", "Buy", outputs=["mvp"]), "'Finance #1: Build' and 'Legal #1: Buy' both"),
        (Action("REVIEW", "Sum", "", ["revenue"], ["budget"]), "cycle.*Legal #1: Sum"),
    ],
)
def test_a_plan_that_cannot_run_names_the_agents(action, message):
    with pytest.raises(InputError, match=message):
        plan([*PROPOSED, ("Legal", action)], {"budget": None, "risks": None})


def test_a_step_that_two_agents_propose_runs_once():
    assert plan([*PROPOSED, ("Legal", PROPOSED[0][1])], WORKFLOW.given) == WORKFLOW


def test_a_step_may_revise_what_was_given(handlers, decision, calls):
    trim = Action("VALIDATE", "Trim", "", ["budget"], ["budget"])
    plan([PROPOSED[2], ("Legal", trim)], {"budget": "$4M"}).run(handlers, decision)
    assert calls == [("S01", {"budget": "$4M"}), ("S02", {"budget": "S01"})]


def test_outputs_flow_in_order(handlers, decision, calls):
    done = WORKFLOW.run(handlers | {"S02": lambda *_: {"metrics": 7}}, decision, INPUTS)
    assert calls == [("S01", {"budget": "Spend $4M"}), ("S03", {"metrics": 7, **INPUTS})]
    assert done == {"S01": {"mvp": "S01"}, "S02": {"metrics": 7}, "S03": {"revenue": "S03"}}


@pytest.mark.parametrize("state", ["EXPLORING", "PROVISIONAL_LOCK", "CONVERGED", "HALT", "locked"])
def test_nothing_runs_unless_locked(state, handlers, calls):
    with pytest.raises(WorkflowError, match=f"this one is {state}"):
        WORKFLOW.run(handlers, SimpleNamespace(state=state), INPUTS)
    assert calls == []


def test_a_run_stops_when_the_lock_is_lost(handlers, decision, calls):
    def build(step, inputs):
        decision.state = "REQUIRES_HUMAN_VERIFICATION"
        return {"mvp": 1}

    with pytest.raises(WorkflowError, match="stopped before S02") as error:
        WORKFLOW.run(handlers | {"BUILD": build}, decision, INPUTS)
    assert (calls, error.value.done) == ([], {"S01": {"mvp": 1}})


@pytest.mark.parametrize(
    ("handler", "message"),
    [
        (lambda *_: 1 / 0, "S02 failed: ZeroDivisionError"),
        (lambda *_: None, r"must give the outputs \['metrics'\], not \[\]"),
        (lambda *_: {"metrics": 1, "risks": []}, "must give the outputs"),
        (lambda *_: "done", "must give a mapping"),
    ],
)
def test_a_failed_run_resumes_without_repeating_a_step(handler, message, handlers, decision, calls):
    with pytest.raises(WorkflowError, match=message) as error:
        WORKFLOW.run(handlers | {"S02": handler}, decision, INPUTS)
    WORKFLOW.run(handlers, decision, INPUTS, error.value.done)
    assert [name for name, _ in calls] == ["S01", "S02", "S03"]


@pytest.mark.parametrize(
    ("more", "inputs", "done", "message"),
    [
        ({"LAUNCH": None}, INPUTS, {}, r"no handler for S03 \(LAUNCH\)"),
        ({"S3": print}, INPUTS, {}, "no step or type is called 'S3'"),
        ({}, {}, {}, "needs the inputs 'risks'"),
        ({}, INPUTS | {"mvp": 1}, {}, "takes no input called 'mvp'"),
        ({}, INPUTS, {"S09": {}}, "lacks: 'S09'"),
        ({}, INPUTS, {"S02": {}}, "S02 must give the outputs"),
    ],
)
def test_mistakes_are_found_before_any_step(more, inputs, done, message, handlers, decision, calls):
    with pytest.raises(InputError, match=message):
        WORKFLOW.run(handlers | more, decision, inputs, done)
    assert calls == []


def test_actions_are_typed():
    with pytest.raises(InputError, match="one of RESEARCH"):
        Action("PONDER", "Think")
    with pytest.raises(InputError, match="inputs must be a list"):
        Action("BUILD", "Build", inputs="budget")
