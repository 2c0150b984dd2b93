"""The Meta-Claustrum: keeps three groups different from each other."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np
from msgspec.structs import replace

from dissensus import kernels
from dissensus.protocols.resonance import roles
from dissensus.protocols.resonance.group import Group
from dissensus.protocols.resonance.ideas import Entry
from dissensus.protocols.resonance.messages import Item, Reply, Request
from dissensus.protocols.resonance.minutes import check_moves, check_numbers
from dissensus.protocols.resonance.results import Review, Route
from dissensus.protocols.resonance.vectors import distance, distances, has_words

ISOLATION = 5  # Rounds between reviews.
TOP = 3


class MetaClaustrum:
    def __init__(self, groups: Sequence[Group]) -> None:
        self._groups = {group.number: group for group in groups}
        self._same = 1 - groups[0].setup.similarity
        self._problem = groups[0].setup.problem
        self._round = ISOLATION
        self._pending: Review | None = None
        self.reviews: list[Review] = []

    def holds(self, group: Group) -> bool:
        """A group that is ahead waits, so that a review does not depend on who was quicker."""
        return group.claustrum.round > self._round

    def review_if_due(self) -> None:
        playing = [group for group in self._groups.values() if group.stage != "ended"]
        if self._pending or not playing or not all(map(self.holds, playing)):
            return
        tops = {n: group.ideas.ranked()[:TOP] for n, group in self._groups.items()}
        tops = {number: top for number, top in tops.items() if top}
        targets = [g for g in playing if g.claustrum.phase not in ("crystallize", "ended")]
        if len(tops) < 2 or not targets:
            self._round += ISOLATION
            return
        centres = [np.mean([entry.vector for entry in top], axis=0) for top in tops.values()]
        seizure = len(tops) == len(self._groups) and self._converged(tops)
        self._pending = Review(
            round=self._round,
            diversity=float(kernels.disagreement(*centres)),
            seizure=seizure,
            routes=tuple(self._disruptor(targets) if seizure else self._routes(tops, targets)),
        )
        if not self._pending.routes:
            self._finish(self._pending, set())

    def request(self) -> Request | None:
        if self._pending is None:
            return None
        sees = [
            Item("top idea", entry.text, speaker=f"group {number}")
            for number, group in self._groups.items()
            for entry in group.ideas.ranked()[:TOP]
        ]
        sees += [
            Item("route", route.text, number, f"group {route.source} to group {route.target}")
            for number, route in enumerate(self._pending.routes)
        ]
        return Request(
            id=f"0.{self._round}.review.meta_falsifier",
            group=0,
            round=self._round,
            phase="resonance",
            stage="review",
            role="meta_falsifier",
            problem=self._problem,
            mandate=roles.META_FALSIFY,
            sees=tuple(sees),
            moves=("text", "vetoes"),
        )

    def checked(self, reply: Reply, request: Request) -> Reply:
        check_moves(reply, request)
        check_numbers("route", reply.vetoes, (i.number for i in request.sees if i.kind == "route"))
        return reply

    def take(self, reply: Reply, request: Request) -> None:
        """A route that the Falsifier has not looked at is not sent."""
        assert self._pending is not None
        routes = range(len(self._pending.routes))
        looked = has_words(reply.text) or reply.vetoes
        self._finish(self._pending, set(routes) - set(reply.vetoes) if looked else set())

    def _finish(self, review: Review, passed: set[int]) -> None:
        routes = [replace(route, sent=n in passed) for n, route in enumerate(review.routes)]
        for route in routes:
            if route.sent:
                vector = self._groups[route.source].ideas.entries[route.idea].vector
                source = None if route.disruptor else f"group {route.source}"
                self._groups[route.target].receive(route.text, vector, source)
        self.reviews.append(replace(review, routes=tuple(routes)))
        self._pending, self._round = None, self._round + ISOLATION

    def _converged(self, tops: dict[int, list[Entry]]) -> bool:
        """Every group ranks the same idea first, or has just said mostly what the others said."""
        latest = [
            [group.claustrum.leaders[symbol] for symbol in group.claustrum.readings[-1].symbols]
            for group in self._groups.values()
        ]
        firsts = [[top[0].vector] for top in tops.values()]
        return any(
            all(
                2 * np.sum(distances(ours, theirs) < self._same) > len(ours)
                for ours, theirs in permutations(positions, 2)
            )
            for positions in (firsts, latest)
        )

    def _routes(self, tops: dict[int, list[Entry]], targets: list[Group]) -> list[Route]:
        """No idea goes to two groups, since that would make them alike."""
        offers = [(number, entry) for number, top in tops.items() for entry in top]
        routes = []
        for target in targets:
            if found := self._strangest(offers, target):
                source, entry = found
                offers = [o for o in offers if distance(o[1].vector, [entry.vector]) >= self._same]
                routes.append(_route(source, entry, target, disruptor=False))
        return routes

    def _disruptor(self, targets: list[Group]) -> list[Route]:
        """The top ideas are the attractor, so any living idea may serve. Targets take turns."""
        offers = [(n, entry) for n, group in self._groups.items() for entry in group.ideas.ranked()]
        turn = len(self.reviews) % len(targets)
        for target in targets[turn:] + targets[:turn]:
            if found := self._strangest(offers, target):
                return [_route(*found, target, disruptor=True)]
        return []

    def _strangest(
        self, offers: list[tuple[int, Entry]], target: Group
    ) -> tuple[int, Entry] | None:
        """The offer that lies furthest from all that the target has said, if any is new to it."""
        gaps = distances([entry.vector for _, entry in offers], target.claustrum.leaders)
        return offers[gaps.argmax()] if gaps.max(initial=0) > self._same else None


def _route(source: int, entry: Entry, target: Group, *, disruptor: bool) -> Route:
    return Route(
        source=source, idea=entry.number, target=target.number, text=entry.text, disruptor=disruptor
    )
