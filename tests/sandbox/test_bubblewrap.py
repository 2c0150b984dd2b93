"""The walls, without Bandit in front of them.

Each program ends by itself within seconds and takes little, so a wall that fails harms nothing.
"""

import ast
import signal
import socket
import time
import uuid
from contextlib import suppress
from pathlib import Path

import pytest

from dissensus.sandbox.bubblewrap import execute
from dissensus.sandbox.limits import MIB, Limits

pytestmark = pytest.mark.usefixtures("bubblewrap")

REFUSED = 128 + signal.SIGSYS


def run(code, **limits):
    return execute(code, Limits(**limits))


def test_ordinary_code_runs_in_a_fresh_scratch_folder():
    code = """
import asyncio, decimal, os, sqlite3, sys
print(os.listdir(), __name__, "é")
sqlite3.connect("plan.db").execute("CREATE TABLE t (x)")
asyncio.run(asyncio.sleep(0))
print("warning", file=sys.stderr)
"""
    assert run(code) == run(code) == (0, "[] __main__ é\nwarning\n", "")


def test_it_cannot_read_or_write_a_file_outside(tmp_path):
    planted = tmp_path / "planted.txt"
    planted.write_text("the planted words")
    for action in "read_text()", "write_text('changed')":
        status, output, _ = run(f"import pathlib; print(pathlib.Path('{planted}').{action})")
        assert status == 1
        assert "FileNotFoundError" in output
        assert "planted words" not in output
    assert planted.read_text() == "the planted words"


def test_only_the_scratch_folder_is_writable():
    code = """
import os
folders = ["/", *("/" + name for name in os.listdir("/")), "/usr/lib", "/python/bin/python"]
print([path for path in folders if not os.statvfs(path).f_flag & os.ST_RDONLY])
"""
    assert run(code).output == "['/scratch']\n"


def test_a_library_is_read_only(tmp_path):
    (tmp_path / "pricing.py").write_text("FEE = 7")
    code = "import pricing; print(pricing.FEE); open(pricing.__file__, 'w')"
    output = execute(code, Limits(), [tmp_path]).output
    assert output.startswith("7\n")
    assert "Read-only file system" in output


def test_it_has_no_home_and_none_of_our_environment(monkeypatch):
    monkeypatch.setenv("PLANTED", "planted words")
    names, top = ast.literal_eval(run("import os; print([[*os.environ], os.listdir('/')])").output)
    assert not {"PLANTED", "HOME", "PATH"} & set(names)
    assert set(top) <= {"etc", "lib", "lib64", "proposal.py", "python", "scratch", "usr"}


@pytest.mark.parametrize("family", ["AF_INET", "AF_UNIX"])
def test_it_cannot_reach_our_server(family):
    """The filter stops the first. An abstract socket passes it, and tests the namespace."""
    with socket.socket(getattr(socket, family)) as server:
        server.bind(("127.0.0.1", 0) if family == "AF_INET" else f"\0{uuid.uuid4()}")
        server.listen()
        server.setblocking(False)
        code = f"import socket; socket.socket(socket.{family}).connect({server.getsockname()!r})"
        status, output, _ = run(code)
        assert status == REFUSED if family == "AF_INET" else "ConnectionRefusedError" in output
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize("prelude", ["", "os.close(1); os.close(2)", "os.setsid()"])
def test_it_does_not_outlive_its_time(prelude):
    name = uuid.uuid4().hex[:15]
    code = f"""
import ctypes, os, signal, time
ctypes.CDLL(None).prctl(15, b"{name}")
signal.signal(signal.SIGTERM, signal.SIG_IGN)
{prelude}
time.sleep(20)
"""
    start = time.monotonic()
    assert run(code, seconds=1).exceeded == "seconds"
    assert time.monotonic() - start < 15
    for path in Path("/proc").glob("[0-9]*/comm"):
        with suppress(OSError):  # Other processes come and go.
            assert path.read_text().strip() != name


def test_memory_is_capped_and_the_cap_cannot_be_raised():
    assert run("bytearray(16 << 20)", memory=64 * MIB).status == 0
    assert "MemoryError" in run("bytearray(100 << 20)", memory=64 * MIB).output
    lift = "import resource; resource.setrlimit(resource.RLIMIT_AS, (-1, -1))"
    assert "not allowed to raise" in run(lift).output


@pytest.mark.parametrize(
    "attempt",
    [
        "os.fork()",
        "threading.Thread().start()",
        "subprocess.run([sys.executable, '-c', ''])",
        "os.memfd_create('unmapped')",
    ],
)
def test_it_is_one_process_even_under_root(attempt):
    code = f"import os, subprocess, sys, threading\ntry: {attempt}\nfinally: print('after')"
    assert run(code) == (REFUSED, "", "")


def test_output_is_capped():
    assert run("print('x' * 999)", output=1000) == (0, "x" * 999 + "\n", "")
    assert run("print('x' * 1_000_000)", output=1000)[1:] == ("x" * 1000, "output")


def test_the_scratch_folder_is_capped():
    assert "No space left" in run("open('f', 'wb').write(bytes(2 << 20))", scratch=MIB).output
    code = "import time\nfor n in range(50): open(str(n), 'w').close()\ntime.sleep(5)"
    assert run(code, files=20).exceeded == "files"
