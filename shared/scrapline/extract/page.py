"""One document's items: a text, a listing, a product, or a single set of fields."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from scrapline.domain import limits
from scrapline.domain.changes.health import has_value
from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.domain.items import Item
from scrapline.domain.spec.recipe import REST, Recipe
from scrapline.extract.fields import FieldReader
from scrapline.extract.no_price import is_sold_out
from scrapline.extract.rest import Rest
from scrapline.extract.text import selected_by, watched_text
from scrapline.page.documents.document import Document, Node, no_match
from scrapline.page.documents.html import HtmlDocument, HtmlNode
from scrapline.page.documents.selectors import parse_selector
from scrapline.page.documents.table import TableRow, is_a_total
from scrapline.page.strays import note_on

_ONE_ODD_ROW_IN = 3


@dataclass(frozen=True, slots=True)
class Page:
    document: Document
    items: list[Item]
    warnings: dict[str, str] = field(default_factory=dict)  # at most one for a field
    variant: str | None = None  # which variant of a product it gave
    unreadable: tuple[str, ...] = ()  # optional fields that matched, and could be read in no item
    garbled: frozenset[str] = frozenset()  # the same, of a page with a single item
    find_rest: Callable[[], str] | None = None

    @property
    def rest(self) -> str | None:
        """Of a listing with `rest`: the content outside its rows. Only a first page is asked."""
        return self.find_rest() if self.find_rest else None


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
    rest = Rest(recipe, recipe.rest, document) if recipe.rest else None
    if recipe.items:
        return _listing(recipe, recipe.items, document, reader, rest, deadline)
    taken: list[Node] = []
    if watch := recipe.text_watch:
        page = Page(document, [{"text": watched_text(document, watch)}])
        taken = selected_by(watch, document) if rest else []
    elif recipe.product:
        page = _product(recipe, document, reader, variant)
    else:
        page = Page(document, [reader.item(document.root)], reader.warnings)
        may_be_empty |= reader.is_unavailable
        if not (may_be_empty or any(has_value(page.items[0], name) for name in recipe.selected)):
            fields = list(recipe.selected.values())
            if not (all(one.type == "money" for one in fields) and is_sold_out(document)):
                first = parse_selector(fields[0].sources[0])
                raise no_match("Every field is empty", document.root, first)
    if rest and recipe.has_rest_field:
        page.items[0][REST] = rest.of_page(taken, reader.sources)
    garbled = (name for name in reader.garbled if not has_value(page.items[0], name))
    return replace(page, garbled=frozenset(garbled))


def _listing(
    recipe: Recipe,
    selector: str,
    document: Document,
    reader: FieldReader,
    rest: Rest | None,
    deadline: Deadline,
) -> Page:
    scopes = document.root.select(parse_selector(selector))
    if len(scopes) == 1:
        scopes = scopes[0].members()
    if len(scopes) > limits.ITEMS:
        raise limits.too_many_items()
    if rest and len(own := rest.own_rows(scopes)) < len(scopes):
        reader.warnings[REST], scopes = note_on(len(scopes) - len(own)), own
    reader.note_date_orders(scopes)
    items: list[Item] = []
    rows, sources = [], []
    # With `rest`, a few rows that lack a field are watched as part of the page, and fail nothing.
    spare = len(scopes) // _ONE_ODD_ROW_IN if rest else 0
    for number, scope in enumerate(scopes, 1):
        deadline.remaining()
        try:
            where = f" in item {number} of {len(scopes)}"
            item = reader.item(scope, where) if recipe.fields else scope.as_item()
        except ScrapeError as error:
            if _is_a_total(scope) if items else _is_a_header(scope):
                continue
            if error.code != ErrorCode.NO_MATCH or scope.is_data or (spare := spare - 1) < 0:
                raise
            continue
        # A total that has every field is an item like any other.
        if items and "" in item.values() and _is_a_total(scope):
            continue
        if rest and not items and len(scopes) > 1 and _is_a_header(scope):
            continue
        items.append(item)
        reader.count(None if recipe.fields else item.get("text"))
        rows.append(scope)
        sources.append(reader.sources)
    if rest and recipe.has_rest_field:
        for item, text in zip(items, rest.of_rows(rows, items, sources), strict=True):
            reader.count(text)
            item[REST] = text
    garbled = (name for name in reader.garbled if not any(has_value(i, name) for i in items))
    return Page(
        document,
        items,
        reader.warnings,
        unreadable=tuple(sorted(garbled)),
        find_rest=partial(rest.of_page, rows) if rest else None,
    )


def _is_a_header(row: Node) -> bool:
    """Of a table, which `items: table tr` takes along with its rows."""
    if not (isinstance(row, HtmlNode) and row.element.tag == "tr"):
        return False
    return row.element.css_first("td") is None


def _is_a_total(row: Node) -> bool:
    if not row.is_data:
        return is_a_total([row.text()])
    return isinstance(cells := row.value(), TableRow) and is_a_total(cells.values())


def _product(recipe: Recipe, document: Document, reader: FieldReader, variant: str | None) -> Page:
    from scrapline.extract.product import find_product

    product = find_product(HtmlDocument.of(document), recipe.locale, variant)
    if product.item["in_stock"] is False and (price := recipe.fields.get("price")):
        # What is sold out often shows no price, wherever the user said that it stands.
        fields = {**recipe.fields, "price": replace(price, optional=True)}
        reader = FieldReader(fields, document, recipe.locale)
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
