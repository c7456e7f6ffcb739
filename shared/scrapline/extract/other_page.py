"""Refusing a result that comes from another page than the baseline's."""

from collections.abc import Callable, Sequence

from scrapline.domain.changes.health import CURE
from scrapline.domain.changes.scraped import Scraped
from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ErrorCode, ScrapeError, quoted
from scrapline.domain.items import Item, as_text, show
from scrapline.domain.money import Money
from scrapline.domain.snapshots import Snapshot
from scrapline.domain.spec.recipe import Recipe
from scrapline.fetch.documents import parsed
from scrapline.fetch.refusals import errors_in
from scrapline.page.documents.document import Document
from scrapline.page.identity.marks import Marks, lies_above, place_of, share_kept
from scrapline.page.identity.states import reports_on_a_service
from scrapline.page.identity.verdict import Goods, other_page
from scrapline.page.identity.walls import headlined_wall, is_only_a_wall, wall_in

_MOSTLY_THE_SAME = 0.6  # of the wording of the items
_ITEMS_COMPARED = 200
_UNREADABLE = "If that is now the right page, choose its selectors anew."


def refuse_other_page(
    recipe: Recipe,
    before: Sequence[Item],
    seen: Scraped,
    old_page: Callable[[], Snapshot | None],
    deadline: Deadline,
    *,
    rotates: bool = False,
) -> None:
    """`seen` has at least one snapshot, and may have failed. Raises ScrapeError."""
    new = Marks.of(parsed(seen.snapshots[0], deadline))
    kept = old_page()
    old = Marks.of(parsed(kept, deadline)) if kept else None
    was, has = _wording(before), _wording(seen.items)
    is_mostly_the_same = share_kept(was, has) >= _MOSTLY_THE_SAME
    goods = (
        (_goods(before[0]), _goods(seen.items[0])) if recipe.product and before and has else None
    )
    rows = has if recipe.items and len(seen.items) > 1 else ""
    if old is None:
        what = None if is_mostly_the_same else _by_items_alone(new, f"{was}\n{rows}", goods)
    elif (
        is_mostly_the_same
        and _has_the_same_marks(old, new)
        and not (goods and goods[0] != goods[1])
    ):
        what = None
    else:
        if not goods and has and _has_a_price(recipe, before):
            goods = _goods_shown(old, new)
        what = other_page(old, new, goods, rows=rows, rotates=rotates)
    if what:
        raise _refusal(what, new, CURE if seen.sightings else _UNREADABLE)


def refuse_wall(seen: Scraped, deadline: Deadline) -> None:
    """For a first run. With a wall as its baseline, the real page would be told as a change."""
    page = Marks.of(parsed(seen.snapshots[0], deadline))
    if (wall := headlined_wall(page)) and not reports_on_a_service(page):
        raise _refusal(wall, page, CURE)


def refuse_other_detail(address: str, page: Document, before: Item, values: Item) -> None:
    """For a followed page whose values differ. Its earlier page is not at hand to go by."""
    new, asked = Marks.of(page), place_of(address)
    what = wall_in(new, _wording([before])) if is_only_a_wall(new) else None
    if new.address != asked:
        was, has = _goods(before), _goods(values)
        if lies_above(new.address, asked):
            what = "a page further up the site"
        elif was.sku and has.sku and was.sku != has.sku:
            what = "another product"
    if what:
        raise ScrapeError(ErrorCode.OTHER_PAGE, f"It gave {what}. {new.quotation()}")


def refuse_new_errors(seen: Scraped, old_page: Callable[[], Snapshot | None]) -> None:
    """An API may answer 200 with part of its data, and errors for the rest."""
    if errors := [error for page in seen.snapshots for error in errors_in(page)]:
        usual = errors_in(old) if (old := old_page()) else []
        if unusual := next((error for error in errors if error not in usual), None):
            problem = f"The answer reports an error, so it may lack data: {quoted(unusual, 300)}."
            raise ScrapeError(ErrorCode.OTHER_PAGE, f"{problem} {CURE}")


def is_next_in_a_series(old: Snapshot | None, new: Snapshot | None, deadline: Deadline) -> bool:
    """Whether it is another page, but of the same template, and no wall."""
    if not (old and new):
        return False
    pair = Marks.of(parsed(old, deadline)), Marks.of(parsed(new, deadline))
    is_other = other_page(*pair) or other_page(*pair, _goods_shown(*pair))
    return bool(is_other) and not other_page(*pair, rotates=True)


def _refusal(what: str, page: Marks, cure: str) -> ScrapeError:
    problem = f"The address gave {what}, and not the page that is watched."
    return ScrapeError(ErrorCode.OTHER_PAGE, f"{problem} {page.quotation()} {cure}")


def _has_a_price(recipe: Recipe, items: Sequence[Item]) -> bool:
    """Then it watches a product, though by fields of its own."""
    return not recipe.items and any(Money.of(v) for item in items for v in item.values())


def _has_the_same_marks(old: Marks, new: Marks) -> bool:
    """A quick test, which spares most changes the reading of both pages whole."""
    return all(getattr(old, mark) == getattr(new, mark) for mark in ("address", "title", "heading"))


def _by_items_alone(new: Marks, was: str, goods: tuple[Goods, Goods] | None) -> str | None:
    if goods and all(
        a and b and a != b for a, b in zip(*((g.name, g.sku) for g in goods), strict=True)
    ):
        return "another product"
    return wall_in(new, was)


def _goods(item: Item) -> Goods:
    return Goods(name=as_text(item.get("name") or ""), sku=as_text(item.get("sku") or ""))


def _goods_shown(old: Marks, new: Marks) -> tuple[Goods, Goods]:
    """A heading that both pages have may be the shop's, and so says nothing."""
    was, has = ("", "") if old.heading == new.heading else (old.heading, new.heading)
    return Goods(name=was, sku=old.sku), Goods(name=has, sku=new.sku)


def _wording(items: Sequence[Item]) -> str:
    return "\n".join(show(value) for item in items[:_ITEMS_COMPARED] for value in item.values())
