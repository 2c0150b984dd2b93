"""Each target feeds any bytes to code of our own, and asserts what must hold whatever they are."""

import tempfile
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

import dissensus as ds
from dissensus import _core
from dissensus.protocols.hardening.packets import check_reply, seal, validate_payload_envelope
from tests import reference
from tests.text.pairs import read_pairs

ROOT = Path(__file__).parent.parent.parent
KINDS = ("message", "message", "tool_call", "tool_result", "prompt")
SENT = seal([("decision", "Build the enterprise tier")])
REPLY = f"{SENT.render()}\n[RX] [{SENT.payload_id}] CONFIRMED"


def texts(data):
    return data.decode(errors="replace").split("\0")


def vectors(data):
    kind, dim, level, shift = data[:4].ljust(4, b"\0")
    dtype, dim = np.dtype(["f2", "f4", "f8"][kind % 3]), 1 + dim % 80
    body = data[4 + shift % 8 :][: 12 * dim * dtype.itemsize]
    rows = np.frombuffer(body, dtype, len(body) // dtype.itemsize // dim * dim).reshape(-1, dim)
    if len(rows) < 2:
        return
    levels, usual = _core.supported_levels(), _core.level()
    _core.use_level(levels[level % len(levels)])
    try:
        with np.errstate(all="ignore"):
            _check_vectors(rows[:-1], rows[:0:-1] if kind & 4 else rows[1:])
    finally:
        _core.use_level(usual)


def _check_vectors(a, b):
    for name, arguments in [
        ("cosine", (a, b)),
        ("cosine_matrix", (a, b)),
        ("disagreement", (a, b, a[0])),
        ("entropy", (a,)),
        ("softmax_entropy", (a,)),
    ]:
        found, expected = getattr(ds, name)(*arguments), getattr(reference, name)(*arguments)
        np.testing.assert_allclose(found, expected, atol=1e-4, err_msg=name)
    assert ds.symbolize(a).tolist() == reference.symbolize(a, 0.85)
    projected = ds.project(a, b)
    # A length near either end of the type's range leaves no room for the direction.
    limits, largest = np.finfo(projected.dtype), np.abs(a).max(axis=1)
    roomy = (largest > limits.tiny / limits.eps) & (largest < limits.max / 16)
    roomy &= ~np.isnan(reference.cosine(a, b))
    assert (reference.cosine(projected[roomy], b[roomy]) > 0.599).all()


def phrases(data):
    kind, window, step = data[:3].ljust(3, b"\0")
    dtype = np.dtype(["u1", "i1", "i2", "i4", "u8"][kind % 5])
    body = data[3:600]
    symbols = np.frombuffer(body, dtype, len(body) // dtype.itemsize)
    window, step = 1 + window, 1 + step % 32
    assert ds.lz76(symbols) == reference.lz76(symbols)
    counts = ds.rolling_lz76(symbols, window, step).tolist()
    assert counts == reference.rolling_lz76(symbols, window, step)


def tokens(data):
    for text, vector in zip(texts(data), ds.encode(texts(data)), strict=True):
        assert abs(np.linalg.norm(vector) - 1) < 1e-5
        if text.isascii():
            assert np.abs(vector - reference.embed(reference.words(text))).max() < 1e-6


def claims(data):
    question, *answers = texts(data)[:6]
    verdict = ds.verify(answers, question or None, symbolic=False)
    backward = ds.verify(answers[::-1], question or None, symbolic=False)
    assert (verdict.claim, verdict.agreement) == (backward.claim, backward.agreement)
    for answer, claim in zip(answers, verdict.claims, strict=True):
        assert claim is None or ds.verify([answer] * 2, question or None, symbolic=False)


def turns(data):
    said = [(f"s{len(text) % 3}", text, KINDS[len(text) % 5]) for text in texts(data)] * 3
    monitor = ds.Monitor()
    seen = [monitor.observe(*turn) for turn in said]
    assert all(0 <= observation.score <= 1 for observation in seen)
    restored = ds.Monitor.from_dict(monitor.to_dict())
    assert all(restored.observe(*turn) == monitor.observe(*turn) for turn in said[:4])


def saved_monitors(data):
    monitor = ds.Monitor()
    with suppress(ds.InputError):
        monitor._tracker.restore(data)
    for kind in KINDS:
        with suppress(ds.InputError):  # The state may be of a session with its own embeddings.
            monitor.observe("a", "Try the export again.", kind)


def logs(data):
    with tempfile.NamedTemporaryFile() as file:
        file.write(data)
        file.flush()
        rows = ds.evaluate(file.name, threads=1).select(["status", "error", "stuck"]).to_pylist()
    assert rows
    for row in rows:
        assert (row["status"] == "ok") == (row["stuck"] is not None)
        assert row["status"] != "error" or row["error"]


def envelopes(data):
    text = data.decode(errors="replace")
    with suppress(ds.InputError):
        check_reply(SENT, text)
        assert SENT.body in text
        assert f"[RX] [{SENT.payload_id}] CONFIRMED" in text
    packet = seal([("decision", text)])
    assert validate_payload_envelope(packet.render())
    with pytest.raises(ds.InputError, match="lacks the line"):
        check_reply(packet, packet.request())


def _replies():
    pairs = read_pairs("pairs.txt") + read_pairs("user_pairs.txt")
    return [f"{pair.question or ''}\0{pair.a}\0{pair.b}".encode() for pair in pairs]


def _noise():
    draw = np.random.default_rng(0)
    return [
        bytes([n, 5 * n, n, 0]) + draw.normal(size=200).astype("f4").tobytes() for n in range(9)
    ]


def _saved():
    monitor = ds.Monitor()
    for n, text in enumerate(islice(texts(b"\0".join(_replies())), 12)):
        monitor.observe("a", text if n < 6 else "Error: no such host", KINDS[n % 5])
        yield monitor._tracker.save()


def _logs():
    files = [*ROOT.glob("tests/logs/samples/*"), *ROOT.glob("examples/*.jsonl")]
    table = b"session;speaker;text;round;answer\n1;a;It is 4.;0;4\n1;b;Four;0;\n"
    return [table, *(file.read_bytes() for file in sorted(files))]


# Each target, and the inputs that the fuzzer starts from.
TARGETS = {
    "vectors": (vectors, _noise),
    "phrases": (phrases, _noise),
    "tokens": (tokens, _replies),
    "claims": (claims, _replies),
    "turns": (turns, _replies),
    "saved_monitors": (saved_monitors, _saved),
    "logs": (logs, _logs),
    "envelopes": (envelopes, lambda: [REPLY.encode()]),
}
