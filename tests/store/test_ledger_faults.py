"""What was acknowledged survives kills, rival writers and a full disk."""

import itertools
import multiprocessing
import random
import resource
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from dissensus.store.ledger import Ledger, LedgerError

FORK = multiprocessing.get_context("fork")


def count_up(ledger):
    """A read and two appends, which only make sense as one step."""
    with ledger.transaction():
        last = ledger.last(event="test.credit")
        number = last.data + 1 if last else 1
        ledger.append("test.debit", "a", number)
        return ledger.append("test.credit", "b", number)


def assert_sound(path, acknowledged):
    with Ledger(path) as ledger:
        ledger.verify()
        entries = list(ledger.entries())
    assert [entry.data for entry in entries] == [n // 2 + 1 for n in range(len(entries) // 2 * 2)]
    assert set(acknowledged) <= {entry.sig for entry in entries}
    return len(entries) // 2


def write(path, steps, pipe):
    with Ledger(path) as ledger:
        for _ in steps:
            pipe.send(count_up(ledger).sig)


def started(target, *arguments):
    ours, theirs = FORK.Pipe(duplex=False)
    process = FORK.Process(target=target, args=(*arguments, theirs))
    process.start()
    theirs.close()
    return process, ours


def received(process, pipe):
    messages = []
    with pipe:
        try:
            while True:
                messages.append(pipe.recv())
        except EOFError:
            process.join()
    return messages


def test_200_kills_lose_no_acknowledged_entry(tmp_path):
    path, draw, acknowledged, torn = tmp_path / "ledger.db", random.Random(0), [], 0
    for _ in range(200):
        process, pipe = started(write, path, itertools.count())
        if draw.random() < 0.8:  # The others are killed while they open or repair the file.
            pipe.poll(None)
        time.sleep(draw.uniform(0, 0.005))
        process.kill()
        acknowledged += received(process, pipe)
        assert process.exitcode == -signal.SIGKILL
        torn += path.with_name("ledger.db-journal").exists()
    assert torn > 0
    assert assert_sound(path, acknowledged) >= len(acknowledged) > 100


def test_four_processes_create_and_write_at_once(tmp_path):
    writers = [started(write, tmp_path / "ledger.db", range(50)) for _ in range(4)]
    acknowledged = [sig for writer in writers for sig in received(*writer)]
    assert assert_sound(tmp_path / "ledger.db", acknowledged) == len(acknowledged) == 200


def test_threads_share_one_ledger(tmp_path):
    with Ledger(tmp_path / "ledger.db") as ledger, ThreadPoolExecutor(8) as pool:
        acknowledged = list(pool.map(lambda _: count_up(ledger).sig, range(100)))
    assert assert_sound(tmp_path / "ledger.db", acknowledged) == 100


def write_under_a_quota(path, pipe):
    resource.setrlimit(resource.RLIMIT_FSIZE, (80_000, 80_000))
    try:
        write(path, itertools.count(), pipe)
    except LedgerError as error:
        pipe.send(str(error))


def test_a_quota_gives_an_error_and_a_sound_file(tmp_path):
    *acknowledged, error = received(*started(write_under_a_quota, tmp_path / "ledger.db"))
    assert error.startswith(f"cannot use the ledger {tmp_path}/ledger.db: disk I/O error")
    assert assert_sound(tmp_path / "ledger.db", acknowledged) == len(acknowledged) > 0


FILL = """
import os, sys
from dissensus.store.ledger import Ledger, LedgerError
os.chdir(sys.argv[1])
with open("ballast", "wb") as ballast:
    ballast.write(bytes(100_000))
with Ledger("ledger.db") as ledger:
    try:
        while True:
            entry = ledger.append("test.said", "a", "x" * 1000)
    except LedgerError as error:
        print(error)
    print(ledger.verify() == (entry.seq, entry.sig))
    os.remove("ballast")
    print(ledger.append("test.said", "a", "x" * 1000).seq == entry.seq + 1)
"""


def test_a_full_disk_gives_an_error_and_a_sound_file(tmp_path):
    small_disk = ["bwrap", "--dev-bind", "/", "/", "--size", "262144", "--tmpfs", tmp_path]
    if not shutil.which("bwrap") or subprocess.run([*small_disk, "true"]).returncode:
        pytest.skip("needs bubblewrap, to make a small disk")
    output = subprocess.check_output([*small_disk, sys.executable, "-c", FILL, tmp_path], text=True)
    assert output == "cannot use the ledger ledger.db: database or disk is full\nTrue\nTrue\n"
