"""Finds the command, and turns every failure into a sentence and an exit code."""

import io
import os
import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

import click

from dayloom_contract import VERSION
from dayloom_errors import DayloomError, StartupError

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

# Each command's module in dayloom.commands, and its line in --help. Listing them imports nothing.
COMMANDS = {
    "up": ("processes", "Start all of Dayloom."),
    "open": ("processes", "Open the page, signed in."),
    "serve": ("processes", "Start one process."),
    "autostart": ("autostart", "Start Dayloom at each login."),
    "status": ("status", "Show what is running."),
    "doctor": ("doctor", "Find what is wrong, and say how to mend it."),
    "settings": ("settings", "Show or change the settings."),
    "connect": ("hosts", "Let an MCP host in, and print its configuration."),
    "clients": ("clients", "Give an assistant a token of its own, or take it away."),
    "approvals": ("approvals", "Show the changes that wait for your approval."),
    "approve": ("approvals", "Let a waiting change be made."),
    "deny": ("approvals", "Drop a waiting change."),
    "stdio": ("hosts", "Serve the tools on standard input and output."),
    "today": ("agenda", "Show what is overdue, due today and on today's calendar."),
    "week": ("agenda", "Show a week's events and deadlines."),
    "search": ("agenda", "Find tasks, events and notes."),
    "add": ("tasks", "Add a task."),
    "done": ("tasks", "Complete tasks."),
    "rename": ("tasks", "Rename a project or a tag."),
    "calendars": ("calendars", "List or change the calendars."),
    "sync": ("sync", "Sync with Google, a CalDAV server, a calendar's address or a folder of notes."),
    "notify": ("notify", "Send a notification through every channel."),
    "tools": ("tools", "List the tools."),
    "call": ("tools", "Call one tool."),
    "history": ("history", "Show who changed what, and when."),
    "trash": ("history", "Show or empty the trash."),
    "ask": ("agent", "Ask the agent for one thing."),
    "chat": ("agent", "Talk with the agent."),
    "undo": ("undo", "Reverse a change, an author's changes, or the agent's last."),
    "run": ("routines", "Run a routine now."),
    "plan": ("routines", "Plan tasks into free working hours."),
    "import": ("transfer", "Import a calendar, tasks or notes."),
    "export": ("transfer", "Export a calendar, tasks or notes."),
    "backup": ("backup", "Write every record to one file."),
    "restore": ("backup", "Bring a backup back."),
}


def _prepare_streams() -> None:
    for name in ("stdin", "stdout", "stderr"):
        if (stream := getattr(sys, name)) is None:  # Under pythonw.exe, which is how autostart runs on Windows.
            setattr(sys, name, open(os.devnull, "r+", encoding="utf-8"))  # noqa: SIM115, PTH123
        elif sys.platform == "win32" and isinstance(stream, io.TextIOWrapper) and "PYTHONIOENCODING" not in os.environ:
            # A pipe or a file would get the system's code page, which lacks most of the world's letters.
            stream.reconfigure(encoding="utf-8", errors=stream.errors)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Where output is not UTF-8, a letter that it lacks must not fail a command whose change is made.
        sys.stdout.reconfigure(errors="backslashreplace")


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"dayloom.commands.{COMMANDS[cmd_name][0]}")
        commands = (each for each in vars(module).values() if isinstance(each, click.Command))
        return next(command for command in commands if command.name == cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list["CompletionItem"]:
        from click.shell_completion import CompletionItem

        names = [CompletionItem(name, help=line) for name, (_, line) in COMMANDS.items() if name.startswith(incomplete)]
        return names + click.Command.shell_complete(self, ctx, incomplete)

    def main(self, *arguments: Any, **options: Any) -> Any:
        _prepare_streams()
        if "_DAYLOOM_COMPLETE" in os.environ:
            import_module("dayloom.bash_completion")
        # On Windows click would expand `~5`, `%PATH%`, `$HOME` and `*` in every argument, even a quoted one.
        return super().main(*arguments, **options, windows_expand_args=False)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            if change_id := ctx.meta.get("change_id"):
                advice = f"Run the command again to finish it, or take that back: dayloom undo --change {change_id}"
                click.echo(f"\nA part of it may be done already, which `dayloom history` shows. {advice}", err=True)
            raise
        except (DayloomError, StartupError) as error:
            from dayloom.output import complain, failure_text

            complain(failure_text(error))
            ctx.exit(2 if isinstance(error, DayloomError) and error.code == "validation_error" else 1)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, prog_name="dayloom")
def main() -> None:
    """Your tasks, calendar and notes, on your own machine, for any AI assistant to use safely."""
