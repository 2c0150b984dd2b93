import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pytest

import dissensus as ds
from dissensus.errors import ConflictError, NotFoundError
from dissensus.protocols.synthesis import (
    Constitution,
    Decision,
    Decline,
    Flag,
    Opposition,
    Roles,
    StakeError,
    Synthesis,
    Unparseable,
)
from dissensus.store import accounts, lattice
from dissensus.store.accounts import read_economy, read_witnesses
from dissensus.store.lattice import Lattice
from dissensus.store.ledger import Ledger
from dissensus.store.synthesis import SynthesisStore
from tests.protocols.synthesis.scenes import PRINCIPLES, VECTORS, at, converged

SAMPLE = Path(__file__).parent / "samples" / "synthesis-1.db"
CALM = [Opposition(at(-30)), Synthesis(at(15))] * 3
STUCK = [Opposition(at(-50)), Synthesis(at(130))]


@pytest.fixture
def ledger():
    with Ledger(":memory:") as ledger:
        yield ledger


@pytest.fixture
def store(ledger):
    return funded(ledger)


def funded(ledger):
    store = SynthesisStore(ledger)
    for name in "abcd":
        store.grant(name, 10_000)
    return store


def send(store, id, *events):
    for event in events:
        session = store.send(id, event, turn=store.load(id).state.turn)
    return session


def run(store, id, events, **options):
    store.open(id, "Which way?", VECTORS, at(20), **options)
    return send(store, id, *events)


def wait(ledger, **span):
    later = ledger.clock() + timedelta(**span)
    ledger.clock = lambda: later


def test_a_stored_session_is_the_pure_one_with_a_payout(store, ledger):
    session = run(store, "t", CALM)
    assert session.result == converged().result
    assert store.load("t").state == session.state
    economy = read_economy(ledger)
    assert economy == store.economy()
    assert (economy.fees, economy.escrow) == (30, 0)
    assert economy.reputation(session.state.roles.opposer)[1] > 0.5
    with pytest.raises(NotFoundError):
        store.load("other")


def test_repeating_any_call_counts_once(store, ledger):
    def calls():
        store.grant("a", 5, key="bonus")
        store.open("t", "Which way?", VECTORS, at(20))
        for turn, event in enumerate([Unparseable(), *CALM]):
            store.send("t", event, turn=turn)
        return ledger.head()

    assert calls() == calls()
    assert store.load("t").result.outcome == "converged"
    with pytest.raises(ConflictError, match="another task"):
        store.open("t", "Which way?", VECTORS, at(21))
    with pytest.raises(ConflictError, match="another grant"):
        store.grant("a", 6, key="bonus")


def test_a_refused_task_leaves_no_trace(store, ledger):
    head = ledger.head()
    with pytest.raises(StakeError):
        store.open("t", "Which way?", VECTORS, importance=100)
    assert ledger.head() == head


def test_a_free_task_needs_no_economy(ledger):
    store = SynthesisStore(ledger)
    run(store, "t", CALM, roles=Roles(), importance=0)
    send(store, "t", Flag("x", "doubt"), Decision("ada", "reject_round", "no"))
    assert not any(store.economy().balances.values())


def test_a_settlement_is_all_or_nothing(store, ledger, monkeypatch):
    def fail(*_):
        raise OSError("the last write of a settlement")

    run(store, "t", CALM[:-1])
    before = ledger.head(), store.economy()
    with monkeypatch.context() as patch:
        patch.setattr(lattice, "record", fail)
        with pytest.raises(OSError, match="last write"):
            send(store, "t", CALM[-1])
    assert (ledger.head(), store.economy()) == before
    send(store, "t", CALM[-1])
    assert store.economy().fees == 30


