"""The default runner for the R0 gate."""

import os
import re
import signal
from collections.abc import Iterable
from pathlib import Path

from dissensus.errors import InputError
from dissensus.protocols.hardening.screening import Finding, Snippet
from dissensus.sandbox.analysis import analyse
from dissensus.sandbox.bubblewrap import Execution, execute
from dissensus.sandbox.limits import Limits, SandboxError

_DEFAULT_LIMITS = Limits()
_ISSUES_SHOWN = 20
_LAUNCHER_FRAME = re.compile(r'(?<=most recent call last\):\n)  File "<string>".*\n(?:    .*\n)*')
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class Sandbox:
    """Passes Python that Bandit has nothing serious against, and that exits with status 0.

    The code has the standard library. It may also read, and import from, each of `libraries`.
    """

    def __init__(
        self, limits: Limits = _DEFAULT_LIMITS, libraries: Iterable[str | os.PathLike[str]] = ()
    ) -> None:
        if isinstance(libraries, str | os.PathLike):
            raise InputError("libraries must be a list of folders")
        self._limits = limits
        self._libraries = [Path(folder).resolve() for folder in libraries]
        for folder in self._libraries:
            if not folder.is_dir():
                raise InputError(f"the library folder {folder} does not exist")

    def run(self, snippet: Snippet, /) -> Finding:
        if snippet.language != "python":
            return Finding(
                False,
                f"the sandbox checks only Python, not {snippet.language}; "
                "label the block `text` if it is not meant to be run",
            )
        try:
            issues = analyse(snippet.code)
            notes = tuple(map(str, issues[:_ISSUES_SHOWN]))
            if blocking := next((issue for issue in issues if issue.blocks), None):
                return Finding(False, str(blocking), notes=notes)
            execution = execute(snippet.code, self._limits, self._libraries)
        except InputError as error:
            return Finding(False, str(error))
        except SandboxError as error:
            return Finding(False, f"the sandbox does not work: {error}")
        output = _CONTROL.sub("\ufffd", _LAUNCHER_FRAME.sub("", execution.output))
        fault = self._fault(execution._replace(output=output))
        return Finding(not fault, fault or "it ran to its end", output, notes)

    def _fault(self, execution: Execution) -> str:
        status, output, exceeded = execution
        if exceeded:
            unit = "bytes of output" if exceeded == "output" else exceeded
            return f"it passed the limit of {getattr(self._limits, exceeded):,} {unit}"
        if status == 0:
            return ""
        if status == 128 + signal.SIGSYS:
            return "it tried to use the network, start a process or thread, or leave its limits"
        last = output.strip().rpartition("\n")[2][:200]
        if last == "MemoryError":
            return f"it passed the limit of {self._limits.memory:,} bytes of memory"
        if lines := re.findall(r'File "/proposal\.py", line (\d+)', output):
            return f"line {lines[-1]}: {last}"
        return f"it ended with status {status}" + f": {last}" * bool(last)
