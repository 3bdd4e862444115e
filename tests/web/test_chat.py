import threading

import pytest
from playwright.sync_api import expect

from tests.support.model import Answer, Failure, call
from tests.web.helpers import Visitor, made, press, stored


@pytest.fixture(scope="module")
def site(serve, model):
    return serve(model=model.settings)


@pytest.fixture(autouse=True)
def _empty_script(model):
    model.reset()


def say(page, text):
    expect(page.get_by_role("button", name="Send")).to_be_visible()
    page.get_by_label("Message").fill(text)
    page.keyboard.press("Enter")


def test_a_reply_streams_with_its_calls_and_receipt_and_can_be_undone(site, model, visit):
    pause = threading.Event()
    reply = "Booked **it**. <script>window.ran=1</script> ![x](https://example.invalid/x) [y](javascript:window.ran=1)"
    model.script(call("create_event", title="Coffee", start_time="tomorrow 10:00"), Answer(reply, pause=pause))
    page = visit(site)
    say(page, "Book coffee")
    expect(page.locator(".draft")).to_have_text(reply)
    expect(page.locator(".call summary")).to_have_text("create_event done")
    expect(page.locator(".event b")).to_have_text("Coffee")
    pause.set()
    expect(page.locator(".reply strong")).to_have_text("it")
    expect(page.locator(".receipt")).to_contain_text("Tue 5 Jan 2027 10:00")
    assert page.locator("#log :is(script, img, a[href^=javascript])").count() == 0

    press(page, "Undo")
    expect(page.locator(".reply").last).to_have_text("Undone.")
    expect(page.locator(".event")).to_have_count(0)
    expect(page.locator("[data-undo]")).to_have_count(0)


def test_a_delete_waits_for_approve_or_deny_across_a_reload(site, model, visit):
    task = made(site, "task", title="Old chore")
    delete = call("delete_task", task_id=task["id"])
    model.script(delete, delete, "Deleted.")
    page = visit(site, "/tasks")
    say(page, f"Delete task {task['id']}")
    expect(page.locator(".question")).to_contain_text("Old chore")
    press(page, "Deny")
    expect(page.locator(".reply")).to_contain_text("You said no.")
    assert not stored(site, "task", task)["trashed"]

    say(page, f"Delete task {task['id']} after all")
    page.locator(".answers").wait_for()
    page.get_by_role("button", name="Send").wait_for()
    page.reload()
    expect(page.locator(".exchange")).to_have_count(3)
    expect(page.get_by_role("button", name="Approve")).to_have_count(1)

    # A tab that has not shown the question cannot answer it.
    conversation = page.evaluate("localStorage.getItem('dayloom-conversation')")
    assert Visitor(site).act("chat/turn", conversation=conversation, text="yes")["type"] == "error"
    assert not stored(site, "task", task)["trashed"]

    press(page, "Approve")
    expect(page.locator(".receipt").last).to_contain_text("Moved to the trash")
    expect(page.locator("#tasks .title")).to_have_count(0)


def test_a_turn_can_be_stopped_and_a_failing_model_is_reported(site, model, visit):
    model.script(Answer("Thinking", pause=threading.Event()), Failure(400, "No such model."))
    page = visit(site)
    say(page, "One")
    expect(page.locator(".draft")).to_have_text("Thinking")
    press(page, "Stop")
    expect(page.locator(".reply")).to_have_text("Cancelled.")
    say(page, "Two")
    expect(page.locator(".reply.failed")).to_contain_text("model")
    press(page, "New chat")
    expect(page.locator(".exchange")).to_have_count(0)
