"""An HTML page as plain objects that know how much text they hold, and whose it is.

A document has one outline. What only some readers need is worked out on first use.
"""

import re
from collections import Counter
from collections.abc import Hashable, Iterator
from functools import cached_property
from itertools import islice
from typing import Generic, TypeVar, cast

from selectolax.lexbor import LexborNode

from scrapline.page.documents import visible
from scrapline.page.documents.document import Document
from scrapline.page.documents.html import HtmlDocument, HtmlNode, PlainDocument
from scrapline.page.own_content import is_a_section
from scrapline.page.words import (
    BESIDE,
    CONTROLS,
    FURNITURE,
    FURNITURE_ROLES,
    INTRODUCES_OTHERS,
    NEVER_CONTENT,
    NOT_SHOWN,
    hint_of,
    word_set,
)

T = TypeVar("T")

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})

_UNSEEN = ", ".join(NOT_SHOWN | CONTROLS)
_IMAGES = ("img", "picture")
_FURNITURE_TAGS = frozenset({"nav", "aside", "dialog"})
_NAMES = 'h1, h2, h3, [itemprop=name], [class*="title" i], [class*="name" i], [id*="title" i]'
_FITS = 0.4  # well enough to be the heading
_BEST_OF_ANOTHER = 1.1  # an h2 with just the words that are wanted
_RARE = 4  # uses of one class on a page
_MOST_ELEMENTS, _SHAPE_SIZE = 400_000, 60


class _Measured(Generic[T]):
    """An attribute that takes a pass over the whole page, which its first use sets off."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, element: "Element", owner: type) -> T:
        element.outline.measure()
        return cast(T, vars(element)[self._name])


class Element:
    index = _Measured[int]()  # among the outline's elements
    end = _Measured[int]()  # the index that follows its last descendant
    children = _Measured[list["Element"]]()
    # In characters that a reader sees: of its own text nodes, of all, and of those in links.
    own_size, size, linked_size = _Measured[int](), _Measured[int](), _Measured[int]()
    links, images = _Measured[int](), _Measured[int]()
    hides = _Measured[bool]()  # by its own markup
    is_hidden = _Measured[bool]()  # by its own markup or an ancestor's

    def __init__(self, outline: "Outline", node: LexborNode, position: int) -> None:
        self.outline, self.node, self.tag = outline, node, node.tag or ""
        self.position = position  # how many of the outline's texts come before it
        self.attributes = {name: value or "" for name, value in node.attributes.items()}
        self.classes = self.attributes.get("class", "").split()

    @cached_property
    def parent(self) -> "Element | None":
        return self.outline.element_of(self.node.parent)

    @property
    def is_furniture(self) -> bool:
        """Whether it is in a menu, a footer or the like."""
        return self in self.outline.furniture

    @property
    def is_beside(self) -> bool:
        """Whether it is in comments, teasers or the like."""
        return self in self.outline.beside

    @cached_property
    def is_concealed(self) -> bool:
        """Whether its markup hides it, or a class that style sheets usually hide."""
        return "hidden" in self.classes or "hide" in self.classes or visible.is_hidden(self.node)

    @property
    def is_link(self) -> bool:
        return self.tag == "a" and leads_away(self.attributes.get("href", ""))

    @property
    def leads_elsewhere(self) -> bool:
        return self.is_link or self.tag in ("nav", "footer")

    @property
    def text_before(self) -> str:
        """The page's last text before this element, where its label would stand."""
        return self.outline.texts[self.position - 1] if self.position else ""

    @cached_property
    def text(self) -> str:
        return visible.element_text(self.node)

    @cached_property
    def hint(self) -> str:
        """The words in its class, id and the like."""
        return hint_of(self.attributes, self.tag)

    @cached_property
    def shape(self) -> frozenset[str]:
        """The kinds of element in it, nearest first and as far as tells it from another row."""
        inner = list(self.children[:_SHAPE_SIZE])
        for element in inner:
            inner += element.children[: _SHAPE_SIZE - len(inner)]
        kinds = (f"{e.tag}.{e.classes[0]}" if e.classes else e.tag for e in inner)
        return frozenset(
            [*kinds, "several cells" if self.tag == "tr" and self.children[1:] else ""]
        )

    def holds(self, other: "Element") -> bool:
        return self.index <= other.index < self.end

    def is_small(self, elements: int) -> bool:
        return visible.is_small(self.node, elements)

    def lineage(self) -> Iterator["Element"]:
        element: Element | None = self
        while element:
            yield element
            element = element.parent

    def ancestors(self) -> Iterator["Element"]:
        return islice(self.lineage(), 1, None)


