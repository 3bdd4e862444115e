"""The link that signs in."""

from datetime import timedelta

from click.testing import CliRunner
from playwright.sync_api import expect

from dayloom.main import main
from tests.support.http import request


def test_a_link_works_once_and_its_page_then_says_how_to_get_another(site, visit):
    link = CliRunner().invoke(main, ["open", "--print"], env=site.environment()).stdout.strip()
    request(link, method="HEAD", token=None)
    path = link.removeprefix(site.address("agent"))

    first, second = visit(site, path, signed_in=False), visit(site, path, signed_in=False)

    expect(first.get_by_role("link", name="Settings").first).to_be_visible()
    assert first.url == f"{site.address('agent')}/"
    expect(second.get_by_role("alert")).to_contain_text("expired")
    expect(second.get_by_text("dayloom open")).to_be_visible()
    first.goto(link)
    expect(first.get_by_role("link", name="Settings").first).to_be_visible()


def test_a_link_lapses_and_a_newer_one_does_not_end_it(site):
    early, late = site.sign_in_link(), site.sign_in_link()
    site.clock.source.now += timedelta(minutes=9)
    assert request(early, token=None).headers["Set-Cookie"]
    site.clock.source.now += timedelta(minutes=1)
    reply = request(late, token=None)
    assert (reply.status, reply.headers["Set-Cookie"]) == (401, None)
