"""What a column's heading says: its name, and perhaps its currency and scale."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from dissensus.finance.reading.numbers import CURRENCIES, SCALES, currency_named

_CODES = "|".join(sorted(CURRENCIES))
_CAMEL = re.compile(rf"(?<=[a-z])(?=[A-Z])|(?<=\b[KMT])(?=(?:{_CODES})\b)")
_GLUED = re.compile(r"(?<=[a-z]{3})(usd|eur|gbp|chf|jpy|cad|aud|pct)\b", re.I)  # AMOUNTUSD
_WORDS = re.compile(r"[^\W_]+|[$€£¥₹%]")
# A lone k or m counts only beside a currency: "(MM/DD/YYYY)" and "Mars Inc" are no scale.
_TITLE_SCALE = re.compile(
    r"(?:\bin\s+|\(|(?<!\d)['’])(000s?|thousands?|millions?|billions?)\b"
    rf"|(?:[$€£¥]|\b(?-i:{_CODES}))\s*(000s?|thousands?|millions?|billions?|k|mm?|mio|bn)\b(?!&)"
    r"|(?<![\w.])(k|m|mio)\.? ?(?:(?-i:USD|EUR|GBP|CHF|SEK|NOK|DKK)\b|[$€£])",
    re.I,
)
_TITLE_CURRENCY = re.compile(
    rf"(?:\bin +|\(|currency:?\s*|^(?=\S+$))((?-i:{_CODES})\b|[€£])", re.I | re.M
)


class Heading(NamedTuple):
    name: str
    currency: str | None
    scale: int
    percent: bool


def words(text: object) -> list[str]:
    return _WORDS.findall(_CAMEL.sub(" ", unicodedata.normalize("NFKC", str(text))).casefold())


def plain(text: object) -> str:
    """The text without letter case, spacing or punctuation, which people vary freely."""
    folded = unicodedata.normalize("NFKC", str(text)).casefold()
    return folded if folded.isalnum() else "".join(_WORDS.findall(folded))


@lru_cache(maxsize=4096)
def read_heading(text: str) -> Heading:
    name, currency, scale, percent = "", None, 1, False
    for word in words(_GLUED.sub(r" \1", text)):
        if word in ("%", "pct", "percent"):
            percent = True
        elif found := currency_named(word):
            currency = found
        elif word in SCALES and (currency or word != "m" or name not in ("s", "o")):  # S&M, O&M
            scale = SCALES[word]
        elif word not in ("in", "and"):
            name += word
    return Heading(name, currency, scale, percent)


def read_title(text: str) -> Heading:
    """What the lines above a table say of its amounts, such as "in thousands" or "(EUR)"."""
    found = _TITLE_SCALE.search(text)
    scale = SCALES[(found[1] or found[2] or found[3]).lower()] if found else 1
    named = {currency_named(name) for name in _TITLE_CURRENCY.findall(text)}
    return Heading("", named.pop() if len(named) == 1 else None, scale, False)
