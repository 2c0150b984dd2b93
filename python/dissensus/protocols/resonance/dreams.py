"""Cross-domain questions, the exchanges that they are owed, and the two signals of joy."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from dissensus.protocols.resonance.cartographer import sentences
from dissensus.protocols.resonance.roles import AGENTS
from dissensus.protocols.resonance.vectors import Vectors, distance

EXCHANGES = 2
_CHANCES = 4  # An agent that will not engage must not make every later prompt longer.


@dataclass
class Question:
    number: int
    text: str
    asker: str
    vector: Vectors
    engaged: Counter[str] = field(default_factory=Counter)
    chances: int = _CHANCES

    def owing(self) -> list[str]:
        return [role for role in AGENTS if role != self.asker and self.engaged[role] < EXCHANGES]


class Questions:
    def __init__(self) -> None:
        self.asked: list[Question] = []

    def ask(self, text: str, asker: str, vector: Vectors) -> tuple[Question, float]:
        """The question, and its surprise: the distance from the nearest earlier one."""
        surprise = distance(vector, [question.vector for question in self.asked])
        self.asked.append(Question(len(self.asked), text, asker, vector))
        return self.asked[-1], surprise

    def owed_by(self, role: str) -> list[Question]:
        return [q for q in self.asked if q.chances and role in q.owing()]

    def close_exchange(self, engaged: set[tuple[str, int]]) -> list[str]:
        """Count who engaged with which question. Returns those who let one lapse."""
        lapsed = []
        for question in self.asked:
            if question.chances:
                question.engaged.update(r for r, n in engaged if n == question.number)
                question.chances -= 1
                lapsed += [] if question.chances else question.owing()
        return list(dict.fromkeys(lapsed))


def is_substantive(answer: str) -> bool:
    """A one-sentence dismissal does not count, and nor do two curt ones."""
    return len(sentences(answer)) > 1 and len(answer.strip().encode()) >= 60


def aim(fits: Vectors, target: int) -> float:
    """The share of the other ideas that an attack fits less well than its target."""
    return float(np.sum(fits < fits[target]) / (len(fits) - 1)) if len(fits) > 1 else 1.0
