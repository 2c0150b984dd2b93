"""`dissensus serve`."""

import os
import re
from typing import Annotated

import typer

from dissensus.cli import options
from dissensus.errors import InputError, import_extra


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="With 0, any free port.")] = 8000,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    ledger: options.LedgerPath = options.DEFAULT_LEDGER,
    max_body_mib: Annotated[int, typer.Option(min=1, help="The largest request.")] = 64,
    max_sessions: Annotated[int, typer.Option(min=1, help="Live sessions open at once.")] = 100_000,
    idle_seconds: Annotated[
        int, typer.Option(min=1, help="A live session that is unused for this long is deleted.")
    ] = 86_400,
    cache_mib: Annotated[
        int, typer.Option(min=0, help="Memory for live sessions. The rest wait on disk.")
    ] = 512,
) -> None:
    """Answer over HTTP (service extra). Clients need the token in DISSENSUS_TOKEN."""
    for module in "fastapi", "httptools", "prometheus_client", "uvicorn", "uvloop":
        import_extra(module, "service")
    import secrets

    from dissensus.service import server
    from dissensus.service.app import make_app
    from dissensus.store.ledger import Ledger
    from dissensus.store.live import LiveSessions

    given = os.environ.get("DISSENSUS_TOKEN", "").strip()
    if not re.fullmatch("[!-~]*", given):
        raise InputError("DISSENSUS_TOKEN must be printable ASCII without spaces, to fit a header")
    if not host.strip():  # To a socket, that would mean every address.
        raise InputError("--host is empty")
    token = given or secrets.token_urlsafe(32)

    with server.listen(host, port) as listener, Ledger(ledger) as entries:
        sessions = LiveSessions(f"{ledger}.live", max_sessions, idle_seconds, cache_mib << 20)
        app = make_app(token, entries, sessions, max_body_mib << 20)
        address = server.address(listener)
        typer.echo(f"Serving on {address}\nWitness page: {address}/witness")
        if not given:
            typer.echo(f"Token: {token}")
        server.run(app, listener)
