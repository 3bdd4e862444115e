from datetime import timedelta

from tests.routines.test_notifying import Receiver
from tests.support.stack import eventually
from tests.sync.samples import PEOPLE, meeting


def test_a_held_change_notifies_and_so_does_the_next_once_an_hour_has_passed(syncing, monkeypatch):
    with Receiver() as receiver:
        monkeypatch.setenv("DAYLOOM_NOTIFY_URLS", receiver.address())
        monkeypatch.setenv("DAYLOOM_SYNC_SCHEDULE", "5m")
        with syncing() as user:
            path = user.phone.make("Work")
            for title in ("Review", "Retro"):
                user.phone.put(f"{path}{title}.ics", meeting(title, more=PEOPLE))
            user.add()
            eventually(lambda: len(user.events()) == 2)
            ids = {title: each["id"] for title, each in user.events().items()}

            user.assistant("delete_event", event_id=ids["Review"])

            count, change, *_ = receiver.messages(1)[0]
            assert (count, "mail ana@example.org and kim@example.org." in change) == ("home: 1 held", True)

            user.sync("--discard")
            user.assistant("delete_event", event_id=ids["Retro"])
            assert user.sync().held == 1
            user.stack.clock.source.now += timedelta(hours=2)

            assert receiver.messages(2)[1][1].startswith("Retro: ")
