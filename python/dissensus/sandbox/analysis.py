"""Static analysis with Bandit, which parses the code and never runs it."""

import ast
import subprocess
import sys

import msgspec

from dissensus.errors import InputError
from dissensus.sandbox.limits import SandboxError

_SECONDS = 60
# Bandit rates a fixed command line as low, whatever the command does.
_STARTS_A_PROCESS = {"B602", "B603", "B604", "B605", "B606", "B607"}


class Issue(msgspec.Struct, frozen=True):
    test_id: str
    issue_severity: str
    issue_text: str
    line_number: int

    @property
    def blocks(self) -> bool:
        return self.issue_severity != "LOW" or self.test_id in _STARTS_A_PROCESS

    def __str__(self) -> str:
        return f"line {self.line_number}: {self.issue_text.rstrip('.')} (Bandit {self.test_id})"


class _Failure(msgspec.Struct):
    reason: str


class _Report(msgspec.Struct):
    errors: list[_Failure]
    results: list[Issue]


def analyse(code: str) -> list[Issue]:
    """Bandit's issues, in the order of their lines. The code cannot waive any with `# nosec`."""
    # -P keeps a bandit.py in the working folder from standing in.
    command = [sys.executable, "-P", "-m", "bandit", "-q", "-f", "json", "--ignore-nosec", "-"]
    try:
        result = subprocess.run(command, input=code.encode(), capture_output=True, timeout=_SECONDS)
        report = msgspec.json.decode(result.stdout, type=_Report)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise SandboxError(f"Bandit did not finish: {error}") from None
    except msgspec.DecodeError:
        cause = result.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise SandboxError(f"Bandit gave no report: {cause}") from None
    if report.errors:
        raise InputError(_why_unreadable(code) or f"Bandit: {report.errors[0].reason}")
    return sorted(report.results, key=lambda issue: issue.line_number)


def _why_unreadable(code: str) -> str:
    """Bandit's report does not say where."""
    try:
        ast.parse(code)
    except SyntaxError as error:
        return f"line {error.lineno}: it is not valid Python: {error.msg}"
    except (MemoryError, RecursionError, ValueError) as error:
        return f"it cannot be parsed: {error}"
    return ""
