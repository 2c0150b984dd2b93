import random
import resource
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import msgspec
import pytest

import dissensus as ds
from tests.service.conftest import refusal


def turn(session, number):
    words = random.Random(f"{session} {number // 6}").choices(["plan", "ship", "tax", "map"], k=9)
    return {"id": number, "speaker": "ab"[number % 2], "text": " ".join(words)}


def readings(session, count, **options):
    monitor = ds.Monitor(**options)
    seen = [monitor.observe(**turn(session, number)) for number in range(count)]
    return msgspec.json.decode(msgspec.json.encode(seen))


def post(client, session, number):
    return client.post(f"/v1/sessions/{session}/turns", json=turn(session, number))


def test_the_life_of_a_session(client):
    assert post(client, "life", 0).status_code == 404
    assert client.put("/v1/sessions/life").status_code == 201
    assert client.get("/v1/sessions/life").json() == {"name": "life", "latest": None}
    expected = readings("life", 12)
    assert any(reading["stuck"] for reading in expected)
    assert [post(client, "life", number).json() for number in range(12)] == expected

    again = client.put("/v1/sessions/life")
    assert (again.status_code, again.json()["latest"]) == (200, expected[-1])
    assert client.delete("/v1/sessions/life").status_code == 204
    assert client.get("/v1/sessions/life").status_code == 404


def test_a_session_keeps_its_profile(client):
    profile = msgspec.structs.replace(ds.Profile.default(), threshold=0.2)
    client.put("/v1/sessions/keen", json={"profile": msgspec.to_builtins(profile)})
    expected = readings("keen", 5, profile=profile)
    assert [post(client, "keen", n).json() for n in range(5)] == expected != readings("keen", 5)
    assert client.put("/v1/sessions/keen").status_code == 409


@pytest.mark.parametrize("fault", [{"version": 9}, {"dimension": 10**30}, {"encoder": "other"}])
def test_an_unusable_profile_is_refused_and_harms_nothing(client, fault):
    profile = msgspec.to_builtins(ds.Profile.default()) | fault
    assert client.put("/v1/sessions/odd", json={"profile": profile}).status_code == 422
    assert client.get("/v1/sessions/odd").status_code == 404
    assert client.get("/health").status_code == 200


def test_retries_that_race_count_once(client):
    client.put("/v1/sessions/race")
    with ThreadPoolExecutor(8) as pool:
        for number, expected in enumerate(readings("race", 5)):
            copies = pool.map(lambda n: post(client, "race", n).json(), [number] * 8)
            assert list(copies) == [expected] * 8


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ({"text": "no id"}, 422, "missing required field `id`"),
        ({"id": 0, "text": "something else"}, 409, "the id 0 was used for another message"),
        ({"id": 1, "content": "misnamed"}, 422, "unknown field `content`"),
        ({"id": 1}, 422, "text"),
        ({"id": 1, "embedding": [0, 0]}, 422, "turn 1"),
    ],
)
def test_a_refused_turn_changes_nothing(client, body, status, cause):
    client.put("/v1/sessions/bad")
    first = post(client, "bad", 0).json()
    got, detail = refusal(client.post("/v1/sessions/bad/turns", json=body))
    assert got == status
    assert cause in detail
    assert client.get("/v1/sessions/bad").json()["latest"] == first


def test_sessions_are_limited_and_idle_ones_make_room(serve):
    client = serve("--max-sessions=1", "--idle-seconds=3")
    client.put("/v1/sessions/a")
    assert client.put("/v1/sessions/b").status_code == 429
    deadline = time.monotonic() + 60
    while client.put("/v1/sessions/b").status_code == 429 and time.monotonic() < deadline:
        time.sleep(0.2)
    assert refusal(post(client, "a", 0)) == (404, "no session 'a' is open; it may have expired")


def test_acknowledged_turns_survive_kills_and_those_in_flight_count_once(serve):
    httpx = pytest.importorskip("httpx")
    acknowledged = {f"s{n}": [] for n in range(4)}

    def talk(client, name):
        seen = acknowledged[name]
        with suppress(httpx.TransportError):
            client.put(f"/v1/sessions/{name}")
            while True:
                seen.append(post(client, name, len(seen)).json())

    for turns in 30, 550, 600:  # Far enough for snapshots.
        client = serve()
        with ThreadPoolExecutor(4) as pool:
            talkers = [pool.submit(talk, client, name) for name in acknowledged]
            while sum(map(len, acknowledged.values())) < turns and not talkers[0].done():
                time.sleep(0.003)
            client.process.kill()
        client.process.wait()
    assert sum(map(len, acknowledged.values())) >= 600
    assert acknowledged == {name: readings(name, len(seen)) for name, seen in acknowledged.items()}


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_a_turn_that_cannot_be_written_is_refused_and_forgotten(serve):
    client = serve()
    client.put("/v1/sessions/a")
    post(client, "a", 0)
    _, most = resource.prlimit(client.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(client.process.pid, resource.RLIMIT_FSIZE, (1, most))
    status, detail = refusal(post(client, "a", 1))
    assert status == client.get("/health").status_code == 503
    assert detail.startswith("live sessions cannot be stored")

    resource.prlimit(client.process.pid, resource.RLIMIT_FSIZE, (most, most))
    assert [post(client, "a", number).json() for number in range(4)] == readings("a", 4)
    assert client.get("/health").status_code == 200
