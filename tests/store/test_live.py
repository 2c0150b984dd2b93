import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import msgspec
import pytest

import dissensus as ds
from dissensus.errors import ConflictError, NotFoundError
from dissensus.store.live import LiveSessions, LiveTurn

SAMPLE = Path(__file__).parent / "live-1.db"


def opened(path, resident_bytes=10**9, **options):
    return closing(LiveSessions(path, 10, 60, resident_bytes, **options))


def test_evictions_restarts_and_rollbacks_never_show_in_the_readings(tmp_path):
    rng = random.Random(0)
    monitors = {name: ds.Monitor() for name in "abc"}
    history = {name: [] for name in monitors}
    for resident_bytes in 0, 100_000, 10**9, 0:
        with opened(tmp_path / "live", resident_bytes) as store:
            for name in monitors:
                assert store.open(name) == (not history[name])
            store.commit()
            for _ in range(200):
                name = rng.choice("aabc")
                text = " ".join(rng.choices(["retry", "export", "failed", "done", "7"], k=4))
                kind = rng.choice(["message", "message", "tool_call", "tool_result", "prompt"])
                turn = LiveTurn(len(history[name]), rng.choice("xy"), text, kind)
                if rng.random() < 0.05:
                    store.observe(name, LiveTurn(turn.id, text="never committed"))
                    store.rollback()
                expected = msgspec.json.encode(monitors[name].observe(turn.speaker, text, kind))
                history[name].append((turn, expected))
                assert bytes(store.observe(name, turn)) == expected
                earlier, its_reading = rng.choice(history[name])
                assert bytes(store.observe(name, earlier)) == its_reading
                assert bytes(store.latest(name)) == expected
                store.commit()


def test_only_idle_sessions_expire_and_nothing_of_them_is_left(tmp_path):
    now = 0
    with opened(tmp_path / "live", clock=lambda: now) as store:
        for name in "busy", "idle":
            store.open(name)
            store.observe(name, LiveTurn(0, text="first"))
        now = 59
        store.latest("busy")
        assert not store.expire_one()
        now = 61
        assert [store.expire_one(), store.expire_one(), len(store)] == [True, False, 1]
        with pytest.raises(NotFoundError):
            store.latest("idle")
        store.open("idle")
        assert store.latest("idle") is None
        assert b'"turn":0' in bytes(store.observe("idle", LiveTurn(0, text="other")))


def test_the_file_is_private_and_keeps_few_turns(tmp_path):
    with opened(path := tmp_path / "live") as store:
        store.open("a")
        for number in range(300):
            store.observe("a", LiveTurn(number, text=f"step {number}"))
        store.commit()
        assert {file.stat().st_mode & 0o777 for file in tmp_path.iterdir()} == {0o600}
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("SELECT min(number), max(number) FROM turns").fetchone() == (255, 299)
    assert b"step 254" not in path.read_bytes()


def test_a_file_of_version_1_opens(tmp_path):
    with opened(shutil.copy(SAMPLE, tmp_path)) as store:
        seen = msgspec.json.decode(store.observe("loop", LiveTurn(130, "agent", "Try again.")))
        assert b'"turn":7,' in bytes(store.observe("loop", LiveTurn(7, "agent", "Try again.")))
        with pytest.raises(ConflictError):
            store.observe("loop", LiveTurn(7, "agent", "Something else."))
    assert (seen["turn"], seen["kind"], seen["alarm"]["turn"]) == (130, "verbatim", 4)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("PRAGMA user_version = 2", "it has version 2"),
        ("PRAGMA application_id = 0", "it is another database"),
        ("UPDATE sessions SET monitor = x'80'", "session 'loop' is damaged on disk"),
        ("DELETE FROM turns WHERE number = 128", "session 'loop' is damaged on disk"),
    ],
)
def test_other_or_damaged_files_are_refused(tmp_path, change, cause):
    path = shutil.copy(SAMPLE, tmp_path)
    with closing(sqlite3.connect(path)) as db:
        db.executescript(change)
    with pytest.raises(ds.DissensusError, match=cause), opened(path) as store:
        store.observe("loop", LiveTurn(130, text="more"))
