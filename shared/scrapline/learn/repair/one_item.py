"""Repairing a scrap of one item: each field is looked for on the whole page."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from scrapline.domain.items import comparable, show
from scrapline.domain.spec.repairs import Repair
from scrapline.extract.product import Product, find_product
from scrapline.learn.data_labels import by_name
from scrapline.learn.discover.columns import Column
from scrapline.learn.discover.evidence import weighed
from scrapline.learn.discover.groups import groups_of
from scrapline.learn.discover.html_columns import columns_of_page
from scrapline.learn.discover.records import values_in_data
from scrapline.learn.discover.row_prices import is_set_aside, likelihood
from scrapline.learn.inducer import selector_for_all, selector_for_one
from scrapline.learn.repair.case import Case, matches
from scrapline.learn.repair.moves import renamed_source
from scrapline.learn.repair.places import move_of
from scrapline.learn.repair.profiles import Fit, Profile, essential, words_around
from scrapline.learn.repair.strangers import Strangers, is_one_of_several
from scrapline.learn.repair.witnesses import HEADING, gist
from scrapline.page.outline import Element
from scrapline.page.words import word_set

_LEAST_ROLE = 0.55  # of a place that holds another value than before
_DISTINCTIVE = 12  # characters, of a text that will not be on a page by chance
_LEAST_KEPT, _NAMED = 0.3, 0.2
_OUTRANKED, _AS_GOOD = 0.2, 0.04


@dataclass(frozen=True, slots=True, kw_only=True)
class _Found:
    sources: list[str]  # none to leave the field alone
    is_sure: bool
    is_on_a_card: bool = False  # the old page's very subject is now one of a list


def repair_item(case: Case) -> Repair:
    profiles = [Profile(case, name, field) for name, field in case.recipe.selected.items()]
    if not profiles:
        return Repair(verdict="none", reason="It has no selectors to repair.")
    longest = max(len(show(value)) for value in case.past.items[0].values())
    columns = columns_of_page(case.outline, 2 * longest + 100) if case.outline else []
    columns += values_in_data(case.document)
    fields, doubted = dict(case.keys["fields"]), []
    search = _Search(case, columns)
    for profile in (profile for profile in profiles if profile.values):
        case.deadline.remaining()
        if profile.is_the_price and search.has_lost_its_price(profile):
            if profile.field.optional:
                continue
            return Repair(verdict="none", reason="The page says that it is sold out.")
        found = search.of(profile)
        if found and found.is_on_a_card:
            return Repair(
                verdict="none", reason="Its values are on a card, so this is another page."
            )
        if found is None and not profile.field.optional:
            return Repair(
                verdict="none", reason=f"Nothing on the page looks like its {profile.name}."
            )
        if found and found.sources:
            fields[profile.name] = profile.respelled(fields[profile.name], found.sources)
        if not (found and found.is_sure):
            doubted.append(profile.name)
    if not (items := case.items_by({"fields": fields})):
        return Repair(verdict="none", reason="No selectors were found that read the page.")
    old = case.past.items[0]
    moved = [name for name in fields if comparable(items[0][name]) != comparable(old.get(name))]
    if moved or doubted:
        cause = f"{moved[0]} has another value" if moved else f"{doubted[0]} may be there by chance"
        return case.repair(
            "proposed", f"These look like its fields, but {cause}.", {"fields": fields}, items
        )
    return case.repair(
        "sure", "Every value is there again, in the same role.", {"fields": fields}, items
    )


class _Search:
    def __init__(self, case: Case, columns: list[Column]) -> None:
        self._case, self._columns = case, columns
        self._taken: dict[int, list[Any]] = {}  # cells that fields have, with their old values
        old, new = (word_set(" ".join(side.get(HEADING, ()))) for side in case.statements)
        self._has_another_subject = len(old & new) < min(len(old), len(new)) / 2

    @cached_property
    def _product(self) -> Product | None:
        """As `product: true` would find it."""
        outline = self._case.outline
        return find_product(outline.page, self._case.recipe.locale) if outline else None

    def has_lost_its_price(self, profile: Profile) -> bool:
        """Whether it is sold out, so that any other amount is something else's."""
        if not self._product or self._product.item["in_stock"] is not False:
            return False
        fits = filter(None, map(profile.fit, self._columns))
        return not (_own_matches(self._case, profile) or any(fit.kept for fit in fits))

    def of(self, profile: Profile) -> _Found | None:
        case, field, then = self._case, profile.field, self._case.past.document
        if then and (source := renamed_source(field, then, case.document)):
            return _Found(sources=[source], is_sure=True)
        outlines = case.old_outline, case.outline
        move = move_of(field, outlines[0], outlines[1]) if outlines[0] and outlines[1] else None
        if move and move.to and (css := selector_for_one(move.to.outline, move.to)):
            return _Found(sources=[css + profile.attribute_suffix], is_sure=True)
        old = profile.old_cells[0][0].element if profile.old_cells else None
        own = set() if move else _own_matches(case, profile)
        fits = [fit for fit in self._fits(profile, old, own) if fit.kept or not move]
        found = self._choice(profile, old, own, fits)
        return replace(found, is_sure=False) if found and move else found

    def _fits(self, profile: Profile, old: Element | None, own: set[str]) -> list[Fit]:
        """The places that have its old value, or its role. To have its shape is not enough."""
        around, strangers = (words_around(old), Strangers(old)) if old else (set[str](), None)
        price = self._product.prices.element if profile.is_the_price and self._product else None
        is_distinctive, fits = _is_distinctive(profile, old), []
        for fit in filter(None, map(profile.fit, self._columns)):
            is_taken = self._taken.get(id(fit.column.cells[0]), profile.values) != profile.values
            if is_taken or (profile.is_the_price and is_set_aside(fit.column)):
                continue
            element = next(iter(fit.column.elements), None)
            is_the_price = element is not None and element is price
            has_its_label = bool(strangers and element and strangers.has_its_label(element))
            role = fit.role + _standing(profile, fit, old, around)
            fit = replace(
                fit,
                role=role + 0.35 * is_the_price + 0.2 * has_its_label,
                # On a page about something else, the same small figure is there by chance.
                kept=fit.kept * (is_distinctive or not self._has_another_subject),
            )
            is_the_subject = element and element.tag == "h1" and (old is None or old.tag == "h1")
            has_its_role = (
                fit.named >= _NAMED
                or has_its_label
                or is_the_price
                or (fit.told and is_distinctive)
                or (is_the_subject and profile.kind == "text")
            )
            is_back = fit.kept or _holds_the_value(profile, fit) or _is_in(fit, own)
            if is_back or (has_its_role and not (strangers and strangers.include(profile, fit))):
                fits.append(fit)
        return _shown_first(self._case, fits, own)

    def _choice(
        self, profile: Profile, old: Element | None, own: set[str], fits: list[Fit]
    ) -> _Found | None:
        value, is_distinctive = profile.values[0], _is_distinctive(profile, old)

        def score(fit: Fit) -> float:
            is_exact = fit.kept and comparable(profile.read(fit.column, 0)) == comparable(value)
            kept = (
                fit.kept
                or 0.8 * _holds_the_value(profile, fit) * len(show(value)) / fit.column.length
            )
            stays = _is_in(fit, own) * (0.2 + 0.3 * is_exact)
            return fit.role + (0.8 if is_distinctive else 0.3) * kept + 0.05 * is_exact + stays

        least_kept = _LEAST_KEPT if is_distinctive else 0.45
        likely = [f for f in fits if f.role >= (least_kept if f.kept else _LEAST_ROLE)]
        likely.sort(key=score, reverse=True)
        if (best := next((fit for fit in likely[:5] if fit.column.source), None)) is None:
            return None
        self._taken[id(best.column.cells[0])] = profile.values
        own_fit = next((fit for fit in fits if _is_in(fit, own)), None)
        if (
            own_fit
            and not own_fit.kept
            and best.yields_to(own_fit)
            and show(value) not in own_fit.column.texts[0]
        ):
            return _Found(sources=[], is_sure=False)
        is_outranked = any(
            not fit.kept and fit.role > best.role + _OUTRANKED * (1 + is_distinctive)
            for fit in fits
        )
        # Another product may have the same price, and an older story the same title.
        is_on_a_card = any(map(is_one_of_several, best.column.elements))
        is_outranked |= is_on_a_card and not (old and is_one_of_several(old))
        is_sure = (
            bool(best.kept)
            and not is_outranked
            and (is_distinctive or best.named > 0.1 or _is_in(best, own) or profile.is_the_price)
        )
        if _is_in(best, own):
            return _Found(sources=[], is_sure=is_sure)
        rivals = (fit for fit in likely if score(fit) > score(best) - _AS_GOOD)
        if not best.kept and any(_says_otherwise(profile, fit, best) for fit in rivals):
            return None
        heading = self._case.outline and self._case.outline.heading
        was_the_subject = best.kept and old and old.tag == "h1"
        if was_the_subject and heading and is_on_a_card and show(value) not in heading.text:
            return _Found(sources=[], is_sure=False, is_on_a_card=True)
        source = _of_all(self._case, profile, best) if profile.field.all else best.column.source
        if not source:
            return None
        return _Found(sources=[by_name(self._case.document, source)], is_sure=is_sure)


