"""The content outside a listing's rows. It is no item, so its change has no key."""

import re
from dataclasses import dataclass, replace
from datetime import datetime

from scrapline.domain.changes.comparison import Change
from scrapline.domain.changes.doubts import Tally
from scrapline.domain.changes.formers import Reference
from scrapline.domain.changes.memory import Memory, Remembered
from scrapline.domain.changes.noise import Noise
from scrapline.domain.changes.old_pages import OldPages
from scrapline.domain.changes.scraped import Scraped
from scrapline.domain.spec.recipe import REST, Recipe

_NUMBER = re.compile(r"\d+(?:[.,:/]\d+)*")


@dataclass(frozen=True, slots=True)
class PageRest:
    next: Remembered | None = None
    change: Change | None = None
    has_moved: bool = False


def former_rest(
    memory: Memory, scraped: Scraped, pages: OldPages, *, is_edited: bool
) -> str | None:
    """As today's reader would have read it. None if that is unknown."""
    if memory.rest is None or scraped.rest is None:
        return None
    stored: str = memory.rest.item[REST]
    if stored == scraped.rest:
        return stored
    again = pages.rest(memory.rest.origin.pages[0]) if memory.rest.origin else None
    return stored if again is None and not is_edited else again


def compared_rest(
    recipe: Recipe,
    memory: Memory,
    reference: Reference,
    scraped: Scraped,
    confirm: int,
    at: datetime,
) -> PageRest:
    stored, was, has = memory.rest, reference.rest, scraped.rest
    if has is None:
        return PageRest()
    seen = Remembered({REST: has}, origin=stored.origin if stored else None)
    if stored is None or was is None:
        return PageRest(replace(seen, origin=None), has_moved=True)
    totals = len(reference.in_sight), len(scraped.sightings)
    is_watched = REST in recipe.watch or not recipe.watch
    noise = Noise(recipe, at)
    if was == has or not is_watched or noise.explains_texts(was, has):
        return PageRest(seen)
    if noise.explains_texts(_with_new_total(was, has, totals), has):
        return PageRest(replace(seen, origin=None), has_moved=True)
    tally = Tally(confirm, stored.doubts)
    if tally.unconfirmed({REST: was}, seen.item):
        return PageRest(replace(stored, doubts=tally.doubts), has_moved=True)
    setting = noise.setting_of(scraped.setting, {REST: was}, seen.item)
    change = Change("changed", None, seen.item, {REST: was}, setting=setting)
    return PageRest(replace(seen, origin=None), change, has_moved=True)


def _with_new_total(old: str, new: str, totals: tuple[int, int]) -> str:
    """That "12 results" are now 13 is told by the item that was added."""
    later = iter(_NUMBER.findall(new))

    def updated(found: re.Match[str]) -> str:
        now = next(later, "")
        is_the_total = (found[0].replace(",", ""), now.replace(",", "")) == tuple(map(str, totals))
        return now if is_the_total else found[0]

    return _NUMBER.sub(updated, old)
