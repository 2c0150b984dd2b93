"""One workload's calls: ours and each peer's, on the same input and number of threads."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from dissensus import kernels
from dissensus.bench import plain_numpy
from dissensus.bench.inputs import Arguments
from dissensus.bench.peers import PEERS, Call
from dissensus.bench.workloads import Workload

OURS = "dissensus"
SMALL_ROWS = 256


class Contest:
    def __init__(self, workload: Workload) -> None:
        self.workload = workload
        self.arguments = workload.make()
        self._kernel = getattr(kernels, workload.kernel)
        self._takes_offsets = workload.kernel in ("rolling_lz76", "symbolize")
        self._offsets = self.arguments[-1] if self._takes_offsets else None
        self._rows = len(self.arguments[0]) if self._offsets is None else len(self._offsets) - 1

    @property
    def small(self) -> bool:
        """Too small for a second thread to be worth starting."""
        return self._rows <= SMALL_ROWS and self.input_bytes < 4 << 20

    @property
    def input_bytes(self) -> int:
        if self.workload.kernel == "encode":
            return sum(len(text.encode()) for text in self.arguments[0])
        return sum(x.nbytes for x in self.arguments if isinstance(x, np.ndarray))

    @property
    def moved_bytes(self) -> int:
        """`project` writes as much as it reads."""
        return self.input_bytes * (2 if self.workload.kernel == "project" else 1)

    @contextmanager
    def calls(self, threads: int) -> Iterator[dict[str, Call]]:
        """Peers that have no threads of their own get a share of the rows on each of ours."""
        shares = [self.arguments]
        if self.workload.divisible and threads > 1:
            cuts = np.linspace(0, self._rows, threads + 1).astype(int)
            if self._offsets is not None:
                cuts = np.searchsorted(self._offsets, cuts * self._offsets[-1] // self._rows)
            shares = [self._take(start, stop) for start, stop in pairwise(np.unique(cuts))]

        with ThreadPoolExecutor(threads) as pool:
            options = self._output(self.arguments) | ({} if self.small else {"threads": threads})
            calls: dict[str, Call] = {OURS: partial(self._kernel, *self.arguments, **options)}
            for name, peer in PEERS[self.workload.kernel].items():
                with suppress(ImportError):
                    parts = [c for share in shares if (c := peer(*share, **self._output(share)))]
                    if len(parts) == len(shares):
                        calls[name] = (
                            parts[0] if len(parts) == 1 else partial(together, pool, parts)
                        )
            # Only now, because it sees only the libraries that are loaded.
            with threadpool_limits(threads // len(shares)):
                yield calls

    def error(self) -> float | None:
        """On the first rows: the largest error against float64, or the share of wrong integers."""
        kernel = self.workload.kernel
        if kernel == "encode":
            return None
        first = self.arguments[0]
        rows = {"symbolize": 5 if np.ndim(first) == 3 else 1000, "lz76": 1000}.get(kernel, 256)
        sample = self._take(0, min(rows, self._rows))
        if self._offsets is not None:  # Its first sessions may be huge.
            sample = (first[:rows], *sample[1:-1], np.minimum(self._offsets[: rows + 1], rows))
        result = np.ravel(self._kernel(*sample))
        if kernel.endswith("lz76"):
            return float(np.mean(result != _lz76_by_definition(*sample)))
        exact = [x.astype(float) if _is_float_array(x) else x for x in sample]
        expected = np.ravel(getattr(plain_numpy, kernel)(*exact))
        errors = result != expected if kernel == "symbolize" else np.abs(result - expected)
        return float(errors.mean() if kernel == "symbolize" else errors.max())

    def _output(self, arguments: Arguments) -> dict[str, Any]:
        return {"out": np.empty_like(arguments[0])} if self.workload.reuses_output else {}

    def _take(self, start: int, stop: int) -> Arguments:
        first, *rest = self.arguments
        if self._offsets is not None:
            offsets = self._offsets[start : stop + 1]
            return (first[offsets[0] : offsets[-1]], *rest[:-1], offsets - offsets[0])
        # An argument with fewer axes is broadcast against the rows.
        alike = [x[start:stop] if 0 < np.ndim(x) == np.ndim(first) else x for x in rest]
        return (first[start:stop], *alike)


def together(pool: ThreadPoolExecutor, calls: list[Call]) -> list[Any]:
    return [future.result() for future in [pool.submit(call) for call in calls]]


def _is_float_array(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind == "f"


def _lz76_by_definition(
    symbols: Any, window: int = 0, step: int = 0, offsets: Any = None
) -> list[int]:
    counts = []
    for session in plain_numpy.sessions(symbols, offsets) if window else np.atleast_2d(symbols):
        text = "".join(map(chr, np.unique(session, return_inverse=True)[1]))
        for end in range(step, len(text) + 1, step) if window else [len(text)]:
            first = start = max(0, end - window) if window else 0
            counts.append(0)
            for stop in range(first + 1, end + 1):
                if stop == end or text[start:stop] not in text[first : stop - 1]:
                    counts[-1], start = counts[-1] + 1, stop
    return counts