def _shown_first(case: Case, fits: list[Fit], own: set[str]) -> list[Fit]:
    """Without the data in scripts that is shown too, or that its path does not single out."""
    shown = {fit.column.texts[0] for fit in fits if fit.column.elements and fit.role > _LEAST_ROLE}

    def is_needed(fit: Fit) -> bool:
        first = matches(case.document.root, fit.column.source or "")[:1]
        return [node.text() for node in first] == fit.column.texts and first[0].text() not in shown

    return [
        fit
        for fit in fits
        if fit.column.elements
        or not case.outline
        or _is_in(fit, own)
        or (fit.role > _LEAST_KEPT and is_needed(fit))
    ]


def _is_distinctive(profile: Profile, old: Element | None) -> bool:
    """A short value, such as 4, is on many a page by chance."""
    value = profile.values[0]
    is_long = isinstance(value, str) and len(value) >= _DISTINCTIVE
    return is_long or (old is not None and old.tag == "h1")


def _holds_the_value(profile: Profile, fit: Fit) -> bool:
    value = profile.values[0]
    return isinstance(value, str) and len(value) > 3 and value in fit.column.texts[0]


def _says_otherwise(profile: Profile, one: Fit, other: Fit) -> bool:
    """Not merely the same in more words, or the box around it."""
    if any(a.holds(b) or b.holds(a) for a in one.column.elements for b in other.column.elements):
        return False
    values = [profile.read(fit.column, 0) for fit in (one, other)]
    shorter, longer = sorted((str(essential(value)) for value in values), key=len)
    is_a_part = profile.kind == "text" and shorter in longer
    return gist(values[0]) != gist(values[1]) and not is_a_part


