"""Every key of a scrap, declared once: its type, its default, its traits and its description.

Scrap files are checked against this, stored scraps are read into it, and the JSON Schema comes
from it. Keys are stored in this order, so add a new one without moving the others.
"""

from collections.abc import Mapping
from dataclasses import MISSING, dataclass
from datetime import timedelta
from functools import cache
from typing import Annotated, Any, ClassVar, Literal

from scrapline.domain import limits
from scrapline.domain.spec.keys import Between, Form, Trait, key, keys_of
from scrapline.domain.spec.selectors import default_type, is_for_data

Text = Annotated[str, Form.TEXT]
Name = Annotated[str, Form.NAME]
Selector = Annotated[str, Form.SELECTOR]
Element = Annotated[str, Form.ELEMENT]  # a selector for the browser to act on
Keystroke = Annotated[str, Form.KEYSTROKE]
Pattern = Annotated[str, Form.PATTERN]
Locale = Annotated[str, Form.LOCALE]
Headers = Mapping[Annotated[str, Form.HEADER_NAME], Annotated[str, Form.HEADER_VALUE]]
Method = Literal["GET", "POST", "PUT", "PATCH"]
Retention = Annotated[timedelta, Form.RETENTION]
FieldType = Literal["text", "int", "number", "bool", "date", "url", "money"]

REST = "rest"  # the field that holds what the others leave out
PRODUCT_TYPES: dict[str, FieldType] = {
    "name": "text",
    "price": "money",
    "in_stock": "bool",
    "sku": "text",
}


@dataclass(frozen=True, kw_only=True)
class Field:
    SHORTHAND: ClassVar = "from"  # the key that a bare value stands for

    sources: tuple[Selector, ...] = key(default=(), written="from")
    type: FieldType | None = None
    regex: Pattern | None = None
    optional: bool = False
    all: bool = False
    locale: Locale | None = None
    value: Text | None = None  # a constant, in the place of selectors

    @property
    def kind(self) -> str | None:
        """Its type. None where a JSON value keeps its own."""
        return self.type or (default_type(self.sources[0]) if self.sources else "text")


@dataclass(frozen=True, kw_only=True)
class Step:
    goto: Annotated[str, Form.GOTO] | None = None
    click: Element | None = None
    fill: Mapping[Element, Text] | None = None
    select: Mapping[Element, Text] | None = None
    press: Keystroke | Mapping[Element, Keystroke] | None = None
    scroll: Annotated[str, Form.SCROLL] | None = None
    wait: Annotated[str, Form.WAIT] | None = None
    optional: bool = False

    @property
    def action(self) -> str:
        return next(name for name in keys_of(Step) if getattr(self, name))


