"""A group's ideas: their cards and scores, the graveyard, and the bifurcation pairs."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from dissensus import kernels
from dissensus.protocols.resonance import results
from dissensus.protocols.resonance.cartographer import Aspects, Map, draw, regions_of, threads
from dissensus.protocols.resonance.messages import Card, Fork, Ruling
from dissensus.protocols.resonance.vectors import Vectors

CARD_FIELDS = ("mechanism", "basis", "cost", "falsifier", "first_experiment", "lineage")
PAIR_ROUNDS = 6
_PHRASES_PER_UNIT = 32  # Of K. Were it 1, the shortest remark would outrank any real idea.


@dataclass
class Entry:
    number: int
    text: str
    vector: Vectors
    author: str | None
    round: int
    builds_on: tuple[int, ...] = ()
    question: str | None = None
    voices: set[str] = field(default_factory=set)
    mentions: int = 0
    status: results.Status = "alive"
    card: Card | None = None
    statement: str | None = None
    attacked: bool = False
    survived: int = 0
    cause_of_death: str = ""
    salvage: str | None = None
    aspects: int = 0
    length: float = 0

    def description(self) -> str:
        parts = [f"{name}: {getattr(self.card, name)}" for name in CARD_FIELDS if self.card]
        return " | ".join([self.text, *parts])


@dataclass
class Bifurcation:
    number: int
    round: int
    fork: Fork
    status: Literal["open", "holds", "fails", "retired"] = "open"
    evidence: str | None = None


class Ideas:
    """An idea's number is its symbol, so one that is said again is the same idea."""

    def __init__(self, group: int, aspects: Aspects) -> None:
        self._group, self.aspects = group, aspects
        self.entries: list[Entry] = []
        self.pairs: list[Bifurcation] = []
        self._regions: list[int] = []

    def add(self, entry: Entry) -> Entry:
        if entry.number == len(self.entries):
            sparks = (self.entries[parent].question for parent in entry.builds_on)
            entry.question = entry.question or next(filter(None, sparks), None)
            self.entries.append(entry)
            self._weigh(entry)
        return self.entries[entry.number]

    def give_card(self, number: int, card: Card) -> None:
        self.entries[number].card = card
        self._weigh(self.entries[number])

    def regions(self) -> list[int]:
        if len(self._regions) < len(self.entries):
            self._regions = regions_of(np.array([e.vector for e in self.entries])).tolist()
        return self._regions

    def threads(self) -> list[Entry]:
        """The most voiced idea of each region."""
        mentions = [entry.mentions for entry in self.entries]
        return [self.entries[ideas[0]] for ideas in threads(self.regions(), mentions)]

    def score(self, entry: Entry) -> results.Score:
        regions = self.regions()
        linked = {regions[n] for n in entry.builds_on} - {regions[entry.number]}
        c, f, k = entry.aspects, entry.survived, entry.length
        x = len(linked) + (entry.question is not None)
        return results.Score(c, x, f, k, (1 + c) * (1 + x) * (1 + f) / (1 + k))

    def ranked(self, *statuses: results.Status) -> list[Entry]:
        """Those with cards first, then by score; the earlier on a tie."""
        chosen = [e for e in self.entries if e.status in (statuses or ("alive",))]
        return sorted(chosen, key=lambda e: (e.card is None, -self.score(e).value))

    def entrants(self) -> list[Entry]:
        carded = [entry for entry in self.entries if entry.card and entry.status == "alive"]
        return sorted(carded, key=lambda entry: -self.score(entry).value)

    def kill(self, number: int, cause: str) -> None:
        """Both sides of an open pair survive, whatever is said against them."""
        entry = self.entries[number]
        if entry.status != "dead" and not self.is_paired(number):
            entry.status, entry.cause_of_death = "dead", cause

    def graves(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.status == "dead"]

    def unsalvaged(self) -> list[Entry]:
        return [entry for entry in self.graves() if entry.salvage is None]

    def archive(self) -> None:
        for entry in self.entries:
            if entry.status == "alive":
                entry.status = "archived"

    def open_pairs(self) -> list[Bifurcation]:
        return [pair for pair in self.pairs if pair.status == "open"]

    def due_pairs(self, round: int) -> list[Bifurcation]:
        return [pair for pair in self.open_pairs() if round >= pair.round + PAIR_ROUNDS]

    def is_paired(self, number: int) -> bool:
        return any(number in (p.fork.if_true, p.fork.if_false) for p in self.open_pairs())

    def bifurcate(self, fork: Fork, round: int) -> None:
        sides = {fork.if_true, fork.if_false}
        if any(sides == {p.fork.if_true, p.fork.if_false} for p in self.open_pairs()):
            return
        for side in sides:
            if self.entries[side].status == "dead":
                self.entries[side].status = "alive"
        self.pairs.append(Bifurcation(len(self.pairs), round, fork))

    def rule(self, rulings: list[Ruling]) -> None:
        """A round's rulings. Those that contradict each other settle nothing."""
        for ruling in rulings:
            pair = self.pairs[ruling.pair]
            disputed = any(r.pair == ruling.pair and r.holds != ruling.holds for r in rulings)
            if pair.status == "open" and not disputed:
                pair.status, pair.evidence = "holds" if ruling.holds else "fails", ruling.evidence
                self.kill(
                    pair.fork.if_false if ruling.holds else pair.fork.if_true, ruling.evidence
                )

    def map(self) -> Map:
        return draw(
            [entry.text for entry in self.entries],
            np.array([entry.vector for entry in self.entries]),
            [entry.mentions for entry in self.entries],
            self.aspects,
        )

    def view(self, entry: Entry) -> results.Idea:
        return results.Idea(
            group=self._group,
            number=entry.number,
            text=entry.text,
            author=entry.author,
            round=entry.round,
            status=entry.status,
            score=self.score(entry),
            card=entry.card,
            builds_on=entry.builds_on,
            dreamer_origin=entry.question,
            statement=entry.statement,
        )

    def _weigh(self, entry: Entry) -> None:
        said = " ".join([entry.text, *(getattr(entry.card, n) for n in CARD_FIELDS if entry.card)])
        entry.aspects = int(self.aspects.covered(said, entry.vector).sum())
        core = f"{entry.text} {entry.card.mechanism if entry.card else ''}"
        entry.length = kernels.lz76(core.casefold(), threads=1) / _PHRASES_PER_UNIT
