"""The last good items: a summary that is stored with the scrap, and the memory behind it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from scrapline.domain.changes.coverage import Coverage
from scrapline.domain.items import Item, as_number, show
from scrapline.domain.money import Money
from scrapline.domain.plurals import count
from scrapline.domain.snapshots import KeptSnapshot
from scrapline.domain.spec.recipe import Recipe

# Raise this when the same page and spec come to give other items. See docs/contributing.md.
READER = 2

# By item and rule: when it last alerted, in Unix time, and the values that it measures from.
Alerted = Mapping[str, Mapping[str, tuple[float, Item]]]

_HEADLINE_LENGTH = 80


@dataclass(frozen=True, slots=True, kw_only=True)
class Baseline:
    """Enough to tell, without reading the memory, that nothing changed."""

    shape: str
    digest: str  # of the items that its run saw
    count: int
    coverage: Coverage = field(default_factory=Coverage)
    reader: int = 1
    has_snapshots: bool = False
    pages_digest: str | None = None  # of its run's, which tells whether the kept ones are stale
    needs_browser: bool = False
    light: bool = False  # its run was, as `weight` judges
    validator: dict[str, str] | None = None
    variant: str | None = None  # as `Scraped` has it
    headline: str | None = None
    figure: float | None = None  # the headline as a number

    @property
    def currency(self) -> str | None:
        found = re.match(r"[-0-9.]+ ([A-Z]{3})", self.headline or "")
        return found[1] if found else None


@dataclass(frozen=True, slots=True, kw_only=True)
class Trail:
    """How far an item's own pages have been followed."""

    own: str  # a digest of the listing's fields and of `follow`, as they were then
    fetched_at: tuple[int, ...]  # for each page, in Unix time; 0 if it is due
    failures: int = 0  # runs in a row
    held: bool = False  # it has never been whole, so nobody has been told of it
    news: bool = False  # it is held, and came after the baseline


@dataclass(frozen=True, slots=True)
class Remembered:
    item: Item
    entry: str  # the id of the history entry that holds its last known value
    current: bool = True  # or else it has moved out of sight, beyond `pages.max`
    listed: bool = True  # it was there when the listing was last read whole
    unread: tuple[str, ...] = ()  # the fields that have yet to be read for it
    trail: Trail | None = None
    left_out: bool = False  # by `where`, so it is in neither `items` nor history

    @property
    def is_held(self) -> bool:
        return self.trail is not None and self.trail.held


@dataclass(frozen=True, slots=True)
class Before:
    """An item of the baseline, as today's recipe would have read it."""

    item: Item
    remembered: Remembered | None  # as it was really read, if it was
    unread: tuple[str, ...] = ()  # the fields whose former value is unknown
    renamed: bool = False  # history knew it under another key

    @property
    def current(self) -> bool:
        return self.remembered is None or self.remembered.current


@dataclass(frozen=True, slots=True, kw_only=True)
class Memory:
    known: tuple[Remembered, ...] = ()  # in the listing's order
    spec_json: str | None = None  # that they were read with
    snapshots: tuple[KeptSnapshot, ...] = ()  # that they were read from
    alerted: Alerted = field(default_factory=dict)
    doubted: Mapping[str, int] = field(
        default_factory=dict
    )  # for `confirm`: how often each was seen

    @property
    def items(self) -> list[Item]:
        return [one.item for one in self.known if one.current]

    @property
    def whole_items(self) -> list[Item]:
        """For showing: without those that `where` leaves out, or that wait for their own pages."""
        return [one.item for one in self.known if one.current and not (one.is_held or one.left_out)]


def headline(recipe: Recipe, items: list[Item]) -> tuple[str, float | None]:
    """The one value to show for a scrap: a price or other number, or how many items it has."""
    if recipe.items or not items:
        return count(len(items), "item"), len(items)
    if recipe.text_watch and (lines := len(items[0]["text"].splitlines())) > 1:
        return f"{lines:,} lines of text", None
    constants = recipe.fields.keys() - recipe.selected.keys()
    values = [v for name, v in items[0].items() if v is not None and name not in constants]
    is_sold_out = items[0].get("in_stock") is False
    for value in sorted(values, key=lambda value: Money.of(value) is None):
        if (number := as_number(value)) is not None:
            text = show(value)[:_HEADLINE_LENGTH]
            return f"{text}, sold out" if is_sold_out else text, float(number)
    if is_sold_out:
        return "sold out", None
    return " ".join(show(values[:1])[: 4 * _HEADLINE_LENGTH].split())[:_HEADLINE_LENGTH], None