@dataclass(frozen=True, kw_only=True)
class TextWatch:
    select: Selector | None = None
    remove: tuple[Selector, ...] = ()
    ignore: tuple[Pattern, ...] = ()
    # These work on its lines, in this order.
    keep: tuple[Pattern, ...] = ()
    drop: tuple[Pattern, ...] = ()
    replace: Mapping[Pattern, Text] = key(default={})
    extract: tuple[Pattern, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Pages:
    next: Selector | None = None
    param: Name | None = None
    cursor: Selector | None = None
    click: Element | None = None
    max: Annotated[int, Between(1, limits.PAGES)] | None = None  # None reads to the end
    step: Annotated[int, Between(1, limits.ITEMS)] | None = None  # makes `param` an offset
    header: Literal["link"] | None = None


@dataclass(frozen=True, kw_only=True)
class Follow:
    """One page to read for each item."""

    source: Name = key(default=MISSING, written="from")  # the field that holds its address
    fields: Mapping[Name, Field] = key(default={})
    product: bool = False
    refresh: Annotated[timedelta, Between("1s", "36500d")] | None = None
    max: Annotated[int, Between(1, limits.FOLLOWED)] = 50

    @property
    def field_types(self) -> dict[str, str | None]:
        return _types_of(self.fields, product=self.product)


@dataclass(frozen=True, kw_only=True)
class Login:
    url: Annotated[str, Form.PAGE_ADDRESS]
    steps: tuple[Step, ...] = ()
    method: Method | None = None
    headers: Headers = key(default={})
    body: Annotated[Any, Form.BODY] = None
    fields: Mapping[Name, Field] = key(default={})


@dataclass(frozen=True, kw_only=True)
class Retry:
    attempts: Annotated[int, Between(1, 100)] = 3
    backoff: Annotated[timedelta, Between("0s", "1d")] = timedelta(seconds=30)


@dataclass(frozen=True, kw_only=True)
class Expect:
    min_items: Annotated[int, Between(0, limits.ITEMS)] | None = None  # 1, but 0 for a feed or JSON
    max_shrink: Annotated[str, Form.PERCENTAGE] = "50%"
    contains: Text | None = None


@dataclass(frozen=True, kw_only=True)
class Keep:
    runs: Retention = timedelta(days=30)
    changes: Retention = timedelta(days=365)
    pages: Retention | None = None

    @property
    def good_pages(self) -> timedelta:
        return self.changes if self.pages is None else self.pages

    def for_run(self, *, has_changes: bool) -> timedelta:
        # A worker that is frozen for less than this still finds its run recorded.
        return max(self.changes if has_changes else self.runs, timedelta(hours=48))

    def for_snapshot(self, *, is_evidence: bool) -> timedelta:
        is_usual = is_evidence and self.pages is None
        # However short it is, a file has to last until its run has been projected.
        return max(timedelta(days=30) if is_usual else self.good_pages, timedelta(minutes=20))


@dataclass(frozen=True, kw_only=True)
class ChannelKeys:
    """A webhook, or an Apprise URL. One with no digest may be written as plain text instead."""

    webhook: Annotated[str, Form.WEBHOOK] | None = None
    secret: str | None = None
    to: str | None = None
    digest: Annotated[str, Form.PERIOD] | None = None


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """One scrap: what to fetch, when, what to extract and whom to tell."""

    url: Annotated[str, Form.PAGE_ADDRESS] = key(
        "The page to fetch.", Trait.ADDRESS | Trait.PLACEHOLDERS, default=MISSING
    )
    every: Annotated[str, Form.EVERY] | None = key(
        "hourly, daily, weekly, monthly, or a duration from 1m.", Trait.SCHEDULE
    )
    cron: Annotated[str, Form.CRON] | None = key(
        "Five fields, by Debian cron's rules.", Trait.SCHEDULE
    )
    at: str | None = key("One fire, at this ISO 8601 time.", Trait.SCHEDULE)
    timezone: Annotated[str, Form.ZONE] = key("An IANA zone. Defaults to UTC.", default="UTC")
    jitter: Annotated[timedelta, Between("0s", "7d")] | None = key(
        "The window after each nominal time over which scraps are spread."
    )
    missed: Literal["skip", "catch_up"] = key("What becomes of missed fires.", default="skip")
    priority: Literal["high", "normal", "low"] = key("Its lane in a backlog.", default="normal")
    account: Name = key("The account that quotas count.", default="default")
    retry: Retry = key("Attempts include the first.", Trait.ONE_LINE, default=Retry())
    timeout: Annotated[timedelta, Between("1s", f"{limits.TIMEOUT_SECONDS}s")] = key(
        "For a whole run. Defaults to 60s.", default=timedelta(seconds=60)
    )
    method: Method | None = key("Defaults to GET, or to POST with a body.", Trait.ADDRESS)
    headers: Headers = key("Request headers.", Trait.REQUEST | Trait.PLACEHOLDERS, default={})
    body: Annotated[Any, Form.BODY] = key(
        "Text, or a mapping or list to send as JSON.", Trait.ADDRESS | Trait.PLACEHOLDERS
    )
    proxy: Annotated[str, Form.PROXY] | None = key("An http:// proxy.", Trait.PLACEHOLDERS)
    certificate: Annotated[str, Form.CERTIFICATE] | None = key(
        "One more certificate to trust, as PEM text.", Trait.PLACEHOLDERS
    )
    login: Login | None = key(
        "How to log in, when the saved session has lapsed.",
        Trait.REQUEST | Trait.PLACEHOLDERS | Trait.SELECTORS,
    )
    robots: bool = key("Obey robots.txt. Defaults to true.", default=True)
    browser: Annotated[bool | Literal["auto"], Form.BROWSER] = key(
        "auto starts Chromium only if the page needs its scripts.", Trait.REQUEST, default="auto"
    )
    steps: tuple[Step, ...] = key(
        "Actions in the browser, in order.",
        Trait.REQUEST | Trait.PLACEHOLDERS | Trait.SELECTORS,
        default=(),
    )
    locale: Locale | None = key("For numbers and dates. Defaults to the page's.", Trait.EXTRACTION)
    product: bool = key(
        "Find name, price, in_stock and sku without selectors.", Trait.EXTRACTION, default=False
    )
    items: Selector | None = key("The selector of each item.", Trait.EXTRACTION | Trait.SELECTORS)
    item_key: tuple[Name, ...] = key(
        "The fields that identify an item.", Trait.EXTRACTION, default=(), written="key"
    )
    fields: Mapping[Name, Field] = key(
        "What to extract from each item, or from the page.",
        Trait.EXTRACTION | Trait.SELECTORS,
        default={},
    )
    text: TextWatch | None = key("Watch the page's text.", Trait.EXTRACTION | Trait.SELECTORS)
    pages: Pages | None = key(
        "How to reach the next page.", Trait.REQUEST | Trait.SELECTORS | Trait.ONE_LINE
    )
    follow: tuple[Follow, ...] = key(
        "Pages that each item links to, whose fields join it.",
        Trait.EXTRACTION | Trait.SELECTORS,
        default=(),
    )
    expect: Expect = key("What a healthy result looks like.", Trait.ONE_LINE, default=Expect())
    watch: tuple[Name, ...] = key("The fields to compare. Defaults to all.", default=())
    alerts: tuple[str, ...] = key(
        "Rules. Defaults to any change.", default=("added", "removed", "changed")
    )
    notify: tuple[Annotated[str | ChannelKeys, Form.CHANNEL], ...] = key(
        "Apprise URLs and webhooks, with credentials as ${secret:NAME}.",
        Trait.PLACEHOLDERS,
        default=(),
    )
    keep: Keep = key(
        "How long runs, changes and snapshots are kept.", Trait.ONE_LINE, default=Keep()
    )
    repair: Literal["propose", "auto", "off"] = key(
        "What to do when a redesign breaks its selectors. Defaults to propose.", default="propose"
    )
    tags: Annotated[tuple[str, ...], Form.TAGS] = key("Words to select scraps by.", default=())
    where: str | None = key("Keep only the items that meet this rule of states.")
    confirm: Annotated[int, Between(1, 100)] = key(
        "How many good runs in a row must agree on a change. Defaults to 1.", default=1
    )
    cooldown: Annotated[timedelta, Between("0s", "3650d")] | None = key(
        "The least time between two alerts of one rule for one item."
    )
    place: Annotated[str, Form.PLACE] | None = key(
        "Run only on a machine that serves this place, and never on Lambda."
    )
    rest: TextWatch | None = key(
        "Also watch what the fields leave out. It takes true, or the keys of `text`.",
        Trait.EXTRACTION | Trait.SELECTORS,
    )
    exact: bool = key("Stamps, and how lines are wrapped, are changes too.", default=False)

    @property
    def http_method(self) -> str:
        return self.method or ("GET" if self.body is None else "POST")

    @property
    def in_browser(self) -> bool | None:
        """None if that depends on the page."""
        if self.steps or (self.pages and self.pages.click):
            return True
        if self.http_method != "GET":
            return False
        return None if self.browser == "auto" else self.browser

    @property
    def text_watch(self) -> TextWatch | None:
        """Set if the scrap extracts nothing else."""
        if self.items or self.product or self.fields:
            return None
        return self.text or TextWatch()

    @property
    def field_types(self) -> dict[str, str | None] | None:
        """None for whole JSON objects, and for a JSON value, whose type only a run can tell."""
        if (types := self.own_field_types) is None:
            return None
        for follow in self.follow:
            types |= {name: kind for name, kind in follow.field_types.items() if name not in types}
        return types

    @property
    def own_field_types(self) -> dict[str, str | None] | None:
        """Without those that `follow` adds."""
        if self.items and not self.fields and is_for_data(self.items):
            return None
        types = _types_of(self.fields, product=self.product) or {"text": "text"}
        return types | {REST: "text"} if self.has_rest_field else types

    @property
    def has_rest_field(self) -> bool:
        """Whole rows and a whole text leave nothing out, and a field may have taken the name."""
        is_a_part = self.fields or self.product or (self.text and self.text.select)
        return bool(self.rest and is_a_part and REST not in self.fields)

    @property
    def selected(self) -> dict[str, Field]:
        """Its fields, without the constants."""
        return {name: field for name, field in self.fields.items() if field.sources}

    def for_page(self, **keys: Any) -> "Recipe":
        """For another page that a run needs: reached in the same way, and read by these keys."""
        shared = ("url", "headers", "proxy", "certificate", "login", "robots", "browser", "locale")
        return Recipe(**{name: getattr(self, name) for name in shared} | keys)

    def differs_from(self, other: "Recipe", traits: Trait) -> bool:
        attributes = (k.attribute for k in keys_of(Recipe).values() if k.traits & traits)
        return any(getattr(self, name) != getattr(other, name) for name in attributes)


@cache
def keys_with(traits: Trait) -> tuple[str, ...]:
    """The keys of a scrap that have any of these traits."""
    return tuple(name for name, declared in keys_of(Recipe).items() if declared.traits & traits)


def _types_of(fields: Mapping[str, Field], *, product: bool) -> dict[str, str | None]:
    types: dict[str, str | None] = dict(PRODUCT_TYPES) if product else {}
    for name, field in fields.items():
        types[name] = "a list" if field.all else field.kind
    return types
