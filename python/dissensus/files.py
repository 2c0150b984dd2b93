"""Stored files: written so that a crash leaves the old or the new, and read by version."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from dissensus.errors import InputError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a new file that takes the place of `path` if the block ends without an error."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():  # Renaming would destroy a pipe or a device.
        raise InputError(f"{path} exists and is not a regular file")
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}.tmp")
    try:
        file = draft.open("xb")
    except OSError as error:
        error.filename = os.fspath(path)  # The user never asked for the draft.
        raise
    try:
        with file:
            if target.exists():
                draft.chmod(target.stat().st_mode)  # A private file stays private.
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def check_version(found: object, known: int) -> None:
    """Refuse another version of a stored format. The caller's message names the file."""
    if found is None:
        raise InputError("it has no version")
    if found != known:
        raise InputError(f"it has version {found!r}, and this dissensus reads version {known}")
