"""From elements to selectors that pick them. Discovery, examples and repair all end here.

Selectors are tried from the one most likely to last, and each is checked on the page itself.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from scrapline.learn.labels import (
    LONGEST_LABEL,
    cell_of,
    is_newest,
    label_before,
    leading_words,
    row_label,
    words_before,
    wrappers,
)
from scrapline.learn.names import (
    SelectorPart,
    bare_step,
    naming_attributes,
    positional_step,
    quoted_css,
    steps_of,
)
from scrapline.page.documents.selectors import parse_selector
from scrapline.page.outline import HEADINGS, Element, Outline

_MOST_TRIED, _ANCESTORS, _SAMPLE = 60, 8, 30
# Of a lone value's selectors: a label comes after a name, and before a tag that is rare today.
_IS_BARE, _LABEL_ALONE = 1.0, 0.6
_PASSING = 4.0  # the cost of a class that a build or a sale will change
_COUNTS = re.compile(r":(nth|first|last|only)-|\[\s*(-?\d+|last\(\))\s*]|position\(\)")


def selector_for_all(outline: Outline, elements: Sequence[Element]) -> str | None:
    """One that matches these elements and no other."""
    wanted: set[object] = {element.node.mem_id for element in elements}
    nearest: tuple[int, str, set[object]] | None = None
    for css in _cheapest(_spellings(elements)):
        found = _matches(outline, css)
        if found == wanted:
            return css
        if found > wanted and (nearest is None or len(found) < nearest[0]):
            nearest = len(found), css, found
    if nearest is None:
        return None
    # What else it matches is often a heading row or an advertisement, which lacks some part.
    _, css, found = nearest
    others = [e for e in outline.elements if e.node.mem_id in found - wanted][:_SAMPLE]
    conditions = _cheapest(_conditions(outline, _spread(elements), others))
    refined = (css + condition for condition in conditions)
    return next((one for one in refined if _matches(outline, one) == wanted), None)


def selector_for_one(outline: Outline, element: Element) -> str | None:
    """One whose first shown match is this element: by its meaning if can be, else by its place."""
    is_first = is_newest(element)  # the words beside it would hold on to today's story
    spellings = [
        SelectorPart(cost + _IS_BARE * (css == element.tag and cost > 1), css)
        for cost, css in _spellings([element])
        if not (is_first and ":contains" in css)
    ]
    spellings += _by_attributes(element)
    labelled = [] if is_first else [*by_label(element), *_by_line(element), *_by_row(element)]
    for cost, css in labelled:
        spellings.append(SelectorPart(cost - _LABEL_ALONE, css))
        spellings += (SelectorPart(cost + 0.5, f"{box} {css}") for box in _named_boxes(element))
    lasting = [one for one in spellings if one.cost < _PASSING and not is_positional(one.css)]
    first = None
    for tier in (lasting, set(spellings).difference(lasting)):
        for css in _cheapest(tier):
            found = outline.page.root.select(parse_selector(css))
            if [node.identity for node in found] == [element.node.mem_id]:
                return css
            shown = (node for node in found if node.is_shown(price=False))
            if not first and (node := next(shown, None)) and node.identity == element.node.mem_id:
                first = css
        if first and (is_first or not first.isalnum()):
            return first
    return first or _by_position(outline, element)


def is_positional(selector: str) -> bool:
    """Whether it counts places: in CSS, XPath or JSONPath."""
    return bool(_COUNTS.search(re.sub(r"""\\.|"(\\.|[^"])*"|'[^']*'""", "", selector)))


def by_label(element: Element) -> Iterator[SelectorPart]:
    """By the words before it, as in a table of facts, which outlast its place there."""
    for depth, holder in enumerate(islice((element, *element.ancestors()), 2)):
        if label := label_before(holder):
            inner = f" {steps_of(element)[0].css}" if depth else ""
            named = _containing(label, label.text)
            yield SelectorPart(2.2 + depth, f"{named} + {bare_step(holder).css}{inner}")


def _by_line(element: Element) -> Iterator[SelectorPart]:
    """By the words that it starts with, or that lead up to it."""
    if words := leading_words(element):
        own = f"{steps_of(element)[0].css}:contains({quoted_css(words)})"
        yield SelectorPart(2.4, own)
        yield SelectorPart(2.5, f"{own}:not(:has({_containing(element, words)}))")
    for holder in wrappers(element):
        if (words := words_before(holder)) and holder.parent:
            inner = "" if holder is element else f" {steps_of(element)[0].css}"
            line = _containing(holder.parent, words)
            yield SelectorPart(2.3, f"{line} > {steps_of(holder)[0].css}{inner}")
            yield SelectorPart(2.4, f"{line} > {positional_step(holder).css}{inner}")


def _by_row(element: Element) -> Iterator[SelectorPart]:
    if (label := row_label(element)) and (cell := cell_of(element)):
        inner = "" if cell is element else f" {steps_of(element)[0].css}"
        for cost, css in (steps_of(cell)[0], positional_step(cell)):
            yield SelectorPart(2.2 + cost / 10, f"{_containing(label, label.text)} ~ {css}{inner}")


def _by_attributes(element: Element) -> Iterator[SelectorPart]:
    """Such as `data-plan="pro"`, on it or around it. Never one that merely repeats its value."""
    own = steps_of(element)[0].css
    for depth, holder in enumerate(islice(element.lineage(), 4)):
        for name, value in naming_attributes(holder):
            if value.casefold() not in element.text.casefold():
                css = f"{bare_step(holder).css}[{name}={quoted_css(value)}]"
                yield SelectorPart(2.5 + depth / 10, f"{css} {own}" if depth else css)


