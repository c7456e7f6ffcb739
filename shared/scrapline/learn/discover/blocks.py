"""A page's blocks of text, each with the signals for and against its being the main content."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from scrapline.learn.discover.evidence import share
from scrapline.learn.discover.groups import Group
from scrapline.page.documents import visible
from scrapline.page.outline import HEADINGS, Element, Outline
from scrapline.page.own_content import OwnContent, is_a_section
from scrapline.page.values.prices import has_amount
from scrapline.page.words import ADVERT, OTHER_STORIES_HINT, OTHERS_HINT, PRICE, word_set, words

SENTENCE = 50  # characters; a shorter run of text is a label, a byline or a button
_LONGEST_TEASER = 600
_FEW = 4  # uses of one class on a page
_SIZES = ((12, "tiny"), (30, "short"), (70, "phrase"), (160, "sentence"), (400, "paragraph"))
_HINTS = {
    "body": words("(entry|post|article|story|blog|page|main|doc|docs) ?(content|body|text)|prose"
                  "|markdown|rich ?text|wysiwyg|rte"),
    "content": words("content|main|article|post|entry|story"),
    "description": words("desc|description|summary|intro|lead|details?|overview|specs?"),
    "hero": words("hero|banner|jumbotron"),
    "menu": words("nav|navbar|navigation|[a-z]*menu|dropdown|toolbar|links"),
    "header": words("header|masthead|top ?bar|announcement"),
    "footer": words("footer|colophon|copyright|bottom|disclaimer|disclosure"),
    "side": words("side ?bar|side|aside|rail|widgets?"),
    "trail": words("breadcrumbs?|pagination|pager|prev|previous|next"),
    "dialog": words("modal|popup|dialog|drawer|overlay|cookie[a-z]*|consent|gdpr|tooltip"),
    "others": words(OTHERS_HINT, OTHER_STORIES_HINT, "latest|recent|(?<!show )more"),
    "comments": words("comments?|commentlist|respond|responses|replies|disqus"),
    "reviews": words("reviews?|ratings?|testimonials?|quotes?"),
    "sharing": words("share|sharing|social|follow"),
    "byline": words("author|bio|byline|meta|date|tags?|categor(y|ies)"),
    "appeal": words("cta|newsletter|subscribe|subscription|sign ?up|contact|form|promo|feedback"),
    "contents": words("toc|table of contents|jump|anchors?"),
    "questions": words("faqs?|accordion|tabs?|collapse"),
    "card": words("cards?|tiles?|teasers?|carousel|slider|swiper|slide"),
    "product": words("products?"),
    "filter": words("filters?|facets?|sort|search|cart"),
    "caption": words("caption|credit|figure|gallery|video|image"),
    "for_screen_readers": words("sr only|visually ?hidden|screen ?reader|skip|hidden"),
    "price": PRICE,
    "advert": ADVERT,
}  # fmt: skip
_TAGS = frozenset(
    "main article header footer aside nav form table figure pre blockquote details dl ul ol a "
    "button label".split()
)
_OWN_TAGS = {"p": "p", "h1": "h1", "li": "li", "td": "cell", "th": "cell", "button": "button"}
_OWN_TAGS |= dict.fromkeys(HEADINGS - {"h1"}, "heading")
_SAYS = {
    "legal": re.compile(
        r"©|all rights reserved|privacy policy|terms of (use|service)|cookies", re.I
    ),
    "appeal": re.compile(
        r"\b(subscribe|newsletter|sign (up|in)|log ?in|share (this|on)|follow us|contact us"
        r"|(read|learn|see|view) (more|all)|get started|add to|was this|your e-?mail)\b",
        re.I,
    ),
}


@dataclass(eq=False)
class Block:
    """The text that one element holds itself, or in its inline children."""

    element: Element
    texts: list[str] = field(default_factory=list)
    size: int = 0
    linked: int = 0

    @cached_property
    def text(self) -> str:
        return " ".join(self.texts)

    @property
    def prose(self) -> float:
        """Blurbs are short and paragraphs long, so each block counts for less than its size."""
        is_prose = self.size >= SENTENCE and self.linked * 2 < self.size
        return self.size - SENTENCE / 2 if is_prose and self.element.tag not in HEADINGS else 0


class Blocks:
    def __init__(self, outline: Outline, groups: list[Group]) -> None:
        self.outline, self.all = outline, _blocks_of(outline)
        self.teasers = {row for group in groups if _are_teasers(group) for row in group.rows}
        self._own = OwnContent(outline.page)
        self._around = self._signals_around()
        # By index: the prose in each element, and the text in its menus, teasers and comments.
        self.prose, self.unwanted = [0.0] * len(outline.elements), [0] * len(outline.elements)
        for block in self.all:
            is_unwanted = not self._around[block.element.index].isdisjoint(_UNWANTED)
            self.prose[block.element.index] = 0 if is_unwanted else block.prose
            self.unwanted[block.element.index] = block.size * is_unwanted
        for element in reversed(outline.elements):
            if element.parent:
                self.prose[element.parent.index] += self.prose[element.index]
                self.unwanted[element.parent.index] += self.unwanted[element.index]

    @cached_property
    def prose_box(self) -> Element:
        """The element with the most prose and the least else."""

        def worth(element: Element) -> float:
            prose, unwanted = self.prose[element.index], self.unwanted[element.index]
            return prose - 0.5 * (element.size - prose - unwanted) - 0.15 * unwanted

        box = max(reversed(self.outline.elements), key=worth)
        return box.parent if box.tag == "p" and box.parent else box

    def is_marked(self, element: Element) -> bool:
        """Whether its own markup, or an ancestor's, says that it may be no content."""
        return not self._around[element.index].isdisjoint(MARKS)

    def is_a_fact(self, block: Block) -> bool:
        """A plain cell of a table, a callout, or an answer to open, in no menu or dialog."""
        element, around = block.element, self._around[block.element.index]
        if block.linked * 2 > block.size or not around.isdisjoint(_NO_FACTS):
            return False
        if element.tag == "td":
            is_simple = element.end - element.index < 6
            return bool(is_simple and element.parent and element.parent.children[1:])
        if {"in_main", "in_aside"} <= around and around.isdisjoint(_NO_CALLOUTS):
            aside = next(outer for outer in element.lineage() if outer.tag == "aside")
            is_in_prose = aside.parent and any(part.tag == "p" for part in aside.parent.children)
            return bool(is_in_prose) and not (aside.links or aside.images)
        return not around.isdisjoint(_ANSWERS) and around.isdisjoint(_NO_ANSWERS)

    def heads_a_record(self, element: Element) -> bool:
        """Whether it holds the title of one of many records, which says what the rest is about."""
        is_wanted = self._around[element.index].isdisjoint(_UNWANTED)
        if not (is_wanted and element.parent and element.size * 3 < element.parent.size):
            return False
        is_repeated = element.classes and self._uses[element.attributes["class"]] > _FEW
        return bool(is_repeated) and any(e.tag in HEADINGS for e in self.outline.inside(element))

    @cached_property
    def _uses(self) -> Counter[str | None]:
        return Counter(element.attributes.get("class") for element in self.outline.elements)

    def is_a_menu(self, element: Element) -> bool:
        is_linked = element.links > 2 and element.linked_size > 0.7 * element.size
        return is_linked and self._own.leaves_out(element.node)

    def signals(self) -> Iterator[list[str]]:
        """For each block. A signal counts once in itself, and once for its kind of page."""
        outline, box = self.outline, self.prose_box
        heading, title = outline.heading, word_set(outline.title)
        lead = next((e for e in box.lineage() if heading and e.holds(heading)), box)
        prose_share = self.prose[box.index] / max(1, outline.content_size)
        page = "article" if prose_share > 0.6 else "mixed" if prose_share > 0.25 else "links"
        has_main = any("in_main" in signals for signals in self._around)
        times = Counter(block.text for block in self.all)
        total, passed = self.prose[0] or 1, 0.0
        for number, block in enumerate(self.all):
            element, around = block.element, self._around[block.element.index]
            place = {
                "in_prose_box": box.holds(element),
                "in_lead": lead.holds(element) and element.index < box.index,
                "after_prose_box": element.index >= box.end,
                "before_heading": heading and element.index < heading.index,
                "is_heading": heading and heading.holds(element),
                "outside_main": has_main and "in_main" not in around,
                "after_all_prose": passed >= 0.98 * total,
                "late_in_prose": 0.85 * total <= passed < 0.98 * total,
                "before_all_prose": passed == 0,
                "repeated": times[block.text] > 1,
                "shares_title_words": len(word_set(block.text[:300]) & title) > 1,
            }
            passed += block.prose if around.isdisjoint(_UNWANTED) else 0
            general = [*(name for name, holds in place.items() if holds), *_own_signals(block)]
            general += self._surroundings(number)
            of_the_page = (f"{page}:{name}" for name in (*general, *around) if name in _BY_PAGE)
            yield ["always", f"{page}:always", *general, *around, *of_the_page]

    def _surroundings(self, number: int) -> Iterator[str]:
        block = self.all[number]
        for name, near in (
            ("after", self.all[:number][-2:]),
            ("before", self.all[number + 1 :][:2]),
        ):
            if any(other.prose for other in near):
                yield f"{name}_prose"
            if near and all(other.linked * 2 > other.size for other in near):
                yield f"{name}_links"
        outer: Element | None = block.element
        for name, least in (("box", 2 * block.size + 60), ("region", 4 * block.size + 800)):
            while outer and outer.size < least:
                outer = outer.parent
            if outer:
                yield f"{name}_{_level(self.prose[outer.index] / outer.size)}_prose"
                yield f"{name}_{_level(outer.linked_size / outer.size)}_links"

    def _signals_around(self) -> list[frozenset[str]]:
        """By index: what each element and its ancestors say of the text in it."""
        outline = self.outline
        around, whole = [frozenset[str]()], outline.body.size
        for element in outline.elements[1:]:
            assert element.parent
            inherited = around[element.parent.index]
            if not element.size:
                around.append(inherited)
                continue
            role = element.attributes.get("role")
            own = {f"in_{tag}" for tag in (element.tag, role) if tag in _TAGS}
            # A wrapper of most of the page has classes for its layout, such as `with-sidebar`.
            is_a_part = element.size < 0.7 * whole and not _is_named_for_its_topic(element)
            hints = _hinted(element.hint) if element.attributes else frozenset()
            own |= hints if is_a_part else hints & {"hint_body"}
            zones = {
                "furniture": element.is_furniture,
                "beside": element.is_beside,
                "teaser": element in self.teasers,
                "closed": bool(element.attributes) and visible.is_hidden(element.node),
                "not_own": "not_own" not in inherited and self._own.leaves_out(element.node),
            }
            own.update(name for name, holds in zones.items() if holds)
            around.append(inherited if own <= inherited else inherited | own)
        return around


