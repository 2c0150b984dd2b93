"""The context and the playbooks, as they live in a ledger."""

import multiprocessing
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from decimal import Decimal
from pathlib import Path

import pytest

from dissensus.protocols.hardening.context import ContextEntry, Figure
from dissensus.protocols.hardening.playbooks import Add, Bullet, Increment
from dissensus.store.context import StoredContext
from dissensus.store.ledger import Ledger, LedgerError
from dissensus.store.playbooks import StoredPlaybook


@pytest.fixture
def ledger():
    with Ledger(":memory:") as ledger:
        yield ledger


def event(text):
    return ContextEntry("event", text)


def test_reads_and_expiry_hold_for_every_reader(ledger):
    def opened(now, ttl=100):
        return StoredContext(ledger, ttl=ttl, clock=lambda: now)

    read, unread = opened(0).add_all([event("Churn rose"), event("Lunch is late")])
    for _ in range(3):
        opened(50).search("churn")
    assert opened(99, ttl=1).entries() == [read, unread]
    assert opened(100, ttl=1e6).entries() == [read]
    assert opened(100).search("churn")[0].frequency == 0.3


def test_a_slow_clock_brings_nothing_back(ledger):
    slow, fast = (StoredContext(ledger, ttl=10, clock=lambda now=now: now) for now in (0, 100))
    slow.add(event("Old note"))
    new = fast.add(event("New note"))
    assert [hit.entry for hit in slow.search("note")] == fast.entries() == [new]


def test_looking_writes_nothing(ledger):
    context = StoredContext(ledger)
    entry, head = context.add(ContextEntry("decision", "Buy the vendor")), ledger.head()
    assert context.related("Buy a vendor?")[0].entry == context.get(entry.id) == entry
    assert context.search("vendor", read=False)
    assert ledger.head() == head


def test_a_dropped_duplicate_stays_in_the_ledger(ledger):
    context = StoredContext(ledger)
    context.add_all([event("The vendor is late"), event("VENDOR LATE!")])
    assert len(context) == 1
    assert ledger.last().data["change"]["repeated"][0]["text"] == "VENDOR LATE!"


def test_an_undone_transaction_is_forgotten(ledger):
    context, playbook = StoredContext(ledger), StoredPlaybook(ledger, "Finance")
    kept = context.add(event("Kept"))
    with suppress(KeyError), ledger.transaction():
        context.add(event("Undone"))
        playbook.apply(Add("Undone"))
        raise KeyError
    later = StoredContext(ledger).add(event("Later"))
    assert (context.entries(), playbook.bullets) == ([kept, later], ())


def contribute(path, name):
    with Ledger(path) as ledger:
        context, playbook = StoredContext(ledger), StoredPlaybook(ledger, "Finance")
        for n in range(5):
            context.add_all([event(f"Shared note {n}"), event(f"Note {n} of {name}")])
            playbook.apply(Add("Check the runway"))
            playbook.apply(Add(f"Lesson {n}"), key=str(n))


def test_processes_lose_nothing_and_count_nothing_twice(tmp_path):
    path, fork = tmp_path / "ledger.db", multiprocessing.get_context("fork")
    workers = [fork.Process(target=contribute, args=(path, name)) for name in "XYZ"]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert [worker.exitcode for worker in workers] == [0, 0, 0]
    with Ledger(path) as ledger:
        assert len(StoredContext(ledger)) == 5 + 15
        assert [b.helpful for b in StoredPlaybook(ledger, "Finance").bullets] == [14, 0, 0, 0, 0, 0]
        assert ledger.verify()


def test_threads_inside_and_outside_transactions(ledger):
    context = StoredContext(ledger)

    def work(n):
        with ledger.transaction() if n % 2 else nullcontext():
            context.add(event(f"Note {n % 20}"))
            context.search("note", read=n % 3 == 0)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(100)))
    assert len(context) == len(StoredContext(ledger)) == 20


def test_each_agent_has_its_own_playbook_and_keys(ledger):
    finance, legal = StoredPlaybook(ledger, "Finance"), StoredPlaybook(ledger, "Legal")
    lessons = [Add(f"Lesson {n}") for n in range(11)]
    finance.apply(*lessons, key="round 1")
    legal.apply(Add("Read the terms"), key="round 1")
    assert legal.bullets == (Bullet("b1", "Read the terms"),)
    finance.apply(Increment("b1", True), key="round 1")
    expected = tuple(Bullet(f"b{n + 1}", f"Lesson {n}") for n in range(11))
    assert StoredPlaybook(ledger, "Finance").bullets == finance.bullets == expected


def test_version_1_opens(tmp_path):
    with Ledger(shutil.copy(Path(__file__).with_name("context-1.db"), tmp_path)) as ledger:
        context = StoredContext(ledger, clock=lambda: 1e9)
        assert [e.text for e in context.entries()] == ["Margin is 55.7%", "Churn rose", "Spend $3M"]
        assert context.get("margin").figures == (Figure("margin", Decimal("55.70"), "%", "a/b"),)
        assert StoredPlaybook(ledger, "Finance").bullets == (Bullet("b1", "Phase it", "", 1, 0),)


def test_a_later_version_is_refused(ledger):
    ledger.append("context.changed", "context", {"version": 2})
    with pytest.raises(LedgerError, match=r"entry 1 .* has version 2"):
        StoredContext(ledger).entries()