def _named_boxes(element: Element) -> list[str]:
    """The nearest parts of the page that hold it and have a name or a heading."""
    boxes = islice(element.ancestors(), 1, _ANCESTORS)
    steps = (step for box in boxes for step in (steps_of(box)[0], *_by_heading(box)))
    return [css for cost, css in steps if cost < 1.8 or ":contains" in css][:3]


def _containing(element: Element, words: str) -> str:
    return f"{bare_step(element).css}:contains({quoted_css(words.rstrip(': '))})"


def _spellings(elements: Sequence[Element]) -> Iterator[SelectorPart]:
    sample = _spread(elements)
    own = _shared_steps(sample)[:4]
    # A bare tag would also match whatever the site adds elsewhere.
    yield from (
        SelectorPart(step.cost + step.css.isalnum() * (len(elements) > 1), step.css) for step in own
    )
    level, path = sample, ""
    for depth in range(_ANCESTORS):
        if not all(element.parent for element in level):
            break
        level = list(dict.fromkeys(element.parent for element in level if element.parent))
        above = _shared_steps(level)
        for outer in [*above[:2], *_placed(level, depth, elements[0])]:
            for inner in own[:2] if len(own) < 3 else (own[0], own[1], own[-1]):
                cost = max(outer.cost, inner.cost * 0.7) + inner.cost * 0.3 + 0.5 + depth * 0.05
                yield SelectorPart(cost + 0.1 * depth, f"{outer.css} > {path}{inner.css}")
                if depth and outer.cost < 2.5:
                    yield SelectorPart(cost, f"{outer.css} {inner.css}")
        path = f"{above[0].css if above else '*'} > {path}"


def _placed(level: list[Element], depth: int, wanted: Element) -> Iterator[SelectorPart]:
    """One of several containers that look alike: by the heading before it, or else its number."""
    if len(level) != 1 or depth > 4 or not (parent := level[0].parent):
        return
    yield from _by_heading(level[0], but=wanted)
    yield SelectorPart(3.4, positional_step(level[0]).css)
    yield SelectorPart(3.6, f"{steps_of(parent)[0].css} > {positional_step(level[0]).css}")


def _by_heading(box: Element, but: Element | None = None) -> Iterator[SelectorPart]:
    siblings = box.parent.children if box.parent else [box]
    position, own = siblings.index(box), steps_of(box)[0].css
    before = siblings[position - 1 : position]
    for heading in (*before, *[child for child in box.children[:3] if child.size][:1]):
        is_the_value = but and heading.holds(but)
        if heading.tag in HEADINGS and 1 < heading.size <= LONGEST_LABEL and not is_the_value:
            named = f"{heading.tag}:contains({quoted_css(heading.text)})"
            yield SelectorPart(
                2.4, f"{named} + {own}" if heading in before else f"{own}:has(> {named})"
            )


def _conditions(
    outline: Outline, sample: list[Element], others: list[Element]
) -> Iterator[SelectorPart]:
    def parts(element: Element) -> set[SelectorPart]:
        inner = {step for e in outline.inside(element)[1:80] for step in steps_of(e)[:2]}
        if any("href" in e.attributes for e in outline.inside(element)[1:]):
            inner.add(SelectorPart(1.1, "a[href]"))
        if element.tag == "tr":
            cells = [child for child in element.children if child.tag == "td"]
            inner |= {SelectorPart(0.5, "> td")} if cells else set()
            inner |= {
                SelectorPart(0.7 + n / 20, f"> td:nth-child({n})") for n in range(2, len(cells) + 1)
            }
            if any(cell.attributes.get("colspan", "1") != "1" for cell in element.children):
                inner.add(SelectorPart(0.6, "> [colspan]"))
        return inner

    inside, outside = [parts(e) for e in sample], [parts(e) for e in others]
    always, ever = set.intersection(*inside), set.union(*inside)
    own = {step for element in sample for step in steps_of(element)}
    found = [
        SelectorPart(cost, f":has({css})")
        for cost, css in always - set.intersection(*outside or [set()])
    ]
    found += [
        SelectorPart(cost + 0.5, f":not(:has({css}))") for cost, css in set().union(*outside) - ever
    ]
    found += [
        SelectorPart(s.cost + 0.3, f":not({s.css})")
        for e in others
        for s in steps_of(e)
        if s not in own
    ]
    found += [SelectorPart(2.0, ":not(:first-child)"), SelectorPart(3.0, ":not(:last-child)")]
    found += [SelectorPart(3.2, ":nth-child(n+3)")]
    yield from found
    cheap = sorted(set(found))[:5]
    for position, one in enumerate(cheap):
        yield from (
            SelectorPart(one.cost + two.cost + 1, one.css + two.css) for two in cheap[:position]
        )


def _by_position(outline: Outline, element: Element) -> str | None:
    css = positional_step(element).css
    for outer in islice(element.ancestors(), 30):
        if _matches(outline, named := f"{steps_of(outer)[0].css} > {css}") == {element.node.mem_id}:
            return named
        css = f"{positional_step(outer).css} > {css}"
    return None


def _shared_steps(elements: Sequence[Element]) -> list[SelectorPart]:
    return sorted(set.intersection(*(set(steps_of(element)) for element in elements)))


def _spread(elements: Sequence[Element]) -> list[Element]:
    return [*elements[:: max(1, len(elements) // _SAMPLE)], elements[-1]]


def _cheapest(steps: Iterable[SelectorPart]) -> list[str]:
    return list(dict.fromkeys(step.css for step in sorted(steps)))[:_MOST_TRIED]


def _matches(outline: Outline, css: str) -> set[object]:
    return {node.identity for node in outline.page.root.select(parse_selector(css))}
