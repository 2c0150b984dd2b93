import os
import re
import signal

import pytest

from tests.service.conftest import TOKEN, refusal


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer wrong", f"Basic {TOKEN}", TOKEN])
def test_every_route_needs_the_token(client, header):
    paths = client.get("/openapi.json").json()["paths"] | {"/openapi.json": ["get"], "/x": ["get"]}
    for path, methods in paths.items():
        for method in methods:
            response = client.request(method, path, headers={"Authorization": header})
            assert response.status_code == 401, path
            assert response.headers["WWW-Authenticate"] == "Bearer"


def test_without_a_token_it_makes_one(serve):
    client = serve(token="")
    assert len(client.headers["Authorization"]) > 40
    assert client.get("/health").json()["status"] == "ok"
    assert client.get("/health", headers={"Authorization": "Bearer"}).status_code == 401


def test_mistakes_at_the_start_are_one_line(serve, run_cli, tmp_path):
    port = serve().base_url.port
    for flags, token, cause in [
        ([f"--port={port}"], "t", f"cannot listen on 127.0.0.1 port {port}"),
        (["--port=0", "--ledger=ledger.db"], "t", "another server is using it"),
        (["--port=0"], "two words", "DISSENSUS_TOKEN must be"),
    ]:
        environment = os.environ | {"DISSENSUS_TOKEN": token}
        result = run_cli("serve", *flags, cwd=tmp_path, env=environment, timeout=60)
        assert result.returncode == 2
        assert cause in result.stderr


def test_an_interrupt_leaves_no_worker_and_no_log_file(serve, tmp_path):
    client = serve()
    client.put("/v1/sessions/a")
    assert client.post("/v1/encode", json={"texts": ["a"] * 100}).status_code == 200
    client.process.send_signal(signal.SIGINT)
    assert client.log.result(60) == ""  # A worker would hold the pipe open.
    assert [path.name for path in tmp_path.glob("*.live*")] == ["ledger.db.live"]


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"{", 400, "truncated"),
        (b"", 400, "truncated"),
        (b'{"answers": ["\xff"]}', 400, "JSON in UTF-8"),
        (b'{"answers": [{"a": ' + b"[" * 30_000, 400, "nested too deeply"),
        (b"[]", 422, "Expected `object`"),
        (b'{"answers": "42"}', 422, "$.answers"),
        (b'{"answers": [], "quorom": 2}', 422, "unknown field `quorom`"),
        (b'{"answers": [{"text": "1", "confidence": 7}]}', 422, "path 0: confidence"),
    ],
    ids=range(8),
)
def test_a_bad_body_is_told_why(client, body, status, cause):
    got, detail = refusal(client.post("/v1/verify", content=body))
    assert got == status
    assert cause in detail


def test_a_body_past_the_limit_is_refused_with_or_without_a_length(serve):
    client = serve("--max-body-mib=1")
    body = b'{"answers": []}'.ljust(2**20)
    assert client.post("/v1/verify", content=body).status_code == 200
    for path in "/v1/verify", "/v1/sessions/a/turns":
        for content in body + b" ", iter([body, b" "]):
            response = client.post(path, content=content)
            assert refusal(response) == (413, "the body may have at most 1,048,576 bytes")


def test_metrics_count_by_operation_and_not_by_name(client):
    def count():
        series = 'dissensus_request_seconds_count{operation="read_session",status="404"}'
        found = re.search(re.escape(series) + r" (\S+)", client.get("/metrics").text)
        return float(found[1]) if found else 0

    before = count()
    client.get("/v1/sessions/nobody"), client.get("/v1/sessions/nobody-else")
    assert count() == before + 2
    metrics = client.get("/metrics").text
    assert "nobody" not in metrics
    assert f"dissensus_live_sessions {client.get('/health').json()['sessions']}.0" in metrics
