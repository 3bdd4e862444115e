"""What FastMCP gives with its default settings. Run as: python -m benchmarks.baselines KIND PORT"""

import sys

from fastmcp import FastMCP
from fastmcp.client.transports import StreamableHttpTransport
from fastmcp.server import create_proxy


def single(server: FastMCP) -> None:
    """One process with no gateway, running the same query as our tasks service."""
    from dayloom.launch import open_backend
    from dayloom_config.settings import Settings

    settings = Settings.load()
    tasks = open_backend("tasks", settings, settings.clock())

    @server.tool
    def get_task(task_id: int) -> dict:
        return tasks.call("get_task", {"task_id": task_id})


def mount(server: FastMCP) -> None:
    """FastMCP's own gateway, over our three services."""
    from dayloom_config.settings import Settings
    from dayloom_contract import SERVICES

    for name in SERVICES:
        settings = Settings.load()
        server.mount(create_proxy(StreamableHttpTransport(settings.service_url(name), auth=settings.token)))


def bare(server: FastMCP) -> None:
    @server.tool
    def add(first: int, second: int) -> int:
        return first + second


if __name__ == "__main__":
    baseline = FastMCP("baseline")
    {"single": single, "mount": mount, "bare": bare}[sys.argv[1]](baseline)
    baseline.run("http", port=int(sys.argv[2]), show_banner=False)  # The banner would look for updates.
