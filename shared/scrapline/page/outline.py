"""An HTML page as plain objects that know how much text they hold, and whose it is."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator
from functools import cached_property

from selectolax.lexbor import LexborNode

from scrapline.page.documents import visible
from scrapline.page.documents.document import Document
from scrapline.page.documents.html import HtmlDocument, HtmlNode, PlainDocument
from scrapline.page.words import words

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})

_UNSEEN = frozenset("script style template noscript svg iframe datalist select textarea".split())
_FURNITURE_TAGS = frozenset({"nav", "aside", "dialog"})
_FURNITURE_ROLES = frozenset(
    "navigation banner contentinfo complementary menu menubar dialog alertdialog search".split()
)
_FURNITURE = words(
    "nav|navbar|navigation|(mega|main|sub)? ?menu|footer|side ?bar|breadcrumbs?|consent|dialog"
    "|cookie[a-z]*|gdpr|modal|popup|drawer|mini ?cart|off ?canvas|dropdown|facets?|filters?"
    "|refinements?|masthead"
    "|(site|global|main) header|newsletter|pagination|pager"
)
_NEVER_CONTENT = words("footer|cookie[a-z]*|consent|modal|popup|drawer|newsletter|nav|menu")
_BESIDE = words(
    "related|recommend[a-z]*|similar|up ?sells?|cross ?sells?|also|recently|suggest[a-z]*|popular"
    "|trending|comments?|commentlist|responses|replies|kommentare|commentaires|comentarios|disqus|reviews|testimonials?|faqs?|share|sharing|social"
    "|sponsored|promo|outbrain|taboola|recirc[a-z]*|most (read|viewed)|(read|up) next"
    "|more (stories|from|news|posts|articles)"
)
_OTHERS = re.compile(
    r"\W*(\d+ )?((related|similar|recommended)\b|you (may|might)|(customers|people|others) .*also"
    r"|recently viewed|more (from|stories|news|like)|read (next|more)|see also|most (read|popular)"
    r"|(comments?|responses?|replies|reviews|kommentare|antworten|reacties|commenti|commentaires|comentarios|комментари\w+)\W*\d*\W*$"
    r"|(responses|thoughts) (to|on)|leave a (reply|comment)|ähnliche|das könnte|à lire aussi"
    r"|vous aimerez|articles similaires|te puede interesar|.*relacionad[oa]s$|похожие"
    r"|читайте также)",
    re.I,
)
# A class such as `has-sidebar` or `tag-reviews` says what a part has, and not what it is.
_OF_SOMETHING_ELSE = re.compile(r"(^|[-_])(has|with|no|is|tag|category)[-_]|[\[:]")
_NAMING_ATTRIBUTES = ("id", "itemprop", "data-testid", "data-test", "data-qa", "data-label")
_RARE = 4  # uses of one class on a page
_MOST_ELEMENTS, _SHAPE_SIZE = 400_000, 60


class Element:
    def __init__(self, node: LexborNode, parent: "Element | None", index: int) -> None:
        self.node, self.parent, self.index = node, parent, index
        self.tag = node.tag or ""
        self.attributes = {name: value or "" for name, value in node.attributes.items()}
        self.children: list[Element] = []
        self.end = index + 1  # the index that follows its last descendant
        # In characters that a reader sees: of its own text nodes, of all, and of those in links.
        self.own_size = self.size = self.linked_size = 0
        self.links = int(self.tag == "a" and leads_away(self.attributes.get("href", "")))
        self.images = int(self.tag in ("img", "picture"))
        self.hides = visible.is_hidden(node) if self.attributes else False
        self.is_hidden: bool = self.hides or (parent is not None and parent.is_hidden)
        self.is_furniture = False  # in a menu, a footer or the like
        self.is_beside = False  # in comments, teasers or the like

    @cached_property
    def text(self) -> str:
        return visible.element_text(self.node)

    @cached_property
    def classes(self) -> list[str]:
        return self.attributes.get("class", "").split()

    @cached_property
    def hint(self) -> str:
        """The words in its class, id and the like."""
        names = [name for name in self.classes if not _OF_SOMETHING_ELSE.search(name)]
        names += [self.attributes[name] for name in _NAMING_ATTRIBUTES if name in self.attributes]
        return words_of(" ".join([*names, self.tag] if "-" in self.tag else names))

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

    def ancestors(self) -> Iterator["Element"]:
        element = self.parent
        while element:
            yield element
            element = element.parent


class Outline:
    def __init__(self, page: HtmlDocument) -> None:
        self.page = page
        self.elements: list[Element] = []  # in the page's order, from its body
        self._read(page.tree.body or page.root.element)
        self.body = self.elements[0]
        self._by_node: dict[Hashable, Element] = {e.node.mem_id: e for e in self.elements}
        self._add_up()
        self._mark_what_is_not_content()

    def inside(self, element: Element) -> list[Element]:
        """Itself first."""
        return self.elements[element.index : element.end]

    def element_of(self, node: LexborNode | None) -> Element | None:
        return self._by_node.get(node.mem_id) if node else None

    def element_at(self, identity: Hashable) -> Element | None:
        return self._by_node.get(identity)

    def node_of(self, element: Element) -> HtmlNode:
        return HtmlNode(self.page, element.node)

    @cached_property
    def heading(self) -> Element | None:
        """The page's own, which a logo is not."""
        found = [e for e in self.elements if e.tag == "h1" and e.size and not e.is_hidden]
        return min(found, key=lambda e: (e.is_furniture, e.links > 0), default=None)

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

    def _read(self, body: LexborNode) -> None:
        # A stack, not recursion: pages nest deeper than Python does.
        stack: list[tuple[LexborNode, Element | None]] = [(body, None)]
        while stack and len(self.elements) < _MOST_ELEMENTS:
            node, parent = stack.pop()
            element = Element(node, parent, len(self.elements))
            self.elements.append(element)
            if parent:
                parent.children.append(element)
            children = []
            for child in node.iter(include_text=True):
                if child.is_text_node:
                    element.own_size += len(" ".join((child.text_content or "").split()))
                elif child.is_element_node and child.tag not in _UNSEEN:
                    children.append((child, element))
            stack += reversed(children)

    def _add_up(self) -> None:
        for element in reversed(self.elements):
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

    def _mark_what_is_not_content(self) -> None:
        # Whatever its classes say, what holds the page's main part is not furniture.
        mains = [e for e in self.elements if e.tag == "main" or e.attributes.get("role") == "main"]
        titles = [e for e in self.elements if e.tag == "h1" and e.size and not e.links]
        around_main = {a for e in mains[:3] for a in (e, *e.ancestors())}
        around_title = {a for e in titles[:1] for a in e.ancestors()}
        unlinked = _unlinked(self.body)
        for element in self.elements[1:]:
            assert element.parent
            is_most = element in around_title and _unlinked(element) > 0.6 * unlinked
            element.is_furniture = element.parent.is_furniture or (
                _is_furniture_by_tag(element) and not (is_most or element in around_main)
            )
        # A class is weaker evidence: it may name a layout, or a part of each card.
        left = (e for e in self.elements if not (e.is_furniture or e.is_hidden or e.tag == "a"))
        unlinked = min([sum(e.own_size for e in left), *map(_unlinked, mains[:1])])
        uses = Counter(element.attributes.get("class") for element in self.elements)
        for element in self.elements[1:]:
            assert element.parent
            element.is_furniture |= element.parent.is_furniture
            element.is_beside |= element.parent.is_beside
            if element.is_furniture or not element.size:
                continue
            if element in around_main or element in around_title:
                continue
            if element.attributes:
                is_rare = not element.classes or uses[element.attributes["class"]] <= _RARE
                if is_rare and _FURNITURE.search(element.hint):
                    element.is_furniture = not _is_a_layout(element, unlinked)
                element.is_beside |= bool(_BESIDE.search(element.hint))
            if element.tag in HEADINGS and element.tag != "h1" and _introduces_others(element):
                _mark_section(element, around_title)


