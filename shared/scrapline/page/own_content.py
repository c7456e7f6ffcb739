"""A page's own content, less its menus, adverts and teasers: what `rest` watches.

It runs in every scrape, so it asks little of each element. It goes by markup and not by
proportions, so that a part does not move in and out of it as the page grows.
"""

import re
from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache
from itertools import takewhile

from selectolax.lexbor import LexborNode

from scrapline.page.documents import visible
from scrapline.page.documents.html import HtmlDocument
from scrapline.page.words import (
    ADVERT,
    ADVERT_LABEL,
    CONTROLS,
    FURNITURE,
    FURNITURE_ROLES,
    INTRODUCES_OTHERS,
    OTHER_STORIES_HINT,
    OTHERS_HINT,
    hint_of,
    word_set,
    words,
    words_of,
)

_BOXES = frozenset("div section ul ol aside header footer form span p center".split())
_NEVER = frozenset({"nav", "dialog", *CONTROLS})
_DIALOG = words(
    "cookie[a-z]* (banner|bar|notice|popup|consent|dialog|modal|law|wall|message|settings)|consent"
    "|gdpr|onetrust|modal|popup|drawer|off ?canvas|mini ?cart"
)
_TOOL = words(
    "newsletter|subscribe|breadcrumbs?|pagination|pager|facets?|refinements?|sort(ing| by)?"
)
_OTHERS = words(OTHERS_HINT, OTHER_STORIES_HINT, "comments|commentlist|disqus")
_MAY_BE_A_MENU = words(
    "tool ?bar|side|bar|top|header|links|widgets?|tags|share|sharing|social|categories|left|right"
)
_PASSES_BY = words("toasts?|snack ?bar|invalid|validation|promo[a-z]*")
_OF_THE_BROWSER = re.compile("cookie|javascript|browser", re.I)
_ADVERT_LABEL = re.compile(rf">\s*(?:{ADVERT_LABEL})\s*<", re.I)
_SHORT_LINK, _SENTENCE, _PARAGRAPH, _LONGEST_TEASER = 25, 40, 150, 600  # characters
_FEWEST_LINKS, _LARGEST_MENU, _PARAGRAPHS_READ = 3, 300, 30  # elements


class OwnContent:
    def __init__(self, page: HtmlDocument, rows: Sequence[LexborNode] = ()) -> None:
        """Whatever holds the `rows`, or the page's heading, is content."""
        self._page = page
        mains = page.tree.css("main, [role=main]")
        anchors = [*rows[:1], *rows[-1:], *mains[:1]] or page.tree.css("h1")[:1]
        self._around = {outer.mem_id for node in anchors for outer in visible.lineage(node)}
        self._in_main = False
        self.root = page.tree.body or page.root.element
        if mains and all(visible.holds(mains[0], part) for part in (*mains[1:], *rows[:1])):
            self.root, self._in_main = mains[0], True
        self.others = dict(self._sections_of_others())  # each with the heading that it is under
        self._others = {node.mem_id for node in (*self.others, *self._adverts())}

    def lines(self, without: set[Hashable]) -> list[str]:
        prose = self._page.prose
        known = without | prose.hidden | self._others
        own = prose.lines(
            self.root, lambda node: node.mem_id in known or self.leaves_out(node), apart=True
        )
        return [*self._announcements(without | prose.hidden), *own]

    def leaves_out(self, node: LexborNode) -> bool:
        """Whether it is the top of a part that is not the page's own."""
        tag, identity = node.tag or "", node.mem_id
        if identity in self._around:
            return False
        if tag in _NEVER or identity in self._others:
            return True
        if tag not in _BOXES and "-" not in tag:
            return tag == "a" and "skip" in node.attrs.sget("class")
        attributes = node.attributes
        role = attributes.get("role")
        if role in FURNITURE_ROLES and role != "complementary":
            return True
        if tag in ("header", "footer") and not self._in_main and _is_of_the_site(node):
            return True
        kind = _kind_of(hint_of(attributes, tag)) if attributes else None
        if kind and (is_a_section(node) or (kind in ("tool", "furniture") and _has_prose(node))):
            return False
        if kind in ("dialog", "tool"):
            return True
        if kind in ("furniture", "others"):
            return not _holds_facts(node, is_beside=kind != "others")
        if tag == "aside" or role == "complementary":
            # Inside the main part, it is often only a column of the layout.
            is_a_column = self._in_main and not node.css_first("input, select")
            return _is_a_menu(node) if is_a_column else not _holds_facts(node, is_beside=True)
        is_suspect = kind == "menu" or (tag in ("ul", "div") and not self._in_main)
        return is_suspect and _is_a_menu(node)

    def _announcements(self, without: set[Hashable]) -> Iterator[str]:
        """An outage or a closure is often announced above the main part, as an alert."""
        for alert in self._page.tree.css("[role=alert]") if self._in_main else ():
            holders = takewhile(lambda n: n.mem_id not in self._around, visible.lineage(alert))
            is_apart = any(one.mem_id in without or _is_a_tool(one) for one in holders)
            if is_apart or visible.holds(self.root, alert):
                continue
            lines = self._page.prose.lines(
                alert, lambda node: node.mem_id in without or node.tag in _NEVER, apart=True
            )
            if not _OF_THE_BROWSER.search(" ".join(lines)):
                yield from lines

    def _sections_of_others(self) -> Iterator[tuple[LexborNode, LexborNode]]:
        """From a heading such as "Similar results nearby" to the next of its rank."""
        for heading in self.root.css("h2, h3, h4"):
            text = heading.text(strip=True, separator=" ")
            if len(text) > 50 or not INTRODUCES_OTHERS.match(text) or heading.css_first("a"):
                continue
            node: LexborNode | None = heading
            while node and node.parent and node.parent.mem_id not in self._around:
                if len(node.parent.text(strip=True)) > len(text) + 25:
                    break
                node = node.parent
            start = node
            while node and node.mem_id not in self._around:
                is_a_heading = re.fullmatch("h[1-6]", node.tag or "")
                if node is not start and is_a_heading and (node.tag or "") <= (heading.tag or ""):
                    break
                yield node, heading
                node = node.next

    def _adverts(self) -> Iterator[LexborNode]:
        """The cards that carry a label such as "Sponsored"."""
        if not _ADVERT_LABEL.search(
            f">{self.root.text(separator='<>', strip=True, skip_empty=True)}<"
        ):
            return
        for label in self.root.css("span, small, em, b, i, p, div, strong"):
            first = label.first_child
            if first and first.is_text_node and is_an_advert_label(first.text_content or ""):
                card = label
                while (outer := card.parent) and outer.mem_id not in self._around:
                    if card.css_first("a[href]") or len(outer.text()) > _LONGEST_TEASER:
                        break
                    card = outer
                yield card


