"""Taking each item through its steps: from what the server has said, by `next_action`, to a job."""

from collections import defaultdict
from itertools import count, islice
from typing import Generic, Literal

from sqlalchemy.exc import SQLAlchemyError

from dayloom_contract.sync import Action, Answer, Found, Job, RemoteCollection
from dayloom_records.storage.joined_collections import Joined
from dayloom_records.storage.record import C, Record
from dayloom_records.sync import local_changes, matching, push
from dayloom_records.sync.actions import Copy, next_action
from dayloom_records.sync.identity import follow_copy
from dayloom_records.sync.item_texts import ItemTexts
from dayloom_records.sync.kind import Pulled
from dayloom_records.sync.pull import trash
from dayloom_records.sync.state import WITHHELD, Item, NoticeKind, Plan, Problem, State, Step
from dayloom_serving.logs import reported

JOBS_AT_ONCE = 100
_KEPT_EDIT = "It was deleted on the server and changed here, so it stays, and is sent again."
_NOT_SENT = "The server has it, but does not send it."
_KEPT_FILE = "Its file was deleted, and it was changed here, so it stays, and is written again."
_NAME_TAKEN = Problem("Another file has the name that it is to get.")
_NOT_KEPT = Problem("The server accepted it, but does not have it at the address that it was sent to.")
_OUTDATED = Problem("The server refused it (HTTP 412). It may have it in another calendar.")


