"""Brainstorms under the Resonance Hybrid Protocol, with the client's agents."""

import msgspec
from msgspec.structs import asdict

from dissensus.protocols.resonance import Reply, Request, Result, Setup
from dissensus.service.protocols.stores import Stores


class BrainstormRequest(Request, frozen=True, kw_only=True):
    """`prompt` is all that the agent may be shown."""

    prompt: str  # type: ignore[assignment]


class BrainstormView(msgspec.Struct):
    """The requests may be answered in any order. There are none once there is a result."""

    requests: list[BrainstormRequest]
    result: Result | None


def add_routes(stores: Stores) -> None:
    store = stores.brainstorms

    def view(name: str) -> BrainstormView:
        requests = [BrainstormRequest(**asdict(r), prompt=r.prompt()) for r in store.requests(name)]
        return BrainstormView(requests, None if requests else store.result(name))

    @stores.operation("PUT /v1/brainstorms/{name}", Setup, BrainstormView)
    def open_brainstorm(name: str, setup: Setup) -> BrainstormView:
        """Start a brainstorm. Opening it again changes nothing."""
        store.open(name, setup)
        return view(name)

    @stores.operation("GET /v1/brainstorms/{name}", gives=BrainstormView)
    def read_brainstorm(name: str) -> BrainstormView:
        """Who should speak now, or the result."""
        return view(name)

    @stores.operation("POST /v1/brainstorms/{name}/replies", Reply, BrainstormView)
    def reply_to_brainstorm(name: str, reply: Reply) -> BrainstormView:
        """Answer one request."""
        store.submit(name, reply)
        return view(name)
