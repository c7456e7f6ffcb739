"""Where a listing's next page is: by a link, a number, an offset, a cursor or a header."""

import re
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import parse_qs, quote, urlsplit

from scrapline.domain.spec import bodies
from scrapline.domain.spec.recipe import Pages, Recipe
from scrapline.fetch.net.address import Target
from scrapline.fetch.redirects import target_of
from scrapline.page.documents.document import Document, no_match
from scrapline.page.documents.selectors import parse_selector

_LINK = re.compile(r"""<([^>]*)>((?:[^<"]|"[^"]*")*)""")
_RELATION = re.compile(r"""\brel\s*=\s*(?:"([^"]*)"|([^\s;,]+))""", re.I)


@dataclass(frozen=True, slots=True)
class PageAddress:
    target: Target
    param: str | None = None  # the value of `pages.param`, once it has been turned


class Onward:
    def __init__(self, recipe: Recipe, pages: Pages) -> None:
        self._recipe, self._pages = recipe, pages
        self._in_body = bodies.place_of_param(recipe)
        self.doubt: str | None = None  # why the first page may only seem to be the last

    def after(
        self, place: PageAddress, document: Document, *, is_first: bool
    ) -> PageAddress | None:
        pages, self.doubt = self._pages, None
        if pages.header:
            return self._linked(_next_in(document.headers.get("link", "")), document)
        if pages.next:
            return self._linked(self._pointer(pages.next, document), document)
        # Steps may lead far from the scrap's own address, as from a login.
        if self._recipe.steps and is_first:
            place = PageAddress(Target.parse(document.url))
        if pages.cursor:
            cursor = self._pointer(pages.cursor, document)
            return self._with_param(place, cursor) if cursor else None
        current = place.param or self._written_param(place.target)
        first = 0 if pages.step else 1
        number = int(current) if re.fullmatch("[0-9]{1,9}", current) else first
        return self._with_param(place, str(number + (pages.step or 1)))

    def _linked(self, link: str | None, document: Document) -> PageAddress | None:
        if link and link.startswith(("#", "javascript:")):
            self.doubt = "The next link runs a script. Use `pages: {click: SELECTOR}`."
            return None
        return PageAddress(target_of(link, document.base, document.encoding)) if link else None

    def _pointer(self, source: str, document: Document) -> str | None:
        """The next link or cursor."""
        if nodes := document.root.select(selector := parse_selector(source)):
            return nodes[0].pointer()
        self.doubt = str(no_match("Only one page was read", document.root, selector))
        return None

    def _written_param(self, target: Target) -> str:
        written: Any = bodies.as_data(self._recipe.body) if self._in_body else ""
        for key in self._in_body:
            written = written.get(key)
        return str(parse_qs(urlsplit(target.url).query).get(self._pages.param or "", [written])[0])

    def _with_param(self, place: PageAddress, value: str) -> PageAddress:
        if len(self._in_body) > 1 and "." in (self._pages.param or ""):
            return PageAddress(place.target, value)
        name = self._pages.param or ""
        path, _, query = place.target.path.partition("?")
        names = (name, quote(name, safe=""))
        others = [pair for pair in query.split("&") if pair and pair.partition("=")[0] not in names]
        own = f"{names[1]}={quote(value, safe='', errors='replace')}"
        return PageAddress(replace(place.target, path=f"{path}?{'&'.join([*others, own])}"), value)


def number_of(address: str) -> int:
    """Of the page that it leads to; 1 if it does not say."""
    found = re.search(r"(?i)[?&/](?:paged?|p|pg)[=/-](\d{1,4})\b", address)
    return max(1, int(found[1])) if found else 1


def skipped_pages(address: str, pages: Pages | None = None) -> str | None:
    """What to say if the address is not a listing's first page."""
    name = pages.param if pages and not pages.cursor else None
    written = parse_qs(urlsplit(address).query).get(name or "", [""])[0]
    if re.fullmatch("[0-9]{1,9}", written):
        number, place = int(written), f"starts at `{name}={written}`"
    else:
        # `/p/12` is a product, and `?p=123` a post.
        is_an_id = re.search(r"(?i)/p[/-]\d|[?&]p=\d{3}", address)
        number = 1 if is_an_id else number_of(address)
        place = f"is of page {number}"
    if number < 2:
        return None
    return f"The address {place}, so earlier pages are skipped. To read them, give the first's."


def _next_in(link_header: str) -> str | None:
    for address, parameters in _LINK.findall(link_header):
        relation = _RELATION.search(parameters)
        if relation and "next" in (relation[1] or relation[2] or "").lower().split():
            return str(address)
    return None
