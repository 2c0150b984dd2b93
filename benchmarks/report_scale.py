"""What `--report` adds to `dissensus evaluate`, and what Chromium spends to open the page.

    python benchmarks/report_scale.py SESSIONS.jsonl WORK_FOLDER [CASE ...]

The inputs are built in WORK_FOLDER, once, from the real sessions in SESSIONS.jsonl. Times are CPU
seconds, which other work on the machine hardly changes.
"""

import argparse
import random
import shutil
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import orjson
from evaluate_scale import MB, long, measure, save
from playwright.sync_api import sync_playwright

NEXT_FRAME = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def many(path, sessions, count, chars):
    """Random stretches of the sessions, so that worse ones keep coming, at `chars` a turn."""
    rng = random.Random(0)

    def stretch(number):
        turns = rng.choice(sessions)["turns"]
        kept = turns[rng.randrange(len(turns) // 4 + 1) : rng.randint(len(turns) // 2, len(turns))]
        return {"id": str(number), "turns": [t | {"text": t["text"][:chars]} for t in kept]}

    save(path, map(stretch, range(count)))


def huge(path, sessions):
    text = " ".join(turn["text"] for session in sessions for turn in session["turns"]) * 5
    save(path, [{"turns": [{"speaker": speaker, "text": text[: 16 * MB]} for speaker in "aba"]}])


def fullest(path, sessions):
    """Enough sessions, turns and text to reach every limit of the page at once."""
    turns = [turn for session in sessions for turn in session["turns"] if len(turn["text"]) > 300]
    rng = random.Random(0)
    picks = (rng.choices(rng.sample(turns, 40), k=200) for _ in range(1000))
    save(path, ({"turns": [t | {"text": t["text"][:300]} for t in pick]} for pick in picks))


CASES = {
    "real": save,
    "100k": partial(many, count=100_000, chars=None),
    "million": partial(many, count=1_000_000, chars=100),
    "long": long,
    "huge": huge,
    "fullest": fullest,
}


def cost(command):
    seconds, cores, peak = measure(command)
    return seconds * cores, peak


def seconds_to_open(page):
    """What the tab's main thread spends, up to the first frame after loading."""
    with sync_playwright() as driver:
        tab = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tools = tab.context.new_cdp_session(tab)
        tools.send("Performance.enable", {"timeDomain": "threadTicks"})
        tab.goto(page.resolve().as_uri())
        tab.evaluate(NEXT_FRAME)
        metrics = tools.send("Performance.getMetrics")["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sessions", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    sessions = [orjson.loads(line) for line in options.sessions.read_bytes().splitlines()]
    options.work.mkdir(exist_ok=True)

    for case in options.cases:
        log, page = options.work / case, options.work / f"{case}.html"
        if not log.exists():
            # In another process, because a child's peak memory starts from its parent's.
            with ProcessPoolExecutor(1) as builder:
                builder.submit(CASES[case], draft := log.with_suffix(".draft"), sessions).result()
            shutil.move(draft, log)
        plain = ["-m", "dissensus", "evaluate", log]
        rounds = [
            (cost(plain), cost([*plain, "--report", page]), seconds_to_open(page))
            for _ in range(options.rounds)
        ]
        without, with_report, opening = map(min, zip(*rounds, strict=True))
        print(
            f"{case:8}{log.stat().st_size / MB:6.0f} MB:"
            f"{without[0]:6.2f} s{without[1]:4.0f} MB without,"
            f"{with_report[0]:6.2f} s{with_report[1]:4.0f} MB with;"
            f" page{page.stat().st_size / MB:6.2f} MB, opens in {opening:.2f} s",
            flush=True,
        )


if __name__ == "__main__":
    main()