def test_of_racing_decisions_one_counts(tmp_path):
    def decide(name):
        with Ledger(tmp_path / "l.db") as own:
            try:
                return SynthesisStore(own).send("t", Decision(name, "accept_opposer", "so"), turn=2)
            except ConflictError:
                return None

    with Ledger(tmp_path / "l.db") as ledger, ThreadPoolExecutor(4) as pool:
        run(funded(ledger), "t", STUCK)
        assert sum(map(bool, pool.map(decide, "wxyz"))) == 1
        assert ledger.counts()["economy.settled"] == 1


def test_sessions_wait_in_order_and_overdue_ones_join_them(store, ledger):
    run(store, "slow", CALM[:1])
    run(store, "stuck", STUCK)
    run(store, "done", CALM)
    assert store.waiting() == ["stuck"]
    wait(ledger, minutes=30)
    assert store.waiting() == ["stuck", "slow"]
    assert store.load("slow").request.selah.cause == "timeout"
    send(store, "slow", Decision("ada", "adjust", "go on"))
    assert store.waiting() == ["stuck"]
    wait(ledger, minutes=30)
    assert store.waiting() == ["stuck", "slow"]


def test_an_overturn_is_new_entries_and_costs_the_witness(store, ledger):
    run(store, "t", [*STUCK, Decision("ada", "accept_opposer", "so")])
    paid, head = store.economy(), ledger.head()
    assert paid.balances["ada"] > 0
    send(store, "t", Flag("x", "doubt"), Decision("bo", "accept_opposer", "it stands"))
    assert store.economy() == paid

    send(store, "t", Flag("x", "doubt"), Decision("cy", "reject_round", "it falls"))
    assert store.economy().balances == dict.fromkeys("abcd", 10_000) | {"ada": 0}
    assert ledger.verify(head.sig).seq > head.seq
    assert Lattice(ledger).search(at(0)) == []
    with pytest.raises(ds.InputError, match=r"may not review now: their reputation is 0\.00"):
        run(store, "u", [*STUCK, Decision("Ada", "accept_opposer", "so")])


def test_a_witness_has_one_balance_and_record_under_any_spelling(store):
    for name in ("Ada Byron", "ADA  BYRON", "Ada\u200b Byron"):
        run(store, name, [*STUCK, Decision(name, "accept_opposer", "so")])
    assert store.economy().balances.keys() == {*"abcd", "Ada Byron"}
    standing = store.standing("ada byron")
    assert (standing.name, standing.resolutions) == ("Ada Byron", 3)


@pytest.mark.parametrize("reason", [None, " ", "x" * 200_000], ids=range(3))
def test_a_failure_reaches_a_witness_however_it_is_told(store, reason):
    run(store, "garbled", [Unparseable(reason)] * 2)
    run(store, "declined", [CALM[0], Decline(reason)])
    assert set(store.waiting()) == {"garbled", "declined"}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda store: store.load(None), "the id must be text"),
        (lambda store: store.send("t", CALM[0], turn="1"), "turn must be a whole number"),
        (lambda store: store.open("u", "?", VECTORS, roles=tuple("abc")), "roles must be Roles"),
        (lambda store: store.open("u", "?", VECTORS, config={}), "config must be Config"),
    ],
)
def test_bad_input_is_named(store, call, message):
    run(store, "t", CALM[:1])
    with pytest.raises(ds.InputError, match=message):
        call(store)


def test_looking_waits_for_no_writer(tmp_path):
    with Ledger(tmp_path / "l.db") as writer, Ledger(tmp_path / "l.db") as reader:
        run(funded(writer), "t", STUCK)
        with writer.transaction():
            store = SynthesisStore(reader)
            assert store.waiting() == ["t"]
            assert (store.economy().escrow, store.standing("ada").seat) == (600, "alone")


def test_an_accepted_opposition_stays_on_the_rim_where_it_was_put(store):
    events = [Opposition(at(-80)), Decline(), Decision("ada", "accept_opposer", "so")]
    result = run(store, "t", events).result
    assert not result.realigned
    assert 0.6 <= ds.cosine(result.consensus.vector, VECTORS.center) < 0.6001


