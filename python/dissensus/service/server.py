"""Listening for requests."""

import gc
import socket
import sys

import uvicorn
from starlette.types import ASGIApp

from dissensus.errors import InputError


def listen(host: str, port: int) -> socket.socket:
    """Bound before the server starts, so that its address can be printed and used at once."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise InputError(f"cannot listen on {host} port {port}: {error.strerror}") from None


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def run(app: ASGIApp, listener: socket.socket) -> None:
    config = uvicorn.Config(
        app,
        loop="uvloop",
        http="httptools",
        ws="none",
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        timeout_keep_alive=75,  # A model may take this long between a client's turns.
        timeout_graceful_shutdown=10,
    )
    gc.freeze()  # Or each full collection stops every request to walk the imported modules.
    # A turn gives up the GIL several times, and each time a busy thread keeps it for this long.
    sys.setswitchinterval(0.0005)
    uvicorn.Server(config).run([listener])
