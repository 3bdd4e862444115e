"""A clock that was a day ahead is corrected. No sync may wait for it to catch up."""

from datetime import timedelta

from dayloom_contract.sync import DELETES_IN_AN_HOUR
from tests.support.stack import eventually
from tests.sync.samples import filled


def test_the_pause_after_a_failure_ends(syncing, monkeypatch):
    monkeypatch.setenv("DAYLOOM_SYNC_SCHEDULE", "12h")
    with syncing() as user:
        filled(user, 0)  # The first scheduled run could pull an event before this one does.
        user.stack.stop("calendar")
        user.sync(code=1)
        user.stack.start("calendar")
        user.stack.clock.source.now -= timedelta(days=1)
        assert eventually(lambda: user.account()["state"] == "ok")


def test_earlier_deletes_no_longer_count_as_this_hours(user):
    path = filled(user, DELETES_IN_AN_HOUR + 2)
    for number in range(DELETES_IN_AN_HOUR):
        user.phone.delete(f"{path}{number}.ics")
    assert user.sync().held == 0
    user.stack.clock.source.now -= timedelta(days=1)
    user.phone.delete(f"{path}{DELETES_IN_AN_HOUR}.ics")
    assert (user.sync().held, len(user.events())) == (0, 1)
