"""The Claustrum's rules, compiled. One `step` serves a live group and a million recorded ones.

A round passes through `hear`, which moves the window; then the LZ76 kernel; then `step`.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dissensus.protocols.jit import compiled

PHASES = ("resonance", "silence", "drift", "scatter", "crystallize", "ended")
RESONANCE, SILENCE, DRIFT, SCATTER, CRYSTALLIZE, ENDED = range(6)

# Why a phase began.
CAUSES = (
    None,
    "seizure",
    "staleness",
    "joy_reset",
    "budget",
    "vote",
    "stability",
    "diminishing_returns",
    "joy_collapse",
    "no_output",
    "crystallized",
    "opening",
    "framing",
    "out_of_rounds",
    "rhythm",
)
NONE, SEIZURE, STALENESS, JOY_RESET, BUDGET, VOTE = range(6)
STABILITY, DIMINISHING_RETURNS, JOY_COLLAPSE, NO_OUTPUT, CRYSTALLIZED = range(6, 11)
OPENING, FRAMING, OUT_OF_ROUNDS, RHYTHM = range(11, 15)

WINDOW = 64
BUDGET_ROUNDS = 20
BREATH = 7  # Resonance rounds between Silences.
NARROW, USUAL, WIDE = 3, 5, 7  # Low rounds before a Scatter.
QUORUM = 4  # One agent calls for convergence, and three others agree.
JOY_LOW, JOY_HIGH = 0.25, 0.5
NOTHING = -1  # The symbol of an agent that said nothing, and the top idea when none is ranked.

# Each of these counts consecutive rounds, and starts again after Silence.
_RUNS = ("low_run", "band_run", "top_run", "stale_run", "glad_run", "glum_run", "fading_run")
STATE = np.dtype(
    [
        *((name, "i4") for name in _RUNS),
        ("phase", "i4"),  # Of the round to come, as are `cause` and `spell`.
        ("cause", "i4"),
        ("spell", "i4"),  # How many rounds that phase has lasted already.
        ("played", "i4"),
        ("budget", "i4"),
        ("resonated", "i4"),  # Resonance rounds since Silence.
        ("empty_run", "i4"),
        ("interventions", "i4"),  # A bit for each of the last ten rounds.
        ("collapses", "i4"),
        ("top", "i4"),
        ("filled", "i4"),  # Symbols in the window.
        ("head", "i4"),  # Where in its ring the window starts.
        ("learned", "i4"),  # Values in the history.
        ("novel_rounds", "i4"),
        ("novelty_sum", "f8"),
        ("surprise", "f8"),
        ("depth", "f8"),
        # The last round's reading.
        ("lz", "f8"),
        ("floor", "f8"),
        ("ceiling", "f8"),
        ("outputs", "i4"),
        ("new", "i4"),
        ("patience", "i4"),
        ("repeating", "?"),
        ("exhausted", "?"),  # It repeated itself in a Scatter, and has done so ever since.
        ("low", "?"),
        ("over_governing", "?"),
    ],
    align=True,
)
# What symbols cannot tell. NaN is a signal that was not measured.
SIGNALS = np.dtype(
    [
        ("novelty", "f8"),
        ("surprise", "f8"),
        ("depth", "f8"),
        ("top", "i4"),
        ("votes", "i4"),
        ("settled", "?"),
    ],
    align=True,
)
NO_SIGNALS = np.array([(np.nan, np.nan, np.nan, NOTHING, 0, False)], SIGNALS)

Numbers = NDArray[Any]


@compiled
def hear(
    states: Numbers,
    rings: Numbers,
    seen: Numbers,
    symbols: Numbers,
    spans: Numbers,
    windows: Numbers,
) -> int:
    """Take in a round. Each group that spoke gets the next row of `windows`; returns how many did.

    Group g says `symbols[spans[g, 0]:spans[g, 1]]`, which are numbered from 0. Its ring holds the
    window twice over, so that it can be read in one piece from any place. A ring opens full of the
    padding 0 to 63, and symbols are stored above that. Each pad is a phrase of its own, so windows
    of any fill go through the kernel as rows of one length.
    """
    row = 0
    for g in range(len(states)):
        state = states[g]
        outputs = new = 0
        head = state.head % WINDOW
        if state.phase != SILENCE and state.phase != ENDED:
            for at in range(spans[g, 0], spans[g, 1]):
                symbol = symbols[np.uint64(at)]  # Numba checks a signed index for being negative.
                if symbol != NOTHING:
                    outputs += 1
                    new += 1 - seen[g, np.uint64(symbol)]
                    seen[g, np.uint64(symbol)] = True
                    rings[g, head] = rings[g, head + WINDOW] = symbol + WINDOW
                    head = (head + 1) % WINDOW
        if outputs:
            for place in range(WINDOW):
                windows[row, place] = rings[g, np.uint64(head + place)]
            row += 1
        state.outputs, state.new, state.head = outputs, new, head
        state.filled = min(WINDOW, state.filled + outputs)
    return row


@compiled
def step(state: Any, history: Numbers, phrases: int, signals: Any) -> None:
    """Close the round that was just heard, and choose the phase of the next."""
    if state.phase == ENDED:
        return
    state.played += 1
    state.spell += 1
    if state.phase == SILENCE:
        state.resonated = state.low_run = state.band_run = state.top_run = state.stale_run = 0
        state.glad_run = state.glum_run = state.fading_run = 0
    else:
        state.resonated += state.phase == RESONANCE
        _measure(state, history, phrases)
        _weigh_novelty(state, signals.novelty)
        _weigh_joy(state, signals.surprise, signals.depth)
        held = signals.top == state.top
        state.top_run = 0 if signals.top == NOTHING else state.top_run * held + 1
        state.top = signals.top

    _set_patience(state)
    phase, cause = _following(state, signals)
    intervenes = phase in (SCATTER, DRIFT) and (phase != state.phase or cause != state.cause)
    state.interventions = (state.interventions << 1 | intervenes) & 0x3FF
    if phase == SCATTER:
        state.low_run = state.stale_run = 0
    if cause == JOY_RESET:
        state.collapses += 1
        state.fading_run = state.stale_run = state.low_run = 0
    state.spell *= phase == state.phase
    state.phase, state.cause = phase, cause


@compiled
def _percentile(ordered: Numbers, count: int, share: float) -> float:
    """As `numpy.percentile` gives it, to the last bit."""
    if count == 0:
        return np.nan
    below = int(share * (count - 1))
    part = share * (count - 1) - below
    a, b = ordered[below], ordered[min(below + 1, count - 1)]
    return float(a + (b - a) * part if part < 0.5 else b - (b - a) * (1 - part))


@compiled
def _measure(state: Any, history: Numbers, phrases: int) -> None:
    state.floor = _percentile(history, state.learned, 0.1)
    state.ceiling = _percentile(history, state.learned, 0.9)
    state.empty_run = 0 if state.outputs else state.empty_run + 1
    state.lz = (phrases - WINDOW + state.filled) / state.filled if state.outputs else np.nan
    state.repeating = 2 * state.new < state.outputs
    state.exhausted = state.repeating and (state.exhausted or state.cause == SEIZURE)
    state.low = state.repeating and not state.lz >= state.floor  # With no history, any LZ is low.
    state.low_run = state.low_run + 1 if state.low and state.phase != SCATTER else 0
    state.band_run = state.band_run + 1 if state.floor <= state.lz <= state.ceiling else 0
    if state.outputs and not state.repeating:  # A long seizure must not become the norm.
        place = state.learned
        while place and history[place - 1] > state.lz:
            history[place] = history[place - 1]
            place -= 1
        history[place] = state.lz
        state.learned += 1


@compiled
def _weigh_novelty(state: Any, novelty: float) -> None:
    stale = novelty <= 0.5 * state.novelty_sum / max(1, state.novel_rounds)
    if not stale and not np.isnan(novelty):
        state.novelty_sum += novelty
        state.novel_rounds += 1
    # A seizure has no novelty either. It passes for exhaustion only once a Scatter has failed.
    counts = stale and (state.exhausted or not state.low)
    state.stale_run = state.stale_run + 1 if counts else 0


@compiled
def _weigh_joy(state: Any, surprise: float, depth: float) -> None:
    glum = surprise < JOY_LOW and depth < JOY_LOW
    recovering = surprise > state.surprise + 0.01 or depth > state.depth + 0.01
    state.glad_run = state.glad_run + 1 if surprise >= JOY_HIGH and depth >= JOY_HIGH else 0
    state.glum_run = state.glum_run + 1 if glum else 0
    state.fading_run = state.fading_run + 1 if glum and not recovering else 0
    state.surprise, state.depth = surprise, depth


@compiled
def _set_patience(state: Any) -> None:
    """The meta-sensor outranks joy: a busy Claustrum must not become busier."""
    beyond_one = state.interventions & (state.interventions - 1)
    state.over_governing = beyond_one & (beyond_one - 1) != 0
    if state.over_governing or state.glad_run >= 3:
        state.patience = WIDE
    else:
        state.patience = NARROW if state.glum_run >= 3 else USUAL


@compiled
def _following(state: Any, signals: Any) -> tuple[int, int]:
    """The next phase and its cause. The first rule that holds decides."""
    left = state.budget - state.played
    if state.phase == CRYSTALLIZE:
        if signals.settled or (state.spell == 3 and left):
            return ENDED, CRYSTALLIZED
        return (CRYSTALLIZE, int(state.cause)) if left else (ENDED, OUT_OF_ROUNDS)
    if state.empty_run >= 3:
        return ENDED, NO_OUTPUT
    if state.fading_run >= 3 and state.collapses:
        return ENDED, JOY_COLLAPSE
    if state.top_run >= 3 and state.band_run >= 5:
        return ENDED, STABILITY
    if state.stale_run >= 4:
        return ENDED, DIMINISHING_RETURNS
    if left == 0:
        return ENDED, OUT_OF_ROUNDS
    if signals.votes >= QUORUM and state.phase != SILENCE:
        return CRYSTALLIZE, VOTE
    if 5 * left < state.budget:
        return CRYSTALLIZE, BUDGET
    # A count that is complete goes before Silence, or seven low rounds could never bring a Scatter.
    if state.fading_run >= 3:
        return DRIFT, JOY_RESET
    if state.low_run >= state.patience:
        return SCATTER, SEIZURE
    if state.resonated >= BREATH:
        return SILENCE, RHYTHM
    if state.phase == SCATTER and state.cause == SEIZURE and state.repeating:
        # Agents who repeat each other even when apart have only the framing in common.
        return (SCATTER, SEIZURE) if state.spell == 1 else (DRIFT, FRAMING)
    if state.stale_run == 3 and state.phase == RESONANCE:
        return DRIFT, STALENESS
    return RESONANCE, NONE


@compiled
def step_all(states: Numbers, histories: Numbers, phrases: Numbers, signals: Numbers) -> None:
    """`phrases` has a count for each group that spoke."""
    row = 0
    for g in range(len(states)):
        spoke = states[g].outputs > 0
        step(states[g], histories[g], phrases[row] if spoke else 0, signals[0])
        row += spoke
