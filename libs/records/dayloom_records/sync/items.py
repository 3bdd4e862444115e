"""An item's text as a record, and a record's changes written into that text."""

from collections.abc import Collection
from dataclasses import replace
from datetime import UTC
from typing import Generic

from dayloom_ical.announcements import without_announcement
from dayloom_ical.components import Component
from dayloom_ical.extra_lines import WITHDRAWN, sequence_of
from dayloom_ical.floating import rule_in
from dayloom_ical.invitations import can_send_mail, inviting, inviting_nobody, with_parameter_of_all
from dayloom_ical.resources import Resource, block, by_name, differences, with_properties
from dayloom_ical.times import TimeReader
from dayloom_ical.writer import TimeWriter, text_line, utc_text
from dayloom_ical.zones import FileZones
from dayloom_records.storage.joined_collections import Joined
from dayloom_records.storage.record import C
from dayloom_records.sync.format import Remote, SyncFormat
from dayloom_records.transfer.ics_files import CALENDAR_HEAD
from dayloom_time.moments import instant, is_timed
from dayloom_time.words import Warn

# Where there is an organizer, SEQUENCE rises only for these (RFC 5546, section 2.1.4).
_SIGNIFICANT = frozenset({"DTSTART", "DUE", "RRULE", "EXDATE", "STATUS"})
_STARTS = ("DTSTART", "X-DAYLOOM-START-DATE")


