"""Profiles: the monitor's two thresholds, and the encoder that they were measured with."""

import os
from pathlib import Path
from typing import Self

import msgspec

from dissensus.errors import InputError
from dissensus.files import check_version, replacing
from dissensus.text.encoders import BUILT_IN, Encoder, encoder_name

VERSION = 1
SUPPLIED = "supplied embeddings"

THRESHOLD = 0.6
BUILT_IN_SIMILARITY = 0.85
# benchmarks/monitor_quality.py measures these. Another encoder may put all turns on one topic close
# together, so the default for it is cautious.
_MEASURED_SIMILARITY = {BUILT_IN: BUILT_IN_SIMILARITY, "all-MiniLM-L6-v2": 0.8}
UNMEASURED_SIMILARITY = 0.95


class Profile(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """`threshold` is the score that raises the alarm. Two turns are one idea if their cosine is
    above `similarity`. `dimension` is set if the sessions brought their own embeddings.
    """

    version: int = VERSION
    encoder: str
    dimension: int | None = None
    threshold: float
    similarity: float

    def __post_init__(self) -> None:
        check_version(self.version, VERSION)
        for name in ("threshold", "similarity"):
            if not 0 < (value := getattr(self, name)) <= 1:
                raise InputError(f"{name} must be above 0 and at most 1, not {value}")
        if self.dimension is not None and not 1 <= self.dimension < 2**31:
            raise InputError(f"dimension must be the length of an embedding, not {self.dimension}")

    @classmethod
    def default(cls, encoder: Encoder | None = None) -> Self:
        """The thresholds that ship for an encoder."""
        name = encoder_name(encoder)
        similarity = _MEASURED_SIMILARITY.get(name, UNMEASURED_SIMILARITY)
        return cls(encoder=name, threshold=THRESHOLD, similarity=similarity)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        try:
            fields = msgspec.json.decode(Path(path).read_text("utf-8-sig"), type=dict)
            check_version(fields.get("version"), VERSION)
            return msgspec.convert(fields, cls)
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            raise InputError(f"{path} is not a usable profile: {error}") from None

    def save(self, path: str | os.PathLike[str]) -> None:
        with replacing(path) as file:
            file.write(msgspec.json.format(msgspec.json.encode(self)) + b"\n")


ProfileLike = Profile | str | os.PathLike[str]


def checked_profile(profile: ProfileLike | None, encoder: Encoder | None) -> Profile | None:
    """Load the profile if it is a path, and refuse it if it was made for another encoder."""
    if isinstance(profile, str | os.PathLike):
        profile = Profile.load(profile)
    if profile is None:
        return None
    if not isinstance(profile, Profile):
        raise InputError(f"profile must be a Profile or a path, not {type(profile).__name__}")
    in_use = SUPPLIED if profile.dimension and encoder is None else encoder_name(encoder)
    if profile.encoder != in_use:
        raise InputError(
            f"the profile was made for the encoder {profile.encoder!r}, not {in_use!r}: "
            "use that encoder, or calibrate again"
        )
    return profile
