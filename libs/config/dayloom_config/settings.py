"""Settings, from the environment, `.env`, `settings.env` or the stored ones, in that order.

The first three are read once. A field that `stored.py` names, and that they leave open, gives the value that is stored
at the moment of reading. So keep the settings, and not such a field's value.
"""

import hmac
import os
import re
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import quote, urlsplit
from zoneinfo import ZoneInfo

from platformdirs import user_data_path
from pydantic import AfterValidator, Field, HttpUrl, PlainValidator, PrivateAttr, TypeAdapter, ValidationError
from pydantic_settings import BaseSettings, InitSettingsSource, NoDecode, PydanticBaseSettingsSource, SettingsConfigDict

from dayloom_config.owner_token import compose_token, keep_new_token, kept_token, token_path
from dayloom_config.settings_file import saved_settings
from dayloom_config.stored import VARIABLES, StoredSettings
from dayloom_errors import StartupError, is_plain_line
from dayloom_time.clock import Clock
from dayloom_time.moments import WEEKDAYS, ClockFace
from dayloom_time.work_hours import WorkHours
from dayloom_time.zones import find_zone, zones_called

# From the gateway's port.
PORT_OFFSETS = {"gateway": 0, "tasks": 1, "calendar": 2, "notes": 3, "agent": 4}
DEFAULT_PORT = 8700
RUNNING_NOTE = "running.txt"  # It is in the data folder while Dayloom runs on that.
FEED_PATH = "/calendar.ics"
_TOKEN = re.compile(r"[!-~]{16,}")


class EnvSettings(BaseSettings):
    """A group of settings. A validator's ValueError says what is accepted, and never repeats the value."""

    model_config = SettingsConfigDict(
        env_prefix="DAYLOOM_",
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
        frozen=True,
        populate_by_name=True,
    )

    _stored: StoredSettings = PrivateAttr(default_factory=StoredSettings)

    @classmethod
    def __pydantic_init_subclass__(cls, **_: Any) -> None:
        for field, name in cls.storable().items():
            setattr(cls, field, property(partial(cls._present, field=field, name=name)))

    def _present(self, field: str, name: str) -> Any:
        text = None if field in self.model_fields_set else self.stored_text(field, name)
        return read_setting(type(self), field, text) if text else vars(self)[field]

    def stored_text(self, field: str, name: str) -> str | None:
        """What is stored for a field, if it counts."""
        if text := self.stored.values().get(name):
            with suppress(ValueError):  # Only an edit by hand stores a wrong value.
                read_setting(type(self), field, text)
                return text
        return None

    @property
    def stored(self) -> StoredSettings:
        return self._stored

    @classmethod
    def storable(cls) -> dict[str, str]:
        """The name in `dayloom settings` of each field that has one."""
        names = {variable: name for name, variable in VARIABLES.items()}
        return {field: names[variable] for field, variable in cls.names().items() if variable in names}

    def snapshot(self, **changes: Any) -> Self:
        """A copy that no longer follows the stored settings."""
        return self.model_copy(update={field: getattr(self, field) for field in self.storable()} | changes)

    @classmethod
    def names(cls) -> dict[str, str]:
        """Each field's name as a setting."""
        prefix = cls.model_config.get("env_prefix")
        return {
            name: str(each.validation_alias or f"{prefix}{name}").upper() for name, each in cls.model_fields.items()
        }

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        """`_env_file=None` leaves out both files."""
        saved = saved_settings() if getattr(dotenv_settings, "env_file", None) else {}
        own = {field: saved[name] for field, name in cls.names().items() if name in saved}
        return init_settings, env_settings, dotenv_settings, InitSettingsSource(settings_cls, own)

    @classmethod
    def load(cls, **given: Any) -> Self:
        try:
            settings = cls(**given)
        except UnicodeDecodeError:
            raise StartupError("The file .env is not UTF-8 text. Save it again as UTF-8.") from None
        except ValidationError as error:
            problem = error.errors()[0]
            name = cls.names().get(place := str(problem["loc"][0]), place)
            raise StartupError(f"{name} is not valid. It must be {_accepted(error)}.") from None
        settings.stored.values()  # A damaged file stops the start.
        return settings


@lru_cache(maxsize=64)
def read_setting(group: type[EnvSettings], field: str, text: str) -> Any:
    """A field's value for this text. The ValueError says what is accepted."""
    try:
        return TypeAdapter(group.model_fields[field].rebuild_annotation()).validate_python(text)
    except ValidationError as error:
        raise ValueError(_accepted(error)) from None