def outline_of(document: Document) -> Outline | None:
    """None unless it is a page of HTML."""
    if isinstance(document, PlainDocument) or not isinstance(document, HtmlDocument):
        return None
    return Outline(document)


def _unlinked(element: Element) -> int:
    return element.size - element.linked_size


def _is_a_layout(element: Element, unlinked: int) -> bool:
    """Such as `with-filters`, around both the filters and the products that they filter."""
    if _NEVER_CONTENT.search(element.hint):
        return _unlinked(element) > 0.9 * unlinked > 0
    return _unlinked(element) > 0.6 * unlinked or (
        element.images > 5 and bool(re.search("filter|facet|refine", element.hint))
    )


def _introduces_others(heading: Element) -> bool:
    return heading.size < 50 and not heading.links and bool(_OTHERS.match(heading.text))


def _mark_section(heading: Element, around_title: set[Element]) -> None:
    """From its heading to the next one of that rank."""
    start = heading
    while start.parent and start.parent.size < heading.size + 25 and start.parent.parent:
        start = start.parent
    siblings = start.parent.children if start.parent else []
    for element in siblings[siblings.index(start) :]:
        is_next = element is not start and element.tag in HEADINGS and element.tag <= heading.tag
        if is_next or element in around_title:
            break
        element.is_beside = True


def words_of(names: str) -> str:
    spaced = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", names).lower()
    return " ".join(spaced.replace("price", " price ").split())


def leads_away(href: str) -> bool:
    return not re.match(r"\s*($|#(?![/!])|javascript:|mailto:|tel:)", href, re.I)


def _is_furniture_by_tag(element: Element) -> bool:
    if element.tag in _FURNITURE_TAGS or element.attributes.get("role") in _FURNITURE_ROLES:
        return True
    # An article or a card may have a header and a footer of its own.
    return (
        element.tag in ("header", "footer")
        and not any(
            outer.tag in ("article", "main", "section", "li") for outer in element.ancestors()
        )
        and element.links > 3
    )
