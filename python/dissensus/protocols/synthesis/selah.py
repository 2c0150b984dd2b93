"""The Selah break: what a witness may do, panels, and what follows a decision."""

import math
from collections.abc import Callable

import numpy as np
from msgspec.structs import replace

from dissensus.errors import InputError
from dissensus.kernels.arrays import Floats
from dissensus.protocols.names import identity
from dissensus.protocols.synthesis.config import check_text
from dissensus.protocols.synthesis.events import Action, Decision
from dissensus.protocols.synthesis.positions import Position, as_vector, unit
from dissensus.protocols.synthesis.rounds import SameClaim, finish, synthesize
from dissensus.protocols.synthesis.state import Cause, Outcome, Selah, Stage, State, Vote

PANEL, FULL_PANEL = 3, 5
JUDGED = (Cause.DEADLOCK, Cause.HOLLOW)  # These stop a whole round, which a step lets finish.


def actions(state: State) -> tuple[Action, ...]:
    """A witness can accept only what was said, and adjust only a loop that has not ended."""
    possible = {Action.ADJUST: not state.result, **_acceptable(state)}
    return tuple(action for action in Action if possible.get(action, True))


def bound(state: State) -> float:
    """How far a step may move the candidate in each dimension."""
    if not state.candidate:
        return 0.0
    vector = state.candidate.vector.astype(np.float64)
    return state.config.step_bound * math.sqrt(vector @ vector / len(vector))


def decide(
    state: State,
    decision: Decision,
    standing: float,
    read: Callable[[str, object], Position],
    same: SameClaim,
) -> State:
    selah = state.selah
    assert selah
    _check(state, selah, decision)
    action, position = Action(decision.action), None
    if action == Action.AMEND:
        position = read("the amendment", decision.position)
    elif decision.step is not None or decision.position is not None:
        position = _step(state, decision, read)
    votes = (*selah.votes, Vote(decision.witness, action, decision.reason, standing, position))
    seats = max(selah.seats, PANEL if decision.panel else 1)

    majority = max(([v for v in votes if _agree(v, vote)] for vote in votes), key=len)
    if len(votes) == seats and 2 * len(majority) <= seats:
        seats, majority = FULL_PANEL, []
    if len(votes) < seats:
        return replace(state, selah=replace(selah, seats=seats, votes=votes))
    over = replace(selah, seats=seats, votes=votes, carried=tuple(v.witness for v in majority))
    state = replace(state, selah=None, breaks=(*state.breaks, over))
    if not majority:
        return finish(state, Outcome.UNRESOLVABLE, None)
    if majority[0].action == Action.ADJUST:
        return _adjust(state, selah.cause, majority, same)
    return _rule(state, majority[0])


def guidance(state: State) -> str | None:
    """What the witnesses who last sent the agents back to work told them."""
    if not state.breaks:
        return None
    last = state.breaks[-1]
    votes = [vote for vote in last.votes if vote.witness in last.carried]
    said = [text for v in votes for text in (v.reason, v.position and v.position.text) if text]
    return "\n".join(said)


def _acceptable(state: State) -> dict[Action, Position | None]:
    return {
        Action.ACCEPT_SYNTHESIS: state.synthesis,
        Action.ACCEPT_PROPOSER: state.proposal,
        Action.ACCEPT_OPPOSER: state.opposition,
    }


def _check(state: State, selah: Selah, decision: Decision) -> None:
    check_text("the witness's name", decision.witness)
    check_text("the reason", decision.reason)
    name, action = decision.witness, decision.action
    for others, objection in [
        ((state.owner or "", *state.roles.names), "may not review their own task"),
        (state.result.witnesses if state.result else (), "may not review their own decision"),
        ([vote.witness for vote in selah.votes], "has already voted on this panel"),
    ]:
        if identity(name) in map(identity, others):
            raise InputError(f"{name!r} {objection}")
    if action not in (possible := actions(state)):
        raise InputError(f"{str(action)!r} is not possible here; choose from {', '.join(possible)}")
    if decision.step is not None and (action != Action.ADJUST or decision.position is not None):
        raise InputError("a step goes with adjust alone, and in place of a position")
    if decision.position is not None and action not in (Action.ADJUST, Action.AMEND):
        raise InputError(f"a position goes with adjust or amend, not with {action}")
    if decision.position is None and action == Action.AMEND:
        raise InputError("amend needs the amended position")


def _step(state: State, decision: Decision, read: Callable[[str, object], Position]) -> Position:
    if not state.candidate:
        raise InputError("there is no proposal to move yet: adjust with a reason alone")
    candidate, limit = state.candidate.vector, bound(state)
    if decision.step is None:
        target = read("the position to lean toward", decision.position)
        length = float(np.linalg.norm(candidate.astype(np.float64)))
        gap = (unit(target.vector) - unit(candidate)) * length
        return Position.of(gap.clip(-limit, limit), target.text)
    step = as_vector("the step", decision.step, len(candidate))
    within = np.abs(step) <= limit * (1 + 1e-6)  # A step at the bound may round up in float32.
    if not within.all():
        at = within.argmin()
        raise InputError(f"step[{at}] is {step[at]:.6g}, beyond the bound of {limit:.6g}")
    return Position.of(step)


def _agree(a: Vote, b: Vote) -> bool:
    """Adjustments can be averaged, but amendments in other words are other decisions."""
    return a.action == b.action and (a.action != Action.AMEND or a.position == b.position)


def _adjust(state: State, cause: Cause, votes: list[Vote], same: SameClaim) -> State:
    if not (candidate := state.candidate):
        return replace(state, stage=Stage.PROPOSAL)
    steps: list[Floats] = [vote.position.vector / len(votes) for vote in votes if vote.position]
    moved = Position.of(sum(steps, candidate.vector), candidate.text)
    if cause in JUDGED:
        standing = sum(vote.standing for vote in votes) / len(votes)
        return synthesize(state, moved, state.rounds[-1].claim, same, standing)
    return replace(
        state, stage=Stage.OPPOSITION, proposal=moved, opposition=None, synthesis=None, calm=0
    )


def _rule(state: State, vote: Vote) -> State:
    standing = state.result
    position = _acceptable(state).get(vote.action, vote.position)
    outcome = Outcome.DECIDED if position else Outcome.REJECTED
    ruled = finish(state, outcome, position, vote.action)
    assert ruled.result
    if standing and standing.outcome != Outcome.UNRESOLVABLE:
        # To accept the synthesis of a loop that ended by itself is to accept its consensus.
        repeats = vote.action == (standing.action or Action.ACCEPT_SYNTHESIS)
        if repeats and (not vote.position or ruled.result.consensus == standing.consensus):
            return replace(state, stage=Stage.DONE)
    return ruled
