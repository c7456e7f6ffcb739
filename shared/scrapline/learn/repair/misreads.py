"""Silent breakage: selectors that still match after a redesign, but now pick other things."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from scrapline.domain import limits
from scrapline.domain.changes.coverage import Coverage
from scrapline.domain.changes.health import CURE
from scrapline.domain.changes.scraped import Scraped
from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ErrorCode, ScrapeError, quoted
from scrapline.domain.items import Item, comparable, show
from scrapline.domain.money import Money
from scrapline.domain.snapshots import Snapshot
from scrapline.domain.spec.recipe import Recipe
from scrapline.domain.spec.spec import Spec
from scrapline.fetch.documents import parsed
from scrapline.learn.inducer import is_positional
from scrapline.page.documents.document import Document
from scrapline.page.documents.html import HtmlDocument
from scrapline.page.identity.marks import Marks

_LOST = 0.3  # of a field's old values; fewer are ordinary changes
_ELSEWHERE = 0.6  # of those
_SAME_STRUCTURE = 0.85
_VALUES_SOUGHT = 30


def refuse_misreading(
    spec: Spec,
    before: list[Item],  # as today's reader gives them
    earlier: Coverage,
    scraped: Scraped,
    old_page: Callable[[], Snapshot | None],
    deadline: Deadline,
) -> None:
    """For a scrap that has selectors. Raises ScrapeError, as a collapse does."""
    recipe = replace(spec.recipe, rest=None)
    if not scraped.snapshots or len(scraped.snapshots[0].body) > limits.REPAIRED_BYTES:
        return
    page = parsed(scraped.snapshots[0], deadline)
    if earlier.pages > 1 == scraped.coverage.pages and _has_lost_its_next_link(recipe, page):
        problem = "The page leads on to more, which `pages.next` no longer finds."
        raise ScrapeError(ErrorCode.COLLAPSED, f"{problem} {CURE}")
    # The first page speaks for all, and what follows its links is not on it.
    size = scraped.count_on_pages(1) if recipe.pages else None
    names = recipe.selected or recipe.own_field_types or {}
    before, after = (
        [{n: item.get(n) for n in names} for item in side[:size]]
        for side in (before, scraped.items)
    )
    keys = {key: value for key, value in spec.keys.items() if key not in ("follow", "rest")}

    def old_document() -> Document | None:
        return parsed(old, deadline) if (old := old_page()) else None

    if moved := displaced_field(recipe, before, after, page, old_document):
        raise ScrapeError(ErrorCode.COLLAPSED, f"{moved} {CURE}")
    if name := misread_field(keys, before, after, page, old_document, deadline):
        problem = (
            f"The page's structure has changed. The old values of {name!r} stand elsewhere on it, "
            "while its selectors now give others."
        )
        raise ScrapeError(ErrorCode.COLLAPSED, f"{problem} {CURE}")


def _has_lost_its_next_link(recipe: Recipe, page: Document) -> bool:
    if not (recipe.pages and recipe.pages.next):
        return False
    from scrapline.extract.onward import number_of
    from scrapline.learn.discover.pagination import button_for_more, leads, target_of
    from scrapline.page.outline import outline_of

    outline = outline_of(page)
    is_lost = outline is not None and target_of(outline, recipe.pages.next) is None
    return bool(
        outline and is_lost and (leads(outline, number_of(page.url)) or button_for_more(outline))
    )


def displaced_field(
    recipe: Recipe,
    before: Sequence[Item],
    after: Sequence[Item],
    page: Document,
    old_page: Callable[[], Document | None],
) -> str | None:
    """What to say if a selector that goes by position has come to pick something else."""
    fields = {
        name: field
        for name, field in recipe.selected.items()
        if not recipe.items or any(map(is_positional, field.sources))
    }
    if not fields or before == after or (old := old_page()) is None:
        return None
    from scrapline.learn.repair.moves import moved_field  # slow to import

    if (moved := moved_field(recipe.items, fields, old, page)) is None:
        return None
    name, label = moved
    what = f"what is labelled {quoted(label)}" if label else "the element that it read before"
    return f"Field {name!r} goes by its place on the page, and no longer picks {what}."


def misread_field(
    keys: Mapping[str, Any],
    before: Sequence[Item],
    after: Sequence[Item],
    page: Document,
    old_page: Callable[[], Document | None],  # slow, so asked for last
    deadline: Deadline,
) -> str | None:
    """A field whose old values stand elsewhere on a page whose structure has changed."""
    lost = {name: _lost(name, before, after) for name in (after[0] if after else ())}
    lost = {name: values for name, values in lost.items() if values and _are_on(page, values)}
    if not lost or (old := old_page()) is None:
        return None
    # One new block, like those that were there, is enough to mislead a selector that counts.
    if not (is_restructured(old, page) or _counts_places(Spec.from_keys(keys).recipe)):
        return None
    from scrapline.learn.repair import LastGood, find_repair

    mended = find_repair(keys, LastGood(items=list(before), document=old), page, deadline).items
    still_lost = {name: len(_lost(name, before, mended)) for name in lost} if mended else {}
    return next(
        (n for n, left in still_lost.items() if left <= (1 - _ELSEWHERE) * len(lost[n])), None
    )


def _counts_places(recipe: Recipe) -> bool:
    """Of a text or a listing. A lone item's fields are each looked at by `displaced_field`."""
    sources = [recipe.items or "", (recipe.text and recipe.text.select) or ""]
    sources += (one for field in recipe.selected.values() if recipe.items for one in field.sources)
    return any(is_positional(one) and not re.search(":(first|last)-", one) for one in sources)


def is_restructured(old: Document, new: Document) -> bool:
    if not (isinstance(old, HtmlDocument) and isinstance(new, HtmlDocument)):
        return type(old) is not type(new)
    one, two = Marks.of(old).structure, Marks.of(new).structure
    return len(one & two) < _SAME_STRUCTURE * len(one | two) or _headings(old) != _headings(new)


def _lost(name: str, before: Sequence[Item], after: Sequence[Item]) -> list[Any]:
    """The old values that the field gives no longer, if they are many. A text's are its lines."""
    old, new = (
        [one for item in items for one in _parts(item.get(name))] for items in (before, after)
    )
    given = set(map(comparable, new))
    lost = [value for value in old if comparable(value) not in given]
    return lost if len(lost) >= _LOST * len(old) else []


def _parts(value: Any) -> list[Any]:
    if isinstance(value, str):
        return list(value.splitlines())
    return [] if value is None else [value]


def _are_on(page: Document, values: list[Any]) -> bool:
    """Roughly and quickly, since every run that finds a change asks."""
    sought = [_mark(value) for value in values[:_VALUES_SOUGHT]]
    return sum(mark in page.text for mark in sought) >= _ELSEWHERE * len(sought)


def _mark(value: Any) -> str:
    """The part of a value that the page's markup is sure to hold as it is."""
    money = Money.of(value)
    words = re.findall(r"[A-Za-z0-9]+", str(int(money.amount))[-3:] if money else show(value))
    is_a_date = re.match(r"\d{4}-\d\d-\d\d", show(value))
    return "" if is_a_date or isinstance(value, bool) else max(words, key=len, default="")


def _headings(page: HtmlDocument) -> list[str]:
    """A table whose columns have moved is made of the same elements."""
    return [cell.text(strip=True) for cell in page.tree.css("thead th, tr:first-child > th")[:40]]
