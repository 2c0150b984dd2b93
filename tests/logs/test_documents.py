"""JSON as it lies in files: layouts, damage and limits."""

import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dissensus.logs import documents, limits


def record(name, **extra):
    return {"id": name, "turns": [{"speaker": "x", "text": f'"{name}" \\ ]}} said'}], **extra}


A, B, C = (json.dumps(record(name)) for name in "abc")
PRETTY = [json.dumps(record(name), indent=2) for name in "abc"]


def outcome(entries):
    return [entry.source if entry.error else entry.session.id for entry in entries]


@pytest.mark.parametrize(
    "text",
    [
        f"{A}\n{B}\n{C}\n",
        f"{A}\r\n\r\n{B}\r\n \r\n{C}",
        f"\ufeff{A}\n\ufeff{B}\n{C}",
        f"{A}{B} {C}",
        f"{A},\n{B},\n{C},\n",
        f"[{A},{B},{C}]",
        f"[\n{A},\n{B}\n]\n[{C}]",
        "".join(PRETTY),
        f"{A}\n{PRETTY[1]}\n{C}",
        json.dumps([record(name) for name in "abc"], indent=0),
        json.dumps({"sessions": [record(name) for name in "abc"]}),
    ],
)
def test_every_layout_gives_the_same_sessions(read_file, text):
    assert [entry.session for entry in read_file(text)] == [
        entry.session for entry in read_file(f"{A}\n{B}\n{C}")
    ]
    assert outcome(read_file(text)) == ["a", "b", "c"]


def test_a_line_cut_anywhere_costs_only_itself(read_file):
    for cut in range(1, len(B)):
        assert outcome(read_file(f"{A}\n{B[:cut]}\n{C}\n{A}\n")) == ["a", "log:2", "c", "a"]
        assert outcome(read_file(f"{A}\n{B[:cut]}\n{C}")) == ["a", "log:2", "c"]
        assert outcome(read_file(f"{A}\n{B[:cut]}")) == ["a", "log:2"]


def test_a_document_cut_anywhere_costs_only_itself(read_file):
    for cut in range(1, len(PRETTY[1])):
        entries = read_file(f"{A}\n{PRETTY[1][:cut]}\n{PRETTY[2]}\n{A}")
        assert outcome(entries) == ["a", "log:2", "c", "a"]


def test_an_array_cut_anywhere_keeps_its_whole_elements_and_says_so(read_file):
    text = json.dumps([record("a"), record("b")], indent=2)
    for cut in range(text.index("\n  }") + 4, len(text)):
        entries = read_file(text[:cut])
        assert entries[0].session.id == "a"
        assert [entry.error is not None for entry in entries].count(True) == 1
        assert "cut off" in entries[-1].error


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"not json", "not a JSON object"),
        (b"42", "not a JSON object"),
        (b'{"turns": [}]', "column 12"),
        (b"{'turns': []}", "json.dump"),
        (b'{"turns": [{"text": "\xff"}]}', "not UTF-8"),
        (b'{"turns": "many"}', "'turns' is not a list"),
        (b'{"turns": [{"text": "a"}, {"speaker": "b"}]}', "turn 1: no text"),
        (b'{"turns": [{"text": null}]}', "neither text nor embedding"),
        (b'{"turns": [{"text": 5}]}', "is not text"),
        (b'{"turns": [{"text": "a", "kind": "shout"}]}', "kind cannot be 'shout'"),
        (b'{"turns": [{"embedding": [[1]]}]}', "a list of numbers"),
        (b'{"turns": [{"text": "a", "round": 99999999999999999999}]}', "round cannot be"),
        (b'{"agent": "a", "output": "b", "messages": null}', "'messages' is not a list"),
        (b'{"turns": [null]}', "expected an object"),
        (b'{"foo": 1}', "found the keys 'foo'"),
        (b"[1, 2, 3]", "expected an object"),
        pytest.param(b"[" * 100_000 + b"]" * 100_000, "limit of 200 levels", id="deep"),
    ],
)
def test_a_broken_record_is_one_error_with_its_place_and_cause(read_file, line, cause):
    first, broken, last = read_file(A.encode() + b"\n" + line + b"\n" + C.encode())
    assert (first.session.id, last.session.id, last.source) == ("a", "c", "log:3")
    assert broken.error.startswith("log:2: ")
    assert cause in broken.error


def test_a_file_may_begin_with_junk(read_file):
    assert outcome(read_file(f"{A[9:]}\n{B}")) == ["log:1", "b"]
    assert outcome(read_file(f"Session log\n{B}")) == ["log:1", "b"]


def test_a_record_past_the_size_limit_is_skipped(read_file, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_BYTES", 1000)
    monkeypatch.setattr(documents, "CHUNK_BYTES", 100)
    entries = read_file(f"{A}\n{json.dumps(record('b', pad='x' * 5000))}\n{C}")
    assert outcome(entries) == ["a", "log:2", "c"]
    assert "larger than the limit" in entries[1].error


def test_what_python_writes_is_read(read_file):
    text = json.dumps({"reward": float("nan"), "turns": [{"text": "cut \ud83d"}]})
    assert read_file(text)[0].session.turns[0].text == "cut ?"


def test_a_file_that_is_no_log_is_given_up(read_file):
    entries = read_file('{"a": 1}\n' * 5000)
    assert len(entries) == limits.OPENING_ERRORS + 1
    assert "gave up" in entries[-1].error


@pytest.mark.parametrize("text", ["", "\n\n", "[]", "\ufeff"])
def test_an_empty_file_is_an_empty_session(read_file, text):
    [entry] = read_file(text)
    assert (entry.error, entry.session.turns) == (None, [])


def pieces(data, chunk):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(documents, "CHUNK_BYTES", chunk)
        return list(documents.pieces(io.BufferedReader(io.BytesIO(data))))


values = st.recursive(
    st.none() | st.integers() | st.text('a"\\{[]},\n é'),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text('k"{'), inner, max_size=3),
    max_leaves=8,
)


@given(
    st.lists(st.dictionaries(st.text("ab"), values, max_size=2), max_size=4),
    st.sampled_from([None, 0, 2]),
)
def test_the_splitter_finds_what_was_written(records, indent):
    texts = [json.dumps(value, indent=indent) for value in records]
    found = pieces("\n".join(texts).encode(), 7)
    assert [json.loads(text) for text, *_ in found] == records
    lines = [1 + sum(text.count("\n") + 1 for text in texts[:i]) for i in range(len(texts))]
    assert [line for _, line, *_ in found] == lines


@given(st.text('{}[]",:\\\n 1\ufeff', max_size=60), st.integers(1, 9))
def test_where_reads_end_changes_nothing(junk, chunk):
    assert pieces(junk.encode(), chunk) == pieces(junk.encode(), 1000)
