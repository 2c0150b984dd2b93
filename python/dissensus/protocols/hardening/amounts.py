"""Reading the numbers in English prose, each with its sign, unit and precision."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple
from unicodedata import normalize


class Amount(NamedTuple):
    text: str
    value: Decimal | None  # None if it cannot be read, as "1,5M" and "half a million" cannot.
    precision: Decimal = Decimal(0)  # The worth of the last digit that counts.
    unit: str = ""
    bound: int = 0  # 1 for "over 5", and -1 for "under 5".
    either_sign: bool = False
    clause: str = ""
    lead: str = ""  # The words just before it.


def _table(groups: dict[str, str]) -> dict[str, str]:
    return {word: meaning for meaning, words in groups.items() for word in words.split("|")}


def _any_of(words: dict[str, str] | dict[str, int]) -> str:
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True)))


_CURRENCIES = _table(
    {
        "$": "$|dollar|dollars",
        "USD": "us$|usd",
        "EUR": "€|eur|euro|euros",
        "GBP": "£|gbp|pounds",
        "JPY": "¥|jpy|yen",
        "INR": "₹|inr|rupees",
        **{code: code.lower() for code in ("AUD", "CAD", "CHF", "CNY", "HKD", "NZD", "SGD")},
    }
)
_UNITS = _CURRENCIES | _table(
    {
        "%": "%|percent|per cent|pct|pp|percentage point|percentage points",
        "bp": "bp|bps|basis points",
        "x": "x|×|times",
        **{f"{span}s": f"{span}|{span}s" for span in ("hour", "day", "week", "month", "year")},
    }
)
_SCALES = _table(
    {"1e3": "k|thousand", "1e6": "m|mm|mn|million", "1e9": "b|bn|billion", "1e12": "t|tn|trillion"}
)
_ONES = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
_TEENS = "fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SPELT = {word: n for n, word in enumerate(f"{_ONES} {_TEENS}".split())}
_SPELT |= {word: 20 + 10 * n for n, word in enumerate(_TENS.split())}
_WORD = _any_of(_SPELT)

_NUMBER = re.compile(
    rf"""
    (?<!\w)(?P<year>\d{{4}})-(?P<month>0\d|1[0-2])(?:-(?P<day>[0-3]\d))?(?!\d)
    | (?P<minus>(?<![\w%)])-)?
      (?:(?<![^\W\d])(?P<currency>{_any_of(_CURRENCIES)})\ ?(?P<inner_minus>-)?|(?<!\w))
      (?: (?P<digits>\.?\d+(?:[.,'_]\d+|\ \d{{3}}(?!\d))*(?:e[+-]?\d{{1,2}}(?!\d))?)
        | (?P<spelt>(?:{_WORD})(?:[ -](?:{_WORD}|hundred))*)\b
        | (?P<vague>(?:hundred|thousand|million|billion|trillion)s?)\b )
      (?:[ -]?(?P<scale>{_any_of(_SCALES)})\b)?
      (?:[ -]?(?P<unit>{_any_of(_UNITS)})(?![^\W\d]))?
    """,
    re.VERBOSE | re.IGNORECASE,
)
_MONTHS = "January February March April May June July August September October November December"
_MONTH_NUMBERS = {name[:3]: n for n, name in enumerate(_MONTHS.split(), 1)}
# "May" and "Jan" are months only beside a number, or after "in".
_MONTH = re.compile(
    rf"\b(?:{'|'.join(name for name in _MONTHS.split() if name != 'May')}|(?<=\b[Ii]n )May"
    rf"|(?:{_any_of(_MONTH_NUMBERS)})(?=\.?[ -]\d))\b"
)
_READABLE = re.compile(r"(\d{1,30}|[1-9]\d{0,2}(,\d{3}){1,9})?(\.\d{1,30})?(e[+-]?\d+)?")
CLAUSE_END = re.compile(r"[;\n]|[,.](?=\s)|\b(?:and|but|while|whereas)\b", re.IGNORECASE)
_NEAR = 60  # How many characters to either side may qualify a number.

_FALLS = "loss|deficit|shortfall|drop|decline|decrease|fall|reduction"
DOWN = re.compile(rf"\b({_FALLS})\b", re.IGNORECASE)
_QUALIFIER = re.compile(
    r"(?:(?P<hedge>\b(?:about|around|roughly|approximately|nearly|almost)|~|≈)"
    r"|(?P<over>\b(?:over|above|(?<!no )(?<!not )more than|at least|exceeds?|exceeded)|[>≥])"
    r"|(?P<under>\b(?:under|below|(?<!no )(?<!not )less than|at most|up to)|[<≤])) ?$"
)
_DOWN_BEFORE = re.compile(
    rf"\b(?:(?:{_FALLS}) of|minus|negative|fell|dropped|declined|decreased|shrank|down"
    r"|(?:fell|dropped|declined|decreased|shrank|down|below|under|short)(?: \S+){0,3} by) $"
)
_DOWN_AFTER = re.compile(rf" (?:{_FALLS}|below|under|short|lower|less)\b")
# "Beat by" and "missed by" point opposite ways for income and for a cost.
_JUDGED = re.compile(
    r"\b(?:(?P<well>beat|beats|bettered|improved|outperformed)|missed|misses|worsened)"
    r"(?: \S+){0,3} by #|# (?:(?P<better>better|ahead|favou?rable)|worse|behind|unfavou?rable)\b"
)
_COST = re.compile(r"\b(?:burn|cac|capex|churn|cogs|costs?|expenses?|opex|payroll|spend\w*)\b")
_INCOME = re.compile(r"\b(?:[am]rr|[gn]rr|cash|ebitda|income|margin|profit|revenue|runway|sales)\b")
_STATES_VALUE = re.compile(r"(?:\b(?:is|was|are|were|of|at|to|by)|[:=]) ?\($")


def unit_of(name: str) -> str:
    """One spelling for each unit that prose is read for. Any other unit counts as none."""
    is_code = re.fullmatch("[A-Z]{3}", name)
    return _UNITS.get(name.strip().casefold(), name if is_code else "")


def amounts(text: str) -> Iterator[Amount]:
    """Every number and month. Digits that end a name, as in Q3 or SOC2, are no number."""
    text = normalize("NFKC", text).replace("−", "-").replace("–", "-")
    for clause in CLAUSE_END.split(text):
        for name in _MONTH.findall(clause):
            yield Amount(name, Decimal(_MONTH_NUMBERS[name[:3]]), unit="date month")
        for found in _NUMBER.finditer(clause):
            if found["year"]:
                yield Amount(found[0], Decimal(found["year"]))
                for part in filter(found.group, ("month", "day")):
                    yield Amount(found[0], Decimal(found[part]), unit=f"date {part}")
            elif not found["spelt"] or found["scale"] or found["unit"] or found[0].lower() != "one":
                yield _amount(found, clause)


def without_amounts(clause: str) -> str:
    """What is left when the numbers go, with their units."""
    return _NUMBER.sub(" ", clause)


def _amount(found: re.Match[str], clause: str) -> Amount:
    before = clause[max(0, found.start() - _NEAR) : found.start()].lower()
    after = clause[found.end() : found.end() + _NEAR].lower()
    value = _magnitude(found)
    if value is None:
        return Amount(found[0], None)
    if before.endswith(("not ", "n't ", "never ")):
        return Amount(f"not {found[0]}", None)

    qualifier = _QUALIFIER.search(before)
    kind = qualifier and qualifier.lastgroup
    if qualifier:
        before = before[: qualifier.start()]
    # "About 1,500,000" has two digits that count, and "1,500,000" has seven.
    digits = value.normalize() if kind == "hedge" else value
    scale = Decimal(_SCALES.get((found["scale"] or "").casefold(), 1))
    unit = unit_of(found["unit"] or "")
    unit = unit if unit in _CURRENCIES.values() else unit_of(found["currency"] or unit)
    if unit == "bp":
        unit, scale = "%", scale / 100

    judged_down = False
    if judged := _JUDGED.search(f"{before.replace('#', '')}#{after.replace('#', '')}"):
        is_cost = bool(_COST.search(clause.lower()))
        if not is_cost and not _INCOME.search(clause.lower()):
            return Amount(found[0], None)
        judged_down = is_cost == bool(judged["well"] or judged["better"])

    # Brackets are an accountant's minus in "was (500)", but may be an aside in "cash (500) rose".
    bracketed = before.endswith("(") and after.startswith(")")
    negative = (
        found["minus"]
        or found["inner_minus"]
        or judged_down
        or (bracketed and _STATES_VALUE.search(before))
        or _DOWN_BEFORE.search(before)
        or (found["currency"] and before.endswith("lost "))
        or _DOWN_AFTER.match(after)
    )
    return Amount(
        text=found[0],
        value=value * scale * (-1 if negative else 1),
        precision=scale.scaleb(int(digits.as_tuple().exponent)),
        unit=unit,
        bound=(kind == "over") - (kind == "under"),
        either_sign=bracketed and not negative,
        clause=clause,
        lead=before,
    )


def _magnitude(found: re.Match[str]) -> Decimal | None:
    if spelt := found["spelt"]:
        total = 0
        for word in re.split("[ -]", spelt.casefold())[:8]:
            total = total * 100 if word == "hundred" else total + _SPELT.get(word, 0)
        return Decimal(total)
    digits = re.sub("[ '_]", ",", (found["digits"] or "").lower())
    return Decimal(digits.replace(",", "")) if digits and _READABLE.fullmatch(digits) else None