class Engine(Generic[C]):
    def __init__(
        self, state: State[C], texts: type[ItemTexts[C]], collections: list[RemoteCollection], *, settled: bool
    ) -> None:
        self.state, self.collections, self._settled = state, {each["id"]: each for each in collections}, settled
        self.pulled = 0
        self._texts = {each: texts(state, state.joined(each)) for each in self.collections}
        self._saved: dict[str, list[Pulled[C]]] = defaultdict(list)

    # What the server has said.

    def take_answer(self, answer: Answer) -> None:
        """Unless a write is known to have gone through, the item is fetched before anything else is sent for it."""
        if not ((item := self.state.get(answer["item"])) and (sent := item.sent)):
            return
        if answer["outcome"] != "done":
            outdated = _NAME_TAKEN if self.state.kind.is_folder else _OUTDATED
            item.problem = Problem(answer["problem"]) if "problem" in answer else outdated
            item.sent = None if answer["outcome"] == "outdated" and sent.action != "move" else sent
            self.go(item, "retry" if answer["outcome"] == "refused" and sent.action != "move" else "fetch")
            return
        followed, etag = self.state.progress.collections, answer.get("etag")
        if sent.action in ("move", "delete"):
            followed[item.collection].note(item.href or "", None)
        item.plan = None
        item.agreed, item.doubt = sent.write, item.doubt if sent.action == "move" else None
        if sent.write:
            twin = self.state.at(sent.write.collection, answer["href"])
            if twin and not twin.uid:  # A listing has found what an earlier try left there.
                self.state.drop(twin)
            item.collection, item.href = sent.write.collection, answer["href"]
            item.etag = etag or (None if sent.action == "add" else "")
            followed[item.collection].note(item.href, etag or "")
        else:
            item.href = item.etag = None
        item.sent = None if etag or sent.action in ("move", "delete") else sent
        self.go(item, "fetch" if sent.write and not etag else "decide")

    def take_found(self, found: list[Found]) -> None:
        """Known addresses go first, since a new one may be where one of those has gone."""
        known = [(self.state.at(each["collection"], each["href"]), each) for each in found]
        for item, each in sorted(known, key=lambda pair: not (pair[0] and pair[0].uid)):
            new = Item(collection=each["collection"], href=each["href"])
            if each["state"] == "sent":
                self._take_text(item or new, each)
            elif each["state"] == "withheld" or (each["state"] == "foreign" and item and item.uid):
                item = item or new
                item.problem = Problem(each["text"] or _NOT_SENT, WITHHELD)
                item.etag, item.gone, item.theirs, item.plan = "", False, None, None
                self.go(item, "retry")
            elif item and not item.uid:
                self.state.drop(item)
            elif item and each["state"] == "gone" and not item.gone:
                self.take_gone(item)
            if each["state"] == "sent" or (item and each["state"] == "gone"):
                self.state.progress.collections[each["collection"]].note(each["href"], each["etag"] or None)

    def take_gone(self, item: Item) -> None:
        if item.etag is not None:
            item.problem = None
        elif item.agreed:
            item.agreed, item.problem = None, _NOT_KEPT
        if item.sent and item.sent.action == "delete":  # It arrived, although its answer was lost.
            item.agreed = item.sent = item.etag = None
        item.gone, item.theirs = True, None
        self.go(item, "listing")

    def _take_text(self, item: Item, found: Found) -> None:
        is_same = found["etag"] == item.etag if found["etag"] else item.agreed and found["text"] == item.agreed.text
        if item.gone or item.is_withheld or item.etag is None or not is_same:
            item.href, item.etag, item.theirs, item.gone = found["href"], found["etag"], found["text"], False
            item.problem, item.agreed = None, item.agreed if item.uid or item.left_by else None
            self.decide(item)
        elif item.step == "fetch":
            self.go(item, "decide")

    # What each item needs.

    def decide(self, item: Item, *, quietly: bool = False) -> None:
        """Merge what the server has changed, and plan what is left. With `quietly`, no conflict is noted."""
        self.state.store.start_group()
        try:
            texts, is_new_text = self._texts[item.collection], item.theirs is not None and not item.problem
            is_of_this_kind = is_new_text and texts.take_in(item)
            if is_new_text and not (item.uid or item.left_by):
                if not is_of_this_kind:  # It stays on the server.
                    item.theirs = None
                elif found := texts.identified(item, self.collections, settled=self._settled):
                    item = found
                else:
                    self.go(item, "listing")
                    return
            self.go(item, "retry" if item.problem else self._next_step(item, quietly))
        except Exception as error:  # No one item, however strange, may stop the rest.
            if isinstance(error, SQLAlchemyError) or getattr(error, "code", "validation_error") != "validation_error":
                raise
            failure = reported(error)
            item.problem, item.plan = Problem(failure.plain, failure.reason), None
            item.uid = item.uid if item.agreed or self.state.record_of(item) else None
            self.go(item, "retry")

    def decide_waiting(self, most: int | None = None) -> None:
        """With `most`, the rest waits for another request, so that the service's other writes get their turn."""
        turns = count() if most is None else iter(range(most))
        while True:
            self._finish_pulls()
            items = [item for item, _ in zip(self.state.waiting("decide"), turns, strict=False)]
            if not items:
                return
            for item in filter(None, (self.state.get(each.id) for each in items)):  # Deciding one may drop another.
                self.decide(item)

    def go(self, item: Item, step: Step | None) -> None:
        item.step = step
        if step is None and not item.is_on_server:
            self._forget(item)
        else:
            self.state.save(item)

    def _forget(self, item: Item) -> None:
        """Only a deleted file's last text stays, until its note is erased or has a file again."""
        self.state.drop(item)
        if item.former:
            self.state.save(Item(collection=item.collection, uid=item.uid, former=item.former))

    def _next_step(self, item: Item, quietly: bool) -> Step | None:
        state = self.state
        if item.left_by:
            return self._remove_old_copy(item)
        if not item.uid:
            return None
        record = state.record_of(item)
        texts = self._texts[item.collection]
        if item.gone and record and state.home_of(record) and follow_copy(state, item, record, texts):
            return None
        action = self._next_action(item, record)
        if action == "merge":
            if item.theirs is None:
                item.etag = ""
                return "fetch"
            record = self._merge(item, record, quietly)
            if item.sent and item.sent.action == "move":  # Its other end may be among the same answers.
                return "decide"
            action = self._next_action(item, record)
        if state.kind.is_folder:
            lacks_file = record and action in ("delete", "trash", "forget", "add")
            item.former = (item.agreed or item.former) if lacks_file else None
        earlier, item.plan, item.sent = item.plan, None, None
        if action in ("merge", "keep", "forget") or (step := self._plan(item, record, action)) is None:
            item.doubt = item.held = item.released = None
            return "parent" if item.lacks_parent and item.is_on_server else None
        if earlier and item.plan and earlier.action != item.plan.action:
            item.held = None
        return step

    def _remove_old_copy(self, item: Item) -> Step | None:
        """What was changed in it meanwhile goes into its record first, and from there to the item's new address."""
        if item.theirs is not None and item.left_by and (record := matching.with_uid(self.state.service, item.left_by)):
            self._merge(item, record, quietly=False)
            if moved := self.state.of_record(item.left_by):
                local_changes.wake(self.state, moved)
        item.theirs, item.sent, item.plan = None, None, Plan(action="delete", loses_nothing=True)
        return "admit" if item.is_on_server else None

    def _next_action(self, item: Item, record: Record[C] | None) -> Action | Literal["merge", "keep", "forget"]:
        home, agreed = self.state.home_of(record), item.agreed
        ours = Copy(home.id, self._is_edited(item, record, home)) if home and record else None
        if agreed and agreed.record is None and not (ours or item.gone):
            ours = Copy(agreed.collection)  # A cancelled item has no record.
        is_read_only = self.state.joined(item.collection).read_only or (home is not None and home.read_only)
        if is_read_only and agreed and item.is_on_server and ours != Copy(agreed.collection):
            item.theirs, item.agreed = item.theirs or agreed.text, None  # Nothing can be sent, so the server wins.
        theirs = Copy(item.collection, item.theirs is not None) if item.is_on_server else None
        return next_action(Copy(item.agreed.collection) if item.agreed else None, ours, theirs)

    def _is_edited(self, item: Item, record: Record[C], home: Joined) -> bool:
        """Only someone's edit that the item would show keeps a record which the server has deleted."""
        if item.gone:
            return not home.read_only and local_changes.was_edited(self.state, item, record)
        return not (item.agreed and item.agreed.record and record.is_stored_as(item.agreed.record))

    def _merge(self, item: Item, record: Record[C] | None, quietly: bool) -> Record[C] | None:
        pull = self._texts[item.collection].merged(item, record)
        if pulled := pull.pulled:
            self._note_pulled(item, pulled)
        if pull.conflicts and not quietly:
            self._tell("conflicts", item, pull.record, pull.conflicts)
        if pull.warnings and pulled:
            self._tell("warnings", item, pull.record, pull.warnings)
        if not (pull.record or (item.agreed and item.agreed.record)):
            item.uid = None
        return pull.record

    def _plan(self, item: Item, record: Record[C] | None, action: Action) -> Step | None:
        state, home = self.state, self.state.home_of(record)
        if action == "delete":
            return self._plan_delete(item, record)
        assert record and home
        followed, agreed = state.progress.collections[home.id], item.agreed
        if action == "trash" or home.read_only:
            if followed.window_start and state.kind.ended_before(record, min(followed.window_start, state.store.now)):
                return None
            item.plan = Plan(action="trash", hold=None if agreed else "unknown")
        elif action == "move":
            assert agreed
            item.plan = push.planned(state, item, record, action, agreed.model_copy(update={"collection": home.id}))
        else:
            if action == "add":
                if agreed:
                    self._tell("conflicts", item, record, [_KEPT_FILE if state.kind.is_folder else _KEPT_EDIT])
                if item.gone and item.etag is not None and not item.doubt and record.content.scheduled_by:
                    item.doubt = "mail"  # Nobody has seen that its people would be invited again.
                item.collection, item.href, item.etag, item.agreed, item.gone = home.id, None, None, None, False
            write = self._texts[home.id].written(item, record)
            if item.agreed and write.text == item.agreed.text and write.href in (None, item.href):
                item.agreed = write
                return None
            item.plan = push.planned(state, item, record, action, write)
        item.title = record.content.title
        return "admit" if followed.was_listed or item.is_on_server else "listing"

    def _plan_delete(self, item: Item, record: Record[C] | None) -> Step:
        """A record that has moved to another account leaves this one only once that has it."""
        state = self.state
        other = state.service.synced_with(record.content) if record and not record.trashed else None
        is_moved = other is not None and other.account in state.accounts
        items = state.everywhere("uid", item.uid or "") if is_moved else []
        if is_moved and not any(account != state.account and each.is_on_server for account, each in items):
            return "account"
        item.plan = push.planned(state, item, record, "delete", None).model_copy(update={"loses_nothing": is_moved})
        return "admit"

    # Carrying plans out.

    def jobs(self, *, writes: bool) -> list[Job]:
        """Each write is noted as sent, so that its lost answer is not taken for a change of the server's."""
        fetches = (each for each in self.state.waiting("fetch") if self._is_usable(each, each.sent))
        if jobs := [self._job(each, "fetch") for each in islice(fetches, JOBS_AT_ONCE)]:
            return jobs
        planned = (each for each in self.state.waiting("send") if writes and self._is_usable(each, each.plan))
        items = list(islice(planned, JOBS_AT_ONCE)) if writes else []
        changing = {group for each in items if each.plan and each.plan.action == "change" for group in each.plan.groups}
        for item in items:
            assert item.plan
            if item.plan.action == "add" and changing.intersection(item.plan.groups):
                continue  # The later half of a split series waits, since the server may have changed the series too.
            if item.plan.action == "trash":
                self.take_out(item)
                continue
            item.sent = item.plan
            self.go(item, "fetch")
            jobs.append(self._job(item, item.sent.action))
        self.decide_waiting(JOBS_AT_ONCE)
        # An old copy may be in the way of a move, and a file that is renamed in that of a new one.
        return sorted(jobs, key=lambda each: (each["action"] != "delete", each["action"] == "add"))

    def has_jobs(self) -> bool:
        return any(self._is_usable(each, each.plan) for each in self.state.waiting("send"))

    def take_out(self, item: Item) -> None:
        """Put the record of an item that the server lacks in the trash."""
        self.state.store.start_group()
        if (record := self.state.record_of(item)) and self.state.home_of(record):
            self._note_pulled(item, Pulled(record, trash(self.state, record), by_dayloom=False))
        self._forget(item)

    def _is_usable(self, item: Item, plan: Plan | None) -> bool:
        touched = {item.collection, *([plan.write.collection] if plan and plan.write else [])} & self.collections.keys()
        return all(self.collections[each]["usable"] for each in touched)

    def _job(self, item: Item, action: Action | Literal["fetch"]) -> Job:
        write = item.sent.write if item.sent else None
        to = write.collection if write and write.collection in self.collections.keys() - {item.collection} else None
        return Job(
            item=item.id,
            action=action,
            collection=item.collection,
            href=item.href,
            new_href=write.href if write else None,
            etag=item.etag,
            uid=item.remote_uid or "",
            text=write.text if write and (to or action != "fetch") else "",  # A move may have to be finished.
            announcement=push.announcement(self.state, item) if action == "change" else None,
            tells=item.sent is not None and item.sent.is_sure,
            to=to,
        )

    # What follows from a pull.

    def _note_pulled(self, item: Item, pulled: Pulled[C]) -> None:
        self._saved[item.collection].append(pulled)
        self.pulled += 1
        self.state.progress.has_pulled = True

    def _tell(self, kind: NoticeKind, item: Item, record: Record[C] | None, sentences: list[str]) -> None:
        reason = " ".join(dict.fromkeys(sentences))
        self.state.add_notice(kind, self.state.notice(item.collection, record, item.title, reason))

    def _finish_pulls(self) -> None:
        """Do what follows from the saved records, such as making a repeating task's next one, and note those writes."""
        saved, self._saved = self._saved, defaultdict(list)
        moved = []
        for collection, pulls in saved.items():
            self.state.kind.after_saving(joined := self.state.joined(collection), pulls)
            moved += [each.after.id for each in pulls if each.before and self.state.home_of(each.before) != joined]
        local_changes.note_changes(self.state, moved)
