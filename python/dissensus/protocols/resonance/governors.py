"""The Claustrums of many groups, which move in step. A live one is a batch of one."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Self

import msgspec
import numpy as np

from dissensus import kernels
from dissensus.errors import InputError
from dissensus.files import check_version, replacing
from dissensus.protocols.resonance import rules
from dissensus.protocols.resonance.rules import Numbers

MOST_ROUNDS = 1000
MOST_CALIBRATED = 1000


class Calibration(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The LZ values that earlier sessions learned from, to seed the bands of another."""

    version: int = 1
    history: Annotated[tuple[float, ...], msgspec.Meta(max_length=MOST_CALIBRATED)]

    def __post_init__(self) -> None:
        check_version(self.version, 1)
        if len(self.history) > MOST_CALIBRATED or not all(0 < lz <= 1 for lz in self.history):
            raise InputError(
                f"a calibration holds up to {MOST_CALIBRATED:,} LZ values, above 0 and at most 1"
            )

    @classmethod
    def of(cls, history: Iterable[float]) -> Self:
        """A long history is thinned evenly, which keeps its percentiles."""
        ordered = np.sort(np.fromiter(history, float))
        if len(ordered) > MOST_CALIBRATED:
            ordered = np.quantile(ordered, np.linspace(0, 1, MOST_CALIBRATED))
        return cls(history=tuple(ordered.tolist()))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        try:
            return msgspec.json.decode(Path(path).read_bytes(), type=cls)
        except msgspec.DecodeError as error:
            raise InputError(f"{path} is not a usable calibration: {error}") from None

    def save(self, path: str | os.PathLike[str]) -> None:
        with replacing(path) as file:
            file.write(msgspec.json.encode(self) + b"\n")


def checked_budget(rounds: object, most: int = MOST_ROUNDS) -> int:
    if (
        isinstance(rounds, bool)
        or not isinstance(rounds, int | np.integer)
        or not 0 < rounds <= most
    ):
        raise InputError(f"rounds must be a whole number from 1 to {most:,}, not {rounds!r}")
    return int(rounds)


class Governors:
    def __init__(self, count: int, rounds: int, calibration: Calibration | None = None) -> None:
        if not isinstance(calibration, Calibration | None):
            raise InputError(f"calibration must be a Calibration, not {type(calibration).__name__}")
        known = sorted(calibration.history) if calibration else []
        first = np.zeros(1, rules.STATE)
        first["budget"], first["learned"] = checked_budget(rounds), len(known)
        first["top"], first["patience"] = rules.NOTHING, rules.USUAL
        first["surprise"] = first["depth"] = np.nan
        self.states = first.repeat(count)
        self.histories = np.empty((count, len(known) + rounds))
        self.histories[:, : len(known)] = known
        self._rings = np.tile(np.arange(rules.WINDOW, dtype=np.int32), (count, 2))
        self._windows = np.empty((count, rules.WINDOW), np.int32)
        self._seen = np.zeros((count, 0), bool)

    def expect(self, ideas: int) -> None:
        """Make room for the symbols below `ideas`."""
        if (known := self._seen.shape[1]) < ideas:
            self._seen = np.pad(self._seen, ((0, 0), (0, max(ideas - known, known))))

    def advance(
        self, symbols: Numbers, spans: Numbers, signals: Numbers = rules.NO_SIGNALS
    ) -> None:
        """Play a round, in which group g says `symbols[spans[g, 0]:spans[g, 1]]`."""
        spoke = rules.hear(self.states, self._rings, self._seen, symbols, spans, self._windows)
        phrases = kernels.lz76(self._windows[:spoke], threads=1)
        rules.step_all(self.states, self.histories, phrases, signals)
