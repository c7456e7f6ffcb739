"""The marks by which a page is known. Each is worked out only when it is asked for."""

import re
from contextlib import suppress
from functools import cached_property
from itertools import islice
from urllib.parse import unquote, urlsplit

from selectolax.lexbor import LexborNode

from scrapline.domain.errors import quoted
from scrapline.domain.sameness import essence
from scrapline.page.documents import visible
from scrapline.page.documents.document import Document
from scrapline.page.documents.html import HtmlDocument, PlainDocument
from scrapline.page.documents.structured import things
from scrapline.page.own_content import OwnContent

SHORT = 1500  # characters of content; a longer page may hold any words for any reason
_LONGEST_TEXT = 200_000  # characters; the start of a longer one says as much
_WORDS_IN_A_PHRASE, _MOST_MEMBERS = 3, 2000
# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")


class Marks:
    def __init__(self, document: Document) -> None:
        self.document, self.title = document, document.title
        self.address = place_of(document.url)
        is_a_page = isinstance(document, HtmlDocument) and not isinstance(document, PlainDocument)
        self._page = HtmlDocument.of(document) if is_a_page else None

    @classmethod
    def of(cls, document: Document) -> "Marks":
        return document.derived(cls)

    @property
    def is_a_page(self) -> bool:
        """And no data, feed or file."""
        return self._page is not None

    @cached_property
    def canonical(self) -> str:
        for query, name in (
            ("link[rel=canonical i]", "href"),
            ('meta[property="og:url"]', "content"),
        ):
            if self._page and (tag := self._page.tree.css_first(f"{query}[{name}]")):
                with suppress(ValueError):
                    return place_of(self._page.absolute(tag.attrs.sget(name)))
        return ""

    @cached_property
    def heading(self) -> str:
        """The page's own, and not the site's name in its header."""
        if self._page is None:
            return ""
        for query in ("main h1, article h1", "h1", "main h2, article h2"):
            own = (node for node in self._page.tree.css(query)[:5] if not _is_the_sites(node))
            if text := next(filter(None, map(visible.element_text, own)), ""):
                return text
        return ""

    @property
    def headline(self) -> str:
        return f"{self.title}\n{self.heading}".strip()

    @cached_property
    def sku(self) -> str:
        """Of the one product that it declares."""
        products = list(things(self._page.json_ld, "product")) if self._page else []
        return str(products[0].get("sku") or "") if len(products) == 1 else ""

    @cached_property
    def members(self) -> dict[str, str]:
        """Of JSON or XML: the path of each member that says something, and its last value."""
        nodes = [] if isinstance(self.document, HtmlDocument) else self.document.content()
        lines = islice((line for node in nodes for line in node.rest(set())), _MOST_MEMBERS)
        pairs = (line.partition(" = ") for line in lines)
        return {path: value for path, _, value in pairs if value not in ("", "null", "[]", "{}")}

    @cached_property
    def text(self) -> str:
        """Its own content, without what every page of the site has."""
        if self._page is None:
            lines = [line for node in self.document.content() for line in node.lines(set())]
        else:
            lines = OwnContent(self._page).lines(set()) or [self._page.visible_text]
        return "\n".join(lines)[:_LONGEST_TEXT]

    @cached_property
    def structure(self) -> set[tuple[str, str]]:
        """Each kind of element with the kind of its parent. Numbers in classes are of one item."""

        def kind(node: LexborNode) -> str:
            first_class = node.attrs.sget("class").partition(" ")[0]
            return f"{node.tag}.{re.sub(r'[0-9]+', '', first_class)}"

        nodes = self._page.tree.css("body *") if self._page else []
        return {(kind(node.parent), kind(node)) for node in nodes if node.parent}

    @cached_property
    def asks_for_a_password(self) -> bool:
        if self._page is None:
            return False
        own = OwnContent(self._page)
        return any(
            not any(visible.is_hidden(n) or own.leaves_out(n) for n in visible.lineage(box))
            for box in self._page.tree.css("input[type=password i]")
        )

    def quotation(self) -> str:
        title = f"is titled {quoted(self.title, 100)}, and " if self.title else ""
        start = quoted(visible.fold(self.text[:600]), 240)
        return f"It is at {self.document.url[:200]}, {title}starts {start}."


def words_in(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def share_kept(old: str, new: str) -> float:
    """How much of the old text's wording is in the new one, from 0 to 1."""
    was, has = words_in(old), words_in(new)
    size = _WORDS_IN_A_PHRASE if len(was) > 10 * _WORDS_IN_A_PHRASE else 1
    one, two = (set(zip(*(w[n:] for n in range(size)), strict=False)) for w in (was, has))
    return len(one & two) / len(one) if one else 0


def place_of(url: str) -> str:
    """An address without what may differ for one page: its scheme, `www`, and tracking."""
    parts = urlsplit(essence(url))
    path = re.sub(r"(/index\.\w+)?/*$", "", unquote(parts.path)).casefold()
    return f"{parts.netloc.removeprefix('www.')}{path}{'?' * bool(parts.query)}{parts.query}"


def lies_above(place: str, other: str) -> bool:
    """As the home page, or a category, does above its pages."""
    return other.startswith(f"{place.partition('?')[0]}/")


def _is_the_sites(heading: LexborNode) -> bool:
    is_a_logo = "logo" in heading.attrs.sget("class") or heading.css_first('a[href="/"]')
    around = [node.tag for node in visible.lineage(heading)]
    is_in_the_top = {"header", "nav"} & set(around) and not {"main", "article"} & set(around)
    return bool(is_a_logo or is_in_the_top or visible.is_hidden(heading))