class Outline:
    """Get one with `Outline.of`, which builds it once for a document."""

    def __init__(self, page: HtmlDocument) -> None:
        self.page = page
        self.texts: list[str] = []  # in reading order
        self.holders: list[LexborNode] = []  # the element of each text
        self._top = page.tree.body or page.root.element
        self._positions: dict[Hashable, int] = {}  # of each element that may be shown
        self._made: dict[Hashable, Element] = {}
        self._elements: list[Element] = []
        self._read()

    @classmethod
    def of(cls, page: HtmlDocument) -> "Outline":
        return page.derived(cls)

    def inside(self, element: Element) -> list[Element]:
        """Itself first."""
        return self.elements[element.index : element.end]

    @property
    def elements(self) -> list[Element]:
        """All of them, in the page's order, from its body."""
        self.measure()
        return self._elements

    @property
    def body(self) -> Element:
        return self.elements[0]

    def element_of(self, node: LexborNode | None) -> Element | None:
        """None if the node is never shown."""
        if node is None or (identity := node.mem_id) not in self._positions:
            return None
        if identity not in self._made:
            self._made[identity] = Element(self, node, self._positions[identity])
        return self._made[identity]

    def element_at(self, identity: Hashable) -> Element | None:
        self.measure()
        return self._made.get(identity)

    def position_of(self, node: LexborNode) -> int | None:
        """How many texts come before the node, without the cost of making its element."""
        return self._positions.get(node.mem_id)

    def holder_of(self, position: int) -> Element:
        """The element that holds one of `texts`."""
        element = self.element_of(self.holders[position])
        assert element
        return element

    def node_of(self, element: Element) -> HtmlNode:
        return HtmlNode(self.page, element.node)

    @property
    def title(self) -> str:
        tag = self.page.tree.css_first('meta[property="og:title"]')
        return visible.element_text(tag) if tag else self.page.title

    @cached_property
    def heading(self) -> Element | None:
        return heading_named(self, self.title)

    def content_between(self, start: int, end: int) -> int:
        """The characters, between two indexes, that are neither hidden nor furniture."""
        return self._content_before[end] - self._content_before[start]

    @property
    def content_size(self) -> int:
        return self._content_before[-1]

    @cached_property
    def _content_before(self) -> list[int]:
        sums = [0]
        for element in self.elements:
            counts = not (element.is_hidden or element.is_furniture)
            sums.append(sums[-1] + (element.own_size if counts else 0))
        return sums

    def _read(self) -> None:
        unseen: set[int] = set()
        for outer in self._top.css(_UNSEEN):
            if outer.mem_id not in unseen:
                unseen.update(node.mem_id for node in outer.traverse())
        texts, holders, positions = self.texts, self.holders, self._positions
        for node in self._top.traverse(include_text=True, skip_empty=True):
            if node.is_element_node:
                if (identity := node.mem_id) not in unseen:
                    positions[identity] = len(texts)
                    if len(positions) == _MOST_ELEMENTS:
                        return
                continue
            holder = node.parent if node.is_text_node else None
            is_shown = holder is not None and holder.mem_id not in unseen
            if holder and is_shown and (text := visible.fold(node.text_content or "")):
                texts.append(text)
                holders.append(holder)

    def measure(self) -> None:
        """Makes every element, and adds up what each holds. Reading a product needs neither."""
        if self._elements:
            return
        self._elements = list(filter(None, map(self.element_of, self._top.traverse())))
        for index, element in enumerate(self._elements):
            element.index, element.end, element.children = index, index + 1, []
            element.own_size = element.size = element.linked_size = 0
            element.links, element.images = int(element.is_link), int(element.tag in _IMAGES)
            element.hides = element.node.mem_id in self.page.prose.hidden
            element.is_hidden = element.hides or bool(element.parent and element.parent.is_hidden)
            if element.parent:
                element.parent.children.append(element)
        for node, text in zip(self.holders, self.texts, strict=True):
            self._made[node.mem_id].own_size += len(text)
        for element in reversed(self._elements):
            element.size += element.own_size
            if element.tag == "a":
                element.linked_size = element.size
            if parent := element.parent:
                parent.end = max(parent.end, element.end)
                parent.images += element.images
                if not element.hides:
                    parent.size += element.size
                    parent.linked_size += element.linked_size
                    parent.links += element.links

    @cached_property
    def furniture(self) -> set[Element]:
        found: set[Element] = set()
        unlinked = _unlinked(self.body)
        for element in self.elements[1:]:
            if element not in found and _is_furniture_by_tag(element):
                is_most = element in self._around_title and _unlinked(element) > 0.6 * unlinked
                if not (is_most or element in self._around_main):
                    found.update(self.inside(element))
        # A class is weaker evidence: it may name a layout, or a part of each card.
        left = (e for e in self.elements if not (e in found or e.is_hidden or e.tag == "a"))
        unlinked = min([sum(e.own_size for e in left), *map(_unlinked, self._mains[:1])])
        uses = Counter(element.attributes.get("class") for element in self.elements)
        for element in self._parts(without=found):
            is_rare = not element.classes or uses[element.attributes["class"]] <= _RARE
            if is_rare and FURNITURE.search(element.hint) and not _is_a_layout(element, unlinked):
                found.update(self.inside(element))
        return found

    @cached_property
    def beside(self) -> set[Element]:
        found: set[Element] = set()
        for element in self._parts(without=self.furniture):
            if element not in found and BESIDE.search(element.hint):
                found.update(self.inside(element))
            if introduces_others(element):
                for part in _section(element, self._around_title):
                    found.update(() if part in found else self.inside(part))
        return found

    def _parts(self, without: set[Element]) -> Iterator[Element]:
        """Whatever its classes say, an element that holds the page's main part is content."""
        for element in self.elements[1:]:
            holds_the_main_part = element in self._around_main or element in self._around_title
            is_a_topic = "id" in element.attributes and is_a_section(element.node)
            if element.size and element not in without and not (holds_the_main_part or is_a_topic):
                yield element

    @cached_property
    def _mains(self) -> list[Element]:
        return [e for e in self.elements if e.tag == "main" or e.attributes.get("role") == "main"]

    @cached_property
    def _around_main(self) -> set[Element]:
        return {outer for main in self._mains[:3] for outer in main.lineage()}

    @cached_property
    def _around_title(self) -> set[Element]:
        titles = [e for e in self.elements if e.tag == "h1" and e.size and not e.links]
        return {outer for title in titles[:1] for outer in title.ancestors()}


