"""Finding out what an address is, before it is stored."""

from collections.abc import Callable
from contextlib import closing, suppress
from urllib.parse import unquote
from zoneinfo import ZoneInfo

from dayloom_routines.sync.accounts import Account, checked_name
from dayloom_routines.sync.addresses import checked_address
from dayloom_routines.sync.caldav_server import CalDavServer
from dayloom_routines.sync.calendar_file import CalendarFile
from dayloom_routines.sync.folder import Folder
from dayloom_routines.sync.remote import Refused, Remote, Unreachable, WrongPassword
from dayloom_time.clock import Clock


def remote_of(account: Account, clock: Clock) -> Remote:
    if account.kind == "folder":
        return Folder(account)
    if account.kind == "google":
        from dayloom_routines.sync.google.remote import Google  # Google's libraries load only for its accounts.

        return Google(account, clock.zone)
    return CalDavServer(account) if account.kind == "caldav" else CalendarFile(account, clock)


def tried_account(
    name: str, url: str, user: str | None, password: str | None, *, read_only: bool, allow_http: bool
) -> Account:
    """Raises unless the server or the file answers as one."""
    address = checked_address(url, allow_http=allow_http)
    account = Account(
        name=checked_name(name),
        kind="caldav",
        url=address._replace(netloc=address.netloc.rpartition("@")[2], fragment="").geturl(),
        user=user or (address.username and unquote(address.username)),
        password=password or (address.password and unquote(address.password)),
        read_only=read_only,
        allow_http=allow_http,
    )
    file = account.model_copy(update={"kind": "file", "read_only": True})
    if url.strip().lower().startswith("webcal") or address.path.lower().endswith(".ics"):
        return _signed_in(_tried_file, file)
    try:
        return _signed_in(_discovered, account)
    except (Refused, Unreachable) as error:  # A file's host may also have a server, which wants a password.
        if error.reason == "another_site" and not account.user:  # Such as a short link.
            return _tried_file(file)
        if not (account.user and isinstance(error, WrongPassword)):
            with suppress(Unreachable):
                return _signed_in(_tried_file, file)
        raise


def _signed_in(attempt: Callable[[Account], Account], account: Account) -> Account:
    try:
        return attempt(account)
    except WrongPassword:
        if not account.user:
            raise
        return attempt(account.model_copy(update={"auth_type": "digest"}))  # Baïkal's default.


def _discovered(account: Account) -> Account:
    with closing(CalDavServer(account)) as server:
        return server.discovered()


def _tried_file(account: Account) -> Account:
    with closing(CalendarFile(account, Clock(ZoneInfo("UTC")))) as file:
        file.check()
    return account
