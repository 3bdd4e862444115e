"""The `dayloom` command.

Start at `main.py`, which finds a command in `commands/`. `dayloom up` is `supervisor.py`, which starts each of the five
processes through `launch.py`.
"""
