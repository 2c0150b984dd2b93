"""A second opinion on formulas, from Math-Verify.

SymPy can run without end on a short formula. Math-Verify stops it with a signal, which works on
the main thread only, and then reports the formulas as different. So the comparison runs in a
process of its own, which any thread can kill, and running out of time is an error.
"""

import atexit
import contextlib
import json
import logging
import os
import re
import select
import signal
import subprocess
import sys
import threading
from functools import cache, lru_cache
from importlib.util import find_spec
from typing import Any

from dissensus.errors import DissensusError, import_extra

TIMEOUT_SECONDS = 10.0
_START_SECONDS = 120.0
_LONGEST_FORMULA = 1000  # Parsing is slower than linear.
_UNIT = re.compile(r"\\(?:text|mathrm|mbox)\{ *([^{} ]{0,40})")


class ComparisonError(DissensusError):
    """Two claims could not be compared, so nothing is known of whether they agree."""


@cache
def is_installed() -> bool:
    return find_spec("math_verify") is not None


def require() -> None:
    if not is_installed():
        import_extra("math_verify", "math")


class _Worker:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def equal(self, a: str, b: str) -> bool:
        with self._lock:
            try:
                if self._process is None:
                    command = [sys.executable, "-P", "-m", __name__]
                    pipe = subprocess.PIPE
                    self._process = subprocess.Popen(command, bufsize=0, stdin=pipe, stdout=pipe)
                    self._ask("1", "1", _START_SECONDS)
                return self._ask(a, b, TIMEOUT_SECONDS)
            except BaseException:
                self.stop()  # Or its late reply would be taken for the next one.
                raise

    def _ask(self, a: str, b: str, seconds: float) -> bool:
        process: Any = self._process
        with contextlib.suppress(BrokenPipeError):
            process.stdin.write(json.dumps([a, b]).encode() + b"\n")
        waiting = select.poll()
        waiting.register(process.stdout, select.POLLIN)
        if not waiting.poll(1000 * seconds):
            raise ComparisonError(f"comparing {a!r} with {b!r} took more than {seconds:g} s")
        if not (reply := process.stdout.read(1)):
            raise ComparisonError(f"Math-Verify stopped while comparing {a!r} with {b!r}")
        return bool(reply == b"1")

    def stop(self) -> None:
        if self._process is not None:
            with self._process as process:
                process.kill()
            self._process = None


@cache
def _worker(pid: int) -> _Worker:
    """One for each process: a forked child must not talk over its parent's pipes."""
    worker = _Worker()
    atexit.register(lambda: worker.stop() if os.getpid() == pid else None)
    return worker


@lru_cache(maxsize=4096)
def equal(a: str, b: str) -> bool:
    # Math-Verify takes "x + y = 7" for 7. Only a lone variable may be dropped so.
    if ("=" in a) != ("=" in b) and len((a if "=" in a else b).partition("=")[0].strip()) > 1:
        return False
    # It also ignores case, which tells R from r, and drops units.
    if {c for c in a if c.isupper()} != {c for c in b if c.isupper()}:
        return False
    units = [_UNIT.findall(formula) for formula in (a, b)]
    if all(units) and units[0] != units[1]:
        return False
    return max(len(a), len(b)) <= _LONGEST_FORMULA and _worker(os.getpid()).equal(a, b)


def _serve() -> None:
    library = import_extra("math_verify", "math")
    logging.disable()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides when to stop.
    options = {"extraction_config": [library.LatexExtractionConfig()], "parsing_timeout": None}

    @lru_cache(maxsize=4096)
    def parse(formula: str) -> object:
        return library.parse(f"\\boxed{{{formula}}}", fallback_mode="no_fallback", **options)

    for line in sys.stdin:
        signal.alarm(int(_START_SECONDS))  # Ends this process if its parent is gone.
        a, b = map(parse, json.loads(line))
        # It is lenient to the second formula, and by default takes 0.333333 for 1/3.
        same = all(
            library.verify(x, y, float_rounding=15, timeout_seconds=None)
            for x, y in [(a, b), (b, a)]
        )
        signal.alarm(0)
        os.write(1, b"1" if same else b"0")


if __name__ == "__main__":
    _serve()
