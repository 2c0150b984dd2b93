"""When two names are one party's."""

from unicodedata import category, name, normalize

_TRIMMINGS = ("COMBINING", "VARIATION")


def identity(written: str) -> str:
    """What is left of a name without case, accents, spacing, punctuation and invisible characters.

    None of those disguises anybody. A name with no letter or digit stands for itself.
    """
    folded = normalize("NFKD", written).casefold()
    return "".join(filter(_spells, folded)) or folded.strip()


def _spells(character: str) -> bool:
    # In Indic scripts and Thai the vowels are marks, and they tell names apart.
    is_mark = category(character).startswith("M")
    return not name(character).startswith(_TRIMMINGS) if is_mark else character.isalnum()
