"""The governor of one group, live."""

from collections.abc import Sequence
from math import isnan, nan
from numbers import Integral, Real
from statistics import fmean
from typing import Literal, Self, TypeVar, cast

import msgspec
import numpy as np

from dissensus import kernels
from dissensus.errors import InputError
from dissensus.files import check_version
from dissensus.kernels.arrays import Array, as_floats
from dissensus.kernels.codebook import Codebook
from dissensus.protocols.resonance import rules
from dissensus.protocols.resonance.governors import Calibration, Governors
from dissensus.protocols.resonance.vectors import Vectors, embed, has_words, unit
from dissensus.text.encoders import Encoder, encoder_name

Phase = Literal["resonance", "silence", "drift", "scatter", "crystallize", "ended"]
VERSION = 1
SIMILARITY = 0.85
ANNOUNCEMENT = "Detecting convergence, working independently for one round."

_T = TypeVar("_T")


class Reading(msgspec.Struct, frozen=True, kw_only=True):
    """What was measured in a round. Silence has no reading; None is a value not measured."""

    round: int
    phase: Phase
    cause: str | None
    symbols: tuple[int, ...]
    new: int
    lz: float | None
    band: tuple[float, float] | None
    low: bool
    novelty: float | None
    surprise: float | None
    depth: float | None
    top: int | None
    votes: int
    settled: bool
    patience: int
    over_governing: bool


class _Saved(msgspec.Struct, kw_only=True):
    version: int
    encoder: str
    rounds: int
    similarity: float
    calibration: Calibration | None
    apart: bool
    played: int
    leaders: list[list[float]]
    readings: list[Reading]