def test_a_witness_who_crowds_a_topic_only_votes(store, ledger):
    for number in range(11):
        wait(ledger, days=1)
        session = run(
            store, str(number), [*STUCK, Decision("ada", "reject_round", "no")], topic="tax"
        )
    assert (session.result, session.request.selah.seats) == (None, 3)
    for name in ("bo", "cy"):
        session = store.send("10", Decision(name, "reject_round", "no"), turn=2)
    assert session.result.witnesses == ("ada", "bo", "cy")


def test_checkpoints_change_no_total(monkeypatch):
    totals = []
    for every in (10**9, 3):
        monkeypatch.setattr(accounts, "_RECORDS_A_CHECKPOINT", every)
        with Ledger(":memory:", clock=lambda: datetime(2030, 1, 1, tzinfo=UTC)) as ledger:
            stores = funded(ledger), SynthesisStore(ledger)
            for n in range(9):
                events = [CALM, STUCK, [*STUCK, Decision("ada", "adjust", "so", at(0))]][n % 3]
                run(stores[n % 2], str(n), events, roles=Roles(*"abc"), topic="tax")
            totals.append((read_economy(ledger), read_witnesses(ledger)))
            assert stores[0].economy() == stores[1].economy() == totals[-1][0]
            assert ("economy.checkpoint" in ledger.counts()) == (every == 3)
    assert totals[0] == totals[1]


def test_precedents_are_the_nearest_standing_ones_of_their_kind(store, ledger):
    def decide(id, constitution, position):
        store.open(id, "Which way?", constitution, position)
        send(
            store, id, Opposition(position), Decline(), Decision(f"w{id}", "accept_proposer", "so")
        )

    precedents, angles = Lattice(ledger), np.random.default_rng(0).uniform(-50, 50, 30)
    assert precedents.search(at(0)) == []
    for number, degrees in enumerate(angles):
        decide(str(number), VECTORS, at(degrees))
    decide("text", Constitution.from_principles(PRINCIPLES), PRINCIPLES[0])
    decide("wide", Constitution(np.ones(256)), np.ones(256))
    nearest = [str(number) for number in np.abs(angles - 7).argsort()]
    assert [found.id for found in precedents.search(at(7), 4)] == nearest[:4]
    assert [found.id for found in precedents.search("Protect customers")] == ["text"]
    send(store, nearest[0], Flag("x", "doubt"), Decision("ada", "amend", "so", at(-52)))
    assert [found.id for found in precedents.search(at(7), 99)] == nearest[1:] + nearest[:1]


def test_the_committed_sample_opens(tmp_path):
    with Ledger(shutil.copy(SAMPLE, tmp_path)) as ledger:
        store = SynthesisStore(ledger)
        assert store.waiting() == ["waiting"]
        assert read_witnesses(ledger).overturns.keys() == {"ada"}
        assert send(store, "waiting", Decision("cy", "accept_synthesis", "so")).result.confidence
        send(store, "done", Flag("x", "doubt"), Decision("cy", "accept_opposer", "so"))
        economy = store.economy()
        assert sum(economy.balances.values()) + economy.reserve + economy.fees == 40_000
        assert {found.id for found in Lattice(ledger).search(at(0))} == {"done", "waiting"}


def test_a_witness_waits_for_no_heavy_library(tmp_path):
    program = """
import sys
from dissensus.protocols.synthesis import Decision
from dissensus.store.synthesis import Ledger, SynthesisStore
with Ledger(sys.argv[1]) as ledger:
    SynthesisStore(ledger).send("waiting", Decision("cy", "accept_opposer", "so"), turn=2)
print(sorted({"faiss", "numba"} & set(sys.modules)))
"""
    command = [sys.executable, "-c", program, shutil.copy(SAMPLE, tmp_path)]
    assert subprocess.check_output(command, text=True) == "[]\n"
