"""Where a password or a secret address may be sent."""

import ipaddress
import re
from urllib.parse import SplitResult, urlsplit

from dayloom_errors import invalid
from dayloom_routines.sync.accounts import Account
from dayloom_routines.sync.remote import Unreachable

MOST_REDIRECTS = 5
_PORTS = {"http": 80, "https": 443}
_NUMBERED = re.compile(r"^p?[0-9]+-|-?[0-9]+$")  # As in p42-caldav.icloud.com.


def checked_address(text: str, *, allow_http: bool) -> SplitResult:
    """`webcal:` and an address with no scheme mean HTTPS."""
    text = re.sub("^webcals?://", "https://", text.strip(), flags=re.IGNORECASE)
    try:
        address = urlsplit(text if "://" in text else f"https://{text}")
        is_usable = address.scheme in _PORTS and address.hostname and address.port != 0 and text.isprintable()
    except ValueError:
        is_usable = False
    if not is_usable:
        raise invalid("That is not a server's or a calendar's address. It begins with https:// or webcal://.")
    if not _is_safe(address, allow_http):
        raise invalid("Anyone on the way can read what goes to an http:// address.", reason="plain_http")
    return address


def check_same_site(account: Account, url: str) -> None:
    """Refuse an address that a server has given, by a redirect or in a listing, if it is another site's."""
    own, other = urlsplit(account.url), urlsplit(url)
    if other.scheme not in _PORTS or not _is_same_site(own, other):
        site = other.netloc.rpartition("@")[2][:100]
        elsewhere = f"{account.host} points to another site, {site}, so nothing was sent there."
        raise Unreachable(f"{elsewhere} If you trust it, add the sync again with that site's address.")
    if not _is_safe(other, account.allow_http):
        raise Unreachable(
            f"{account.host} points to an http:// address, so nothing was sent there. Check its settings."
        )


def is_loopback(address: SplitResult) -> bool:
    number = _number(address.hostname or "")
    return address.hostname == "localhost" or bool(number and number.is_loopback)


def _is_safe(address: SplitResult, allow_http: bool) -> bool:
    return address.scheme == "https" or allow_http or is_loopback(address)


def _is_same_site(own: SplitResult, other: SplitResult) -> bool:
    """The same host, one below it, or another of the provider's numbered hosts. Each on the same port."""
    ports = [None if each.port == _PORTS[each.scheme] else each.port for each in (own, other)]
    one, two = own.hostname or "", other.hostname or ""
    if ports[0] != ports[1] or one == two or _number(one):
        return ports[0] == ports[1] and one == two
    (first, _, domain), (other_first, _, other_domain) = one.partition("."), two.partition(".")
    numbered = "." in domain and domain == other_domain and _NUMBERED.sub("", first) == _NUMBERED.sub("", other_first)
    return numbered or two.endswith(f".{one}")


def _number(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None
