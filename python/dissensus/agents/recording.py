"""A run's file: the session format, with what replay needs under the first line's key `run`."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from dissensus.agents.usage import Call
from dissensus.errors import InputError
from dissensus.files import check_version, replacing
from dissensus.sessions import Session, Turn

VERSION = 1

FilePath = str | os.PathLike[str]


class Tape(msgspec.Struct, kw_only=True):
    """Everything that came from outside. The protocols are deterministic given this."""

    version: int = VERSION
    plan: dict[str, Any]
    calls: dict[str, Call] = {}  # By the label of the question.
    facts: dict[str, msgspec.Raw] = {}  # Such as how a session began in the ledger.
    steps: list[msgspec.Raw] = []  # The moves of a protocol in which people can take part.
    result: Any = None  # None until the run has ended or paused.


class Recording(msgspec.Struct, kw_only=True):
    id: str
    task: str
    turns: list[Turn] = []
    run: Tape

    def save(self, path: FilePath, other_groups: list[Session]) -> None:
        """Written whole each time, so that it can be read at any moment."""
        with replacing(path) as file:
            file.write(msgspec.json.Encoder().encode_lines([self, *other_groups]))

    @classmethod
    def load(cls, path: FilePath) -> "Recording":
        try:
            content = Path(path).read_text("utf-8-sig").partition("\n")[0]
            check_version(msgspec.json.decode(content, type=_Versioned).run.get("version"), VERSION)
            return msgspec.json.decode(content, type=cls)
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path} is not a usable recording of a run: {error}") from None


class _Versioned(msgspec.Struct):
    run: dict[str, Any]


@contextmanager
def exclusively(path: FilePath) -> Iterator[None]:
    """Two processes on one recording would both pay for each call."""
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    lock = target.with_name(f".{target.name}.lock")
    with lock.open("wb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another process is running {path}") from None
        try:
            yield
        finally:
            lock.unlink(missing_ok=True)
