"""Group commit: requests that arrive together share one write to disk."""

import asyncio
import logging
import time
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from dissensus.errors import DissensusError
from dissensus.store.live import LiveSessions

P = ParamSpec("P")
T = TypeVar("T")
_Call = tuple[asyncio.Future[Any], Callable[..., Any], tuple[Any, ...], dict[str, Any]]

_SLICE_SECONDS = 0.005  # The longest that a group keeps other requests waiting.
_log = logging.getLogger(__name__)


class GroupCommit:
    """Calls the store in order of arrival, and answers nobody until their group is on disk.

    Statements run on the event loop. SQLite drops the GIL at each, so a thread of their own would
    queue for it several times a turn. Only the wait for the disk goes to a thread.
    """

    def __init__(self, store: LiveSessions) -> None:
        self.failure: str | None = None  # Of the latest group that wrote.
        self._store = store
        self._waiting: list[_Call] = []
        self._writer: asyncio.Task[None] | None = None

    def call(self, method: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> asyncio.Future[T]:
        future = asyncio.get_running_loop().create_future()
        self._waiting.append((future, method, args, kwargs))
        if self._writer is None or self._writer.done():
            self._writer = asyncio.create_task(self._write())
        return future

    async def finish(self) -> None:
        if self._writer is not None:
            await self._writer

    async def _write(self) -> None:
        while self._waiting:
            group, self._waiting = self._waiting, []
            try:
                outcomes = await self._apply(group)
            except Exception as error:
                self.failure = f"live sessions cannot be stored: {error}"
                _log.error(self.failure)
                outcomes = [DissensusError(self.failure) for _ in group]
            for (future, *_), outcome in zip(group, outcomes, strict=True):
                if not future.cancelled():
                    failed = isinstance(outcome, Exception)
                    (future.set_exception if failed else future.set_result)(outcome)

    async def _apply(self, group: list[_Call]) -> list[Any]:
        outcomes = []
        pause = time.monotonic() + _SLICE_SECONDS
        try:
            for _, method, args, kwargs in group:
                try:
                    outcomes.append(method(*args, **kwargs))
                except DissensusError as refusal:
                    outcomes.append(refusal)
                if time.monotonic() > pause:
                    await asyncio.sleep(0)
                    pause = time.monotonic() + _SLICE_SECONDS
            if self._store.has_changes:
                await asyncio.get_running_loop().run_in_executor(None, self._store.commit)
                self.failure = None
        except Exception:
            self._store.rollback()
            raise
        return outcomes
