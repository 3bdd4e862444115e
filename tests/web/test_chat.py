import json
import threading

import pytest
from playwright.sync_api import expect

from dayloom_client.undo import undo_changes
from dayloom_contract.operations import EmptyTrash, ListHistory
from dayloom_web.app import agent_app
from dayloom_web.receipts import claims_a_change
from tests.agent.helpers import relay, titles
from tests.support.model import Answer, Failure, call
from tests.support.stack import running_stack
from tests.web.hazards import PHONE, answer_lost, double_click, second_tab
from tests.web.helpers import Visitor, button, click, made, press, start_page, stored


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

    other = page.context.new_page()
    other.goto(page.url)
    other.get_by_role("button", name="Deny").wait_for()
    press(page, "Approve")
    expect(page.locator(".receipt").last).to_contain_text("Moved to the trash")
    expect(page.locator("#tasks .title")).to_have_count(0)
    expect(page.locator(".call.waiting")).to_have_count(0)

    # The other tab's answer comes too late, and it then shows what really happened.
    other.get_by_role("button", name="Deny").dispatch_event("click")
    expect(other.locator(".reply.failed")).to_contain_text("no longer open")
    expect(other.locator(".receipt").last).to_contain_text("Moved to the trash")
    expect(other.locator(".answers")).to_have_count(0)


def test_a_turn_can_be_stopped_and_a_failing_model_is_reported(site, model, visit):
    model.script(Answer("Thinking", pause=threading.Event()), Failure(400, "No such model."))
    page = visit(site)
    say(page, "One")
    expect(page.locator(".draft")).to_have_text("Thinking")
    press(page, "Stop")
    expect(page.locator(".reply")).to_have_text("Cancelled.")
    say(page, "Two")
    expect(page.locator(".reply.failed")).to_contain_text("model")
    expect(page.get_by_label("Message")).to_have_value("Two")
    press(page, "New chat")
    expect(page.locator(".exchange")).to_have_count(0)


def test_the_models_question_follows_the_verdict_and_can_be_answered(site, model, visit):
    made(site, "event", title="Dentist", start_time="2027-03-01 10:00")
    gym = [call("create_event", title="Gym", start_time=f"2027-03-01 {hour}:00") for hour in (10, 11)]
    model.script(gym[0], "Shall I take **11:00**?", gym[1], "Booked.")
    page = visit(site)
    say(page, "Book the gym")
    expect(page.locator(".reply.failed ~ .said")).to_have_text("The model says Shall I take 11:00?")
    say(page, "yes")
    expect(page.locator(".receipt").last).to_contain_text("Mon 1 Mar 2027 11:00")


def test_a_stop_counts_while_the_agent_is_still_loading(stack, model):
    start_page(stack, model.settings)
    model.script(Answer(calls=[call("create_task", title="Too late")], pause=threading.Event()))
    form = json.dumps({"values": {"conversation": "web-00000000", "text": "Add a task"}}).encode()
    with stack.client_of("agent").open("POST", "/page/chat/turn", form) as turn:
        Visitor(stack).act("chat/stop", conversation="web-00000000")
        assert "Cancelled." in turn.read().decode()
    assert titles(stack.client, "task") == []


def test_each_undo_is_its_own_receipts_through_a_lost_answer_and_a_reload_during_a_write(tmp_path, model, visit):
    go_on, answers = threading.Event(), iter(["passed on", "lost", "slow"])

    def answer(tool, body):
        fate = next(answers) if tool == "create_task" else "passed on"
        if tool.endswith("/settle") and not go_on.is_set():
            return None
        return None if fate == "lost" else body if fate == "passed on" or go_on.wait(30) else None

    first, second, third = (call("create_task", title=title) for title in ("First", "Second", "Third"))
    model.script(first, "Added.", second, third, "All three.")
    with running_stack(tmp_path) as stack, relay(stack, answer) as (settings, _):
        stack.start("agent", agent_app(settings, stack.clock, model.settings))
        page = visit(stack, "/notes")
        for number, shown in enumerate(["done", "unknown", "running"]):
            say(page, "Add a task")
            expect(page.locator(".call summary").nth(number)).to_have_text(f"create_task {shown}")

        page.reload()
        expect(page.locator(".exchange[aria-busy] summary")).to_have_text("create_task running")
        go_on.set()
        expect(page.locator(".receipt").nth(2)).to_contain_text('Created task "Third"')
        expect(page.locator(".reply").last).to_have_text("All three.")

        expect(page.get_by_role("button", name="Send")).to_be_visible()
        page.locator("[data-undo]").first.click()
        expect(page.locator(".reply").last).to_have_text("Undone.")
        assert titles(stack.client, "task") == ["Second", "Third"]
        expect(page.locator(".receipt:has([data-undo])")).to_contain_text(["Second", "Third"])
        expect(page.locator("[data-undo]")).to_have_count(2)
        expect(page.locator(".receipt").first).to_contain_text("Undone")


