"""Whom a server will mail about a write, so that nobody is mailed before the person has seen who."""

import json
from typing import Any, NamedTuple

from sqlalchemy import select

from dayloom_contract.mail import WOULD_MAIL, listed, mail_key, mails_words
from dayloom_contract.results import Json
from dayloom_errors import Wording, as_written, conflict, quoted
from dayloom_records.service import AnyService
from dayloom_records.storage.joined_collections import Joined
from dayloom_records.storage.record import Record
from dayloom_records.storage.tables import sync_items


class Mail(NamedTuple):
    addresses: list[str]
    joined: Joined
    is_sure: bool  # Else Dayloom cannot tell in what role the person is in the meeting, or whether the server mails.

    def sentence(self, record: Record[Any], until: str = "") -> Wording:
        who = "The server of " + quoted(self.joined.account) + " " + mails_words(self.addresses, is_sure=self.is_sure)
        return who + " about " + as_written(record.content.title) + until + "."


def mail_between(service: AnyService, joined: Joined, old: Any, new: Any, *, is_gone: bool) -> Mail | None:
    """`old` is what the server has, if anything, and `new` what it is to have, or to delete."""
    old = old if old and old.scheduled_by == joined.account else None
    if not (old or (new.scheduled_by == joined.account and not is_gone)):
        return None
    addresses, is_sure = service.recipients(old, new, joined, is_gone=is_gone)
    return Mail(sorted(addresses), joined, is_sure) if addresses else None


def mail_of(service: AnyService, before: Record[Any] | None, after: Record[Any]) -> Mail | None:
    """A write that takes back what was never sent mails nobody."""
    was_in, is_in = (
        service.synced_with(each.content) if each and not each.trashed else None for each in (before, after)
    )
    joined = was_in if was_in and before and before.content.scheduled_by else is_in
    if not joined or joined.read_only:
        return None
    is_gone = not (is_in and is_in.account == joined.account)
    old = before.content if before and was_in else None
    if not (written := mail_between(service, joined, old, after.content, is_gone=is_gone)):
        return None
    sent = mail_between(service, joined, on_server(service, joined, after), after.content, is_gone=is_gone)
    both = [each for each in written.addresses if sent and each in sent.addresses]
    return written._replace(addresses=both) if both else None


def on_server(service: AnyService, joined: Joined, record: Record[Any]) -> Any:
    """The record as the server has it, or is being sent it."""
    stored = agreed_of(service, joined, record).get("record")
    return service.content_type.model_validate_json(stored) if stored else None


def agreed_of(service: AnyService, joined: Joined, record: Record[Any]) -> Json:
    item = next(iter(stored_items(service, joined, uid=record.uid)), {})
    agreed: Json = item["sent"].get("write", {}) if "sent" in item else item.get("agreed", {})
    return agreed


def stored_items(service: AnyService, joined: Joined, **columns: str) -> list[Json]:
    """Each is the sync's `Item` as it is stored, since that class's module loads a parser."""
    query = select(sync_items.c.item).filter_by(account=joined.account, **columns)
    return list(map(json.loads, service.store.connection.scalars(query)))


def mails_written(service: AnyService) -> list[tuple[Record[Any], Mail]]:
    """Of the open transaction."""
    store, found = service.store, []
    for record_id, version in store.meetings.items():
        after = store.find(record_id)  # A savepoint may have taken the write back.
        if after and after.version > version and (mail := mail_of(service, store.find_version(after, version), after)):
            found.append((after, mail))
    return found


def to_be_seen(service: AnyService) -> list[str]:
    """Whom the open transaction mails or may mail, on a server that is known to mail at all."""
    return sorted({each for _, mail in mails_written(service) if mail.joined.addresses for each in mail.addresses})


def check_seen(service: AnyService, seen: frozenset[str]) -> None:
    if (addresses := to_be_seen(service)) and mail_key(addresses) not in seen:
        titles = listed(list(dict.fromkeys(as_written(each.content.title) for each, _ in mails_written(service))), 5)
        text = f"This would mail {listed(addresses)} about {titles}"
        raise conflict(f"{text}, so it was not done.", plain=f"{text}.", reason=WOULD_MAIL, mails=addresses)
