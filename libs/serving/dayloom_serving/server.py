"""Listening on a port."""

import errno
import signal
import socket
import sys

import uvicorn
from starlette.types import ASGIApp

from dayloom_errors import StartupError
from dayloom_serving.stopping import Server

KEEP_ALIVE_SECONDS = 75  # Longer than the gateway keeps an idle connection, so it never reuses a closing one.
GRACE_SECONDS = 10  # For running calls after SIGTERM. An open stream is cut off then.


def listen(host: str, port: int) -> socket.socket:
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        return socket.create_server(address[:2], family=family, backlog=1024)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise StartupError(
                f"Port {port} is in use: stop what is using it, which may be Dayloom, or choose another with --port."
            ) from None
        raise StartupError(f"Cannot listen on {host} port {port}: {error.strerror}.") from None


def http_server(app: ASGIApp) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        # Windows' default loop closes its port for good when a caller leaves while being accepted (CPython 93821).
        loop="asyncio:SelectorEventLoop" if sys.platform == "win32" else "auto",
        log_config=None,
        access_log=False,  # An address can hold the feed's token.
        ws="none",
        lifespan="on",
        proxy_headers=False,
        server_header=False,
        date_header=False,  # The guard adds it. uvicorn's needs a tick every second.
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    return Server(config)


def serve(server: uvicorn.Server, listener: socket.socket) -> None:
    """Run until SIGTERM or Ctrl-C."""
    # uvicorn raises the signal again once it has stopped, which would turn a clean stop into a failure.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, server.handle_exit)
    server.run([listener])
