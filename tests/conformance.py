"""Runs the MCP project's conformance scenarios against a real gateway. It needs `npx`, from Node.js 22."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from dayloom.launch import process_app
from dayloom_contract import SERVICES
from tests.support.http import TOKEN
from tests.support.stack import running_stack

SUITE = "@modelcontextprotocol/conformance@0.2.0-alpha.12"
# The tools-call scenarios need the suite's own sample tools. They pass on "unknown tool", and so prove nothing.
_BOTH = ["tools-list", "resources-list", "prompts-list", "dns-rebinding-protection"]
SCENARIOS = {
    "2025-11-25": ["server-initialize", "ping", *_BOTH],
    "2026-07-28": [
        *_BOTH,
        *("caching", "http-header-validation", "sep-2164-resource-not-found", "server-sse-multiple-streams"),
    ],
}


def with_token(app):
    """The suite has no way to send one."""

    async def adding(scope, receive, send):
        headers = [*scope.get("headers", ()), (b"authorization", f"Bearer {TOKEN}".encode())]
        await app({**scope, "headers": headers}, receive, send)

    return adding


def main():
    if not shutil.which("npx"):
        return "The conformance suite needs npx: install Node.js 22 or newer."
    failed = 0
    with tempfile.TemporaryDirectory() as folder, running_stack(Path(folder), start=SERVICES) as system:
        system.start("gateway", with_token(process_app("gateway", system.settings, system.clock, print)))
        for version, scenarios in SCENARIOS.items():
            for scenario in scenarios:
                options = ["--url", system.url, "--spec-version", version, "--scenario", scenario]
                done = subprocess.run(
                    ["npx", "--yes", SUITE, "server", *options], cwd=folder, capture_output=True, text=True
                )
                summary = next((line for line in done.stdout.splitlines() if line.startswith("Passed:")), "")
                print(f"{'FAIL' if done.returncode else 'ok  '} {version} {scenario:30} {summary}")
                if done.returncode:
                    failed += 1
                    print(done.stdout, done.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
