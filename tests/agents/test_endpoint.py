import socket
from urllib.parse import urlsplit

import pytest
from msgspec.structs import replace

from dissensus import InputError
from dissensus.agents import Endpoint, EndpointError, Reply, Request
from dissensus.agents.endpoint import _key
from tests.agents.scripted import HANG_UP, Response, Server, completion, failure

KEY = "sk-test-0123456789abcdef"
REQUEST = Request(role="r", model="m", system="s", user="u", schema={"type": "x"}, max_tokens=9)


def ask(server, *responses, **options):
    server.responses = list(responses)
    with Endpoint(server.url, **options) as endpoint:
        return endpoint.complete(REQUEST)


def test_a_request_holds_only_what_every_server_takes(server):
    assert ask(server, completion("hi")) == Reply("hi", "complete", 100, 20)
    described = {"name": "reply", "strict": True, "schema": {"type": "x"}}
    assert server.bodies == [
        {
            "model": "m",
            "messages": [{"role": "system", "content": "s"}, {"role": "user", "content": "u"}],
            "max_tokens": 9,
            "response_format": {"type": "json_schema", "json_schema": described},
        }
    ]
    assert "authorization" not in server.headers[0]


def test_settings_for_other_servers(server):
    ask(server, completion("hi"), structure="object", temperature=0)
    ask(server, completion("hi"), structure="prompt")
    first, second = server.bodies
    assert (first["response_format"], first["temperature"]) == ({"type": "json_object"}, 0)
    assert set(second) == {"model", "messages", "max_tokens"}


def test_a_model_that_rejects_max_tokens_gets_the_newer_name_from_then_on(server):
    rejection = failure(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
    server.responses = [rejection, completion("hi")]
    with Endpoint(server.url) as endpoint:
        for request in (REQUEST, REQUEST, replace(REQUEST, model="other")):
            assert endpoint.complete(request).text == "hi"
    limits = [(body.get("max_tokens"), body.get("max_completion_tokens")) for body in server.bodies]
    assert limits == [(9, None), (None, 9), (None, 9), (9, None)]


@pytest.mark.parametrize(
    ("response", "text", "finish"),
    [
        (completion(None, refusal="No."), "No.", "refused"),
        (completion("Well", "content_filter"), "Well", "refused"),
        (failure(400, "filtered", code="content_filter"), "", "refused"),
        (completion("Well", "length"), "Well", "cut_off"),
        (completion(None, usage=None), "", "complete"),
        (completion([{"type": "thinking"}, {"type": "text", "text": "a"}]), "a", "complete"),
    ],
)
def test_how_a_reply_ended(server, response, text, finish):
    reply = ask(server, response)
    assert (reply.text, reply.finish) == (text, finish)


@pytest.mark.parametrize("fault", [failure(429, "slow down"), failure(503, "loading"), HANG_UP])
def test_a_passing_fault_is_retried(server, fault):
    assert ask(server, fault, completion("hi")).text == "hi"
    assert len(server.bodies) == 2


@pytest.mark.parametrize(
    ("response", "requests", "cause"),
    [
        (failure(429, "slow down"), 3, "429 Too Many Requests: slow down"),
        (failure(500, "oom\x1b[2J"), 3, r"500 Internal Server Error: oom\?\[2J"),
        (failure(401, "who?"), 1, "401 Unauthorized.*no key was sent"),
        (failure(404, "no such model"), 1, "check the model 'm'"),
        (failure(400, "response_format is unknown"), 1, "--structure"),
        (failure(400, "max_tokens or max_completion_tokens is too large"), 2, "too large"),
        (Response(b"<html>Welcome</html>"), 1, "not send a chat completion.*Welcome"),
        (Response(b'{"choices": [{"message": {"content": "\xff"}}]}'), 1, "not send a chat"),
        (Response({"choices": []}), 1, "not send a chat completion"),
        (Response({"error": {"message": "upstream is down"}}), 1, "upstream is down"),
        (completion("Well", "error"), 1, "broke off"),
    ],
)
def test_a_lasting_fault_is_an_error_with_its_cause(server, response, requests, cause):
    with pytest.raises(EndpointError, match=cause):
        ask(server, response)
    assert len(server.bodies) == requests


def test_a_timeout(server):
    with pytest.raises(EndpointError, match=r"timed out \(the limit is 0.05 s\)"):
        ask(server, server.never, timeout=0.05, retries=0)


def test_a_server_that_is_down(server):
    with socket.socket() as reserved:  # Ours, but not listening.
        reserved.bind(("127.0.0.1", 0))
        server.url = f"http://127.0.0.1:{reserved.getsockname()[1]}/v1"
        with pytest.raises(EndpointError, match=r"cannot be reached: .*refused"):
            ask(server, retries=0)


def test_nothing_goes_to_another_address(server, monkeypatch):
    with Server() as other:
        other.responses = [completion("wrong")]
        for name in ("OPENAI_BASE_URL", "HTTP_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, other.url)
        assert ask(server, completion("right")).text == "right"
        with pytest.raises(EndpointError, match="redirects are not followed"):
            ask(server, Response(b"", 307, [("Location", f"{other.url}/chat/completions")]))
        assert other.bodies == []


def test_the_sdk_sends_none_of_its_other_variables(server, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: private\nauthorization: private")
    monkeypatch.setenv("OTHER_KEY", KEY + "\n")
    ask(server, completion("hi"), key_env="OTHER_KEY")
    assert server.headers[0]["authorization"] == f"Bearer {KEY}"
    assert "private" not in str(server.headers)


def test_a_key_that_the_server_echoes_is_not_passed_on(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert ask(server, completion(f"you sent {KEY}")).text == "you sent [key]"
    for response in (failure(401, f"bad key {KEY}"), Response({"echo": KEY})):
        with pytest.raises(EndpointError, match=r"\[key\]") as caught:
            ask(server, response)
        assert KEY not in str(caught.value)


def test_the_usual_key_never_crosses_a_network_unencrypted(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    plain, encrypted = urlsplit("http://models.invalid/v1"), urlsplit("https://models.invalid/v1")
    assert [_key(plain, None), _key(encrypted, None)] == ["", KEY]
    assert _key(plain, "OPENAI_API_KEY") == KEY


@pytest.mark.parametrize(
    "url",
    [None, "", " ", "localhost:8080", "http://", "http://127.0.0.1:port", "http://a..b", "ftp://a"],
)
def test_there_is_no_default_host(url):
    with pytest.raises(InputError, match="there is no default"):
        Endpoint(url)


def test_a_misplaced_key_is_refused_and_not_shown(server, monkeypatch):
    monkeypatch.setenv("BROKEN", f"{KEY}\nmore")
    for url, name in [
        (server.url.replace("//", f"//me:{KEY}@"), None),
        (f"{server.url}?key={KEY}", None),
        (server.url, KEY),
        (server.url, "BROKEN"),
    ]:
        with pytest.raises(InputError) as caught:
            Endpoint(url, key_env=name)
        assert KEY not in str(caught.value)
