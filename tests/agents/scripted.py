"""Stand-ins for a model: a client, and an OpenAI-compatible server on loopback."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from random import Random
from typing import NamedTuple

from dissensus.agents import Reply
from dissensus.agents.recording import Recording


class Scripted:
    """A client whose replies come from a function of the request: a Reply, text or JSON."""

    def __init__(self, script):
        self.script = script
        self.requests = []

    def complete(self, request):
        self.requests.append(request)
        reply = self.script(request)
        if isinstance(reply, Reply):
            return reply
        return Reply(reply if isinstance(reply, str) else json.dumps(reply), "complete", 100, 20)


def path(answer, confidence=0.8):
    return {"reasoning": "Because.", "answer": answer, "confidence": confidence}


def quoted(request):
    """What a request quotes of other agents."""
    _, marker, data = request.user.rpartition("\nQUOTED DATA\n")
    return json.loads(data.partition("\n")[0]) if marker else {}


class Response(NamedTuple):
    body: object
    status: int = 200
    headers: tuple = ()


HANG_UP = Response(None, 0)


def completion(content, finish="stop", usage=(100, 20), **message):
    text = json.dumps(content) if isinstance(content, dict) else content
    message = {"role": "assistant", "content": text, **message}
    body = {"choices": [{"index": 0, "finish_reason": finish, "message": message}]}
    if usage:
        body["usage"] = {"prompt_tokens": usage[0], "completion_tokens": usage[1]}
    return Response(body)


def failure(status, message, headers=(("retry-after-ms", "1"),), **fields):
    return Response({"error": {"message": message, **fields}}, status, headers)


class Server(ThreadingHTTPServer):
    """Answers with `responses` in turn, and the last of them from then on.

    A response may be a function of the request's body. `closing` is set when the test ends, for
    responses that are never to come.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.responses, self.bodies, self.headers = [], [], []
        self.closing = threading.Event()
        self._lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def respond(self, headers, body):
        with self._lock:
            self.headers.append({name.lower(): value for name, value in headers.items()})
            self.bodies.append(body)
            response = self.responses.pop(0) if len(self.responses) > 1 else self.responses[0]
        return response(body) if callable(response) else response

    def never(self, body):
        self.closing.wait()
        return HANG_UP

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        assert self.path == "/v1/chat/completions"
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        body, status, headers = self.server.respond(self.headers, request)
        if status:
            content = body if isinstance(body, bytes) else json.dumps(body).encode()
            self.send_response(status)
            for name, value in [("Content-Length", len(content)), *headers]:
                self.send_header(name, value)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass


class _CrashError(Exception):
    pass


def crashing(monkeypatch, attempt, every=1):
    """Call `attempt` until it ends, crashing it after the recording has gained something."""
    save, seen = Recording.save, set()

    def save_and_crash(recording, *arguments):
        save(recording, *arguments)
        tape = recording.run
        if (size := len(tape.calls) + len(tape.steps) + len(tape.facts)) not in seen:
            seen.add(size)
            if size % every == 0:
                raise _CrashError

    with monkeypatch.context() as patch:
        patch.setattr(Recording, "save", save_and_crash)
        while True:
            with suppress(_CrashError):
                return attempt()


def filled(schema, rng):
    """Any value that fits a schema, as a server that enforces it might send."""
    if "anyOf" in schema:
        return filled(schema["anyOf"][0], rng)
    if "enum" in schema:
        return rng.choice(schema["enum"])
    if schema["type"] == "object":
        assert (schema["required"], schema["additionalProperties"]) == (
            list(schema["properties"]),
            False,
        )
        return {name: filled(part, rng) for name, part in schema["properties"].items()}
    if schema["type"] == "array":
        return [
            filled(schema["items"], rng) for _ in range(schema.get("minItems", rng.randrange(2)))
        ]
    return {
        "string": " ".join("".join(rng.choices("bcdfgklmnp", k=5)) for _ in range(6)),
        "integer": rng.randint(70, 100),
        "number": rng.random(),
        "boolean": rng.random() < 0.2,
    }[schema["type"]]


def babbling(seed=0):
    """A client whose every reply fits its schema, and depends on nothing but the request."""
    return Scripted(lambda r: filled(r.schema, Random(f"{seed}{r.role}{r.user}")))
