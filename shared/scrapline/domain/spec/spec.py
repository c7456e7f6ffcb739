"""What a scrap says to do.

A spec is stored as JSON with the keys of a scrap file, each in its one clean spelling.
`scrapline.files` checks and cleans what people write; this module only supplies the defaults,
so the tick needs no validation library.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

from scrapline.domain.durations import parse_duration
from scrapline.domain.hashing import fingerprint
from scrapline.domain.spec.placeholders import SECRET
from scrapline.domain.spec.retry import Retry
from scrapline.domain.spec.schedule import Schedule

PRIORITIES = ("high", "normal", "low")
PRODUCT_TYPES = {"name": "text", "price": "money", "in_stock": "bool", "sku": "text"}
_SHAPE_KEYS = (
    *("url", "method", "headers", "body", "browser", "steps", "pages"),
    *("items", "key", "fields", "product", "text", "locale"),
)


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    sources: tuple[str, ...]
    type: str | None = None
    regex: str | None = None
    optional: bool = False
    all: bool = False
    locale: str | None = None


@dataclass(frozen=True, slots=True)
class Text:
    select: str | None = None
    remove: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Pages:
    next: str | None = None
    param: str | None = None
    cursor: str | None = None
    click: str | None = None
    max: int = 20


@dataclass(frozen=True, slots=True)
class Expect:
    min_items: int = 1
    max_shrink: str = "50%"
    contains: str | None = None


@dataclass(frozen=True, slots=True)
class Spec:
    """What scheduling needs is read at once; the rest when a worker asks for it."""

    json: str
    keys: Mapping[str, Any]
    schedule: Schedule
    host: str
    priority: int
    retry: Retry
    timeout: timedelta

    @classmethod
    def from_keys(cls, keys: Mapping[str, Any]) -> "Spec":
        return cls.from_json(json.dumps(keys, ensure_ascii=False, separators=(",", ":")))

    @classmethod
    def from_json(cls, text: str) -> "Spec":
        keys = json.loads(text)
        retry = keys.get("retry", {})
        return cls(
            json=text,
            keys=keys,
            schedule=Schedule.from_keys(keys),
            host=(urlsplit(keys["url"]).hostname or "").rstrip("."),
            priority=PRIORITIES.index(keys.get("priority", "normal")),
            retry=Retry(int(retry.get("attempts", 3)), parse_duration(retry.get("backoff", "30s"))),
            timeout=parse_duration(keys.get("timeout", "60s")),
        )

    @property
    def url(self) -> str:
        return str(self.keys["url"])

    @property
    def account(self) -> str:
        return str(self.keys.get("account", "default"))

    @property
    def method(self) -> str:
        return str(self.keys.get("method", "POST" if "body" in self.keys else "GET"))

    @property
    def browser(self) -> bool | None:
        """None for `auto`."""
        if self.steps or (self.pages and self.pages.click):
            return True
        if self.method != "GET":
            return False
        choice = self.keys.get("browser")
        return choice if isinstance(choice, bool) else None

    @property
    def steps(self) -> list[dict[str, Any]]:
        return list(self.keys.get("steps", ()))

    @property
    def items(self) -> str | None:
        return self.keys.get("items")

    @property
    def key(self) -> tuple[str, ...]:
        return tuple(self.keys.get("key", ()))

    @property
    def product(self) -> bool:
        return bool(self.keys.get("product"))

    @property
    def fields(self) -> list[Field]:
        return [_field(name, keys) for name, keys in self.keys.get("fields", {}).items()]

    @property
    def text(self) -> Text | None:
        """Set for a text watch only."""
        if self.items or self.product or self.keys.get("fields"):
            return None
        keys = self.keys.get("text", {})
        return Text(
            keys.get("select"), tuple(keys.get("remove", ())), tuple(keys.get("ignore", ()))
        )

    @property
    def pages(self) -> Pages | None:
        return Pages(**self.keys["pages"]) if "pages" in self.keys else None

    @property
    def expect(self) -> Expect:
        return Expect(**self.keys.get("expect", {}))

    @property
    def watch(self) -> tuple[str, ...]:
        return tuple(self.keys.get("watch", ()))

    @property
    def alerts(self) -> tuple[str, ...]:
        return tuple(self.keys.get("alerts", ("added", "removed", "changed")))

    @property
    def channels(self) -> list[str | dict[str, str]]:
        """Each is an Apprise URL or `{webhook, secret}`."""
        return list(self.keys.get("notify", ()))

    @property
    def secret_names(self) -> list[str]:
        return sorted(set(SECRET.findall(self.json)))

    @property
    def shape(self) -> str:
        """Results can be compared only between specs of one shape."""
        keys = {key: self.keys[key] for key in _SHAPE_KEYS if key in self.keys}
        return fingerprint(json.dumps(keys, sort_keys=True))

    def keep(self, *, changes: bool) -> timedelta:
        key, default = ("changes", "365d") if changes else ("runs", "30d")
        return parse_duration(self.keys.get("keep", {}).get(key, default))


def _field(name: str, keys: str | Mapping[str, Any]) -> Field:
    if isinstance(keys, str):
        return Field(name, (keys,))
    return Field(name, tuple(keys["from"]), **{k: v for k, v in keys.items() if k != "from"})
