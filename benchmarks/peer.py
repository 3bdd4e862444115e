"""A note's write, read and search beside basic-memory's. That is under the AGPL, so it only runs as a process."""

import os
import random
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count, cycle
from pathlib import Path

from benchmarks import data
from benchmarks.clients import HANDSHAKE, McpOverHttp
from benchmarks.measuring import Report, Side
from benchmarks.servers import dayloom, pids
from tests.support.http import rpc_message
from tests.support.processes import free_port, status_of
from tests.support.stack import eventually

# It searches by words alone, which is its quickest way, and reaches no network. From 0.24 on it always loads a model.
_SETTINGS = {"SEMANTIC_SEARCH_ENABLED": "false", "AUTO_UPDATE": "false", "NO_PROMOS": "1"}
_PAGE = 10  # basic-memory's default.


def measure(report: Report, scratch: Path, program: Path, notes: int, turns: int) -> None:
    pick, words = random.Random(9), data.Words()
    made = [
        {
            "title": f"{words.text(3)} {number}",
            "content": "\n\n".join(words.text(40) for _ in range(pick.randint(1, 8))),
        }
        for number in range(notes + 10 * (turns + 1))
    ]
    queries = [" ".join(pick.sample(each["content"].split(), pick.randint(1, 3))) for each in made[:notes]]
    calls = {
        "Dayloom": {
            "write": lambda n: ("create_note", {**made[n], "folder": "notes"}),
            "read": lambda n: ("get_note", {"note_id": n + 1}),
            "search": lambda n: ("search_notes", {"query": queries[n], "limit": _PAGE}),
        },
        "basic-memory": {
            "write": lambda n: ("write_note", {**made[n], "directory": "notes"}),
            "read": lambda n: ("read_note", {"identifier": f"notes/{made[n]['title'].replace(' ', '-')}"}),
            "search": lambda n: ("search_notes", {"query": queries[n], "page_size": _PAGE}),
        },
    }
    with (
        dayloom(scratch / "dayloom") as system,
        _basic_memory(program, scratch / "peer") as (url, pid),
        closing(McpOverHttp(system.url, HANDSHAKE)) as ours,
        closing(McpOverHttp(url, HANDSHAKE)) as theirs,
    ):
        hosts = {"Dayloom": ours, "basic-memory": theirs}

        def side(name: str, work: str, numbers: Iterator[int]) -> Side:
            def call() -> None:
                tool, arguments = calls[name][work](number := next(numbers))
                result = hosts[name].send(rpc_message("tools/call", {"name": tool, "arguments": arguments}, HANDSHAKE))
                text = result["result"]["content"][0]["text"]
                wanted = {"write": made[number]["title"].split()[0], "read": made[number]["content"][:50]}
                assert not result["result"].get("isError"), text
                assert wanted.get(work, "notes") in text, text

            return Side(call, [*pids(system), pid])

        for name in hosts:
            writing = side(name, "write", count())
            for _ in range(notes):
                writing.call()
        for work in ("read", "search", "write"):
            sides = {name: side(name, work, count(notes) if work == "write" else cycle(range(notes))) for name in hosts}
            own, peers = report.compare(f"a note's {work}", sides, turns).values()
            detail = f"{peers:.1f} ms, {own:.1f} ms"
            report.target(f"A note's {work}: basic-memory ÷ Dayloom", peers / own, 10, at_least=True, detail=detail)


@contextmanager
def _basic_memory(program: Path, folder: Path) -> Iterator[tuple[str, int]]:
    folder.mkdir()
    settings = _SETTINGS | {"HOME": str(folder / "notes"), "CONFIG_DIR": str(folder / "config")}
    environment = os.environ | {"HOME": str(folder)} | {f"BASIC_MEMORY_{name}": each for name, each in settings.items()}
    port = free_port()
    command = [program, "mcp", "--transport", "streamable-http", "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            eventually(lambda: time.sleep(0.2) or status_of(f"http://127.0.0.1:{port}/"), 300)
            yield f"http://127.0.0.1:{port}/mcp", process.pid
        finally:
            process.kill()
