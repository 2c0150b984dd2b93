"""Writes unicode_tables.inc. Run it with Python 3.11, which has Unicode 14.

The output is committed because `encode` must give the same vectors under every Python.
"""

import sys
import textwrap
import unicodedata
from itertools import groupby
from pathlib import Path

# Unassigned code points in these blocks count too, so that newer emoji and ideographs are words.
EMOJI = [(0x2300, 0x23FF), (0x2600, 0x27BF), (0x2B00, 0x2BFF), (0x1F000, 0x1FAFF)]
SCATTERED_EMOJI = "‼⁉↔↕↖↗↘↙↩↪Ⓜ▪▫▶◀◻◼◽◾⤴⤵〰〽㊗㊙"
HAN_AND_KANA = [
    (0x3005, 0x3007),
    (0x3040, 0x30FF),
    (0x3400, 0x9FFF),
    (0xF900, 0xFAFF),
    (0xFF66, 0xFF9F),
    (0x20000, 0x3FFFF),
]
THAI_LAO_MYANMAR_KHMER = [(0x0E00, 0x0EFF), (0x1000, 0x109F), (0x1780, 0x17FF)]
VARIATION_SELECTORS = [(0xFE00, 0xFE0F), (0xE0100, 0xE01EF)]
FULL_WIDTH_ASCII = [(0xFF01, 0xFF5E)]
ZERO_WIDTH_SPACE = 0x200B


def within(code: int, blocks: list[tuple[int, int]]) -> bool:
    return any(first <= code <= last for first, last in blocks)


def role(code: int) -> str:
    category = unicodedata.category(chr(code))
    in_word = category[0] in "LMN" or chr(code) == "_"
    if within(code, VARIATION_SELECTORS) or (category == "Cf" and code != ZERO_WIDTH_SPACE):
        return "kInvisible"
    if within(code, EMOJI) or chr(code) in SCATTERED_EMOJI:
        return "kAlone"
    if within(code, HAN_AND_KANA) and (in_word or category == "Cn"):
        return "kPaired"
    if within(code, THAI_LAO_MYANMAR_KHMER) and in_word:
        return "kTripled"
    return "kLetter" if in_word else "kSeparator"


def fold(code: int) -> str:
    if chr(code) == "İ":  # Its standard folding keeps a loose dot, and would never match "i".
        return "i"
    form = unicodedata.normalize("NFKC", chr(code)) if within(code, FULL_WIDTH_ASCII) else chr(code)
    return form.casefold()


def table(declaration: str, entries: list[str]) -> str:
    lines = textwrap.wrap(" ".join(f"{{{entry}}}," for entry in entries), 100)
    return "\n".join([f"constexpr {declaration}[] = {{", *lines, "};", ""])


if __name__ == "__main__":
    assert unicodedata.unidata_version == "14.0.0"
    codes = range(sys.maxunicode + 1)
    runs = [f"{next(run):#x},{name}" for name, run in groupby(codes, role)]
    folds = [
        f'{code:#x},"{fold(code)}"'
        for code in codes
        if role(code) == "kLetter" and fold(code) != chr(code)
    ]
    Path(__file__).with_name("unicode_tables.inc").write_text(
        "// Written by make_unicode_tables.py from the Unicode 14 character database.\n"
        + table("Run kRuns", runs)
        + table("Fold kFolds", folds),
        encoding="utf-8",
    )
