"""From what the user typed to a list of files."""

import errno
import fnmatch
import glob
import io
import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

from dissensus.errors import InputError

STDIN = "-"
# Marks a folder of results, which is never taken for a folder of logs.
MANIFEST = "_dissensus.json"
_REQUEST_BYTES = 8 << 20  # Each read from an object store is a round trip.
_LOG_NAME = re.compile(
    r"\.(json|jsonl|ndjson|csv|tsv|parquet|eval)(\.(gz|zst|zstd))?$", re.IGNORECASE
)
_URL = re.compile(r"(?P<scheme>\w+://)(?:[^/@]*:[^@?]*@)?(?P<path>[^?]*)(?P<query>.*)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Source:
    """A file, or a range of its lines. It can be pickled and opened on another machine."""

    name: str  # As shown to people, so without a URL's credentials.
    path: str
    url: str | None = None  # Says which file system `path` is on.
    size: int | None = None  # None for a pipe.
    modified: int | None = None
    start: int = 0
    stop: int | None = None
    first_line: int = 1

    def open(self) -> AbstractContextManager[BinaryIO]:
        if self.url is not None:
            file = _file_system(self.url)[0].open_input_file(self.path)
            return io.BufferedReader(file, _REQUEST_BYTES)
        return nullcontext(sys.stdin.buffer) if self.path == STDIN else Path(self.path).open("rb")

    def check_unchanged(self) -> None:
        """Raise unless this machine sees the file that the run was planned on."""
        if self.url is None and _file(self.path).size != self.size:
            raise InputError(f"{self.path} is missing on a worker, or changed during the run")

    @property
    def length(self) -> int:
        return (self.stop or self.size or 0) - self.start


def is_url(text: str) -> bool:
    return _URL.match(text) is not None


def find_sources(paths: Iterable[str | os.PathLike[str] | Source]) -> list[Source]:
    """Expand files, folders, globs, URLs and `-`. A file that is named twice is read once."""
    sources: dict[tuple[str, int], Source] = {}
    for path in paths:
        for source in [path] if isinstance(path, Source) else _expanded(os.fspath(path)):
            sources.setdefault((source.name if source.url else source.path, source.start), source)
    return list(sources.values())


def _expanded(path: str) -> list[Source]:
    if found := list(_remote(path) if is_url(path) else _local(path)):
        return found
    raise InputError(
        f"{_shown(path)}: found no logs there "
        "(a folder is searched for .json, .jsonl, .csv, .tsv, .parquet and .eval files)"
    )


def _shown(path: str) -> str:
    if url := _URL.match(path):
        path = url["scheme"] + url["path"]
    return os.fsencode(path).decode(errors="replace")


def _local(path: str) -> Iterator[Source]:
    if path == STDIN:
        yield Source("<stdin>", STDIN)
        return
    path = os.path.expanduser(path)  # noqa: PTH111 (Path would respell it)
    matches = [path] if os.path.lexists(path) else sorted(glob.glob(path, recursive=True))  # noqa: PTH207
    if not matches:
        raise InputError(f"{_shown(path)}: {os.strerror(errno.ENOENT).lower()}")
    for match in matches:
        for file in _walk(match) if os.path.isdir(match) else [match]:  # noqa: PTH112
            yield _file(file)


def _walk(folder: str) -> Iterator[str]:
    with os.scandir(folder) as listing:
        children = {child.name: child for child in listing if not child.name.startswith(".")}
    if MANIFEST in children:
        return
    for name, child in sorted(children.items()):
        if child.is_dir(follow_symlinks=False):
            yield from _walk(child.path)
        elif _LOG_NAME.search(name):
            yield child.path


def _file(path: str) -> Source:
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:  # Opening it will fail too, and that makes the error row.
        return Source(_shown(path), path, size=0)
    if not stat.S_ISREG(status.st_mode):
        return Source(_shown(path), path)
    return Source(_shown(path), os.path.realpath(path), None, status.st_size, status.st_mtime_ns)


@lru_cache(maxsize=16)
def _file_system(url: str) -> tuple[Any, str]:
    from pyarrow import fs

    try:
        system, path = fs.FileSystem.from_uri(url)
    except (ValueError, NotImplementedError) as error:
        cause = str(error).replace(url, _shown(url))
        raise InputError(f"{_shown(url)}: {cause}") from None
    return system, path


def _remote(url: str) -> Iterator[Source]:
    from pyarrow import fs

    parts = _URL.match(url)
    assert parts is not None
    # Everything from the first segment with a star is matched against a listing.
    glob_part = re.search(r"/[^/]*\*.*", parts["path"])
    pattern = glob_part[0] if glob_part else ""
    base = url[: parts.end("path") - len(pattern)] + parts["query"]
    system, root = _file_system(base)
    found = [system.get_file_info(root)]
    if found[0].type == fs.FileType.NotFound:
        raise InputError(f"{_shown(url)}: {os.strerror(errno.ENOENT).lower()}")
    root = root.rstrip("/")
    if found[0].type == fs.FileType.Directory:
        listing = system.get_file_info(fs.FileSelector(root, recursive=True))
        results = tuple(i.path.removesuffix(MANIFEST) for i in listing if i.base_name == MANIFEST)
        found = [
            info
            for info in listing
            if info.is_file
            and not info.path.startswith(results)
            and _wanted(info.path.removeprefix(root), pattern)
        ]
    for info in sorted(found, key=lambda info: info.path.split("/")):
        name = _shown(base).rstrip("/") + info.path.removeprefix(root)
        yield Source(name, info.path, base, info.size, info.mtime_ns)


def _wanted(path: str, pattern: str) -> bool:
    if "/." in path:
        return False
    if not pattern:
        return _LOG_NAME.search(path) is not None
    if "**" in pattern:
        return fnmatch.fnmatchcase(path, pattern.replace("**/", "*"))
    return path.count("/") == pattern.count("/") and fnmatch.fnmatchcase(path, pattern)
