"""What the Claustrum would have ordered in sessions that are already over."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dissensus._core import available_threads
from dissensus.errors import InputError
from dissensus.kernels.arrays import Array, as_length, as_symbols
from dissensus.protocols.jit import compiled
from dissensus.protocols.resonance import rules
from dissensus.protocols.resonance.governors import Calibration, Governors, checked_budget
from dissensus.protocols.resonance.rules import NOTHING, Numbers

_NAMES = np.array(rules.PHASES)
_BLOCK = 1024  # The windows and states of this many sessions stay in cache from round to round.


def replay(
    symbols: Array,
    *,
    rounds: int = rules.BUDGET_ROUNDS,
    calibration: Calibration | None = None,
    threads: int | None = None,
) -> NDArray[np.str_]:
    """Each round's phase, as (sessions, rounds), for symbols of shape (sessions, rounds, agents).

    Every round has a slot, and the symbols in a Silence slot are ignored. A symbol is any integer;
    -1 is an agent that said nothing. `rounds` is the budget, whatever the length of the input.
    """
    budget, given = checked_budget(rounds), as_symbols(symbols)
    if given.ndim != 3 or given.shape[2] == 0:
        raise InputError(
            f"symbols must have shape (sessions, rounds, agents) with agents > 0, not {given.shape}"
        )
    if isinstance(symbols, np.ndarray) and symbols.dtype == object:  # Those were renumbered.
        given = np.where(symbols == NOTHING, NOTHING, given)
    sessions, slots, agents = given.shape
    played = min(slots, budget)
    phases = np.empty((sessions, slots), _NAMES.dtype)

    def play(start: int, stop: int) -> None:
        said = np.ascontiguousarray(given[start:stop, :played], np.int64).ravel()
        starts = np.arange(stop - start + 1) * (played * agents)
        governors = Governors(stop - start, budget, calibration)
        numbered, ideas = _renumber(said, starts)
        governors.expect(ideas)
        codes = np.full((stop - start, slots), rules.ENDED, np.uint8)
        spans = np.column_stack([starts[:-1], starts[:-1]])
        for slot in range(played):
            codes[:, slot] = governors.states["phase"]
            # Nothing that is said in Crystallize can change a phase.
            spans[:, 1] = spans[:, 0] + agents * (codes[:, slot] < rules.CRYSTALLIZE)
            governors.advance(numbered, spans)
            spans[:, 0] += agents
        _NAMES.take(codes, out=phases[start:stop], mode="clip")

    _in_blocks(play, sessions, threads)
    return phases


class Course(NamedTuple):
    """Flat arrays with an entry for each round. Session s has `starts[s]` up to `starts[s + 1]`."""

    phases: NDArray[np.uint8]
    lz: Numbers  # NaN where nothing was measured.
    low: NDArray[np.bool_]
    starts: Numbers
    scatter_rounds: Numbers  # For each session, its first. 0 if it has none.


def replay_recorded(symbols: Numbers, round_starts: Numbers, session_starts: Numbers) -> Course:
    """`replay` for recordings, whose rounds differ in size and lack Silence until it is put back.

    Round r is `symbols[round_starts[r]:round_starts[r + 1]]`, and session s has the rounds from
    `session_starts[s]` up to `session_starts[s + 1]`.
    """
    at, ends = session_starts[:-1], session_starts[1:]
    shape = len(at), rules.BUDGET_ROUNDS
    codes, lz = np.zeros(shape, np.uint8), np.full(shape, np.nan)
    low, used = np.zeros(shape, bool), np.zeros(shape, bool)
    governors = Governors(*shape)
    numbered, ideas = _renumber(symbols.astype(np.int64), round_starts[session_starts])
    governors.expect(ideas)
    states = governors.states
    for slot in range(shape[1]):
        codes[:, slot], used[:, slot] = states["phase"], at < ends
        following = at + (used[:, slot] & (states["phase"] != rules.SILENCE))
        governors.advance(numbered, round_starts[np.column_stack([at, following])])
        heard, at = states["outputs"] > 0, following
        lz[heard, slot], low[heard, slot] = states["lz"][heard], states["low"][heard]

    played = used.sum(axis=1)
    # The last recorded round may be the one that orders a Scatter.
    scatters = (codes == rules.SCATTER) & (np.arange(shape[1]) <= played[:, None])
    past_budget = np.repeat(np.cumsum(played), ends - at)
    return Course(
        np.insert(codes[used], past_budget, rules.ENDED),
        np.insert(lz[used], past_budget, np.nan),
        np.insert(low[used], past_budget, False),
        np.cumsum([0, *(played + ends - at)]),
        (scatters.argmax(axis=1) + 1) * scatters.any(axis=1),
    )


def _in_blocks(play: Callable[[int, int], None], sessions: int, threads: int | None) -> None:
    workers = available_threads() if threads is None else as_length("threads", threads)
    starts = range(0, sessions, _BLOCK)
    stops = [min(start + _BLOCK, sessions) for start in starts]
    if min(workers, len(starts)) < 2:
        list(map(play, starts, stops))
        return
    with ThreadPoolExecutor(min(workers, available_threads())) as pool:
        list(pool.map(play, starts, stops))


@compiled
def _renumber(symbols: Numbers, starts: Numbers) -> tuple[Numbers, int]:
    """Each session's symbols, as small numbers from 0; and a bound on those numbers."""
    numbered, most = np.empty(len(symbols), np.int32), 0
    for session in range(len(starts) - 1):
        start, stop = starts[session], starts[session + 1]
        low, high = NOTHING, NOTHING
        for place in range(np.uint64(start), np.uint64(stop)):
            numbered[place] = symbols[place]
            low, high = min(low, symbols[place]), max(high, symbols[place])
        if low == NOTHING and high < stop - start:  # As `symbolize` gives them.
            most = max(most, high + 1)
            continue
        bits = 2
        while 1 << bits < 4 * (stop - start):
            bits += 1
        firsts, count = np.full(1 << bits, -1, np.int32), 0  # Open addressing, by first place.
        for place in range(start, stop):
            symbol = symbols[place]
            if symbol == NOTHING:
                numbered[place] = NOTHING
                continue
            cell = (symbol * -0x61C8864680B583EB >> 64 - bits) & (1 << bits) - 1
            while firsts[cell] >= 0 and symbols[start + firsts[cell]] != symbol:
                cell = (cell + 1) & (1 << bits) - 1
            if firsts[cell] < 0:
                firsts[cell], numbered[place] = place - start, count
                count += 1
            else:
                numbered[place] = numbered[start + firsts[cell]]
        most = max(most, count)
    return numbered, most
