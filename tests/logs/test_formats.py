import json
import zipfile
from pathlib import Path

import pytest

from dissensus import Session, Turn
from dissensus.logs import Layout, limits, read

SAMPLES = Path(__file__).parent / "samples"
EXCHANGE = [
    ("message", "Is it raining in Oslo?"),
    ("tool_call", 'weather {"city":"Oslo"}'),
    ("tool_result", "Oslo: dry, 12 C"),
    ("message", "No, Oslo is dry today."),
]


def said(entry):
    assert entry.error is None
    return [(turn.kind, turn.text) for turn in entry.session.turns]


@pytest.mark.parametrize(
    ("name", "format", "last_speaker"),
    [
        ("ag2-events.jsonl", "ag2", "assistant"),
        ("ag2-history.json", "ag2", "forecaster"),
        ("anthropic.json", "anthropic", "assistant"),
        ("autogen-result.json", "autogen", "forecaster"),
        ("autogen-state.json", "autogen", "forecaster"),
        ("genai-otlp.jsonl", "otel", "assistant"),
        ("inspect.eval", "inspect", "assistant"),
        ("langchain-dicts.json", "langchain", "forecaster"),
        ("langchain-dumpd.json", "langchain", "forecaster"),
        ("langgraph-state.json", "langchain", "forecaster"),
        ("openinference-console.json", "otel", "assistant"),
    ],
)
def test_every_library_gives_the_same_exchange(name, format, last_speaker):
    [entry] = read(SAMPLES / name)
    assert said(entry) == EXCHANGE
    assert [turn.speaker for turn in entry.session.turns[2:]] == ["weather", last_speaker]
    assert list(read(SAMPLES / name, Layout(format=format))) == [entry]
    assert all(entry.error for entry in read(SAMPLES / name, Layout(format="parquet")))


def test_crewai_tasks_are_prompts():
    [entry] = read(SAMPLES / "crewai.json")
    assert [(turn.speaker, turn.kind) for turn in entry.session.turns] == [
        ("forecaster", "prompt"),
        ("forecaster", "message"),
        ("checker", "prompt"),
        ("checker", "message"),
    ]


@pytest.mark.parametrize("name", ["genai-no-content.json", "openinference-hidden.json"])
def test_a_trace_without_content_says_how_to_capture_it(name):
    [entry] = read(SAMPLES / name)
    assert said(entry) == []
    assert "CAPTURE_MESSAGE_CONTENT" in entry.hint


def chat(question, call, result, answer):
    return {"messages": [question, call, result, answer]}


ASK, ANSWER = (
    {"role": "user", "content": EXCHANGE[0][1]},
    {"role": "assistant", "content": EXCHANGE[3][1]},
)
CALL = {"name": "weather", "arguments": '{"city":"Oslo"}'}


@pytest.mark.parametrize(
    "record",
    [
        chat(
            {"role": "user", "content": [{"type": "text", "text": EXCHANGE[0][1]}]},
            {"role": "assistant", "content": None, "tool_calls": [{"id": "c", "function": CALL}]},
            {"role": "tool", "tool_call_id": "c", "content": EXCHANGE[2][1]},
            ANSWER,
        ),
        chat(
            ASK,
            {"role": "assistant", "function_call": CALL},
            {"role": "function", "name": "weather", "content": EXCHANGE[2][1]},
            ANSWER,
        ),
        chat(
            ASK,
            {"type": "function_call", "call_id": "c", **CALL},
            {"type": "function_call_output", "call_id": "c", "output": EXCHANGE[2][1]},
            {"role": "assistant", "content": [{"type": "output_text", "text": EXCHANGE[3][1]}]},
        ),
    ],
    ids=["tool calls", "legacy", "responses"],
)
def test_openai_spellings(record):
    [entry] = read(record)
    assert said(entry) == EXCHANGE
    assert entry.session.turns[2].speaker == "weather"


def test_different_images_are_different_turns():
    parts = [{"type": "image_url", "image_url": {"url": url}} for url in "aba"]
    [entry] = read({"messages": [{"role": "user", "content": [part]} for part in parts]})
    first, second, third = said(entry)
    assert first == third != second


def test_messages_carry_embeddings_and_rounds():
    [entry] = read([{"role": "user", "content": "a", "embedding": [1, 2], "round": 3, "answer": 4}])
    assert entry.session.turns == [
        Turn(speaker="user", text="a", embedding=[1, 2], round=3, answer="4")
    ]


