"""A folder of results: a Parquet file per part, which a later run can finish.

The manifest fixes the parts before any is written, and a part's file appears whole or not at all.
So a part is done exactly if its file exists.
"""

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from dissensus.analysis.parts import Part
from dissensus.analysis.rows import Settings
from dissensus.errors import InputError
from dissensus.files import check_version, replacing
from dissensus.logs.sources import MANIFEST, Source

FORMAT_VERSION = 1  # It covers the parts' columns too.
DONE = "_SUCCESS"


class Manifest(msgspec.Struct, kw_only=True):
    version: int = FORMAT_VERSION
    settings: dict[str, Any]
    inputs: list[tuple[str, int | None, int | None]]  # Name, bytes, time of last change.
    parts: list[list[tuple[int, int, int | None, int]]]  # Input, start, stop, first line.


def part_path(folder: Path, number: int) -> Path:
    return folder / f"part-{number:06}.parquet"


@contextmanager
def results_folder(
    folder: Path, sources: list[Source], settings: Settings, plan: Callable[[], list[Part]]
) -> Iterator[list[Part]]:
    """Claim `folder` for this run, and yield its parts: an earlier run's, or else `plan()`."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"{folder}: another run is writing there") from None
        for pattern in (".part-*.tmp", f".{MANIFEST}.*.tmp"):  # What a killed run left.
            for draft in folder.glob(pattern):
                draft.unlink()
        wanted = Manifest(
            settings=settings.fingerprint(),
            inputs=[(source.name, source.size, source.modified) for source in sources],
            parts=[],
        )
        if (folder / MANIFEST).exists():
            manifest = load_manifest(folder / MANIFEST)
            _refuse_changes(folder, manifest, wanted)
        else:
            manifest = _begin(folder, wanted, plan)
        (folder / DONE).unlink(missing_ok=True)
        yield [
            tuple(replace(sources[i], start=a, stop=b, first_line=n) for i, a, b, n in part)
            for part in manifest.parts
        ]
        (folder / DONE).touch()
    finally:
        os.close(lock)


def _begin(folder: Path, manifest: Manifest, plan: Callable[[], list[Part]]) -> Manifest:
    if any(not child.name.startswith(".") for child in folder.iterdir()):
        raise InputError(f"{folder} holds other files; results need an empty or new folder")
    index = {name: number for number, (name, _, _) in enumerate(manifest.inputs)}
    manifest.parts = [[(index[s.name], s.start, s.stop, s.first_line) for s in p] for p in plan()]
    with replacing(folder / MANIFEST) as file:
        file.write(msgspec.json.encode(manifest) + b"\n")
    return manifest


def load_manifest(path: Path) -> Manifest:
    try:
        manifest = msgspec.json.decode(path.read_bytes(), type=Manifest)
        check_version(manifest.version, FORMAT_VERSION)
    except (msgspec.DecodeError, InputError) as error:
        raise InputError(f"{path} is damaged, or from a newer dissensus: {error}") from None
    return manifest


def _refuse_changes(folder: Path, earlier: Manifest, now: Manifest) -> None:
    before, after = ({name: facts for name, *facts in m.inputs} for m in (earlier, now))
    changes = [
        *(
            f"the {key} differs"
            for key in now.settings
            if earlier.settings.get(key) != now.settings[key]
        ),
        *(f"{name} is new" for name in after if name not in before),
        *(f"{name} is no longer an input" for name in before if name not in after),
        *(f"{name} has changed" for name in after if before.get(name, after[name]) != after[name]),
    ]
    if changes or earlier.inputs != now.inputs:
        raise InputError(
            f"{folder} holds the results of another run: "
            f"{'; '.join(changes[:3]) or 'the inputs are in another order'}. "
            "Delete the folder, or choose another"
        )
