"""The steps that carry a decision out: their order, and running them once it is locked."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, Protocol, TypeAlias, get_args

import msgspec
from msgspec.structs import force_setattr

from dissensus.errors import DissensusError, InputError
from dissensus.protocols.hardening.dependencies import dependencies
from dissensus.protocols.hardening.fields import as_tuple, check_text

StepType: TypeAlias = Literal[
    "RESEARCH", "BUILD", "VALIDATE", "REVIEW", "APPROVE", "LAUNCH", "MONITOR", "EXECUTE"
]
STEP_TYPES: tuple[StepType, ...] = get_args(StepType)


class Action(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A step as an agent proposes it. Without an owner, it belongs to that agent."""

    type: StepType
    description: str
    owner: str = ""
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.type not in STEP_TYPES:
            raise InputError(f"a step's type is one of {', '.join(STEP_TYPES)}, not {self.type!r}")
        check_text("a step's description", self.description, required=True)
        check_text("a step's owner", self.owner)
        for field in ("inputs", "outputs"):
            names = as_tuple(f"a step's {field}", getattr(self, field), str)
            force_setattr(self, field, tuple(dict.fromkeys(names)))


class Step(msgspec.Struct, frozen=True):
    id: str
    type: StepType
    description: str
    owner: str
    proposed_by: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    depends_on: tuple[str, ...]


Done: TypeAlias = dict[str, dict[str, Any]]  # The outputs of each step that has run, by its id.
Handler: TypeAlias = Callable[[Step, dict[str, Any]], Mapping[str, Any] | None]


class HasState(Protocol):
    @property
    def state(self) -> str: ...


class WorkflowError(DissensusError):
    """A run stopped before `step` was done. Pass `done` to the next run to go on from there."""

    def __init__(self, message: str, step: str = "", done: Done | None = None) -> None:
        super().__init__(message)
        self.step, self.done = step, done or {}


class Workflow(msgspec.Struct, frozen=True):
    """Steps in an order that works.

    `given` holds the inputs that no step makes: an agent's words, or None if a run must bring it.
    """

    steps: tuple[Step, ...] = ()
    given: dict[str, str | None] = {}

    def run(
        self,
        handlers: Mapping[str, Handler],
        decision: HasState,
        inputs: Mapping[str, Any] | None = None,
        done: Done | None = None,
    ) -> Done:
        """Call `handlers[step.id]`, or else `handlers[step.type]`, for each step not yet `done`.

        The decision must be LOCKED before each step. A handler takes the step and its inputs, and
        returns its outputs. Missing handlers and inputs are reported before any step runs.
        """
        finished = dict(done or {})
        self.check(handlers, decision, inputs or {}, finished)
        values = {**self.given, **(inputs or {})}
        for step in self.steps:
            if step.id not in finished:
                if decision.state != "LOCKED":
                    message = f"stopped before {step.id}: {_not_locked(decision)}"
                    raise WorkflowError(message, step.id, finished)
                handler = handlers[step.id if step.id in handlers else step.type]
                try:
                    made = handler(step, {name: values[name] for name in step.inputs})
                    finished[step.id] = checked_outputs(step, made)
                except Exception as error:
                    message = f"step {step.id} failed: {type(error).__name__}: {error}"
                    raise WorkflowError(message, step.id, finished) from error
            values.update(finished[step.id])
        return finished

    def check(
        self,
        handlers: Mapping[str, Handler],
        decision: HasState,
        inputs: Mapping[str, Any],
        done: Done,
    ) -> None:
        """Refuse a run that could not begin, or could not reach its end."""
        if decision.state != "LOCKED":
            raise WorkflowError(_not_locked(decision), done=done)
        steps = {step.id: step for step in self.steps}
        # A misspelt step id would otherwise fall through to the handler for its type.
        _refuse("no step or type is called", handlers.keys() - {*steps, *STEP_TYPES})
        _refuse("the workflow takes no input called", inputs.keys() - self.given.keys())
        _refuse("done names steps that this workflow lacks:", done.keys() - steps.keys())
        needed = {name for name, text in self.given.items() if text is None}
        _refuse("the workflow needs the inputs", needed - inputs.keys())
        unhandled = [
            f"{step.id} ({step.type})"
            for step in self.steps
            if step.id not in done and not callable(handlers.get(step.id, handlers.get(step.type)))
        ]
        if unhandled:
            raise InputError(f"there is no handler for {', '.join(unhandled)}")
        for name, made in done.items():
            checked_outputs(steps[name], made)


def plan(proposed: Iterable[tuple[str, Action]], given: Mapping[str, str | None]) -> Workflow:
    """Order and number each (agent, action). A step depends on those whose outputs it takes."""
    unique: dict[Action, str] = {}
    for agent, action in proposed:
        unique.setdefault(action, agent)
    named: dict[str, tuple[str, Action]] = {}
    makers: dict[str, str] = {}
    counts: dict[str, int] = {}
    for action, agent in unique.items():
        counts[agent] = counts.get(agent, 0) + 1
        name = f"{agent} #{counts[agent]}: {action.description:.60}"
        named[name] = agent, action
        for output in action.outputs:
            if makers.setdefault(output, name) != name:
                raise InputError(f"steps {makers[output]!r} and {name!r} both produce {output!r}")

    flows = {name: (action.outputs, action.inputs) for name, (_, action) in named.items()}
    order = dependencies(flows, given, "step")
    ids = {name: f"S{number:02}" for number, name in enumerate(order, 1)}
    steps, used = [], {}
    for name, earlier in order.items():
        agent, action = named[name]
        steps.append(
            Step(
                id=ids[name],
                type=action.type,
                description=action.description,
                owner=action.owner.strip() or agent,
                proposed_by=agent,
                inputs=action.inputs,
                outputs=action.outputs,
                depends_on=tuple(ids[other] for other in earlier),
            )
        )
        used.update({i: given[i] for i in action.inputs if makers.get(i, name) == name})
    return Workflow(tuple(steps), used)


def checked_outputs(step: Step, made: object) -> dict[str, Any]:
    made = {} if made is None else made
    if not isinstance(made, Mapping):
        raise InputError(f"{step.id} must give a mapping of its outputs, not {type(made).__name__}")
    if made.keys() != set(step.outputs):
        raise InputError(f"{step.id} must give the outputs {[*step.outputs]}, not {[*made]}")
    return dict(made)


def _refuse(complaint: str, names: set[str]) -> None:
    if names:
        raise InputError(f"{complaint} {', '.join(sorted(map(repr, names)))}")


def _not_locked(decision: HasState) -> str:
    return f"a workflow runs only while its decision is LOCKED, and this one is {decision.state}"
