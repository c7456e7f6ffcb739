"""A page read as a text: the part that holds its content, less the menus, teasers and comments.

Libraries such as trafilatura give the text, but no selector that a later run could use.
"""

import math
import re
from collections.abc import Callable, Iterator

from scrapline.domain.deadline import Deadline
from scrapline.learn.candidate import tried
from scrapline.learn.discover.blocks import Blocks
from scrapline.learn.discover.evidence import weighed
from scrapline.learn.discover.fitted import chance_of_content
from scrapline.learn.discover.groups import Group
from scrapline.learn.discover.reading import Reading
from scrapline.learn.inducer import is_positional, selector_for_all, selector_for_one
from scrapline.learn.names import heading_selector, steps_of
from scrapline.page.documents.selectors import parse_selector
from scrapline.page.documents.structured import things
from scrapline.page.outline import HEADINGS, Element, Outline, introduces_others

_ARTICLES = "article newsarticle blogposting techarticle report recipe scholarlyarticle".split()
_MOST_REMOVED = 16
_LEAST_PROSE = 500  # characters; with less, teasers may be what the page is for
# Leaving content out costs a silence, and keeping a menu only noise. So a block is kept from
# these chances of being content: if its markup marks it as none, and if it does not.
_KEPT_IF_MARKED, _KEPT_IF_PLAIN = 0.4, 0.2
_OF_A_FACT = 0.7  # the least chance of a table's cell, or of an answer that is closed
_LEAST_SHARE = 0.25  # of the content; a smaller box means that the page is not prose
_REMOVAL = 6  # characters that a removal must save, to be worth a line of the scrap file
_SLACK = 60  # characters of doubtful text that a wider box may take in
_NEVER_REMOVED = frozenset(
    {*HEADINGS, "table", "tbody", "tr", "td", "th", "dl", "dd", "pre", "main"}
)


def article(blocks: Blocks, groups: list[Group], deadline: Deadline) -> Reading | None:
    outline, worth = blocks.outline, _Worth(blocks)
    box = worth.best_box()
    watch: dict[str, object] = {}
    if box is not outline.body and (css := _selector(outline, box)):
        watch["select"] = css
    else:
        box = outline.body
    if removed := removals_of(outline, box, worth.is_removed, worth.is_worthless):
        watch["remove"] = removed
    keys = {"text": watch} if watch else {}
    page = tried(keys, outline.page, deadline) or tried(keys := {}, outline.page, deadline)
    if page is None:
        return None
    return Reading(kind="text", keys=keys, score=_score(blocks, groups), page=page)


class _Worth:
    """For each element: how many more characters of content than of boilerplate it would give."""

    def __init__(self, blocks: Blocks) -> None:
        self._outline, elements = blocks.outline, blocks.outline.elements
        self._whole, self._content = [0.0] * len(elements), [0.0] * len(elements)
        for block, signals in zip(blocks.all, blocks.signals(), strict=True):
            least = _KEPT_IF_MARKED if blocks.is_marked(block.element) else _KEPT_IF_PLAIN
            chance = chance_of_content(signals)
            gain = (max(chance, _OF_A_FACT) if blocks.is_a_fact(block) else chance) - least
            gain *= block.size
            self._whole[block.element.index] = gain
            self._content[block.element.index] = max(gain, 0)
        self._trimmed = list(self._whole)  # once its worst parts are removed
        self._removed: set[Element] = set()
        is_prose = blocks.prose[0] > blocks.unwanted[0] / 2 + _LEAST_PROSE
        with_facts = {block.element for block in blocks.all if blocks.is_a_fact(block)}
        for element in reversed(elements[1:]):
            assert element.parent
            index, outer = element.index, element.parent.index
            is_a_loss = self._whole[index] < -_REMOVAL and self._trimmed[index] < _REMOVAL
            is_a_loss |= is_prose and (element in blocks.teasers or blocks.is_a_menu(element))
            is_a_loss = is_a_loss and not blocks.heads_a_record(element)
            if element in with_facts:
                with_facts.add(element.parent)
            elif is_a_loss and blocks.is_marked(element) and _can_be_removed(element):
                self._removed.add(element)
            self._trimmed[outer] += -_REMOVAL if element in self._removed else self._trimmed[index]
            self._whole[outer] += self._whole[index]
            self._content[outer] += self._content[index]

    def best_box(self) -> Element:
        """As wide as it can be at little cost, since tomorrow's news may stand beside today's."""
        box = max(reversed(self._outline.elements), key=lambda e: self._trimmed[e.index])
        least = self._trimmed[box.index] - _SLACK
        if box.size < _LEAST_SHARE * self._outline.content_size or self._trimmed[box.index] <= 0:
            mains = (e for e in self._outline.elements if e.tag == "main" and e.size >= box.size)
            return next(mains, self._outline.body)
        for outer in box.ancestors():
            if box.tag == "main" and self._content[outer.index] - self._content[box.index] < 1:
                break
            if self._trimmed[outer.index] < least and box.tag not in ("p", "td", "tr", *HEADINGS):
                break
            box = outer
        # Of wrappers that hold the same text, the best named.
        inner: Element | None = box
        while inner and inner.tag not in ("main", "article"):
            inner = self._only_part_of(inner)
        return inner or box

    def is_removed(self, element: Element) -> bool:
        return any(outer in self._removed for outer in element.lineage())

    def is_worthless(self, element: Element) -> bool:
        return self._content[element.index] < _REMOVAL or self.is_removed(element)

    def _only_part_of(self, box: Element) -> Element | None:
        parts = [part for part in box.children if part.size and part not in self._removed]
        return parts[0] if len(parts) == 1 and not box.own_size else None


