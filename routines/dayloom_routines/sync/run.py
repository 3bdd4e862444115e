"""One run for one account. It does what the services ask of the remote, and tells them what the remote says."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Literal, cast
from urllib.parse import unquote, urlsplit

from dayloom_client.gateway import GatewayClient
from dayloom_contract.operations import SyncEtags, SyncExchange
from dayloom_contract.sync import (
    HOUR,
    Answer,
    Decision,
    Found,
    Job,
    Listed,
    OtherDeletes,
    RemoteCollection,
    within_an_hour,
)
from dayloom_errors import DayloomError
from dayloom_routines.sync import fetching
from dayloom_routines.sync.accounts import Account
from dayloom_routines.sync.link import Link
from dayloom_routines.sync.progress import Progress
from dayloom_routines.sync.remote import Changed, Collection, Refused, Remote, Unreachable, Writable, fingerprint
from dayloom_serving.logs import reported

_MOST_LISTINGS = 4  # A server that changes all the time is never listed as of one moment.
_MOST_JOBS = 20  # For one item in one run.
# Deletes wait so long for a collection that fails, since their items may have moved there.
_FAILING_SECONDS = 24 * HOUR

Stage = Literal["listing", "reading", "writing"]


class Run:
    def __init__(
        self,
        account: Account,
        client: GatewayClient,
        remote: Remote,
        progress: Progress,
        now: int,
        check_running: Callable[[], None],  # Raises once the process is stopping.
    ) -> None:
        self.account, self.client, self.remote, self.progress = account, client, remote, progress
        self._now, self._check_running = now, check_running
        self.links = {service: Link(service) for service in account.services}
        self.failed: dict[str, str] = {}  # Why, by collection. It is left alone for the rest of the run.
        self._jobs = Counter[str]()  # By item.
        self.pulled = self.pushed = self.conflicts = 0
        self.reading: tuple[str, int, int] | None = None  # A collection's name, its items so far, and all of them.

    def sync(self, *, pull: bool, decision: Decision | None = None) -> None:
        """Without `pull`, the server is listed only if an item turns out to have left its address."""
        if pull := pull or not self.progress.collections:
            self.find_collections()
        if decision:
            keys = decision["keys"].split()
            self.progress.collections = [
                each for each in self.progress.collections if not (each.is_missing and each.id in keys)
            ]
        try:
            for link in self._links():
                self._exchange(link, "reading" if pull else "writing", "pull" if pull else "push", decision=decision)
                self._work(link, "reading" if pull else "writing")
            for number in range(1, _MOST_LISTINGS + 1):
                if number > 1 or not pull:
                    if not self._needs_listing():
                        break
                    self.find_collections()
                self._pull(is_last=number == _MOST_LISTINGS)
        except (Unreachable, Refused):
            self._check_running()
            self.report()  # So that what has gone through need not be fetched.
            raise

    @property
    def service_errors(self) -> list[str]:
        return list(dict.fromkeys(each.error for each in self.links.values() if each.error))

    @property
    def writable(self) -> Writable:
        return cast(Writable, self.remote)  # A file's collection is read-only, so nothing is to be sent to it.

    def report(self) -> None:
        """Tell each service what is left, and bring its report up to date. Nothing is asked of the remote."""
        for link in self._links():
            self._exchange(link, "reading")
            while link.last and link.last["has_more"] and not link.error:
                self._exchange(link, "reading")

    def find_collections(self) -> None:
        """One that the server no longer lists keeps its records, and so does a service that a collection once had."""
        known = {each.id: each.model_copy(update={"is_missing": True}) for each in self.progress.collections}
        for found in self.remote.collections():
            services = {*found.services, *(known[found.id].services if found.id in known else ())}
            found.services = [each for each in self.links if each in services]
            found.error = self.failed.get(found.id)
            found.failing_since = known[found.id].failing_since if found.id in known else None
            known[found.id] = found
        is_new = len(known) > len(self.progress.collections)
        self.progress.collections = list(known.values())
        if is_new:  # A service gives up a collection that it is not told of, so a run must not forget one.
            self.progress.save()
        if self.progress.addresses is None:  # Until they are known, any change to a meeting may mail.
            with suppress(Refused):
                self.progress.addresses = self.remote.addresses()

    def forget_marks(self) -> None:
        for collection in self.progress.collections:
            for link in self._links(collection):
                link.listed[collection.id] = Listed(mark=None, window_start=None)

    def etags(self, collection: Collection) -> dict[str, str]:
        """Of the items that the services have, by href."""
        asked = (SyncEtags(service=each.service, collection=collection.id) for each in self._links(collection))
        return {href: etag for each in asked for href, etag in self.client.run(each).items()}

    # From the server.

    def _pull(self, *, is_last: bool) -> None:
        """An item that has left one collection may be in another, if that changed after it was listed."""
        marks, may_have_moved = self._marks(), self._needs_listing()
        for link in self._links():
            if link.last and link.last["marks"].keys() != {each["id"] for each in self._given(link)}:
                self._exchange(link, "listing")
        for collection in [each for each in self.progress.collections if self._is_usable(each)]:
            with self._trying(collection):
                may_have_moved |= self._list(collection)
                collection.failing_since = None
        if may_have_moved and any(marks.values()):
            self.find_collections()
        settled = may_have_moved and (is_last or marks == self._marks())
        for link in self._links():
            if link.has_news or not link.last or link.last["has_writes"] or link.last["needs_listing"]:
                self._exchange(link, "writing", settled=settled and not self._waits_for_a_collection(link))
                self._work(link, "writing")

    def _list(self, collection: Collection) -> bool:
        """Says whether any item was gone."""
        links, any_gone = self._links(collection), False
        marks = [each.last["marks"][collection.id] for each in links if each.last]
        if changes := marks and fetching.changes(self.remote, collection, marks, partial(self.etags, collection)):
            listing, total, batches = changes
            for number, found in enumerate(each for batch in batches for each in batch):
                self.reading = collection.name, number, total
                any_gone |= found["state"] == "gone"
                self._hand_over(collection, found)
            window_start = int(listing.window_start.timestamp()) if listing.window_start else None
            for link in links:
                link.listed[collection.id] = Listed(mark=listing.mark, window_start=window_start)
        self.reading = None
        return any_gone

    def _hand_over(self, collection: Collection, found: Found) -> None:
        for link in self._links(collection):
            told = fetching.as_told_to(link.service, found, collection)
            if not link.has_room_for(told):
                self._exchange(link, "listing")
            link.found.append(told)
            link.characters += len(told["text"])

    # The services' jobs.

    def _work(self, link: Link, stage: Stage) -> None:
        while link.last and not link.error and (link.last["jobs"] or link.last["has_more"]):
            jobs = link.last["jobs"]
            self._jobs.update(each["item"] for each in jobs)
            if any(self._jobs[each["item"]] > _MOST_JOBS for each in jobs):
                raise Refused(f"An item at {self.account.host} is different each time that it is fetched.")
            self._fetch(link, [each for each in jobs if each["action"] == "fetch"])
            for job in (each for each in jobs if each["action"] != "fetch"):
                link.answers.append(self._write(job))
            self._exchange(link, stage)

    def _fetch(self, link: Link, jobs: list[Job]) -> None:
        """The addresses that items had come first, and then those that they were on their way to."""
        old, new = defaultdict(list), defaultdict(list)
        for job in jobs:
            if job["href"]:
                old[job["collection"]].append(job["href"])
            if to := job["to"] or (None if job["href"] else job["collection"]):
                with self._trying(self._collection(to)):
                    new[to].append(self.writable.new_href(self._collection(to), job))
                    if job["to"]:
                        with suppress(Changed, Refused), _of_one_item():
                            self.writable.finish_move(self._collection(job["collection"]), self._collection(to), job)
        for places in (old, new):
            for collection, hrefs in ((self._collection(key), hrefs) for key, hrefs in places.items()):
                with self._trying(collection):
                    for found in fetching.fetched(self.remote, collection, hrefs, hrefs if places is new else ()):
                        self._hand_over(collection, found)
        link.answers += [
            Answer(item=each["item"], outcome="fetched") for each in jobs if each["collection"] not in self.failed
        ]

    def _write(self, job: Job) -> Answer:
        """Each write names the ETag that it was made for, so it overwrites nothing unseen."""
        self._check_running()
        server, collection = self.writable, self._collection(job["collection"])
        href, etag = job["href"] or "", None
        try:
            with _of_one_item():
                if job["to"]:
                    old, href = href, server.new_href(to := self._collection(job["to"]), job)
                    server.move(collection, old, job["etag"] or "", to, href)
                elif job["action"] == "delete":
                    server.delete(collection, href, job["etag"] or "", tells=job["tells"])
                else:
                    href, etag = server.put(collection, job)
        except Changed:
            return Answer(item=job["item"], outcome="outdated")
        except Refused as error:
            return Answer(item=job["item"], outcome="refused", problem=error.plain)
        self.pushed += 1
        return Answer(item=job["item"], outcome="done", href=href, etag=etag)

    # The services.

    def _exchange(
        self,
        link: Link,
        stage: Stage,
        begins: Literal["pull", "push"] | None = None,
        *,
        settled: bool = False,
        decision: Decision | None = None,
    ) -> None:
        self._check_running()
        asked = SyncExchange(
            service=link.service,
            collections=self._given(link),
            answers=link.answers,
            found=link.found,
            listed=link.listed,
            other_deletes=self._other_deletes(link),
            stage=stage,
            begins=begins,
            settled=settled,
            decision=decision,
        )
        link.answers, link.found, link.characters, link.listed = [], [], 0, {}
        try:
            link.last = answer = self.client.run(asked)
        except DayloomError as error:
            link.error = error.plain
            return
        self.pulled += answer["pulled"]
        self.conflicts += answer["conflicts"]
        if answer["report"]:
            self.progress.reports[link.service] = answer["report"]

    def _links(self, collection: Collection | None = None) -> list[Link]:
        """To the services that a collection has, or else that the account has or had."""
        own = [collection] if collection else self.progress.collections
        had = (service for service, report in self.progress.reports.items() if report["names"] and not collection)
        services = {*(service for each in own for service in each.services), *had}
        return [each for each in self.links.values() if each.service in services and not each.error]

    def _given(self, link: Link) -> list[RemoteCollection]:
        account = self.account
        return [
            RemoteCollection(
                id=each.id,
                name=each.name,
                color=each.color,
                read_only=each.read_only,
                place=fingerprint(account.user or "", unquote(urlsplit(each.url).path)) if each.url else None,
                is_missing=each.is_missing,
                usable=self._is_usable(each),
                addresses=each.addresses or self.progress.addresses or [],
                is_google=account.kind == "google",
                user=account.user,
            )
            for each in self.progress.collections
            if link.service in each.services
        ]

    def _other_deletes(self, link: Link) -> OtherDeletes:
        reports = [report for service, report in self.progress.reports.items() if service != link.service]
        return OtherDeletes(
            recent=[
                each["side"]
                for report in reports
                for each in report["deletes"]
                if within_an_hour(self._now, each["at"])
            ],
            any_held=any(each["side"] for report in reports for each in report["held"]),
        )

    def _needs_listing(self) -> bool:
        links = (each for each in self._links() if not self._waits_for_a_collection(each))
        return any(each.last and each.last["needs_listing"] for each in links)

    def _waits_for_a_collection(self, link: Link) -> bool:
        failed = (each for each in map(self._collection, self.failed) if link.service in each.services)
        return any(abs(self._now - (each.failing_since or self._now)) < _FAILING_SECONDS for each in failed)

    # Collections.

    def _collection(self, collection_id: str) -> Collection:
        return next(each for each in self.progress.collections if each.id == collection_id)

    def _marks(self) -> dict[str, str | None]:
        return {each.id: each.mark for each in self.progress.collections}

    def _is_usable(self, collection: Collection) -> bool:
        return not (collection.is_missing or collection.id in self.failed)

    @contextmanager
    def _trying(self, collection: Collection) -> Iterator[None]:
        self._check_running()
        try:
            yield
        except Refused as error:
            collection.error = self.failed[collection.id] = error.plain
            collection.failing_since = collection.failing_since or self._now


@contextmanager
def _of_one_item() -> Iterator[None]:
    """An item that a remote cannot handle counts as refused. Else it would stop each run, and all that waits."""
    try:
        yield
    except (Changed, Refused, Unreachable):
        raise
    except Exception as error:
        raise Refused(reported(error).plain) from None
