"""The page's routes.

The browser loads one shell, which calls no service and so is never kept waiting. Its scripts fill each part with
HTML from a view, and post forms as JSON to an action.
"""

from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from importlib.resources import files

from anyio import CapacityLimiter, to_thread
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response, StreamingResponse
from starlette.routing import Route

from dayloom_agent.models.settings import ModelSettings
from dayloom_client.gateway import GatewayClient
from dayloom_config.settings import Settings
from dayloom_contract import SERVICES
from dayloom_contract.authors import PAGE
from dayloom_contract.results import Json
from dayloom_contract.sync import GOOGLE_RETURN
from dayloom_errors import Advice, DayloomError, advised, for_person, with_advice
from dayloom_routines.scheduler import Scheduler
from dayloom_serving.guard import respond
from dayloom_serving.logs import reported
from dayloom_time.clock import Clock
from dayloom_web import offline, reminders, undo
from dayloom_web.access import SHELL_PATHS, Access
from dayloom_web.activity.routes import AREA as ACTIVITY
from dayloom_web.area import Action, View
from dayloom_web.calendar.routes import AREA as CALENDAR
from dayloom_web.catalogue import Catalogue
from dayloom_web.chat import Chat
from dayloom_web.context import PageContext
from dayloom_web.forms import ActionResult, Form, offering_readings
from dayloom_web.live import Live
from dayloom_web.lost_answers import made_already
from dayloom_web.mail import asking_before_mail
from dayloom_web.notes import images
from dayloom_web.notes.routes import AREA as NOTES
from dayloom_web.rendering import render
from dayloom_web.search.routes import AREA as SEARCH
from dayloom_web.settings import google
from dayloom_web.settings.devices import DeviceRoutes
from dayloom_web.settings.routes import AREA as SETTINGS
from dayloom_web.settings.routes import shell_values
from dayloom_web.tasks.routes import AREA as TASKS

Endpoint = Callable[[Request], Awaitable[Response]]

THREADS_PER_SERVICE = 8

_AREAS = (CALENDAR, TASKS, NOTES, SEARCH, ACTIVITY, SETTINGS, reminders.AREA, offline.AREA)
_FILE_TYPES = {
    "css": "text/css",
    "js": "text/javascript",
    "svg": "image/svg+xml",
    "png": "image/png",
    "webmanifest": "application/manifest+json",
}
# How their names begin. The sign-in form needs them, and a phone fetches a manifest and icons without the cookie.
_PUBLIC_FILES = ("base.css", "forget.js", "kept.js", "icon", "manifest")
_SIGNED_OUT = "You are signed out. Sign in again in another tab, and go on here."
_ADVICE: Advice = {
    "damaged": "Backups in Settings brings a backup back, and keeps the damaged data.",
    "no_such_approval": "Activity shows what waits.",
    "already_approved": "Activity can undo it.",
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; manifest-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",  # With no-referrer a form would post `Origin: null`, which the guard refuses.
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-DNS-Prefetch-Control": "off",
    "Cache-Control": "no-store",
}