_UNWANTED = frozenset({"furniture", "beside", "teaser"})
_CONTENT_HINTS = ("body", "content", "description", "questions", "product", "price", "hero")
MARKS = _UNWANTED | {"not_own", "in_form", "in_header", "in_footer", "in_button"}
MARKS |= {f"hint_{name}" for name in _HINTS if name not in _CONTENT_HINTS}
_NO_FACTS = frozenset("in_nav in_footer in_header hint_footer hint_dialog hint_comments".split())
_ANSWERS = frozenset({"closed", "in_details", "hint_questions"})
_NO_ANSWERS = frozenset(
    "furniture not_own teaser in_form hint_reviews hint_filter hint_menu".split()
)
_NO_CALLOUTS = frozenset("not_own beside teaser in_form hint_byline hint_appeal".split())
_BY_PAGE = frozenset(
    "in_prose_box after_prose_box in_lead teaser beside hint_card hint_product all_links no_links "
    "has_amount tag_heading in_main in_article after_all_prose".split()
)


def _blocks_of(outline: Outline) -> list[Block]:
    owners: dict[Element, tuple[Element, bool]] = {}  # each with whether it is inside a link
    for element in outline.elements:
        owner, is_linked = owners[element.parent] if element.parent else (element, False)
        owner = element if visible.parts_words(element.node) else owner
        owners[element] = owner, is_linked or element.tag == "a"
    blocks: dict[Element, Block] = {}
    for position, text in enumerate(outline.texts):
        if not (holder := outline.holder_of(position)).is_hidden:
            owner, is_linked = owners[holder]
            block = blocks.get(owner) or blocks.setdefault(owner, Block(owner))
            block.texts.append(text)
            block.size += len(text)
            block.linked += len(text) * is_linked
    return list(blocks.values())


