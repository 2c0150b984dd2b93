import hashlib
import json
import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import rfc8785
from hypothesis import given
from hypothesis import strategies as st

from dissensus import InputError
from dissensus.store import ledger as module
from dissensus.store.aletheia import Aletheia
from dissensus.store.ledger import BrokenChainError, Ledger, LedgerError

SCALARS = st.none() | st.booleans() | st.integers(-(2**52), 2**52) | st.floats(-1e15, 1e15)
JSON = st.recursive(
    SCALARS | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@pytest.fixture
def path(tmp_path):
    with Ledger(tmp_path / "ledger.db") as ledger, ledger.transaction():
        for n in range(1, 6):
            ledger.append("test.paid", f"agent-{n % 2}", {"amount": n}, key=f"payment-{n}")
    return tmp_path / "ledger.db"


def tamper(path, *statements):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        for statement in ("DROP TRIGGER no_update", "DROP TRIGGER no_delete", *statements):
            db.execute(statement)


@given(st.lists(st.tuples(st.text(), JSON), max_size=4))
def test_an_export_can_be_checked_with_nothing_of_ours(appended):
    with Ledger(":memory:") as ledger:
        for subject, data in appended:
            ledger.append("test.said", subject, data)
        assert [(entry.subject, entry.data) for entry in ledger.entries()] == appended
        sig = ""
        for link in (json.loads(row.exported()) for row in ledger.chain()):
            sig = hashlib.sha256(rfc8785.dumps({"prev_sig": sig, "entry": link["entry"]}))
            sig = sig.hexdigest()
            assert sig == link["sig"]
        assert ledger.verify() == (len(appended), sig)


def test_queries_match_a_plain_filter():
    with Ledger(":memory:") as ledger:
        events = ["a.x", "a.y", "ab.x"]
        written = [ledger.append(events[n % 3], f"s{n % 2}", n) for n in range(1600)]
        for subject in (None, "s1", "nobody"):
            for event in (None, "a", "a.x", "%"):
                expected = [
                    entry
                    for entry in written
                    if subject in (None, entry.subject)
                    and event in (None, entry.event, entry.event.partition(".")[0])
                ]
                assert list(ledger.entries(subject, event)) == expected
                assert list(ledger.entries(subject, event, 7)) == [e for e in expected if e.seq > 7]
                assert ledger.last(subject, event) == (expected[-1] if expected else None)


def test_a_key_is_appended_once(path):
    with Ledger(path) as ledger:
        assert ledger.append("test.paid", "agent-1", {"amount": 3}, key="payment-3").seq == 3
        assert ledger.head().seq == 5


def test_an_error_undoes_its_own_block_and_no_more(path):
    def failing(ledger, entries):
        with ledger.transaction():
            entries.append(ledger.append("test.paid", "undone", 1))
            raise KeyError

    with Ledger(path) as ledger:
        undone = []
        with pytest.raises(KeyError):
            failing(ledger, undone)
        with ledger.transaction():
            kept = ledger.append("test.paid", "kept", 1)
            with pytest.raises(KeyError):
                failing(ledger, undone)
        assert ledger.verify() == (6, kept.sig)
        assert [ledger.holds(entry) for entry in (kept, *undone)] == [True, False, False]


@pytest.mark.parametrize("statement", ["UPDATE entries SET data = '0'", "DELETE FROM entries"])
def test_sqlite_itself_refuses_changes(path, statement):
    with closing(sqlite3.connect(path)) as db, pytest.raises(sqlite3.Error, match="append-only"):
        db.execute(statement)


@pytest.mark.parametrize(
    "change",
    [
        "data = '{\"amount\":300}'",
        "data = 'not JSON'",
        "data = CAST(x'ff' AS TEXT)",
        "subject = 'agent-9'",
        "event = 'test.owed'",
        "key = NULL",
        "time = '2001-01-01T00:00:00+00:00'",
        "time = x'00'",
        "prev_sig = ''",
        "sig = prev_sig",
        "seq = 30",
        "seq = -3",
    ],
)
def test_an_edit_of_any_column_is_detected_and_never_read(path, change):
    tamper(path, f"UPDATE entries SET {change} WHERE seq = 3")
    with Ledger(path) as ledger:
        with pytest.raises(BrokenChainError, match=r"entry -?3"):
            ledger.verify()
        with pytest.raises(BrokenChainError):
            list(ledger.entries(after=-9))


@pytest.mark.parametrize("seq", [1, 3])
def test_a_removed_entry_is_detected(path, seq):
    tamper(path, f"DELETE FROM entries WHERE seq = {seq}")
    with Ledger(path) as ledger, pytest.raises(BrokenChainError, match=f"entry {seq + 1} does not"):
        ledger.verify()


def test_a_cut_tail_shows_only_against_an_earlier_head(path):
    with Ledger(path) as ledger:
        earlier, head = ledger.find("payment-2").sig, ledger.verify().sig
    tamper(path, "DELETE FROM entries WHERE seq = 5")
    with Ledger(path) as ledger:
        assert ledger.verify().seq == ledger.verify(earlier.upper()).seq == 4
        with pytest.raises(BrokenChainError, match="none of its 4 entries is the expected head"):
            ledger.verify(head)
        with pytest.raises(InputError, match="64 hex digits"):
            ledger.verify("")


def test_an_index_that_hides_an_entry_is_detected(path):
    stored = path.read_bytes()
    place = stored.rindex(b"agent-1")
    path.write_bytes(stored[:place] + b"agent-7" + stored[place + 7 :])
    with Ledger(path) as ledger, pytest.raises(BrokenChainError, match="index"):
        ledger.verify()


def test_no_flipped_bit_changes_what_a_verified_ledger_says(path):
    with Ledger(path) as ledger:
        head, written = ledger.head().sig, list(ledger.entries())
    stored, draw, noticed = path.read_bytes(), random.Random(0), 0
    for place in draw.sample([place for place, byte in enumerate(stored) if byte], 600):
        damaged = bytearray(stored)
        damaged[place] ^= 1 << draw.randrange(8)
        path.write_bytes(damaged)
        try:
            with Ledger(path, create=False) as ledger:
                ledger.verify(head)
                assert list(ledger.entries(event="test")) == written
        except (LedgerError, InputError):
            noticed += 1
    assert noticed > 300


def test_a_file_cut_short_is_broken(path):
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(BrokenChainError, match="changed or damaged"), Ledger(path) as ledger:
        ledger.verify()


def test_a_copy_of_the_one_file_is_whole_while_it_is_open(path, tmp_path):
    with Ledger(path) as ledger:
        entry = ledger.append("test.paid", "agent-1", 6)
        with Ledger(shutil.copy(path, tmp_path / "copy.db")) as copy:
            assert copy.verify() == (6, entry.sig)


def test_other_files_are_refused_and_left_alone(tmp_path, path):
    notes, other = tmp_path / "notes.txt", tmp_path / "other.db"
    notes.write_text("Not a database. " * 20)
    with closing(sqlite3.connect(other)) as db:
        db.execute("CREATE TABLE customers (name)")
    tamper(path, "PRAGMA user_version = 2")
    for file, cause in [(notes, "not a database"), (other, "another"), (path, "has version 2")]:
        before = file.read_bytes()
        with pytest.raises((InputError, LedgerError), match=f"{file.name}.*{cause}"):
            Ledger(file)
        assert file.read_bytes() == before
    with pytest.raises(InputError, match="there is no ledger"):
        Ledger(tmp_path / "typo.db", create=False)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("paid", "a", 1), "an event is named like"),
        (("test.paid", 7, 1), "must be text"),
        (("test.paid", "\ud800", 1), "canonical JSON"),
        (("test.paid", "a", 1, "\ud800"), "not valid Unicode"),
        (("test.paid", "a", float("inf")), "canonical JSON"),
        (("test.paid", "a", "long" * 100), "the limit is 100"),
    ],
)
def test_a_bad_entry_adds_nothing(path, monkeypatch, arguments, cause):
    monkeypatch.setattr(module, "MAX_ENTRY_BYTES", 100)
    with Ledger(path) as ledger:
        with pytest.raises(InputError, match=cause):
            ledger.append(*arguments)
        assert ledger.verify().seq == 5


def test_version_1_opens(tmp_path):
    with Ledger(shutil.copy(Path(__file__).with_name("ledger-1.db"), tmp_path)) as ledger:
        head = "fb2ce6f3baec9449030c14cbffa68c532ea66ba4f0fbbded92e8a77d7f648969"
        assert ledger.verify(head).seq == 5
        records = [(r.claim, r.status, r.correct) for r in Aletheia(ledger).records()]
        assert records == [("Sydney", "superseded", False), ("Canberra", "open", None)]
        assert ledger.append("test.paid", "a", 1).seq == 6
