"""A page read as a text: the part that holds its prose, less the menus, teasers and comments."""

import math
import re
from collections.abc import Callable, Iterator

from scrapline.domain.deadline import Deadline
from scrapline.learn.candidate import tried
from scrapline.learn.discover.evidence import share, weighed
from scrapline.learn.discover.groups import Group
from scrapline.learn.discover.reading import Reading
from scrapline.learn.inducer import selector_for_all, selector_for_one
from scrapline.learn.names import steps_of
from scrapline.page.documents import visible
from scrapline.page.documents.selectors import parse_selector
from scrapline.page.documents.structured import things
from scrapline.page.outline import HEADINGS, Element, Outline

_ARTICLES = "article newsarticle blogposting techarticle report recipe scholarlyarticle".split()
_SENTENCE = 50  # a shorter run of text is a label, a byline or a button
_LEAST_PROSE = 200
_LONGEST_TEASER = 600
_MOST_REMOVED = 12


def article(outline: Outline, groups: list[Group], deadline: Deadline) -> Reading | None:
    teasers = {row for group in groups if _are_teasers(group) for row in group.rows}
    measured = _Measured(outline, teasers)
    if measured.prose[0] >= _LEAST_PROSE:
        box = max(reversed(outline.elements), key=measured.worth)
        while box.tag == "p" and box.parent:  # tomorrow there may be a second one
            box = box.parent
        box = _with_its_lead(outline, box, measured)
    else:
        # With no prose to go by, a list may be the very thing to watch.
        measured = _Measured(outline, set())
        mains = (e for tag in ("main", "article") for e in outline.elements if e.tag == tag)
        box = next((main for main in mains if main.size and not main.is_hidden), outline.body)
    watch: dict[str, object] = {}
    if box is not outline.body and (css := _selector(outline, box)):
        watch["select"] = css
    else:
        box = outline.body
    if removed := removals_of(outline, box, lambda element: measured.is_unwanted[element.index]):
        watch["remove"] = removed
    keys = {"text": watch} if watch else {}
    if (page := tried(keys, outline.page, deadline)) is None:
        return None
    return Reading(kind="text", keys=keys, score=_score(outline, box, measured, groups), page=page)


class _Measured:
    """For each element, how much of its text is prose, unwanted, or neither."""

    def __init__(self, outline: Outline, teasers: set[Element]) -> None:
        elements = outline.elements
        self.is_unwanted = [False] * len(elements)
        for element in elements[1:]:
            assert element.parent
            self.is_unwanted[element.index] = (
                self.is_unwanted[element.parent.index]
                or element.is_furniture
                or element.is_beside
                or element in teasers
            )
        self.prose, self.unwanted = [0.0] * len(elements), [0] * len(elements)
        runs = [(e.own_size, 0) for e in elements]  # of text in one block, and how much is linked
        for element in reversed(elements):
            index, parent = element.index, element.parent
            if element.is_hidden:
                continue
            size, linked = runs[index]
            if self.is_unwanted[index]:
                self.prose[index], self.unwanted[index] = 0, element.size
            elif parent and not visible.parts_words(element.node):
                linked = size if element.tag == "a" else linked
                runs[parent.index] = runs[parent.index][0] + size, runs[parent.index][1] + linked
            elif size >= _SENTENCE and linked * 2 < size and element.tag not in HEADINGS:
                self.prose[index] += size - _SENTENCE / 2  # blurbs are short, and paragraphs long
            if parent:
                self.prose[parent.index] += self.prose[index]
                self.unwanted[parent.index] += self.unwanted[index]

    def worth(self, element: Element) -> float:
        """What is unwanted can be removed, but only the part that is there today."""
        prose, unwanted = self.prose[element.index], self.unwanted[element.index]
        return prose - 0.5 * (element.size - prose - unwanted) - 0.15 * unwanted


