"""The routes that keep no state. Large requests go to other processes, clear of this one's GIL."""

import asyncio

import anyio
from anyio import to_process
from fastapi import HTTPException, Request, Response

from dissensus.errors import DissensusError
from dissensus.service import calls, limits
from dissensus.service.api import Api, Body, Handler
from dissensus.service.bodies import TooLargeError

_WORKERS = 2  # Each spreads over the cores by itself.


def add_routes(api: Api) -> None:
    workers = asyncio.Semaphore(_WORKERS)

    async def answer(name: str, body: Body) -> bytes:
        if await body.fits(limits.SMALL_BYTES):
            call = calls.parse(name, await body.whole())
            if call.is_quick():
                return await anyio.to_thread.run_sync(calls.answer, call)
        async with workers:  # The rest of the body waits in the client until it can be used.
            return await _in_worker(name, body)

    def handler(name: str) -> Handler:
        async def handle(request: Request) -> Response:
            result = await answer(name, Body(request, api.body_bytes))
            return Response(result, media_type="application/json")

        handle.__name__, handle.__doc__ = name, calls.CALLS[name].__doc__
        return handle

    for name, call in calls.CALLS.items():
        api.operation(f"POST /v1/{name}", call, call.gives)(handler(name))


async def _in_worker(name: str, body: Body) -> bytes:
    try:
        data = await asyncio.wait_for(body.whole(), limits.UPLOAD_SECONDS)
    except TimeoutError:
        raise HTTPException(408, f"the body took over {limits.UPLOAD_SECONDS} s to come") from None
    try:
        with anyio.fail_after(limits.WORK_SECONDS):
            return await to_process.run_sync(calls.answer_in_worker, name, data, cancellable=True)
    except TimeoutError:
        raise TooLargeError(f"the work took over {limits.WORK_SECONDS} s: split it up") from None
    except (anyio.BrokenWorkerProcess, MemoryError):
        raise DissensusError("the worker stopped, perhaps for lack of memory") from None
