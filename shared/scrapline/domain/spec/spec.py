"""A scrap's keys as they are stored: JSON, with each in its one clean spelling.

What scheduling needs is read at once. It is all that a tick reads, so a tick stays fast and can
schedule a scrap that a newer release stored. Everything else is in `recipe`.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from scrapline.domain.durations import parse_duration
from scrapline.domain.hashes import fingerprint
from scrapline.domain.spec.channels import Channel
from scrapline.domain.spec.credentials import Credential, credentials_in, masked, masked_address
from scrapline.domain.spec.keys import Trait, read_known, read_stored
from scrapline.domain.spec.placeholders import PLACEHOLDER, SECRET
from scrapline.domain.spec.recipe import Keep, Recipe, Retry, keys_with
from scrapline.domain.spec.schedule import Schedule

PRIORITIES = ("high", "normal", "low")

_SHAPE_KEYS = keys_with(Trait.ADDRESS | Trait.REQUEST | Trait.EXTRACTION)


@dataclass(frozen=True, kw_only=True)
class Spec:
    json: str
    keys: Mapping[str, Any]  # for showing and comparing specs; to act on one, use `recipe`
    url: str
    host: str
    schedule: Schedule
    priority: int
    account: str
    retry: Retry
    timeout: timedelta

    @classmethod
    def from_keys(cls, keys: Mapping[str, Any]) -> "Spec":
        return cls.from_json(json.dumps(keys, ensure_ascii=False, separators=(",", ":")))

    @classmethod
    def from_json(cls, text: str) -> "Spec":
        keys = json.loads(text)
        return cls(
            json=text,
            keys=keys,
            url=keys["url"],
            host=(urlsplit(keys["url"]).hostname or "").rstrip("."),
            schedule=Schedule.from_keys(keys),
            priority=PRIORITIES.index(keys.get("priority", Recipe.priority)),
            account=keys.get("account", Recipe.account),
            retry=read_known(Retry, keys["retry"]) if "retry" in keys else Recipe.retry,
            timeout=parse_duration(keys["timeout"]) if "timeout" in keys else Recipe.timeout,
        )

    @cached_property
    def recipe(self) -> Recipe:
        """Raises ScrapeError if the spec has a key that this release does not know."""
        return read_stored(Recipe, self.keys)

    @property
    def keep(self) -> Keep:
        return read_known(Keep, self.keys.get("keep", {}))

    @property
    def channels(self) -> list[Channel]:
        return list(self.keys.get("notify", ()))

    @property
    def tags(self) -> list[str]:
        return list(self.keys.get("tags", ()))

    @property
    def place(self) -> str | None:
        return self.keys.get("place")

    @property
    def secret_names(self) -> list[str]:
        return sorted(set(SECRET.findall(self.json)))

    @property
    def depends_on_time(self) -> bool:
        return "${fire:" in self.json

    def times_at(self, fire_at: datetime) -> list[str]:
        """What its ${fire:...} placeholders stand for in that fire."""
        local = fire_at.astimezone(self.schedule.zone)
        forms = (text[5:] for text in PLACEHOLDER.findall(self.json) if text.startswith("fire:"))
        return [local.strftime(form) if form else local.isoformat() for form in forms]

    @cached_property
    def credentials(self) -> list[Credential]:
        """Those that are typed out. Only a scrap that is tried, or was stored long ago, has any."""
        return credentials_in(self.keys)

    @property
    def shown(self) -> dict[str, Any]:
        """Its keys, for output."""
        return masked(self.keys)

    @property
    def shown_url(self) -> str:
        return masked_address(self.url)

    @cached_property
    def shape(self) -> str:
        """Equal for specs that get the same items from the same site."""
        keys = {key: self.keys[key] for key in _SHAPE_KEYS if key in self.keys}
        return fingerprint(json.dumps(keys, sort_keys=True))
