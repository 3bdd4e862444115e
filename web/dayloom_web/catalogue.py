"""Showing and changing the stored settings by their names, for the page and for `dayloom settings`."""

import os
import re
from collections.abc import Mapping
from datetime import time

from dotenv import dotenv_values

from dayloom_agent.models.settings import KEY_URL, OPENAI_URL, ModelSettings
from dayloom_config.compose import ComposeSettings
from dayloom_config.settings import EnvSettings, Settings, read_setting
from dayloom_config.settings_file import saved_settings, settings_path
from dayloom_config.stored import VARIABLES
from dayloom_contract.status import SettingState, overriding_words
from dayloom_errors import StartupError, conflict, invalid, quoted
from dayloom_routines.notifications.channels import AppriseChannel
from dayloom_routines.schedule import RoutineSettings
from dayloom_time.moments import spoken_time

SECRETS = ("model-key", "notify-urls")
_WITH_TIMES = ("work-hours", "digest-schedule")
_LONGEST = 4000
_TWELVE_HOURS = re.compile(r"\b(1[0-2]|0?[1-9])(:\d\d)? ?([ap])m\b", re.IGNORECASE)
_BARE_START = re.compile(rf"(?<![\d:])(1[0-2]|[1-9])(:\d\d)?(?= ?- ?{_TWELVE_HOURS.pattern})", re.IGNORECASE)
_TIME = re.compile(r"(\d\d?):([0-5]\d)")


def _with_am_or_pm(match: re.Match[str]) -> str:
    """The start of `1-5pm` is in the same half of the day as its end, and that of `9-5pm` is in the other."""
    is_same = (int(match[1]) % 12, match[2] or ":00") < (int(match[3]) % 12, match[4] or ":00")
    return match[0] + ("pm" if is_same == (match[5].lower() == "p") else "am")


def _in_24_hours(match: re.Match[str]) -> str:
    hour, minutes = int(match[1]) % 12 + 12 * (match[3].lower() == "p"), match[2] or ":00"
    is_an_end = match.string[: match.start()].rstrip().endswith("-")
    return "24:00" if is_an_end and (hour, minutes) == (0, ":00") else f"{hour:02}{minutes}"


class Catalogue:
    def __init__(self, settings: Settings, routines: RoutineSettings, model: ModelSettings) -> None:
        self.settings, self.routines, self.model, self.stored = settings, routines, model, settings.stored
        self._fields: dict[str, tuple[EnvSettings, str]] = {
            name: (group, field) for group in (settings, routines, model) for field, name in group.storable().items()
        }
        self._compose = compose = ComposeSettings.load()
        # The files are read now, as the settings were, since a later edit counts only from the next start.
        self._places: dict[str, Mapping[str, str | None]] = {
            "the environment or .env of Compose" if compose.project else "the environment": os.environ.copy(),
            ".env": dotenv_values(".env", encoding="utf-8-sig"),
            str(settings_path()): saved_settings(),
        }

    def states(self) -> list[SettingState]:
        return list(map(self.state, VARIABLES))

    def state(self, name: str) -> SettingState:
        (group, field), variable = self._fields[name], VARIABLES[name]
        place, stored = None, group.stored_text(field, name)
        if field in group.model_fields_set:
            given = ((place, text) for place, each in self._places.items() if (text := each.get(variable)))
            place, text = next(given, ("the environment", str(getattr(group, field) or "")))
        else:
            text = stored or type(group).model_fields[field].default or ""
        if name == "timezone":
            text = self.settings.zone().key
        if name in _WITH_TIMES and self.settings.clock_style == "12h":
            text = _TIME.sub(lambda each: spoken_time(time(int(each[1]) % 24, int(each[2]))), text)
        return SettingState(
            name=name,
            variable=variable,
            value=None if name in SECRETS else text,
            is_set=bool(getattr(group, field)) if name in SECRETS else bool(place or stored),
            overridden_by=place,
        )

    def unknown(self) -> list[str]:
        """Those that the next browser is to tell."""
        names = ["timezone"] * self._compose.lacks_zone(self.settings) + ["clock", "week-start"]
        return [name for name in names if not self.state(name)["is_set"]]

    def checked(self, name: str, text: str) -> str:
        """The value as it is stored."""
        if name not in VARIABLES:
            raise invalid(f"There is no setting {quoted(name)}. There are {', '.join(VARIABLES)}.")
        if not (text := " ".join(text.split())):
            return ""
        if name in _WITH_TIMES:
            text = _TWELVE_HOURS.sub(_in_24_hours, _BARE_START.sub(_with_am_or_pm, text))
        try:
            if len(text) > _LONGEST or not (text.isprintable() or name == "default-calendar"):
                raise ValueError(f"plain text of at most {_LONGEST:,} characters")
            group, field = self._fields[name]
            value = read_setting(type(group), field, text)
            if name == "notify-urls" and any(AppriseChannel(url, 1).problem() for url in value):
                raise ValueError("Apprise URLs separated by spaces, such as ntfys://ntfy.sh/a-secret-topic")
        except ValueError as error:
            raise invalid(f"That is not valid for {name}. It must be {error}.", name) from None
        if name == "model-url":
            self._check_key_may_follow(value)
        return value if isinstance(value, str) else text

    def _check_key_may_follow(self, url: str) -> None:
        """Else the key would be left out at the new address, and nothing could be stored in its place."""
        is_new = url != self.model.base_url and not self.state("model-url")["overridden_by"]
        if is_new and not self.model.key_for(url) and (words := overriding_words(self.state("model-key"))):
            raise conflict(f"The key is for another address. {words} Remove it there, or set LLM_BASE_URL beside it.")

    def change(self, given: Mapping[str, str]) -> None:
        """All or none. The zone that is left is kept, so that the page can offer the way back."""
        changes = {name: self.checked(name, text) for name, text in given.items()}
        if "model-key" in changes:
            moves = "model-url" in changes and not self.state("model-url")["overridden_by"]
            url = (changes["model-url"] or OPENAI_URL) if moves else self.model.base_url
            changes[KEY_URL] = changes["model-key"] and url
        try:
            if "timezone" in changes:
                old, new = self.settings.zone().key, changes["timezone"] or self.settings.machine_zone.key
                if old != new and not self._compose.lacks_zone(self.settings):
                    changes["previous-timezone"] = old
        except StartupError:
            if not changes["timezone"]:
                raise invalid("This machine's time zone has no IANA name, so there is no default.") from None
        if changes:
            self.stored.save(changes)

    def usable_model(self) -> str | None:
        return None if self.model.missing() else self.model.model

    def previous_zone(self) -> str | None:
        zone = self.stored.values().get("previous-timezone")
        return None if zone == self.settings.zone().key or self.state("timezone")["overridden_by"] else zone
