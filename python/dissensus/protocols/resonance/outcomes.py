"""Drawing up the result of a group that has ended, and of three together."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import cast

from dissensus.protocols.resonance.cartographer import Map
from dissensus.protocols.resonance.group import Group
from dissensus.protocols.resonance.ideas import Ideas
from dissensus.protocols.resonance.results import (
    BlindSpot,
    Ending,
    Grave,
    GroupResult,
    Pair,
    Result,
    Review,
    Shipment,
)
from dissensus.protocols.resonance.roles import AGENTS
from dissensus.protocols.resonance.tournament import PLACES
from dissensus.protocols.resonance.vectors import distance

_BEST_FIRST = ("accepted", "stability", "diminishing_returns", "undecided", "out_of_rounds")
_SHARED_TRAINING = (
    "Agents that share training data share its gaps. Only an experiment or a person can find those."
)


def group_result(group: Group) -> GroupResult:
    ideas, readings, ending = group.ideas, group.claustrum.readings, cast(Ending, group.ending)
    if not ideas.entries:
        ending = "no_output"
    ranking = ideas.entrants()[:PLACES]
    winners = ranking[:1] if ending in ("stability", "diminishing_returns") else []
    if accepted := group.tournament.accepted:
        winners = [accepted]
    ships = not winners and ending not in ("no_output", "joy_collapse", "split")
    # Silence leaves no reading, but it is a round all the same.
    open_rounds = group.claustrum.round - 1 - sum(r.phase == "crystallize" for r in readings)
    territory = ideas.map()
    unattacked = [BlindSpot("unattacked", entry.text) for entry in winners if not entry.attacked]
    return GroupResult(
        group=group.number,
        ending=ending,
        winners=tuple(map(ideas.view, winners)),
        ship=_shipment(group) if ships else None,
        ranking=tuple(map(ideas.view, ranking)),
        pairs=tuple(_pairs(ideas)),
        graveyard=tuple(Grave(ideas.view(e), e.cause_of_death, e.salvage) for e in ideas.graves()),
        blind_spots=(*unattacked, *_blind_spots(group, territory)),
        map=territory,
        carried_forward=tuple(group.minutes.carried) or None,
        breaches=tuple(group.minutes.breaches),
        readings=tuple(readings),
        resonance_share=sum(r.phase == "resonance" for r in readings) / open_rounds,
        too_tight=group.claustrum.too_tight,
    )


def combined(problem: str, groups: Sequence[GroupResult], reviews: Sequence[Review]) -> Result:
    def standing(group: GroupResult) -> tuple[bool, int, float]:
        lead = group.winners[0] if group.winners else group.ship and group.ship.mainline
        order = _BEST_FIRST.index(group.ending) if lead else len(_BEST_FIRST)
        return not group.winners, order, -lead.score.value if lead else 0

    ranked = sorted((group for group in groups if group.ending != "split"), key=standing)
    # An aspect or a role is missing only if it is missing from every group.
    counts = Counter(spot for group in groups for spot in dict.fromkeys(group.blind_spots))
    spots = [s for s, n in counts.items() if n == len(groups) or s.kind not in ("aspect", "absent")]
    return Result(
        problem=problem,
        ending=ranked[0].ending,
        winners=tuple(winner for group in ranked for winner in group.winners),
        ship=ranked[0].ship,
        pairs=tuple(pair for group in groups for pair in group.pairs),
        blind_spots=tuple(spots),
        map=ranked[0].map,
        groups=tuple(groups),
        reviews=tuple(reviews),
    )


def _shipment(group: Group) -> Shipment:
    """The hedge is the runner-up least likely to fail for the mainline's reasons."""
    ideas = group.ideas
    alive = ideas.ranked()
    mainline = next(iter(group.tournament.field() or alive), None)
    hedge = None
    if mainline:
        forks = [{p.fork.if_true, p.fork.if_false} for p in ideas.open_pairs()]
        hedge = max(
            (entry for entry in alive if entry is not mainline),
            key=lambda e: (
                {e.number, mainline.number} in forks,
                e.card is not None,
                ideas.score(e).value * distance(e.vector, [mainline.vector]),
            ),
            default=None,
        )
    passed_over = [entry for entry in alive if entry is not mainline and entry is not hedge]
    discarded = next(iter(ideas.ranked("dead", "rejected", "archived") or passed_over), None)
    return Shipment(*(ideas.view(e) if e else None for e in (mainline, hedge, discarded)))


def _pairs(ideas: Ideas) -> Iterator[Pair]:
    for pair in ideas.pairs:
        yield Pair(
            number=pair.number,
            round=pair.round,
            assumption=pair.fork.assumption,
            if_true=ideas.view(ideas.entries[pair.fork.if_true]),
            if_false=ideas.view(ideas.entries[pair.fork.if_false]),
            status=pair.status,
            evidence=pair.evidence,
        )


def _blind_spots(group: Group, territory: Map) -> Iterator[BlindSpot]:
    yield from (BlindSpot("aspect", r.label) for r in territory.regions if r.kind == "empty")
    ignored = (q.text for q in group.minutes.questions.asked if not q.engaged)
    yield from (BlindSpot("question", text) for text in dict.fromkeys(ignored))
    untested = (p for p in group.ideas.pairs if p.status in ("open", "retired"))
    yield from (BlindSpot("assumption", pair.fork.assumption) for pair in untested)
    voices = {voice for entry in group.ideas.entries for voice in entry.voices}
    yield from (BlindSpot("absent", role) for role in AGENTS if role not in voices)
    yield BlindSpot("shared_training", _SHARED_TRAINING)
