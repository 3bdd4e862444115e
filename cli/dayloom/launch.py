"""Starting one of the five processes. Each imports only its own part."""

import gc
import math
import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from importlib import import_module
from typing import TYPE_CHECKING, Any

from starlette.types import ASGIApp

from dayloom.folder_lock import sole_use_of
from dayloom.welcome import has_started, welcome
from dayloom_client.gateway import GatewayClient
from dayloom_config.compose import ComposeSettings
from dayloom_config.owner_token import token_path
from dayloom_config.settings import Settings
from dayloom_errors import DayloomError, StartupError
from dayloom_serving.logs import log, start_logging
from dayloom_serving.server import GRACE_SECONDS, http_server, listen, serve
from dayloom_time.clock import Clock

if TYPE_CHECKING:
    from dayloom_records.backend import Backend

_OTHERS_START_SECONDS = 20  # After that, the page opens without a service that is down.


def open_backend(service: str, settings: Settings, clock: Clock) -> "Backend[Any]":
    from dayloom_records.backend import Backend

    return Backend(import_module(f"dayloom_{service}.definition").DEFINITION, settings, clock)


def process_app(process: str, settings: Settings, clock: Clock, stop: Callable[[str], None]) -> ASGIApp:
    if process == "gateway":
        from dayloom_gateway.app import gateway_app

        return gateway_app(settings, clock, stop)
    if process == "agent":
        from dayloom_web.app import agent_app

        return agent_app(settings, clock)
    from dayloom_records.app import service_app

    return service_app(open_backend(process, settings, clock))


def serve_on_port(process: str, settings: Settings, host: str, port: int, *, supervised: bool) -> None:
    """Under `dayloom up`, the supervisor guards the data folder and says where things are."""
    reasons: list[str] = []

    def stop(reason: str) -> None:
        reasons.append(reason)
        server.should_exit = True

    clock = settings.clock()
    if process == "agent" and not settings.agent_url and not ComposeSettings.load().project:
        settings = settings.model_copy(update={"agent_url": f"http://127.0.0.1:{port}"})
    with ExitStack() as stack:
        if process == "agent" and not supervised:
            stack.enter_context(sole_use_of(settings.data_dir, settings.url, settings.page_url()))
        listen(host, port).close()  # Check the port before the slow imports, but open it only after them.
        server = http_server(process_app(process, settings, clock, stop))
        start_logging(process)
        _collect_as_a_server()
        if process == "agent" and ComposeSettings.load().project:
            # Compose starts all five at once, and routines that ran before the others answer would fail.
            _wait_for_the_others(settings.as_owner(), _OTHERS_START_SECONDS)
        listener = stack.enter_context(listen(host, port))
        if not supervised:
            log.info("Listening on %s port %s. The owner's token is in %s.", host, port, _token_place(settings))
            if process == "agent":
                threading.Thread(target=_welcome_once_ready, args=[settings.as_owner()], daemon=True).start()
        serve(server, listener)
    if reasons or not server.started:
        raise StartupError(reasons[0] if reasons else f"The {process} process failed to start.")


def _collect_as_a_server() -> None:
    """Often, and not among the objects made at start-up, so that it stays small and each pause of a call is short."""
    gc.freeze()
    gc.set_threshold(2000)  # Python's own default, as of 3.13.


def _token_place(settings: Settings) -> str:
    return "DAYLOOM_TOKEN" if settings.token else str(token_path())


def _wait_for_the_others(settings: Settings, seconds: float = math.inf) -> None:
    deadline = time.monotonic() + seconds
    while not has_started(GatewayClient.from_settings(settings)) and time.monotonic() < deadline:
        time.sleep(0.5)


def _welcome_once_ready(settings: Settings) -> None:
    _wait_for_the_others(settings)
    try:
        welcome(settings, "On Docker's volumes" if ComposeSettings.load().project else str(settings.data_dir))
    except DayloomError as error:
        log.warning("No link to the page could be made. %s", error)


def serve_on_stdio(service: str, settings: Settings) -> None:
    from dayloom_records.app import serve_stdio

    start_logging(service)
    settings.set_clock_face()
    backend = open_backend(service, settings, settings.clock())
    _collect_as_a_server()
    serve_stdio(backend)


def stop_with_parent() -> None:
    """The parent holds our standard input open. However it ends, even by SIGKILL, the pipe closes."""
    # On Windows, all other use of a pipe waits while a thread reads it, and some libraries look at standard input
    # as they load. So the pipe is moved out of their way.
    pipe, null = os.dup(0), os.open(os.devnull, os.O_RDONLY)
    os.dup2(null, 0)
    os.close(null)

    def watch() -> None:
        while os.read(pipe, 1024):
            pass
        signal.raise_signal(signal.SIGTERM)
        time.sleep(GRACE_SECONDS + 2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
