"""A product page as a reader meets it: its heading, and what stands near that or elsewhere."""

import re
from collections.abc import Iterator
from itertools import islice

from selectolax.lexbor import LexborNode

from scrapline.page.documents.html import HtmlDocument
from scrapline.page.documents.visible import element_text, fold, is_hidden, lineage, text_of
from scrapline.page.words import words

_ELSEWHERE = words(
    "related|recommend[a-z]*|recs|reco|similar|up ?sells?|cross ?sells?|also|recently|suggest[a-z]*"
    "|accessor[a-z]*|mini ?cart|bestsellers?|footer|navbar|megamenu|sponsored|together"
)
# These hold other products when they hold links, and otherwise may well hold the main one.
_SHOWCASE = words(
    "carousel|slider|swiper|slick|tile|card|bundle|nav|navigation|menu|modal|popup|reviews?"
)
_OTHERS_HEADING = re.compile(
    r"related|similar|you (may|might)|also (like|bought|viewed)|recommend|recently viewed"
    r"|bought together|ähnliche|similaires|relacionados|похожие",
    re.I,
)
_SKU = re.compile(
    r"\b(?:sku|item (?:no|number|code|#)|product (?:code|number)|réf(?:érence)?|артикул"
    r"|art(?:icle|ikel)?[.-]* ?(?:no|nr|number|nummer))\.?\s*[:#]?\s*([\w./-]*\d[\w./-]*(?<![.]))",
    re.I,
)
_NAMES = 'h1, h2, h3, [itemprop=name], [class*="title" i], [class*="name" i], [id*="title" i]'
_FITS = 0.4  # well enough to be the heading
_BETWEEN_WORDS = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")
_HINTS = ("class", "id", "itemprop", "data-testid", "data-test", "data-price-type", "data-qa")
_UNSEEN = "script, style, noscript, template, svg, option, textarea"


class Layout:
    def __init__(self, page: HtmlDocument, declared_name: str | None) -> None:
        self.page = page
        self.texts: list[tuple[LexborNode, str]] = []  # in reading order, each with its element
        self._starts: dict[int, int] = {}  # how many texts come before each element
        self._hints: dict[int, str] = {}
        self._elsewhere: dict[int, bool] = {}
        if page.tree.body:
            self._read_texts(page.tree.body)
        tag = page.tree.css_first('meta[property="og:title"]') or page.tree.css_first("title")
        title = element_text(tag) if tag else ""
        heading = self._find_heading(page, declared_name or title)
        self.heading = heading
        self.name = (text_of(heading) if heading else title) or None
        self.start = self._starts[heading.mem_id] if heading else None
        self._around_heading = {node.mem_id for node in lineage(heading)}
        self.end = self._where_others_begin()

    def position(self, element: LexborNode) -> int | None:
        """How many texts come before it."""
        return self._starts.get(element.mem_id)

    def is_anothers_name(self, name: str) -> bool:
        """Whether it is not the heading's, and stands among the other products."""
        own, heading = _word_set(name), _word_set(self.name or "")
        return len(own & heading) * 2 <= len(own) and any(
            text == name and (index >= self.end or any(map(self.is_elsewhere, lineage(node))))
            for index, (node, text) in enumerate(self.texts)
        )

    def sku(self) -> str | None:
        found = _SKU.search(" ".join(text for _, text in self.after_heading(150)))
        return found[1] if found else None

    def own_lineage(self, node: LexborNode) -> Iterator[LexborNode]:
        """The node and its ancestors, short of those that it shares with the heading."""
        yield node
        for ancestor in lineage(node.parent):
            if ancestor.mem_id in self._around_heading:
                return
            yield ancestor

    def hint(self, node: LexborNode) -> str:
        """The words in an element's class, id and the like."""
        if node.mem_id not in self._hints:
            written = node.attributes
            raw = " ".join([written[name] or "" for name in _HINTS if name in written])
            spaced = _BETWEEN_WORDS.sub(" ", raw).lower()
            self._hints[node.mem_id] = " ".join(spaced.replace("price", " price ").split())
        return self._hints[node.mem_id]

    def is_elsewhere(self, node: LexborNode) -> bool:
        if node.mem_id not in self._elsewhere:
            self._elsewhere[node.mem_id] = self._holds_other_things(node)
        return self._elsewhere[node.mem_id]

    def _holds_other_things(self, node: LexborNode) -> bool:
        if node.mem_id in self._around_heading:
            return False
        if _links_away(node) or node.tag in ("nav", "footer") or _ELSEWHERE.search(self.hint(node)):
            return True
        return bool(_SHOWCASE.search(self.hint(node))) and self.is_card(node)

    def is_card(self, node: LexborNode) -> bool:
        return node.mem_id not in self._around_heading and any(map(_links_away, node.css("a")[:5]))

    def _read_texts(self, body: LexborNode) -> None:
        unseen: set[int] = set()
        for outer in body.css(_UNSEEN):
            if outer.mem_id not in unseen:
                unseen.update(node.mem_id for node in outer.traverse())
        for node in body.traverse(include_text=True, skip_empty=True):
            if node.is_text_node:
                if (parent := node.parent) is None or parent.mem_id in unseen:
                    continue
                if text := fold(node.text_content or ""):
                    self.texts.append((parent, text))
            elif node.mem_id not in unseen:
                self._starts[node.mem_id] = len(self.texts)

    def _find_heading(self, page: HtmlDocument, wanted: str) -> LexborNode | None:
        # A title is the product's name among the shop's name and slogans.
        parts = [_word_set(part) for part in (wanted, *re.split(r" [-–—|:] |\|", wanted)[:2])]
        lone_h1 = len(page.tree.css("h1")) <= 2

        def fit(node: LexborNode) -> float:
            own = _word_set(text := text_of(node))
            if not own or len(text) > 250:
                return 0
            alike = max(len(own & part) / len(own | part) for part in parts)
            inside = len(own & parts[0]) / len(own)
            rank = (0.7 if lone_h1 else 0.2) if node.tag == "h1" else 0.1 * (node.tag == "h2")
            if (score := 0.7 * alike + 0.3 * inside + rank) < _FITS:
                return 0
            away = any(
                is_concealed(n) or _links_away(n) or n.tag in ("nav", "footer")
                for n in lineage(node)
            )
            return score - 0.3 * away

        seen = (node for node in page.tree.css(_NAMES) if node.mem_id in self._starts)
        small = (node for node in islice(seen, 1500) if node.tag == "h1" or is_small(node, 12))
        best = max(small, key=fit, default=None)
        return best if best and fit(best) >= _FITS else None

    def _where_others_begin(self) -> int:
        for index in range((self.start or 0) + 1, len(self.texts)):
            node, text = self.texts[index]
            if node.tag in ("h2", "h3", "h4") and len(text) < 60 and _OTHERS_HEADING.search(text):
                return index
        return len(self.texts)

    def after_heading(self, count: int) -> list[tuple[LexborNode, str]]:
        return (
            [] if self.start is None else self.texts[self.start : min(self.start + count, self.end)]
        )


def is_small(node: LexborNode, elements: int) -> bool:
    return next(islice(node.traverse(), elements, None), None) is None


def is_concealed(node: LexborNode) -> bool:
    return is_hidden(node) or bool({"hidden", "hide"} & set(node.attrs.sget("class").split()))


def _links_away(node: LexborNode) -> bool:
    return node.tag == "a" and not re.match("$|#|javascript:", node.attrs.sget("href"))


def _word_set(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))
