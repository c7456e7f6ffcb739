"""A summary of the last good run, which is stored with the scrap."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from scrapline.domain.changes.coverage import Coverage
from scrapline.domain.items import Item, as_number, show
from scrapline.domain.money import Money
from scrapline.domain.plurals import count
from scrapline.domain.spec.recipe import Recipe

_HEADLINE_LENGTH = 80


@dataclass(frozen=True, slots=True, kw_only=True)
class Baseline:
    """Enough to tell, without reading the memory, that nothing changed."""

    shape: str
    digest: str  # of the items that its run saw; empty if the next run has to read the memory
    count: int
    coverage: Coverage = field(default_factory=Coverage)
    has_snapshots: bool = False
    pages_digest: str | None = None  # of its run's pages; if the kept ones differ, they are stale
    light: bool = False  # its run was small enough for the light function
    look_at: datetime | None = None  # the first fire from then on is to have room for the browser
    site: dict[str, Any] = field(default_factory=dict)  # the reader's notes, opaque to the engine
    rotates: bool = False  # the user accepted a new subject at its address, as for "latest post"
    has_doubts: bool = False  # something awaits `confirm`, so the next run has to be counted
    day: str | None = None  # on which it was judged, if a rule has `today`
    headline: str | None = None
    figure: float | None = None  # the headline as a number

    @property
    def currency(self) -> str | None:
        found = re.match(r"[-0-9.]+ ([A-Z]{3})", self.headline or "")
        return found[1] if found else None


def headline(recipe: Recipe, items: list[Item]) -> tuple[str, float | None]:
    """The one value to show for a scrap: a price or other number, or how many items it has."""
    if recipe.items or not items:
        return count(len(items), "item"), len(items)
    if recipe.text_watch and (lines := len(items[0]["text"].splitlines())) > 1:
        return f"{lines:,} lines of text", None
    constants = recipe.fields.keys() - recipe.selected.keys()
    values = [v for name, v in items[0].items() if v is not None and name not in constants]
    is_sold_out = items[0].get("in_stock") is False
    # Where the price has gone, another number must not be taken for it.
    if figures := _figures(recipe, constants):
        values = [items[0][name] for name in figures if items[0].get(name) is not None]
        if not (values or is_sold_out):
            return f"no {figures[0]}"[:_HEADLINE_LENGTH], None
    for value in sorted(values, key=lambda value: Money.of(value) is None):
        if (number := as_number(value)) is not None:
            text = show(value)[:_HEADLINE_LENGTH]
            return f"{text}, sold out" if is_sold_out else text, float(number)
    if is_sold_out:
        return "sold out", None
    return " ".join(show(values[:1])[: 4 * _HEADLINE_LENGTH].split())[:_HEADLINE_LENGTH], None


def _figures(recipe: Recipe, constants: set[str]) -> list[str]:
    """The fields that may stand for the scrap: its price, its other money, or its first number."""
    types = {n: kind for n, kind in (recipe.field_types or {}).items() if n not in constants}
    money = [name for name, kind in types.items() if kind == "money"]
    numbers = [name for name, kind in types.items() if kind in ("number", "int")]
    return ["price"] if "price" in (money or numbers) else money or numbers[:1]