def test_an_unknown_outcome_is_settled_without_a_reload_once_the_service_answers(tmp_path, model, visit):
    back = threading.Event()

    def answer(tool, body):
        return None if tool == "create_task" or (tool.endswith("/settle") and not back.is_set()) else body

    model.script(call("create_task", title="Rent"))
    with running_stack(tmp_path) as stack, relay(stack, answer) as (settings, _):
        stack.start("agent", agent_app(settings, stack.clock, model.settings))
        page = visit(stack, "/notes")
        say(page, "Add a task")
        expect(page.locator(".receipt")).to_contain_text("Unknown")
        back.set()
        expect(page.locator(".receipt:has([data-undo])")).to_contain_text("Rent", timeout=15_000)


def test_neither_a_double_click_on_send_nor_a_reload_stops_a_turn(site, model, visit):
    pause = threading.Event()
    model.script(Answer("Thinking", pause=pause))
    page = visit(site)
    page.get_by_label("Message").fill("Hello")
    with double_click(button(page, "Send")):
        expect(page.locator(".draft")).to_have_text("Thinking")
    page.reload()
    expect(button(page, "Stop")).to_be_visible()
    pause.set()
    expect(page.locator(".reply")).to_have_text("Thinking")


def test_on_a_phone_a_message_outlasts_a_lost_answer_is_taken_once_and_the_chat_opens_at_its_end(site, model, visit):
    model.script("Line\n\n" * 60 + "The end")
    page = visit(site, "/chat", **PHONE)
    with answer_lost(page):
        say(page, "Hello")
        expect(page.locator(".reply.failed")).to_contain_text("Send it again")
    expect(page.get_by_label("Message")).to_have_value("Hello")
    press(page, "Send")
    expect(page.locator(".reply.prose")).to_contain_text("The end")
    expect(page.locator(".request")).to_have_text(["Hello"])

    page.goto(site.address("agent"))
    page.get_by_text("The end").wait_for(state="attached")
    page.get_by_role("link", name="Chat").click()
    expect(page.get_by_text("The end")).to_be_in_viewport()


def test_a_question_gives_a_series_rule_in_words(site, model):
    series = made(site, "event", title="Yoga", start_time="2027-05-04 18:00", recurrence="weekly until 25 May 2027")
    model.script(call("delete_event", event_id=series["id"], scope="all"))
    form = json.dumps({"values": {"conversation": "web-0000000a", "text": f"Delete all of event {series['id']}"}})
    assert "every week until Tue 25 May 2027)" in Visitor(site).request("POST", "/page/chat/turn", form.encode()).text


def test_a_second_tab_takes_neither_the_first_ones_conversation_nor_its_question(site, model, visit):
    task = made(site, "task", title="Kept for now")
    model.script("One.", "Two.", call("delete_task", task_id=task["id"]), "Deleted.")
    page = visit(site, "/notes")
    other = second_tab(page)
    for tab, reply in ((page, "One."), (other, "Two.")):
        say(tab, "Hello")
        expect(tab.locator(".reply")).to_have_text(reply)
    page.reload()
    expect(page.locator(".reply")).to_have_text("One.")

    say(page, f"Delete task {task['id']}")
    page.locator(".answers").wait_for()
    conversation = page.evaluate("localStorage.getItem('dayloom-conversation')")
    assert "question" in Visitor(site).act("chat/turn", conversation=conversation, text="What is on?")["text"]
    press(other, "New chat")
    page.reload()
    press(page, "Approve")
    expect(page.locator(".receipt").last).to_contain_text("Moved to the trash")


def test_a_message_is_neither_lost_nor_run_twice_across_a_crash_a_restart_and_a_reload(site, model, visit):
    page = visit(site, "/notes")
    box = page.get_by_label("Message")
    page.route("**/chat/turn", lambda route: route.fulfill(body=""), times=1)  # It dies while the agent loads.
    say(page, "Add milk")
    for _ in range(2):
        expect(page.locator(".reply.failed")).to_contain_text("Send it again")
        expect(box).to_have_value("Add milk")
        page.reload()
    expect(box).to_have_value("Add milk")

    model.script(call("create_task", title="Milk"), "Added.")
    with answer_lost(page), page.expect_event("requestfailed", lambda request: request.url.endswith("/turn")):
        press(page, "Send")
    site.stop("agent")
    start_page(site, model.settings)
    expect(page.locator(".receipt")).to_contain_text("Milk")
    expect(box).to_have_value("")
    say(page, "Add milk")
    expect(page.locator(".toast")).to_contain_text("not done again")

    # More was typed behind a message that had arrived. Only that is left to send.
    model.script("Hello.")
    with answer_lost(page):
        say(page, "Hello")
        expect(box).to_have_value("Hello")
    say(page, "Hello\nAnd eggs")
    expect(page.locator(".reply.failed")).to_contain_text("had arrived after all")
    expect(box).to_have_value("And eggs")
    assert (titles(site.client, "task").count("Milk"), len(model.remaining)) == (1, 0)


