"""Running the editor, for this machine only."""

import os
import socket
from contextlib import suppress

import uvicorn

from hybrid.errors import HybridError
from hybrid.web.app import create_app
from hybrid.web.workshop import Workshop

HOST = "127.0.0.1"


def listen(port: int) -> socket.socket:
    """Take a port on loopback; 0 takes any that is free."""
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise HybridError(f"Cannot use port {port}: {cause}. Choose another --port.") from error


def address(listener: socket.socket) -> str:
    """Where a browser finds the editor."""
    return f"http://{HOST}:{listener.getsockname()[1]}/"


def server(workshop: Workshop) -> uvicorn.Server:
    """A quiet server of the editor, to `run` on a socket from `listen`."""
    config = uvicorn.Config(
        create_app(workshop), log_level="error", lifespan="off", ws="none", proxy_headers=False
    )
    return uvicorn.Server(config)


def serve(workshop: Workshop, listener: socket.socket) -> None:
    """Answer until Ctrl-C."""
    with suppress(KeyboardInterrupt):
        server(workshop).run([listener])
