"""Times writes for `journal.py`. A release's Python runs it too, so it imports only what every release has.

Each line of input is a tool and a list of its arguments. Each line of output is the CPU seconds that those calls took.
"""

import json
import sys
import time

from dayloom.launch import open_backend

try:
    from dayloom_config.settings import Settings
except ImportError:
    from dayloom_common.settings import Settings  # Its place in the first release.


def caller(kind: str) -> list[object]:
    if kind == "release":
        return []
    from dayloom_contract.authors import new_change_id
    from dayloom_serving.guard import Caller

    return [Caller(may_write=True, author="claude", change_id=new_change_id() if kind == "with a change id" else None)]


def main(folder: str, kind: str) -> None:
    settings = Settings(_env_file=None, data_dir=folder, timezone="America/New_York")
    backend = open_backend("tasks", settings, settings.clock())
    for line in sys.stdin:
        tool, calls = json.loads(line)
        callers = [caller(kind) for _ in calls]
        started = time.process_time()
        for arguments, each in zip(calls, callers, strict=True):
            assert backend.call(tool, arguments, *each)["success"]
        print(time.process_time() - started, flush=True)
    backend.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
