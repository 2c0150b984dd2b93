"""What the context holds, what it returns, and the changes that make up its history."""

from decimal import Decimal, InvalidOperation
from typing import Literal, TypeAlias, get_args

import msgspec
from msgspec.structs import force_setattr

from dissensus.errors import InputError
from dissensus.protocols.hardening.fields import as_tuple, check_text

Kind: TypeAlias = Literal["entity", "event", "task", "evidence", "decision"]
KINDS: tuple[Kind, ...] = get_args(Kind)


class Figure(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """An exact number. 55.7% is the value 55.7 with the unit "%"."""

    name: str
    value: Decimal
    unit: str = ""
    formula: str = ""
    source: str = ""

    def __post_init__(self) -> None:
        check_text("a figure's name", self.name, required=True)
        for field in ("unit", "formula", "source"):
            check_text(f"the {field} of {self.name!r}", getattr(self, field))
        try:
            value = Decimal(str(self.value))  # By way of text, so that 0.1 stays 0.1.
        except InvalidOperation:
            value = Decimal("NaN")
        if not value.is_finite():
            raise InputError(f"figure {self.name!r} must be a finite number, not {self.value!r}")
        force_setattr(self, "value", value)


class ContextEntry(
    msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, gc=False
):
    """One thing that is known.

    `id` is what claims cite; left empty, it comes from the content. `topic` is what agents name in
    `produces` and `consumes`. An entry with a `decision` is routed within that decision only.
    """

    kind: Kind
    text: str
    id: str = ""
    source: str = ""
    topic: str = ""
    decision: str = ""
    importance: float = 0.5
    figures: tuple[Figure, ...] = ()

    def __post_init__(self) -> None:
        check_kind(self.kind)
        check_text("an entry's text", self.text, required=True)
        check_text("an entry's id", self.id)
        check_text("an entry's source", self.source)
        check_text("an entry's topic", self.topic)
        check_text("an entry's decision", self.decision)
        if not isinstance(self.importance, int | float) or not 0 <= self.importance <= 1:
            raise InputError(f"importance must be from 0 to 1, not {self.importance!r}")
        force_setattr(self, "importance", float(self.importance))
        if self.figures != ():
            force_setattr(self, "figures", as_tuple("figures", self.figures, Figure))


class Hit(msgspec.Struct, frozen=True):
    """An entry with its score, and the four parts of that score. Each is from 0 to 1."""

    entry: ContextEntry
    score: float
    relevance: float
    recency: float
    frequency: float
    importance: float


class Change(msgspec.Struct, frozen=True, omit_defaults=True):
    """What one call did. A context is the result of its changes, taken in order."""

    time: float
    expires: float  # For the short-term entries that this change adds or repeats.
    added: list[ContextEntry] = []
    repeated: list[ContextEntry] = []  # As they were offered, under the id of the entry kept.
    read: list[str] = []
    replaced: list[str] = []


def check_kind(kind: object) -> None:
    if kind not in KINDS:
        raise InputError(f"kind must be one of {', '.join(KINDS)}, not {kind!r}")
