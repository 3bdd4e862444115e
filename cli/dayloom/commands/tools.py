"""`dayloom tools` and `dayloom call`."""

import click
from click.shell_completion import CompletionItem

from dayloom.clients import gateway_client
from dayloom.completion import completing
from dayloom.output import complain, json_option, print_json, print_rows, print_section, say, say_result, word_for_model
from dayloom.terminal import has_terminal
from dayloom_client.gateway import GatewayClient
from dayloom_contract.arguments import nearest
from dayloom_contract.authors import CLI
from dayloom_contract.operations import PreviewCalls
from dayloom_contract.results import Json, checked
from dayloom_contract.tools import Tool, is_listing
from dayloom_errors import DayloomError, not_found, plain_of, quoted
from dayloom_time.moments import from_iso, spoken_iso, spoken_time


@click.command()
@json_option
def tools(as_json: bool) -> None:
    """List the tools that the gateway offers."""
    listed = gateway_client().tools()
    if as_json:
        print_json([{name: each.get(name) for name in ("name", "description", "inputSchema")} for each in listed])
    else:
        print_rows((tool["name"], tool["description"].split(". ")[0].rstrip(".") + ".") for tool in listed)


@completing
def _tool_names(*_: object) -> list[tuple[str, str]]:
    return [(each["name"], "") for each in gateway_client().tools()]


def _pairs(context: click.Context, parameter: click.Parameter, typed: str) -> list[CompletionItem]:
    """An argument's name, and after its = the values that it takes."""

    def choices(*_: object) -> list[tuple[str, str]]:
        properties = _described(context.params["tool"])["inputSchema"]["properties"]
        if "=" not in typed:
            return [(f"{name}=", spec["description"]) for name, spec in properties.items()]
        return [(f"{name}={value}", "") for name, spec in properties.items() for value in _choices(spec)]

    return completing(choices)(context, parameter, typed)


@click.command(add_help_option=False)
@click.argument("tool", required=False, shell_complete=_tool_names)
@click.argument("pairs", nargs=-1, metavar="[NAME=VALUE]...", shell_complete=_pairs)
@json_option
@click.option("-h", "--help", "wants_help", is_flag=True, help="Show this, or after a tool's name its arguments.")
@click.pass_context
def call(context: click.Context, tool: str | None, pairs: tuple[str, ...], as_json: bool, wants_help: bool) -> None:
    """Call one tool, as in: dayloom call create_task title="Pay rent" due_date=friday"""
    if wants_help:
        _print_help(_described(tool)) if tool else say(context.get_help())
        return
    if tool is None:
        raise click.UsageError("Name a tool. `dayloom tools` lists them.")
    word_for_model(context)
    whole = {"brief": "false"} if is_listing(tool) and not as_json else {}  # The table shows every task's status.
    client, arguments = gateway_client(), whole | _arguments(pairs)
    if tool == "delete_event" and has_terminal():
        client = client.for_change(CLI)
        arguments = _offer_to_decline(client, arguments)
    result = client.result(tool, arguments)
    if as_json:
        print_json(result)
    checked(result)
    if not as_json:
        _print_result(result)


def _offer_to_decline(client: GatewayClient, delete: dict[str, str]) -> dict[str, str]:
    """Gives the delete's arguments. It asks first, since to answer afterwards it would have to restore the event."""
    which = {name: value for name, value in delete.items() if name in ("event_id", "expected_version")}
    decline = {**which, "scope": "all", "my_response": "declined"}

    def mails(tool: str, arguments: Json) -> bool | None:
        """None if the call would fail."""
        [(preview, _)] = client.run(PreviewCalls(service="calendar", calls=[{"tool": tool, "arguments": arguments}]))
        return preview["mails"] if preview else None

    try:
        tells_nobody = mails("update_event", decline) and mails("delete_event", delete) is False
    except DayloomError:  # A client's token cannot preview. Any other fault is the delete's to report.
        return delete
    if not (tells_nobody and click.confirm("Deleting an invitation does not decline it. Decline it first?", err=True)):
        return delete
    complain(plain_of(client.call("update_event", **decline)["message"]))
    return {name: value for name, value in delete.items() if name != "expected_version"}


def _described(name: str) -> Json:
    """Dayloom's own tools are described without a running gateway."""
    from dayloom_contract import events, notes, tasks  # A plain call starts without these.

    own = {tool.name: tool for module in (tasks, events, notes) for tool in map(Tool, module.TOOLS)}
    if name in own:
        return dict(own[name].definition)
    raise not_found(f"The tool {quoted(name)} was not found. Did you mean {nearest(name, list(own))}?")


def _print_help(tool: Json) -> None:
    schema = tool["inputSchema"]
    say(f"Usage: dayloom call {tool['name']} [NAME=VALUE]...\n\n{tool['description']}\n")
    print_rows(
        (name, f"{'Required. ' * (name in schema.get('required', ()))}{spec['description']}{_accepted(spec)}")
        for name, spec in schema["properties"].items()
    )


def _choices(spec: Json) -> list[str]:
    return list(spec.get("enum") or spec.get("items", {}).get("enum", ()))


def _accepted(spec: Json) -> str:
    kinds = {"boolean": "true or false", "integer": "a number", "array": "a list, with commas"}
    accepted = ": ".join(filter(None, (kinds.get(spec["type"]), ", ".join(_choices(spec)))))
    return accepted and f" ({accepted})"


def _arguments(pairs: tuple[str, ...]) -> dict[str, str]:
    """Values stay text: the tool's own schema says how each is read."""
    arguments: dict[str, str] = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals or name in arguments:
            raise click.UsageError(f"Give each argument once, as NAME=VALUE. {pair!r} is not.")
        arguments[name] = value
    return arguments


def _print_result(result: Json) -> None:
    say_result(result)
    data = result["data"]
    if isinstance(data, list):
        print_rows(map(_record_row, data))
    elif isinstance(data, dict) and "undo" not in result:
        print_rows((name, value) for name, value in data.items() if value not in (None, []) and name != "content")
        if data.get("content"):
            say(f"\n{data['content']}")
    for name in ("subtasks", "backlinks"):
        if result.get(name):
            print_section(name.capitalize(), list(map(_record_row, result[name])))
    for name in ("projects", "tags", "folders", "calendars"):
        if name in result:
            print_section(name.capitalize(), [(each.get("open", ""), each["name"]) for each in result[name]])
    free = result.get("free_slots", ())
    print_rows(map(_slot_row, free))
    if result.get("next_cursor"):
        say(f"cursor={result['next_cursor']}")


def _slot_row(slot: Json) -> tuple[str, str, str]:
    during = f", during {', '.join(slot['during'])}" if "during" in slot else ""
    return "free", spoken_iso(slot["start_time"]), f"to {spoken_time(from_iso(slot['end_time']))}{during}"


def _record_row(record: Json) -> tuple[int, str, str]:
    when = record.get("start_time") or record.get("due_date")
    marks = [name for name in ("blocked", "declined", "partial") if record.get(name)]
    marks += ["not answered"] * (record.get("my_response") == "needs_action")
    state = "  ".join(filter(None, (record.get("status"), *marks, when and spoken_iso(when))))
    text = ": ".join(filter(None, (record["title"], record.get("snippet"))))
    if record.get("dates", [when]) != [when]:
        text += f" · dates: {', '.join(map(spoken_iso, record['dates']))}"
    return record["id"], state, text