@pytest.mark.parametrize(
    "record",
    [
        {"id": 7, "turns": [{"speaker": "a", "text": "b"}]},
        {"session_id": "7", "turns": [{"speaker": "a", "text": "b"}]},
        {"id": "7", "turns": [{"agent": "a", "text": "b"}]},
        {"id": "7", "turns": [{"role": "a", "content": "b"}]},
        {"ID": "7", "Turns": [{"Speaker": "a", "Text": "b", "kind": None}]},
        {"id": "7", "conversations": [{"from": "a", "value": "b"}]},
    ],
)
def test_near_misses_of_our_format_lose_nothing(read_file, record):
    [entry] = read_file(json.dumps(record))
    assert entry.session == Session(id="7", turns=[Turn(speaker="a", text="b")])


def test_a_turn_per_line_is_gathered_by_session(read_file):
    rows = [{"thread_id": "ab"[i % 2], "role": "user", "content": str(i)} for i in range(4)]
    a, b, broken = read_file("\n".join(map(json.dumps, rows)) + '\n{"thread_id": "a", "ro')
    assert [text for _, text in said(a) + said(b)] == ["0", "2", "1", "3"]
    assert (a.source, b.source, broken.source) == ("log:1", "log:2", "log:5")


def test_each_array_of_messages_is_a_session(read_file):
    entries = read_file(json.dumps([ASK, ANSWER]) + "\n" + json.dumps([ASK]))
    assert [(e.session.id, len(said(e))) for e in entries] == [("log:1", 2), ("log:2", 1)]


def test_an_unknown_shape_suggests_flags_that_work(read_file):
    runs = [{"key": key, "log": {"steps": [{"who": "x", "said": {"body": key}}]}} for key in "ab"]
    [entry] = read_file(json.dumps(runs[0]))
    assert "'key', 'log'" in entry.error
    assert "--turns log.steps" in entry.error
    flags = {"speaker": "who", "text": "said.body"}
    entries = read_file(json.dumps(runs), turns="log.steps", session="key", **flags)
    assert [(e.session.id, said(e)) for e in entries] == [(k, [("message", k)]) for k in "ab"]
    nested = read_file(json.dumps({"runs": runs}), turns="runs.log.steps", **flags)
    assert [e.session.turns for e in nested] == [e.session.turns for e in entries]
    [entry] = read_file(json.dumps(runs[0]), turns="log.steps", text="sayd")
    assert "no field 'sayd'" in entry.error


def test_a_label_is_read_only_when_named(read_file):
    text = '{"turns": [], "label": {"loop": true}}'
    assert read_file(text)[0].label is None
    assert read_file(text, label="label.loop")[0].label is True


def test_an_archive_member_past_the_limit_is_one_error(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_BYTES", 1000)
    with zipfile.ZipFile(tmp_path / "log.eval", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("header.json", "{}")
        archive.writestr("samples/10_epoch_1.json", " " * 2000)
        archive.writestr("samples/9_epoch_1.json", json.dumps({"id": 9, "messages": [ASK]}))
    fine, large = read(tmp_path / "log.eval")
    assert said(fine) == EXCHANGE[:1]
    assert "larger than the limit" in large.error


@pytest.mark.parametrize(
    ("pattern", "turns"),
    [
        ("ag2/*", [6, 7, 8, 8]),
        ("autogen/[ht]*", [6, 4, 4]),
        ("custom/meeting.json", [33]),
        ("inspect/log_formats.*", [3, 3]),
        ("inspect/*no-samples.json", [0]),
        ("otel/*", [7, 8, 8, 7, 2, 6, 17, 5]),
    ],
)
def test_real_logs(shared_data, pattern, turns):
    assert [len(said(entry)) for entry in read(shared_data / "formats" / pattern)] == turns


def test_real_logs_that_need_help(shared_data):
    entries = list(read(shared_data / "formats"))
    printed, custom = (entry for entry in entries if entry.error)
    assert "json.dump" in printed.error
    assert "--turns rounds --speaker agent" in custom.error
    layout = Layout(turns="rounds", speaker="agent", text="public_answer")
    [entry] = read(shared_data / "formats/custom/negotiation.json", layout)
    assert len(said(entry)) == 26