def _with_its_lead(outline: Outline, box: Element, measured: _Measured) -> Element:
    """The element around both heading and body, if it adds only a lead, a byline or a note."""
    heading = outline.heading
    outer = next((e for e in (box, *box.ancestors()) if heading and e.holds(heading)), box)
    added = outer.size - measured.unwanted[outer.index] - (box.size - measured.unwanted[box.index])
    is_tidy = outer.linked_size - box.linked_size < 100 and outer is not outline.body
    return outer if is_tidy and added < max(500, box.size / 5) else box


def _are_teasers(group: Group) -> bool:
    """Short, alike, and each headed by a link to somewhere else."""
    rows = group.rows
    if rows[0].tag in ("p", "tr", *HEADINGS) or rows[0].end - rows[0].index < 3:
        return False
    if any(row.size > _LONGEST_TEASER or not row.links for row in rows):
        return False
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


def _selector(outline: Outline, box: Element) -> str | None:
    css, heading = selector_for_all(outline, [box]), outline.heading
    if css is None:
        return selector_for_one(outline, box)
    if heading and heading.index < box.index and not heading.is_furniture:
        title = selector_for_all(outline, [heading])
        return f"{title}, {css}" if title and "nth-" not in title else css
    return css


def removals_of(outline: Outline, box: Element, unwanted: Callable[[Element], bool]) -> list[str]:
    """Selectors for the largest of the parts of a box that are not wanted."""

    def is_unwanted(element: Element | None) -> bool:
        return element is not None and unwanted(element)

    left = [
        e
        for e in outline.inside(box)[1:]
        if e.size and is_unwanted(e) and not is_unwanted(e.parent)
    ]
    left = sorted((e for e in left if not e.is_hidden), key=lambda element: -element.size)
    removals: list[str] = []
    while left and len(removals) < _MOST_REMOVED:
        element = left.pop(0)
        for css in _ways_to(outline, element):
            nodes = outline.page.root.select(parse_selector(css))
            matched = [outline.element_at(node.identity) for node in nodes]
            # A removal reaches the whole page, so it must not take the box or its heading.
            if all(
                one is None
                or is_unwanted(one)
                or not (box.holds(one) or one.holds(box) or one is outline.heading)
                for one in matched
            ):
                removals.append(css)
                left = [other for other in left if other not in matched]
                break
    return removals


def _ways_to(outline: Outline, element: Element) -> Iterator[str]:
    yield from (step.css for step in steps_of(element) if step.cost < 2.5)
    if css := selector_for_all(outline, [element]):
        yield css


def _score(outline: Outline, box: Element, measured: _Measured, groups: list[Group]) -> float:
    # A table's long cells belong in the text, but are no sign that the page is one.
    tabular = {
        row for group in groups if len(group.rows) > 4 for row in group.rows if row.tag == "tr"
    }
    in_tables = sum(measured.prose[r.index] for r in tabular if box.holds(r) and r.size < 1000)
    prose, page = max(measured.prose[box.index] - in_tables, 0), outline.page
    kind = page.tree.css_first('meta[property="og:type"]')
    is_declared = any(next(things(page.json_ld, name), None) for name in _ARTICLES)
    return 1.5 + weighed(
        (
            (5.0, min(prose / max(outline.content_size, 1) / 0.8, 1)),
            (2.0, min(math.log1p(prose / 300) / 3, 1)),
            (1.0, is_declared),
            (0.5, kind and re.search("article|blog", kind.attrs.sget("content"))),
            (-3.0, min(_read_before(outline, box, measured) / 800, 1)),
        )
    )


def _read_before(outline: Outline, box: Element, measured: _Measured) -> float:
    """What a visitor passes between the heading and the first quarter of the prose, besides it."""
    start = outline.heading.index if outline.heading else box.index
    passed = 0.0
    for element in outline.inside(box):
        own = measured.prose[element.index] - sum(measured.prose[c.index] for c in element.children)
        if own and (passed + own) * 4 >= measured.prose[box.index]:
            between = outline.elements[start : element.index]
            pictures = sum(e.tag == "img" and not e.is_furniture for e in between)
            others = outline.content_between(min(start, element.index), element.index) - passed
            return max(0, others + 40 * pictures - 0.15 * passed - 300)
        passed += own
    return 0
