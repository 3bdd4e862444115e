import json
from itertools import count

import pytest
from click.testing import CliRunner

from dayloom.main import main
from dayloom_contract import SERVICES
from dayloom_contract.operations import EmptyTrash
from tests.support.stack import running_stack

LISTINGS = {"tasks": "list_tasks", "calendar": "list_events", "notes": "list_notes"}


class User:
    """Runs `dayloom` commands against a stack, in a folder of their own."""

    def __init__(self, stack, folder):
        self.stack = stack
        self.client = stack.client
        self.folder = folder
        self._numbers = count()

    def run(self, *arguments, code=0, typed=None):
        environment = self.stack.environment()
        result = CliRunner().invoke(main, list(map(str, arguments)), typed, env=environment, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.stderr if code else result.stdout

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def imports(self, name, content=None, *flags):
        path = self.folder / name if content is None else self.write(name, content)
        return json.loads(self.run("import", path, "--json", *flags))

    def refused(self, name, content, *flags):
        return self.run("import", self.write(name, content), *flags, code=2)

    def exports(self, service, kind):
        path = self.folder / f"export-{next(self._numbers)}.{kind}"
        self.run("export", service, "--format", kind, "-o", path)
        return path

    def call(self, tool, /, **arguments):
        return self.client.call(tool, **arguments)["data"]

    def listed(self, service, **arguments):
        return list(self.client.records(LISTINGS[service], **arguments))

    def titled(self, service, **arguments):
        return {record["title"]: record for record in self.listed(service, **arguments)}

    def contents(self, service, **arguments):
        """The records, without what differs from one Dayloom to another."""
        records = self.listed(service, **arguments)
        titles = {record["id"]: record["title"] for record in records}
        own = dict.fromkeys(("id", "version", "created_at", "updated_at", "created_by", "updated_by"))
        shown = ({**record, **own, "parent_id": titles.get(record.get("parent_id"))} for record in records)
        return sorted(shown, key=str)

    def wipe(self, *services):
        for service in services or SERVICES:
            tool = LISTINGS[service].replace("list", "delete").removesuffix("s")
            calendar = service == "calendar"
            for record in self.listed(service, **({"series": True} if calendar else {})):
                arguments = {f"{tool.removeprefix('delete_')}_id": record["id"]}
                self.client.result(tool, arguments | ({"scope": "all"} if calendar else {}))
            self.client.run(EmptyTrash(service=service))


@pytest.fixture(scope="session")
def _shared_stack(tmp_path_factory):
    with running_stack(tmp_path_factory.mktemp("transfer")) as stack:
        yield stack


@pytest.fixture
def user(_shared_stack, tmp_path):
    """With an empty Dayloom, on Monday 4 January 2027 in New York."""
    user = User(_shared_stack, tmp_path)
    user.wipe()
    return user


@pytest.fixture
def user_of(tmp_path):
    return lambda stack: User(stack, tmp_path)
