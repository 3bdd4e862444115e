"""The agent's own work, beside the gateway calls that it makes. The model is a script that answers at once."""

import asyncio
from functools import partial
from pathlib import Path

from benchmarks import data
from benchmarks.measuring import Report, Side
from benchmarks.servers import dayloom, pids
from dayloom_agent import Agent
from dayloom_agent.gateway import Gateway
from dayloom_config.settings import Settings
from dayloom_contract.results import checked
from tests.support.model import ScriptedModel, call

TURNS = {
    "one read": [("list_tasks", {"overdue": True})],
    "one write": [("create_task", {"title": "Pay rent", "due_date": "friday"})],
    "a chain of three": [
        ("search_notes", {"query": data.RARE, "limit": 5}),
        ("list_events", {"free_minutes": 30, "limit": 5}),
        ("create_task", {"title": "Read it"}),
    ],
}


def measure(report: Report, folder: Path, turns: int) -> None:
    def whole_turn(calls: list) -> None:
        model.reset()
        model.script(*(call(name, **arguments) for name, arguments in calls), "Done.")
        assert len(agent.invoke("Do it.")["steps"]) == len(calls)

    async def calls_alone(calls: list) -> None:
        for name, arguments in calls:
            checked(await gateway.call(name, arguments))

    with dayloom(folder) as system, ScriptedModel() as model, asyncio.Runner() as runner:
        settings = Settings(_env_file=None, url=system.url, token=system.token, data_dir=folder, timezone=data.ZONE)
        loop, gateway = runner.get_loop(), Gateway(settings)
        with Agent(settings, model=model.settings) as agent:
            for name, calls in TURNS.items():
                sides = {
                    "whole turn": Side(partial(whole_turn, calls), pids(system)),
                    "its calls alone": Side(
                        lambda calls=calls: loop.run_until_complete(calls_alone(calls)), pids(system)
                    ),
                }
                turn, alone = report.compare(f"agent: {name}", sides, turns).values()
                report.target(f"agent, {name}: own work ÷ its calls", (turn - alone) / alone, 3)
