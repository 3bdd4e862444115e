"""The calendar tools, each in one transaction."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NamedTuple, cast

from dayloom_calendar import google_rules, meetings
from dayloom_calendar.agenda import KEY_SIZE, AgendaEntry
from dayloom_calendar.availability import Availability, IsReplaced
from dayloom_calendar.calendars import Calendars, stored_calendars
from dayloom_calendar.clashes import Clashes
from dayloom_calendar.deleted_occurrences import emptied_deletions, note_emptying
from dayloom_calendar.editing import Edit, checked_event
from dayloom_calendar.floating import floated_event
from dayloom_calendar.linked_parts import changes_since, doubled_by, parts_of, relatives
from dayloom_calendar.listing import EventListing, listing_zone
from dayloom_calendar.models import Event, Override
from dayloom_calendar.occurrences import as_planned, as_single, find_original, live_originals
from dayloom_calendar.packed_parts import unpacked_parts
from dayloom_calendar.responses import organizer_of, own_address, responses_of
from dayloom_calendar.scheduling import Scheduling
from dayloom_calendar.series import check_order, edited_series, whole_rule
from dayloom_calendar.series_parts import split_at, with_occurrence, with_override
from dayloom_calendar.series_report import count_of, dates_of, next_after_move, what_changed, what_went
from dayloom_calendar.undo_fields import event_from_undo_fields, event_undo_fields
from dayloom_calendar.views import EventViews, spoken_span
from dayloom_contract import events
from dayloom_contract.authors import MIRROR, SYNC
from dayloom_contract.brief import brief_row
from dayloom_contract.results import Diff, Result, WriteResult
from dayloom_contract.source_keys import CALENDAR_OF, mirrored_task, routine_calendar
from dayloom_contract.tools import Updating, unless_asked
from dayloom_errors import DayloomError, Wording, as_written, conflict, for_model, invalid, named, quoted
from dayloom_records import journal
from dayloom_records.journal.undo import Skipped, Undo
from dayloom_records.journal.undo_argument import undo_change
from dayloom_records.listings.changes import Changed
from dayloom_records.listings.paging import Pager
from dayloom_records.service import Service, changed_fields, with_links
from dayloom_records.storage.joined_collections import Joined
from dayloom_records.storage.queries import SortKey
from dayloom_records.storage.record import Record
from dayloom_records.storage.store import Draft
from dayloom_records.tool_diff import diff_of
from dayloom_records.transfer.items import derived_uid
from dayloom_time.moments import When, as_datetime, day_of, seen_from, spoken, wall_in
from dayloom_time.phrases import read_when, warn_if_past
from dayloom_wording.changes import in_quotes

_LABEL = ("name", "color", "read_only", "counts_as_busy")


class _Part(NamedTuple):
    """A stored part of a series, divided into what a scope leaves as it is and what it reaches."""

    record: Record[Event]
    stays: Event | None
    reached: Event | None


class Calendar(Service[Event, events.EventRecord]):
    noun = "event"
    content_type = Event
    checked = staticmethod(checked_event)
    floated = staticmethod(floated_event)
    undo_fields = staticmethod(event_undo_fields)
    from_undo_fields = staticmethod(event_from_undo_fields)

    @staticmethod
    def check_preferences(preferences: Mapping[str, Any]) -> None:
        Service.check_preferences(preferences)
        stored_calendars(preferences)
        emptied_deletions(preferences)

    def empty_trash(self) -> int:
        note_emptying(self)
        return super().empty_trash()

    @cached_property
    def calendars(self) -> Calendars:
        return Calendars(self.store, self.settings.default_calendar)

    @cached_property
    def _views(self) -> EventViews:
        return EventViews(self.zone, self.calendars, self.my_response, self.scheduling.is_scheduled)

    @cached_property
    def scheduling(self) -> Scheduling:
        return Scheduling(self, self.calendars)

    def create_event(self, arguments: events.CreateEvent) -> WriteResult[events.EventRecord]:
        def build() -> Event:
            edit = replace(Edit.of(arguments, (), self.now, self.warn), in_series=bool(arguments.recurrence))
            routines = None if arguments.calendar else routine_calendar(arguments.source_key)
            calendar = routines or self.calendars.key_for(arguments.calendar, self.warn)
            event = with_links(edit.new_event(self.asked_in).with_changes(calendar=calendar), arguments)
            event = self.scheduling.edited(event, arguments)
            self._check_for_google(None, event)
            self._warn_if_it_cannot_remind(arguments, event)
            self._check_free(edit, None, event)
            if not event.is_series:
                warn_if_past(
                    arguments.start_time or "", seen_from(self.zone, event.start, event.zone), self.now, self.warn
                )
            return event

        result = self.create(arguments, build)
        if arguments.busy is False and result.get("created") and not result["data"]["all_day"]:
            result["message"] += unless_asked("It does not block its time.", "busy")
        return result

    def get_event(self, arguments: events.GetEvent) -> Result[events.EventRecord]:
        record = self.load_version(arguments.event_id, arguments.version)
        if arguments.version is None:
            record = self._part_with(record, arguments.occurrence)
        original = self._original_start(record, arguments.occurrence)
        result = self._occurrence_result("Found", record, original) if original else self.result("Found", record)
        event = as_single(record.content, original) if original else record.content
        if organizer_of(event) and (responses := responses_of(event)):
            result["data"]["responses"] = responses
        return result

    def list_events(self, arguments: events.ListEvents) -> events.EventList:
        window = ("start_date", "end_date", "free_minutes", "labels")
        pager = Pager(arguments, self.now, key_size=KEY_SIZE, window=window)
        changed = Changed(self, pager.filters, pager.began.astimezone(listing_zone(pager.filters, self.zone)))
        listing = EventListing(
            self.store, self.calendars, pager.filters, pager.began, changed.ids, my_response=self.my_response
        )
        items = ((key, changed.with_changes(row)) for key, row in self.rows(listing, pager.start))
        beside: dict[str, Any] = {"now": self.now.astimezone(listing.zone).isoformat(), "timezone": listing.zone.key}
        beside["default_calendar"] = self._default_calendar
        if arguments.labels:
            beside["calendars"] = [{k: v for k, v in each.items() if k in _LABEL} for each in self.calendars.rows()]
        about_slots = ""
        if minutes := arguments.free_minutes or pager.filters.free_minutes:
            beside["free_slots"], about_slots = listing.free_slots(self._availability(), minutes)
        result = cast(events.EventList, pager.result(items, self, listing.window(), **beside))
        result["message"] += listing.about_series(result["data"]) + changed.about_the_trash() + about_slots
        return result

    def rows(self, listing: EventListing, start: SortKey | None) -> Iterator[tuple[SortKey, events.EventRecord]]:
        views = replace(self._views, viewer=listing.zone)
        rules: dict[int, str | None] = {}
        for key, record, original in listing.items(start):
            rules[record.id] = rules.get(record.id) or self._shown_rule(record)
            yield key, self.view(record, {**views.occurrence(record.content, original), "recurrence": rules[record.id]})

    def update_event(self, arguments: events.UpdateEvent) -> WriteResult[events.EventRecord]:
        arguments.check()
        if arguments.undo:
            return self._undo(arguments)
        if arguments.restore_version:
            return self.restore(arguments.event_id, arguments)
        record = self.load(arguments.event_id, arguments.expected_version)
        if not unpacked_parts(record.content):
            return self._update(record, arguments)
        # Unpacking splits the server's item, so it is taken back if the edit then changes nothing.
        had_written = self.store.has_written
        with self.store.connection.begin_nested() as savepoint:
            head, unpacked_at = self._unpacked(record), self.store.last_change()
            result = self._update(head, arguments)
            if self.store.last_change() > unpacked_at:
                return result
            savepoint.rollback()
        self.store.has_written = had_written
        self.store.start_group()
        return self.update_result(record, record)

    def _update(self, record: Record[Event], arguments: events.UpdateEvent) -> WriteResult[events.EventRecord]:
        before, scope, original = self._scope(record, arguments)
        event = before.content
        self.calendars.check_writable(event)
        self._warn_if_mirrored(before)
        self._warn_if_it_cannot_remind(arguments, event)
        shown = as_single(event, original) if original else event
        self.check_not_cut(arguments, "description", shown.description)
        own = None if shown.is_series else day_of(seen_from(self.zone, shown.start, shown.zone))
        edit = Edit.of(arguments, arguments.clear, self.now, self.warn, own)
        if scope == "this" and original:
            result = self._update_one(before, original, edit)
        elif event.is_series:
            result = self._update_series(before, original, self._reach(before, scope, original), edit)
        else:
            result = self._update_single(before, replace(edit, in_series=bool(arguments.recurrence)))
        if arguments.busy is False and "busy" in result.get("diff", ()):
            result["message"] += unless_asked("It no longer blocks its time.", "busy")
        return result

    def _update_single(self, before: Record[Event], edit: Edit) -> WriteResult[events.EventRecord]:
        event = before.content
        after = self._completed(event, edit.with_recurrence(edit.with_details(edit.with_times(event))), edit)
        self._check_free(edit, event, after, lambda entry: entry.record.id == before.id)
        return self.update_result(before, self.save(before, after))

    def _undo(self, arguments: events.UpdateEvent) -> WriteResult[events.EventRecord]:
        """Any part's id names the series, though the change may have written only other parts."""
        record = self.load_even_if_trashed(arguments.event_id)
        self.check_unchanged(record, arguments.expected_version)
        writes = journal.writes_of_changes(self.store, self.noun, (arguments.undo or "").split())
        if record.id not in (written := {each.record_id for each in writes}):
            record = next((each for each in relatives(self.store, record) if each.id in written), record)
        return undo_change(self, record.id, arguments.without("expected_version"))

    def delete_event(self, arguments: events.DeleteEvent) -> WriteResult[bool]:
        record = self._unpacked(self.load(arguments.event_id, arguments.expected_version))
        before, scope, original = self._scope(record, arguments)
        self._warn_if_mirrored(before)
        if scope == "all":
            self.scheduling.warn_if_not_declined(before.content)
            self.scheduling.warn_if_not_told(before.content, None)
        if not before.content.is_series:
            return self.trash(before)
        if original and scope == "this":
            self.save(before, with_override(before.content, original, Override(cancelled=True)))
            message = "Removed " + self._describe_occurrence(before, original) + "; the others stay."
            return WriteResult(success=True, data=True, message=message, undo=self.undo_calls(before.id))
        parts = self._reach(before, scope, original)
        for record, stays, reached in parts:
            if reached and stays:
                self.save(record, stays)
            elif reached:
                self.trash(record)
        gone = [each.reached for each in parts if each.reached]
        dates = f" That is {dates_of(gone, self.zone)}."
        if original and any(each.stays for each in parts):
            first, message = before, "Removed " + self._describe_occurrence(before, original)
            if count_of(gone) == 1:
                message += "; it was the last, and the earlier ones stay."
            else:
                message += "; all later ones went too, and the earlier ones stay." + dates
        else:
            first = parts[0].record
            message = "Moved to the trash: " + self.describe(first) + "." + dates
        message += _also_in([each.record.id for each in parts if each.reached], first.id)
        return WriteResult(success=True, data=True, message=message, undo=self.undo_calls(before.id))

    def restore(self, record_id: int, arguments: Updating) -> WriteResult[events.EventRecord]:
        """What one call did to several parts of a series is taken back in all of them."""
        record, wanted = self.load_even_if_trashed(record_id), self.load_version(record_id, arguments.restore_version)
        self.check_unchanged(record, arguments.expected_version)
        changes = changes_since(self.store, wanted) if record.trashed or not record.has_content(wanted.content) else {}
        others = [self.load_even_if_trashed(each) for each in changes]
        for each in others:
            self._take_back(each, changes[each.id])
        result = super().restore(record_id, arguments)
        for each in (record, *others):
            if each.trashed:
                self._check_not_doubled(self.load_even_if_trashed(each.id))
        for each in others:
            if (now := self.load_even_if_trashed(each.id)).version != each.version:
                result["message"] += " " + self.message("Moved to the trash:" if now.trashed else "Restored", now)
        return result

    def check_undone(self, record: Record[Event]) -> None:
        super().check_undone(record)
        self._check_not_doubled(record)
        if before := self.store.find_version(record, record.version - 1):
            self.scheduling.check_undone(before, record)

    def was_edited(self, then: Record[Event], now: Record[Event]) -> bool:
        """The guests' answers, which are in the kept lines, are no edit of the user's meeting."""
        if not self.scheduling.organizers_addresses(now.content):
            return super().was_edited(then, now)
        old, new = (event_undo_fields(each.content) for each in (then, now))
        return any(old[name] != new[name] for name in {**old, **new} if name[-1] != "ical")

    def save(self, before: Record[Event], content: Event, action: str = "updated") -> Record[Event]:
        self._check_for_google(before.content, content)
        return super().save(before, self.scheduling.saved(before, content, is_restored=action == "restored"), action)

    def recipients(self, old: Event | None, new: Event, joined: Joined, *, is_gone: bool) -> tuple[set[str], bool]:
        if joined.is_google:
            return google_rules.recipients(old, new, joined.addresses, is_gone=is_gone), True
        return meetings.recipients(old, new, joined.addresses, is_gone=is_gone)

    def _check_for_google(self, old: Event | None, new: Event) -> None:
        joined, was_in = self.synced_with(new), old and self.synced_with(old)
        if joined and joined.is_google and not (joined.read_only or (self.store.author or "").startswith(SYNC)):
            google_rules.check_size(old if was_in and was_in.is_google else None, new)
            if old and was_in and was_in.account == joined.account:
                google_rules.check_change(old, new, was_in.addresses, moves=was_in != joined)

    def _check_not_doubled(self, part: Record[Event]) -> None:
        if doubled := doubled_by(self.store, part):
            other, day = doubled
            what = self.subject(part) + f" stays in the trash, since {spoken(day)} would be there twice: "
            what += self.describe(other) + ", has that date now. Restore an earlier version of that one instead."
            raise conflict(what, reason="dates_doubled")

    def _take_back(self, part: Record[Event], changes: list[tuple[Record[Event], Record[Event]]]) -> None:
        """Reverse only these changes, field by field."""
        moves = [before for after, before in changes if before.trashed != after.trashed]
        if any(after.version == 1 for after, _ in changes) or (moves[-1] if moves else part).trashed:
            if not part.trashed and part.version > max(after.version for after, _ in changes):
                self.warn("What was changed later went to the trash too, with " + self.describe(part) + ".")
            if not part.trashed:
                self.trash(part)
            return
        content = part.content
        for after, before in changes:
            try:
                now = replace(part, stored=content.stored())
                content = Undo(self, ()).content_without(now, before, after, [])
            except (Skipped, DayloomError):
                self.warn("Not all was taken back in " + self.describe(part) + ", which has been changed again since.")
        self.save_restored(part, content)

    def result(self, verb: str, record: Record[Event], diff: Diff | None = None) -> Result[events.EventRecord]:
        result = super().result(verb, record, diff)
        result["data"]["recurrence"] = self._shown_rule(record)
        return result

    def _shown_rule(self, record: Record[Event]) -> str | None:
        """An earlier version shows its own rule, since the other parts are known only as they are now."""
        event = record.content
        if record.trashed or not event.series_names or self.load_even_if_trashed(record.id).version != record.version:
            return event.recurrence
        return whole_rule([each.content for each in parts_of(self.store, record)], event)

    def fields(self, content: Event) -> events.EventValues:
        return self._views.whole(content)

    def brief(self, row: events.EventRecord) -> events.EventRecord:
        return cast(events.EventRecord, brief_row(row, zone=self.zone.key, calendar=self._default_calendar))

    @cached_property
    def _default_calendar(self) -> str:
        return self.calendars.default_name

    def check_writable(self, content: Event) -> None:
        self.calendars.check_writable(content)

    def scopes(self, content: Event) -> list[str]:
        return [self.calendars.of(content).name]

    def other_effects(self) -> list[str]:
        return [f"make the calendar {in_quotes(name)}" for name in self.calendars.made]

    def synced_with(self, content: Event) -> Joined | None:
        return next((each for each in self.joined if each.account and each.key == content.calendar), None)

    def describe(self, record: Record[Event]) -> str:
        event = record.content
        if not event.series_names or parts_of(self.store, record)[0] is record:
            return super().describe(record)
        return named(self.noun, record.id, event.title) + ", " + self.spoken_dates(event, "a later part of a series,")

    def spoken_dates(self, content: Event, what: str = "a series") -> str:
        unusual = (", busy" if content.busy else ", not busy") if content.busy == content.all_day else ""
        name = self.calendars.of(content).name
        where = (
            "" if name == self._default_calendar or content.calendar in CALENDAR_OF.values() else ", in " + quoted(name)
        )
        if not content.is_series:
            return spoken_span(content, self.zone) + unusual + where
        first = as_planned(content, next(live_originals(content), content.start))
        since = spoken_span(first, self.zone)
        if first.all_day:
            since = spoken(first.start) + f" to {spoken(first.end)}" * (first.end != first.start) + ", all day"
        return f"{what} from {since}{unusual}" + where

    def restore_warnings(self, before: Record[Event], after: Record[Event]) -> list[str]:
        clashes = Clashes(self._availability(lambda entry: entry.record.id == after.id))
        return clashes.warnings(None if before.trashed else before.content, after.content)

    def _update_one(self, before: Record[Event], original: When, edit: Edit) -> WriteResult[events.EventRecord]:
        if edit.given.recurrence or "recurrence" in edit.clear:
            raise invalid(
                "One occurrence has no recurrence of its own. Use scope following or all.",
                "recurrence",
                plain="One occurrence cannot repeat by itself. Change this and the following ones, or all of them.",
            )
        if self._with_calendar_and_links(before.content, edit).stored() != before.content.stored():
            what = "A series is in one calendar, and has one list of links."
            raise invalid(f"{what} Use scope following or all.", "scope", plain=f"{what} Change all of them.")
        was = as_single(before.content, original)
        single = _with_usual_busy(was, edit.with_details(edit.with_times(was)), edit)
        single = self.scheduling.edited(single, edit.given, series=before.content)
        itself = before.id, original  # The occurrence cannot clash with its own old time.
        self._check_free(edit, was, single, lambda entry: (entry.record.id, entry.occurrence.original) == itself)
        after = self.save(before, with_occurrence(before.content, original, single))
        verb = "Changed nothing in" if after is before else "Updated"
        diff = diff_of(*(self._views.single(each, before.content) for each in (was, single)))
        return self.written(self._occurrence_result(verb, after, original, diff), after.id, diff)

    def _update_series(
        self, named: Record[Event], original: When | None, parts: list[_Part], edit: Edit
    ) -> WriteResult[events.EventRecord]:
        reached = [(record, stays, old) for record, stays, old in parts if old]
        olds, index = [old for _, _, old in reached], [record.id for record, _, _ in reached].index(named.id)
        as_read = named.content.with_changes(recurrence=self._shown_rule(named))
        edited = edited_series(olds, index, as_read, original, edit)
        news = [new and self._completed(old, new, edit) for old, new in zip(olds, edited, strict=True)]
        if all(new and new.stored() == old.stored() for old, new in zip(olds, news, strict=True)):
            return self.update_result(named, named)
        earlier = [each.stays for each in parts if each.stays]
        if news[0] and news[0].is_series and not edit.given.allow_overlap:
            check_order(earlier, olds[0], news[0])
        saved = {place: self._save_part(*reached[place], new) for place, new in enumerate(news)}
        alive = {place: record for place, record in saved.items() if record}
        # All are saved first, so that none clashes with another's old time.
        for place, record in alive.items():
            self._check_free(edit, olds[place], record.content, partial(_is_of, record.id))
        diffs = {place: diff_of(self.values(olds[place]), self.values(each.content)) for place, each in alive.items()}
        shown = index if index in alive else min(alive)
        # Each part shows the whole series' end, so a new end changes the rule of those that were not written too.
        if edit.repeat or "recurrence" in diffs[shown]:
            rules = ({"recurrence": each} for each in (as_read.recurrence, self._shown_rule(alive[shown])))
            diffs[shown] |= diff_of(*rules)
        diff = diffs[shown] or next(filter(None, diffs.values()), {})
        result = self.result("Updated", alive[shown], diff)
        written = {place: record for place, (record, _, _) in enumerate(reached) if saved[place] is not record}
        # The message is about the first part that changed, which need not be the one that was named.
        first = min(written.keys() & alive.keys(), default=shown)
        if alive[shown].content.is_series:
            said = self.message("Updated", alive[first], diffs[first])
            said += what_changed(olds, news, self.zone, has_new_rule=bool(edit.repeat))
            said += next_after_move(olds, news, alive[first].content, self.now)
        else:
            said = self.message("Updated", alive[first]) + what_went(olds)
        said += _also_in([each.id for each in written.values()], reached[first][0].id)
        if ids := [each.record.id for each in parts if each.stays]:
            said += " The earlier ones stay as they were" + for_model(f", in {_events(ids)}") + "."
        return self.written({**result, "message": said}, written.get(first, written[min(written)]).id, diff)

    def _save_part(
        self, record: Record[Event], stays: Event | None, old: Event, new: Event | None
    ) -> Record[Event] | None:
        """The record that holds `new`. If some of the part stays as it is, that is a new one, linked to it."""
        if stays and new and new.stored() != old.stored():
            # A waiting change is replayed, so the name must not be random.
            name = derived_uid("series", record.id, record.created_at, record.content.title)
            self._check_for_google(old, new)
            # Left to the sync, taking the answers back would be a later edit, in the way of this one's undo.
            stays, new = self.scheduling.asked_again(record.content, stays), self.scheduling.asked_again(None, new)
            self.save(record, stays.linked_as(name))
            self.scheduling.check_split(record, old, new)
            # The later part has no key, so `routine_state` marks it as a routine's work.
            state = record.source_key if routine_calendar(record.source_key) else new.routine_state
            return self.add([Draft(new.linked_as(name).with_changes(routine_state=state))])[0]
        if new:
            return record if stays else self.save(record, new)
        if stays:
            self.save(record, stays)
        else:
            self.trash(record)
        return None

    def _reach(self, named: Record[Event], scope: str, original: When | None) -> list[_Part]:
        parts = parts_of(self.store, named)
        if scope == "all" or not original:
            return [_Part(each, None, each.content) for each in parts]
        zone = named.content.zone
        cut = as_datetime(original).replace(tzinfo=zone)
        return [_Part(each, *split_at(each.content, as_datetime(wall_in(cut, each.content.zone)))) for each in parts]

    def _completed(self, before: Event, after: Event, edit: Edit) -> Event:
        after = self._with_calendar_and_links(_with_usual_busy(before, after, edit), edit)
        if self.scheduling.is_scheduled(before):
            after = meetings.with_guests_on_every_date(before, after)
        return self.scheduling.edited(after, edit.given)

    def _with_calendar_and_links(self, event: Event, edit: Edit) -> Event:
        """These are applied apart from the other fields, because they are the same for a whole series."""
        if edit.given.calendar or "calendar" in edit.clear:
            event = event.with_changes(calendar=self.calendars.key_for(edit.given.calendar, self.warn))
        return with_links(event, edit.given, edit.clear)

    def _warn_if_it_cannot_remind(self, arguments: events.EventFields, event: Event) -> None:
        calendar = self.calendars.find(arguments.calendar) if arguments.calendar else self.calendars.of(event)
        if max(arguments.remind_minutes or [-1]) >= 0 and calendar and not calendar.remind:
            off = "Reminders are off in the calendar " + quoted(calendar.name)
            off += ", so only an app that syncs it gives this one."
            self.warn(Wording(f"{off} `dayloom calendars set` turns them on.", off.plain, "reminders_off"))

    def _warn_if_mirrored(self, record: Record[Event]) -> None:
        if self.store.author != MIRROR and (task_id := mirrored_task(record.source_key)):
            self.warn(
                "This event only shows the deadline of "
                + named("task", task_id, record.content.title)
                + ". The task decides its title and time, and whether it shows: a change to those is put back. "
                + Wording(f"Change task {task_id} instead.", "Change the task instead.")
            )

    def _unpacked(self, record: Record[Event]) -> Record[Event]:
        if parts := unpacked_parts(record.content):
            record = self.save(record, parts[0])
            for part in parts[1:]:
                self.add([Draft(part)])  # One by one, since a batch is not undone together with this change.
        return record

    def _scope(
        self, record: Record[Event], arguments: events.UpdateEvent | events.DeleteEvent
    ) -> tuple[Record[Event], str, When | None]:
        record = self._part_with(record, arguments.occurrence)
        original = self._original_start(record, arguments.occurrence)
        if not record.content.is_series:
            return record, "all", None
        if original is None and arguments.scope != "all":
            raise invalid(
                f"Event {record.id} is a series, so say which part is meant: occurrence with scope this (that one), "
                "occurrence with scope following (that one and all later ones), or scope all (the whole series).",
                "occurrence" if arguments.scope else "scope",
                reason="occurrence_needed" if arguments.scope else "scope_needed",
                plain=f"{self.subject(record).plain} repeats. Say whether you mean one, all later ones or all of them.",
            )
        return record, arguments.scope or "this", original

    def _part_with(self, record: Record[Event], occurrence: str | None) -> Record[Event]:
        """The part of the series that has the occurrence, which may be another than the one that was named."""
        try:
            self._original_start(record, occurrence)
        except DayloomError as error:
            for part in parts_of(self.store, record) if error.reason == "no_such_occurrence" else ():
                with suppress(DayloomError):
                    self._original_start(part, occurrence)
                    return part
            raise
        return record

    def _original_start(self, record: Record[Event], text: str | None) -> When | None:
        """The planned start that `occurrence` names. None for a single event, which accepts only its own date."""
        if text is None:
            return None
        event = record.content
        typed = read_when("occurrence", text, self.now, self.now.date())
        if typed.day and typed.day < self.now.date() and not self._has_begun(record):  # Then no date looks back.
            typed = read_when("occurrence", text, self.now)
        original = find_original(event, typed, self.asked_in, Wording(f"event {record.id}", as_written(event.title)))
        return original if event.is_series else None

    def _has_begun(self, record: Record[Event]) -> bool:
        events = [each.content for each in parts_of(self.store, record)]
        moved = (each.start for event in events for each in event.exceptions.values() if each.start)
        starts = (*moved, *(start for each in events for start in (each.start, *each.extra_starts)))
        return min(map(day_of, starts)) <= self.now.date()

    def _occurrence_result(
        self, verb: str, record: Record[Event], original: When, diff: Diff | None = None
    ) -> Result[events.EventRecord]:
        data = self.view(record, self._views.occurrence(record.content, original))
        data["recurrence"] = self._shown_rule(record)
        message = f"{verb} " + self._describe_occurrence(record, original) + changed_fields(diff or {}) + "."
        return Result(success=True, data=data, message=message)

    def _describe_occurrence(self, record: Record[Event], original: When) -> str:
        single = as_single(record.content, original)
        return "an occurrence of " + named("event", record.id, single.title) + f", {spoken_span(single, self.zone)}"

    def _check_free(self, edit: Edit, before: Event | None, after: Event, replaced: IsReplaced | None = None) -> None:
        if edit.given.busy and self.is_declined(after):
            self.warn("You declined this meeting, so it still does not block your time.")
        clashes = Clashes(self._availability(replaced))
        self.warnings += clashes.warnings(before, after) if edit.given.allow_overlap else clashes.check(before, after)

    def free_time(self, start: int, end: int) -> list[tuple[int, int]]:
        return list(self._availability().gaps(start, end, 60, self.settings.work_hours))

    def _availability(self, replaced: IsReplaced | None = None) -> Availability:
        hours = self.settings.work_hours
        return Availability(self.store, self.now, self.zone, hours, self.blocks, self.is_declined, replaced)

    def is_declined(self, event: Event) -> bool:
        return self.my_response(event) == "declined"

    def my_response(self, event: Event) -> events.AnyResponse | None:
        if not (event.attendees and event.ical):
            return None
        own = self.scheduling.own_addresses(event)
        response = responses_of(event).get(own_address(event, *own) or "")
        is_invitation = organizer_of(event) and not any(meetings.is_organizer(event, each) for each in own)
        return response if is_invitation or response == "declined" else None

    def blocks(self, event: Event) -> bool:
        """Whether the event makes its time busy. Only such events can clash."""
        counts = event.busy and self.calendars.of(event).counts_as_busy
        return counts and not self.is_declined(event)


def _with_usual_busy(before: Event, after: Event, edit: Edit) -> Event:
    """A timed event is busy and an all-day one is not, also when it becomes the other, unless someone chose."""
    follows = edit.given.busy is None and before.busy != before.all_day and after.all_day != before.all_day
    return after.with_changes(busy=not after.all_day) if follows else after


def _is_of(event_id: int, entry: AgendaEntry) -> bool:
    return entry.record.id == event_id


def _also_in(written: list[int], named_id: int) -> str:
    others = [each for each in written if each != named_id]
    return for_model(f" It also reached {_events(others)} of the same series.") if others else ""


def _events(ids: list[int]) -> str:
    *earlier, last = map(str, ids)
    return f"events {', '.join(earlier)} and {last}" if earlier else f"event {last}"
