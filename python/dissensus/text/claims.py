"""Finding each path's claim, and which paths make the same one.

The rules are in the C++ core. This module takes what they leave open to the optional judges.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from dissensus.errors import InputError
from dissensus.kernels.arrays import as_length
from dissensus.text import symbolic as algebra
from dissensus.text.entailment import Nli, load_nli, mutually_entailed
from dissensus.text.paths import json_answer, read_path
from dissensus.text.vocabulary import vocabulary

MOST_PATHS = 1024  # Every path is compared with every other.

Pair = tuple[int, int]


class Panel(NamedTuple):
    """The paths that answer one question, as the core takes them."""

    question: str | None
    texts: list[str]
    answers: dict[int, str]
    quorum: int
    merges: Sequence[Pair] = ()


class Tally(NamedTuple):
    claims: list[str | None]
    confidences: list[float | None]  # As the texts state them.
    objections: list[str | None]  # Why each path is not in the first group.
    groups: list[list[int]]  # Largest first. Each starts with the path whose claim it states.
    contested: bool  # A different claim reaches the quorum too.
    doubts: list[tuple[Pair, bool, str, str]]  # Whether they are formulas, and the two claims.


def convene(
    answers: Iterable[object], question: str | None, quorum: int | None
) -> tuple[Panel, dict[int, float]]:
    """Check a caller's paths. Also returns the confidences that came with them as numbers."""
    if question is not None and not isinstance(question, str):
        raise InputError(f"the question must be text, not {type(question).__name__}")
    texts, stated, confidences = [], {}, {}
    for index, given in enumerate(answers):
        if index == MOST_PATHS:
            raise InputError(f"a question may have at most {MOST_PATHS} paths")
        if type(given) is str:
            text, answer = given, json_answer(given)
        else:
            try:
                text, answer, confidence = read_path(given)
            except InputError as error:
                raise InputError(f"path {index}: {error}") from None
            if confidence is not None:
                confidences[index] = confidence
        texts.append(text)
        if answer is not None:
            stated[index] = answer
    return Panel(question, texts, stated, quorum or max(2, len(texts) // 2 + 1)), confidences


def tally(
    panels: list[Panel],
    *,
    nli: Nli | None = None,
    symbolic: bool | None = None,
    threads: int | None = None,
) -> list[Tally | algebra.ComparisonError]:
    """Group the paths of each panel. A comparison that fails spoils its own panel only."""
    threads = None if threads is None else as_length("threads", threads)
    model = load_nli(nli) if nli else None
    solves = algebra.is_installed() if symbolic is None else symbolic
    if symbolic:
        algebra.require()
    if not panels:
        return []
    tallies = _by_rules(panels, model is not None, solves, threads)
    results: list[Tally | algebra.ComparisonError] = list(tallies)
    doubted = {n: result.doubts for n, result in enumerate(tallies) if result.doubts}
    if not doubted:
        return results

    wordings = {(a, b) for doubts in doubted.values() for _, formula, a, b in doubts if not formula}
    entailed = mutually_entailed(sorted(wordings), model) if model else set()
    merged = {}
    for n, doubts in doubted.items():
        try:
            merges = [
                pair
                for pair, formula, a, b in doubts
                if (algebra.equal(a, b) if formula else (a, b) in entailed)
            ]
            merged[n] = panels[n]._replace(merges=merges)
        except algebra.ComparisonError as error:
            results[n] = error
    for n, result in zip(merged, _by_rules([*merged.values()], False, False, threads), strict=True):
        results[n] = result
    return results


def equivalent(
    a: object,
    b: object,
    question: str | None = None,
    *,
    nli: Nli | None = None,
    symbolic: bool | None = None,
) -> bool:
    """Whether two replies give the same answer. A refusal is equivalent to nothing."""
    [result] = tally([convene((a, b), question, None)[0]], nli=nli, symbolic=symbolic)
    if not isinstance(result, Tally):
        raise result
    return any(len(group) == 2 for group in result.groups)


def _by_rules(
    panels: list[Panel], wording: bool, formulas: bool, threads: int | None
) -> list[Tally]:
    return list(map(Tally._make, vocabulary().tally(panels, wording, formulas, threads or 0)))
