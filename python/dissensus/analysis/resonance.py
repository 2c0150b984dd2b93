"""The columns of `evaluate --protocol resonance`. Numba loads only once they are computed."""

from collections.abc import Sequence
from itertools import accumulate, groupby
from operator import attrgetter

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dissensus import kernels
from dissensus.errors import InputError
from dissensus.sessions import Session, Turn

FIELDS = [
    pa.field("scattered", pa.bool_()),
    pa.field("scatter_round", pa.int32()),
    pa.field("resonance_share", pa.float64()),
    pa.field("phases", pa.list_(pa.string())),
    pa.field("round_lz", pa.list_(pa.float64())),
    pa.field("round_low", pa.list_(pa.bool_())),
]
_round = attrgetter("round")


def outputs(session: Session) -> list[Turn]:
    """The messages that have a round and say something, round by round."""
    spoken = [
        turn
        for turn in session.turns
        if turn.round is not None
        and turn.kind == "message"
        and (turn.embedding is not None or any(map(str.isalnum, turn.text or "")))
    ]
    return sorted(spoken, key=_round)


def supplied_vectors(turns: list[Turn]) -> NDArray[np.float64] | None:
    """The turns' own embeddings, or None if their text is to be encoded."""
    sizes = {len(turn.embedding or ()) for turn in turns}
    if len(sizes) == 1 and sizes != {0}:
        vectors = np.array([turn.embedding for turn in turns], np.float64)
        if not (np.isfinite(vectors).all() and vectors.any(axis=1).all()):
            raise InputError("an embedding is zero or not finite")
        return vectors
    if any(turn.text is None for turn in turns):
        raise InputError("turns with rounds must all have text, or all embeddings of one size")
    return None


def resonance_columns(
    sessions: Sequence[Session], *, threads: int | None = None
) -> tuple[dict[str, pa.Array], dict[int, str]]:
    """A column for each of FIELDS, null where a session has no rounds; and the problems found."""
    spoken, symbols, problems = {}, {}, {}
    for index, session in enumerate(sessions):
        if turns := outputs(session):
            try:
                if (vectors := supplied_vectors(turns)) is not None:
                    symbols[index] = kernels.symbolize(vectors, threads=threads)
                spoken[index] = turns
            except InputError as error:
                problems[index] = str(error)
    if not spoken:
        return {field.name: pa.nulls(len(sessions), field.type) for field in FIELDS}, problems

    if written := [index for index in spoken if index not in symbols]:
        starts = list(accumulate((len(spoken[index]) for index in written), initial=0))
        hashed = kernels.encode([t.text or "" for n in written for t in spoken[n]], threads=threads)
        found = kernels.symbolize(hashed, offsets=starts, threads=threads)
        symbols.update(zip(written, np.split(found, starts[1:-1]), strict=True))
    sizes = [[len(list(said)) for _, said in groupby(turns, _round)] for turns in spoken.values()]
    columns = _columns(np.concatenate([symbols[index] for index in spoken]), sizes)
    places = {index: place for place, index in enumerate(spoken)}
    rows = pa.array(map(places.get, range(len(sessions))), pa.int32())
    return {f.name: column.take(rows) for f, column in zip(FIELDS, columns, strict=True)}, problems


def _columns(symbols: NDArray[np.int32], sizes: list[list[int]]) -> list[pa.Array]:
    """`sizes` are the outputs in each round of each session."""
    from dissensus.protocols.resonance import rules
    from dissensus.protocols.resonance.batch import replay_recorded

    course = replay_recorded(
        symbols,
        np.cumsum([0, *(size for session in sizes for size in session)]),
        np.cumsum([0, *map(len, sizes)]),
    )
    starts, first = course.starts[:-1], course.scatter_rounds
    too_short = np.diff(course.starts) < rules.USUAL  # No such session could be scattered.
    resonant = np.add.reduceat(course.phases == rules.RESONANCE, starts, dtype=int)
    free = np.add.reduceat(course.phases < rules.CRYSTALLIZE, starts, dtype=int)
    unmeasured, offsets = np.isnan(course.lz), pa.array(course.starts, pa.int32())
    return [
        pa.array(first > 0, mask=too_short),
        pa.array(first, pa.int32(), mask=first == 0),
        pa.array(resonant / free),
        pa.ListArray.from_arrays(offsets, pa.array(rules.PHASES).take(course.phases)),
        pa.ListArray.from_arrays(offsets, pa.array(course.lz, mask=unmeasured)),
        pa.ListArray.from_arrays(offsets, pa.array(course.low, mask=unmeasured)),
    ]