class PageRoutes:
    def __init__(
        self,
        settings: Settings,
        clock: Clock,
        client: GatewayClient,
        model: ModelSettings,
        scheduler: Scheduler,
    ) -> None:
        self.catalogue = Catalogue(settings, scheduler.timings, model)
        self._context = PageContext(client, clock, settings, scheduler, self.catalogue)
        self.access = Access(settings, clock)
        self.chat = Chat(self._context, model)
        self._live = Live(self._context, self.access, self.chat)
        # Each service has threads of its own, so a frozen one uses up no other's.
        self._threads = defaultdict[str, CapacityLimiter](partial(CapacityLimiter, THREADS_PER_SERVICE))
        self.routes: list[Route] = []
        for path in SHELL_PATHS:
            self._add("GET", path, self._shell, public=True)
        self._add("POST", "/sign-in", self.access.sign_in, public=True)
        self._add("POST", "/sign-out", self._sign_out, public=True)
        self._add("GET", "/sign-in", self.access.follow_link, public=True)
        self._add("GET", GOOGLE_RETURN, google.take_return, public=True)
        self._add("GET", "/key", self.access.key_frame, public=True)
        self._add("GET", images.IMAGE_PATH, partial(images.serve, self._context))
        self._add("GET", "/page/events", self._live.events)
        self._add("GET", "/page/chat/transcript", self._transcript)
        self._add("POST", "/page/chat/turn", self._turn)
        self._add("POST", "/page/chat/stop", self._stop)
        devices = DeviceRoutes(self._context, self.access, self._live.wake_streams)
        self._add("GET", "/page/devices/list", devices.listing)
        self._add("GET", "/page/devices/pairing", devices.pairing)
        self._add("POST", "/page/devices/sign-out", devices.sign_out)
        for area in _AREAS:
            for path, view in area.views.items():
                self._add("GET", f"/page/{path}", partial(self._view, path.split("/")[0], view))
            for path, action in area.actions.items():
                self._add("POST", f"/page/{path}", partial(self._action, path.split("/")[0], action, area.advice))
            for (method, path), transfer in area.transfers.items():
                self._add(method, f"/page/{path}", partial(transfer, self._context))
        for file in (files("dayloom_web") / "static").iterdir():
            if media_type := _FILE_TYPES.get(file.name.rpartition(".")[2]):
                endpoint = partial(_file, file.read_bytes(), media_type)
                self._add("GET", f"/static/{file.name}", endpoint, public=file.name.startswith(_PUBLIC_FILES))

    def _add(self, method: str, path: str, endpoint: Endpoint, *, public: bool = False) -> None:
        async def checked(request: Request) -> Response:
            try:
                has_no_key = path.startswith(("/static/", images.IMAGE_PATH))  # The browser fetches these by itself.
                allows = self.access.allows_shell if has_no_key else self.access.allows
                if not (public or allows(request)):
                    raise DayloomError("unauthorized", _SIGNED_OUT)
                response = await endpoint(request)
            except DayloomError as error:
                text = with_advice(reported(error).plain, error.reason, error.details, _ADVICE)
                response = respond(_shown({**error.result(), "error": text}, {}))
            response.headers.update({name: value for name, value in _HEADERS.items() if name not in response.headers})
            return response

        self.routes.append(Route(path, checked, methods=[method]))

    async def _view(self, part: str, view: View, request: Request) -> Response:
        query = Form(values=dict(request.query_params))
        try:
            return HTMLResponse(await to_thread.run_sync(view, self._context, query, limiter=self._threads[part]))
        except DayloomError as error:
            journal = self._context.scheduler.journals.get(error.details.get("service", part))
            if journal and error.code == "connection_error":
                journal.ask_anew()
            raise

    async def _action(self, part: str, action: Action, advice: Advice, request: Request) -> Response:
        form = Form.read(await request.body())
        with advised(advice), offering_readings(form), asking_before_mail():
            result = await to_thread.run_sync(self._act_once, part, action, form, limiter=self._threads[part])
        result = {"button": undo.undo_button(part, result.get("change_id")), **result, "data": True}
        return respond(_shown(result, advice))

    def _act_once(self, part: str, action: Action, form: Form) -> ActionResult:
        """An action that is not one service's must itself be safe to repeat."""
        client = self._context.client.having_shown(*form.mail_keys)
        if part not in SERVICES:
            return action(replace(self._context, client=client), form)
        context = replace(self._context, client=client.for_change(PAGE, form.change_id))
        return made_already(client, part, form) or action(context, form)

    async def _shell(self, request: Request) -> Response:
        if not self.access.allows_shell(request):
            return self.access.sign_in_page(request, f"{request.url.path}?{request.url.query}".removesuffix("?"))
        html = render(
            "shell.html",
            seconds_left=self.access.seconds_left(request),
            stamp=self.catalogue.stored.stamp(),
            settings=shell_values(self._context),
            model=self.catalogue.usable_model(),
        )
        return HTMLResponse(html)

    async def _sign_out(self, request: Request) -> Response:
        response = await self.access.sign_out(request)
        self._live.wake_streams()
        return response

    async def _transcript(self, request: Request) -> Response:
        return HTMLResponse(await self.chat.transcript(request.query_params.get("conversation", "")))

    async def _turn(self, request: Request) -> Response:
        events = self.chat.start(Form.read(await request.body()))
        return StreamingResponse(events, headers={"X-Accel-Buffering": "no"}, media_type="application/x-ndjson")

    async def _stop(self, request: Request) -> Response:
        self.chat.stop(Form.read(await request.body())["conversation"])
        return respond({"success": True})


def _shown(result: Json, advice: Advice) -> Json:
    """A result in the person's wording."""
    message = {"message": for_person(result["message"], advice)} if "message" in result else {}
    return {**result, **message, "warnings": [for_person(each, advice) for each in result.get("warnings", ())]}


async def _file(content: bytes, media_type: str, _: Request) -> Response:
    return Response(content, headers={"Service-Worker-Allowed": "/"}, media_type=media_type)
