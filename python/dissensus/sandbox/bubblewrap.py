"""Runs Python in fresh namespaces, and watches it until it is gone."""

import json
import math
import os
import select
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, NamedTuple

from dissensus.sandbox.limits import Limits, SandboxError
from dissensus.sandbox.syscalls import seccomp_filter

# Not all of /usr: containers keep their applications, and so their secrets, in /usr/src.
_SYSTEM = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/share/zoneinfo", "/etc/ld.so.cache")
_OPEN_FILES = 64
_POLL_MILLISECONDS = 20
_READY = "\0"

# Without _READY on its output, a failure is the sandbox's and not the code's. A core limit of 1
# also keeps a crash from the host's core handler, which a limit of 0 does not.
_LAUNCHER = """
import os, resource, sys
for name, value in {rlimits!r}.items():
    kind = getattr(resource, name)
    hard = resource.getrlimit(kind)[1]
    value = value if hard == resource.RLIM_INFINITY else min(value, hard)
    resource.setrlimit(kind, (value, value))
sys.path += {libraries!r}
code = open("/proposal.py", "rb").read()
os.write(1, {ready!r})
sys.modules["__main__"] = main = type(sys)("__main__")
exec(compile(code, "/proposal.py", "exec"), vars(main))
"""


class Execution(NamedTuple):
    status: int  # Above 128 for a signal.
    output: str  # Standard output and error together.
    exceeded: str  # The name of the limit that it was stopped for, if any.


def execute(code: str, limits: Limits, libraries: Sequence[Path] = ()) -> Execution:
    """When this returns or raises, nothing that it started is still running."""
    bwrap = shutil.which("bwrap")
    if sys.platform != "linux" or not bwrap:
        raise SandboxError("it needs Linux and bubblewrap (apt install bubblewrap)")
    with ExitStack() as stack:
        program, rules = (_in_memory(data, stack) for data in (code.encode(), seccomp_filter()))
        reader, writer = os.pipe()
        info = stack.enter_context(os.fdopen(reader, "rb"))
        passed = [
            "--ro-bind-data",
            program,
            "/proposal.py",
            "--seccomp",
            rules,
            "--info-fd",
            writer,
        ]
        try:
            process = subprocess.Popen(
                [bwrap, *map(str, [*passed, *_arguments(limits, libraries)])],
                stdin=subprocess.PIPE,  # Root could change the mode of a /dev/null that it held.
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=(program, rules, writer),
                env={},
            )
        except OSError as error:
            raise SandboxError(f"bubblewrap does not start: {error}") from None
        finally:
            os.close(writer)
        stack.enter_context(process)
        stack.callback(process.kill)
        output, exceeded = _watch(process, info, limits)
    if not output.startswith(_READY):
        cause = output.strip().rpartition("\n")[2] or f"exit status {process.returncode}"
        raise SandboxError(f"Python did not start in it: {'out of time' if exceeded else cause}")
    return Execution(process.returncode, output.removeprefix(_READY), exceeded)


def _arguments(limits: Limits, libraries: Sequence[Path]) -> list[object]:
    # The interpreter often lies in a home folder, so its parts are shown under another name.
    standard = Path(os.__file__).resolve().parent
    interpreter = Path(sys.executable).resolve()
    if not interpreter.is_relative_to(Path(sys.base_prefix).resolve()):  # A copy, in a venv.
        interpreter = Path(sys.base_prefix, "bin", standard.name)
    shown = {f"/libraries/{number}": folder for number, folder in enumerate(libraries)}
    mounts = {"/python/bin/python": interpreter, f"/python/{sys.platlibdir}": standard.parent}
    environment = {
        "LD_LIBRARY_PATH": f"/python/{sys.platlibdir}",
        "PYTHONHOME": "/python",
        "TMPDIR": "/scratch",
        "OMP_NUM_THREADS": 1,  # Or importing NumPy would start threads.
    }
    rlimits = {
        "RLIMIT_AS": limits.memory,
        "RLIMIT_CPU": math.ceil(limits.seconds) + 1,  # In case we are suspended, and cannot watch.
        "RLIMIT_NOFILE": _OPEN_FILES,
        "RLIMIT_CORE": 1,
    }
    launcher = _LAUNCHER.format(rlimits=rlimits, libraries=[*shown], ready=_READY.encode())
    return [
        *("--unshare-all", "--unshare-user", "--uid", 65534, "--gid", 65534, "--cap-drop", "ALL"),
        *("--die-with-parent", "--new-session", "--hostname", "sandbox"),
        *(word for path in _SYSTEM for word in ("--ro-bind-try", path, path)),
        *(word for to, path in (mounts | shown).items() for word in ("--ro-bind", path, to)),
        *(word for pair in environment.items() for word in ("--setenv", *pair)),
        *("--size", limits.scratch, "--tmpfs", "/scratch", "--chdir", "/scratch"),
        *("--remount-ro", "/"),
        *("/python/bin/python", "-S", "-B", "-u", "-X", "utf8", "-c", launcher),
    ]


def _in_memory(data: bytes, stack: ExitStack) -> int:
    file = stack.enter_context(os.fdopen(os.memfd_create("sandbox"), "wb+"))
    file.write(data)
    file.seek(0)
    return file.fileno()


def _watch(process: subprocess.Popen[bytes], info: IO[bytes], limits: Limits) -> tuple[str, str]:
    """The output, and the limit that was passed."""
    assert process.stdin
    assert process.stdout
    process.stdin.close()
    deadline = time.monotonic() + limits.seconds
    # Bubblewrap names the first process in the namespace, unless it fails before making one.
    first = json.loads(info.read() or "{}").get("child-pid")
    poller = select.poll()
    poller.register(process.stdout, select.POLLIN)
    output, exceeded = bytearray(), ""
    try:
        while not exceeded:
            ended = process.poll() is not None
            if poller.poll(0 if ended else _POLL_MILLISECONDS):
                chunk = os.read(process.stdout.fileno(), 1 << 16)
                output += chunk
                if not chunk:
                    poller.unregister(process.stdout)
            elif ended:
                break
            if len(output) > limits.output + len(_READY):
                exceeded = "output"
            elif not ended and time.monotonic() > deadline:
                exceeded = "seconds"
            elif output and _files(first) > limits.files:  # Until _READY, its root is the host's.
                exceeded = "files"
    finally:
        # The namespace ends with its first process, and only after that does bubblewrap exit.
        if first and process.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(first, signal.SIGKILL)
            process.wait()
    return output[: limits.output + len(_READY)].decode(errors="replace"), exceeded


def _files(pid: int | None) -> int:
    """Empty files take kernel memory, but none of the scratch folder's bytes."""
    try:
        scratch = os.statvfs(f"/proc/{pid}/root/scratch")
    except OSError:  # It has ended.
        return 0
    return scratch.f_files - scratch.f_ffree - 1
