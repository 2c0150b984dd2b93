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


def test_a_process_for_every_reply_gets_through_silence_once(ledger):
    sessions = begin(ledger)
    play(sessions, until=8)
    with pytest.raises(InputError, match="does not await"):
        sessions.submit("s", Reply("0.9.resonance.engineer"))
    silence = Brainstorms(ledger).requests("s")
    assert [request.phase for request in silence] == ["silence"] * 7
    for request in silence:
        Brainstorms(ledger).submit("s", Reply(request.id, "a private thought"))
    assert [entry.data for entry in ledger.entries("s", "resonance.advanced")] == [
        {"group": 0, "round": 9}
    ]
    assert Brainstorms(ledger).requests("s") == sessions.requests("s")
    assert [request.round for request in sessions.requests("s")] == [9] * 7


def test_a_silence_that_one_process_has_begun_ends_when_another_goes_on(ledger):
    sessions, other = begin(ledger), Brainstorms(ledger)
    play(sessions, until=8)
    sessions.submit("s", Reply(sessions.requests("s")[0].id))
    assert [request.phase for request in sessions.requests("s")] == ["silence"] * 6
    other.submit("s", Reply(other.requests("s")[0].id, "onward"))
    assert [request.round for request in sessions.requests("s")] == [9] * 6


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
