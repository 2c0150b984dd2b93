"""What each witness has done, what that allows them, and which tasks wait for one."""

from bisect import bisect_right, insort
from enum import StrEnum
from typing import TypeAlias

import msgspec
import numpy as np

from dissensus.kernels import cosine_matrix
from dissensus.protocols.names import identity
from dissensus.protocols.synthesis.config import Frozen
from dissensus.protocols.synthesis.positions import Position

DAY = 86_400
MEMORY = 90 * DAY
ALONE_FROM, PANEL_FROM = 0.4, 0.2
DAILY_REVIEWS = 10
TOPIC_SHARE = 0.4
TOPIC_REVIEWS = 10  # Whoever reviews a topic first has all of it, so a share needs this many.
STEPS_KEPT, STEPS_NEEDED, ONE_WAY = 20, 5, 0.5

Times: TypeAlias = dict[str, list[float]]


class Docketed(Frozen, frozen=True, omit_defaults=True, tag="docketed"):
    """A task is with its agents until `deadline`, has waited `since` a time, or else has ended."""

    deadline: float | None = None
    since: float | None = None


class Reviewed(Frozen, frozen=True, tag="reviewed"):
    witness: str
    time: float
    topic: str | None
    step: Position | None


class Overturned(Frozen, frozen=True, tag="overturned"):
    witness: str
    time: float


class Seat(StrEnum):
    ALONE = "alone"
    PANEL = "panel"
    NONE = "none"


class Standing(Frozen, frozen=True):
    """A witness's last 90 days."""

    name: str
    seat: Seat
    why: str | None  # Why they may not decide alone.
    reputation: float
    resolutions: int
    overturns: int
    today: int  # Reviews in the last 24 hours.
    crowded_topics: tuple[str, ...]


class Witnesses(msgspec.Struct):
    """The sum of the records above. Every list of times is in order."""

    running: dict[str, float] = {}
    waiting: dict[str, float] = {}
    reviews: Times = {}
    overturns: Times = {}
    topics: dict[str, Times] = {}
    steps: dict[str, list[Position]] = {}
    # Above, witnesses and topics go by their `identity`. This is how each was first written.
    spellings: dict[str, str] = {}
    topic_spellings: dict[str, str] = {}

    def apply(self, task: str, record: Docketed | Reviewed | Overturned) -> None:
        match record:
            case Docketed(deadline, since):
                for tasks, moment in ((self.running, deadline), (self.waiting, since)):
                    if moment is None:
                        tasks.pop(task, None)
                    else:
                        tasks[task] = moment
            case Overturned(witness, time):
                _note(self.overturns, witness, time)
            case Reviewed(witness, time, topic, step):
                _note(self.reviews, witness, time)
                self.spellings.setdefault(identity(witness), witness)
                if topic:
                    self.topic_spellings.setdefault(identity(topic), topic)
                    _note(self.topics.setdefault(identity(topic), {}), witness, time)
                if step and step.vector.any():
                    steps = self.steps.setdefault(identity(witness), [])
                    steps[:] = [*steps, Position(step.data)][-STEPS_KEPT:]

    def standing(self, name: str, now: float, topic: str | None = None) -> Standing:
        """What `name` may do now, with a task on `topic`."""
        who, since = identity(name), now - MEMORY
        resolutions = _count(self.reviews, who, since)
        overturns = _count(self.overturns, who, since)
        today = _count(self.reviews, who, now - DAY)
        reputation = 1.0  # With no record, a witness may decide alone.
        if resolutions or overturns:
            reputation = max(0, resolutions - overturns) / max(1, resolutions)
        topics = self.topics if topic is None else [identity(topic)]
        crowded = tuple(
            self.topic_spellings.get(t, t) for t in topics if self._crowds(who, t, since)
        )

        seat, why = Seat.ALONE, None
        if reputation < PANEL_FROM:
            seat, why = Seat.NONE, f"their reputation is {reputation:.2f}, below {PANEL_FROM}"
        elif today >= DAILY_REVIEWS:
            seat, why = Seat.NONE, f"they have done {today} reviews in 24 hours, which is the limit"
        elif reputation < ALONE_FROM:
            seat, why = Seat.PANEL, f"their reputation is {reputation:.2f}, below {ALONE_FROM}"
        elif topic and crowded:
            seat, why = Seat.PANEL, f"they did over {TOPIC_SHARE:.0%} of this topic's reviews"
        name = self.spellings.get(who, name)
        return Standing(name, seat, why, reputation, resolutions, overturns, today, crowded)

    def lean(self, name: str) -> float | None:
        """The mean cosine among a witness's latest steps, or None if there are too few."""
        steps = self.steps.get(identity(name), [])
        rows = np.array([step.vector for step in steps if len(step.data) == len(steps[-1].data)])
        if len(rows) < STEPS_NEEDED:
            return None
        return float(cosine_matrix(rows, rows)[np.triu_indices(len(rows), 1)].mean())

    def _crowds(self, who: str, topic: str, since: float) -> bool:
        reviews = self.topics.get(topic, {})
        total = sum(_count(reviews, witness, since) for witness in reviews)
        return total >= TOPIC_REVIEWS and _count(reviews, who, since) > TOPIC_SHARE * total


def _note(times: Times, witness: str, time: float) -> None:
    known = times.setdefault(identity(witness), [])
    del known[: bisect_right(known, time - MEMORY)]
    insort(known, time)


def _count(times: Times, who: str, since: float) -> int:
    known = times.get(who, [])
    return len(known) - bisect_right(known, since)
