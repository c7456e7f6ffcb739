"""The one thing that a page is about: its heading, and which parts of the outline are its own."""

import re
from itertools import takewhile

from scrapline.page.documents.visible import text_of
from scrapline.page.outline import Element, Outline, heading_named, leads_away
from scrapline.page.words import OTHER_PRODUCTS_HINT, OTHERS_HEADING, OTHERS_HINT, word_set, words

_ELSEWHERE = words(OTHERS_HINT, OTHER_PRODUCTS_HINT, "mini ?cart|footer|navbar|megamenu")
# These hold other products when they hold links, and otherwise may well hold the main one.
_SHOWCASE = words(
    "carousel|slider|swiper|slick|tile|card|bundle|nav|navigation|menu|modal|popup|reviews?"
)
_OTHERS_HEADING = re.compile(OTHERS_HEADING, re.I)


class Subject:
    """`start` and `end` are indexes into the outline's texts: its heading, and the first other."""

    def __init__(self, outline: Outline, declared_name: str | None) -> None:
        self.outline, self.texts = outline, outline.texts
        heading = heading_named(outline, declared_name) if declared_name else outline.heading
        self.heading, self.name = heading, (heading.text if heading else outline.title) or None
        self.start = heading.position if heading else None
        self.end = self._next_heading("h2, h3, h4", _OTHERS_HEADING)
        self.next_section = self._next_heading("h2, h3")
        self._around_heading = set(heading.lineage() if heading else ())
        self._elsewhere: dict[Element, bool] = {}
        self._cards: dict[Element, bool] = {}

    def is_anothers_name(self, name: str) -> bool:
        """Whether the name is not the heading's, and stands among the other products."""
        own, heading = word_set(name), word_set(self.name or "")
        return len(own & heading) * 2 <= len(own) and any(
            index >= self.end
            or any(map(self.is_elsewhere, self.outline.holder_of(index).lineage()))
            for index, text in enumerate(self.texts)
            if text == name
        )

    def texts_after_heading(self, count: int) -> list[str]:
        start = self.end if self.start is None else self.start
        return self.texts[start : min(start + count, self.end)]

    def own_lineage(self, element: Element) -> list[Element]:
        """The element and its ancestors, short of those that it shares with the heading."""
        return [element, *takewhile(lambda e: e not in self._around_heading, element.ancestors())]

    def is_elsewhere(self, element: Element) -> bool:
        """Whether the element is a link, a menu or a box of other products."""
        if element not in self._elsewhere:
            self._elsewhere[element] = element not in self._around_heading and bool(
                element.leads_elsewhere
                or _ELSEWHERE.search(element.hint)
                or (_SHOWCASE.search(element.hint) and self.is_card(element))
            )
        return self._elsewhere[element]

    def is_card(self, element: Element) -> bool:
        if element not in self._cards:
            links = () if element in self._around_heading else element.node.css("a")[:5]
            self._cards[element] = any(leads_away(a.attrs.sget("href")) for a in links)
        return self._cards[element]

    def _next_heading(self, tags: str, saying: re.Pattern[str] | None = None) -> int:
        """The position of the first such heading after its own, or else the end of the page."""
        for node in self.outline.page.tree.css(tags):
            position = self.outline.position_of(node)
            if position is None or position <= (self.start or 0) or not (text := text_of(node)):
                continue
            if saying is None or (len(text) < 60 and saying.search(text)):
                return position
        return len(self.texts)
