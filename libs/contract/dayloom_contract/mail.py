"""How the page and the commands make sure that a person has seen whom a write mails.

Their requests have `MAIL_HEADER`. A service then refuses a write that mails anyone, as `WOULD_MAIL` with the addresses
in `mails`, unless the header has the `mail_key` of just those.
"""

import hashlib
import re
from collections.abc import Iterable, Sequence

MAIL_HEADER = "Dayloom-Mail"
NOBODY = "nobody"  # The header's value before anything was shown.
WOULD_MAIL = "would_mail"
# An attendee that has a mail address: `Ana Ruiz <ana@example.org>`, or the address alone.
ADDRESSED = re.compile(r"(?:(?P<name>.+) <)?(?P<address>[^\s<>]+@[^\s<>]+)(?(name)>)")


def mail_key(addresses: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(sorted(addresses)).encode()).hexdigest()[:16]


def listed(names: Sequence[str], most: int | None = None) -> str:
    *earlier, last = [*names[:most], f"{len(names) - most:,} more"] if most and len(names) > most else names
    return f"{', '.join(earlier)} and {last}" if earlier else last


def mails_words(addresses: Sequence[str], *, is_sure: bool) -> str:
    """What a server does."""
    return f"{'mails' if is_sure else 'may mail'} {listed(addresses)}"
