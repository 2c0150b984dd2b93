"""Parts, folders of parts and clusters all give the rows of a plain run."""

import json
import os
import pickle
import signal
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import dissensus as ds
from dissensus.analysis import parts
from dissensus.analysis.folder import load_manifest
from dissensus.analysis.rows import Settings
from dissensus.analysis.runs import run
from dissensus.logs import Layout, read
from dissensus.logs.sources import find_sources

PART_BYTES = 5000


@pytest.fixture
def logs(tmp_path, examples, monkeypatch):
    """A folder with a file that is cut into ranges, and files that cannot be."""
    monkeypatch.setattr(parts, "PART_BYTES", PART_BYTES)
    sessions = [json.loads(path.read_text()) for path in sorted(examples.glob("*.jsonl"))] * 20
    lines = [json.dumps({"turns": session["turns"]}) for session in sessions]
    lines[7], lines[20], lines[33] = lines[7][:99], "", json.dumps(sessions[0], indent=2)
    turns = [json.dumps({"session": s["id"], **turn}) for s in sessions for turn in s["turns"]]
    folder = tmp_path / "logs"
    folder.mkdir()
    (folder / "a.jsonl").write_text("\r\n".join(lines))
    (folder / "b.json").write_text(json.dumps(sessions[:9], indent=0))
    (folder / "c.jsonl").write_text("\n".join(turns))
    return folder


def into(out, logs, *consumers, settings=None, **options):
    run(find_sources([logs]), settings or Settings(), consumers, out=out, **options)


@pytest.mark.parametrize("size", [300, 1501, PART_BYTES])
def test_parts_give_the_rows_of_the_whole(logs, monkeypatch, size):
    monkeypatch.setattr(parts, "PART_BYTES", size)
    plan = parts.plan_parts([logs])
    assert len(plan) > 10
    evaluate, plan = pickle.loads(pickle.dumps((parts.evaluate_part, plan)))
    assert pa.concat_tables(map(evaluate, plan)).equals(ds.evaluate(logs))


KILLED_RUN = """
import itertools, os, signal, sys
from dissensus.analysis import parts, rows, runs
parts.PART_BYTES = int(sys.argv[3])
batches = itertools.count()
def die(batch):
    if next(batches) == 5:
        os.kill(os.getpid(), signal.SIGKILL)
runs.run(parts.find_sources([sys.argv[1]]), rows.Settings(), [die], out=sys.argv[2])
"""


def test_a_killed_run_resumes(logs, tmp_path):
    out = tmp_path / "out"
    killed = subprocess.run([sys.executable, "-c", KILLED_RUN, logs, f"{out}/", str(PART_BYTES)])
    assert killed.returncode == -signal.SIGKILL
    written = {path: path.stat().st_ino for path in out.glob("part-*")}
    assert len(written) == 5
    assert not (out / "_SUCCESS").exists()
    # As 0.1.0 left it.
    manifest = json.loads((out / "_dissensus.json").read_text())
    del manifest["settings"]["--protocol flag"]
    manifest["settings"]["dissensus version"] = "0.1.0"
    (out / "_dissensus.json").write_text(json.dumps(manifest))

    batches = []
    into(f"{out}/", logs, batches.append)
    assert pq.read_table(out).equals(ds.evaluate(logs))
    assert {path: path.stat().st_ino for path in written} == written
    assert not list(out.glob(".*"))
    assert (out / "_SUCCESS").exists()
    # Consumers see the earlier run's rows too, and can still get their sessions.
    assert pa.Table.from_batches([batch.rows for batch in batches]).equals(ds.evaluate(logs))
    assert [s for batch in batches for s in batch.sessions] == [e.session for e in read(logs)]


def test_changes_are_noticed_and_nothing_is_lost(logs):
    out = logs / "out"
    into(f"{out}/", logs)
    rows = pq.read_table(out)
    into(str(out), logs, settings=Settings(threads=1))
    with pytest.raises(ds.InputError, match="--speaker flag differs"):
        into(str(out), logs, settings=Settings(layout=Layout(speaker="who")))
    os.utime(logs / "b.json", (0, 0))
    (logs / "c.jsonl").rename(logs / "d.jsonl")
    with pytest.raises(ds.InputError, match=r"d.jsonl is new.*c.jsonl is no.*b.json has changed"):
        into(str(out), logs)
    assert pq.read_table(out).equals(rows)


def test_a_folder_in_other_use_is_refused(logs, tmp_path):
    with pytest.raises(ds.InputError, match="holds other files"):
        into(str(logs), logs)
    out = f"{tmp_path}/out/"
    with pytest.raises(ds.InputError, match="another run is writing"):
        into(out, logs, lambda batch: into(out, logs))


def test_a_version_1_manifest_opens():
    manifest = load_manifest(Path(__file__).parent / "samples" / "manifest-1.json")
    assert [name for name, _, _ in manifest.inputs] == ["log.jsonl"]
    assert manifest.parts[0] == [(0, 0, 891, 1)]


@pytest.mark.filterwarnings("ignore")  # Dask reports the death in several ways.
def test_a_cluster_that_loses_a_worker_gives_the_same_rows(logs, tmp_path):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        victims = [cluster.workers[0].pid]

        def kill_one(batch):
            if victims:
                os.kill(victims.pop(), signal.SIGKILL)

        into(f"{tmp_path}/out/", logs, kill_one, scheduler=cluster.scheduler_address)
        into(f"{tmp_path}/rows.parquet", logs, scheduler=cluster.scheduler_address)
    assert not victims
    assert pq.read_table(tmp_path / "out").equals(ds.evaluate(logs))
    assert pq.read_table(tmp_path / "rows.parquet").equals(ds.evaluate(logs))
