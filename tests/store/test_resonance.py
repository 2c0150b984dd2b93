from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec
import pytest

from dissensus import InputError
from dissensus.protocols.resonance import Reply, Setup
from dissensus.store.ledger import Ledger
from dissensus.store.resonance import Brainstorms
from tests.protocols.resonance.agents import PROBLEM, finish, fresh, start

SAMPLE = Path(__file__).parent / "samples" / "resonance-1.json"


@pytest.fixture
def ledger():
    with Ledger(":memory:") as opened:
        yield opened


def begin(ledger, **options):
    sessions = Brainstorms(ledger)
    sessions.open("s", Setup(PROBLEM, **options))
    return sessions


def play(sessions, until=99):
    while (requests := sessions.requests("s")) and requests[0].round < until:
        for request in requests:
            text = "a private thought" if request.phase == "silence" else fresh(request)["text"]
            sessions.submit("s", Reply(request.id, text))


@pytest.mark.parametrize("groups", [1, 3])
def test_the_ledger_has_the_steps_and_the_result_and_nothing_of_silence(ledger, groups):
    sessions = begin(ledger, rounds=11, groups=groups)
    assert sessions.result("s") is None
    play(sessions)
    assert sessions.result("s").groups[0] == finish(start(rounds=11, groups=groups))
    assert ledger.counts()["resonance.ended"] == 1
    everything = repr(list(ledger.chain())).lower()
    assert "private" not in everything
    assert "silence" not in everything
    assert Brainstorms(ledger).recordings("s") == sessions.recordings("s")


def test_a_restart_after_silence_takes_the_reply_that_follows_it(ledger):
    sessions = begin(ledger)
    play(sessions, until=9)
    request, restarted = sessions.requests("s")[0], Brainstorms(ledger)
    with pytest.raises(InputError, match="does not await"):
        restarted.submit("s", Reply("0.10.resonance.engineer"))
    assert restarted.requests("s")[0].phase == "silence"
    restarted.submit("s", Reply(request.id, "onward"))
    assert restarted.requests("s") == sessions.requests("s")
    assert len(sessions.requests("s")) == 6


def test_a_retry_counts_once_and_a_second_reply_is_refused(ledger):
    sessions = begin(ledger)
    reply = Reply(sessions.requests("s")[0].id, "one")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda store: store.submit("s", reply), [sessions, Brainstorms(ledger)] * 2))
    assert ledger.counts()["resonance.replied"] == 1
    with pytest.raises(InputError, match="already has another reply"):
        sessions.submit("s", Reply(reply.to, "two"))


def test_an_undone_transaction_undoes_the_reply(ledger):
    sessions = begin(ledger)
    before = sessions.requests("s")
    with pytest.raises(ZeroDivisionError), ledger.transaction():  # noqa: PT012
        sessions.submit("s", Reply(before[0].id, "one"))
        raise ZeroDivisionError
    assert sessions.requests("s") == before


def test_opening_again_resumes_only_the_same_session(ledger):
    class Other:
        name = "other"

        def encode(self, texts):
            return [[1.0, 2.0]] * len(texts)

    sessions = begin(ledger)
    begin(ledger)
    assert ("s" in sessions, "t" in sessions) == (True, False)
    with pytest.raises(InputError, match="another setup"):
        begin(ledger, rounds=5)
    with pytest.raises(InputError, match="no brainstorm 't'"):
        sessions.requests("t")
    with pytest.raises(InputError, match="began with the encoder"):
        Brainstorms(ledger, Other()).requests("s")


def test_entries_of_version_1_still_open(ledger):
    for entry in msgspec.json.decode(SAMPLE.read_bytes()):
        ledger.append(*entry)
    sessions = Brainstorms(ledger)
    assert sessions.result("s").ending == "out_of_rounds"
    assert sessions.requests("s") == []
    assert len(sessions.recordings("s")[0].turns) == 7
