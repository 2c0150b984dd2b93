"""How a round is measured and ends, for one session."""

from collections.abc import Callable
from itertools import combinations
from math import isclose
from typing import TypeAlias

import numpy as np
from msgspec.structs import replace

from dissensus.kernels import cosine, disagreement, project
from dissensus.protocols.synthesis.config import CONVERGED, DEADLOCK, FORCED, HOLLOW
from dissensus.protocols.synthesis.events import Action
from dissensus.protocols.synthesis.positions import RIM, Position, align, unit
from dissensus.protocols.synthesis.state import Cause, Outcome, Result, Round, Selah, Stage, State

SameClaim: TypeAlias = Callable[[str, str], bool]


def call_witness(state: State, cause: Cause, detail: str) -> State:
    selah = Selah(cause, detail)
    return replace(state, stage=Stage.WITNESS, selah=selah, restate=False, retry=False)


def oppose(state: State, spoken: Position) -> State:
    """Open a round. Text outside the cone is sent back once; after that its vector is turned."""
    proposal, center, cone = state.candidate, state.center.vector, state.thresholds.cone
    assert proposal
    outside = cosine(spoken.vector, center) < cone - RIM
    opposition, likeness = spoken, cosine(proposal.vector, spoken.vector)
    if outside:
        opposition = Position.of(project(spoken.vector, center, cone), spoken.text)
        likeness = max(likeness, cosine(proposal.vector, opposition.vector))
    restate = outside and spoken.text is not None and not state.restate
    return replace(
        state,
        stage=Stage.OPPOSITION if restate else Stage.SYNTHESIS,
        proposal=proposal,
        opposition=opposition,
        synthesis=None,
        likeness=likeness,
        projected=outside,
        restate=restate,
        retry=False,
    )


def synthesize(
    state: State,
    synthesis: Position,
    claim: str | None,
    same: SameClaim,
    witness_standing: float | None = None,
) -> State:
    """Judge the round in hand. With a witness's standing, judge it again after their step."""
    from dissensus.protocols.synthesis import rules  # Numba loads only when it is needed.

    assert state.proposal
    assert state.opposition
    witnessed = witness_standing is not None
    earlier = state.rounds[:-1] if witnessed else state.rounds
    proposal, vector = state.proposal.vector, synthesis.vector
    entropy = disagreement(proposal, state.opposition.vector, vector)
    reputation = state.reputation if witness_standing is None else witness_standing
    latest = Round(
        entropy=entropy,
        shift=1 - cosine(proposal, vector),
        weight=rules.weight(reputation, entropy),
        projected=state.projected,
        unadjusted=state.rounds[-1].entropy if witnessed else None,
        opposition=state.opposition.text,
        synthesis=synthesis.text,
        claim=claim or synthesis.text,
    )
    rounds = (*earlier, latest)
    window = state.config.window
    claims = [r.claim for r in rounds[-window:] if r.claim and state.calm >= window - 1]
    verdict, calm = rules.judge(
        rules.limits(state.config, state.thresholds),
        len(rounds),
        state.calm,
        entropy,
        state.likeness,
        latest.shift,
        all(same(a, b) for a, b in combinations(claims, 2)),
        witnessed,
    )
    confidence = rules.confidence(np.array([r.entropy for r in rounds]), window)
    state = replace(
        state, synthesis=synthesis, rounds=rounds, calm=calm, confidence=confidence, retry=False
    )
    if verdict == DEADLOCK:
        detail = f"entropy {entropy:.3f} is above {state.thresholds.deadlock:g}"
        return call_witness(state, Cause.DEADLOCK, detail)
    if verdict == HOLLOW:
        detail = f"the opposition has a cosine of {state.likeness:.3f} with the proposal"
        return call_witness(state, Cause.HOLLOW, detail)
    if verdict == CONVERGED:
        return finish(state, Outcome.CONVERGED, synthesis)

    total = latest.weight * unit(vector) + (state.total.vector if state.total else 0)
    if verdict == FORCED:
        average = total if total.any() else vector  # Opposite syntheses can cancel.
        return finish(state, Outcome.FORCED, Position.of(average, _best_backed(rounds, same)))
    return replace(state, stage=Stage.OPPOSITION, total=Position.of(total))


def finish(
    state: State, outcome: Outcome, position: Position | None, action: Action | None = None
) -> State:
    # After a flag, the result is the work of those who heard the flag alone.
    breaks = state.breaks[-1:] if state.result else state.breaks
    witnesses = tuple(dict.fromkeys(name for selah in breaks for name in selah.carried))
    consensus, confidence, realigned = None, 0.0, False
    if position:
        aligned, outside = align(position.vector[None], state.center.vector, state.thresholds)
        consensus, realigned = Position.of(aligned[0], position.text), bool(outside[0])
        confidence = state.confidence
    result = Result(outcome, consensus, confidence, realigned, action, witnesses)
    return replace(state, stage=Stage.DONE, result=result, total=None)


def _best_backed(rounds: tuple[Round, ...], same: SameClaim) -> str | None:
    """An average has no words, so it takes the latest text whose claim carries most weight."""
    backing = [one.weight for one in rounds]
    for (i, a), (j, b) in combinations(enumerate(rounds), 2):
        if a.claim and b.claim and same(a.claim, b.claim):
            backing[i] += b.weight
            backing[j] += a.weight
    # Rounds with one claim add the same weights in different orders.
    best = [r for r, total in zip(rounds, backing, strict=True) if isclose(total, max(backing))]
    return best[-1].synthesis
