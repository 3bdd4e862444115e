"""The Reminders and Links fields, and the search over all three kinds."""

from playwright.sync_api import expect

from tests.web.helpers import Visitor, click, field, made, press, save, stored


def test_reminders_and_links_are_chosen_by_their_words(site, visit):
    note = made(site, "note", title="Boiler manual", content="Bleed it")
    event = made(site, "event", title="Boiler service", start_time="2029-03-05 10:00")
    task = made(site, "task", title="Boiler", project="Heat", remind_minutes=[7], links=[f"event:{event['id']}"])
    page = visit(site, "/tasks?project=Heat")
    click(page.locator(".row").first)
    field(page, "Reminder 2").select_option(label="1 day before")
    expect(field(page, "Reminder 3")).to_be_visible()
    press(page, "Remove the link to Boiler service")
    field(page, "Find a task").fill("boiler")
    expect(page.locator("[data-link] .title")).to_have_text(["Boiler service", "Boiler manual"])
    click(page.locator("[data-link]", has_text="manual"))
    page.once("dialog", lambda question: question.dismiss())
    click(page.locator("#editor a.hit"))  # It asks before it leaves the form.
    save(page)
    saved = stored(site, "task", task)
    assert (saved["remind_minutes"], saved["links"]) == ([7, 1440], [f"note:{note['id']}"])
    click(page.locator(".row").first)
    field(page, "Reminder 1").select_option(label="None")
    save(page)
    assert stored(site, "task", task)["remind_minutes"] == [-1]
    click(page.locator(".row").first)
    click(page.locator("#editor a.hit"))
    expect(page.locator(".reader h2")).to_have_text("Boiler manual")
    expect(page.locator("#editor")).to_be_hidden()


def test_a_link_that_leads_nowhere_says_why(site):
    gone = made(site, "note", title="Gone", content="x")
    site.client.call("delete_note", note_id=gone["id"])
    rows = Visitor(site).view("notes/linked", links=f"note:{gone['id']} note:99999 task:1").text
    assert "A note that is in the trash" in rows and "A note that no longer exists" in rows
    assert rows.count("data-unlink") == 2
