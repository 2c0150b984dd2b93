"""The words that the claim rules know. The tables beside this file hold all of them."""

import re
import tomllib
import unicodedata
from functools import cache
from importlib.resources import files
from typing import Any

from dissensus import _core

_TABLES = ("roles.toml", "meanings.toml", "values.toml")
_ALPHABETS_END = 0x2000  # Later scripts have no case, and are read a character at a time.
_UNMARKED_FORMS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_ACCENTS = re.compile(r"(?<![\u0400-\u052f])[\u0300-\u036f]+")  # Cyrillic й is a letter of its own.


def tables() -> dict[str, Any]:
    texts = (files(__name__).joinpath(name).read_text(encoding="utf-8") for name in _TABLES)
    return {name: table for text in texts for name, table in tomllib.loads(text).items()}


@cache
def vocabulary() -> _core.Vocabulary:
    letters = "\0".join(map(chr, range(1, _ALPHABETS_END)))
    marked = unicodedata.normalize("NFD", letters.casefold())
    plain = _ACCENTS.sub("", marked).translate(_UNMARKED_FORMS)
    return _core.Vocabulary(
        **tables(),
        folded=["", *plain.split("\0")],
        capitals=[chr(code).isupper() for code in range(_ALPHABETS_END)],
    )