def _can_be_removed(element: Element) -> bool:
    """By a name of its own. A bare tag or a position would also take tomorrow's content."""
    return element.tag not in _NEVER_REMOVED and any(_names_of(element))


def _names_of(element: Element) -> Iterator[str]:
    if element.tag in ("nav", "aside", "footer", "header", "form", "dialog", "button"):
        yield element.tag
    named = (step for step in steps_of(element) if not step.css.isalnum())
    yield from (step.css for step in named if step.cost < 2.5)
    if element.is_beside and element.parent:
        siblings = element.parent.children
        for before in siblings[: siblings.index(element)][-1:]:
            yield from (f"{css} + {element.tag}" for css in _as_a_heading_of_others(before))
        for first in element.children[:1]:
            yield from (f"{element.tag}:has(> {css})" for css in _as_a_heading_of_others(first))


def _as_a_heading_of_others(element: Element) -> list[str]:
    """What stands under "You may also like" often has no name but that."""
    return [heading_selector(element.node)] if introduces_others(element) else []


def _selector(outline: Outline, box: Element) -> str | None:
    css, heading = selector_for_all(outline, [box]), outline.heading
    if css is None:
        return selector_for_one(outline, box)
    if heading and heading.index < box.index and not heading.is_furniture:
        title = selector_for_all(outline, [heading])
        return f"{title}, {css}" if title and not is_positional(title) else css
    return css


def removals_of(
    outline: Outline,
    box: Element,
    unwanted: Callable[[Element], bool],
    dispensable: Callable[[Element], bool] | None = None,  # what else a selector may take
) -> list[str]:
    """Selectors for the largest of the parts of a box that are not wanted."""
    left, inner = [], iter(outline.inside(box)[1:])
    for element in inner:
        if element.size and not element.is_hidden and unwanted(element):
            left.append(element)
            for _ in range(element.end - element.index - 1):
                next(inner)
    left.sort(key=lambda element: -element.size)
    removals: list[str] = []
    for _ in range(3 * _MOST_REMOVED):
        if not left or len(removals) == _MOST_REMOVED:
            break
        element = left.pop(0)
        for css in _ways_to(outline, element):
            nodes = outline.page.root.select(parse_selector(css))
            matched = {outline.element_at(node.identity) for node in nodes}
            # A removal reaches the whole page, so it must not take the box or its heading.
            at_stake = (
                one
                for one in matched
                if one and (box.holds(one) or one.holds(box) or one is outline.heading)
            )
            if all(not one.holds(box) and (dispensable or unwanted)(one) for one in at_stake):
                removals.append(css)
                left = [other for other in left if other not in matched]
                break
    return removals


def _ways_to(outline: Outline, element: Element) -> Iterator[str]:
    yield from _names_of(element)
    css = selector_for_all(outline, [element])
    if css and not re.search(r":|\d\d| .* .* ", css):  # by nothing that is likely to move
        yield css


def _score(blocks: Blocks, groups: list[Group]) -> float:
    outline, box = blocks.outline, blocks.prose_box
    # A table's long cells belong in the text, but are no sign that the page is one.
    tabular = {
        row for group in groups if len(group.rows) > 4 for row in group.rows if row.tag == "tr"
    }
    in_tables = sum(blocks.prose[r.index] for r in tabular if box.holds(r) and r.size < 1000)
    prose, page = max(blocks.prose[box.index] - in_tables, 0), outline.page
    kind = page.tree.css_first('meta[property="og:type"]')
    is_declared = any(next(things(page.json_ld, name), None) for name in _ARTICLES)
    return 1.5 + weighed(
        (
            (5.0, min(prose / max(outline.content_size, 1) / 0.8, 1)),
            (2.0, min(math.log1p(prose / 300) / 3, 1)),
            (1.0, is_declared),
            (0.5, kind and re.search("article|blog", kind.attrs.sget("content"))),
            (-3.0, min(_read_before(blocks) / 800, 1)),
        )
    )


def _read_before(blocks: Blocks) -> float:
    """What a visitor passes between the heading and the first quarter of the prose, besides it."""
    outline, box = blocks.outline, blocks.prose_box
    start = outline.heading.index if outline.heading else box.index
    passed = 0.0
    for element in outline.inside(box):
        own = blocks.prose[element.index] - sum(blocks.prose[c.index] for c in element.children)
        if own and (passed + own) * 4 >= blocks.prose[box.index]:
            between = outline.elements[start : element.index]
            pictures = sum(e.tag == "img" and not e.is_furniture for e in between)
            others = outline.content_between(min(start, element.index), element.index) - passed
            return max(0, others + 40 * pictures - 0.15 * passed - 300)
        passed += own
    return 0