def _accepted(error: ValidationError) -> str:
    return re.sub("^(Value error, |Input should be )", "", error.errors()[0]["msg"])


def _url(text: str) -> str:
    parts = urlsplit(text)
    try:
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or parts.username:
        raise ValueError("an http:// or https:// address with no user name in it")
    return text.rstrip("/")


def _public_url(text: str) -> str:
    """In one spelling, since OAuth's apps compare it letter for letter."""
    origin = r"(https://([\w.-]+|\[[0-9a-f:]+\])|http://(localhost|127\.0\.0\.1|\[::1\]))(:[1-9]\d*)?"
    with suppress(ValidationError):
        if re.fullmatch(origin, url := base_url(str(HttpUrl(text)).rstrip("/"))):
            return url
    raise ValueError("an https:// address with no path, such as https://dayloom.example, or http:// on loopback")


def _token(text: str) -> str:
    if not _TOKEN.fullmatch(text):
        raise ValueError("at least 16 ASCII characters with no spaces: `openssl rand -hex 24` makes one")
    return text


def _zone(name: str) -> str:
    """A short name goes first, since IANA's own EST has no summer time."""
    called = [] if "/" in name else zones_called(words := name.strip().lower()) or zones_called(f"{words} time")
    if zone := find_zone(called[0] if len(called) == 1 else name):
        return zone.key
    raise ValueError("a city or an IANA time zone, such as America/New_York")


def _database_url(text: str) -> str:
    if not re.match(r"sqlite:///(?!:memory:).|postgres(ql)?(\+psycopg)?://", text):
        raise ValueError("sqlite:///PATH or postgresql://USER:PASSWORD@HOST/DATABASE")
    return text


def _hosts(text: str) -> frozenset[str]:
    names = text.replace(",", " ").lower().split()
    if not all(re.fullmatch(r"([\w.-]+|\[[0-9a-f:]+\])(:\d+)?", name) for name in names):
        raise ValueError("host names separated by commas, with no scheme and no wildcard")
    return frozenset(str(urlsplit(f"//{name}").hostname) for name in names)


def _calendar_name(text: str) -> str:
    name = " ".join(text.split())
    if not (0 < len(name) <= 200 and is_plain_line(text)):
        raise ValueError("a name of at most 200 characters, on one line")
    return name


def _addresses(text: str) -> frozenset[str]:
    addresses = [each.removeprefix("mailto:") for each in re.sub("[,;]", " ", text).lower().split()]
    if not all("@" in each for each in addresses):
        raise ValueError("mail addresses separated by commas")
    return frozenset(addresses)


Url = Annotated[str, AfterValidator(_url)]
Token = Annotated[str, AfterValidator(_token)]
DatabaseUrl = Annotated[str, AfterValidator(_database_url)]


def local_url(process: str, port: int = DEFAULT_PORT) -> str:
    return f"http://127.0.0.1:{port + PORT_OFFSETS[process]}"


