"""Both sides are edited at random while the sync is cut off at random. They converge, and lose and double nothing."""

import os
import random
from itertools import count

import pytest

from tests.support.caldav import PASSWORD, Proxy
from tests.support.processes import Deployment
from tests.support.stack import eventually
from tests.sync.samples import NOTHING, meeting, todo

SEEDS = int(os.environ.get("SYNC_SEEDS", 2))
PROPERTIES = {"title": "SUMMARY", "description": "DESCRIPTION"}
KINDS = {"event": ("calendar", {"series": True}), "task": ("tasks", {})}


class World:
    """Each record has a mark that no edit changes, and every value is written only once."""

    def __init__(self, seed, client, phone):
        self.random, self.client, self.phone = random.Random(seed), client, phone
        self.paths = {"event": phone.make("Work"), "task": phone.make("Chores", "VTODO")}
        self.numbers = count()
        self.alive = set()  # The marks that neither side has deleted.
        self.values = []  # Each that must be in its record's history, as (mark, field, value, side).

    def here(self, kind):
        return list(self.client.records(f"list_{kind}s", **KINDS[kind][1]))

    def edit(self):
        kind, side = self.random.choice(list(KINDS)), self.random.choice([self._edit_here, self._edit_there])
        action = self.random.choice(["create", "create", "delete", *["title", "description"] * 3])
        value = f"v{next(self.numbers)}"
        edited = side(kind, action, value)
        if action == "create":
            self.alive.add(value)
        elif action == "delete":
            self.alive.discard(edited)
        elif edited:  # What the phone overwrites before a sync has seen it is the phone's own doing.
            self.values = [
                each for each in self.values if (each[0], each[1], each[3]) != (edited, action, self._edit_there)
            ]
            self.values.append((edited, action, value, side))

    def _edit_here(self, kind, action, value):
        if action == "create":
            event = {"start_time": "2027-01-05", "calendar": "Work", "location": value}
            self.client.call(
                f"create_{kind}", title=value, **(event if kind == "event" else {"project": "Chores", "tags": [value]})
            )
            return value
        if not (records := self.here(kind)):
            return None
        record = self.random.choice(records)
        changes = {} if action == "delete" else {action: value}
        self.client.call(f"{'update' if changes else 'delete'}_{kind}", **{f"{kind}_id": record["id"]}, **changes)
        return mark_here(record)

    def _edit_there(self, kind, action, value):
        if action == "create":
            text = meeting(value, more=f"LOCATION:{value}") if kind == "event" else todo(value, f"CATEGORIES:{value}")
            self.phone.put(f"{self.paths[kind]}{value}.ics", text)
            return value
        if not (items := sorted(self.phone.items(self.paths[kind]).items(), key=lambda each: mark(each[1][0]))):
            return None
        href, (component,) = self.random.choice(items)
        if action == "delete":
            self.phone.delete(href)
        else:
            lines = [each for each in self.phone.get(href).splitlines() if not each.startswith(PROPERTIES[action])]
            lines.insert(lines.index(f"END:{component.name}"), f"{PROPERTIES[action]}:{value}")
            self.phone.put(href, "\r\n".join(lines))
        return mark(component)

    def check(self):
        history = {}
        for kind, path in self.paths.items():
            here = sorted((mark_here(each), each["title"], each["description"]) for each in self.here(kind))
            there = self.phone.items(path).values()
            assert here == sorted((mark(each), each["SUMMARY"], each.get("DESCRIPTION")) for (each,) in there)
            for record in self.here(kind):
                assert mark_here(record) not in history
                versions = range(1, record["version"] + 1)
                history[mark_here(record)] = [
                    self.client.call(f"get_{kind}", **{f"{kind}_id": record["id"]}, version=each)["data"]
                    for each in versions
                ]
        assert self.alive <= history.keys()
        assert all(
            value in [each[name] for each in history[own]] for own, name, value, _ in self.values if own in self.alive
        )


def mark_here(record):
    return record.get("location") or record["tags"][0]


def mark(component):
    return str(component.get("LOCATION") or component.categories[0])


@pytest.mark.parametrize("seed", range(SEEDS))
def test_with_lost_requests_answers_and_state(anyone, seed):
    world = World(seed, anyone.client, anyone.phone)
    anyone.add()
    for _ in range(12):
        for _ in range(world.random.randrange(1, 6)):
            world.edit()
        cut_at, arrives = len(anyone.proxy.seen) + world.random.randrange(1, 12), world.random.random() < 0.6

        def answer(seen, forward, cut_at=cut_at, arrives=arrives):
            if len(anyone.proxy.seen) != cut_at:
                return forward()
            return (arrives and forward() and None) or None

        anyone.proxy.answer = answer
        anyone.command("run", "sync")
        if world.random.random() < 0.1:
            anyone.lose_state()
    anyone.proxy.answer = anyone.proxy.pass_on
    anyone.sync()
    anyone.sync("--release")
    assert anyone.sync() == NOTHING
    world.check()


@pytest.mark.parametrize("seed", range(SEEDS // 2))
def test_with_the_agent_process_killed(tmp_path, servers, seed):
    """Its requests to the server and to the gateway are counted together, and it is killed at one of them."""
    server, off = (
        servers("radicale"),
        {f"DAYLOOM_{each}_SCHEDULE": "off" for each in ("MIRROR", "MEETING_PREP", "SYNC")},
    )
    with (
        Deployment(tmp_path / "dayloom", **off) as dayloom,
        Proxy(server.url) as outer,
        Proxy(dayloom.address("gateway")) as inner,
    ):
        dayloom.serve("tasks", "calendar", "gateway")
        dayloom.environment |= {"DAYLOOM_URL": f"{inner.url}/mcp", "DAYLOOM_AGENT_URL": dayloom.address("agent")}
        dayloom.serve("agent")
        eventually(lambda: all(dayloom.client.result(f"list_{kind}s", {})["success"] for kind in KINDS))
        world = World(seed, dayloom.client, phone := server.new_phone())
        assert (
            dayloom.run(
                "sync", "add", "home", outer.url, "--user", phone.user, "--password-stdin", given=PASSWORD
            ).returncode
            == 0
        )
        kills = 0
        for _ in range(5):
            for _ in range(8):
                world.edit()
            left = iter(range(world.random.randrange(3, 14), -99, -1))

            def answer(seen, forward, left=left):
                found = forward()
                if next(left) == 0:
                    dayloom.end("agent")
                return found

            inner.answer = outer.answer = answer
            dayloom.run("run", "sync")
            inner.answer = outer.answer = inner.pass_on
            if dayloom.processes["agent"].poll() is not None:
                kills += 1
                dayloom.serve("agent")
        dayloom.run("run", "sync")
        assert (dayloom.run("run", "sync", "--release").returncode, kills > 0) == (0, True)
        world.check()
