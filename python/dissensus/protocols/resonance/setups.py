"""What a brainstorm is about, and how large it may grow."""

from typing import Literal, TypeVar

import msgspec

from dissensus.errors import InputError
from dissensus.protocols.resonance import rules
from dissensus.protocols.resonance.cartographer import MOST_ASPECTS
from dissensus.protocols.resonance.claustrum import SIMILARITY
from dissensus.protocols.resonance.governors import Calibration, checked_budget
from dissensus.protocols.resonance.messages import Message, Text
from dissensus.protocols.resonance.vectors import has_words

_T = TypeVar("_T")


class Setup(Message, frozen=True):
    """`aspects` are what a good idea should cover; by default, the problem's sentences.

    `rounds` is each group's budget. With `groups="auto"`, one group splits into three if it has
    not converged after 15 rounds. `history` is the Historian's domain knowledge. `seed` picks the
    lenses.
    """

    problem: Text
    aspects: tuple[Text, ...] = ()
    rounds: int = rules.BUDGET_ROUNDS
    groups: Literal[1, 3, "auto"] = 1
    history: Text = ""
    similarity: float = SIMILARITY
    calibration: Calibration | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        checked_budget(self.rounds, rules.BUDGET_ROUNDS)
        if not isinstance(self.problem, str) or not has_words(self.problem):
            raise InputError("a brainstorm needs a problem, in words")
        listed = isinstance(self.aspects, list | tuple) and len(self.aspects) <= MOST_ASPECTS
        if not listed or not all(isinstance(a, str) and has_words(a) for a in self.aspects):
            raise InputError(f"aspects must be a list of up to {MOST_ASPECTS} texts, in words")


def validated(value: object, kind: type[_T]) -> _T:
    """A Struct made in Python has had none of the checks that decoding one makes."""
    name = kind.__name__
    if not isinstance(value, kind):
        raise InputError(f"expected a {name}, not {type(value).__name__}")
    try:
        return msgspec.json.decode(msgspec.json.encode(value), type=kind)
    except (msgspec.ValidationError, TypeError, UnicodeError) as error:
        raise InputError(f"this {name} cannot be used: {error}") from None
