"""The Statement: why a decision was taken, in the words of the agents who took it."""

from collections.abc import Sequence
from itertools import zip_longest

import msgspec
from msgspec.structs import force_setattr

from dissensus.protocols.hardening.fields import as_tuple, check_text
from dissensus.protocols.hardening.wording import repeats
from dissensus.protocols.hardening.workflow import Action

WHYS = 5


class Why(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    question: str
    answer: str

    def __post_init__(self) -> None:
        check_text("a why's question", self.question, required=True)
        check_text("a why's answer", self.answer, required=True)


class Consequence(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """`area` is such as "strategic", "cultural" or "financial"."""

    area: str
    text: str

    def __post_init__(self) -> None:
        check_text("a consequence's area", self.area, required=True)
        check_text("a consequence's text", self.text, required=True)


class Contribution(msgspec.Struct, frozen=True):
    """One agent's last word. `dissents` says that it is not among those who agreed."""

    agent: str
    recommendation: str
    produces: tuple[str, ...] = ()
    constraints: tuple[str, ...] = ()  # The most binding comes first.
    whys: tuple[Why, ...] = ()
    consequences: tuple[Consequence, ...] = ()
    actions: tuple[Action, ...] = ()
    dissents: bool = False
    product: str = ""  # What it published under `produces`, if more than its recommendation.

    def __post_init__(self) -> None:
        check_text("an agent's name", self.agent, required=True)
        check_text(f"the recommendation of {self.agent!r}", self.recommendation, required=True)
        check_text(f"the product of {self.agent!r}", self.product)
        lists = ("produces", "constraints", "whys", "consequences", "actions")
        for field, kind in zip(lists, (str, str, Why, Consequence, Action), strict=True):
            force_setattr(self, field, as_tuple(field, getattr(self, field), kind))


class Quote(msgspec.Struct, frozen=True):
    """What an agent said, under a label such as a why's question or a consequence's area."""

    label: str
    text: str
    agent: str


class Statement(msgspec.Struct, frozen=True):
    """A part that no agent supplied is empty. `recommendation` is None without agreement."""

    entry_point: str
    recommendation: str | None
    supporters: tuple[str, ...]
    tension: tuple[Quote, ...]
    whys: tuple[Quote, ...]
    consequences: tuple[Quote, ...]


def compose(
    problem: str, contributions: Sequence[Contribution], claim: str | None, vulnerability: str
) -> Statement:
    """Reasons and consequences come from those who agreed. The others stand in the tension."""
    backers = [c for c in contributions if claim is None or not c.dissents]
    tension = [
        Quote("position" if claim is None else "dissent", c.recommendation, c.agent)
        for c in contributions
        if claim is None or c.dissents
    ]
    if vulnerability.strip():
        tension.append(Quote("key vulnerability", vulnerability, ""))
    tension += [Quote("constraint", t, c.agent) for c in contributions for t in c.constraints[:1]]

    consequences: dict[tuple[str, str], Quote] = {}
    for c in backers:
        for said in c.consequences:
            area = said.area.strip().lower()
            consequences.setdefault((area, said.text), Quote(area, said.text, c.agent))
    return Statement(
        entry_point=problem,
        recommendation=claim,
        supporters=() if claim is None else tuple(c.agent for c in backers),
        tension=tuple(tension),
        whys=_whys(backers),
        consequences=tuple(consequences.values()),
    )


def _whys(backers: Sequence[Contribution]) -> tuple[Quote, ...]:
    """Each agent's first why, then each one's second, and so on. An agent's own stay together."""
    chosen: list[tuple[int, Quote]] = []
    for rank in zip_longest(*(c.whys for c in backers)):
        for seat, why in enumerate(rank):
            if why is None or len(chosen) == WHYS:
                continue
            if not any(repeats(why.answer, quote.text) for _, quote in chosen):
                chosen.append((seat, Quote(why.question, why.answer, backers[seat].agent)))
    return tuple(quote for _, quote in sorted(chosen, key=lambda pair: pair[0]))
