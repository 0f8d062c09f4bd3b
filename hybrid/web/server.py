"""Running the editor, for this machine only."""

import os
import signal
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from hybrid.errors import HybridError
from hybrid.web.app import create_app
from hybrid.web.jobs import FAILED, Job
from hybrid.web.session import OPEN, Session

HOST = "127.0.0.1"
PATIENCE = 5.0
"""Seconds for requests that are under way when the server stops."""
FAREWELL = 0.6
"""Seconds in which an open page learns why the model could not be opened."""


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


@contextmanager
def answering(app: ASGIApp, listener: socket.socket) -> Iterator[None]:
    """Answer requests on other threads meanwhile."""
    settings: dict[str, Any] = {"lifespan": "off", "ws": "none", "proxy_headers": False}
    server = uvicorn.Server(uvicorn.Config(app, log_level="error", interface="asgi3", **settings))
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join(PATIENCE)


def serve(session: Session, listener: socket.socket) -> None:
    """Answer until Ctrl-C. Jobs run on this thread, so that it stops them too, and at once."""

    def finished(job: Job) -> None:
        if job.kind == OPEN and job.state == FAILED:
            time.sleep(FAREWELL)
            raise HybridError(job.result)

    session.open()
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        for number in (signal.SIGINT, signal.SIGTERM):
            stack.callback(signal.signal, number, signal.signal(number, signal.default_int_handler))
        stack.enter_context(answering(create_app(session), listener))
        stack.callback(session.close)
        session.jobs.work(finished)
