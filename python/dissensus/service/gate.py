"""What every request passes through: the token is checked, and the outcome is counted."""

import time
from collections.abc import Callable
from functools import cache
from hmac import compare_digest

from prometheus_client import CollectorRegistry, Histogram
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_BUCKETS = 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30, 120


class Gate:
    """A request without the token goes to `turn_away`, so no route can be left open by mistake."""

    def __init__(
        self, app: ASGIApp, token: str, turn_away: ASGIApp, registry: CollectorRegistry
    ) -> None:
        self._app, self._token, self._turn_away = app, token.encode(), turn_away
        seconds = Histogram(
            "dissensus_request_seconds",
            "Time from a request's headers to its response.",
            ("operation", "status"),
            buckets=_BUCKETS,
            registry=registry,
        )
        self._series: Callable[[str, int], Histogram] = cache(seconds.labels)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        start, status = time.perf_counter(), 500

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            app = self._app if self._has_token(scope) else self._turn_away
            await app(scope, receive, send_noting_status)
        finally:
            # Labels come from the routes, so clients cannot multiply the series.
            operation = getattr(scope.get("route"), "name", "none")
            self._series(operation, status).observe(time.perf_counter() - start)

    def _has_token(self, scope: Scope) -> bool:
        for name, value in scope["headers"]:
            if name == b"authorization":
                scheme, _, token = value.partition(b" ")
                return scheme.lower() == b"bearer" and compare_digest(token.strip(), self._token)
        return False
