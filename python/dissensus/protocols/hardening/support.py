"""Whether the words of a claim are those of the evidence that it cites, negations included."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from dissensus.protocols.hardening.amounts import CLAUSE_END, without_amounts
from dissensus.protocols.hardening.context import ContextEntry
from dissensus.protocols.hardening.wording import content_words

_STEM = 5  # Letters enough to tell words apart, and few enough to leave their endings off.
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|e)$")  # For short words: lease, leasing.
_NEGATION = re.compile(
    r"\b(?:(?:not|no)(?! (?:more|less|fewer|later|only)\b)|never|neither|nor|none|nobody|nothing"
    r"|cannot)\b|\b\w+n['’]t\b",
    re.IGNORECASE,
)
_PREAMBLE = re.compile(r"(?:According to|As|Based on|In|On|Per|With regard to) ")


class _Clause(NamedTuple):
    text: str
    stems: frozenset[str]
    negated: bool
    has_number: bool


_Holders = dict[str, list[_Clause]]  # For each stem, the clauses that hold it.


def unsupported(claim: str, evidence: Iterable[ContextEntry]) -> str | None:
    """Why the evidence does not say what the claim does. Its numbers are checked elsewhere."""
    known = [_said_in(entry) for entry in evidence]
    clauses = list(dict.fromkeys(_clauses(claim)))
    stems = {stem for c in clauses for stem in c.stems if any(stem in said for said in known)}
    if not stems:
        return "the evidence is about something else"
    for clause in clauses:
        # A right number vouches for the words around it, and "However" claims nothing.
        is_aside = len(clause.stems) < 2 or (len(clauses) > 1 and _PREAMBLE.match(clause.text))
        if not (clause.has_number or is_aside) and 2 * len(clause.stems & stems) < len(
            clause.stems
        ):
            return f"the evidence does not say {clause.text!r:.80}"
        nearest = _nearest(clause, known)
        if nearest and all(other.negated != clause.negated for other in nearest):
            return f"a negation sets it against the evidence, which says {nearest[0].text!r:.80}"
    return None


def _nearest(clause: _Clause, known: list[_Holders]) -> list[_Clause]:
    """The clauses that share most words with it. A number is compared with numbers."""
    others = (c for said in known for stem in sorted(clause.stems) for c in said.get(stem, ()))
    shared = Counter(other for other in others if other.has_number or not clause.has_number)
    most = max(shared.values(), default=0)
    return [other for other, count in shared.items() if count == most]


@lru_cache(maxsize=64)  # Most claims in a decision cite the same few entries.
def _said_in(entry: ContextEntry) -> _Holders:
    names = (clause for figure in entry.figures for clause in _clauses(figure.name))
    figures = (name._replace(has_number=True) for name in names)
    holders: _Holders = {}
    for clause in dict.fromkeys([*_clauses(entry.text), *figures]):
        for stem in clause.stems:
            holders.setdefault(stem, []).append(clause)
    return holders


def _clauses(text: str) -> Iterator[_Clause]:
    for clause in CLAUSE_END.split(text):
        prose = without_amounts(clause)
        plain, negations = _NEGATION.subn(" ", prose)
        stems = frozenset(_ENDING.sub("", word)[:_STEM] for word in content_words(plain))
        yield _Clause(clause.strip(), stems, negations > 0, prose != clause)
