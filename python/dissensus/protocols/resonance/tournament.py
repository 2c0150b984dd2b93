"""Crystallize: a knockout among the best Idea Cards, one tier a round."""

from collections import Counter

from dissensus.protocols.resonance.ideas import Entry, Ideas
from dissensus.protocols.resonance.roles import AGENTS

PLACES = 8  # Three rounds bring them down to one.
MAJORITY = len(AGENTS) // 2 + 1


class Tournament:
    def __init__(self, ideas: Ideas) -> None:
        self._ideas = ideas
        self._left: set[int] = set()
        self._preferences: dict[str, set[int]] = {}
        self.matches: list[tuple[int, int]] = []
        self.builds = 0
        self.dreamers: set[str] = set()  # Who has asked a question in this round.
        self.accepted: Entry | None = None

    def field(self) -> list[Entry]:
        """The ideas that are still in, best first."""
        return [entry for entry in self._ideas.entrants() if entry.number in self._left]

    def admit(self) -> None:
        self._left = {entry.number for entry in self._ideas.entrants()[:PLACES]}

    def pair(self) -> None:
        """The best meets the worst, and so on inwards. Of an odd number, the best sits out."""
        numbers = [entry.number for entry in self.field()]
        playing = numbers[len(numbers) % 2 :]
        self.matches = [(playing[n], playing[-1 - n]) for n in range(len(playing) // 2)]
        self._preferences, self.builds, self.dreamers = {}, 0, set()

    def side(self, role: str) -> tuple[int, int] | None:
        """Which idea an agent argues for, and which against. Sides change at every exchange."""
        if not self.matches:
            return None
        seat = AGENTS.index(role)
        one, other = self.matches[seat // 2 % len(self.matches)]
        return (other, one) if (seat + self.builds) % 2 else (one, other)

    def build(self, preferences: dict[str, set[int]]) -> bool:
        """Close a Build exchange, and say if the matches are decided. A tie earns a third."""
        self._preferences |= preferences
        self.builds += 1
        votes = Counter(number for liked in self._preferences.values() for number in liked)
        tied = any(votes[one] == votes[other] for one, other in self.matches)
        if self.builds < 2 + tied:
            return False
        self._left -= {one if votes[other] > votes[one] else other for one, other in self.matches}
        return True

    def vote(self, votes: list[str | None]) -> None:
        """It takes a majority of the seats to accept or reject. Anything else is to modify."""
        leader = self.field()[0]
        if votes.count("accept") >= MAJORITY:
            self.accepted = leader
        elif votes.count("reject") >= MAJORITY:
            leader.status = "rejected"