def test_each_change_is_on_one_receipt_which_follows_the_journal(site, model, visit):
    old = made(site, "task", title="Stale")
    model.script(call("create_task", title="Fresh", also_titles=["Crisp"]), call("delete_task", task_id=old["id"]))
    model.script("Done!", "Done! I have added it.", "You have nothing scheduled.")
    page = visit(site, "/notes")
    say(page, f"Replace task {old['id']}")
    press(page, "Approve")
    receipts = page.locator(".receipt")
    expect(receipts).to_contain_text(["Fresh", "Stale"])
    expect(receipts.last).not_to_contain_text("Fresh")
    expect(page.locator(".call p").first).to_contain_text('Created task "Crisp"')  # Not in the model's wording.
    expect(page.locator(".call code")).to_have_text(["create_task", "delete_task"])

    [crisp] = site.client.records("list_tasks", query="Crisp")
    created = site.client.run(ListHistory(service="tasks", record_id=crisp["id"]))[0]["change_id"]
    undone = undo_changes(site.client, "page", change_ids=[created])
    expect(receipts.first.locator("b, button")).to_have_text(["Undone"])
    undo_changes(site.client, "page", change_ids=[undone["change_id"]])
    expect(receipts.first.locator("b, button")).to_have_text(["Undo"])
    click(receipts.last.get_by_role("button"))
    expect(receipts.nth(1).locator("b, button")).to_have_text(["Undone"])
    deleted = site.client.run(ListHistory(service="tasks", record_id=old["id"]))[0]["change_id"]
    undo_changes(site.client, "page", change_ids=[deleted])
    click(receipts.nth(1).get_by_role("button"))
    expect(receipts.nth(1).locator("b, button")).to_have_text(["Undone"])
    assert not stored(site, "task", old)["trashed"]

    say(page, "Add a task")
    expect(page.locator(".exchange").last.locator(".receipt.denial ~ .said")).to_contain_text("Done!")
    say(page, "What is on?")
    expect(page.locator(".exchange").last.locator(".receipt:not(.denial) ~ .reply")).to_contain_text("nothing")


def test_a_receipt_is_not_called_undone_while_a_part_of_it_stands(site, model):
    model.script([call("create_task", title=title) for title in ("Regretted", "Wanted")], "Added.")
    user, form = Visitor(site), json.dumps({"values": {"conversation": "web-0000000b", "text": "Add two"}})
    user.request("POST", "/page/chat/turn", form.encode())
    [task] = site.client.records("list_tasks", query="Regretted")
    created = site.client.run(ListHistory(service="tasks", record_id=task["id"]))[0]["change_id"]
    assert user.act("history/undo", service="tasks", change_id=created)["success"]
    shown = user.view("chat/transcript", conversation="web-0000000b").text
    assert ("<b>Partly undone</b>" in shown, "data-undo" in shown) == (True, True)


def test_a_receipt_offers_no_undo_once_its_record_is_erased(site, model):
    model.script(call("create_task", title="Fleeting"), "Added.")
    user, form = Visitor(site), json.dumps({"values": {"conversation": "web-0000000c", "text": "Add one"}})
    user.request("POST", "/page/chat/turn", form.encode())
    [task] = site.client.records("list_tasks", query="Fleeting")
    created = site.client.run(ListHistory(service="tasks", record_id=task["id"]))[0]["change_id"]
    assert user.act("history/undo", service="tasks", change_id=created)["success"]
    site.client.run(EmptyTrash(service="tasks"))
    shown = user.view("chat/transcript", conversation="web-0000000c").text
    assert ("data-undo" in shown, "<b>No longer in the history</b>" in shown) == (False, True)


def test_words_that_claim_a_change_are_told_from_an_answer():
    claims = ["Done!", "**Added** it.", "Sure, I've just moved it.", "OK. Booked for 3.", "It has been deleted."]
    answers = ["You have a call scheduled.", "Open:\n- Set up the tent\n- Moved boxes", "I have not added it."]
    claims += ["No problem, I've added it.", "Nothing was there, so I added it."]
    answers += ["Nothing has been scheduled for Friday.", "No task has been added yet. Shall I?"]
    claims += ["Scheduled for 3:30.", "Added: milk", "Scheduled for tomorrow: a call. I moved it."]
    answers += ["Scheduled for tomorrow: the dentist at 3.", "**Completed tasks**:\n- Moved boxes"]
    assert list(filter(claims_a_change, claims + answers)) == claims
