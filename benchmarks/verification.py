"""Quality and speed of consensus verification, beside simpler ways to match answers.

    python -m benchmarks.verification [--models | --speed] [DATA]

DATA holds answers-open.jsonl, answers-math.jsonl, claim-pairs.jsonl and debates.jsonl. `--models`
measures NLI and the cosine baseline on the held-out part, which needs the semantic extra.
"""

import argparse
import json
import re
import time
from collections import Counter, defaultdict
from functools import partial
from math import log2
from pathlib import Path

from sklearn.metrics import roc_auc_score

import dissensus as ds
from dissensus.text.encoders import load_encoder
from tests.text.pairs import read_pairs

COSINE_THRESHOLD = 0.85


def load(folder, name):
    return [json.loads(line) for line in (folder / f"{name}.jsonl").read_text().splitlines()]


def parts(records, run=1):
    """The rules were developed on every other run of records, and never shown the rest."""
    for name, side in [("development", 0), ("held out", 1)]:
        yield name, [record for n, record in enumerate(records) if n // run % 2 == side]


def texts(record):
    return [turn["text"] for turn in record["turns"]]


def words(text):
    return re.findall(r"\w+", text.lower())


def exact(a, b, question):
    return words(a) == words(b)


def containment(a, b, question):
    a, b = (set(words(text)) - {*words(question or ""), "a", "an", "the"} for text in (a, b))
    return bool(a and b) and (a <= b or b <= a)


def by_cosine(panels, questions):
    replies = sorted({reply for panel in panels for reply in panel})
    model = load_encoder("sentence-transformers/all-MiniLM-L6-v2")
    vectors = dict(zip(replies, model.encode(replies), strict=True))

    def close(a, b, question):
        return ds.cosine(vectors[a], vectors[b]) > COSINE_THRESHOLD

    return by_matching(close, panels, questions)


def by_matching(match, panels, questions):
    """Each panel's supporters under the same quorum, with `match` in place of the rules."""
    for panel, question in zip(panels, questions, strict=True):
        groups = [[n for n, b in enumerate(panel) if match(a, b, question)] for a in panel]
        largest = max(groups, key=len)
        yield largest if len(largest) > len(panel) // 2 else []


def by_dissensus(panels, questions, nli=None):
    return [v.supporters for v in ds.verify_batch(panels, questions, nli=nli, symbolic=False)]


def is_right(record, supporters):
    return 2 * sum(record["label"]["correct"][n] for n in supporters) > len(supporters)


def share(flags):
    flags = list(flags)
    return f"{sum(flags) / len(flags):6.1%}" if flags else "     -"


def report_answers(name, record_parts, methods):
    print(f"\n{name}: verified, precision, verified where three or more paths are right")
    for part, some in record_parts:
        for method, run in methods.items():
            found = list(
                zip(some, run([*map(texts, some)], [r["task"] for r in some]), strict=True)
            )
            verified = share(bool(s) for _, s in found)
            precision = share(is_right(r, s) for r, s in found if s)
            recall = share(is_right(r, s) for r, s in found if sum(r["label"]["correct"]) >= 3)
            print(f"  {part:12} {method:14} {verified} {precision} {recall}")


def report_pairs(name, pairs, methods):
    """`pairs` holds (group, question, a, b, equivalent)."""
    print(f"\n{name}: true pairs merged, false pairs merged")
    for method, run in methods.items():
        merged = defaultdict(lambda: ([], []))
        found = run([[a, b] for _, _, a, b, _ in pairs], [pair[1] for pair in pairs])
        for (group, *_, equivalent), supporters in zip(pairs, found, strict=True):
            merged[group][equivalent].append(bool(supporters))
        for group, (false, true) in sorted(merged.items()):
            counts = f"of {len(true)} and {len(false)}"
            print(f"  {method:14} {group:24} {share(true)} {share(false)} {counts}")


def labelled_outcome(record):
    answers = zip(record["turns"], record["label"]["answers"], strict=True)
    last = Counter(
        answer for turn, answer in answers if turn["round"] == record["turns"][-1]["round"]
    )
    bits = sum(n / last.total() * log2(last.total() / n) for n in last.values())
    return "converged" if len(last) == 1 else "deadlocked" if bits > 0.85 else "open"


def report_debates(records):
    rows = list(zip(records, ds.evaluate(records).to_pylist(), strict=True))
    print(f"\ndebates ({len(rows)})")
    print("  outcome as labelled", share(labelled_outcome(r) == row["debate"] for r, row in rows))
    print(
        "  every claim as labelled",
        share(r["label"]["answers"] == row["turn_claims"] for r, row in rows),
    )


def report_warning_signs(data):
    print("\nAUROC for a wrong leading answer: disagreement, sovereign gap, low confidence")
    for name in ("answers-open", "answers-math"):
        records = data[name]
        verdicts = ds.verify_batch(map(texts, records), [r["task"] for r in records])
        wrong = [
            not (v.groups and is_right(r, v.groups[0]))
            for r, v in zip(records, verdicts, strict=True)
        ]
        print(
            f"  {name:14} {roc_auc_score(wrong, [-v.agreement for v in verdicts]):.2f}     -     -"
        )
    wrong, signs = [], []
    for record in data["debates"]:
        for number in {turn["round"] for turn in record["turns"]}:
            replies = [turn["text"] for turn in record["turns"] if turn["round"] == number]
            v = ds.verify(replies, record["task"])
            wrong.append(v.claims[v.groups[0][0]] != record["label"]["gold"])
            signs.append((-v.agreement, v.sovereign_gap, -v.confidence))
    scores = "  ".join(f"{roc_auc_score(wrong, sign):.2f}" for sign in zip(*signs, strict=True))
    print(f"  {'debate rounds':14} {scores}  ({sum(wrong)} of {len(wrong)} wrong)")


def best_seconds(call):
    times = []
    for _ in range(5):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def report_speed(data):
    print("\nfive-path questions a second: verify_batch, the same on one thread, verify, evaluate")
    for name, copies in [("answers-math", 15), ("answers-open", 2)]:
        records = data[name] * copies
        sessions = [
            ds.Session(
                task=record["task"],
                turns=[ds.Turn(text=text, round=0) for text in (texts(record) * 2)[:5]],
            )
            for record in records
        ]
        panels = [[turn.text for turn in session.turns] for session in sessions]
        questions = [session.task for session in sessions]
        calls = [
            partial(ds.verify_batch, panels, questions),
            partial(ds.verify_batch, panels, questions, threads=1),
            lambda p=panels, q=questions: list(map(ds.verify, p, q)),
            partial(ds.evaluate, sessions),
        ]
        print(f"  {name:14}", *(f"{len(records) / best_seconds(call):8,.0f}" for call in calls))


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--models", action="store_true", help="measure NLI and cosine instead")
    parser.add_argument("--speed", action="store_true", help="measure speed instead")
    arguments = parser.parse_args()
    if not arguments.data.is_dir():
        parser.exit(message=f"skipped: no data in {arguments.data}\n")
    names = ("answers-open", "answers-math", "claim-pairs", "debates")
    data = {name: load(arguments.data, name) for name in names}
    if arguments.speed:
        report_speed(data)
        return

    public = [
        (f"{r['source']}, {part}", None, r["a"], r["b"], r["equivalent"])
        for part, some in parts(data["claim-pairs"], run=2)
        for r in some
    ]
    if arguments.models:
        methods = {"with NLI": partial(by_dissensus, nli=True), "cosine": by_cosine}
        for group in ("sugarcrepe, held out", "paws, held out"):
            report_pairs("claim-pairs", [pair for pair in public if pair[0] == group], methods)
        report_answers(names[0], [*parts(data[names[0]])][1:], {"cosine": by_cosine})
        return

    methods = {"dissensus": by_dissensus}
    methods |= {match.__name__: partial(by_matching, match) for match in (exact, containment)}
    for name in names[:2]:
        report_answers(name, parts(data[name]), methods)
    report_pairs("claim-pairs", public, methods)
    report_pairs("fresh model-labelled pairs", read_pairs("fresh_pairs.txt"), methods)
    report_debates(data["debates"])
    report_warning_signs(data)


if __name__ == "__main__":
    main()
