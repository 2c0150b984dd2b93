"""Gives a run's turns their symbols from a codebook, and finds the ideas that sessions share."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dissensus.analysis.evaluate import Batch
from dissensus.analysis.rows import Settings
from dissensus.errors import InputError
from dissensus.kernels import encode
from dissensus.kernels.arrays import Floats
from dissensus.kernels.codebook import Codebook
from dissensus.monitor.profiles import SUPPLIED, Profile, checked_profile
from dissensus.sessions import Turn
from dissensus.text.encoders import encode_with, encoder_name

_EXAMPLE_LENGTH = 300


@dataclass(frozen=True)
class Idea:
    symbol: int
    sessions: int
    example: str


class Ideas:
    """One run's use of a codebook file, which it creates if there is none."""

    def __init__(self, path: str, settings: Settings) -> None:
        self._path, self._settings = Path(path), settings
        if not self._path.parent.is_dir():
            raise InputError(f"{path} cannot be written: there is no folder {self._path.parent}")
        self._stamp = self._current_stamp()
        self._codebook = Codebook.load(path) if self._stamp else None
        self.known_before = len(self._codebook or ())
        self._sessions = np.zeros(self.known_before, np.int64)
        self._examples: dict[int, str] = {}

    def __len__(self) -> int:
        return len(self._sessions)

    def follow(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        """The batches with the codebook's symbols. It is saved when they end, and so before
        the results that use its symbols appear.
        """
        for batch in batches:
            column = batch.rows.schema.get_field_index("symbols")
            batch.rows = batch.rows.set_column(column, "symbols", self._symbols(batch))
            yield batch
        if self._codebook is not None and len(self) > self.known_before:
            if self._current_stamp() != self._stamp:
                raise InputError(f"another run changed {self._path} during this one; run it again")
            self._codebook.save(self._path)

    def recurring(self, most: int) -> tuple[int, list[Idea]]:
        """How many ideas came up in two or more sessions, and the most widespread of them."""
        shared = np.flatnonzero(self._sessions > 1)
        top = shared[np.argsort(-self._sessions[shared], kind="stable")[:most]].tolist()
        return len(shared), [Idea(s, int(self._sessions[s]), self._examples[s]) for s in top]

    def _symbols(self, batch: Batch) -> pa.Array:
        judged = batch.rows["symbols"].is_valid().to_numpy(zero_copy_only=False)
        sessions = [s.turns if ok else [] for s, ok in zip(batch.sessions, judged, strict=True)]
        turns = [turn for session in sessions for turn in session]
        lengths = list(map(len, sessions))
        hashed = encode([turn.text or "" for turn in turns], threads=self._settings.threads)
        has_content = (hashed != encode([""])).any(axis=1)
        has_content |= np.array([turn.embedding is not None for turn in turns], bool)
        places = np.flatnonzero(has_content & np.array([t.kind != "prompt" for t in turns], bool))
        symbols = np.full(len(turns), -1, np.int32)
        if places.size:
            owners = np.repeat(np.arange(len(sessions)), lengths)[places]
            stated = [turns[place] for place in places]
            sources = batch.rows["source"].take(owners)
            symbols[places] = self._assign(stated, hashed[places], sources)
            self._count(symbols[places], owners, stated)
        offsets = pa.array(np.cumsum([0, *lengths]), pa.int32())
        return pa.ListArray.from_arrays(offsets, pa.array(symbols), mask=pa.array(~judged))

    def _assign(self, turns: list[Turn], hashed: Floats, sources: pa.Array) -> NDArray[np.int32]:
        settings, first = self._settings, turns[0].embedding
        for index, turn in enumerate(turns):
            if len(turn.embedding or ()) != len(first or ()):
                raise InputError(
                    f"a codebook holds one kind of vector, but {sources[0]} has a turn with "
                    f"{_kind(turns[0])} and {sources[index]} one with {_kind(turn)}"
                )
        vectors = hashed
        if first is not None:
            vectors = np.array([turn.embedding for turn in turns], np.float64)
        elif settings.encoder is not None:
            texts = [turn.text or "" for turn in turns]
            vectors = encode_with(settings.encoder, texts).astype(np.float32)

        name = encoder_name(settings.encoder) if first is None else SUPPLIED
        if self._codebook is None:
            profile = checked_profile(settings.profile, settings.encoder)
            similarity = (profile or Profile.default(settings.encoder)).similarity
            self._codebook = Codebook(vectors.shape[1], similarity, encoder=name)
        held = self._codebook.encoder or SUPPLIED, self._codebook.dim
        if held != (name, vectors.shape[1]):
            raise InputError(
                f"{self._path} was made for the encoder {held[0]!r} ({held[1]} dimensions), but "
                f"{sources[0]} needs {name!r} ({vectors.shape[1]}): use another codebook"
            )
        return self._codebook.assign(vectors, threads=settings.threads)

    def _count(
        self, symbols: NDArray[np.int32], owners: NDArray[np.intp], turns: list[Turn]
    ) -> None:
        self._sessions = np.pad(self._sessions, (0, len(self._codebook or ()) - len(self)))
        firsts = np.unique(owners << 32 | symbols, return_index=True)[1]
        firsts = firsts[symbols[firsts] >= 0]
        np.add.at(self._sessions, symbols[firsts], 1)
        # Most ideas never recur, so an example is kept only once one has.
        for index in firsts[self._sessions[symbols[firsts]] > 1].tolist():
            text = turns[index].text or "(an embedding)"
            self._examples.setdefault(int(symbols[index]), text[:_EXAMPLE_LENGTH])

    def _current_stamp(self) -> tuple[int, int] | None:
        status = self._path.stat() if self._path.exists() else None
        return None if status is None else (status.st_ino, status.st_mtime_ns)


def _kind(turn: Turn) -> str:
    return f"an embedding of {len(turn.embedding)}" if turn.embedding else "text alone"
