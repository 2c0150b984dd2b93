"""A number as finance people write it, read both with a decimal point and with a decimal comma."""

import re
import unicodedata
from decimal import Decimal
from typing import NamedTuple

LARGEST = Decimal(10) ** 15
_FINEST = Decimal("1e-10")

CURRENCIES = frozenset(
    "AED ARS AUD BDT BGN BHD BRL CAD CHF CLP CNY COP CZK DKK EGP EUR GBP HKD HUF IDR ILS INR ISK "  # noqa: SIM905
    "JOD JPY KES KRW KWD MXN MYR NGN NOK NZD OMR PEN PHP PKR PLN QAR RON RUB SAR SEK SGD THB TRY "
    "TWD UAH USD VND ZAR".split()
)
_SIGNS = {"€": "EUR", "£": "GBP", "₹": "INR", "₩": "KRW", "₪": "ILS", "ZŁ": "PLN", "RMB": "CNY"}
_SIGNS |= {"US$": "USD", "C$": "CAD", "CA$": "CAD", "A$": "AUD", "AU$": "AUD", "NZ$": "NZD"}
_SIGNS |= {"HK$": "HKD", "S$": "SGD", "R$": "BRL", "$": "$", "¥": "¥", "KR": "kr"}
# Several currencies share these signs, so a sign alone does not say which is meant.
_SHARED = {
    "$": {"USD", "CAD", "AUD", "NZD", "HKD", "SGD", "MXN", "ARS", "CLP", "COP", "TWD"},
    "¥": {"JPY", "CNY"},
    "kr": {"DKK", "ISK", "NOK", "SEK"},
}
SCALES = {"k": 10**3, "000": 10**3, "000s": 10**3, "thousand": 10**3, "thousands": 10**3}
SCALES |= dict.fromkeys(("m", "mm", "mn", "mio", "million", "millions"), 10**6)
SCALES |= dict.fromkeys(("bn", "billion", "billions"), 10**9)

_PLAIN = re.compile(r"-?[0-9]{1,15}(\.[0-9]{1,2})?")
_PARTS = re.compile(r"([^0-9.,]*)([0-9.,](?:[0-9.,' ]*[0-9])?)(e[-+]?[0-9]{1,2})?([^0-9]*)", re.I)
_AFFIX = re.compile(r"[-+()%]|[^-+()%\s]+")
_DASHES = str.maketrans("−–—’", "---'")


def _spelling(decimal: str, group: str) -> re.Pattern[str]:
    # Groups of two are India's lakhs and crores.
    grouped = rf"[1-9]\d{{0,2}}([{group}' ])\d{{3}}(?:\2\d{{3}})*|[1-9]\d?(?:,\d\d)+,\d{{3}}"
    return re.compile(rf"({grouped}|\d*)(?:[{decimal}](\d+))?")


_WITH_POINT, _WITH_COMMA = _spelling(".", ","), _spelling(",", ".")


class Number(NamedTuple):
    """Its value under each decimal mark, or None where that mark cannot have been meant."""

    with_point: Decimal | None
    with_comma: Decimal | None
    percent: bool = False
    currency: str | None = None


NOT_A_NUMBER = Number(None, None)


def read_number(cell: object) -> Number:
    if isinstance(cell, float | int | Decimal):
        # A spreadsheet shows 15 digits; the rest of a double is noise from its arithmetic.
        value = _bounded(Decimal(f"{cell:.15g}" if isinstance(cell, float) else cell))
        return Number(value, value)
    if not isinstance(cell, str):
        return NOT_A_NUMBER
    if plain := _PLAIN.fullmatch(cell):
        value = Decimal(cell)
        return Number(value, None if plain[1] else value)
    text = unicodedata.normalize("NFKC", cell).translate(_DASHES).strip()
    if text.endswith("-") and (text == "-" or currency_named(text[:-1])):
        return Number(Decimal(0), Decimal(0))  # The accounting format's zero.
    if not (parts := _PARTS.fullmatch(text)):
        return NOT_A_NUMBER
    before, digits, exponent, after = parts.groups("")
    marks, currency, scale = "", None, Decimal(1)
    for affix in _AFFIX.findall(f"{before} {after}"):
        if affix in "-+()%":
            marks += affix
        elif affix.lower() in SCALES and scale == 1 and affix in after:
            scale *= SCALES[affix.lower()]
        elif currency is None and (currency := currency_named(affix)):
            continue
        elif affix.lower() not in ("x", "days", "weeks", "months"):
            return NOT_A_NUMBER
    sign = marks.replace("%", "", 1)
    if sign not in ("", "+", "-", "()"):
        return NOT_A_NUMBER
    scale *= Decimal(f"{'-' if sign in ('-', '()') else ''}1{exponent}")
    if "%" in marks:
        scale /= 100
    point, comma = _value(_WITH_POINT, digits, scale), _value(_WITH_COMMA, digits, scale)
    return Number(point, comma, "%" in marks, currency)


def _value(spelling: re.Pattern[str], digits: str, scale: Decimal) -> Decimal | None:
    if not (found := spelling.fullmatch(digits)):
        return None
    whole = re.sub(r"\D", "", found[1])
    return _bounded(Decimal(f"{whole or 0}.{found[3] or ''}") * scale)


def _bounded(value: Decimal) -> Decimal | None:
    """Within these bounds, no sum of a table's cells is ever rounded."""
    if not value.is_finite() or value.copy_abs() >= LARGEST:
        return None
    if value == (whole := value.to_integral_value()):
        return Decimal(int(whole))
    rounded = value.quantize(_FINEST)
    return value if rounded == value else rounded.normalize()


def currency_named(text: str) -> str | None:
    name = text.strip().upper()
    return name if name in CURRENCIES else _SIGNS.get(name)


def common_currency(one: str, other: str) -> str | None:
    """The more exact of two names for one currency, or None if they differ."""
    if one == other or one in _SHARED.get(other, ()):
        return one
    return other if other in _SHARED.get(one, ()) else None
