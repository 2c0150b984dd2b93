"""Whether the numbers that a claim states are those of the evidence that it cites."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import lru_cache

from dissensus.protocols.hardening.amounts import DOWN, Amount, amounts, unit_of
from dissensus.protocols.hardening.context import ContextEntry

_COARSEST_ROUNDING = Decimal("0.05")  # 1,465,000 does round to "$1M", but that misleads.
_LOOSEST_BOUND = Decimal("0.1")
_SMALLEST_BARE_SUM = 10_000
_DOLLARS = {"$", "USD", "AUD", "CAD", "HKD", "NZD", "SGD"}
_FILLER = frozenset(["actual", "and", "for", "per", "the"])
_PLANNED = frozenset(["budget", "budgeted", "plan", "planned", "target", "variance"])
# A clause with one word of such a set does not speak of a figure that is named with another.
_RIVALS = [
    {"daily", "weekly", "monthly", "quarterly", "yearly"},
    {"gross", "net"},
    {"arr", "burn", "cash", "churn", "cog", "ebitda", "irr", "margin", "mrr", "npv", "opex"}
    | {"profit", "revenue", "runway"},
]
_SYNONYMS = {"annual": "yearly", "gross": "gross", "versus": "versus", "vs": "versus"}
_COMPARING = frozenset(["against", "compared", "expected", "than", "versus"])
_STATES_PLAN = re.compile(rf"\b(?:{'|'.join(sorted(_PLANNED))})(?: is| was| of|:)? \(?$")

Known = tuple[Amount, frozenset[str]]  # A number in the evidence, and the words of its name.


def unmatched(claim: str, evidence: Iterable[ContextEntry]) -> list[str]:
    """The numbers in `claim`, as written, that none of the evidence bears out."""
    stated = list(dict.fromkeys(amounts(claim)))
    if not stated:
        return []
    known = [number for entry in evidence for number in _numbers(entry)]
    names = {name for _, name in known}

    def is_borne_out(amount: Amount) -> bool:
        meant = _meant(amount, names)
        return any(name in meant and _matches(amount, actual) for actual, name in known)

    return list(dict.fromkeys(amount.text for amount in stated if not is_borne_out(amount)))


def _meant(amount: Amount, names: set[frozenset[str]]) -> set[frozenset[str]]:
    """The names that a number may go by, given its clause. The empty name is always one."""
    words = _words(amount.clause)
    # "EBITDA was $1.465M" is wrong if that is the revenue.
    meant = {name for name in names if name & words} or names

    def is_another(name: frozenset[str]) -> bool:
        if any(words & kin and name & kin and not words & name & kin for kin in _RIVALS):
            return True
        # So is "revenue was $1.42M" if that is its budget, and the other way round.
        if _STATES_PLAN.search(amount.lead):
            return bool(name & words) and not name & _PLANNED
        is_planned = name & _PLANNED and name - _PLANNED and name - _PLANNED <= words
        return bool(is_planned) and not words & (_PLANNED | _COMPARING)

    return {name for name in meant if not is_another(name)} | {frozenset()}


@lru_cache(maxsize=64)  # Most claims in a decision cite the same few entries.
def _numbers(entry: ContextEntry) -> tuple[Known, ...]:
    # The words around a number have been read by now, and would only hide its repeats.
    return tuple({(a._replace(clause="", lead=""), name) for a, name in _read(entry)})


def _read(entry: ContextEntry) -> Iterator[Known]:
    for figure in entry.figures:
        # A "shortfall" of 37,000 is also a change of -37,000.
        either = bool(DOWN.search(figure.name.replace("_", " ")))
        actual = Amount("", figure.value, unit=unit_of(figure.unit), either_sign=either)
        yield actual, _words(figure.name)
    figures = [Amount("", figure.value, unit=unit_of(figure.unit)) for figure in entry.figures]
    texts = [(entry.text, frozenset[str]()), *((f.name, _words(f.name)) for f in entry.figures)]
    for text, name in texts:
        for amount in amounts(text):
            # Where the text repeats a figure, the figure has the name, the unit and every digit.
            if not name and any(_matches(amount._replace(either_sign=True), f) for f in figures):
                continue
            # "46 deals" and "week 12" bear out neither "$46" nor "12 months".
            size = abs(amount.value or Decimal(0))
            is_count = not amount.unit and 1 <= size < _SMALLEST_BARE_SUM
            yield amount._replace(unit="count") if is_count else amount, name


@lru_cache(maxsize=1)  # A clause may hold many numbers.
def _words(text: str) -> frozenset[str]:
    words = (
        _SYNONYMS.get(w) or w.removesuffix("s") for w in re.findall(r"[^\W\d_]+", text.casefold())
    )
    return frozenset(word for word in words if len(word) > 2) - _FILLER


def _matches(stated: Amount, actual: Amount) -> bool:
    if stated.value is None or actual.value is None:
        return stated.text == actual.text
    value, wanted = stated.value, actual.value
    if stated.unit == "%" and not actual.unit and abs(wanted) < 1:
        wanted *= 100  # A ratio.
    elif not _same_unit(stated.unit, actual.unit):
        return False
    if stated.either_sign or actual.either_sign:
        value, wanted = abs(value), abs(wanted)
    error = abs(value - wanted)
    if stated.bound or actual.bound:
        if value == wanted:
            return actual.bound in (0, stated.bound)
        beyond = (abs(wanted) - abs(value)) * stated.bound > 0
        return beyond and actual.bound != -stated.bound and error <= abs(wanted) * _LOOSEST_BOUND
    return error <= min(stated.precision / 2, abs(wanted) * _COARSEST_ROUNDING)


def _same_unit(stated: str, actual: str) -> bool:
    if stated == actual or ("$" in (stated, actual) and {stated, actual} <= _DOLLARS):
        return True
    # A bare number may stand for any quantity, but for no part of a date.
    return not (stated and actual) and stated != "%" and "date" not in stated + actual
