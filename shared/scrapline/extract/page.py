"""One document's items: a text, a listing, a product, or a single set of fields."""

from dataclasses import dataclass, field

from scrapline.domain import limits
from scrapline.domain.changes.health import has_value
from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.domain.items import Item
from scrapline.domain.spec.recipe import Recipe
from scrapline.extract.fields import FieldReader
from scrapline.extract.text import watched_text
from scrapline.page.documents.document import Document, no_match
from scrapline.page.documents.html import HtmlDocument
from scrapline.page.documents.selectors import parse_selector


@dataclass(frozen=True, slots=True)
class Page:
    document: Document
    items: list[Item]
    warnings: dict[str, str] = field(default_factory=dict)  # at most one for a field
    variant: str | None = None  # which variant of a product it gave


def extract(
    recipe: Recipe,
    document: Document,
    deadline: Deadline,
    *,
    may_be_empty: bool = False,
    variant: str | None = None,  # as an earlier run's page gave it
) -> Page:
    """A listing with no items is not an error here: that depends on which page it is."""
    reader = FieldReader(recipe.fields, document, recipe.locale)
    if watch := recipe.text_watch:
        items = [{"text": watched_text(document, watch)}]
    elif recipe.items:
        items = _listing(recipe, recipe.items, document, reader, deadline)
    elif recipe.product:
        return _product(recipe, document, reader, variant)
    else:
        items = [reader.item(document.root)]
        if not (may_be_empty or any(has_value(items[0], name) for name in recipe.selected)):
            first = parse_selector(next(iter(recipe.selected.values())).sources[0])
            raise no_match("Every field is empty", document.root, first)
    return Page(document, items, reader.warnings)


def _listing(
    recipe: Recipe, selector: str, document: Document, reader: FieldReader, deadline: Deadline
) -> list[Item]:
    scopes = document.root.select(parse_selector(selector))
    if len(scopes) == 1:
        scopes = scopes[0].members()
    if len(scopes) > limits.ITEMS:
        raise limits.too_many_items()
    items = []
    for number, scope in enumerate(scopes, 1):
        deadline.remaining()
        if recipe.fields:
            items.append(reader.item(scope, f" in item {number} of {len(scopes)}"))
        else:
            items.append(scope.as_item())
            reader.count(items[-1].get("text"))
    return items


def _product(recipe: Recipe, document: Document, reader: FieldReader, variant: str | None) -> Page:
    from scrapline.extract.product import find_product

    product = find_product(HtmlDocument.of(document), recipe.locale, variant)
    item = product.item | reader.item(document.root)
    if item["price"] is None and item["in_stock"] is not False:
        raise ScrapeError(
            ErrorCode.NO_MATCH,
            "No price or sold-out notice was found. Add "
            "`fields: {price: {from: SELECTOR, type: money}}` to say where the price is.",
        )
    if product.warning and "price" not in recipe.fields:
        reader.warnings["price"] = product.warning
    return Page(document, [item], reader.warnings, product.choice.followed)
