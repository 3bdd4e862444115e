import json

import pytest

from dayloom_client.undo import undo_changes
from dayloom_errors import DayloomError
from dayloom_routines.mirror import run_mirror
from tests.routines.helpers import Watched, dayloom


@pytest.mark.parametrize(
    ("command", "author"),
    [("run mirror", "mirror"), ("run meeting-prep", "meeting-prep"), ("plan --apply", "plan")],
)
def test_a_run_is_one_change_by_its_routine_and_can_be_undone(stack, user, command, author):
    for hour in (10, 14):
        user.task("Essay", due_date="friday", duration_minutes=60)
        user.event("Review", f"tomorrow {hour}:00", attendees=["Mei"])

    def authors():
        return [each["created_by"] for each in (*user.events("mirror:"), *user.events("plan:"), *user.tasks("prep:"))]

    first, second = (json.loads(dayloom(stack, *command.split(), "--json").output)["change_id"] for _ in range(2))
    assert (authors(), second) == ([author, author], None)
    report = undo_changes(stack.client, "cli", change_ids=[first])
    assert (len(report["undone"]), report["skipped"], authors()) == (2, [], [])


def test_deadlines_and_blocks_link_to_their_task_and_have_calendars_of_their_own(stack, user):
    user.task("Essay", due_date="friday", duration_minutes=60)
    for command in ("run mirror", "plan --apply"):
        dayloom(stack, *command.split())
    assert [(each["calendar"], each["links"]) for each in user.list_events(linked_to="task:1")] == [
        *(("Deadlines", ["task:1"]), ("Plan", ["task:1"]))
    ]


def test_a_run_that_fails_halfway_names_its_change(stack, user):
    def lose(_, arguments):
        if arguments.get("source_key") == "mirror:2":
            raise DayloomError("connection_error", "Lost.")

    user.task("First", due_date="2027-01-05")
    user.task("Second", due_date="2027-01-06")
    with pytest.raises(DayloomError) as failure:
        run_mirror(Watched(stack, lose))
    report = undo_changes(stack.client, "cli", change_ids=[failure.value.details["change_id"]])
    assert [each["title"] for each in report["undone"]] == ["First"]
