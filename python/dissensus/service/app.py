"""The routes put together, and the one place where errors become statuses."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

import msgspec
from fastapi import HTTPException, Request, Response
from prometheus_client import CollectorRegistry, Gauge, ProcessCollector, exposition
from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send

from dissensus.errors import (
    ConflictError,
    DissensusError,
    InputError,
    MissingExtraError,
    NotFoundError,
)
from dissensus.service import compute, live
from dissensus.service.api import Api, Problem, respond
from dissensus.service.bodies import MalformedError, TooLargeError
from dissensus.service.commits import GroupCommit
from dissensus.service.gate import Gate
from dissensus.store.live import (
    LiveSessions,
    TooManySessionsError,
)
from dissensus.text.symbolic import ComparisonError

# An error takes the status of its nearest class.
_STATUSES: dict[type[Exception], int] = {
    MalformedError: 400,
    ClientDisconnect: 400,
    NotFoundError: 404,
    ConflictError: 409,
    TooLargeError: 413,
    InputError: 422,
    MissingExtraError: 422,
    ComparisonError: 422,
    TooManySessionsError: 429,
    DissensusError: 503,
}


class Health(msgspec.Struct):
    status: str
    version: str
    sessions: int


def make_app(token: str, sessions: LiveSessions, body_bytes: int) -> Api:
    disk = GroupCommit(sessions)

    @asynccontextmanager
    async def lifespan(_: Api) -> AsyncIterator[None]:
        expiry = asyncio.create_task(live.expire_forever(sessions, disk))
        yield
        expiry.cancel()
        await disk.finish()
        sessions.close()

    api = Api(body_bytes, title="dissensus", version=version("dissensus"), lifespan=lifespan)
    live.add_routes(api, sessions, disk)  # Routes are tried in order, and these are the busiest.
    compute.add_routes(api)

    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    gauge = Gauge("dissensus_live_sessions", "Open live sessions.", registry=registry)
    gauge.set_function(lambda: len(sessions))

    @api.operation("GET /health", gives=Health)
    async def health(_: Request) -> Response:
        """It is 503 from a failed write of live sessions until the next one succeeds."""
        if disk.failure:
            raise HTTPException(503, disk.failure)
        return respond(Health("ok", api.version, len(sessions)))

    @api.operation("GET /metrics")
    async def metrics(request: Request) -> Response:
        """Metrics, as Prometheus reads them."""
        encode, content_type = exposition.choose_encoder(request.headers.get("accept", ""))
        return Response(encode(registry), media_type=content_type)

    for error in _STATUSES:
        api.add_exception_handler(error, _refuse)
    api.add_middleware(Gate, token, _turn_away, registry)
    return api


async def _refuse(_: Request, error: Exception) -> Response:
    status = next(_STATUSES[kind] for kind in type(error).__mro__ if kind in _STATUSES)
    return respond(Problem(str(error)), status)


async def _turn_away(scope: Scope, receive: Receive, send: Send) -> None:
    response = respond(Problem("send the server's token as 'Authorization: Bearer TOKEN'"), 401)
    response.headers["WWW-Authenticate"] = "Bearer"
    await response(scope, receive, send)
