"""Exports and backups, as files for the browser to save."""

import asyncio
import re
import shutil
from collections.abc import Callable
from typing import IO
from urllib.parse import quote, urlencode

from starlette.requests import Request
from starlette.responses import Response

from dayloom_client.transfer import download
from dayloom_config.compose import ComposeSettings
from dayloom_config.settings import FEED_PATH, base_url
from dayloom_contract.operations import ExportRecords, ListCalendars
from dayloom_contract.transfer import EXPORT_FORMATS
from dayloom_errors import invalid
from dayloom_routines.backups.archive import opened_backup
from dayloom_serving.streams import file_response, scratch_file
from dayloom_web.context import PageContext
from dayloom_web.forms import Form
from dayloom_web.rendering import render
from dayloom_web.settings.backups import listed_file


def calendars(context: PageContext, _: Form) -> str:
    return render("settings/calendars.html", calendars=context.client.run(ListCalendars()))


def feed(context: PageContext, _: Form) -> str:
    settings = context.settings
    path = f"{FEED_PATH}?{urlencode({'token': settings.feed_secret})}"
    places = {
        "On this machine": base_url(ComposeSettings.load().gateway_url(settings)),
        "From anywhere": settings.public_url,
    }
    return render("settings/feed.html", addresses={where: url + path for where, url in places.items() if url})


async def export(context: PageContext, request: Request) -> Response:
    query = Form(values=dict(request.query_params))
    service, kind, calendar = query["service"], query["format"], query["calendar"] or None
    if kind not in EXPORT_FORMATS.get(service, ()):
        raise invalid("There is no such export.")
    what = re.sub(r"\W+", "-", calendar or service)[:60]
    name = f"dayloom-{what}-{context.clock.now():%Y-%m-%d}.{'zip' if kind == 'markdown' else kind}"
    return await _saved(
        name, lambda out: download(context.client, ExportRecords(service=service, format=kind, calendar=calendar), out)
    )


async def backup(context: PageContext, request: Request) -> Response:
    name = request.query_params.get("name", "")

    def copy(out: IO[bytes]) -> None:
        file = listed_file(context, name)
        with opened_backup(file), file.open("rb") as source:  # A damaged one must not pass for a backup.
            shutil.copyfileobj(source, out)

    return await _saved(name, copy)


async def _saved(name: str, write: Callable[[IO[bytes]], object]) -> Response:
    """Written whole before it is sent, so that a failure is told, and no half of a file is saved."""
    with scratch_file() as file:
        await asyncio.to_thread(write, file)
        size = file.tell()
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name)}", "Content-Length": str(size)}
    return file_response(file, "application/octet-stream", headers)
