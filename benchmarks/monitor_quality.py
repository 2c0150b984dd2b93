"""How often the stuck detector is right, beside simpler detectors.

    python -m benchmarks.monitor_quality DATA_FOLDER [--encoder NAME] [--deepeval]

DATA_FOLDER holds stuck.jsonl, progress.jsonl and debates.jsonl. `--encoder` needs
sentence-transformers, and `--deepeval` needs deepeval.
"""

import argparse
import json
import os
import re
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from sklearn.metrics import roc_auc_score

import dissensus as ds
from dissensus.analysis import thresholds
from dissensus.analysis.calibrate import SIMILARITIES
from dissensus.text.encoders import encoder_name, load_encoder
from tests.monitor.cases import HEALTHY, STUCK
from tests.monitor.cases.script import as_turns, watch

FALSE_ALARM_RATE = 0.03
WINDOW = 8


class Remembering:
    """An encoder that encodes each text once."""

    def __init__(self, encoder, texts):
        self.name = encoder_name(encoder)
        self.vectors = dict(zip(texts, encoder.encode(texts), strict=True))

    def encode(self, texts):
        return np.array([self.vectors[text] for text in texts])


# Each detector gives a score for every turn of a session.


def monitor(turns, **options):
    return [seen.score for seen in watch(turns, **options)]


def length_alone(turns):
    return list(range(len(turns)))


def identical_messages(turns):
    counts, scores = Counter(), []
    for _, text, _ in turns:
        counts[text] += 1
        scores.append(max(counts.values()))
    return scores


def windowed(values):
    return np.convolve(values, np.ones(WINDOW) / WINDOW)[: len(values)]


def seen_words(turns):
    seen, shares = set(), []
    for _, text, _ in turns:
        words = set(re.findall(r"\w+", text.lower()))
        shares.append(len(words & seen) / len(words) if words else 1)
        seen |= words
    return windowed(shares)


def nearest_cosine(turns, encoder):
    vectors = encoder.encode([text for _, text, _ in turns])
    return windowed(np.tril(ds.cosine_matrix(vectors, vectors), -1).max(axis=1))


def deepeval_flags(turns):
    """Whether any of its signals fires, with messages as model spans and calls as tool spans."""
    from deepeval.metrics import AgentLoopDetectionMetric
    from deepeval.test_case import LLMTestCase

    spans = [
        {"type": "llm", "name": speaker, "output": text}
        if kind == "message"
        else {"type": "tool", "name": text.partition(" ")[0], "input": text.partition(" ")[2]}
        for speaker, text, kind in turns
        if kind != "tool_result"
    ]
    case = LLMTestCase(input="task", actual_output="result")
    case._trace_dict = {"type": "agent", "name": "run", "children": spans}
    return AgentLoopDetectionMetric(async_mode=False).measure(case, _show_indicator=False) < 1


def held_out(healthy, looping, rounds=200):
    """Mean shares flagged by a threshold that is fitted to four fifths of the healthy runs."""
    rng, shares = np.random.default_rng(0), []
    for _ in range(rounds):
        test, train = np.split(rng.permutation(healthy), [len(healthy) // 5])
        bar = np.sort(train)[-int(FALSE_ALARM_RATE * (len(train) + 1))]
        shares.append(((test > bar).mean(), (looping > bar).mean()))
    return np.mean(shares, axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--encoder")
    parser.add_argument("--deepeval", action="store_true")
    arguments = parser.parse_args()
    runs, debates, panels = (
        [json.loads(line) for line in (arguments.data / name).read_text().splitlines()]
        for name in ("stuck.jsonl", "progress.jsonl", "debates.jsonl")
    )
    groups = {
        group: [as_turns(run) for run in runs if run["label"]["group"] == group]
        for group in ("healthy", "looping", "unflagged", "failed")
    }
    groups |= {"panels": list(map(as_turns, panels))}
    groups |= {"made-up healthy": list(HEALTHY.values())}
    groups |= {"made-up stuck": [turns for _, turns in STUCK.values()]}

    detectors = {
        "Monitor": monitor,
        "seen words": seen_words,
        "length alone": length_alone,
        "identical messages": identical_messages,
    }
    flaggers = {"Monitor": lambda turns: any(seen.stuck for seen in watch(turns))}
    if arguments.encoder:
        sessions = [*map(as_turns, debates), *(s for group in groups.values() for s in group)]
        texts = sorted({text for turns in sessions for _, text, _ in turns})
        encoder = Remembering(load_encoder(arguments.encoder), texts)
        detectors["Monitor with the encoder"] = partial(monitor, encoder=encoder)
        detectors["the encoder's cosine"] = partial(nearest_cosine, encoder=encoder)
        for similarity in SIMILARITIES:
            profile = replace(ds.Profile.default(encoder), similarity=similarity)
            flaggers[f"Monitor, similarity {similarity}"] = lambda turns, profile=profile: any(
                seen.stuck for seen in watch(turns, encoder=encoder, profile=profile)
            )
    if arguments.deepeval:
        os.environ["DEEPEVAL_TELEMETRY_OPT_OUT"] = "1"
        flaggers["DeepEval"] = deepeval_flags

    print(f"{'Sessions flagged':28}" + "".join(f"{group:>17}" for group in groups))
    for name, flags in flaggers.items():
        counts = (f"{sum(map(flags, group))} of {len(group)}" for group in groups.values())
        print(f"{name:28}" + "".join(f"{count:>17}" for count in counts))
    for group in ("healthy", "looping"):
        flagged = np.array([flaggers["Monitor"](turns) for turns in groups[group]])
        print(f"Monitor flags, of {group} runs: {thresholds.rate_of(flagged)}")

    print(f"\n{'Held-out thresholds':28}  healthy  looping  in_loop AUROC  no_progress AUROC")
    for name, score in detectors.items():
        peaks = [np.array([max(score(s)) for s in groups[g]]) for g in ("healthy", "looping")]
        verdicts, scores = [], []
        for run in filter(lambda run: "in_loop" in run["label"], runs):
            numbers, labels = zip(*run["label"]["in_loop"], strict=True)
            verdicts += labels
            scores += list(np.take(score(as_turns(run)), numbers))
        last_scores = [score(as_turns(debate))[-1] for debate in debates]
        stalled = [debate["label"]["no_progress"] for debate in debates]
        false_alarms, caught = held_out(*peaks)
        print(
            f"{name:28}{false_alarms:9.1%}{caught:9.0%}{roc_auc_score(verdicts, scores):15.3f}"
            f"{roc_auc_score(stalled, last_scores):19.3f}"
        )


if __name__ == "__main__":
    main()