def _standing(profile: Profile, fit: Fit, old: Element | None, around: set[str]) -> float:
    """What its place on the page says."""
    cell = fit.column.cells[0]
    assert cell
    if (element := cell.element) is None:
        return -0.1 if old else 0  # what a visitor sees comes first
    was_aside = bool(old and (old.is_furniture or old.is_beside))
    shared = len(words_around(element) & around) if fit.kept or fit.named else 0
    prominence = likelihood(cell, fit.column.hint) - 3 if profile.is_the_price else 0
    return weighed(
        (
            (0.15, min(shared / 3, 1)),
            (
                0.15,
                element.tag == "h1" and (old is None or old.tag == "h1") and profile.kind == "text",
            ),
            (-0.3, (element.is_furniture or element.is_beside) and not was_aside),
            (-0.2, element.is_hidden),
            (-0.5, is_one_of_several(element) and not (old and is_one_of_several(old))),
            (0.15, min(max(prominence, 0), 0.5)),
        )
    )


def _own_matches(case: Case, profile: Profile) -> set[str]:
    """What the user's selectors still pick: an element, or the text of anything else."""
    nodes = [
        node for source in profile.field.sources for node in matches(case.document.root, source)[:5]
    ]
    shown = [node for node in nodes if node.is_shown(price=True) and node.text()] or nodes
    return {str(node.identity or node.text()) for node in shown[:1]}


def _is_in(fit: Fit, own: set[str]) -> bool:
    cell = fit.column.cells[0]
    return cell is not None and str(cell.node.identity or cell.text) in own


def _of_all(case: Case, profile: Profile, first: Fit) -> str | None:
    """For a field with `all`: the run of elements that its first value starts."""
    outline, column = case.outline, first.column
    if outline is None or not column.elements:
        return None
    old, element = case.past.items[0][profile.name], column.elements[0]
    known = set(map(essential, old))
    groups = [group for group in groups_of(outline) if element in group.rows]

    def fit(rows: tuple[Element, ...]) -> tuple[int, int]:
        return sum(essential(row.text) in known for row in rows), -abs(len(rows) - len(old))

    rows = max((group.rows for group in groups), key=fit, default=(element,))
    css = selector_for_all(outline, rows)
    return f"{css} @{column.attribute}" if css and column.attribute else css
