"""FastAPI with msgspec in place of Pydantic.

The library's own structs then validate requests, make responses and give the OpenAPI schemas.
"""

import re
from collections.abc import Callable, Coroutine
from http import HTTPStatus
from typing import Any

import msgspec
from fastapi import FastAPI, Request, Response
from fastapi.routing import APIRoute
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from dissensus.errors import DissensusError, InputError
from dissensus.service import limits
from dissensus.service.bodies import MalformedError, TooLargeError, decode

Handler = Callable[[Request], Coroutine[Any, Any, Response]]

_NAME = "^[A-Za-z0-9_][A-Za-z0-9_.:@-]{0,199}$"
_is_name = re.compile(_NAME).fullmatch
_REFUSALS = 400, 401, 404, 408, 409, 413, 422, 429, 503


class Problem(msgspec.Struct):
    """Why a request was refused."""

    detail: str


class _DirectRoute(APIRoute):
    """Handlers take the bare request, so there are no dependencies to solve."""

    def get_route_handler(self) -> Handler:
        return self.endpoint


class Api(FastAPI):
    def __init__(self, body_bytes: int, **options: Any) -> None:
        # The pages that browse a schema load their scripts from other hosts.
        super().__init__(docs_url=None, redoc_url=None, redirect_slashes=False, **options)
        self.body_bytes = body_bytes
        self._contents: list[tuple[dict[str, Any], Any]] = []  # Each awaits its type's schema.
        self.add_exception_handler(404, _no_such_path)
        self.add_exception_handler(405, self._list_methods)

    def operation(
        self,
        request_line: str,
        takes: Any = None,
        gives: Any = None,
        *,
        statuses: tuple[int, ...] = (200,),
        optional: bool = False,
    ) -> Callable[[Handler], Handler]:
        """Add a handler, and describe it: it `takes` and `gives` these types as JSON."""
        method, path = request_line.split()
        responses: dict[int | str, dict[str, Any]] = {
            str(status): {"description": HTTPStatus(status).phrase}
            | self._content(Problem if status >= 400 else gives)
            for status in (*statuses, *_REFUSALS)
        }
        extra: dict[str, Any] = {"responses": responses}
        if takes is not None:
            extra["requestBody"] = {"required": not optional} | self._content(takes)
        if "{name}" in path:
            name = {"type": "string", "pattern": _NAME}
            extra["parameters"] = [{"name": "name", "in": "path", "required": True, "schema": name}]

        def add(handler: Handler) -> Handler:
            self.router.add_api_route(
                path,
                handler,
                methods=[method],
                status_code=statuses[0],
                operation_id=handler.__name__,
                response_class=Response,
                route_class_override=_DirectRoute,
                openapi_extra=extra,
            )
            return handler

        return add

    def openapi(self) -> dict[str, Any]:
        if self.openapi_schema is None:
            holders, types = zip(*self._contents, strict=True)
            template = "#/components/schemas/{name}"
            schemas, components = msgspec.json.schema_components(types, ref_template=template)
            for holder, schema in zip(holders, schemas, strict=True):
                holder["schema"] = schema
            document = super().openapi()
            bearer = {"token": {"type": "http", "scheme": "bearer"}}
            document["components"] = {"schemas": components, "securitySchemes": bearer}
            document["security"] = [{"token": []}]
        return super().openapi()

    async def read(self, request: Request, kind: Any) -> Any:
        """A small body, decoded here."""
        body = Body(request, min(self.body_bytes, limits.STEP_BYTES))
        return decode(await body.whole() or b"{}", kind)

    async def _list_methods(self, request: Request, _: Exception) -> Response:
        """FastAPI names only those of the path's first route."""
        routes = (r for r in self.routes if isinstance(r, Route))
        here = (r for r in routes if r.path_regex.match(request.scope["path"]))
        allowed = ", ".join(sorted(method for route in here for method in route.methods or ()))
        response = respond(Problem(f"this path takes {allowed}"), 405)
        response.headers["Allow"] = allowed
        return response

    def _content(self, kind: Any) -> dict[str, Any]:
        if kind is None:
            return {}
        holder: dict[str, Any] = {}
        self._contents.append((holder, kind))
        return {"content": {"application/json": holder}}


class Body:
    """A request's bytes, which are refused as soon as they are known to pass the limit."""

    def __init__(self, request: Request, limit: int) -> None:
        self._receive, self._limit = request.receive, limit
        self._data, self._has_more = bytearray(), True
        self._check(int(request.headers.get("content-length", 0)))

    async def fits(self, size: int) -> bool:
        """Whether the body ends within `size` bytes. No more is read than it takes to tell."""
        while self._has_more and len(self._data) <= size:
            message = await self._receive()
            if message["type"] == "http.disconnect":
                raise MalformedError("the client left before its body ended")
            self._data += message.get("body", b"")
            self._has_more = message.get("more_body", False)
            self._check(len(self._data))
        return len(self._data) <= size

    async def whole(self) -> bytearray:
        await self.fits(self._limit)
        return self._data

    def _check(self, size: int) -> None:
        if size > self._limit:
            raise TooLargeError(f"the body may have at most {self._limit:,} bytes")


class Shortcut:
    """Takes one POST operation's requests straight to its handler.

    FastAPI's middleware and routing take as long as it does to judge a turn and store it.
    """

    def __init__(self, api: Api, operation: str) -> None:
        self._api = api
        self._refuse: Callable[..., Any] = api.exception_handlers[DissensusError]
        [self._route] = (r for r in api.routes if isinstance(r, APIRoute) and r.name == operation)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        route = self._route
        match = scope.get("method") == "POST" and route.path_regex.match(scope["path"])
        if not match:
            await self._api(scope, receive, send)
            return
        scope.update(route=route, path_params=match.groupdict())
        request = Request(scope, receive)
        try:
            response = await route.endpoint(request)
        except DissensusError as error:
            response = await self._refuse(request, error)
        await response(scope, receive, send)


async def _no_such_path(*_: object) -> Response:
    return respond(Problem("there is no such path: GET /openapi.json lists them"), 404)


def name_in(request: Request) -> str:
    name: str = request.path_params["name"]
    if not _is_name(name):
        raise InputError(
            "a name is up to 200 letters, digits and _.:@-, and starts with none of .:@-"
        )
    return name


def respond(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")
