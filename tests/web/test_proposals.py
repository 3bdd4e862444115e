"""An assistant's proposal on the page. It is Monday 4 January 2027."""

import pytest
from playwright.sync_api import expect

from tests.web.helpers import Visitor, asking_host, button, click, made, press, stored
from tests.web.settings_helpers import text_of


@pytest.fixture
def site(serve):
    return serve()


def test_a_card_holds_still_is_approved_with_one_tap_and_has_one_undo(site, visit):
    tasks = [made(site, "task", title=title) for title in ('task 9, "<i>Rent</i>"', "Stale", "Tax", "Late")]
    note, claude = made(site, "note", title="Diary", content="Old"), asking_host(site, "claude")
    page = visit(site, "/tasks")
    for task in tasks[:3]:
        claude.result("update_task", {"task_id": task["id"], "priority": "high"})
    claude.result("update_note", {"note_id": note["id"], "content": "Start " + "word " * 100 + "MIDDLE" + " w" * 200})
    site.client.call("update_task", task_id=tasks[1]["id"], priority="low")
    expect(page.locator("#waiting-count")).to_have_text("4")

    click(page.locator("[data-tab=Activity]"))
    card = page.locator(".proposal:not(.failed)")
    expect(card).to_contain_text('(priority: medium → high): "task 9, \\"<i>Rent</i>\\""')
    expect(card.locator("ins").last).to_contain_text("MIDDLE")
    expect(card).to_contain_text("Why you are asked: It would change something that you or others made or edited.")
    expect(page.locator(".proposal.failed")).to_contain_text('The task "Stale" has changed since')
    claude.result("delete_task", {"task_id": tasks[3]["id"]})
    expect(page.locator(".later")).to_contain_text("1 more change")
    press(page, "Approve")

    expect(page.locator(".toast").first).to_contain_text("Approved 3 changes.")
    assert [stored(site, "task", each)["priority"] for each in tasks] == ["high", "low", "high", "medium"]
    expect(card).to_contain_text('Delete the task "Late"')
    click(page.locator(".toast").first.get_by_role("button", name="Undo"))
    page.get_by_text("Undone.").wait_for()
    assert (stored(site, "task", tasks[0])["priority"], stored(site, "note", note)["content"]) == ("medium", "Old")
    press(page, "Deny")
    expect(card).to_have_count(0)
    click(page.locator(".proposal.failed button"))
    expect(page.locator("#waiting-count")).to_be_hidden()


def test_always_allow_approves_what_it_covers_and_settings_takes_it_back(site, visit):
    milk, eggs, tea = (made(site, "task", title=each, project="Groceries") for each in ("Milk", "Eggs", "Tea"))
    claude = asking_host(site, "claude")
    claude.result("complete_task", {"task_id": milk["id"]})
    page = visit(site, "/activity")

    expect(page.locator(".offer")).to_contain_text('Always let claude tick off tasks in "Groceries"')
    press(page, "Always allow")

    expect(button(page, "Approve")).to_have_count(0)
    assert stored(site, "task", milk)["status"] == "completed"
    claude.call("complete_task", task_id=eggs["id"])
    click(page.locator("[data-tab=Settings]"))
    click(page.locator(".permission button"))
    expect(page.locator(".permission")).to_have_count(0)
    assert claude.result("complete_task", {"task_id": tea["id"]})["code"] == "approval_required"


def test_a_day_is_drawn_before_and_after_and_a_part_is_left_out_with_what_depends_on_it(site):
    made(site, "event", title="Lunch", start_time="thursday 12:00")
    dentist, gym = (
        made(site, "event", title=title, start_time=f"thursday {hour}:00")
        for title, hour in (("Dentist", 14), ("Gym", 17))
    )
    claude, user = asking_host(site, "claude"), Visitor(site)
    calls = [
        ("delete_event", {"event_id": dentist["id"]}),
        ("create_event", {"title": "Focus", "start_time": "thursday 14:00"}),
        ("update_event", {"event_id": gym["id"], "shift_minutes": 60}),
    ]
    ids = [claude.result(*each)["approval_id"] for each in calls]

    shown = text_of(user.view("approvals/list"))

    def keeping(kept):
        return user.act("approvals/approve-parts", ids=" ".join(ids), **{f"keep-{each}": "on" for each in kept})

    assert "Before 12:00–13:00 Lunch 14:00–15:00 Dentist 17:00–18:00 Gym" in shown
    assert "After 12:00–13:00 Lunch 14:00–15:00 Focus 18:00–19:00 Gym" in shown
    assert 'tick what it needs: Add the event "Focus"' in keeping(ids[1:])["error"]
    assert keeping(ids[2:])["success"]
    assert [each["title"] for each in site.client.records("list_events")] == ["Lunch", "Dentist", "Gym"]
    assert stored(site, "event", gym)["start_time"][11:16] == "18:00"
