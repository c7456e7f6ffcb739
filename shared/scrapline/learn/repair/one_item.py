"""Repairing a scrap of one item: each field is looked for on the whole page."""

from dataclasses import dataclass, replace

from scrapline.domain.items import comparable, show
from scrapline.domain.spec.repairs import Repair
from scrapline.extract.product import find_product
from scrapline.learn.discover.columns import Column
from scrapline.learn.discover.evidence import weighed
from scrapline.learn.discover.groups import groups_of
from scrapline.learn.discover.html_columns import columns_of_page
from scrapline.learn.discover.records import values_in_data
from scrapline.learn.discover.row_prices import is_set_aside, likelihood
from scrapline.learn.inducer import selector_for_all
from scrapline.learn.repair.case import Case, matches
from scrapline.learn.repair.profiles import Fit, Profile, essential, words_around
from scrapline.page.outline import HEADINGS, Element

_LEAST_ROLE = 0.55  # of a place that holds another value than before
_DISTINCTIVE = 12  # characters, of a text that will not be on a page by chance
_OUTRANKED = 0.2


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
    for profile in (profile for profile in profiles if profile.values):
        case.deadline.remaining()
        found = _search(case, profile, columns)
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


def _search(case: Case, profile: Profile, columns: list[Column]) -> _Found | None:
    old = profile.old_cells[0][0].element if profile.old_cells else None
    around = words_around(old) if old else set()
    own = _own_matches(case, profile)
    price = _main_price(case) if profile.is_the_price else None
    fits = [
        replace(
            fit,
            role=fit.role
            + _standing(profile, fit, old, around)
            + 0.35 * (price in fit.column.elements),
        )
        for fit in filter(None, map(profile.fit, columns))
        if not (profile.is_the_price and is_set_aside(fit.column))
    ]
    # A short value, such as 4, is on many a page by chance.
    value = profile.values[0]
    is_distinctive = isinstance(value, str) and len(value) >= _DISTINCTIVE
    is_distinctive |= old is not None and old.tag == "h1"
    weight = 0.8 if is_distinctive else 0.3

    def score(fit: Fit) -> float:
        is_exact = comparable(profile.read(fit.column, 0)) == comparable(value)
        text = fit.column.texts[0]
        is_inside = isinstance(value, str) and len(value) > 3 and value in text
        kept = fit.kept or 0.8 * is_inside * len(show(value)) / len(text)
        return (
            fit.role + weight * kept + 0.05 * is_exact + _is_in(fit, own) * (0.2 + 0.3 * is_exact)
        )

    likely = (
        f
        for f in fits
        if f.role >= (_LEAST_ROLE if not f.kept else 0.3 if is_distinctive else 0.45)
    )
    best = next((f for f in sorted(likely, key=score, reverse=True)[:5] if f.column.source), None)
    if best is None:
        return None
    is_outranked = any(
        not fit.kept and fit.role > best.role + _OUTRANKED * (1 + is_distinctive) for fit in fits
    )
    own_fit = next((fit for fit in fits if _is_in(fit, own)), None)
    if (
        own_fit
        and not own_fit.kept
        and best.yields_to(own_fit)
        and show(value) not in own_fit.column.texts[0]
    ):
        return _Found(sources=[], is_sure=False)
    # Another product may have the same price, and an older story the same title.
    is_outranked |= any(map(_is_one_of_several, best.column.elements)) and not (
        old and _is_one_of_several(old)
    )
    is_sure = (
        bool(best.kept)
        and not is_outranked
        and (is_distinctive or best.named > 0.1 or _is_in(best, own) or profile.is_the_price)
    )
    if _is_in(best, own):
        return _Found(sources=[], is_sure=is_sure)
    heading, now = case.outline and case.outline.heading, best.column.elements[:1]
    was_the_subject = best.kept and (old.tag == "h1" if old else False)
    if (
        was_the_subject
        and heading
        and now
        and show(value) not in heading.text
        and _is_one_of_several(now[0])
    ):
        return _Found(sources=[], is_sure=False, is_on_a_card=True)
    source = _of_all(case, profile, best) if profile.field.all else best.column.source
    return _Found(sources=[source], is_sure=is_sure) if source else None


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
            (-0.5, _is_one_of_several(element) and not (old and _is_one_of_several(old))),
            (0.15, min(max(prominence, 0), 0.5)),
        )
    )


def _is_one_of_several(element: Element) -> bool:
    """In a small box with a title or a picture, among others like it: a card of something else."""
    for outer in [element, *element.ancestors()][:5]:
        if outer.size > 400 or outer.parent is None or outer.tag == "h1":
            return False
        has_a_title = any(child.tag in HEADINGS for child in outer.children)
        is_a_card = has_a_title or (outer.images and outer.links and len(outer.shape) > 2)
        alike = (
            e for e in outer.parent.children[:20] if (e.tag, e.shape) == (outer.tag, outer.shape)
        )
        if is_a_card and sum(1 for _ in alike) > 1:
            return True
    return False


def _main_price(case: Case) -> Element | None:
    """As `product: true` would find it."""
    if (outline := case.outline) is None:
        return None
    return find_product(outline.page, case.recipe.locale).prices.element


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
