"""A page's items, by the spec's selectors. No I/O."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from selectolax.lexbor import LexborNode

from scrapline.domain import limits
from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ErrorCode, ScrapeError, quoted
from scrapline.domain.items import Item, as_number
from scrapline.domain.spec.spec import Field, Spec
from scrapline.scraping.documents.nearest import no_match
from scrapline.scraping.documents.page import Data, Page
from scrapline.scraping.documents.selectors import Selector, parse_selector
from scrapline.scraping.documents.structured import follow, things
from scrapline.scraping.documents.visible import fold, is_hidden, is_struck_out, lineage
from scrapline.scraping.extraction.text import watched_text
from scrapline.scraping.values.convert import as_text, convert
from scrapline.scraping.values.numbers import AmbiguousError, UnreadableError, read_prices

_ANCESTORS_CHECKED = 12


@dataclass(frozen=True, slots=True)
class Reading:
    page: Page
    items: list[Item]
    warnings: dict[str, str] = field(default_factory=dict)  # at most one for a field


def extract(spec: Spec, page: Page, deadline: Deadline) -> Reading:
    """A listing with no items is not an error here: that depends on which page it is."""
    reader = _Reader(spec, page, deadline)
    if text := spec.text:
        items = [{"text": watched_text(page, text)}]
    elif spec.items:
        items = reader.listing(parse_selector(spec.items))
    else:
        items = [reader.single()]
    return Reading(page, items, reader.warnings)


def too_many_items() -> ScrapeError:
    return limits.too_large(
        f"The result is over the limit of {limits.ITEMS:,} items",
        "Narrow `items` or lower `pages.max`",
    )


def too_much_text() -> ScrapeError:
    return limits.too_large(
        f"The result is over the limit of {limits.RESULT_BYTES // limits.MB} MB",
        "Extract fewer or shorter fields",
    )


def _is_seen(match: Any, *, price: bool) -> bool:
    nodes = islice(lineage(match), _ANCESTORS_CHECKED) if isinstance(match, LexborNode) else ()
    return not any(is_hidden(node) or (price and is_struck_out(node)) for node in nodes)


class _Reader:
    def __init__(self, spec: Spec, page: Page, deadline: Deadline) -> None:
        self._spec, self._page, self._deadline = spec, page, deadline
        self._fields = [(f, [parse_selector(source) for source in f.sources]) for f in spec.fields]
        self._size = 0
        self.warnings: dict[str, str] = {}

    def listing(self, selector: Selector) -> list[Item]:
        scopes = self._page.select(selector)
        # `$.items` is taken to mean `$.items[*]`.
        if len(scopes) == 1 and isinstance(scopes[0], Data) and isinstance(scopes[0].value, list):
            scopes = [Data(member) for member in scopes[0].value]
        if len(scopes) > limits.ITEMS:
            raise too_many_items()
        items = []
        for number, scope in enumerate(scopes, 1):
            self._deadline.remaining()
            where = f" in item {number} of {len(scopes)}"
            items.append(self._item(scope, where) if self._fields else self._whole(scope))
        return items

    def single(self) -> Item:
        item = self._item(None, "")
        if self._spec.product:
            from scrapline.scraping.extraction.product import find_product

            item = find_product(self._page, self._spec.keys.get("locale")) | item
            if item["price"] is None and item["in_stock"] is not False:
                raise ScrapeError(
                    ErrorCode.NO_MATCH,
                    "No price or sold-out notice was found. Add "
                    "`fields: {price: {from: SELECTOR, type: money}}` to say where the price is.",
                )
        elif all(value in (None, []) for value in item.values()):
            raise no_match("Every field is empty", self._page, self._fields[0][1][0])
        return item

    def _whole(self, scope: Any) -> Item:
        if isinstance(scope, Data):
            return scope.value if isinstance(scope.value, dict) else {"value": scope.value}
        return {"text": self._counted(self._page.text_of(scope))}

    def _item(self, scope: Any, where: str) -> Item:
        return {f.name: self._field(f, selectors, scope, where) for f, selectors in self._fields}

    def _field(self, spec: Field, selectors: list[Selector], scope: Any, where: str) -> Any:
        problem, blank = None, False
        for selector, matches in self._matches(spec, selectors, scope):
            values = []
            for match in matches:
                try:
                    value = self._value(spec, selector, match, scope)
                except UnreadableError as error:
                    problem = ScrapeError(
                        ErrorCode.BAD_VALUE, f"Field {spec.name!r}{where}: {error}."
                    )
                    if isinstance(error, AmbiguousError) or (spec.all and not spec.optional):
                        raise problem from None
                    # Going on to the next match could take another product's price.
                    if not spec.all:
                        break
                    continue
                if value == "" and not spec.all:  # from JSON; a later selector may do better
                    blank = True
                elif value is not None:
                    if not spec.all:
                        return value
                    values.append(value)
            if values:
                return values
        return "" if blank else self._missing(spec, selectors[0], scope, where, problem)

    def _matches(
        self, spec: Field, selectors: list[Selector], scope: Any
    ) -> Iterator[tuple[Selector, list[Any]]]:
        """Hidden elements and struck-out prices count only if no selector finds anything else."""
        unseen, any_seen = [], False
        for selector in selectors:
            seen = matches = self._page.select(selector, scope)
            if not spec.all and len(matches) * len(selectors) > 1:
                seen = [match for match in matches if _is_seen(match, price=spec.type == "money")]
            if seen:
                any_seen = True
                yield selector, seen
            else:
                unseen.append((selector, matches))
        if not any_seen:
            yield from unseen

    def _missing(
        self, spec: Field, selector: Selector, scope: Any, where: str, problem: ScrapeError | None
    ) -> Any:
        if spec.optional:
            if problem:
                self.warnings.setdefault(spec.name, f"{problem} It was left empty.")
            return None
        if problem:
            raise problem
        if spec.regex and self._page.select(selector, scope):
            raise ScrapeError(
                ErrorCode.NO_MATCH, f"Field {spec.name!r}{where}: its regex matched nothing."
            )
        missing = no_match(f"Field {spec.name!r}{where}", self._page, selector, scope)
        # Outside a listing, this more often means the wrong page, as after a failed login.
        if not where:
            raise missing
        raise missing.reworded(f"{missing} If some items lack it, add `optional: true`.")

    def _value(self, spec: Field, selector: Selector, match: Any, scope: Any) -> Any:
        kind = spec.type or selector.default_type
        machine = isinstance(match, Data)
        if machine:
            value = fold(match.value) if kind and isinstance(match.value, str) else match.value
        else:
            value = self._page.text_of(match, price=kind == "money")
            if kind == "bool" and selector.attribute and value in ("", selector.attribute):
                return True  # an attribute such as `checked` says yes by being there
            # Microdata and meta tags are written for machines, as JSON is.
            machine = selector.attribute == "content" or getattr(match, "tag", None) == "meta"
        if spec.regex and value is not None:
            from scrapline.domain import patterns

            value = patterns.search(spec.regex, as_text(value))
        if value is None or (value == "" and kind):
            return None
        self._counted(value)
        if kind is None:
            return value
        locale = spec.locale or self._spec.keys.get("locale")
        try:
            typed = convert(value, kind, self._page, locale, machine=machine)
        except UnreadableError as error:
            raise type(error)(f"{quoted(as_text(value), 200)} {error}") from None
        if kind == "money":
            self._check_money(spec, selector, typed, as_text(value), scope)
        return typed

    def _check_money(
        self, spec: Field, selector: Selector, price: Item, text: str, scope: Any
    ) -> None:
        if selector.kind == "ld" and price["currency"] is None and scope is None:
            kind, *path = selector.query.split(".")
            beside = follow(list(things(self._page.json_ld, kind)), [*path[:-1], "priceCurrency"])
            price["currency"] = next((code for code in beside if isinstance(code, str)), None)
        if len(text) > 8 and len({as_number(p) for p in read_prices(text, None)}) > 1:
            self.warnings.setdefault(
                spec.name,
                f"Field {spec.name!r}: {quoted(text, 200)} holds several prices, and the first "
                "was taken. Narrow its selector, or add a `regex`.",
            )

    def _counted(self, value: Any) -> Any:
        """Nested items repeat their text, so a result can be far larger than its page."""
        self._size += len(value) if isinstance(value, str) else 0
        if self._size > limits.RESULT_BYTES:
            raise too_much_text()
        return value
