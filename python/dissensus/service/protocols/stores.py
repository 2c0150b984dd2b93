"""The protocols' stores, which share one ledger, and the threads that wait for it."""

from collections.abc import Callable
from typing import Any

import anyio
from fastapi import Request, Response

from dissensus.sandbox import Sandbox
from dissensus.service.api import Api, Handler, name_in, respond
from dissensus.store.decisions import Decisions
from dissensus.store.ledger import Ledger
from dissensus.store.resonance import Brainstorms
from dissensus.store.synthesis import SynthesisStore

_THREADS = 4  # The ledger serves one at a time. The others may be waiting for the sandbox.


class Stores:
    def __init__(self, api: Api, ledger: Ledger) -> None:
        self.synthesis = SynthesisStore(ledger)
        self.brainstorms = Brainstorms(ledger)
        self.decisions = Decisions(ledger, Sandbox())
        self._api = api
        # Their own, so that a ledger which another process has locked holds up nothing else.
        self._threads = anyio.CapacityLimiter(_THREADS)

    async def run(self, function: Callable[..., Any], *arguments: object) -> Any:
        return await anyio.to_thread.run_sync(function, *arguments, limiter=self._threads)

    def operation(
        self, request_line: str, takes: Any = None, gives: Any = None
    ) -> Callable[[Callable[..., object]], Handler]:
        """Add a plain function as a route. It gets the name and the body, where there are any."""

        def add(function: Callable[..., object]) -> Handler:
            async def handle(request: Request) -> Response:
                name = [name_in(request)] if request.path_params else []
                body = [await self._api.read(request, takes)] if takes else []
                return respond(await self.run(function, *name, *body))

            handle.__name__, handle.__doc__ = function.__name__, function.__doc__
            return self._api.operation(request_line, takes, gives)(handle)

        return add
