"""The routes put together, and the one place where errors become statuses."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

import msgspec
from fastapi import HTTPException, Request, Response
from prometheus_client import CollectorRegistry, Gauge, ProcessCollector, exposition
from starlette.types import Receive, Scope, Send

from dissensus.errors import (
    ConflictError,
    DissensusError,
    InputError,
    MissingExtraError,
    NotFoundError,
)
from dissensus.service import compute, live
from dissensus.service.api import Api, Problem, Shortcut, respond
from dissensus.service.bodies import MalformedError, TooLargeError
from dissensus.service.commits import GroupCommit
from dissensus.service.gate import Gate
from dissensus.service.protocols import hardening, resonance, synthesis
from dissensus.service.protocols.stores import Stores
from dissensus.service.witness import page
from dissensus.store.ledger import Ledger
from dissensus.store.live import (
    LiveSessions,
    TooManySessionsError,
)
from dissensus.text.symbolic import ComparisonError

# An error takes the status of its nearest class.
_STATUSES: dict[type[Exception], int] = {
    MalformedError: 400,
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


def make_app(token: str, ledger: Ledger, sessions: LiveSessions, body_bytes: int) -> Gate:
    disk = GroupCommit(sessions)

    @asynccontextmanager
    async def lifespan(_: Api) -> AsyncIterator[None]:
        expiry = asyncio.create_task(live.expire_forever(sessions, disk))
        yield
        expiry.cancel()
        await disk.finish()
        sessions.close()

    api = Api(body_bytes, title="dissensus", version=version("dissensus"), lifespan=lifespan)
    live.add_routes(api, sessions, disk)
    compute.add_routes(api)
    stores = Stores(api, ledger)
    for protocol in synthesis, resonance, hardening:
        protocol.add_routes(stores)
    page.add_routes(api, stores)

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

    async def refuse(_: Request, error: Exception) -> Response:
        status = next(_STATUSES[kind] for kind in type(error).__mro__ if kind in _STATUSES)
        # Where the server keeps its files is no business of a client's.
        return respond(Problem(str(error).replace(ledger.path, Path(ledger.path).name)), status)

    api.add_exception_handler(DissensusError, refuse)
    return Gate(Shortcut(api, "observe"), token, _turn_away, registry)


async def _turn_away(scope: Scope, receive: Receive, send: Send) -> None:
    if (scope["method"], scope["path"]) == ("GET", page.PATH):
        response = page.sign_in()
    else:
        response = respond(Problem("send the server's token as 'Authorization: Bearer TOKEN'"), 401)
    response.headers["WWW-Authenticate"] = "Bearer"
    await response(scope, receive, send)
