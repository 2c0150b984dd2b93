"""Times the whole `dissensus evaluate` command, alone and beside evaluate_peer.py.

    python benchmarks/evaluate_scale.py SESSIONS.jsonl WORK_FOLDER [CASE ...]

The inputs are built in WORK_FOLDER, once, from the real sessions in SESSIONS.jsonl.
"""

import argparse
import csv
import gzip
import os
import random
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import orjson

MB = 1_000_000
CORES = os.cpu_count()
PEER = Path(__file__).with_name("evaluate_peer.py")


def copies(sessions, size):
    """The sessions over and over, each time under a new id, up to `size` bytes."""
    for number, session in enumerate(cycle(sessions)):
        if size <= 0:
            return
        copy = {"id": f"{session['id']}-{number}", "turns": session["turns"]}
        size -= len(orjson.dumps(copy))
        yield copy


def save(path, records, opener=open):
    with opener(path, "wb") as file:
        file.writelines(orjson.dumps(record) + b"\n" for record in records)


def tiny(path, sessions):
    turns = cycle(
        {"speaker": t["speaker"], "text": t["text"][:40]} for s in sessions for t in s["turns"]
    )
    save(path, ({"id": str(number), "turns": list(islice(turns, 2))} for number in range(MB)))


def files(path, sessions):
    path.mkdir()
    for number, session in zip(range(10_000), cycle(sessions)):
        save(path / f"{number}.json", [{"id": str(number), "turns": session["turns"][:6]}])


def long(path, sessions):
    turns = [turn for session in sessions for turn in session["turns"]]
    save(path, [{"id": "long", "turns": random.Random(0).choices(turns, k=100_000)}])


def messages(path, sessions):
    def chat(turns):
        return [{"role": "assistant", "name": t["speaker"], "content": t["text"]} for t in turns]

    save(path, ({"id": s["id"], "messages": chat(s["turns"])} for s in copies(sessions, 500 * MB)))


def table(path, sessions):
    with path.open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["session", "speaker", "text"])
        for session in copies(sessions, 500 * MB):
            rows.writerows((session["id"], t["speaker"], t["text"]) for t in session["turns"])


def columns(path, sessions):
    import pyarrow as pa
    import pyarrow.parquet as pq

    rows = [
        {"session": s["id"], "speaker": t["speaker"], "text": t["text"]}
        for s in copies(sessions, 500 * MB)
        for t in s["turns"]
    ]
    pq.write_table(pa.Table.from_pylist(rows), path, use_dictionary=False)


def packed(path, sessions):
    save(path, copies(sessions, 500 * MB), partial(gzip.open, compresslevel=1))


CASES = {
    "small": lambda path, sessions: save(path, sessions[:5]),
    "500mb": lambda path, sessions: save(path, copies(sessions, 500 * MB)),
    "5gb": lambda path, sessions: save(path, copies(sessions, 5000 * MB)),
    "tiny": tiny,
    "files": files,
    "long": long,
    "messages": messages,
    "csv": table,
    "parquet": columns,
    "gzip": packed,
}


def build(case, path, sessions):
    CASES[case](draft := path.with_suffix(".draft"), sessions)
    draft.rename(path)


def measure(command):
    """Seconds, cores kept busy, and the largest process's peak memory in MB."""
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, *map(str, command)], stdout=subprocess.DEVNULL) as child:
        _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit(f"failed: {command}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / MB
    return seconds, (usage.ru_utime + usage.ru_stime) / seconds, peak


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sessions", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("cases", nargs="*", default=["500mb"], help=", ".join(CASES))
    parser.add_argument("--threads", type=int, default=CORES)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--peer", action="store_true", help="time the peer script too")
    options = parser.parse_args()
    sessions = [orjson.loads(line) for line in options.sessions.read_bytes().splitlines()]
    options.work.mkdir(exist_ok=True)
    out = options.work / "rows.parquet"

    for case in options.cases:
        log = options.work / case
        if not log.exists():
            with ProcessPoolExecutor(1) as builder:  # A child inherits its parent's peak memory.
                builder.submit(build, case, log, sessions).result()
        ours = ["-m", "dissensus", "evaluate", log, "--out", out, "--threads", options.threads]
        commands = {"dissensus": ours}
        if options.peer:
            commands["peer"] = [PEER, log, out, options.threads]
        rounds = [
            [measure(command) for command in commands.values()] for _ in range(options.rounds)
        ]
        for name, results in zip(commands, zip(*rounds, strict=True), strict=True):
            seconds, cores, peak = min(results)
            print(f"{case:9}{name:10}{seconds:7.2f} s{cores:6.2f} cores{peak:6.0f} MB", flush=True)


if __name__ == "__main__":
    main()
