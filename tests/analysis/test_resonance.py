import json
import subprocess
import sys

import numpy as np
import pyarrow.parquet as pq
import pytest

import dissensus as ds
from dissensus.analysis.report import reporting
from dissensus.analysis.report.brainstorm import write_report
from dissensus.analysis.rows import SCHEMA, Settings
from dissensus.analysis.runs import run
from dissensus.logs.sources import find_sources
from dissensus.protocols.resonance import replay
from tests.protocols.resonance.agents import card, exchange, finish, start, words
from tests.protocols.resonance.test_ideas import FORK, kill, paired
from tests.protocols.resonance.test_replay import sessions


def recording(rounds, **fields):
    turns = [
        {"speaker": f"a{seat}", "text": words(symbol), "round": number}
        for number, said in enumerate(rounds)
        for seat, symbol in enumerate(said)
    ]
    return {"turns": turns, **fields}


COLLAPSED = recording([[0, 1, 2] * 3] * 9, id="c", task="Mend the <b>roof</b> before winter.")


def rows(records, **options):
    return ds.evaluate(records, protocol="resonance", **options).to_pylist()


def test_silence_is_put_back_where_replay_has_it():
    symbols = sessions(12, 7)
    phases = replay(symbols)
    records = [recording(s[p != "silence"].tolist()) for s, p in zip(symbols, phases, strict=True)]
    found = rows(records)
    assert [row["phases"] for row in found] == phases.tolist()
    assert [row["scattered"] for row in found] == (phases == "scatter").any(axis=1).tolist()
    assert all(
        (lz is None) == (p == "silence")
        for r in found
        for lz, p in zip(r["round_lz"], r["phases"], strict=True)
    )


def test_sessions_may_be_ragged_long_or_without_rounds():
    long = recording([range(9 * n, 9 * n + 1 + n % 4) for n in range(21)])
    plain, long, broken, collapsed = rows(
        [{"turns": [{"text": "hi"}]}, long, {"turns": 1}, COLLAPSED]
    )
    assert plain["phases"] is plain["scattered"] is broken["scattered"] is None
    assert (long["phases"][19:], long["scatter_round"]) == (["crystallize"] + ["ended"] * 3, None)
    assert (long["resonance_share"], collapsed["scatter_round"]) == (15 / 17, 6)


def test_the_last_round_can_order_a_scatter_and_fewer_rounds_cannot_tell():
    found = rows([recording([[0, 1, 2] * 3] * rounds) for rounds in (4, 5)])
    assert [(r["scattered"], r["scatter_round"]) for r in found] == [(None, None), (True, 6)]
    assert [len(row["phases"]) for row in found] == [4, 5]


def test_a_result_is_drawn_with_its_ideas_pairs_blind_spots_and_map(tmp_path):
    session, page = paired(rounds=10), tmp_path / "result.html"
    with pytest.raises(ds.InputError, match="finished brainstorm"):
        write_report(session.result, page)
    exchange(session, engineer={"text": "<img src=x>", "cards": (card(),)}, falsifier=kill(0))
    finish(session)
    write_report(session.result, page)
    html = page.read_text()
    for part in (
        "&lt;img src=x",
        FORK.assumption,
        "No idea speaks of",
        "Graveyard: 1 idea",
        "<circle",
    ):
        assert part in html
    assert "<img" not in html


def test_embeddings_and_encoders_give_the_symbols():
    class Flat:
        def encode(self, texts):
            return np.ones((len(texts), 4))

    vectors = {"turns": [{"embedding": [1, n % 2], "round": n // 5} for n in range(30)]}
    assert rows([vectors])[0]["scattered"]
    healthy = recording(np.arange(54).reshape(6, 9).tolist())
    assert [rows([healthy], encoder=e)[0]["scattered"] for e in (None, Flat())] == [False, True]
    vectors["turns"].append({"text": "words alone", "round": 6})
    assert rows([vectors])[0]["status"] == "error"


def test_a_brainstorms_recording_gets_the_phases_that_it_had():
    session = start()
    lived = [reading.phase for reading in finish(session).readings]
    assert [p for p in rows(session.recordings())[0]["phases"] if p != "silence"] == lived


def test_the_command_writes_the_columns_and_the_map(run_cli, tmp_path):
    (log := tmp_path / "log.jsonl").write_text(json.dumps(COLLAPSED))
    out, page = f"{tmp_path}/parts/", tmp_path / "r.html"
    result = run_cli("evaluate", log, "--protocol", "resonance", "--out", out, "--report", page)
    assert "1 would have been scattered" in result.stdout
    assert pq.read_table(out)["scatter_round"].to_pylist() == [6]
    html = page.read_text()
    assert (html.count('<g class="explored">'), html.count('<g class="empty">')) == (3, 1)
    assert "<b>roof" not in html
    with pytest.raises(ds.InputError, match="--protocol flag differs"):
        run(find_sources([log]), Settings(), [], out=out)


def test_a_map_of_many_ideas_is_bounded_and_says_so(tmp_path):
    (log := tmp_path / "log.jsonl").write_text(
        json.dumps(recording(np.arange(1200).reshape(30, 40).tolist()))
    )
    sources, settings = find_sources([log]), Settings(protocol="resonance")
    with reporting(tmp_path / "r.html", sources, settings) as consumer:
        run(sources, settings, [consumer])
    html = (tmp_path / "r.html").read_text()
    assert (html.count("<circle"), "200 later turns not mapped" in html) == (150, True)


def test_without_the_flag_nothing_is_added_and_numba_stays_unloaded(examples, tmp_path):
    program = f"""
import sys
from dissensus.cli.app import app
app(["evaluate", "{examples}", "--report", "{tmp_path}/r.html"], standalone_mode=False)
assert "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)
    assert ds.evaluate([COLLAPSED]).schema == SCHEMA
    with pytest.raises(ds.InputError, match="protocol must be resonance"):
        ds.evaluate([], protocol="other")
