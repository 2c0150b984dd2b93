"""Bringing together the records of one session, wherever in a file they lie."""

import pickle
from array import array
from collections.abc import Hashable, Iterator
from tempfile import SpooledTemporaryFile
from typing import Any

from dissensus.errors import InputError
from dissensus.logs import limits

_IN_MEMORY_BYTES = 64 * limits.MIB
_RUN_ITEMS = 256


class Gatherer:
    """Groups items by key. Any key may return until the file ends, so the items wait on disk."""

    def __init__(self) -> None:
        self._spool = SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        self._groups: dict[Hashable, array[int]] = {}  # Offset and bytes of each run.
        self._key: Hashable = None
        self._run: list[Any] = []

    def add(self, key: Hashable, item: Any) -> None:
        if key != self._key or len(self._run) == _RUN_ITEMS:
            self._store()
            self._key = key
        self._run.append(item)

    def _store(self) -> None:
        if self._run:
            place = self._spool.tell(), self._spool.write(pickle.dumps(self._run))
            self._groups.setdefault(self._key, array("q")).extend(place)
            self._run = []

    def groups(self, aliases: dict[Hashable, Hashable]) -> Iterator[tuple[Hashable, "Group"]]:
        """Each key's items, in order of first appearance. Keys with one alias are joined."""
        self._store()
        joined: dict[Hashable, array[int]] = {}
        for key, runs in self._groups.items():
            joined.setdefault(aliases.get(key, key), array("q")).extend(runs)
        for key, runs in joined.items():
            yield key, Group(self._spool, list(zip(runs[::2], runs[1::2], strict=True)))

    def close(self) -> None:
        self._spool.close()


class Group:
    def __init__(self, spool: SpooledTemporaryFile[bytes], runs: list[tuple[int, int]]) -> None:
        self._spool, self._runs = spool, runs
        self.size = sum(size for _, size in runs)

    def first(self) -> Any:
        return self._load(*self._runs[0])[0]

    def items(self) -> list[Any]:
        if self.size > limits.GATHERED_BYTES:
            raise InputError(
                f"this session is larger than the limit of {limits.GATHERED_BYTES // limits.MIB} "
                "MiB; if it is really several, say what tells them apart with --session"
            )
        return [item for run in self._runs for item in self._load(*run)]

    def _load(self, offset: int, size: int) -> list[Any]:
        self._spool.seek(offset)
        run: list[Any] = pickle.loads(self._spool.read(size))
        return run
