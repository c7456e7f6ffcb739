"""Reading the fields of one item, each from the first of its selectors that gives a value."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from scrapline.domain import limits, patterns
from scrapline.domain.errors import ErrorCode, ScrapeError, quoted
from scrapline.domain.items import Item, as_text
from scrapline.domain.spec.recipe import Field
from scrapline.domain.spec.selectors import default_type
from scrapline.extract.left_over import beside_a_date, beside_an_amount, says_more_than_stock
from scrapline.extract.no_price import stands_for_no_price
from scrapline.page.cards import stock_of
from scrapline.page.documents.document import Document, Node, no_match
from scrapline.page.documents.html import HtmlNode
from scrapline.page.documents.queries import Selector
from scrapline.page.documents.selectors import parse_selector
from scrapline.page.prices.field import (
    date_value,
    names_former_price,
    number_value,
    price_in_force,
    price_value,
)
from scrapline.page.values.convert import convert
from scrapline.page.values.currencies import sharers_of_sign
from scrapline.page.values.numbers import AmbiguousError, UnreadableError

_READERS = {"money": price_value, "number": number_value, "int": number_value, "date": date_value}


@dataclass(frozen=True, slots=True)
class Source:
    """A match that gave a field its value."""

    selector: str
    node: Node
    field: Field

    @property
    def left_over(self) -> str:
        """Its words that the value does not hold, as "Sold out" is in a price of "€5 Sold out"."""
        kind = self.field.kind
        if self.node.identity is None or (kind in ("text", "url") and not self.field.regex):
            return ""
        text = self.node.text()
        if self.field.regex:
            return text.replace(patterns.search(self.field.regex, text) or "", " ", 1)
        if kind == "bool":
            return text if len(text) > 1 and says_more_than_stock(text) else ""
        return beside_a_date(text) if kind == "date" else beside_an_amount(text)


class FieldReader:
    """For the items of one document."""

    convert = staticmethod(convert)

    def __init__(self, fields: Mapping[str, Field], document: Document, locale: str | None) -> None:
        self._fields, self._document, self._locale = fields, document, locale
        self._selectors = {
            name: [parse_selector(source) for source in field.sources]
            for name, field in fields.items()
        }
        self._size = 0
        self.sources: list[Source] = []  # of the last item
        self.garbled: set[str] = set()  # optional fields with a figure that could not be read
        self.is_unavailable = False  # an item had no price, since it cannot be bought
        self.warnings: dict[str, str] = {}  # at most one for a field

    def note_date_orders(self, scopes: Sequence[Node]) -> None:
        """For a listing, whose dates are all written one way."""
        for name, field in self._fields.items():
            if field.type == "date" and field.sources and not (field.locale or self._locale):
                from scrapline.page.values.dates import locale_of_dates

                nodes = (node for one in scopes for node in one.select(self._selectors[name][0]))
                usual = self._document.locale
                if (locale := locale_of_dates((node.text() for node in nodes), usual)) != usual:
                    self._fields = {**self._fields, name: replace(field, locale=locale)}

    def item(self, scope: Node, where: str = "") -> Item:
        """`where` says which item of a listing this is, for errors."""
        self.sources = []
        return {name: self._field(name, scope, where) for name in self._fields}

    def count(self, value: Any) -> None:
        """Nested items repeat their text, so a result can be far larger than its page."""
        self._size += len(value) if isinstance(value, str) else 0
        if self._size > limits.RESULT_BYTES:
            raise limits.too_much_text()

    def _field(self, name: str, scope: Node, where: str) -> Any:
        field, problem, blank = self._fields[name], None, False
        if not field.sources:
            return constant_of(field, self._locale)
        for selector, nodes in self._matches(name, scope):
            values = []
            wants_current = field.type == "money" and not names_former_price(selector.text)
            for node in nodes:
                if wants_current and not field.all:
                    node = price_in_force(node, nodes)
                try:
                    value = self._value(name, selector, node, scope)
                except UnreadableError as error:
                    problem = ScrapeError(ErrorCode.BAD_VALUE, f"Field {name!r}{where}: {error}.")
                    if isinstance(error, AmbiguousError) or (field.all and not field.optional):
                        raise problem from None
                    if any(map(str.isdigit, node.text())):
                        self.garbled.add(name)
                    # Going on to the next match could take another product's price.
                    if not field.all:
                        break
                    continue
                if field.type == "money" and stands_for_no_price(
                    name, value, node, scope, self._document
                ):
                    self.is_unavailable = True
                    self.sources.append(Source(selector.text, node, field))
                    if not field.all:
                        return None
                elif value == "" and not field.all:  # from JSON; a later selector may do better
                    blank = True
                elif value is not None:
                    if not _is_a_card(name, field, node, scope):
                        self.sources.append(Source(selector.text, node, field))
                    if not field.all:
                        return value
                    values.append(value)
            if values:
                return values
        if blank:
            return ""
        if not field.optional:
            raise problem or self._missing(name, scope, where)
        if problem:
            self.warnings.setdefault(name, f"{problem} It was left empty.")
        return None

    def _matches(self, name: str, scope: Node) -> Iterator[tuple[Selector, list[Node]]]:
        """Hidden elements and struck-out prices count only if no selector finds anything else."""
        field, selectors = self._fields[name], self._selectors[name]
        unseen, any_seen = [], False
        for selector in selectors:
            nodes = scope.select(selector)
            if field.optional and self._document.hides_by_style:
                nodes = [node for node in nodes if not node.is_switched_off]
            seen = nodes
            if not field.all and len(nodes) * len(selectors) > 1:
                seen = [node for node in nodes if node.is_shown(price=field.type == "money")]
            if seen:
                any_seen = True
                yield selector, seen
            else:
                unseen.append((selector, nodes))
        if not any_seen:
            yield from unseen

    def _missing(self, name: str, scope: Node, where: str) -> ScrapeError:
        selector = self._selectors[name][0]
        if self._fields[name].regex and scope.select(selector):
            problem = f"Field {name!r}{where}: its regex matched nothing."
            return ScrapeError(ErrorCode.NO_MATCH, problem)
        missing = no_match(f"Field {name!r}{where}", scope, selector)
        if any(node.is_data for node in scope.select(selector)):
            missing = missing.reworded(
                f"Field {name!r}{where}: {quoted(selector.text, 120)} is empty."
            )
        # Outside a listing, this more often means the wrong page, as after a failed login.
        if not where:
            return missing
        return missing.reworded(f"{missing} If some items lack it, add `optional: true`.")

    def _value(self, name: str, selector: Selector, node: Node, scope: Node) -> Any:
        field = self._fields[name]
        kind = field.type or default_type(selector.text)
        if isinstance(node, HtmlNode) and _is_a_card(name, field, node, scope):
            return stock_of(node.element) is not False
        value = _READERS[kind](node) if kind in _READERS else node.value()
        if node.is_data and kind and isinstance(value, str):
            value = node.text()
        attribute = selector.last.attribute
        if kind == "bool" and attribute and value in ("", attribute):
            return True  # an attribute such as `checked` says yes by being there
        if field.regex and value is not None:
            value = patterns.search(field.regex, as_text(value))
        if value is None or (value == "" and kind):
            return None
        self.count(value)
        if kind is None:
            return value
        try:
            typed = self._typed(value, kind, field, node)
        except UnreadableError as error:
            raise type(error)(f"{quoted(as_text(value), 200)} {error}") from None
        if kind == "money":
            if not (field.locale or self._locale):
                typed["currency"] = self._declared_for(as_text(value)) or typed["currency"]
            is_ld = selector.kind == "ld" and not selector.then
            if is_ld and typed["currency"] is None and scope is self._document.root:
                typed["currency"] = _currency_beside(selector, scope)
        return typed

    def _typed(self, value: Any, kind: str, field: Field, node: Node) -> Any:
        locale = field.locale or self._locale or node.locale or self._document.locale
        typed = self.convert(value, kind, locale, machine=node.is_for_machines)
        try:
            return self._document.absolute(typed) if kind == "url" else typed
        except ValueError:
            raise UnreadableError("is not a URL") from None

    def _declared_for(self, text: str) -> str | None:
        """The page's own currency, if the text has a sign that it shares with others."""
        declared = self._document.currency
        return declared if declared and declared in sharers_of_sign(text) else None


def _is_a_card(name: str, field: Field, node: Node, scope: Node) -> bool:
    """`in_stock` of a whole row goes by its classes and buttons too, and is true unless denied."""
    is_stock = name == "in_stock" and field.type == "bool" and not field.regex
    return is_stock and node.identity is not None and node.identity == scope.identity


def constant_of(field: Field, locale: str | None) -> Any:
    """Null if it is empty. The page's language has no bearing on it. Raises UnreadableError."""
    text = (field.value or "").strip()
    return convert(text, field.type or "text", field.locale or locale) if text else None


def _currency_beside(price: Selector, scope: Node) -> str | None:
    kind, *path = price.query.split(".")
    beside = parse_selector("ld:" + ".".join([kind, *path[:-1], "priceCurrency"]))
    codes = (node.value() for node in scope.select(beside))
    return next((code for code in codes if isinstance(code, str)), None)
