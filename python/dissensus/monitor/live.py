"""Watching one session as it happens."""

import threading
import zlib
from collections import OrderedDict
from collections.abc import Mapping
from typing import Any, Self

import msgspec
from numpy.typing import ArrayLike

from dissensus import _core
from dissensus.errors import InputError
from dissensus.files import check_version
from dissensus.monitor import detector
from dissensus.monitor.alarms import Alarm, AlarmKind, read_alarm
from dissensus.monitor.profiles import Profile, ProfileLike, checked_profile
from dissensus.sessions import Kind
from dissensus.text.encoders import Encoder, encode_with, encoder_name

REMEMBERED_IDS = 10_000
_STATE_VERSION = 1


class Observation(msgspec.Struct, frozen=True):
    """Where the session stands after a turn. Turns are numbered from 0, prompts included.

    `score` runs from 0 to 1, and raises the alarm at the profile's threshold. `novelty` is how
    unlike every earlier turn this one is, and `repeats` are the earlier turns that it repeats.
    `symbol` names its idea, and `lz` is the LZ76 count of the last 64 symbols.
    """

    turn: int
    stuck: bool
    score: float
    kind: AlarmKind | None
    reason: str | None
    repeats: tuple[int, ...]
    novelty: float
    symbol: int
    lz: int
    alarm: Alarm | None


class _State(msgspec.Struct, kw_only=True):
    version: int = _STATE_VERSION
    encoder: str
    profile: Profile | None
    ids: list[tuple[str, str]]
    memory: bytes  # The core's, compressed, which also gives it a checksum.


class Monitor:
    """Says, turn by turn, whether a session is going round in circles. It only observes.

    `encoder` is any object with `.encode(list[str])`; by default it is the built-in one. `profile`
    is a `Profile` or the path of one, as `dissensus calibrate` writes it.
    """

    def __init__(
        self, *, encoder: Encoder | None = None, profile: ProfileLike | None = None
    ) -> None:
        self._encoder = encoder
        self._profile = checked_profile(profile, encoder)
        self._tracker = _core.Tracker(detector.lexicon(), detector.settings(self._profile, encoder))
        self._ids: OrderedDict[tuple[str, str], None] = OrderedDict()
        self._lock = threading.Lock()

    def observe(
        self,
        speaker: str,
        text: str | None = None,
        kind: Kind = "message",
        embedding: ArrayLike | None = None,
        id: object = None,
    ) -> Observation:
        """Take in the next turn.

        A turn whose `id` and `kind` were seen before changes nothing, and gets the latest
        observation again. So does a turn that raises `InputError` change nothing.
        """
        key = None if id is None else (kind, str(id))  # A call and its result often share an id.
        with self._lock:
            if key is None or key not in self._ids:
                if self._encoder is not None and detector.needs_vector(text, kind, embedding):
                    embedding = encode_with(self._encoder, [text or ""])[0]
                self._tracker.observe(speaker, text, kind, embedding)
                if key is not None:
                    self._ids[key] = None
                    if len(self._ids) > REMEMBERED_IDS:
                        self._ids.popitem(last=False)
            turn, score, novelty, symbol, lz, repeats, raw = self._tracker.reading()
        alarm = None if raw is None else read_alarm(raw)
        loop, reason = (alarm.kind, alarm.reason) if alarm else (None, None)
        return Observation(
            turn, alarm is not None, score, loop, reason, tuple(repeats), novelty, symbol, lz, alarm
        )

    def to_dict(self) -> dict[str, Any]:
        """All that the monitor knows, as data that JSON can hold. It has hashes, and no text."""
        with self._lock:
            ids, memory = list(self._ids), self._tracker.save()
        state = _State(
            encoder=encoder_name(self._encoder),
            profile=self._profile,
            ids=ids,
            memory=zlib.compress(memory, 1),
        )
        return dict(msgspec.to_builtins(state))

    @classmethod
    def from_dict(cls, data: Mapping[str, Any], *, encoder: Encoder | None = None) -> Self:
        """A monitor that goes on exactly as the one that gave `data` would have."""
        try:
            check_version(msgspec.convert(data, dict).get("version"), _STATE_VERSION)
            state = msgspec.convert(data, _State)
            if state.encoder != (in_use := encoder_name(encoder)):
                raise InputError(f"it was saved with the encoder {state.encoder!r}, not {in_use!r}")
            monitor = cls(encoder=encoder, profile=state.profile)
            monitor._tracker.restore(zlib.decompress(state.memory))
        except (msgspec.ValidationError, zlib.error, InputError) as error:
            raise InputError(f"this monitor cannot be restored: {error}") from None
        monitor._ids = OrderedDict.fromkeys(state.ids)
        return monitor

    def __sizeof__(self) -> int:
        """With the core's memory, which depends on how many different words the turns have."""
        return object.__sizeof__(self) + self._tracker.__sizeof__()

    def __getstate__(self) -> tuple[dict[str, Any], Encoder | None]:
        return self.to_dict(), self._encoder

    def __setstate__(self, state: tuple[dict[str, Any], Encoder | None]) -> None:
        vars(self).update(vars(self.from_dict(state[0], encoder=state[1])))
