"""Which words of a text carry it, and whether a text only repeats an earlier one."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from operator import invert
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dissensus.errors import InputError
from dissensus.kernels import cosine, encode
from dissensus.text.encoders import Encoder, encode_with
from dissensus.text.vocabulary import tables

NEAR_DUPLICATE = 0.85

# A number keeps its separators. Signs, currencies and brackets are words of their own.
_TOKEN = re.compile(r"""\d+(?:[.,:]\d+)+\w*|\.\d\w*|\w+(?:'\w+)*|!=|[^\w\s.,;:!"'“”‘`]""")
# Scripts without spaces go a character at a time. Indic vowel signs are not letters to `re`.
_UNSPACED = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[\u0900-\u0963\u0966-\u0dff]+|[^\W_{_UNSPACED}]+|[{_UNSPACED}]")
_SHORT_UNIT = re.compile(r"\d ?([A-Za-z]{1,2})\b")  # Case counts here: 5 MB is not 5 Mb.
_GRAMMAR = ("Article", "Copula", "Auxiliary", "Pronoun", "Preposition", "Function", "And", "Or")
_CONTRACTED = {"s", "t", "d", "ll", "re", "ve"}  # What an apostrophe leaves.
_FILLERS = """a an the is are that please also really just very actually simply basically indeed
currently clearly definitely certainly obviously"""
_OPENERS = {"always", "again", "and", "note", "now", "overall", "so", "then", "we"}  # Not names.
# Besides the vocabulary's negators: words that undo, limit or multiply what stands around them.
_TURNING = """
cannot cant dont doesnt didnt isnt arent wasnt werent wont wouldnt shouldnt couldnt mustnt hasnt
havent hadnt none without except excluding unless until if only false untrue barely scarcely almost
nearly maybe stop skip lacks lack lacking missing absent denied denies deny refused refuses refuse
rejected rejects reject declined cancelled canceled revoked withdrawn reversed failed fails blocked
banned forbidden prohibited impossible invalid void wrongly falsely incorrectly pending postponed
non un anti ex former formerly half twice double triple hundreds thousands millions billions
ne jamais sans aucun aucune nunca sin sem nem nao mai senza nie niemals nichts keinen keinem keiner
ohne niet geen nooit zonder ikke inte ej ei nu tidak bukan hindi nahi"""


class _Lexicon(NamedTuple):
    fillers: frozenset[str]  # Say nothing.
    grammar: frozenset[str]  # Say nothing about the subject.
    numeric: frozenset[str]
    turning: frozenset[str]


@cache
def _lexicon() -> _Lexicon:
    known = tables()

    def words(*lists: str) -> frozenset[str]:
        return frozenset(phrase.strip() for phrases in lists for phrase in phrases.split(","))

    def role(*names: str) -> frozenset[str]:
        return words(*(known["roles"][name] for name in names))

    return _Lexicon(
        fillers=frozenset(_FILLERS.split()),
        grammar=role(*_GRAMMAR) | _CONTRACTED,
        numeric=words(*known["numbers"].values(), *known["months"])
        | role("Minus", "Scale", "Currency", "Ordinal"),
        turning=role("Negator") | frozenset(_TURNING.split()),
    )


def content_words(text: str) -> list[str]:
    """In lower case, with no final "s", and without "should" or "the"."""
    words, grammar = _WORD.findall(text.casefold()), _lexicon().grammar
    return [w.removesuffix("s") or w for w in words if w not in grammar]


def keywords(text: str) -> list[str]:
    """The words to search by: the content words or, if there is none, all of them."""
    return content_words(text) or _WORD.findall(text.casefold())


def embed(texts: list[str], encoder: Encoder) -> NDArray[np.float32]:
    """A model's vectors, checked and of unit length."""
    vectors = encode_with(encoder, texts)
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    if (bad := np.flatnonzero(~np.isfinite(lengths) | (lengths == 0))).size:
        raise InputError(f"the encoder gave a zero or non-finite vector for {texts[bad[0]]!r:.80}")
    return np.asarray(vectors / lengths, np.float32)


def repeats(a: str, b: str, encoder: Encoder | None = None) -> bool:
    """Whether two texts are near duplicates.

    A cosine cannot tell "rose" from "fell" in a long sentence, or see who pays whom. So the texts
    must also have the same words in the same order, but for fillers and one harmless word.
    """
    if a == b:
        return True
    if _SHORT_UNIT.findall(a) != _SHORT_UNIT.findall(b):
        return False
    (short, _), (long, text) = sorted([(_words(a), a), (_words(b), b)], key=lambda p: len(p[0]))
    if short != long:
        at = next((n for n, word in enumerate(short) if word != long[n]), len(short))
        if short[at:] != long[at + 1 :] or not _is_harmless(long, at, text):
            return False
    vectors = encode(map(" ".join, (short, long))) if encoder is None else embed([a, b], encoder)
    return bool(cosine(vectors[0], vectors[1]) >= NEAR_DUPLICATE)


class RepeatFinder:
    """Proposes every text that `repeats` could accept, without looking at the others.

    The hash of a text is the sum of its words' hashes, so leaving a word out is one subtraction.
    A text is filed under its hash, and under the complement of each hash with a word left out.
    """

    def __init__(self) -> None:
        self.names: set[str] = set()
        self._first: dict[int, str] = {}
        self._later: dict[int, list[str]] = {}  # Few keys are shared, and a list is large.

    def add(self, name: str, text: str) -> Iterator[str]:
        """File a text. Returns the names of those that it may repeat, its own among them."""
        words = _words(text)
        whole = sum(map(hash, words))
        shorter = [whole - hash(word) for word in words if word.isalpha()]
        if name not in self.names:
            self.names.add(name)
            for key in (whole, *map(invert, shorter)):
                if self._first.setdefault(key, name) != name:
                    self._later.setdefault(key, []).append(name)
        return self._filed_under((whole, *shorter, ~whole))

    def _filed_under(self, keys: Iterable[int]) -> Iterator[str]:
        for key in filter(self._first.__contains__, keys):
            yield self._first[key]
            yield from self._later.get(key, ())


def _words(text: str) -> list[str]:
    fillers = _lexicon().fillers
    return [w for w in _TOKEN.findall(text.lower().replace("’", "'")) if w not in fillers]


def _is_harmless(words: list[str], at: int, text: str) -> bool:
    """A plain word that negates nothing, names nobody, and is no number or a number's unit."""
    word, known = words[at], _lexicon()
    if not (word.isascii() and word.isalpha()) or word in known.turning:
        return False
    around = words[max(0, at - 1) : at + 2]
    if any(w in known.numeric or any(map(str.isnumeric, w)) for w in around):
        return False
    spellings = [token for token in _TOKEN.findall(text) if token.lower() == word]
    return word in _OPENERS or all(map(str.islower, spellings))
