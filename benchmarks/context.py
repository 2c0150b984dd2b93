"""How fast the context engine is, and how well it finds entries and tells duplicates.

python -m benchmarks.context speed|stored|quality DATA_FOLDER

Each entry joins two runs of 4 to 15 words, cut at random from real answers. Times of single
calls are medians; the others are CPU time.
"""

import json
import random
import sys
import tempfile
import time
import zlib
from pathlib import Path

import numpy as np

import dissensus as ds
from dissensus.protocols.hardening.context import Context, ContextEntry
from dissensus.protocols.hardening.wording import NEAR_DUPLICATE, repeats
from dissensus.store.context import StoredContext
from dissensus.store.ledger import Ledger

QUERIES = 100


class Dense:
    """Stands in for a model, at no cost. All its vectors are alike, so every entry is scored."""

    def __init__(self):
        self.table = np.random.default_rng(0).random((4096, 384), np.float32)

    def encode(self, texts):
        return self.table[[zlib.crc32(text.encode()) % len(self.table) for text in texts]]


def records(path):
    with path.open("rb") as lines:
        return [json.loads(line) for line in lines]


def made_entries(sessions, count):
    rng = random.Random(0)
    words = [word for s in sessions for turn in s["turns"] for word in turn["text"].split()]
    texts = {}
    while len(texts) < count:
        first, second = (rng.randrange(len(words) - 15) for _ in range(2))
        length = rng.randint(4, 15)
        texts[" ".join(words[first : first + length] + words[second : second + length])] = None
    return [ContextEntry("event", text, importance=rng.random()) for text in texts]


def timed(work, *arguments):
    """Seconds by the clock, and of CPU time on all threads."""
    wall, cpu = time.perf_counter(), time.process_time()
    work(*arguments)
    return time.perf_counter() - wall, time.process_time() - cpu


def seconds(work, *arguments):
    return timed(work, *arguments)[1]


def spread(work, items):
    wall, cpu = 1000 * np.percentile([timed(work, item) for item in items], [50, 99], axis=0).T
    return f"CPU {cpu[0]:.2f} ms (p99 {cpu[1]:.2f}), clock {wall[0]:.2f} ms (p99 {wall[1]:.2f})"


def time_calls(context, entries, sessions):
    questions = [session["task"] for session in sessions[:QUERIES]]
    passages = [" ".join(e.text for e in entries[n::QUERIES][:20]) for n in range(QUERIES)]
    print(f"  first search, which encodes: {seconds(context.search, 'first'):.2f} s")
    print(f"  search by a question: {spread(context.search, questions)}")
    print(f"  search by 400 words: {spread(context.search, passages)}")
    print(f"  route: {spread(lambda query: context.route(query, ['budget']), questions)}")
    news = [ContextEntry("event", question) for question in questions]
    print(f"  add one: {spread(context.add, news)}")


def speed(folder):
    sessions = records(folder / "answers-open.jsonl")
    for count, encoder in (10_000, None), (100_000, None), (100_000, Dense()):
        entries, context = made_entries(sessions, count), Context(encoder)
        print(f"{count:,} entries, {'384 dense components' if encoder else 'built-in encoder'}")
        print(f"  add_all: {1e6 * seconds(context.add_all, entries) / count:.1f} us an entry")
        time_calls(context, entries, sessions)


def stored(folder):
    sessions = records(folder / "answers-open.jsonl")
    entries = made_entries(sessions, 100_000)
    with tempfile.TemporaryDirectory() as scratch, Ledger(Path(scratch, "bench.db")) as ledger:
        print(f"{len(entries):,} entries in a ledger")
        taken = seconds(StoredContext(ledger).add_all, entries)
        print(f"  add_all: {1e6 * taken / len(entries):.1f} us an entry")
        context = StoredContext(ledger)
        print(f"  opening: {seconds(len, context):.2f} s")
        time_calls(context, entries, sessions)
        peek = spread(lambda s: context.search(s["task"], read=False), sessions[:QUERIES])
        print(f"  search by a question, read=False: {peek}")
        commit = spread(lambda n: ledger.append("bench.noted", "", n), range(QUERIES))
        print(f"  for comparison, a bare commit: {commit}")


def quality(folder):
    sessions = records(folder / "answers-open.jsonl")
    answers = [session["turns"][2]["text"] or "none" for session in sessions]
    questions = [session["task"] for session in sessions]
    context = Context(clock=lambda: 0)
    context.add_all(ContextEntry("event", text, id=str(n)) for n, text in enumerate(answers))
    ours = [str(n) in [h.entry.id for h in context.search(q)] for n, q in enumerate(questions)]
    best = np.argsort(-ds.cosine_matrix(ds.encode(questions), ds.encode(answers)))[:, :8]
    plain = (best == np.arange(len(best))[:, None]).any(axis=1)
    print(f"A question finds its own answer among the best 8 of {len(answers):,}")
    print(f"  search {np.mean(ours):.1%}, the cosine of ds.encode alone {plain.mean():.1%}")

    pairs = records(folder / "claim-pairs.jsonl")
    for equivalent in False, True:
        a, b = zip(*((p["a"], p["b"]) for p in pairs if p["equivalent"] == equivalent), strict=True)
        by_cosine = (ds.cosine(ds.encode(a), ds.encode(b)) >= NEAR_DUPLICATE).sum()
        print(f"Of {len(a):,} pairs that {'mean the same' if equivalent else 'differ in meaning'}")
        print(f"  dropped: {sum(map(repeats, a, b))}, by the cosine alone {by_cosine}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, stored, quality)}
    parts[sys.argv[1]](Path(sys.argv[2]))