class Items(Generic[C]):
    def __init__(self, kind: SyncFormat[C], joined: Joined) -> None:
        self.kind, self._joined, self._service = kind, joined, kind.service
        self._zones = FileZones(self._service.now.year, None)
        self._readers: dict[object, TimeReader] = {}  # Most items have the same head, and define the same zones.
        self._count = 0
        now = utc_text(self._service.store.now)
        self._stamps = {name: [f"{name}:{now}"] for name in ("DTSTAMP", "LAST-MODIFIED")}

    def read(self, resource: Resource, warn: Warn = lambda _: None) -> Remote[C]:
        is_scheduled = not self._joined.read_only and any(can_send_mail(each.lines) for each in resource.components)
        if is_scheduled:  # How each mail went is the server's own note, and no change to the meeting.
            resource = without_announcement(resource)
            for each in resource.components:
                each.lines = with_parameter_of_all(each.lines, "SCHEDULE-STATUS", None)
        remote = self.kind.read(resource, times := self._times(resource), self._joined, warn)
        if is_scheduled:
            remote.content = remote.content.as_scheduled_by(self._joined.account)
        if times.home or not resource.is_floating:
            return remote
        return replace(remote, content=self._service.in_own_zone(remote.content, times.local.key))

    def new(self, content: C, uid: str, version: int = 0) -> Resource:
        zones, invites = TimeWriter(), self._invites(content)
        components = list(self._components(self._service.in_own_zone(content), (), zones).values())
        if invites and version > 1 and not self.kind.is_invitation(content):
            # A guest's app ignores a meeting that comes back unless it counts as newer than its cancellation.
            sequence = max(map(sequence_of, components)) + version
            components = [with_properties(each, {"SEQUENCE": [f"SEQUENCE:{sequence}"]}) for each in components]
        resource = Resource(block("VCALENDAR", CALENDAR_HEAD))
        resource.components = [block(self.kind.component, self._whole(lines, uid)) for lines in components]
        return self._finished(resource, content, zones, may_invite=invites)

    def changed(self, text: str, old: C, new: C, *, reinstated: bool = False) -> Resource | None:
        """The item with only what differs between two versions of its record written again. None if nothing does."""
        resource, zones, changed = Resource.of(text), TimeWriter(), False
        may_invite, uid, counts = can_send_mail(resource.lines()), resource.uid, not self.kind.is_invitation(new)
        resource = without_announcement(resource) if may_invite else resource
        if self._invites(new) and not may_invite:
            for component in resource.components:
                component.lines = with_parameter_of_all(component.lines, "SCHEDULE-AGENT", None)
            may_invite = changed = True
        times, floats = self._times(resource), resource.is_floating
        home = times.home.key if floats and times.home else None
        old, new = self.kind.in_own_zone(old, new, item_floats=floats and not home)
        parts = self.kind.parts_of(resource, times, old)
        main = resource.components[parts.index("")]
        withdrawn = {line.partition(":")[2] for line in by_name(main.lines).get(WITHDRAWN, ())}
        wanted = {*filter(None, parts), *withdrawn, *self.kind.dates_to_answer_again(old)}
        was, now = (self._components(each, wanted, zones, home) for each in (old, new))
        for part, component in list(zip(parts, resource.components, strict=True)):
            if part in now and part in was:
                properties = differences(was[part], now[part])
                if "DUE" in properties and not _starts_before_due(with_properties(component.lines, properties), times):
                    properties |= {name: by_name(now[part]).get(name, []) for name in _STARTS}
                if reinstated and not part:
                    properties["STATUS"] = by_name(now[part]).get("STATUS", [])
                if properties:
                    component.lines, changed = self._revised(component.lines, properties, counts=counts), True
            elif part in now or part in was:
                resource.components.remove(component)
                withdrawn |= {part} if part and may_invite and counts else set()
                changed = True
        sequence = max((sequence_of(each.lines) for each in resource.components), default=0)
        for part, lines in now.items():
            if lines != was.get(part) and not (part in parts and part in was):
                whole = with_properties(self._whole(lines, uid), {"SEQUENCE": [f"SEQUENCE:{sequence + counts}"]})
                resource.components.append(block(self.kind.component, whole))
                changed = True
        if withdrawn:
            still = [f"{WITHDRAWN}:{each}" for each in sorted(withdrawn - now.keys())]
            main.lines = with_properties(main.lines, {WITHDRAWN: still})
        self.kind.after_writing(resource, times, was[""], now[""])
        return self._finished(resource, new, zones, may_invite=may_invite) if changed else None

    def _components(
        self, content: C, parts: Collection[str], zones: TimeWriter, home: str | None = None
    ) -> dict[str, list[str]]:
        """`home` is the zone that the item gives for all its times that name none."""
        zones.floating = zone = home if home and content.times_zone == home else content.floats_in
        return {
            part: [rule_in(line, zone, None) if zone and line.startswith("RRULE:") else line for line in lines]
            for part, lines in self.kind.components(content, parts, zones).items()
        }

    def _finished(self, resource: Resource, content: C, zones: TimeWriter, *, may_invite: bool) -> Resource:
        if signature := self.kind.signature(content, resource.uid):
            resource.components[0].lines = with_properties(resource.components[0].lines, signature)
        for each in () if may_invite and self.kind.is_invitation(content) else resource.components:
            each.lines = inviting(each.lines) if may_invite else inviting_nobody(each.lines)
        resource.define_zones(zones.first_years)
        return resource

    def _invites(self, content: C) -> bool:
        return content.scheduled_by == self._joined.account and self.kind.invites(content)

    def _whole(self, lines: list[str], uid: str) -> list[str]:
        return with_properties([text_line("UID", uid), *lines], self._stamps)

    def _revised(self, lines: list[str], properties: dict[str, list[str]], *, counts: bool) -> list[str]:
        rises = counts and ("ORGANIZER" not in by_name(lines) or bool(_SIGNIFICANT & properties.keys()))
        sequence = sequence_of(by_name(lines).get("SEQUENCE")) + rises
        return with_properties(lines, properties | self._stamps | {"SEQUENCE": [f"SEQUENCE:{sequence}"]})

    def _times(self, resource: Resource) -> TimeReader:
        blocks = *resource.zones, resource.calendar
        if (key := tuple(tuple(each.lines) for each in blocks)) not in self._readers:
            self._count += 1
            for each in blocks:
                each.calendar = self._count
            for zone in resource.zones:
                self._zones.define(zone)
            self._readers[key] = TimeReader(resource.calendar, self._zones, self._service.zone)
        return self._readers[key]


def _starts_before_due(lines: list[str], times: TimeReader) -> bool:
    """Servers refuse a task that does not. Only the day of its start is known here, so its time can be in the way."""
    task = Component(lines)
    start, due = (found and times.moment(found, lambda _: None) for found in map(task.first, ("DTSTART", "DUE")))
    return not (start and due) or (is_timed(start) == is_timed(due) and instant(start, UTC) < instant(due, UTC))
