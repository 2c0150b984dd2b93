import gzip
import io

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dissensus import Session, Turn
from dissensus.logs import limits, read

CLEAN = 'session,speaker,text\n1,a,"x, ""y""\nz"\n2,b,\n1,b,w\n'
COLUMNS = {"session": [1, 2, 1], "speaker": ["a", "b", "b"], "text": ['x, "y"\nz', None, "w"]}
SESSIONS = [
    Session(id="1", turns=[Turn(speaker="a", text='x, "y"\nz'), Turn(speaker="b", text="w")]),
    Session(id="2", turns=[Turn(speaker="b", text="")]),
]


def sessions(entries):
    return [entry.error or entry.session for entry in entries]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("session,speaker,text", "Conversation ID, Role, Content"),
        CLEAN.replace("session,", "id,"),
        "Agent log,,\n\n" + CLEAN + ",,\n\n",
        CLEAN.replace("2,b,", "session,speaker,text\n2,b,"),
        *(CLEAN.replace(",", s).replace(f"x{s}", "x,") for s in ";\t|"),
        'turn,session,speaker,text\n10,1,b,w\n0,2,b,\n9,1,a,"x, ""y""\nz"',
    ],
)
def test_csv_as_people_save_it(read_file, text):
    assert sessions(read_file(text)) == SESSIONS


def test_a_speaker_spelled_several_ways_is_one_speaker(read_file):
    names = ["Zoé", "ZOÉ", "Zoe\u0301", "Ｚoé", "Zoé.", "Zoe"]
    [entry] = read_file("speaker,text\n" + "".join(f"{name},hello\n" for name in names))
    assert [turn.speaker for turn in entry.session.turns] == ["Zoé"] * 5 + ["Zoe"]


def test_sources_are_lines_not_rows(read_file):
    assert [entry.source for entry in read_file("Title\n" + CLEAN)] == ["log:3", "log:5"]


def test_an_unknown_id_column_is_the_session_only_if_it_groups_the_rows(read_file):
    entries = read_file("row_id,user_id,game_id,text\n1,a,7,w\n2,b,7,x\n3,a,8,y\n4,b,8,z")
    assert [(entry.session.id, len(entry.session.turns)) for entry in entries] == [
        ("7", 2),
        ("8", 2),
    ]


def test_a_cell_past_the_limit_ends_the_file(read_file, monkeypatch):
    monkeypatch.setattr(limits, "CSV_LINE_BYTES", 100)
    *whole, last = read_file(CLEAN + "3,a," + "x" * 500)
    assert sessions(whole) == SESSIONS
    assert "line 6 is longer than the limit" in last.error


def test_named_columns(read_file):
    text = CLEAN.replace("session,speaker,text", "game,who,said")
    assert sessions(read_file(text, session="Game", speaker="who", text="said")) == SESSIONS


def test_details_are_parsed_from_text(read_file):
    [entry] = read_file('speaker,text,round,kind,confidence,embedding\na,b,1.0,Prompt,0.5,"[1,2]"')
    assert entry.session.turns == [
        Turn(speaker="a", text="b", round=1, kind="prompt", confidence=0.5, embedding=[1, 2])
    ]


def test_details_as_spreadsheets_spell_them(read_file):
    [entry] = read_file("speaker;text;round;confidence\na;b\0;N/A;0,5")
    assert entry.session.turns == [Turn(speaker="a", text="b\0", confidence=0.5)]


def test_a_custom_log_may_mean_something_else_by_our_names(read_file):
    [entry] = read_file("who,said,kind,round\na,b,remark,final", speaker="who", text="said")
    assert entry.session.turns == [Turn(speaker="a", text="b")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("who,said\na,b\n", "log: found the columns 'who', 'said'; name the ones to read"),
        ("speaker,text,Text\na,b,c\n", "two columns are named"),
        (CLEAN + "1,a,one, two\n", "log:6: this row has 4 cells"),
        (CLEAN + '1,a,"cut\n1,a,b\n', "log:6: this row is cut off"),
        (CLEAN + ",a,b\n", "log:6: this turn names no session"),
        ("speaker,text,round\na,b,0\na,b,two\n", "log:3: turn 1: round cannot be 'two'"),
        (CLEAN.encode("utf-16"), "UTF-16"),
        ((CLEAN + "1,a,é\n").encode("latin-1"), "log:6: this row is not UTF-8"),
    ],
)
def test_what_is_unclear_is_an_error(read_file, text, cause):
    [error] = [entry.error for entry in read_file(text) if entry.error]
    assert cause in error


def parquet(columns):
    pq.write_table(pa.table(columns), file := io.BytesIO())
    return file.getvalue()


def test_parquet(read_file):
    assert sessions(read_file(parquet(COLUMNS))) == SESSIONS
    assert sessions(read_file(gzip.compress(parquet(COLUMNS)))) == SESSIONS
    assert read_file(parquet(COLUMNS)[:-20])[0].error


def test_parquet_expansion_is_bounded(read_file, monkeypatch):
    monkeypatch.setattr(limits, "EXPANSION_ALLOWANCE", 0)
    [entry] = read_file(parquet({"text": ["x" * 10_000] * 1000}))
    assert "expands" in entry.error


def test_a_cell_of_json_messages_is_a_session(read_file):
    entries = read_file('id,output,messages\na,done,"[{""text"": ""x""}]"\nb,done,[]')
    assert sessions(entries) == [Session(id="a", turns=[Turn(text="x")]), Session(id="b", turns=[])]


def test_a_row_per_session(read_file):
    turns = [[{"role": t.speaker, "content": t.text} for t in s.turns] for s in SESSIONS]
    assert sessions(read_file(parquet({"id": [1, 2], "messages": turns}))) == SESSIONS


@pytest.mark.parametrize(
    ("library", "name"), [("pyarrow", "table"), ("pandas", "DataFrame"), ("polars", "DataFrame")]
)
def test_tables_in_memory(library, name):
    assert sessions(read(getattr(pytest.importorskip(library), name)(COLUMNS))) == SESSIONS


def test_a_gathered_session_has_a_limit(read_file, monkeypatch):
    monkeypatch.setattr(limits, "GATHERED_BYTES", 1000)
    large, small = read_file(CLEAN + "1,a,more\n" * 100)
    assert "--session" in large.error
    assert small.session == SESSIONS[1]
