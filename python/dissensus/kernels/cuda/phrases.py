"""Starts the kernels of phrases.cuh."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from dissensus import _core
from dissensus.kernels.cuda.calls import Call, Sessions
from dissensus.kernels.cuda.launch import BLOCK, WARP, cupy, launch

SPAN = 1024  # As in phrases.cuh.
SYMBOL_NAMES = {1: "char", 2: "short", 4: "int", 8: "long long"}

# A longer window has its suffixes sorted, which is never quadratic but takes dozens of launches.
MAX_SCANNED = 4096
# Long windows are taken in groups of about this many symbols, which bounds the memory they need.
GROUP = 1 << 24

# A row for each Window of phrases.cuh: begin, length, first, out.
Windows: TypeAlias = NDArray[np.int64]


def lz76(symbols: object, out: object) -> Any:
    with Call(out, symbols=symbols) as call:
        text = call.symbols()
        output = call.output(text.shape[:-1], np.int32, [text])
        if length := text.shape[-1]:
            _count(text, Sessions.of(text.shape, None), length, length, output)
        else:
            output.fill(0)
        return call.finish(output)


def rolling_lz76(symbols: object, window: int, step: int, offsets: object, out: object) -> Any:
    with Call(out, symbols=symbols) as call:
        text = call.symbols()
        _core.check_sequences(text, offsets)
        sessions = Sessions.of(text.shape, offsets)
        ends = text.shape[-1] // step if offsets is None else sessions.every(step).total
        output = call.output((*text.shape[:-1], ends), np.int32, [text])
        _count(text, sessions, min(window, sessions.longest), step, output)
        return call.finish(output)


def _count(text: Any, sessions: Sessions, window: int, step: int, output: Any) -> None:
    if not output.size:
        return
    _core.check_window(window)
    symbol, written = SYMBOL_NAMES[text.dtype.itemsize], sessions.every(step)
    if window <= _core.MAX_MASK_WINDOW:
        threads = -(-text.size // SPAN) * BLOCK
        arguments = text, sessions.argument(), written.argument(), window, step, output
        launch(f"count_windows<{symbol}>", threads, BLOCK, *arguments)
        return
    for windows in _long_windows(sessions.bounds(), written.bounds(), window, step):
        if window <= MAX_SCANNED:
            kernel, inputs = f"count_by_scanning<{symbol}>", [text]
        else:
            kernel, inputs = "count_from_sources<int>", _lay_out(text.ravel(), windows)
        count = len(windows)
        launch(kernel, count * WARP, BLOCK, *inputs, cupy.asarray(windows), count, step, output)


def _long_windows(
    bounds: NDArray[np.int64], written: NDArray[np.int64], window: int, step: int
) -> Iterator[Windows]:
    """Of the windows that start where their session does, only the longest needs a parse."""
    ends = np.diff(written)
    skipped = np.maximum(np.minimum(ends, window // step) - 1, 0)
    parsed = np.append(0, np.cumsum(ends - skipped))
    # Scanning needs no memory but these rows.
    at_once = GROUP // 32 if window <= MAX_SCANNED else max(1, GROUP // window)
    for start in range(0, parsed[-1], at_once):
        numbers = np.arange(start, min(start + at_once, parsed[-1]))
        session = np.searchsorted(parsed, numbers, "right") - 1
        place = numbers - parsed[session] + skipped[session]
        end = (place + 1) * step
        length, prefixes = np.minimum(end, window), end <= window
        first, out = np.where(prefixes, step, length), written[session] + place * ~prefixes
        yield np.stack([bounds[session] + end - length, length, first, out], axis=1)


def _lay_out(text: Any, windows: Windows) -> list[Any]:
    """Copy the windows end to end, and move them there. Gives the letters and their sources."""
    lengths = windows[:, 1]
    stops = np.cumsum(lengths)
    shifts = windows[:, 0] - (stops - lengths)
    windows[:, 0] -= shifts
    stop_of, positions = cupy.asarray(stops), cupy.arange(int(stops[-1]))
    owners = cupy.searchsorted(stop_of, positions, side="right")
    letters = cupy.unique(text[positions + cupy.asarray(shifts)[owners]], return_inverse=True)[1]
    ranks = _suffix_ranks(owners * len(positions) + letters, positions, stop_of[owners])

    count = len(positions)
    leaves = 1 << (count - 1).bit_length()
    tree = cupy.full(2 * leaves, count, np.int32)
    tree[leaves + ranks] = positions.astype(np.int32)
    for level in (leaves >> depth for depth in range(1, leaves.bit_length())):
        below = tree[2 * level : 4 * level]
        tree[level : 2 * level] = cupy.minimum(below[::2], below[1::2])
    sources = cupy.empty((count, 2), np.int32)
    launch("find_sources<int>", count, BLOCK, tree, leaves, count, sources)
    return [letters.astype(np.int32), sources]


def _suffix_ranks(keys: Any, positions: Any, stops: Any) -> Any:
    """By prefix doubling. `keys` order the first symbols, and each suffix ends at its stop."""
    count, known = len(positions), 1
    while True:
        distinct, ranks = cupy.unique(keys, return_inverse=True)
        if len(distinct) == count:
            return ranks
        ahead = positions + known
        following = cupy.where(ahead < stops, ranks[cupy.minimum(ahead, count - 1)] + 1, 0)
        keys, known = ranks * (count + 1) + following, 2 * known
