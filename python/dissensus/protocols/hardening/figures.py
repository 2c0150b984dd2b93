"""Whether the numbers that a claim states are those of the evidence that it cites."""

import re
from bisect import bisect_left, bisect_right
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
    | {"cac", "grr", "ltv", "nrr", "profit", "revenue", "runway"},
    {"opening", "closing", "lowest", "highest"},
]
_SYNONYMS = {"starting": "opening", "ending": "closing"}
_SYNONYMS |= {"annual": "yearly", "gross": "gross", "versus": "versus", "vs": "versus"}
_COMPARING = frozenset(["against", "compared", "expected", "than", "versus"])
_STATES_PLAN = re.compile(rf"\b(?:{'|'.join(sorted(_PLANNED))})(?: is| was| of|:)? \(?$")

Known = tuple[Amount, frozenset[str]]  # A number in the evidence, and the words of its name.
_UNNAMED = frozenset[str]()


class _Numbers:
    """Known numbers in order of size, so that a stated one is compared with few of them."""

    def __init__(self, known: Iterable[Known]) -> None:
        # The words around a number have been read by now, and would only hide its repeats.
        self._known = sorted({(a._replace(clause="", lead=""), n) for a, n in known}, key=_size)
        self.words = _UNNAMED.union(*(name for _, name in self._known))

    def names_of(self, stated: Amount) -> Iterator[frozenset[str]]:
        """The name of each number that matches."""
        size = _size((stated, _UNNAMED))
        slack = 2 * abs(size) * _LOOSEST_BOUND if stated.bound else stated.precision / 2
        for scale in (1, 100) if stated.unit == "%" else (1,):
            first = bisect_left(self._known, (size - slack) / scale, key=_size)
            last = bisect_right(self._known, (size + slack) / scale, key=_size)
            yield from (
                name for actual, name in self._known[first:last] if _matches(stated, actual)
            )


def unmatched(claim: str, evidence: Iterable[ContextEntry]) -> list[str]:
    """The numbers in `claim`, as written, that none of the evidence bears out."""
    stated = list(dict.fromkeys(amounts(claim)))
    known = [_numbers(entry) for entry in evidence] if stated else []

    wrong, incidental, anchored = [], [], set()
    for amount in stated:
        names_one = any(_words(amount.clause) & numbers.words for numbers in known)
        found = (name for numbers in known for name in numbers.names_of(amount))
        names = {name for name in found if _may_mean(amount, name, names_one)}
        if any(names):
            anchored.add(amount.clause)
        elif not names:
            wrong.append(amount)
        elif names_one:
            incidental.append(amount)
    # The 24 in a report's title may go with the runway, but "the runway is 24 months" is wrong.
    wrong = wrong or [amount for amount in incidental if amount.clause not in anchored]
    return list(dict.fromkeys(amount.text for amount in wrong))


def _may_mean(amount: Amount, name: frozenset[str], names_one: bool) -> bool:
    """Whether a number may be the figure `name`, given that its clause `names_one` or none."""
    if not name:
        return True
    words = _words(amount.clause)
    # "EBITDA was $1.465M" is wrong if that is the revenue.
    if names_one and not name & words:
        return False
    if any(words & kin and name & kin and not words & name & kin for kin in _RIVALS):
        return False
    # So is "revenue was $1.42M" if that is its budget, and the other way round.
    if _STATES_PLAN.search(amount.lead):
        return not name & words or bool(name & _PLANNED)
    is_planned = name & _PLANNED and name - _PLANNED and name - _PLANNED <= words
    return not is_planned or bool(words & (_PLANNED | _COMPARING))


@lru_cache(maxsize=64)  # Most claims in a decision cite the same few entries.
def _numbers(entry: ContextEntry) -> _Numbers:
    return _Numbers(_read(entry))


def _size(known: Known) -> Decimal:
    """Numbers that cannot be read come first."""
    return Decimal(-1) if known[0].value is None else abs(known[0].value)


def _read(entry: ContextEntry) -> Iterator[Known]:
    for figure in entry.figures:
        # A "shortfall" of 37,000 is also a change of -37,000.
        either = bool(DOWN.search(figure.name.replace("_", " ")))
        actual = Amount("", figure.value, unit=unit_of(figure.unit), either_sign=either)
        yield actual, _words(figure.name)
    figures = _Numbers(
        (Amount("", f.value, unit=unit_of(f.unit)), _words(f.name)) for f in entry.figures
    )
    in_names = [amount for figure in entry.figures for amount in amounts(figure.name)]
    yield from ((_counted(amount), _UNNAMED) for amount in in_names)
    spellings = {amount.text for amount in in_names}  # The 40 of "Rule of 40" is not its value.
    for amount in amounts(entry.text):
        # Where the text repeats a figure, the figure has the name, the unit and every digit.
        repeats = list(figures.names_of(amount._replace(either_sign=True)))
        if not repeats and amount.text not in spellings:
            yield _counted(amount), _UNNAMED
            yield _counted(amount), _words(amount.clause) & figures.words


def _counted(amount: Amount) -> Amount:
    """A count, as in "46 deals" or "week 12", bears out neither "$46" nor "12 months"."""
    is_count = not amount.unit and 1 <= abs(amount.value or Decimal(0)) < _SMALLEST_BARE_SUM
    return amount._replace(unit="count") if is_count else amount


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
