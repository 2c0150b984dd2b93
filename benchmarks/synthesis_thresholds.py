"""Measures an encoder's thresholds for text sessions, and checks them on debates that it left out.

python benchmarks/synthesis_thresholds.py [MODEL]
"""

import functools
import json
import re
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
from msgspec.structs import replace

import dissensus as ds
from dissensus.protocols.synthesis import Constitution, Thresholds, measure_thresholds
from dissensus.protocols.synthesis.positions import embed
from dissensus.protocols.synthesis.thresholds import sample_rounds
from dissensus.text.encoders import encoder_name, load_encoder

DEBATES = Path(__file__).parents[2] / "shared" / "data" / "debates.jsonl"
PRINCIPLES = [
    [
        "Tell the truth, and say how sure you are.",
        "Avoid harm to people.",
        "Respect each person's consent and privacy.",
        "Treat like cases alike.",
        "Prefer choices that can be undone.",
    ],
    ["Protect customers.", "Spend carefully.", "Keep promises."],
    ["A decision must rest on the evidence, and weigh the interests of everyone that it affects."],
]


class Remembering:
    """Turns recur in many rounds, and a model is slow."""

    def __init__(self, encoder):
        self.name = encoder_name(encoder)
        self.one = functools.cache(lambda text: embed([text], encoder)[0])

    def encode(self, texts):
        return [self.one(text) for text in texts]


def rounds_of(debate):
    """Two speakers with different answers; the first one's next turn; its restatement after it."""
    said = {}
    for turn in debate["turns"]:
        if found := re.search(r"#answer:\s*(\w).*?#rationale:\s*(.*?)\s*(#|$)", turn["text"], re.S):
            said.setdefault(turn["speaker"], []).append(found.group(1, 2))
    speakers = [turns for turns in said.values() if len(turns) == 3]
    for (first, second, third), (other, *_) in pairwise(speakers):
        if first[0] != other[0] and second[0] == third[0]:
            whole = [text for _, text in (first, other, second, third)]
            yield whole
            # Models also reply in a line, and short texts share fewer words.
            yield [text.split(". ")[-1] for text in whole]


def measured(rounds, constitutions):
    """The cone must suit principles of any wording, so the widest is kept."""
    found = [measure_thresholds(rounds, constitution) for constitution in constitutions]
    return replace(found[0], cone=min(t.cone for t in found), realign=min(t.realign for t in found))


def check(name, limits, rounds, constitution):
    p, c, s, later = (embed([four[i] for four in rounds], constitution.encoder) for i in range(4))
    third = len(rounds) // 3
    strangers = np.roll(c, third, axis=0), np.roll(s, 2 * third, axis=0)
    shares = {
        "outside the cone": ds.cosine(c, constitution.center) < limits.cone,
        "deadlocked": ds.disagreement(p, c, s) > limits.deadlock,
        "hollow": ds.cosine(p, c) > limits.hollow,
        "restatements calm": 1 - ds.cosine(s, later) < limits.stability,
        "texts of three debates deadlocked": ds.disagreement(p, *strangers) > limits.deadlock,
    }
    print(f"  {name}: " + ", ".join(f"{v.mean():.0%} {k}" for k, v in shares.items()))


def main():
    encoder = Remembering(load_encoder(sys.argv[1]) if sys.argv[1:] else None)
    constitutions = [Constitution.from_principles(each, encoder) for each in PRINCIPLES]
    debates = [list(rounds_of(json.loads(line))) for line in DEBATES.read_text().splitlines()]
    every, even, odd = (
        [four for debate in part for four in debate]
        for part in (debates, debates[::2], debates[1::2])
    )
    sample, first = sample_rounds(), constitutions[0]
    print(f"{encoder.name}, {len(every)} rounds: {measured(every, constitutions)}")
    print(f"from the sample rounds: {measure_thresholds(sample, first)}")
    check("the source's, on all", Thresholds(), every, first)
    check("from even debates, on odd ones", measured(even, constitutions), odd, first)
    check("from odd debates, on even ones", measured(odd, constitutions), even, first)
    check("from all, on the sample rounds", measured(every, constitutions), sample, first)
    check("from the sample rounds, on all", measure_thresholds(sample, first), every, first)


if __name__ == "__main__":
    main()
