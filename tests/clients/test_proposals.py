"""Requests of several steps, by a client with `ask`. It is Monday 4 January 2027."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from fastmcp import Client
from fastmcp.client.elicitation import ElicitResult

from dayloom_contract.operations import ReviewProposals
from tests.clients.conftest import Owner
from tests.support.stack import running_stack


def net(owner):
    [proposal] = owner.stack.client.run(ReviewProposals())["proposals"]
    return proposal["net"]


def events(owner, **filters):
    return [(each["title"], each["start_time"][5:16]) for each in owner.call("list_events", **filters)["data"]]


def test_five_cancelled_stand_ups_are_one_line_one_change_and_one_undo(owner, claude):
    owner.call("create_event", title="Stand-up", start_time="today 9am", recurrence="every weekday", attendees=["Ann"])
    for day in range(11, 16):
        claude.asks("delete_event", event_id=1, occurrence=f"{day} jan")
    rows = claude.call("list_events", start_date="15 jan", end_date="18 jan")["data"]

    assert ["waiting" in each for each in rows] == [True, False]
    assert net(owner) == ['5 occurrences of "Stand-up" cancelled: Mon 11 Jan 2027 to Fri 15 Jan 2027 (with "Ann").']
    [change_id] = {each["change_id"] for each in owner.json("approve --all")}
    assert events(owner, start_date="11 jan", end_date="15 jan") == []
    owner.command(f"undo --change {change_id}")
    assert len(events(owner, start_date="11 jan", end_date="15 jan")) == 5
    assert claude.call("list_events")["decided"][0]["summary"].endswith("It has been undone since.")


def test_a_split_and_a_change_across_its_halves_wait_as_one_change(owner, claude):
    owner.call("create_event", title="Run", start_time="today 9am", recurrence="FREQ=WEEKLY;COUNT=3")
    owner.call("update_event", event_id=1, occurrence="18 jan", scope="following", start_time="10am")
    before = events(owner, end_date="31 jan")
    claude.asks("update_event", event_id=1, occurrence="11 jan", scope="following", title="Walk")
    claude.asks("update_event", event_id=2, scope="all", shift_minutes=30)
    assert events(owner, end_date="31 jan") == before
    [change_id] = {each["change_id"] for each in owner.json("approve --all")}
    after = [("Run", "01-04T09:30"), ("Walk", "01-11T09:30"), ("Walk", "01-18T10:30")]
    assert events(owner, end_date="31 jan") == after
    owner.command(f"undo --change {change_id}")
    assert events(owner, end_date="31 jan") == before


@pytest.mark.parametrize("answer", ["approve both", "deny the first", "withdraw the first", "approve the second"])
def test_wednesday_no_thursday(owner, claude, answer):
    owner.call("create_event", title="Dentist", start_time="tuesday 8am")
    first, second = (claude.asks("update_event", event_id=1, start_time=f"{day} 8am") for day in ("wed", "thu"))
    assert net(owner) == [
        'Reschedule the event "Dentist": Tue 5 Jan 2027 08:00 to 09:00 → Thu 7 Jan 2027 08:00 to 09:00.'
    ]

    if answer == "deny the first":
        owner.command(f"deny {first['approval_id']}")
    elif answer == "withdraw the first":
        assert claude.call("update_event", event_id=1, undo=first["approval_id"])["change_id"] is None
    owner.command(f"approve {second['approval_id'] if answer == 'approve the second' else '--all'}")

    assert events(owner) == [("Dentist", "01-07T08:00")]


def test_a_write_works_on_top_of_what_waits_and_clashes_with_where_that_goes(owner, claude):
    for title, hour in (("First", 14), ("Second", 15)):
        owner.call("create_event", title=title, start_time=f"thursday {hour}:00")
    second, _ = (claude.asks("update_event", event_id=each, shift_minutes=60) for each in (2, 1))
    block = claude.asks("create_event", title="Focus", start_time="thursday 14:00")

    refused = claude.result("create_event", {"title": "Call", "start_time": "thursday 16:00"})
    claude.call("create_event", title="Elsewhere", start_time="friday 16:00")
    early = owner.approve(block, 1)
    [proposal] = owner.stack.client.run(ReviewProposals())["proposals"]

    assert [each["permission"]["action"] for each in proposal["offers"]] == ["change"]
    assert (refused["reason"], refused["error"].endswith("wait for the user as made.")) == ("overlap", True)
    assert (early["reason"], len(owner.waiting())) == ("depends_on_waiting", 3)
    assert owner.command(f"deny {second['approval_id']}").stdout.count("Left out with it") == 2
    assert (owner.waiting(), len(events(owner))) == ([], 3)


def test_a_write_that_would_break_a_waiting_one_waits_behind_it(owner, claude):
    owner.call("create_event", title="Dentist", start_time="tuesday 8am")
    for day in ("wed", "thu"):
        claude.asks("update_event", event_id=1, start_time=f"{day} 8am")
    claude.asks("create_event", title="Run", start_time="wed 8am")
    owner.command("approve --all")
    assert events(owner) == [("Run", "01-06T08:00"), ("Dentist", "01-07T08:00")]


def test_a_waiting_create_has_an_id_that_later_writes_can_name(owner, claude):
    trip = claude.asks("create_event", title="Feri", start_time="friday 9am", calendar="Trips")
    assert owner.call("create_event", title="Mine", start_time="sunday 9am")["data"]["id"] == trip["id"] + 1
    claude.asks("update_event", event_id=trip["id"], title="Ferry")
    claude.asks("create_task", title="Tickets", links=[f"event:{trip['id']}"])
    scrap = claude.asks("create_event", title="Scrap", start_time="saturday 9am", calendar="Trips")
    claude.asks("create_note", title="On the scrap", content="Text", links=[f"event:{scrap['id']}"])

    withdrawn = claude.call("update_event", event_id=scrap["id"], undo=scrap["approval_id"])

    assert ("1 change" in withdrawn["message"], len(owner.waiting())) == (True, 3)
    unmade = claude.result("get_event", {"event_id": trip["id"]})
    assert (unmade["code"], "waits" in unmade["error"]) == ("not_found", True)
    assert 'links: the event "Ferry"' in owner.command("approvals").stdout
    assert len({each["change_id"] for each in owner.json("approve --all")}) == 1
    assert owner.call("get_event", event_id=trip["id"])["data"]["title"] == "Ferry"


def test_calls_that_come_at_once_are_each_tried_on_the_one_before(owner, claude):
    owner.call("create_note", title="Log", content="Start")
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda number: claude.asks("update_note", note_id=1, append=f"Line {number}"), range(12)))
    owner.call("update_note", note_id=1, find="Start", replace="Begin")

    owner.command("approve --all")

    lines = owner.call("get_note", note_id=1)["data"]["content"].split("\n\n")
    assert (lines[0], sorted(lines[1:])) == ("Begin", sorted(f"Line {number}" for number in range(12)))


def test_only_an_edit_to_the_same_field_fails_it_and_the_client_learns_once(owner, claude):
    owner.call("create_task", title="Rent", tags=["home"])
    owner.call("create_note", title="Plan", content="One\nTwo")
    asked = [
        claude.asks("update_task", task_id=1, priority="high", add_tags=["money"], expected_version=1),
        claude.asks("update_task", task_id=1, title="Pay rent", expected_version=1),
        claude.asks("update_task", task_id=1, due_date="friday"),
    ]
    claude.asks("update_note", note_id=1, content="One\nThree")
    assert "3 changes" in claude.call("get_task", task_id=1)["data"]["waiting"]
    assert "waiting" not in owner.call("get_task", task_id=1)["data"]
    owner.call("update_task", task_id=1, title="Rent for May", add_tags=["may"])
    owner.call("update_note", note_id=1, find="One", replace="Zero")
    owner.command(f"deny {asked[2]['approval_id']}")

    owner.command(f"approve {asked[0]['approval_id']}")

    assert 'The note "Plan" has changed since' in owner.command("approvals").stdout
    task = claude.call("get_task", task_id=1)
    assert (task["data"]["title"], task["data"]["tags"]) == ("Rent for May", ["home", "may", "money"])
    outcomes = [(each["approval_id"], each["outcome"]) for each in task["decided"]]
    assert outcomes == list(zip((each["approval_id"] for each in asked), ("approved", "failed", "denied"), strict=True))
    assert "decided" not in claude.call("list_tasks")
    assert [each["outcome"] for each in claude.result("get_note", {"note_id": 9})["decided"]] == ["failed"]


def test_a_call_with_nothing_left_to_do_is_no_success_while_the_first_waits(owner, claude):
    owner.call("create_task", title="Rent")
    first = claude.asks("complete_task", task_id=1)
    assert claude.asks("update_task", task_id=1, status="completed")["approval_id"] == first["approval_id"]


@pytest.mark.parametrize(
    "time",
    [
        {"start_time": "tue 4pm", "timezone": "Europe/London"},
        {"start_time": "tue 4pm London time"},
        {"start_time": "tue 4-5pm London time"},
    ],
)
def test_the_net_effect_names_the_other_zone_draws_the_day_and_omits_what_cancels_out(owner, claude, time):
    owner.call("create_event", title="Call", start_time="tuesday 9am")
    owner.call("create_task", title="Shopping", project="Groceries")
    claude.asks("update_task", task_id=1, title="Undone again")
    claude.asks("update_task", task_id=1, title="Shopping")
    claude.asks("update_event", event_id=1, **time)

    shown = owner.command("approvals").stdout

    assert "Tue 5 Jan 2027 16:00 in Europe/London" in shown
    assert 'before: *09:00–10:00 "Call"' in shown
    assert 'after:  *11:00–12:00 "Call"' in shown
    assert [each for each in net(owner) if "Shopping" in str(each)] == []


def test_a_permission_to_change_covers_both_halves_but_not_the_loss_of_one(owner, claude):
    owner.call("create_event", title="Run", start_time="today 9am", recurrence="FREQ=WEEKLY;COUNT=3", calendar="Sport")
    owner.call("update_event", event_id=1, occurrence="18 jan", scope="following", start_time="10am")
    owner.command("clients allow claude change --in Sport")
    claude.call("update_event", event_id=1, scope="all", title="Walk")
    claude.asks("update_event", event_id=1, scope="all", clear=["recurrence"])
    assert [title for title, _ in events(owner, end_date="31 jan")] == ["Walk"] * 3


def test_a_permission_covers_only_its_action_in_its_scope(owner, claude):
    for title, project in (("Milk", "Groceries"), ("Eggs", "Groceries"), ("Tax", "Home"), ("Tea", "Groceries")):
        owner.call("create_task", title=title, project=project)
    owner.call("create_note", title="Plan", content="All of the text", folder="Groceries/Lists")
    owner.command("clients allow claude complete --in groceries")

    claude.call("complete_task", task_id=1)
    claude.asks("update_task", task_id=2, status="completed", title="Duck eggs")
    claude.asks("complete_task", task_id=3)
    owner.command("deny --all")
    owner.command("clients allow claude change --in Groceries")
    claude.call("update_task", task_id=2, priority="high")
    claude.call("update_note", note_id=1, append="More")
    for tool, arguments in (
        ("update_task", {"task_id": 2, "project": "Home"}),
        ("update_task", {"task_id": 3, "project": "Groceries"}),
        ("update_task", {"task_id": 2, "restore_version": 1}),
        ("delete_task", {"task_id": 4}),
        ("update_note", {"note_id": 1, "content": "All of the text\n\nMore!"}),
        ("update_note", {"note_id": 1, "find": "All of the text\n\nMore", "replace": "Gone"}),
    ):
        claude.asks(tool, **arguments)
        owner.command("deny --all")
    owner.command("clients allow claude change --in GROCERIES --remove")
    claude.asks("update_task", task_id=2, priority="low")
    claude.asks("complete_task", task_id=2)  # It is covered, but its record has a waiting change.

    assert owner.json("clients list")[0]["allowed"] == [{"action": "complete", "service": None, "scope": "groceries"}]
    assert "2 changes went with it" in owner.command("clients remove claude").stdout


def test_past_fifty_records_in_an_hour_a_permission_s_writes_wait_again(owner, claude):
    for title in ("One", "Two"):
        owner.call("create_note", title=title, content="Text")
    owner.command("clients allow claude change")
    for number in range(50):
        claude.call("update_note", note_id=1, title=f"Title {number}")

    claude.asks("update_note", note_id=1, title="One more")
    owner.stack.clock.source.now += timedelta(hours=1)
    claude.call("update_note", note_id=2, title="In the next hour")


@pytest.mark.parametrize(("action", "success"), [("accept", True), ("decline", False)])
def test_a_host_that_can_open_an_address_is_offered_the_review_until_it_declines(owner, claude, action, success):
    owner.call("create_note", title="Log", content="A")
    offered = []

    async def open_address(message, response_type, params, context):
        offered.append(params.url)
        if action == "accept":
            await asyncio.to_thread(owner.command, "approve --all")
        return ElicitResult(action=action)

    async def calls():
        async with Client(owner.stack.url, auth=claude.token, elicitation_handler=open_address) as host:
            return [
                await host.call_tool("update_note", {"note_id": 1, "append": each}, raise_on_error=False)
                for each in "BC"
            ]

    first, second = asyncio.run(calls())

    assert offered == [f"{owner.stack.address('agent')}/activity"] * (2 if success else 1)
    assert (first.is_error, "approval_required" in first.content[0].text) == (not success, not success)
    assert (second.is_error, "/activity" in second.content[0].text) == (not success, False)
    owner.command("approve --all")
    assert owner.call("get_note", note_id=1)["data"]["content"].split() == ["A", "B", "C"]


@pytest.mark.parametrize("upset", ["the slot is taken", "it is withdrawn"])
def test_if_a_correction_is_not_made_then_neither_is_what_it_corrected(owner, claude, upset):
    owner.call("create_event", title="Dentist", start_time="tuesday 8am")
    calls = ({"start_time": "wed 8am"}, {"location": "Mill Lane"}, {"start_time": "thu 8am"})
    ids = [claude.asks("update_event", event_id=1, **each)["approval_id"] for each in calls]
    if upset == "the slot is taken":
        owner.call("create_event", title="Run", start_time="thu 8am")
    else:
        claude.call("update_event", event_id=1, undo=ids[2])

    results = owner.json(f"approve {' '.join(ids)}", 1)

    dentist = owner.call("get_event", event_id=1)["data"]
    assert (dentist["start_time"][:10], dentist["location"]) == ("2027-01-05", "Mill Lane")
    assert (results[0]["reason"], owner.waiting()[0]) == ("correction_not_made", ids[0])


def test_a_change_that_fails_for_a_reason_of_its_own_is_not_left_out_with_another(owner, claude):
    owner.call("create_task", title="a", also_titles=["b"])
    first, second = (claude.asks("update_task", task_id=each, title="New")["approval_id"] for each in (1, 2))
    owner.call("update_task", task_id=2, title="Mine")
    assert "warnings" not in owner.json(f"deny {first}")
    assert [(each["approval_id"], bool(each["failed"])) for each in owner.json("approvals")] == [(second, True)]


def test_a_link_to_a_waiting_record_needs_that_record(owner, claude):
    ferry = claude.asks("create_event", title="Ferry", start_time="friday 9am", calendar="Trips")
    tickets = claude.asks("create_task", title="Tickets", links=[f"event:{ferry['id']}"])
    assert owner.approve(tickets, 1)["reason"] == "depends_on_waiting"
    owner.call("create_event", title="In the way", start_time="friday 9am")

    assert [each["reason"] for each in owner.json("approve --all", 1)] == ["already_failed"] * 2
    assert owner.call("list_tasks")["data"] == []


def test_a_corrected_text_outlives_the_first_try_and_a_withdrawal_must_name_its_record(owner, claude):
    owner.call("create_task", title="Rent", description="Old")
    first, _ = (claude.asks("update_task", task_id=1, description=each) for each in ("First try", "Second"))
    for tool, task_id in (("delete_task", 1), ("update_task", 77)):
        assert claude.result(tool, {"task_id": task_id, "undo": first["approval_id"]})["code"] == "validation_error"

    claude.call("update_task", task_id=1, undo=first["approval_id"])

    assert [each["data"]["description"] for each in owner.json("approve --all")] == ["Second"]


def test_after_the_restore_of_another_dayloom_its_ids_are_other_records(owner, claude, tmp_path):
    with running_stack(tmp_path / "other") as stack:
        Owner(stack).call("create_task", title="Pay tax")
        Owner(stack).command("backup other.zip")
    owner.call("create_task", title="Milk")
    asked = claude.asks("complete_task", task_id=1)
    owner.command("restore other.zip --replace")
    assert owner.approve(asked, 1)["reason"] == "already_failed"


def test_a_list_is_one_line_and_a_proposal_is_bounded_by_its_records(owner, claude):
    owner.call("create_task", title="Milk", also_titles=[f"Item {number}" for number in range(99)], project="Shop")
    claude.asks("update_task", task_id=1, also_ids=[2], add_tags=["cold"])
    assert net(owner) == ['2 tasks changed in "Shop" (tags: gains "cold"): "Milk", "Item 0".']
    for number in range(4):
        claude.asks("update_task", task_id=1, also_ids=list(range(2, 101)), duration_minutes=10 + number)
    refused = claude.result("update_task", {"task_id": 1, "also_ids": list(range(2, 101)), "priority": "low"})
    assert refused["reason"] == "too_many_waiting"