class Settings(EnvSettings):
    data_dir: Annotated[Path, AfterValidator(Path.expanduser)] = Field(
        default_factory=lambda: user_data_path("dayloom", appauthor=False)
    )
    timezone: Annotated[str, AfterValidator(_zone)] | None = None
    clock_style: Literal["12h", "24h"] = Field("24h", validation_alias="DAYLOOM_CLOCK")
    week_start: Literal["monday", "sunday", "saturday"] = "monday"
    work_hours: Annotated[WorkHours, NoDecode, PlainValidator(WorkHours.parse)] = "mon-fri 09:00-17:00"  # type: ignore[assignment]
    default_calendar: Annotated[str, AfterValidator(_calendar_name)] = "Personal"
    my_addresses: Annotated[frozenset[str], NoDecode, PlainValidator(_addresses)] = ""  # type: ignore[assignment]

    url: Url = f"{local_url('gateway')}/mcp"
    public_url: Annotated[str, AfterValidator(_public_url)] | None = None
    phone_url: Annotated[str, AfterValidator(_public_url)] | None = Field(None, validation_alias="DAYLOOM_PAGE_URL")
    agent_url: Url | None = None
    tasks_url: Url = f"{local_url('tasks')}/mcp"
    calendar_url: Url = f"{local_url('calendar')}/mcp"
    notes_url: Url = f"{local_url('notes')}/mcp"

    tasks_database_url: DatabaseUrl | None = Field(default=None, repr=False)
    calendar_database_url: DatabaseUrl | None = Field(default=None, repr=False)
    notes_database_url: DatabaseUrl | None = Field(default=None, repr=False)
    gateway_database_url: DatabaseUrl | None = Field(default=None, repr=False)

    token: Token | None = Field(default=None, repr=False)
    read_token: Token | None = Field(default=None, repr=False)
    feed_token: Token | None = Field(default=None, repr=False)
    allowed_hosts: Annotated[frozenset[str], NoDecode, PlainValidator(_hosts)] = ""  # type: ignore[assignment]

    @cached_property
    def owner_token(self) -> str:
        """For the five processes. If there is none yet, this makes it."""
        token = self.token or _checked_kept_token() or keep_new_token()
        if token in (self.read_token, self.feed_token) or (self.read_token and self.read_token == self.feed_token):
            raise StartupError("DAYLOOM_TOKEN, DAYLOOM_READ_TOKEN and DAYLOOM_FEED_TOKEN must all differ.")
        return token

    @cached_property
    def client_token(self) -> str | None:
        """For a command. It makes none."""
        # Compose gives every container the read-only token, which is no wish of whoever runs a command there.
        only_reads = os.environ.get("DAYLOOM_READ_TOKEN") and not os.environ.get("DAYLOOM_COMPOSE_PROJECT")
        if self.token or only_reads:
            return self.token or self.read_token
        # A token that is kept here may be left from a try of Dayloom before Compose took its place.
        in_compose = None if (self.data_dir / RUNNING_NOTE).exists() else compose_token(self.url)
        return in_compose or _checked_kept_token() or self.read_token

    def as_owner(self) -> Self:
        """For Dayloom's own processes, whose clients always have the owner's token."""
        return self.model_copy(update={"token": self.owner_token, "client_token": self.owner_token})

    @property
    def feed_secret(self) -> str:
        """It is derived, so that every process and replica has the same one with nothing more to store."""
        return self.feed_token or hmac.digest(self.owner_token.encode(), b"feed", "sha256").hex()[:32]

    def clock(self) -> Clock:
        """It follows a change of the zone."""
        self.zone()  # A machine whose zone has no name stops the start.
        return Clock(self.zone)

    def set_clock_face(self) -> None:
        ClockFace.has_twelve_hours = lambda: self.clock_style == "12h"
        ClockFace.first_weekday = lambda: self.first_weekday

    def zone(self) -> ZoneInfo:
        return ZoneInfo(name) if (name := self.timezone) else self.machine_zone

    @property
    def first_weekday(self) -> int:
        """Monday is 0."""
        return WEEKDAYS.index(self.week_start.capitalize())

    @cached_property
    def machine_zone(self) -> ZoneInfo:
        import tzlocal  # Only a process that tells the time pays for it.

        try:
            zone = find_zone(tzlocal.get_localzone_name() or "")
        except (LookupError, ValueError):
            zone = None
        if zone is None:
            advice = "Run `dayloom settings timezone ZONE` with yours, or set DAYLOOM_TIMEZONE."
            raise StartupError(f"This machine's time zone has no IANA name. {advice}")
        return zone

    def service_url(self, service: str) -> str:
        url: str = getattr(self, f"{service}_url")
        return url

    def database_url(self, service: str) -> str:
        return getattr(self, f"{service}_database_url") or sqlite_url(self.data_dir, service)

    def page_url(self) -> str:
        """Where the agent process listens: four ports above the gateway, unless a setting says otherwise."""
        gateway = urlsplit(self.url)
        host = gateway.netloc.removesuffix(f":{gateway.port}")
        port = (gateway.port or DEFAULT_PORT) + PORT_OFFSETS["agent"]
        return self.agent_url or f"{gateway.scheme}://{host}:{port}"


def _checked_kept_token() -> str | None:
    if (token := kept_token()) and not _TOKEN.fullmatch(token):
        raise StartupError(f"{token_path()} does not hold a token. Delete it, and the next start makes a new one.")
    return token


def sqlite_url(folder: Path, service: str) -> str:
    return f"sqlite:///{quote(str(folder / service))}.db"


def base_url(mcp_url: str) -> str:
    """The address under which a process has its other routes."""
    return mcp_url.removesuffix("/mcp")


def bearer(token: str | None) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}"} if token else {}
