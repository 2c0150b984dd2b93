"""What sandboxed code may use."""

import msgspec

from dissensus.errors import DissensusError, InputError

MIB = 2**20


class SandboxError(DissensusError):
    """The sandbox itself does not work, so nothing is known about the code."""


class Limits(msgspec.Struct, frozen=True, kw_only=True):
    """Sizes are in bytes. The code is also held to one process with one thread."""

    seconds: float = 10.0
    memory: int = 512 * MIB
    output: int = MIB // 16
    scratch: int = 64 * MIB
    files: int = 1000

    def __post_init__(self) -> None:
        if not isinstance(self.seconds, int | float) or not 0 < self.seconds <= 86_400:
            raise InputError(f"seconds must be above 0 and at most a day, not {self.seconds!r}")
        for name in ("memory", "output", "scratch", "files"):
            value = getattr(self, name)
            if not isinstance(value, int) or not 0 < value < 2**63:
                raise InputError(f"{name} must be a positive integer, not {value!r}")
