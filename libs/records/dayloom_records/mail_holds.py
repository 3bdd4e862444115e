"""Whether a mail waits for a person. The sync decides by this, and a write's result says the same beforehand."""

import json
from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import select

from dayloom_contract.authors import PEOPLE, SYNC
from dayloom_errors import Wording
from dayloom_records import journal
from dayloom_records.mail import agreed_of, mail_between, mails_written, on_server, stored_items
from dayloom_records.service import AnyService
from dayloom_records.storage.joined_collections import Joined
from dayloom_records.storage.record import Record
from dayloom_records.storage.tables import sync_accounts, versions

PAUSING = ("restore", "undo")  # While one change is held for these, all that go out are.


def writes_to_send(service: AnyService, joined: Joined, record: Record[Any], sent: int | None) -> list[journal.Write]:
    """Those after the version `sent`. If the server has none, those since the record came into the account."""
    if sent is None:
        sent = record.version - 1
        while service.home_in(joined.account, service.store.find_version(record, sent)):
            sent -= 1
    found = journal.writes(service.store, versions.c.record_id == record.id, versions.c.version > sent)
    return [each for each in found if each.author != f"{SYNC}{joined.account}"]


def was_seen(
    service: AnyService, joined: Joined, record: Record[Any], writes: Sequence[journal.Write], mailed: Collection[str]
) -> bool:
    """Whether writes that a person made or approved named all who are mailed, and no other's mail goes with them."""
    undone, named = journal.standing_undos(service.store, record.id), set[str]()
    for write in writes:
        before, after = (service.store.find_version(record, write.version - back) for back in (1, 0))
        assert after
        old, is_gone = (
            before.content if before and service.home_in(joined.account, before) else None,
            not service.home_in(joined.account, after),
        )
        if not (mail := mail_between(service, joined, old, after.content, is_gone=is_gone)):
            continue
        if write.author in PEOPLE or write.client_id:
            named.update(mail.addresses)
            # A cancellation carries no earlier change along.
            if is_gone and not service.home_in(joined.account, record):
                break
        elif write.change not in undone:
            return False
    return named.issuperset(mailed)


def _waits(service: AnyService, joined: Joined, record: Record[Any]) -> bool:
    """Whether the sync will hold the record's change, for what waits already."""
    progress = service.store.connection.scalar(select(sync_accounts.c.progress).filter_by(account=joined.account))
    holds = {each.get("plan", {}).get("hold") for each in stored_items(service, joined, step="held")}
    is_doubted = any("doubt" in each for each in stored_items(service, joined, uid=record.uid))
    if is_doubted or holds.intersection(PAUSING) or json.loads(progress or "{}").get("restore"):
        return True
    is_gone = not service.home_in(joined.account, record)
    mail = mail_between(service, joined, on_server(service, joined, record), record.content, is_gone=is_gone)
    writes = writes_to_send(service, joined, record, agreed_of(service, joined, record).get("version"))
    return mail is not None and not was_seen(service, joined, record, writes, mail.addresses)


def told(service: AnyService) -> tuple[list[str], list[Wording]]:
    """The addresses that the open transaction is sure to mail, and a sentence for each meeting."""
    mails, store = mails_written(service), service.store
    until, confirms = "", Wording("the user confirms", "you confirm")
    if store.author not in PEOPLE and not store.client_id:  # The person approves a client's change first.
        until = ", so it is changed only here until " + confirms + " that"
    elif any(_waits(service, mail.joined, record) for record, mail in mails):
        until = ", but it waits with an earlier change in the sync's hold until " + confirms + " both"
    texts = (mail.sentence(record, until) for record, mail in mails)
    return sorted({each for _, mail in mails if mail.is_sure for each in mail.addresses}), list(dict.fromkeys(texts))
