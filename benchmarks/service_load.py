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
CONNECTIONS, SECONDS, ROUNDS = 64, 3, 3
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


def flush_milliseconds():
    """Every acknowledged turn waits for one or two of these."""
    with tempfile.TemporaryFile() as file:
        seconds = []
        for _ in range(100):
            start = time.perf_counter()
            os.pwrite(file.fileno(), bytes(4096), 0)
            os.fdatasync(file.fileno())
            seconds.append(time.perf_counter() - start)
    return median(seconds) * 1e3


def rate(texts, _):
    print(f"a flush to disk: median {flush_milliseconds():.2f} ms")
    for sessions, connections in (100, 1), (100, 64), (100, 256), (10_000, 64):
        print(f"{sessions:,} new sessions, {connections} connections")
        with started("-c", EMPTY_SERVER) as empty, service(texts, sessions) as server:
            both = empty, server
            rounds = [[s.load(texts, sessions, connections) for s in both] for _ in range(ROUNDS)]
            nothing, turns = zip(*rounds, strict=True)
            show("  turns", turns, show("  empty endpoint", nothing))
            print(f"  peak memory {server.peak_megabytes():.0f} MB")


def memory(texts, _):
    """Every monitor is full, so they do not all fit, and most turns find theirs on disk."""
    with service(texts, 10_000, turns=64) as server:
        for when in "first 30 s after a restart", "next 30 s":
            show(f"10,000 sessions of 64 turns, {when}", [server.load(texts, 10_000, seconds=30)])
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
