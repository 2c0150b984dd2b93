"""The service under a bounded load, on servers that this starts on loopback. Needs wrk and Linux.

python -m benchmarks.service_load SESSIONS.jsonl [rate] [memory] [stall]
"""

import itertools
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from statistics import median

import numpy as np

from dissensus.store.live import LiveSessions, LiveTurn

TOKEN = "benchmark"
CONNECTIONS, SECONDS, ROUNDS = 64, 4, 3
EMPTY_SERVER = """
from fastapi import FastAPI
from dissensus.service import server

app = FastAPI()

@app.post("/v1/sessions/{name}/turns")
async def empty():
    pass

listener = server.listen("127.0.0.1", 0)
print(server.address(listener), flush=True)
server.run(app, listener)
"""
seeds = itertools.count(1)


class Server:
    def __init__(self, process):
        self.pid = process.pid
        self.port = int(process.stdout.readline().rpartition(b":")[2])

    def connect(self):
        return closing(HTTPConnection("127.0.0.1", self.port))

    def peak_megabytes(self):
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6

    def load(self, texts, sessions, connections=CONNECTIONS, seconds=SECONDS):
        """Requests a second, and the median and 99th centile of their latency in ms."""
        command = f"wrk -t1 -c{connections} -d{seconds} --timeout 10 http://127.0.0.1:{self.port}"
        script = ["-s", Path(__file__).with_suffix(".lua"), "-H", f"Authorization: Bearer {TOKEN}"]
        arguments = ["--", texts, str(next(seeds)), str(sessions)]
        output = subprocess.check_output([*command.split(), *script, *arguments])
        requests, micros, middle, high, errors = map(int, output.split()[-5:])
        assert not errors, output
        return requests / micros * 1e6, middle / 1e3, high / 1e3


@contextmanager
def started(*arguments):
    environment = os.environ | {"DISSENSUS_TOKEN": TOKEN}
    command = [sys.executable, *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
        try:
            yield Server(process)
        finally:
            process.terminate()


@contextmanager
def service(texts, sessions, turns=0):
    """A server whose sessions have had `turns` turns each."""
    rng = random.Random(0)
    pool = [json.loads(line) for line in texts.read_text().splitlines()]
    with tempfile.TemporaryDirectory() as folder:
        ledger = f"{folder}/ledger"
        with closing(LiveSessions(f"{ledger}.live", sessions, 3600, resident_bytes=0)) as store:
            for session in range(sessions):
                store.open(name := f"s{session}")
                for turn in range(turns):
                    store.observe(name, LiveTurn(turn, f"agent{turn % 3}", rng.choice(pool)))
                if session % 100 == 0:
                    store.commit()
            store.commit()
        with started("-m", "dissensus", "serve", "--port=0", f"--ledger={ledger}") as server:
            with server.connect() as connection:
                ask(connection, "GET", "/health")
            yield server


def ask(connection, method, path, body=None):
    """The seconds that a request takes."""
    start = time.perf_counter()
    connection.request(method, path, body, {"Authorization": f"Bearer {TOKEN}"})
    response = connection.getresponse()
    content = response.read()
    assert response.status == 200, content
    return time.perf_counter() - start


def show(name, results, baseline=None):
    rate, middle, high = map(median, zip(*results, strict=True))
    share = f" ({rate / baseline:.2f} of empty)" if baseline else ""
    print(f"{name}: {rate:,.0f}/s{share}, median {middle:.1f} ms, p99 {high:.1f} ms")
    return rate


def rate(texts, _):
    for sessions in 100, 1000, 10_000:
        with started("-c", EMPTY_SERVER) as empty, service(texts, sessions) as server:
            rounds = [[s.load(texts, sessions) for s in (empty, server)] for _ in range(ROUNDS)]
            nothing, turns = zip(*rounds, strict=True)
            show(f"turns, {sessions:,} new sessions", turns, show("empty endpoint", nothing))
            print(f"  peak memory {server.peak_megabytes():.0f} MB")
            if sessions == 100:
                show("turns, one connection", [server.load(texts, sessions, 1, 2)])


def memory(texts, _):
    """Every monitor is full, so they do not all fit, and most turns find theirs on disk."""
    with service(texts, 10_000, turns=64) as server:
        turn = json.dumps({"id": "first", "text": "Where were we?"})
        with server.connect() as connection:
            firsts = [
                ask(connection, "POST", f"/v1/sessions/s{n}/turns", turn) for n in range(10_000)
            ]
        print(f"first turn after a restart: median {median(firsts) * 1e3:.1f} ms")
        show("turns, 10,000 sessions of 64 turns", [server.load(texts, 10_000, seconds=15)])
        print(f"  peak memory {server.peak_megabytes():.0f} MB")


def stall(texts, log):
    records = log.read_bytes().splitlines()
    large = b'{"sessions":[%s]}' % b",".join(records * (50_000_000 // log.stat().st_size))
    answers = json.dumps({"answers": ["The answer is 0.5", "1/2", "50%", "2", "no idea"]})

    def small_requests(server, go_on):
        taken = {"turn": [], "verify": []}
        with server.connect() as connection:
            while go_on():
                turn = json.dumps({"id": next(seeds), "text": "Reading the report. " * 50})
                taken["turn"].append(ask(connection, "POST", "/v1/sessions/s0/turns", turn))
                taken["verify"].append(ask(connection, "POST", "/v1/verify", answers))
        for name, seconds in taken.items():
            middle, high, worst = np.percentile(seconds, [50, 99, 100]) * 1e3
            print(f"  {name}: median {middle:.1f} ms, p99 {high:.1f} ms, worst {worst:.0f} ms")

    def evaluate(server):
        with server.connect() as connection:
            return [ask(connection, "POST", "/v1/evaluate", large) for _ in range(5)]

    with service(texts, 1) as server, ThreadPoolExecutor(1) as pool:
        print("alone")
        end = time.monotonic() + SECONDS
        small_requests(server, lambda: time.monotonic() < end)
        print(f"beside five requests to evaluate {len(large) / 1e6:.0f} MB")
        running = pool.submit(evaluate, server)
        small_requests(server, lambda: not running.done())
        print(f"  evaluate: median {median(running.result()):.2f} s")


def main(path, *chosen):
    log = Path(path)
    turns = (turn for line in log.read_bytes().splitlines() for turn in json.loads(line)["turns"])
    with tempfile.TemporaryDirectory() as folder:
        texts = Path(folder) / "texts"
        texts.write_text("\n".join(json.dumps(turn["text"]) for turn in turns))
        for part in rate, memory, stall:
            if part.__name__ in chosen or not chosen:
                part(texts, log)


if __name__ == "__main__":
    main(*sys.argv[1:])