def _own_signals(block: Block) -> Iterator[str]:
    text = block.text
    yield next((name for size, name in _SIZES if block.size < size), "long")
    yield f"{_level(block.linked / block.size)}_links"
    if tag := _OWN_TAGS.get(block.element.tag):
        yield f"tag_{tag}"
    if text.endswith((".", "!", "?", "。", ":")):
        yield "ends_a_sentence"
    if text.endswith(("…", "...", "…]")):
        yield "is_cut_short"
    if block.size < SENTENCE and has_amount(text):
        yield "has_amount"
    yield from (f"says_{name}" for name, said in _SAYS.items() if said.search(text, 0, 300))


def _level(part: float) -> str:
    return "no" if part < 0.05 else "some" if part < 0.4 else "much" if part < 0.85 else "all"


@lru_cache(maxsize=4096)
def _hinted(hint: str) -> frozenset[str]:
    return frozenset(f"hint_{name}" for name, pattern in _HINTS.items() if pattern.search(hint))


def _is_named_for_its_topic(element: Element) -> bool:
    return "id" in element.attributes and is_a_section(element.node)


def _are_teasers(group: Group) -> bool:
    """Short, alike, and each headed by a link to somewhere else."""
    rows = group.rows
    if rows[0].tag in ("p", "tr", *HEADINGS) or rows[0].end - rows[0].index < 3:
        return False
    if any(row.size > _LONGEST_TEASER or not row.links for row in rows):
        return False
    long_ones = {row.parent for row in rows if row.parent and row.parent.size > _LONGEST_TEASER}
    if len(long_ones) > 0.8 * len(rows):
        return False  # each is only the top of a longer record
    headed = share(rows, lambda row: _is_headed_by_a_link(group.outline, row))
    return headed > 0.8 and group.regularity > 0.6


def _is_headed_by_a_link(outline: Outline, row: Element) -> bool:
    inner = outline.inside(row)[:40]
    return any(e.tag in HEADINGS and e.linked_size * 2 > e.size and e.links for e in inner) or any(
        e.tag == "a"
        and e.links
        and (
            (e.images and row.linked_size * 3 > row.size)
            or any(c.tag in HEADINGS for c in outline.inside(e))
        )
        for e in inner
    )
