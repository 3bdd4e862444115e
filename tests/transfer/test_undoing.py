"""An import is one change, over all three services."""

import json

import pytest

from dayloom_client.transfer import upload
from dayloom_contract import SERVICES

FILES = {
    "tasks.csv": "title,parent,due,recurrence,status\nLeaf,Branch,,,\nBranch,Root,,,\nRoot,,,,\n"
    "Rent,,2027-01-01,monthly,completed\n",
    "swim.ics": "BEGIN:VCALENDAR\r\nBEGIN:VEVENT\r\nUID:swim\r\nSUMMARY:Swim\r\nDTSTART:20270105T140000Z\r\n"
    "DTEND:20270105T150000Z\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n",
}
NOTHING = {service: [] for service in SERVICES}


@pytest.fixture
def user(stack, user_of):
    user = user_of(stack)
    user.call("create_note", title="Soup", content="Lentils.")  # Beside Markdown, other files would be attachments.
    user.write("all/notes.json", user.exports("notes", "json").read_bytes())
    user.wipe("notes")
    for name, content in FILES.items():
        user.write(f"all/{name}", content)
    return user


def everything(user):
    return {service: user.contents(service) for service in SERVICES}


def test_an_import_is_undone_whole_and_can_be_made_again(user):
    assert user.imports("all", None, "--dry-run")["change_id"] is None
    first, imported = user.imports("all"), everything(user)
    assert {each["title"]: each["parent_id"] for each in imported["tasks"]}["Leaf"] == "Branch"
    history = json.loads(user.run("history", "--json"))
    assert ({(each["by"], each["change_id"]) for each in history}, len(history)) == (
        {("import", first["change_id"])},
        7,
    )
    assert user.imports("all")["change_id"] is None
    change_id = first["change_id"]
    for _ in range(2):
        user.run("undo", "--change", change_id)
        assert everything(user) == NOTHING
        again = user.imports("all")
        assert (again["created"], again["skipped"], again["warnings"]) == (7, 0, first["warnings"])
        assert everything(user) == imported
        change_id = again["change_id"]


def test_what_a_person_deleted_stays_in_the_trash(user):
    change_id = user.run("import", user.folder / "all").split()[-1]
    user.call("delete_note", note_id=user.titled("notes")["Soup"]["id"])
    user.run("undo", "--change", change_id)
    assert [each["title"] for each in user.imports("all")["skips"]] == ["Soup"]


def test_an_undo_that_a_dead_service_interrupts_is_finished_by_the_second_run(user, stack):
    change_id = user.imports("all")["change_id"]
    stack.stop("calendar")
    said = user.run("undo", "--change", change_id, code=1)
    assert ("part for calendar is left" in said, said.count(" again")) == (True, 1)
    stack.start("calendar")
    assert [len(records) for records in everything(user).values()] == [0, 1, 0]
    assert [each["title"] for each in json.loads(user.run("undo", "--change", change_id, "--json"))["undone"]] == [
        "Swim"
    ]
    assert everything(user) == NOTHING


def test_an_import_that_a_dead_service_interrupts_can_be_undone_or_finished(user, stack, monkeypatch):
    def stopping_tasks(client, operation, *more):
        if operation.service == "tasks" and not operation.dry_run:
            stack.stop("tasks")
        return upload(client, operation, *more)

    with monkeypatch.context() as patch:
        patch.setattr("dayloom_client.imports.upload", stopping_tasks)
        said = user.run("import", user.folder / "all", code=1)
    stack.start("tasks")
    assert everything(user) != NOTHING
    user.run("undo", "--change", said.split()[-1])
    assert everything(user) == NOTHING
    assert user.imports("all")["created"] == 7


def test_a_restore_that_ctrl_c_interrupts_says_how_to_take_its_part_back(user, monkeypatch):
    def interrupted(client, operation, *more):
        if operation.service == "calendar":
            raise KeyboardInterrupt
        return upload(client, operation, *more)

    user.run("backup", user.folder / "empty.zip")
    user.imports("all")
    before = everything(user)
    with monkeypatch.context() as patch:
        patch.setattr("dayloom_routines.backups.restore.upload", interrupted)
        said = user.run("restore", user.folder / "empty.zip", "--replace", code=1)
    assert everything(user) == before | {"tasks": []}
    user.run("undo", "--change", said.partition("dayloom undo --change ")[2].split()[0])
    assert everything(user) == before