def is_an_advert_label(text: str) -> bool:
    return _ADVERT_LABEL.fullmatch(f">{text}<") is not None


@lru_cache(maxsize=4096)
def _kind_of(hint: str) -> str | None:
    if _DIALOG.search(hint):
        return "dialog"
    if _TOOL.search(hint) or ADVERT.search(hint):
        return "tool"
    if _OTHERS.search(hint):
        return "others"
    if FURNITURE.search(hint):
        return "furniture"
    return "menu" if _MAY_BE_A_MENU.search(hint) else None


def _is_a_tool(node: LexborNode) -> bool:
    hint = hint_of(node.attributes)
    is_named = _kind_of(hint) in ("dialog", "tool") or bool(_PASSES_BY.search(hint))
    return is_named or node.tag in _NEVER or node.tag in ("noscript", "form", "footer")


def _is_of_the_site(part: LexborNode) -> bool:
    """An article or a card may have a header and a footer of its own, and a page its heading."""
    is_inner = any(outer.tag in ("article", "section", "li") for outer in visible.lineage(part))
    return not is_inner and (part.tag == "footer" or not part.css_first("h1") or _is_a_menu(part))


def is_a_section(node: LexborNode) -> bool:
    """Whether its id names its topic, as `<h2 id="cookies">Cookies</h2>` does in a policy."""
    if not (name := word_set(words_of(node.attrs.sget("id")))):
        return False
    heading = node.css_first("h1, h2, h3, h4, h5, h6")
    if heading is None or _singular(name).isdisjoint(_singular(word_set(heading.text()))):
        return False
    if heading.mem_id == node.mem_id:
        return True
    texts = [block.text() for block in node.css("p, li, td, dd")[:5]]
    is_one_sentence = len(texts) == 1 and texts[0].rstrip().endswith(".")
    has_prose = is_one_sentence or any(len(text) > _SENTENCE for text in texts)
    is_plain = not node.css_first("button, input, textarea, iframe, time, article")
    return has_prose and is_plain and not INTRODUCES_OTHERS.match(heading.text(strip=True))


def _singular(names: set[str]) -> set[str]:
    return {name.removesuffix("s") for name in names}


def _has_prose(node: LexborNode) -> bool:
    """A class such as `layout-sidebar` or `ad-wrapper` may be on what holds the text itself."""
    sizes = (len(paragraph.text(strip=True)) for paragraph in node.css("p")[:_PARAGRAPHS_READ])
    is_long = sum(size for size in sizes if size > _PARAGRAPH) > 3 * _PARAGRAPH
    return is_long and "footer" not in hint_of(node.attributes)


def _holds_facts(node: LexborNode, *, is_beside: bool) -> bool:
    """A side column with a table is content, and so is a restaurant's `menu`."""
    if not is_beside or "footer" in hint_of(node.attributes) or node.css_first("input, select"):
        return False
    return bool(node.css_first("td, dd")) or not node.css_first("a[href], button")


def _is_a_menu(node: LexborNode) -> bool:
    """Short links, with little else. A list of documents is no menu."""
    links = node.css("a[href]") if visible.is_small(node, _LARGEST_MENU) else []
    if len(links) < _FEWEST_LINKS:
        return False
    size = len(node.text(strip=True))
    if size > _SHORT_LINK * (len(links) + 1):
        return False
    labels = [link.text(strip=True) for link in links]
    has_figures = sum(any(map(str.isdigit, label)) for label in labels) * 2 > len(labels)
    is_linked = sum(map(len, labels)) >= 0.7 * size
    return is_linked and not has_figures and not node.css_first('a[href*=".pdf" i]')
