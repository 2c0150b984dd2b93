"""Drawing the page, and its routes.

The page's script keeps the token and sends it as a header, as any client does. There is no cookie,
so a browser has nothing to attach to a request that another site forges.
"""

from base64 import b64encode
from hashlib import sha256
from importlib import resources
from math import log2

import jinja2
import msgspec
from fastapi import Request, Response
from fastapi.responses import HTMLResponse

from dissensus.kernels import cosine
from dissensus.protocols.hardening import State
from dissensus.protocols.hardening.rules import foundation_floor
from dissensus.protocols.verification.debates import split_entropy
from dissensus.service.api import Api, respond
from dissensus.service.protocols.stores import Stores
from dissensus.service.witness.forms import Form

PATH = "/witness"
_SHOWN = 50  # Of each kind.

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals |= {"cosine": cosine, "floor": foundation_floor, "log2": log2}
_templates.filters["entropy"] = split_entropy
_style, _script = (
    (resources.files(__package__) / "templates" / name).read_text("utf-8")
    for name in ("page.css", "page.js")
)
_style_hash, _script_hash = (b64encode(sha256(t.encode()).digest()) for t in (_style, _script))
_HEADERS = {
    "Content-Security-Policy": (
        f"default-src 'none'; style-src 'sha256-{_style_hash.decode()}'; "
        f"script-src 'sha256-{_script_hash.decode()}'; connect-src 'self'; img-src data:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
}


class Waiting(msgspec.Struct):
    """The names of sessions that need a person, longest wait first."""

    synthesis: list[str]
    decisions: list[str]


def add_routes(api: Api, stores: Stores) -> None:
    @stores.operation("GET /v1/waiting", gives=Waiting)
    def list_waiting() -> Waiting:
        """What the witness page shows."""
        return _waiting(stores)

    async def show(_: Request) -> Response:
        response: Response = await stores.run(_queue, stores)
        return response

    async def decide(request: Request) -> Response:
        form = await api.read(request, Form)
        return respond({"detail": await stores.run(form.submit, stores)})

    api.add_api_route(PATH, show, name="show_witness_page", include_in_schema=False)
    api.add_api_route(PATH, decide, methods=["POST"], include_in_schema=False)


def sign_in() -> Response:
    """What a browser gets first. It holds no data."""
    return _render(401, waiting=None)


def _waiting(stores: Stores) -> Waiting:
    decisions = stores.decisions.list(State.PROVISIONAL_LOCK, State.REQUIRES_HUMAN_VERIFICATION)
    decisions.sort(key=lambda summary: summary.updated)
    return Waiting(stores.synthesis.waiting(), [summary.id for summary in decisions])


def _queue(stores: Stores) -> Response:
    waiting = _waiting(stores)
    sessions = {id: stores.synthesis.load(id) for id in waiting.synthesis[:_SHOWN]}
    decisions = map(stores.decisions.get, waiting.decisions[:_SHOWN])
    return _render(
        200,
        waiting=waiting,
        # Someone may have decided since the list was made.
        sessions={id: session for id, session in sessions.items() if session.state.selah},
        decisions=[d for d in decisions if d.needs in ("validation", "review")],
    )


def _render(status: int, **values: object) -> Response:
    page = _templates.get_template("page.html").render(style=_style, script=_script, **values)
    return HTMLResponse(page, status, _HEADERS)
