"""The stored questions: changes that wait for the person, and what came of them."""

import secrets
from typing import Any, Literal

from sqlalchemy import Connection, Row, Select, delete, func, insert, select, update

from dayloom_contract.authors import new_change_id
from dayloom_contract.clients import Client, Preview
from dayloom_contract.results import Json
from dayloom_errors import DayloomError, for_model, not_found, quoted
from dayloom_gateway.access.tables import clients, questions

LAPSE_SECONDS = 24 * 3600
MOST_WAITING = 100

Question = Row[Any]  # A row of `questions`, with its client's `services`, and its name as `client`.
Outcome = Literal["approved", "denied", "failed"]
_LONG = ("arguments", "details")


def _current(now: int) -> Select[Any]:
    short = (each for each in questions.c if each.name not in _LONG)
    query = select(*short, clients.c.name.label("client"), clients.c.services).join(clients)
    return query.where(questions.c.asked_at > now - LAPSE_SECONDS).order_by(questions.c.number)


def waiting(db: Connection, now: int) -> list[Question]:
    return list(db.execute(_current(now).where(questions.c.outcome.is_(None))))


def find(db: Connection, approval_id: str, now: int) -> Question | None:
    query = _current(now).add_columns(*questions.c[_LONG]).where(questions.c.id == approval_id.strip().lower())
    return db.execute(query).first()


def missing(approval_id: str) -> DayloomError:
    return not_found(
        f"Nothing waits under {quoted(approval_id)}. A question lapses after 24 hours, and goes when its client asks "
        "anew or is removed." + for_model(" `dayloom approvals` shows what waits."),
        reason="no_such_approval",
    )


def add(db: Connection, client: Client, call: Json, preview: Preview, now: int) -> tuple[str, str]:
    """The question's id and summary. A changed preview gets a new id, so that nobody approves what they did not see."""
    db.execute(delete(questions).where(questions.c.asked_at <= now - LAPSE_SECONDS))
    if db.scalar(select(clients.c.id).filter_by(id=client.id)) is None:
        raise DayloomError("unauthorized", "This client was removed.", reason="invalid_token")
    own = (questions.c.client_id == client.id) & questions.c.outcome.is_(None)
    for earlier in db.execute(_current(now).where(own, questions.c.call_hash == call["call_hash"])).all():
        # One that was sent may have been made, which is then why the preview differs. A second would double it.
        if earlier.sent or earlier.preview["fingerprint"] == preview["fingerprint"]:
            return earlier.id, earlier.preview["summary"]
        db.execute(delete(questions).filter_by(id=earlier.id))
    if (db.scalar(select(func.count()).where(own)) or 0) >= MOST_WAITING:
        text = f"{MOST_WAITING} changes of this client wait for the user already, so this was neither done nor asked."
        raise DayloomError("rate_limited", f"{text} Ask the user to answer those first.", reason="too_many_waiting")
    short = {name: value for name, value in preview.items() if name != "details"}
    row = {"id": secrets.token_hex(4), "client_id": client.id, "asked_at": now, "change_id": new_change_id(), "sent": 0}
    row |= {"preview": {**short, "has_details": bool(preview["details"])}, "details": preview["details"]}
    row["number"] = (db.scalar(select(func.max(questions.c.number))) or 0) + 1
    db.execute(insert(questions).values(**row, **call))
    return str(row["id"]), preview["summary"]


def count_sending(db: Connection, approval_id: str, step: int) -> None:
    db.execute(update(questions).filter_by(id=approval_id).values(sent=questions.c.sent + step))


def end(db: Connection, approval_id: str, outcome: Outcome, message: str) -> None:
    """The first outcome stands. The text that was only needed to run it goes."""
    ending = update(questions).filter_by(id=approval_id, outcome=None)
    db.execute(ending.values(outcome=outcome, message=message, arguments={}, details=[]))
