"""A CalDAV server (RFC 4791). An item's href is its path as the server wrote it, with its escapes."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from urllib.parse import quote, unquote, urljoin, urlsplit
from uuid import uuid4

import httpx2

from dayloom_contract import VERSION
from dayloom_contract.sync import SERVICE_OF, Job
from dayloom_ical import resources
from dayloom_ical.announcements import without_announcement
from dayloom_ical.invitations import can_send_mail
from dayloom_routines.sync import webdav
from dayloom_routines.sync.accounts import Account, LeftOut
from dayloom_routines.sync.connection import Connection
from dayloom_routines.sync.remote import Busy, Changed, Collection, Fetched, Listing, Refused, Written, fingerprint
from dayloom_routines.sync.webdav import CALDAV, DAV, Multistatus, Resource, element

_TIMEOUT_SECONDS = 60
_TYPE, _NAME, _ETAG, _TOKEN = f"{DAV}resourcetype", f"{DAV}displayname", f"{DAV}getetag", f"{DAV}sync-token"
_PRINCIPAL, _PRIVILEGES = f"{DAV}current-user-principal", f"{DAV}current-user-privilege-set"
_HOME, _DATA = f"{CALDAV}calendar-home-set", f"{CALDAV}calendar-data"
_CALENDAR, _COMPONENTS = f"{CALDAV}calendar", f"{CALDAV}supported-calendar-component-set"
_CTAG, _SUBSCRIBED = "{http://calendarserver.org/ns/}getctag", "{http://calendarserver.org/ns/}subscribed"
_ADDRESSES = f"{CALDAV}calendar-user-address-set"
_COLOR = "{http://apple.com/ns/ical/}calendar-color"
_ABOUT_COLLECTIONS = (_TYPE, _NAME, _COLOR, _COMPONENTS, _PRIVILEGES, _TOKEN, _CTAG)
_NO_MOVE = (400, 403, 404, 405, 501)  # How servers and their proxies say that they do not know the method.
_MAY_WRITE = {f"{DAV}all", f"{DAV}write", f"{DAV}write-content"}
# The titles of iCloud's placeholders are in the user's language, and the address of Apple's help is not.
_APPLES_NOTICE = re.compile(r"support\.apple\.com/|upgraded these reminders", re.IGNORECASE)


class CalDavServer:
    def __init__(self, account: Account) -> None:
        self._account = account
        self._connection = Connection(account, f"Dayloom/{VERSION}", _TIMEOUT_SECONDS)

    def close(self) -> None:
        self._connection.close()

    def discovered(self) -> Account:
        """The account, with the place where its collections are (RFC 6764 and RFC 5397), and those it leaves out."""
        account = self._account.model_copy(update=self._home())
        return account.model_copy(update={"left_out": self._listed(account)[1]})

    def _home(self) -> dict[str, object]:
        for start in (self._account.url, urljoin(self._account.url, "/.well-known/caldav")):
            with suppress(Refused):
                own, *_ = self._propfind(start, 0, _TYPE, _PRINCIPAL)
                if _CALENDAR in own.tags(_TYPE):
                    return {"home": own.listed_at, "one_collection": True}
                principal, *_ = self._propfind(own.address(_PRINCIPAL) or own.listed_at, 0, _HOME)
                if home := principal.address(_HOME):
                    return {"home": home}
        raise Refused(f"No calendars were found at that address of {self._account.host}. Check it, and the user name.")

    def collections(self) -> list[Collection]:
        return self._listed(self._account)[0]

    def addresses(self) -> list[str]:
        """As RFC 6638, section 2, says to find them."""
        home = self._account.home
        if "calendar-auto-schedule" not in self._request("OPTIONS", home, None).headers.get("DAV", ""):
            return []
        own, *_ = self._propfind(home, 0, _PRINCIPAL)
        principal, *_ = self._propfind(own.address(_PRINCIPAL) or home, 0, _ADDRESSES)
        hrefs = ((each.text or "").strip() for each in principal.within(_ADDRESSES))
        found = [unquote(each[7:]).lower() for each in hrefs if each.lower().startswith("mailto:")]
        return sorted(dict.fromkeys(found), key=lambda each: each != (self._account.user or "").lower())

    def _listed(self, account: Account) -> tuple[list[Collection], dict[str, LeftOut]]:
        collections, left_out = [], dict[str, LeftOut]()
        for found in self._propfind(account.home, 0 if account.one_collection else 1, *_ABOUT_COLLECTIONS):
            collection, types = self._collection(found), found.tags(_TYPE)
            if _CALENDAR not in types:
                left_out |= {collection.name: "subscribed"} if _SUBSCRIBED in types else {}
            elif self._is_placeholder(collection):
                left_out[collection.name] = "placeholder"
            elif collection.services:
                collections.append(collection)
        return collections, left_out

    def _is_placeholder(self, collection: Collection) -> bool:
        """For a list of Reminders that it no longer serves, iCloud adds a warning sign to the name, and two notices."""
        if collection.services != ["tasks"] or not collection.name.removesuffix("\ufe0f").endswith("⚠"):
            return False
        try:
            hrefs = list(self._etags(collection))
            items = self.fetch(collection, hrefs).values() if 0 < len(hrefs) <= 2 else ()
        except Refused:
            return True  # A project that is made by mistake would stay.
        return any(_APPLES_NOTICE.search(re.sub(r"\r?\n[ \t]", "", each.text)) for each in items)

    def make_collection(self, name: str, component: str) -> Collection:
        url = urljoin(self._account.home.rstrip("/") + "/", f"{uuid4()}/")
        own = element(
            f"{DAV}prop", element(_NAME, name), element(_COMPONENTS, element(f"{CALDAV}comp", name=component))
        )
        response = self._request("MKCALENDAR", url, webdav.xml(f"{CALDAV}mkcalendar", element(f"{DAV}set", own)))
        if response.status_code not in (200, 201):
            raise Refused(f"{webdav.refusal(self._account.host, response).plain} Nothing is shared.")
        return self._collection(self._propfind(url, 0, *_ABOUT_COLLECTIONS)[0])

    def changes(self, collection: Collection, known: Callable[[], Mapping[str, str]]) -> Listing | None:
        if collection.mark and collection.mark == collection.synced_mark:
            return None
        if collection.has_tokens and collection.synced_mark and (listing := self._changes_since(collection)):
            return listing
        etags = self._etags(collection)
        return Listing(etags, None, collection.mark if etags else None)  # An empty listing is asked for again.

    def _etags(self, collection: Collection) -> dict[str, str]:
        found = self._propfind(collection.url, 1, _ETAG, _TYPE)
        return {each.href: each.text(_ETAG) for each in found if _is_item(collection, each.href)}

    def _changes_since(self, collection: Collection) -> Listing | None:
        """None if the token has expired, which servers say with 400, 403, 409, 412 or 500, or the answer is cut."""
        since = element(_TOKEN, collection.synced_mark or ""), element(f"{DAV}sync-level", "1")
        with suppress(Refused):
            body = webdav.xml(f"{DAV}sync-collection", *since, webdav.prop(_ETAG))
            found, token = self._multistatus("REPORT", collection.url, body, 0)
            if token:
                items = [each for each in found if _is_item(collection, each.href)]
                etags = {each.href: each.text(_ETAG) for each in items if each.exists}
                return Listing(etags, [each.href for each in items if not each.exists], token)
        return None

    def fetch(self, collection: Collection, hrefs: Sequence[str]) -> dict[str, Fetched]:
        asked = (element(f"{DAV}href", _escaped(each)) for each in hrefs)
        body = webdav.xml(f"{CALDAV}calendar-multiget", webdav.prop(_ETAG, _DATA), *asked)
        wanted, items = set(map(unquote, hrefs)), {}
        for each in self._multistatus("REPORT", collection.url, body, 1).resources:
            # A server may answer with other escapes than it listed, with none, or with each escaped again.
            spellings = (unquote(each.href), each.href, unquote(unquote(each.href)))
            if text := each.text(_DATA, strip=False):
                items[next(filter(wanted.__contains__, spellings), "")] = Fetched(each.text(_ETAG), text)
        return {href: items[unquote(href)] for href in hrefs if unquote(href) in items}

    def is_gone(self, collection: Collection, href: str) -> bool:
        response = self._request("PROPFIND", _on_host(collection.url, href), _asking_for(_ETAG), Depth="0")
        if response.status_code == 207:
            return [each.exists for each in webdav.multistatus(self._account.host, response).resources] == [False]
        if response.status_code == 403:
            raise webdav.refusal(self._account.host, response)
        return response.status_code in (404, 410)

    def new_href(self, collection: Collection, job: Job) -> str:
        return f"{urlsplit(collection.url).path}{fingerprint(job['uid'])}.ics"

    def put(self, collection: Collection, job: Job) -> Written:
        href = job["href"] or self.new_href(collection, job)
        if job["announcement"]:
            with suppress(Refused):  # A stricter server may refuse an announcement, and still take the plain text.
                self._announce(collection, href, job["announcement"], job["etag"] or "")
                return Written(href, None)
        return Written(href, self._put(collection, href, job["text"], job["etag"]))

    def _put(self, collection: Collection, href: str, text: str, etag: str | None) -> str | None:
        condition = {"If-None-Match": "*"} if etag is None else {"If-Match": etag} if etag else {}
        headers = {"Content-Type": "text/calendar; charset=utf-8", **condition}
        response = self._written(self._request("PUT", _on_host(collection.url, href), text.encode(), **headers))
        new: str | None = response.headers.get("ETag")
        return None if not new or new.startswith("W/") else new

    def _announce(self, collection: Collection, href: str, announcement: str, etag: str) -> None:
        """Write it, and then take out what only served to have its people mailed."""
        self._put(collection, href, announcement, etag)
        with suppress(Refused, Changed):  # The change has been made. Dayloom's next write cleans the item too.
            if item := self.fetch(collection, [href]).get(href):
                stored = resources.Resource.of(item.text)
                if (clean := without_announcement(stored)).lines() != stored.lines():
                    self._put(collection, href, clean.text(), item.etag)

    def delete(self, collection: Collection, href: str, etag: str, *, tells: bool = False) -> None:
        """On sabre/dav, `Schedule-Reply: F` would keep an organizer's cancellation from the guests too."""
        headers = ({} if tells else {"Schedule-Reply": "F"}) | ({"If-Match": etag} if etag else {})
        response = self._request("DELETE", _on_host(collection.url, href), None, **headers)
        if response.status_code in (404, 410):  # A proxy says that of every address while its server is down.
            self._propfind(collection.url, 0, _TYPE)
        else:
            self._written(response)

    def move(self, collection: Collection, href: str, etag: str, to: Collection, new_href: str) -> None:
        """A server that will not move it (RFC 4918, 9.9) is sent a copy, and only then the delete."""
        headers = {"Destination": _on_host(to.url, new_href), "Overwrite": "F"} | ({"If-Match": etag} if etag else {})
        try:
            response = self._request("MOVE", _on_host(collection.url, href), None, **headers)
            if response.status_code not in _NO_MOVE:
                self._written(response)
                return
        except Busy as error:
            if error.status != 502:  # Behind a proxy, a server may take its own host for another.
                raise
        if (item := self.fetch(collection, [href]).get(href)) is None or item.etag != etag:
            raise Changed
        if can_send_mail(resources.Resource.of(item.text).lines()) and self.addresses():
            raise Refused(f"{self._account.host} did not move it, and a copy would cancel the meeting for its guests.")
        self._put(to, new_href, item.text, None)
        self.delete(collection, href, etag)

    def finish_move(self, collection: Collection, to: Collection, job: Job) -> None:
        return  # The item arrives whole, and the service has an old copy deleted.

    def _written(self, response: httpx2.Response) -> httpx2.Response:
        if response.status_code in (200, 201, 204):
            return response
        refusal = webdav.refusal(self._account.host, response)
        if response.status_code == 412 and refusal.reason not in webdav.CAUSES:  # Xandikos refuses with 412 too.
            raise Changed
        raise refusal

    def _collection(self, found: Resource) -> Collection:
        href = found.href.rstrip("/") + "/"
        path = unquote(href.replace("%2540", "%40"))  # Stored ids depend on this spelling.
        components = [each.get("name") for each in found.within(_COMPONENTS)] or list(SERVICE_OF)
        privileges, token = found.tags(_PRIVILEGES), found.text(_TOKEN)
        return Collection(
            id=fingerprint(self._account.host.lower(), path),
            url=_on_host(found.listed_at, href),
            name=found.text(_NAME) or path.split("/")[-2],
            color=found.text(_COLOR) or None,
            services=[service for name, service in SERVICE_OF.items() if name in components],
            read_only=self._account.read_only or bool(privileges and not _MAY_WRITE & privileges),
            has_tokens=bool(token),
            mark=token or found.text(_CTAG) or None,
        )

    def _propfind(self, url: str, depth: int, *tags: str) -> list[Resource]:
        response = self._request("PROPFIND", url, _asking_for(*tags), Depth=str(depth))
        listed = webdav.multistatus(self._account.host, response, may_lack=_ETAG not in tags).resources
        if not (found := [each for each in listed if each.exists]):
            raise webdav.not_understood(self._account.host)  # A true listing has at least what was asked for.
        return found

    def _multistatus(self, method: str, url: str, body: bytes, depth: int) -> Multistatus:
        return webdav.multistatus(self._account.host, self._request(method, url, body, Depth=str(depth)))

    def _request(self, method: str, url: str, body: bytes | None, **headers: str) -> httpx2.Response:
        kind = {"Content-Type": "application/xml; charset=utf-8"} if body else {}
        with self._connection.request(method, url, kind | headers, body) as response:
            page = response.read().strip()
        if response.status_code == 200 and "html" in response.headers.get("Content-Type", "") and page:
            raise webdav.not_understood(self._account.host)  # Such as a hotel's sign-in page.
        return response


def _asking_for(*tags: str) -> bytes:
    return webdav.xml(f"{DAV}propfind", webdav.prop(*tags))


def _is_item(collection: Collection, href: str) -> bool:
    """iCloud lists the collection among its own changes."""
    return not href.endswith("/") and unquote(f"{href}/") != unquote(urlsplit(collection.url).path)


def _escaped(href: str) -> str:
    """It changes only what a path may not hold, such as a space that the server did not escape."""
    return quote(href, safe="/%:@!$&'()*+,;=")


def _on_host(url: str, href: str) -> str:
    return urlsplit(url)._replace(path=_escaped(href), query="").geturl()
