"""A brainstorm on the page: the phase of each round, and the Cartographer's map."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dissensus import kernels
from dissensus.analysis.report.excerpt import clip
from dissensus.analysis.resonance import outputs, supplied_vectors
from dissensus.protocols.resonance.cartographer import (
    MOST_ASPECTS,
    Aspects,
    Region,
    draw,
    sentences,
)
from dissensus.protocols.resonance.vectors import embed, unit
from dissensus.sessions import Session
from dissensus.text.encoders import Encoder

WIDTH, HEIGHT = 600, 360
_MOST_TURNS = 1000
_MOST_ROUNDS = 24
_NAMED = {"explored": 6, "frontier": 3, "empty": 4}
_MOST_DRAWN = 150
_INKED = 0.3  # The share of the map that circles may cover and still find room.
_GRID = 6

Round = tuple[str, float | None, bool | None]  # Phase, LZ, and whether that was low.


class Circle(NamedTuple):
    kind: str
    label: str
    ideas: int
    mentions: int
    x: int
    y: int
    radius: float
    mark: int | None  # Its number in the key, if it is named there.


class Territory(NamedTuple):
    rounds: list[Round]
    more_rounds: int
    circles: list[Circle]
    kinds: dict[str, int]
    ideas: int
    unmapped_turns: int
    undrawn: int


def territory(session: Session, row: pa.RecordBatch, encoder: Encoder | None) -> Territory:
    columns = (row[name][0].as_py() for name in ("phases", "round_lz", "round_low"))
    rounds = list(zip(*columns, strict=True))
    spoken = outputs(session)
    turns, supplied = spoken[:_MOST_TURNS], supplied_vectors(spoken)
    texts = [turn.text or f"(an embedding from {turn.speaker or 'an agent'})" for turn in turns]
    vectors = embed(texts, encoder) if supplied is None else unit(supplied[:_MOST_TURNS])

    # The task cannot be placed among vectors that an unknown encoder made.
    parts = sentences(session.task or "")[:MOST_ASPECTS] if supplied is None else []
    aspects = Aspects(parts, embed(parts, encoder) if parts else vectors[:0])
    _, firsts, mentions = np.unique(
        kernels.symbolize(vectors), return_index=True, return_counts=True
    )
    land = draw([texts[n] for n in firsts], vectors[firsts], mentions.tolist(), aspects)
    return charted(rounds, land.regions, len(spoken) - len(turns))


def charted(rounds: list[Round], regions: Sequence[Region], unmapped_turns: int = 0) -> Territory:
    gaps = [region for region in regions if region.kind == "empty"]
    drawn = [region for region in regions if region.kind != "empty"][: _MOST_DRAWN - len(gaps)]
    return Territory(
        rounds=rounds[:_MOST_ROUNDS],
        more_rounds=max(0, len(rounds) - _MOST_ROUNDS),
        circles=_laid_out(drawn + gaps),
        kinds={kind: sum(region.kind == kind for region in regions) for kind in _NAMED},
        ideas=sum(len(region.ideas) for region in regions),
        unmapped_turns=unmapped_turns,
        undrawn=len(regions) - len(drawn) - len(gaps),
    )


def _laid_out(regions: list[Region]) -> list[Circle]:
    """Area follows mentions. In turn, each takes the free spot nearest to where it belongs."""
    weights = np.array([region.mentions or 2 for region in regions])
    radii = np.sqrt(weights * min(150, _INKED * WIDTH * HEIGHT / np.pi / weights.sum()))
    x, y = (axis.ravel().astype(np.float32) for axis in np.mgrid[0:WIDTH:_GRID, 0:HEIGHT:_GRID])
    room = np.minimum.reduce([x, y, WIDTH - x, HEIGHT - y])

    def distances(to_x: float, to_y: float) -> NDArray[np.float32]:  # np.hypot is much slower.
        return np.asarray(np.sqrt((x - to_x) ** 2 + (y - to_y) ** 2))

    places, circles, marks = dict(_NAMED), [], 0
    for region, size in zip(regions, radii.tolist(), strict=True):
        places[region.kind] -= 1
        named = places[region.kind] >= 0
        marks += named
        radius = max(size, 10 if named else 4)
        away = distances((0.1 + 0.8 * region.x) * WIDTH, (0.1 + 0.8 * region.y) * HEIGHT)
        at = np.argmin(away + 1e4 * np.maximum(0, radius + 3 - room))
        room = np.minimum(room, distances(x[at], y[at]) - radius)
        label = clip(" ".join(region.label.split()), 140)
        facts = region.kind, label, len(region.ideas), region.mentions
        circles.append(Circle(*facts, int(x[at]), int(y[at]), radius, marks if named else None))
    return circles
