"""The routes of live sessions: post a turn, get the reading."""

import asyncio
from contextlib import suppress

import msgspec
from fastapi import Request, Response

from dissensus.errors import DissensusError
from dissensus.monitor import Observation, Profile
from dissensus.service.api import Api, name_in, respond
from dissensus.service.bodies import Arguments
from dissensus.service.commits import GroupCommit
from dissensus.store.live import LiveSessions, LiveTurn


class OpenSession(Arguments, frozen=True):
    profile: Profile | None = None


class LiveSession(msgspec.Struct):
    """`latest` is null until the first turn."""

    name: str
    latest: Observation | None


def add_routes(api: Api, store: LiveSessions, disk: GroupCommit) -> None:
    @api.operation("POST /v1/sessions/{name}/turns", LiveTurn, Observation)
    async def observe(request: Request) -> Response:
        """Take in a turn. It is on disk before the reading comes back, and a retry counts once."""
        turn = await api.read(request, LiveTurn)
        return respond(await disk.call(store.observe, name_in(request), turn))

    @api.operation(
        "PUT /v1/sessions/{name}", OpenSession, LiveSession, statuses=(201, 200), optional=True
    )
    async def open_session(request: Request) -> Response:
        """Start watching a session. If it is open already, nothing changes."""
        name, settings = name_in(request), await api.read(request, OpenSession)
        is_new = await disk.call(store.open, name, settings.profile)
        if is_new:
            return respond(LiveSession(name, None), 201)
        return await read_session(request)

    @api.operation("GET /v1/sessions/{name}", gives=LiveSession)
    async def read_session(request: Request) -> Response:
        """The reading after the latest turn."""
        name = name_in(request)
        return respond({"name": name, "latest": await disk.call(store.latest, name)})

    @api.operation("DELETE /v1/sessions/{name}", statuses=(204,))
    async def close_session(request: Request) -> Response:
        """Forget a session and its turns."""
        await disk.call(store.delete, name_in(request))
        return Response(status_code=204)


async def expire_forever(store: LiveSessions, disk: GroupCommit) -> None:
    """One at a time, so that turns never wait behind a crowd of sessions that expire together."""
    while True:
        await asyncio.sleep(1)
        with suppress(DissensusError):  # It was logged, and the next round tries again.
            while await disk.call(store.expire_one):
                pass
