"""Idea symbols that stay the same across sessions and runs."""

import os
import threading
import weakref
import zipfile
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

import msgspec
import numpy as np

from dissensus import _core
from dissensus.errors import InputError
from dissensus.files import check_version, replacing
from dissensus.kernels.arrays import Array, Floats, Integers, as_floats, as_length

if TYPE_CHECKING:
    from dissensus.kernels.shortlists import Shortlister

FORMAT = 1
MAX_DIM = 1 << 20
APPROXIMATE_FROM = 100_000  # With fewer leaders, the exact search is about as quick.
_UNINDEXED = 4096  # About this many of the newest leaders are searched exactly.


# A fork waits for every call in progress, so that no child finds a codebook locked or half changed.
_locks: "weakref.WeakSet[threading.Lock]" = weakref.WeakSet()
_registry_lock = threading.Lock()
_held = ExitStack()


def _hold_all() -> None:
    _held.enter_context(_registry_lock)
    for lock in list(_locks):
        _held.enter_context(lock)


def _release_all() -> None:
    _held.pop_all().close()


os.register_at_fork(before=_hold_all, after_in_parent=_release_all, after_in_child=_release_all)


class _Header(msgspec.Struct, frozen=True):
    format: int
    dim: Annotated[int, msgspec.Meta(gt=0)]
    threshold: float
    encoder: str | None
    approximate: bool


class Codebook:
    """The leaders of `symbolize`, kept between calls.

    However the input is split into calls, `assign` gives what `symbolize` gives on all of it.
    With `approximate=True`, a codebook of 100,000 leaders or more searches an index instead, and
    may start a new symbol for an idea that has one. `encoder` names where the vectors come from.

    >>> codebook = Codebook(2)
    >>> codebook.assign([[1, 0], [0, 1]]).tolist(), codebook.assign([[0.1, 1], [-1, 0]]).tolist()
    ([0, 1], [1, 2])
    """

    def __init__(
        self,
        dim: int,
        threshold: float = 0.85,
        *,
        encoder: str | None = None,
        approximate: bool = False,
    ) -> None:
        if (dim := as_length("dim", dim)) > MAX_DIM:
            raise InputError(f"dim is limited to {MAX_DIM:,}, not {dim:,}")
        if not isinstance(encoder, str | None):
            raise InputError(f"encoder must be a name, not {type(encoder).__name__}")
        self._leaders = _core.Leaders32(dim, threshold)
        self._header = _Header(FORMAT, dim, float(threshold), encoder, bool(approximate))
        self._index: Shortlister | None = None
        self._lock = threading.Lock()
        with _registry_lock:
            _locks.add(self._lock)

    @property
    def dim(self) -> int:
        return self._header.dim

    @property
    def threshold(self) -> float:
        return self._header.threshold

    @property
    def encoder(self) -> str | None:
        return self._header.encoder

    @property
    def leaders(self) -> Floats:
        """A copy of the vector that started each symbol, exactly as it was given."""
        with self._lock:
            return self._leaders.vectors(0, len(self._leaders), 1)

    def __len__(self) -> int:
        with self._lock:
            return len(self._leaders)

    def assign(self, vectors: Array, *, threads: int | None = None) -> Integers:
        """The symbol of each row of (n, dim), or -1 if it is zero or not finite."""
        threads = None if threads is None else as_length("threads", threads)
        (rows,) = as_floats({"vectors": vectors})
        if rows.shape[1:] != (self.dim,):
            raise InputError(
                f"vectors have shape {rows.shape}; this codebook takes (n, {self.dim})"
            )
        symbols = np.empty(len(rows), np.int32)
        with self._lock:
            self._widen_for(rows)
            for start in range(0, len(rows), _UNINDEXED):
                part = rows[start : start + _UNINDEXED]
                index = self._current_index()
                lists, among = (index.search(part, threads), index.size) if index else (None, 0)
                symbols[start:][: len(part)] = self._leaders.assign(part, lists, among, threads)
        return symbols

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a zip of `header.json` and `leaders.npy`, whole or not at all."""
        with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
            archive.writestr("header.json", msgspec.json.encode(self._header))
            with archive.open("leaders.npy", "w", force_zip64=True) as member:
                np.save(member, self.leaders, allow_pickle=False)

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, encoder: str | None = None) -> Self:
        """Open a saved codebook. If `encoder` is given, refuse one that was made with another."""
        with Path(path).open("rb") as file:
            try:
                codebook = cls._restored(*_read(zipfile.ZipFile(file)))
            except (zipfile.BadZipFile, EOFError, KeyError, OSError, RuntimeError) as error:
                raise InputError(f"{path} is damaged, or is not a codebook: {error}") from None
            except (ValueError, msgspec.DecodeError) as error:
                raise InputError(f"{path} is not a usable codebook: {error}") from None
        if encoder is not None and codebook.encoder != encoder:
            made = repr(codebook.encoder) if codebook.encoder else "that was given no name"
            raise InputError(f"{path} holds vectors of an encoder {made}, not of {encoder!r}")
        return codebook

    def __reduce__(self) -> tuple[Any, ...]:
        return self._restored, (self._header, self.leaders)

    @classmethod
    def _restored(cls, header: _Header, leaders: Floats) -> Self:
        if leaders.shape[1:] != (header.dim,) or leaders.dtype not in (np.float32, np.float64):
            raise InputError(
                f"its leaders are {leaders.dtype} of shape {leaders.shape}, "
                f"not floats of shape (n, {header.dim})"
            )
        codebook = cls(
            header.dim, header.threshold, encoder=header.encoder, approximate=header.approximate
        )
        codebook._widen_for(leaders)
        codebook._leaders.restore(leaders)
        return codebook

    def _widen_for(self, rows: Floats) -> None:
        """Rounding a leader to float32 could turn a near call, so float64 is kept once it comes."""
        if rows.dtype == np.float64 and not isinstance(self._leaders, _core.Leaders64):
            wider = _core.Leaders64(self.dim, self.threshold)
            wider.restore(self._leaders.vectors(0, len(self._leaders), 1))
            self._leaders = wider

    def _current_index(self) -> "Shortlister | None":
        count = len(self._leaders)
        if not self._header.approximate or count < APPROXIMATE_FROM:
            return None
        if self._index is None or count > 4 * self._index.trained_at:
            from dissensus.kernels.shortlists import Shortlister

            self._index = Shortlister(self._leaders)
        if count - self._index.size >= _UNINDEXED:
            self._index.catch_up(self._leaders)
        return self._index


def _read(archive: zipfile.ZipFile) -> tuple[_Header, Floats]:
    # Nothing is compressed, so no member can be larger than the file. The checksums come first,
    # because a damaged array header could ask for any amount of memory.
    if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
        raise zipfile.BadZipFile("it is compressed")
    if damaged := archive.testzip():
        raise zipfile.BadZipFile(f"the checksum of {damaged} is wrong")
    fields = msgspec.json.decode(archive.read("header.json"), type=dict)
    check_version(fields.get("format"), FORMAT)
    with archive.open("leaders.npy") as member:
        return msgspec.convert(fields, _Header), np.lib.format.read_array(member)
