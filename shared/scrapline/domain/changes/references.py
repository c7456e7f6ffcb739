"""A change is a difference between two readings by the same reader.

A reader is a spec and the code that runs it, so an edit, a repair and an upgrade all replace it.
An item's former value for a field is therefore:

1. what today's reader finds for it in the latest kept snapshot that shows it; or else
2. the stored value, if the field kept its name and type; or else
3. unknown, and taken in silence when it is next seen.

If the items are not recognisably the same ones, the run is a silent baseline.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from scrapline.domain.changes.comparison import Comparison
from scrapline.domain.changes.coverage import Coverage
from scrapline.domain.changes.edit import Edit, is_the_same_page
from scrapline.domain.changes.formers import Cause, Former, Reference, matched
from scrapline.domain.changes.health import has_value
from scrapline.domain.changes.memory import Memory, Remembered
from scrapline.domain.changes.moved_links import with_links_moved
from scrapline.domain.changes.old_pages import OldPages, reread
from scrapline.domain.changes.page_rest import former_rest
from scrapline.domain.changes.scraped import Scraped
from scrapline.domain.changes.translation import Translation, repaired
from scrapline.domain.items import Item, comparable, is_link
from scrapline.domain.spec.credentials import MASK
from scrapline.domain.spec.recipe import REST, Recipe


def silent(recipe: Recipe, memory: Memory, items: list[Item]) -> Reference:
    """The run is compared with nothing. An item that history knows keeps its place there."""
    stored: dict[int, Remembered] = {}
    for match in Comparison(recipe).matches([one.item for one in memory.remembered], items):
        if match.before:
            # It may be another product, whose earlier prices say nothing of this one's.
            afresh = replace(memory.remembered[match.before[0]], amounts={}, unrepaired=None)
            stored |= dict.fromkeys(match.after, afresh)
    return Reference([Former(item, stored.get(i)) for i, item in enumerate(items)], None)


def reference_for(
    edit: Edit,
    memory: Memory,
    coverage: Coverage,
    scraped: Scraped,
    pages: OldPages,
    *,
    cause: Cause | None = None,  # None if the scrap is read as it was
    by_old: Sequence[Item] = (),  # today's pages, read with the old spec
) -> Reference:
    items, recipe = scraped.items, edit.new
    formers: Sequence[Former] | None = [Former(r.item, r, r.unknown) for r in memory.remembered]
    if cause == "repair" and (same := repaired(edit, memory, items)) is not None:
        return Reference(_with_unknown_rest(recipe, same), coverage, cause)
    if edit.moves and not (
        cause == "fix"
        and is_the_same_page(edit, with_links_moved(recipe, memory.in_sight, items), items)
    ):
        formers = None
    elif edit.rereads:
        formers = Translation(edit, memory, items, pages, by_old).formers()
    if formers is not None:
        # Selectors that had stopped working are replaced by ones that are meant to read the same.
        unsure = edit.refollowed_fields if cause == "edit" else ()
        formers = _read_again(edit, memory, formers, scraped, pages, unsure)
    if formers is not None and edit.moves:
        moved = with_links_moved(recipe, [one.item for one in formers], items)
        formers = [replace(one, item=item) for one, item in zip(formers, moved, strict=True)]
    if formers is None or (cause and not edit.rereads and _are_others(recipe, formers, items)):
        return silent(recipe, memory, items)
    if cause == "undo":
        formers = _taken_back(recipe, formers, items)
    # Pages that were never turned before, or are turned no more, say nothing of the site.
    if edit.repages and coverage.pages == 1:
        coverage = replace(coverage, horizon=1)
    elif edit.repages and scraped.coverage.pages == 1:
        formers = _still_reached(recipe, formers, items)
    if edit.rereads and cause != "edit":
        return Reference(
            _with_unknown_rest(recipe, formers), coverage, "edit" if cause == "repair" else cause
        )
    rest = former_rest(memory, scraped, pages, is_edited=edit.rereads)
    return Reference(formers, coverage, "edit" if cause == "repair" else cause, rest)


def _with_unknown_rest(recipe: Recipe, formers: Sequence[Former]) -> Sequence[Former]:
    """A redesign rewords what lies around the fields, and that is no news of the items."""
    if not recipe.has_rest_field:
        return formers
    return [replace(one, unknown=(*one.unknown, REST)) for one in formers]


def _read_again(
    edit: Edit,
    memory: Memory,
    formers: Sequence[Former],
    scraped: Scraped,
    pages: OldPages,
    unsure: tuple[str, ...],  # the followed fields that are unknown without their old page
) -> list[Former]:
    """The code may have changed, so an old page is read again wherever a value differs."""
    recipe, items, comparison = edit.new, scraped.items, Comparison(edit.new)
    matches = matched(recipe, formers, items)
    has_new = any(not match.before for match in matches)
    could_be_misread = has_new or scraped.coverage.reach == "whole"
    suspects: dict[int, tuple[Remembered, Item]] = {}  # each with what this run saw of it
    for match in matches:
        for position in match.before:
            former, now = formers[position], items[match.after[0]] if match.after else {}
            is_missed = not now and former.state.is_in_sight and could_be_misread
            differs = now and comparison.differences(former.item, now)
            if former.remembered and (is_missed or differs):
                suspects[position] = former.remembered, now
    identifying = edit.identifying(edit.kept_fields(memory.in_sight, items))
    found = reread([stored for stored, _ in suspects.values()], pages, identifying)
    result, reads_alike = dict(enumerate(formers)), cache(edit.reads_alike)
    for (position, (stored, now)), then in zip(suspects.items(), found, strict=True):
        if then.is_passed_over and not now and not edit.rereads:
            del result[position]
            continue
        values = {n: v for n, v in (then.item or {}).items() if reads_alike(n)}
        if stored.origin and MASK in stored.origin.pages[0].url:
            # Its links would be resolved against an address that has lost its secret.
            values = {name: value for name, value in values.items() if not is_link(value)}
        former = formers[position]
        details = _details_again(recipe, stored, former.item | values, now, pages)
        values |= details
        unknown = (*former.unknown, *(name for name in unsure if now and name not in details))
        usable = {
            name: value
            for name, value in values.items()
            if name not in (*stored.outdated, *former.unknown)
            if comparable(former.item.get(name)) != comparable(now.get(name))
            if has_value(values, name) or not has_value(now, name)
        }
        result[position] = Former(former.item | usable, stored, unknown)
    known = list(result.values())
    if has_new and not edit.rereads:
        known += _there_all_along(recipe, known, items, pages.rows(memory.snapshots))
    return known


def _details_again(
    recipe: Recipe, stored: Remembered, was: Item, now: Item, pages: OldPages
) -> Item:
    values: Item = {}
    for step, (follow, page) in enumerate(zip(recipe.follow, stored.details, strict=False)):
        names = [name for name in follow.field_types if name not in (recipe.own_field_types or ())]
        if page and now and any(comparable(was.get(n)) != comparable(now.get(n)) for n in names):
            values |= {n: v for n, v in pages.details(page, step, was).items() if n in names}
    return values


def _there_all_along(
    recipe: Recipe, formers: list[Former], items: list[Item], rows: list[Item]
) -> list[Former]:
    """The items that seem new, but that today's reader also finds on the old pages."""
    new = [items[match.after[0]] for match in matched(recipe, formers, items) if not match.before]
    overlooked = [rows[m.after[0]] for m in matched(recipe, formers, rows) if not m.before]
    return [
        Former(new[match.after[0]] | overlooked[match.before[0]], None)
        for match in Comparison(recipe).matches(overlooked, new)
        if match.before and match.after
    ]


def _are_others(recipe: Recipe, formers: Sequence[Former], items: list[Item]) -> bool:
    """Another header or step may lead to another listing altogether."""
    shared = (match.before and match.after for match in matched(recipe, formers, items))
    return bool(formers and items) and not any(shared)


def _taken_back(recipe: Recipe, formers: Sequence[Former], items: list[Item]) -> list[Former]:
    """What a repair read stands, once it is undone, only if the page still says so."""
    result = list(formers)
    for match in matched(recipe, formers, items):
        for position in match.before if match.after else ():
            former, now = formers[position], items[match.after[0]]
            if (stored := former.remembered) and stored.unrepaired:
                moved = Comparison(recipe).differences(stored.item, now)
                back = {n: v for n, v in stored.unrepaired[0].items() if n in moved and n in now}
                unknown = tuple(name for name in former.unknown if name not in back)
                result[position] = Former(former.item | back, stored, unknown)
    return result


def _still_reached(recipe: Recipe, formers: Sequence[Former], items: list[Item]) -> list[Former]:
    """With fewer pages, the items that are no longer reached were not removed from the site."""
    seen = (p for match in matched(recipe, formers, items) if match.after for p in match.before)
    return list(formers[: max(seen, default=-1) + 1])
