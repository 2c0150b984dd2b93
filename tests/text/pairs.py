"""Reads the files of labelled pairs beside it."""

import re
from pathlib import Path
from typing import NamedTuple


class Pair(NamedTuple):
    topic: str
    question: str | None
    a: str
    b: str
    equivalent: bool


def read_pairs(name):
    pairs, topic, question = [], "", None
    for written in Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines():
        line = written.replace("\\n", "\n")
        if parts := re.fullmatch(r"(.*) ([=!])= (.*)", line, re.DOTALL):
            pairs.append(Pair(topic, question, parts[1], parts[3], parts[2] == "="))
        elif line.startswith("["):
            topic, question = line.strip("[]"), None
        elif line.startswith("? "):
            question = line[2:]
    return pairs