def outline_of(document: Document) -> Outline | None:
    """None unless it is a page of HTML."""
    if isinstance(document, PlainDocument) or not isinstance(document, HtmlDocument):
        return None
    return Outline.of(document)


def heading_named(outline: Outline, wanted: str) -> Element | None:
    """The element that best fits a name or a title. An h1 needs to fit less, and a logo more."""
    # A title is the page's name among the shop's name and slogans.
    parts = [word_set(part) for part in (wanted, *re.split(r" [-–—|:] |\|", wanted)[:2])]
    lone_h1 = len(outline.page.tree.css("h1")) <= 2

    def fit(node: LexborNode) -> float:
        own = word_set(text := visible.text_of(node))
        if not own or len(text) > 250 or (node.tag != "h1" and own.isdisjoint(parts[0])):
            return 0
        alike = max(len(own & part) / len(own | part) for part in parts)
        inside = len(own & parts[0]) / len(own)
        rank = (0.7 if lone_h1 else 0.2) if node.tag == "h1" else 0.1 * (node.tag == "h2")
        score = 0.7 * alike + 0.3 * inside + rank
        if score < _FITS or (element := outline.element_of(node)) is None:
            return 0
        return score - 0.3 * any(e.is_concealed or e.leads_elsewhere for e in element.lineage())

    def best_of(query: str) -> LexborNode | None:
        named = (n for n in outline.page.tree.css(query) if outline.position_of(n) is not None)
        small = (n for n in islice(named, 1500) if n.tag == "h1" or visible.is_small(n, 12))
        return max(small, key=fit, default=None)

    # Nothing else can score as much as an h1 that fits well, and a page has hundreds of names.
    if (best := best_of("h1")) is None or fit(best) <= _BEST_OF_ANOTHER:
        best = best_of(_NAMES)
    return outline.element_of(best) if best and fit(best) >= _FITS else None


def _unlinked(element: Element) -> int:
    return element.size - element.linked_size


def _is_a_layout(element: Element, unlinked: int) -> bool:
    """Such as `with-filters`, around both the filters and the products that they filter."""
    if NEVER_CONTENT.search(element.hint):
        return _unlinked(element) > 0.9 * unlinked > 0
    return _unlinked(element) > 0.6 * unlinked or (
        element.images > 5 and bool(re.search("filter|facet|refine", element.hint))
    )


def introduces_others(element: Element) -> bool:
    is_a_subheading = element.tag in HEADINGS and element.tag != "h1" and element.size < 50
    return is_a_subheading and not element.links and bool(INTRODUCES_OTHERS.match(element.text))


def _section(heading: Element, around_title: set[Element]) -> Iterator[Element]:
    """The elements from a heading up to the next heading of its rank."""
    start = heading
    while start.parent and start.parent.size < heading.size + 25 and start.parent.parent:
        start = start.parent
    siblings = start.parent.children if start.parent else []
    for element in siblings[siblings.index(start) :]:
        is_next = element is not start and element.tag in HEADINGS and element.tag <= heading.tag
        if is_next or element in around_title:
            break
        yield element


def leads_away(href: str) -> bool:
    return not re.match(r"\s*($|#(?![/!])|javascript:|mailto:|tel:)", href, re.I)


def _is_furniture_by_tag(element: Element) -> bool:
    if element.tag in _FURNITURE_TAGS or element.attributes.get("role") in FURNITURE_ROLES:
        return True
    # An article or a card may have a header and a footer of its own.
    return (
        element.tag in ("header", "footer")
        and not any(
            outer.tag in ("article", "main", "section", "li") for outer in element.ancestors()
        )
        and element.links > 3
    )