class Claustrum:
    """Measures a group's outputs round by round, and says which phase comes next.

    `rounds` is the budget. Outputs whose cosine is above `similarity` are one idea. With `apart`,
    the first round is a Scatter.
    """

    def __init__(
        self,
        rounds: int = rules.BUDGET_ROUNDS,
        *,
        encoder: Encoder | None = None,
        similarity: float = SIMILARITY,
        calibration: Calibration | None = None,
        apart: bool = False,
    ) -> None:
        self._governor = Governors(1, rounds, calibration)
        self._state = self._governor.states[0]
        if apart:
            self._state["phase"], self._state["cause"] = rules.SCATTER, rules.OPENING
        self._encoder, self._similarity = encoder, _share("similarity", similarity)
        if similarity == 1:
            raise InputError("similarity must be below 1, or no idea could ever repeat")
        self._calibration, self._apart = calibration, apart
        self._codebook: Codebook | None = None
        self.leaders: list[Vectors] = []  # The first vector of each symbol.
        self._sum = np.zeros(0)  # Of the leaders: it points where their centroid does.
        self.readings: list[Reading] = []

    @property
    def round(self) -> int:
        """The round to come, counted from 1."""
        return int(self._state["played"]) + 1

    @property
    def phase(self) -> Phase:
        return cast(Phase, rules.PHASES[self._state["phase"]])

    @property
    def cause(self) -> str | None:
        """Why the round to come has its phase, or why the session ended."""
        return rules.CAUSES[int(self._state["cause"])]

    @property
    def announcement(self) -> str | None:
        """The only thing that the Claustrum ever says to the group."""
        begins = (self.phase, self.cause, self._state["spell"]) == ("scatter", "seizure", 0)
        return ANNOUNCEMENT if begins else None

    @property
    def too_tight(self) -> bool | None:
        """Whether every Drift round was more novel than the mean governed one. It takes two."""
        measured = [(r, r.novelty) for r in self.readings if r.novelty is not None]
        free = [value for r, value in measured if r.phase == "drift" and r.cause != "joy_reset"]
        governed = [value for r, value in measured if r.phase == "resonance"]
        return min(free) > fmean(governed) if len(free) > 1 and governed else None

    def calibration(self) -> Calibration:
        return Calibration.of(self._governor.histories[0, : self._state["learned"]])

    def observe(
        self,
        outputs: Sequence[str | None] | Array = (),
        *,
        surprise: float | None = None,
        depth: float | None = None,
        top: int | None = None,
        votes: int = 0,
        settled: bool = False,
    ) -> Reading | None:
        """Close the round with its outputs: texts, or one embedding each. Silence reads none.

        `surprise` and `depth` are the joy signals, from 0 to 1. `top` is the number of the idea
        that ranks first, `votes` how many agents want to converge, and `settled` ends Crystallize.
        """
        if self.phase == "ended":
            raise InputError(f"the session ended after round {self.round - 1} ({self.cause})")
        if self.phase == "silence":
            self._play([], rules.NO_SIGNALS)
            return None
        signals = as_signals(None, surprise, depth, top, votes, settled)
        symbols, signals["novelty"] = self.assign(self._vectors(outputs))
        return self.close(symbols, signals)

    def assign(self, vectors: Vectors) -> tuple[list[int], float]:
        """The symbols of a round's unit vectors, and its novelty, which is NaN if it has none."""
        if not len(vectors):
            return [], nan
        if self._codebook is None:
            self._codebook = Codebook(vectors.shape[1], self._similarity)
        if vectors.shape[1] != self._codebook.dim:
            raise InputError(
                f"round {self.round} has vectors of {vectors.shape[1]} dimensions, "
                f"and earlier ones had {self._codebook.dim}"
            )
        symbols, known = self._codebook.assign(vectors, threads=1).tolist(), len(self.leaders)
        for symbol, vector in zip(symbols, vectors, strict=True):
            if symbol == len(self.leaders):
                self.leaders.append(vector)
        if not len(new := np.array(self.leaders[known:], np.float64)):
            return symbols, 0.0
        centroid, self._sum = self._sum, new.sum(axis=0) + (self._sum if known else 0)
        if not known:
            return symbols, nan
        return symbols, float(np.mean(1 - np.clip(kernels.cosine(new, centroid), 0, 1)))

    def close(self, symbols: Sequence[int], signals: rules.Numbers) -> Reading:
        """The second half of `observe`, for a caller whose signals depend on the symbols."""
        number, phase, cause, state = self.round, self.phase, self.cause, self._state
        self._play(symbols, signals)
        novelty, surprise, depth, top, votes, settled = signals[0].item()
        reading = Reading(
            round=number,
            phase=phase,
            cause=cause,
            symbols=tuple(symbols),
            new=int(state["new"]),
            lz=_measured(state["lz"]),
            band=None
            if isnan(state["floor"])
            else (float(state["floor"]), float(state["ceiling"])),
            low=bool(state["low"]),
            novelty=_measured(novelty),
            surprise=_measured(surprise),
            depth=_measured(depth),
            top=None if top == rules.NOTHING else top,
            votes=votes,
            settled=settled,
            patience=int(state["patience"]),
            over_governing=bool(state["over_governing"]),
        )
        self.readings.append(reading)
        return reading

    def to_json(self) -> bytes:
        saved = _Saved(
            version=VERSION,
            encoder=encoder_name(self._encoder),
            rounds=int(self._state["budget"]),
            similarity=self._similarity,
            calibration=self._calibration,
            apart=self._apart,
            played=self.round - 1,
            leaders=[leader.tolist() for leader in self.leaders],
            readings=self.readings,
        )
        return msgspec.json.encode(saved)

    @classmethod
    def from_json(cls, data: bytes | str, *, encoder: Encoder | None = None) -> Self:
        saved = restored(data, _Saved, "Claustrum")
        check_encoder(saved.encoder, encoder)
        self = cls(
            saved.rounds,
            encoder=encoder,
            similarity=saved.similarity,
            calibration=saved.calibration,
            apart=saved.apart,
        )
        if saved.leaders:
            self._vectors(saved.leaders)
            self.assign(np.array(saved.leaders, np.float32))
        for r in saved.readings:
            if self.phase == "silence":
                self.observe()
            known = all(0 <= symbol < len(self.leaders) for symbol in r.symbols)
            if not known or (r.round, r.phase) != (self.round, self.phase) or r.phase == "ended":
                raise InputError(f"this saved Claustrum is damaged at round {r.round}")
            self.close(
                r.symbols, as_signals(r.novelty, r.surprise, r.depth, r.top, r.votes, r.settled)
            )
        if self.phase == "silence" and saved.played == self.round:
            self.observe()
        return self

    def _play(self, symbols: Sequence[int], signals: rules.Numbers) -> None:
        self._governor.expect(len(self.leaders))
        self._governor.advance(np.array(symbols, np.int32), np.array([[0, len(symbols)]]), signals)

    def _vectors(self, outputs: Sequence[str | None] | Array) -> Vectors:
        if isinstance(outputs, str):
            raise InputError("outputs must be a list with a text for each agent, not one text")
        if isinstance(outputs, np.ndarray) and outputs.dtype.kind in "OU":
            outputs = outputs.tolist()
        if isinstance(outputs, list | tuple) and all(isinstance(o, str | None) for o in outputs):
            texts = [text for text in outputs if isinstance(text, str) and has_words(text)]
            return embed(texts, self._encoder) if texts else np.empty((0, 0), np.float32)
        [vectors] = as_floats({"outputs": outputs})
        if vectors.ndim != 2 or vectors.shape[1] == 0:
            raise InputError(
                f"outputs must be texts or have shape (agents, d), not {vectors.shape}"
            )
        return unit(vectors.astype(np.float64))


def restored(data: bytes | str, kind: type[_T], name: str) -> _T:
    try:
        fields = msgspec.json.decode(data, type=dict)
        check_version(fields.get("version"), VERSION)
        return msgspec.convert(fields, kind)
    except (msgspec.DecodeError, InputError) as error:
        raise InputError(f"this is not a usable saved {name}: {error}") from None


def check_encoder(name: str, encoder: Encoder | None) -> None:
    if name != (in_use := encoder_name(encoder)):
        raise InputError(f"the session began with the encoder {name!r}, not {in_use!r}")


def as_signals(
    novelty: float | None,
    surprise: float | None,
    depth: float | None,
    top: int | None,
    votes: int,
    settled: bool,
) -> rules.Numbers:
    shares = {"novelty": novelty, "surprise": surprise, "depth": depth}
    values = [nan if value is None else _share(name, value) for name, value in shares.items()]
    first = rules.NOTHING if top is None else _count("top", top)
    return np.array([(*values, first, _count("votes", votes), bool(settled))], rules.SIGNALS)


def _share(name: str, value: object) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise InputError(f"{name} must be a number from 0 to 1, not {value!r}")
    return float(value)


def _count(name: str, value: object) -> int:
    if not isinstance(value, Integral) or not 0 <= int(value) < 2**31:
        raise InputError(f"{name} must be a whole number, 0 or more, not {value!r}")
    return int(value)


def _measured(value: float) -> float | None:
    return None if isnan(value) else float(value)
